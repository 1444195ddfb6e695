# "make image" builds the image. Push it to your registry, and name it here.
image:
  repository: headroom
  tag: dev
replicas: 2
# Turns every controller off, and leaves out every right to write to a Node, Pod or HPA.
readOnly: false
# Each controller's role is installed only while it is on.
controllers:
  scale-intent-controller: true
  node-pool-controller: true
  node-ipam-controller: false
  pod-binding-controller: false
  pool-autoscaler: false
# With a provider, cloud-node-lifecycle-controller runs too, unless it is set to false above.
cloud:
  provider: ""
  # A Secret that is mounted at /cloud. Its key config.yaml is passed as --cloud-config.
  secretName: ""
# More flags, such as --cluster-cidr=10.244.0.0/16.
args: []
resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 1Gi}
# To use a certificate of your own, name its kubernetes.io/tls Secret and give its authority as PEM.
tls:
  secretName: ""
  caBundle: ""
