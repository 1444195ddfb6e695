apiVersion: apps/v1
kind: Deployment
metadata:
  name: headroom
  namespace: headroom-system
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: headroom}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: headroom}
    spec:
      serviceAccountName: headroom
      priorityClassName: system-cluster-critical
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: headroom}
      # No user is named: the image runs as 65532, and OpenShift assigns its own.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: headroom
          image: headroom
          args:
            - --bind-address=$(POD_IP)
            - --namespace=$(POD_NAMESPACE)
            - --shutdown-delay-duration=5s
            - --controllers=*
            # A private GKE control plane reaches only 443 and 10250. To change the port, change containerPort too.
            - --secure-port=10250
          env:
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          ports:
            - {name: https, containerPort: 10250}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /livez, port: https, scheme: HTTPS}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          # So that "kubectl headroom doctor" can tell why a container ended.
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: headroom
  namespace: headroom-system
  labels: {app.kubernetes.io/name: headroom}
spec:
  selector: {app.kubernetes.io/name: headroom}
  ports:
    - {name: https, port: 443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: headroom
  namespace: headroom-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: headroom}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1alpha1.headroom.dev
spec:
  group: headroom.dev
  version: v1alpha1
  # Below the 1000 of custom resources, so that "nodepools" still means Karpenter's or OpenYurt's.
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: headroom, namespace: headroom-system, port: 443}
