# "make image" builds the image. Push it to your registry, and name it here.
image:
  repository: headroom
  tag: dev
  pullPolicy: ""
# Secrets for a private registry, as in [{name: registry}].
imagePullSecrets: []
replicas: 2
# Turns every controller off, and leaves out every right to write to a Node, Pod or HPA.
readOnly: false
# Each controller's role is installed only while it is on.
controllers:
  scale-intent-controller: true
  node-pool-controller: true
  node-ipam-controller: false
  daemon-pod-updater-controller: false
  # It comes with a namespace, the release's with "-workers" added, whose pods may change files on nodes.
  static-pod-set-controller: false
  pod-binding-controller: false
  pool-set-controller: false
  pool-autoscaler: false
  # These three need a cloud.provider that is a cloud. Never run them beside the cloud's own controller manager.
  cloud-node-controller: false
  service-lb-controller: false
  node-route-controller: false
  # For nodes behind a bad link.
  node-life-cycle-controller: false
  delegate-lease-controller: false
  csr-approver-controller: false
  # For the agents of OpenYurt and Raven.
  gateway-dns-controller: false
  gateway-internal-service-controller: false
  gateway-pickup-controller: false
  gateway-public-service-controller: false
  service-topology-endpoints-controller: false
  service-topology-endpointslice-controller: false
  yurt-coordinator-cert-controller: false
# Gives Headroom the right to patch KEDA's ScaledObjects, so that intents and events set their bounds.
keda:
  enabled: false
# With a provider, cloud-node-lifecycle-controller runs too, unless it is set to false above.
cloud:
  provider: ""
  # A Secret that is mounted at /cloud. Its key config.yaml is passed as --cloud-config.
  secretName: ""
# A second provider, for the node groups, where cloud.provider is only the cloud: clusterapi beside aws.
nodeGroups:
  provider: ""
  # A Secret that is mounted at /node-groups. Its key config.yaml is passed as --node-group-config.
  secretName: ""
# Lets Headroom start on nodes that it has yet to initialize and route: on the host's network, with the nodes' own DNS, and with tolerations.
bootstrap:
  enabled: false
  # HOST:PORT of the cluster's API server, if the Service "kubernetes" does not work on such nodes.
  apiServer: ""
# Gives a node its pool's labels and taints as it joins. It fails open.
nodeWebhook:
  enabled: false
# More flags, such as --cluster-cidr=10.244.0.0/16.
args: []
resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 1Gi}
# To use a certificate of your own, name its kubernetes.io/tls Secret and give its authority as PEM.
tls:
  secretName: ""
  caBundle: ""

# The port that the pods listen on. Left empty it is 10250, which a private GKE control plane can reach,
# or 8443 with hostNetwork. On EKS Fargate the kubelet has 10250, so set another.
containerPort: null
# For a control plane that cannot reach pods, as on EKS with an overlay network. Each replica needs a node of its own.
hostNetwork: false

# It may be empty.
priorityClassName: system-cluster-critical
resourceQuota:
  # GKE admits a system-* priority class only under a quota for it, so one is made for such a class, except in kube-system.
  # It counts every pod of that class in the namespace: turn it off if Headroom's are not the only ones.
  enabled: true
nodeSelector: {}
tolerations: []
affinity: {}
podAnnotations: {}
# No user is named: the image runs as 65532, and OpenShift assigns its own.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

# A table of prices as CSV, as from --set-file prices=prices.csv. It goes in the ConfigMap headroom-prices.
prices: ""

# The first two need the Prometheus Operator. Their labels are what your Prometheus selects by, such as {release: prometheus}.
serviceMonitor:
  # It comes with an account that may only read /metrics.
  enabled: false
  labels: {}
  # Left empty, it is Prometheus' own.
  interval: ""
prometheusRule:
  enabled: false
  labels: {}
# A ConfigMap for Grafana's sidecar. With no labels it has grafana_dashboard: "1".
dashboard:
  enabled: false
  labels: {}

# Leave this as it is. It tells the templates that these defaults were loaded, which --reuse-values prevents.
defaultsVersion: 2
