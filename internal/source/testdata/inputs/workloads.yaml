# One object of each input that fixture.Fleet lacks, and the fields that only some objects have.
# Every word that starts with "hush" must stay out of a snapshot, and every one with "acme" out of an anonymous one.
apiVersion: v1
kind: Namespace
metadata:
  name: acmeapps
  creationTimestamp: "2026-11-20T09:00:00Z"
  labels: {kubernetes.io/metadata.name: acmeapps, pod-security.kubernetes.io/enforce: baseline, acme.example/team: acmeteam}
  annotations: {owner: hushowner}
---
apiVersion: v1
kind: Node
metadata:
  name: acmenode-1
  uid: 6f1b0c1e-0000-4000-8000-000000000001
  labels: {karpenter.sh/nodepool: acmeburst, karpenter.sh/capacity-type: spot, kubernetes.io/hostname: acmenode-1, acme.example/cores: "16", acmetier: acmegold}
  annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    csi.volume.kubernetes.io/nodeid: hushcsi
    headroom.dev/pool-record: '{"format":1,"pool":"acmeburst","labels":{"acmetier":{"value":"acmegold"}}}'
  managedFields:
  - {manager: headroom, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:podCIDR": {}, "f:hushfield": {}}}}
  - {manager: hushmanager, operation: Update, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:taints": {}}}}
spec:
  providerID: aws:///eu-west-1a/i-acme0123
  podCIDRs: [10.244.120.0/24]
  taints: [{key: acme.example/only, value: acmeburst, effect: NoSchedule}]
status:
  allocatable: {cpu: "16", memory: 64Gi, pods: "110", acme.example/fpga: "2"}
  conditions: [{type: Ready, status: "True", message: hushmessage}]
  images: [{names: [hushimage]}]
---
apiVersion: v1
kind: Node
metadata:
  name: acmenode-2
  annotations: {cluster.x-k8s.io/owner-kind: MachineSet, cluster.x-k8s.io/owner-name: acmemd-x7k2p, cluster.x-k8s.io/cluster-namespace: acmeapps}
status: {allocatable: {cpu: "2", memory: 4Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: acmenode-3, labels: {apps.openyurt.io/nodepool: acmesite}}
status: {allocatable: {cpu: "2", memory: 4Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: acmeresized
  namespace: acmeapps
  annotations: {kubectl.kubernetes.io/last-applied-configuration: hushapplied, cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}
  ownerReferences: [{apiVersion: batch/v1, kind: Job, name: acmejob, uid: "1", controller: true}]
spec:
  nodeName: acmenode-1
  imagePullSecrets: [{name: hushpull}]
  containers:
  - name: acmemain
    image: hushimage
    command: [hushcommand]
    args: [hushargument]
    env: [{name: hushvariable, value: hushvalue}]
    livenessProbe: {exec: {command: [hushprobe]}}
    resources: {requests: {cpu: "1"}}
  volumes: [{name: acmekeys, secret: {secretName: hushsecret}}, {name: acmescratch, hostPath: {path: /hushpath}}]
status:
  phase: Running
  containerStatuses: [{name: acmemain, image: hushimage, resources: {requests: {cpu: "3"}}, allocatedResources: {cpu: "3"}}]
---
apiVersion: v1
kind: Pod
metadata: {name: acmedone, namespace: acmeapps}
spec: {nodeName: acmenode-1, containers: [{name: acmemain, resources: {requests: {cpu: "9"}}}]}
status: {phase: Succeeded}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: acmeapi
  namespace: acmeapps
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: hushapplied
    v2.headroom.dev/hpa-scale: '{"max":30,"schedules":[{"name":"acmepeak","start":"08:00","end":"20:00","timeZone":"Europe/Paris","days":["Friday"],"min":3}]}'
  managedFields:
  - manager: acmedeployer
    operation: Apply
    apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:metadata": {"f:annotations": {"f:v2.headroom.dev/hpa-scale": {}}}, "f:spec": {"f:template": {"k:{\"name\":\"hushvariable\"}": {}}}}
spec:
  replicas: 0
  selector: {matchLabels: {app: acmeapi}}
  template:
    metadata: {labels: {app: acmeapi}, annotations: {checksum/config: hushsum}}
    spec:
      runtimeClassName: acmesandbox
      tolerations: [{key: acme.example/only, value: acmeburst, effect: NoSchedule}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: acme.example/cores, operator: Gt, values: ["8"]}, {key: karpenter.sh/capacity-type, operator: In, values: [spot]}]}]
      containers:
      - name: acmemain
        image: hushimage
        env: [{name: hushvariable, value: hushvalue}]
        lifecycle: {preStop: {exec: {command: [hushhook]}}}
        readinessProbe: {httpGet: {path: /hushpath, port: 80, httpHeaders: [{name: Authorization, value: hushtoken}]}}
        resources: {requests: {acme.example/fpga: "1"}, limits: {acme.example/fpga: "1"}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: acmeapi
  namespace: acmeapps
  annotations: {argocd.argoproj.io/tracking-id: "acmeargo:autoscaling/HorizontalPodAutoscaler:acmeapps/acmeapi"}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: acmeapi}
  maxReplicas: 5
  metrics: [{type: External, external: {metric: {name: hushmetric}, target: {type: Value, value: "1"}}}]
status: {conditions: [{type: ScalingActive, status: "False", reason: FailedGetExternalMetric, lastTransitionTime: "2026-11-20T08:00:00Z", message: no metric for acmeapi}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: acmedb, namespace: acmeapps, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":3}'}}
spec:
  selector: {matchLabels: {app: acmedb}}
  volumeClaimTemplates: [{metadata: {name: acmedata}, spec: {storageClassName: acmeclass}}]
  template:
    metadata: {labels: {app: acmedb}}
    spec: {containers: [{name: acmemain, securityContext: {privileged: true}}]}
