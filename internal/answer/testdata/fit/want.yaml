- name: room to spare
  want:
    'scaleintents/shop/web fit': "3 3 Fits"
- name: no room for the surge
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: ScaleIntent
      metadata: {namespace: shop, name: web}
      spec: {maxReplicas: 4}
  want:
    'scaleintents/shop/web message': "4 of 4 fit on today's nodes; at that size a rollout has room for 0 of its surge of 1 pod"
- name: a fixed pool
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: ScaleIntent
      metadata: {namespace: shop, name: web}
      spec: {maxReplicas: 50}
  want:
    'scaleintents/shop/web fit': "4 4 DoesNotFit cpu"
- name: a window's max and the pool's
  flags: ["--cluster-cidr=10.244.0.0/22"]
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: ScaleIntent
      metadata: {namespace: shop, name: web}
      spec: {schedules: [{name: peak, start: "13:00", end: "13:01", maxReplicas: 50}]}
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: p}
      spec: {maxSize: 3}
  want:
    'scaleintents/shop/web fit': "4 12 DoesNotFit PoolMaxSize"
- name: pod ranges
  flags: ["--cluster-cidr=10.244.0.0/22"]
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: ScaleIntent
      metadata: {namespace: shop, name: web}
      spec: {maxReplicas: 50}
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: p}
      spec: {maxSize: 48}
  want:
    'scaleintents/shop/web fit': "4 16 DoesNotFit PodRanges"
    'scaleintents/shop/web message': "16 of 50 fit: pool p could add 47 nodes, but pod ranges remain for 3"
- name: growth
  flags: ["--cluster-cidr=10.244.0.0/22"]
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: ScaleIntent
      metadata: {namespace: shop, name: web}
      spec: {maxReplicas: 10}
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: p}
      spec: {maxSize: 48}
  want:
    'scaleintents/shop/web fit': "4 10 FitsWithGrowth"
- name: quota
  flags: ["--cluster-cidr=10.244.0.0/22"]
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: ScaleIntent
      metadata: {namespace: shop, name: web}
      spec: {maxReplicas: 10}
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: p}
      spec: {maxSize: 48}
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {namespace: shop, name: q}
      spec: {hard: {requests.cpu: 6}}
      status: {used: {requests.cpu: 2}}
  want:
    'scaleintents/shop/web fit': "4 6 DoesNotFit ResourceQuota"
- name: a quota that demands a limit
  add:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {namespace: shop, name: q}
      spec: {hard: {limits.memory: 1Ti}}
  want:
    'scaleintents/shop/web fit': "2 2 DoesNotFit ResourceQuota"
- name: a quota beyond 64 bits
  add:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {namespace: shop, name: q}
      spec: {hard: {requests.cpu: 10P, pods: 100E}}
      status: {used: {requests.cpu: 2}}
  want:
    'scaleintents/shop/web fit': "3 3 Fits"
- name: Pod Security
  add:
    - apiVersion: v1
      kind: Namespace
      metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: restricted}}
  want:
    'scaleintents/shop/web fit': "2 2 DoesNotFit PodSecurity"
- name: a claim that is missing
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        strategy: {rollingUpdate: {maxSurge: 25%}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
  want:
    'scaleintents/shop/web fit': "2 2 DoesNotFit VolumeClaim"
- name: preemption
  add:
    - apiVersion: scheduling.k8s.io/v1
      kind: PriorityClass
      metadata: {name: urgent}
      value: 1000
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        strategy: {rollingUpdate: {maxSurge: 25%}}
        template: {metadata: {labels: {app: web}}, spec: {priorityClassName: urgent, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: lowly}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 2}}}]}
  want:
    'scaleintents/shop/web fit': "3 3 Fits"
- name: an unknown ceiling
  flags: ["--cluster-cidr=10.244.0.0/22"]
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: ScaleIntent
      metadata: {namespace: shop, name: web}
      spec: {maxReplicas: 9}
    - apiVersion: v1
      kind: Node
      metadata: {name: a, labels: {kubernetes.io/hostname: a, pool: p, karpenter.sh/nodepool: p}}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the max size of pool p"
    'scaleintents/shop/web {.status.fit.replicasWithGrowth}': ""
- name: defaults and overhead
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: ScaleIntent
      metadata: {namespace: shop, name: web}
      spec: {maxReplicas: 20}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        strategy: {rollingUpdate: {maxSurge: 25%}}
        template: {metadata: {labels: {app: web}}, spec: {runtimeClassName: vm, containers: [{name: app}]}}
    - apiVersion: node.k8s.io/v1
      kind: RuntimeClass
      metadata: {name: vm}
      overhead: {podFixed: {cpu: 100m}}
    - apiVersion: v1
      kind: LimitRange
      metadata: {namespace: shop, name: defaults}
      spec: {limits: [{type: Container, defaultRequest: {cpu: 200m}}]}
  want:
    'scaleintents/shop/web fit': "8 8 DoesNotFit cpu"
