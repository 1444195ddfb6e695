- name: the reserve leaves too little
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: p}
      spec: {maxSize: 2, template: {capacity: {cpu: 4, memory: 8Gi}, reserved: {cpu: 400m}}}
  want:
    'nodepools/p scaleUp': "0 0"
    'nodepools/p {.status.scaleUp.message}': "for 1 pod that no pool can take, this one cannot help: on a new node, there is not enough cpu"
- name: no reserve makes an estimate
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: p}
      spec: {maxSize: 2, template: {capacity: {cpu: 4, memory: 8Gi}}}
  want:
    'nodepools/p scaleUp': "1 1"
    'nodepools/p {.status.scaleUp.estimate}': "true"
- name: a second pool takes what the first cannot
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: p}
      spec: {maxSize: 2, template: {capacity: {cpu: 4, memory: 8Gi}}}
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: large}
      spec: {maxSize: 9, template: {allocatable: {cpu: 16, memory: 64Gi}}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: q}
      spec: {containers: [{name: app, resources: {requests: {cpu: 3800m}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: r}
      spec: {containers: [{name: app, resources: {requests: {cpu: 3800m}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
  want:
    'nodepools/p scaleUp': "2 2"
    'nodepools/large scaleUp': "1 1"
