- name: all but one can go
  want:
    'nodes/p verdicts': "a:true: b:true: c:false:NoPlaceToMovePods NoPlaceToMovePods NoPlaceToMovePods"
- name: a drained node is still a spread domain
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-1-a, labels: {app: web, pod-template-hash: "1"}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, controller: true}]}
      spec: {nodeName: a, topologySpreadConstraints: [{topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, nodeTaintsPolicy: Ignore}], containers: [{name: app, resources: {requests: {cpu: 100m}}}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-1-b, labels: {app: web, pod-template-hash: "1"}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, controller: true}]}
      spec: {nodeName: b, topologySpreadConstraints: [{topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, nodeTaintsPolicy: Ignore}], containers: [{name: app, resources: {requests: {cpu: 100m}}}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-1-c, labels: {app: web, pod-template-hash: "1"}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, controller: true}]}
      spec: {nodeName: c, topologySpreadConstraints: [{topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, nodeTaintsPolicy: Ignore}], containers: [{name: app, resources: {requests: {cpu: 100m}}}]}
  want:
    'nodes/p verdicts': "a:false:NoPlaceToMovePods b:false:NoPlaceToMovePods c:false:NoPlaceToMovePods"
- name: unless taints are honoured
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-1-a, labels: {app: web, pod-template-hash: "1"}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, controller: true}]}
      spec: {nodeName: a, topologySpreadConstraints: [{topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, nodeTaintsPolicy: Honor}], containers: [{name: app, resources: {requests: {cpu: 100m}}}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-1-b, labels: {app: web, pod-template-hash: "1"}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, controller: true}]}
      spec: {nodeName: b, topologySpreadConstraints: [{topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, nodeTaintsPolicy: Honor}], containers: [{name: app, resources: {requests: {cpu: 100m}}}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-1-c, labels: {app: web, pod-template-hash: "1"}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, controller: true}]}
      spec: {nodeName: c, topologySpreadConstraints: [{topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, nodeTaintsPolicy: Honor}], containers: [{name: app, resources: {requests: {cpu: 100m}}}]}
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: p}
      spec: {minSize: 2}
  want:
    'nodes/p verdicts': "a:true: b:false:NodeGroupMinSizeReached c:false:NodeGroupMinSizeReached"
- name: a budget is spent once
  add:
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {namespace: shop, name: one}
      spec: {selector: {matchLabels: {app: web}}}
      status: {disruptionsAllowed: 1}
  want:
    'nodes/p verdicts': "a:true: b:false:NotEnoughPdb c:false:NotEnoughPdb"
    'nodepools/p {.status.scaleDown.removableNodes} {.status.scaleDown.blockedNodes}': "1 2"
- name: two budgets
  add:
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {namespace: shop, name: one}
      spec: {selector: {matchLabels: {app: web}}}
      status: {disruptionsAllowed: 1}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {namespace: shop, name: two}
      spec: {selector: {matchLabels: {app: web}}}
      status: {disruptionsAllowed: 1}
  want:
    'nodes/p verdicts': "a:false:MultiplePdbs b:false:MultiplePdbs c:false:MultiplePdbs"
