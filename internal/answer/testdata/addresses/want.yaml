- name: a block runs out before the pod slots do
  flags: ["--cluster-cidr=10.1.0.0/16", "--node-cidr-mask-size=26"]
  want:
    'scaleintents/shop/web fit': "60 121 DoesNotFit PoolMaxSize"
- name: on a fixed pool
  flags: ["--cluster-cidr=10.1.0.0/16", "--node-cidr-mask-size=26"]
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: p}, spec: {}}
  want:
    'scaleintents/shop/web fit': "60 60 DoesNotFit PodAddresses"
- name: the host's network needs no address
  flags: ["--cluster-cidr=10.1.0.0/16", "--node-cidr-mask-size=26"]
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            hostNetwork: true
            containers: [{name: app, resources: {requests: {cpu: 10m}}}]
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 100}
  want:
    'scaleintents/shop/web fit': "100 100 Fits"
- name: new nodes get the blocks that are given out now
  flags: ["--cluster-cidr=10.1.0.0/16", "--node-cidr-mask-size=25"]
  want:
    'scaleintents/shop/web fit': "60 150 FitsWithGrowth"
- name: the smaller family binds
  add:
    - apiVersion: v1
      kind: Node
      metadata: {name: a, labels: {kubernetes.io/hostname: a, pool: p}}
      spec: {podCIDRs: [10.1.0.0/26, "fd00::/123"]}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: p}, spec: {}}
  want:
    'scaleintents/shop/web fit': "29 29 DoesNotFit PodAddresses"
- name: a plugin that keeps its own addresses
  flags: ["--cluster-cidr=10.1.0.0/16", "--node-cidr-mask-size=26"]
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: other, name: first}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 10m}}}]}
      status: {phase: Running, podIPs: [{ip: 172.16.0.5}]}
  want:
    'scaleintents/shop/web fit': "109 150 FitsWithGrowth"
