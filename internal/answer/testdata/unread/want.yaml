- name: pods
  unread: ["Pods"]
  want:
    'scaleintents/shop/web fit': "Unknown"
    'scaleintents/shop/web notChecked': "Unknown: Pods (forbidden)"
    'nodepools/p {.status.requested}{.status.free}{.status.scaleUp} {.status.allocatable.cpu}': "4"
    'nodepools/p {.status.conditions[?(@.type=="InputsRead")].message}': "could not read Pods (forbidden)"
    'nodes/idle verdicts': "b::NotChecked"
    'ipamallocations/a {.status.families[0].used}': ""
- name: quotas could lower a fit
  unread: ["ResourceQuotas"]
  want:
    'scaleintents/shop/web notChecked': "Unknown: ResourceQuotas (forbidden)"
- name: quotas could not raise one
  unread: ["ResourceQuotas"]
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: ScaleIntent
      metadata: {namespace: shop, name: web}
      spec: {maxReplicas: 50}
  want:
    'scaleintents/shop/web fit': "4 4 DoesNotFit cpu"
- name: a stale quota refuses nothing
  unread: ["ResourceQuotas"]
  add:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {namespace: shop, name: q}
      spec: {hard: {pods: 2}}
      status: {used: {pods: 2}}
  want:
    'scaleintents/shop/web fit': "3 3 Unknown"
- name: limit ranges
  unread: ["LimitRanges"]
  want:
    'scaleintents/shop/web notChecked': "Unknown: LimitRanges (forbidden)"
- name: deployments
  unread: ["Deployments"]
  want:
    'scaleintents/shop/web notChecked': "Unknown: Deployments (forbidden)"
- name: what a fit on today's nodes does not need
  unread: ["DaemonSets", "PodDisruptionBudgets", "RuntimeClasses", "PriorityClasses", "Cluster Autoscaler's status", "Jobs"]
  want:
    'scaleintents/shop/web notChecked': "Fits:"
- name: daemon sets bear on growth
  flags: ["--cluster-cidr=10.244.0.0/22"]
  unread: ["DaemonSets"]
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
    'scaleintents/shop/web notChecked': "Unknown: DaemonSets (forbidden)"
- name: an autoscaler's status is not an absent autoscaler
  flags: ["--cluster-cidr=10.244.0.0/22"]
  unread: ["Cluster Autoscaler's status"]
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: ScaleIntent
      metadata: {namespace: shop, name: web}
      spec: {maxReplicas: 10}
  want:
    'nodepools/p size': ".. Unread"
    'scaleintents/shop/web fit': "4  Unknown cpu"
    'nodes/idle verdicts': "b::NotChecked"
- name: budgets bear only on nodes with pods to move
  unread: ["PodDisruptionBudgets"]
  add:
    - apiVersion: v1
      kind: Node
      metadata: {name: c, labels: {kubernetes.io/hostname: c, pool: p}, annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"}}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
  want:
    'nodes/p verdicts': "a::NotChecked NotChecked c:false:ScaleDownDisabledAnnotation"
    'nodes/idle verdicts': "b:true:"
- name: an unread owner is not a missing one
  unread: ["ReplicaSets"]
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: api-1-a, labels: {app: api, pod-template-hash: "1"}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-1, controller: true}]}
      spec: {nodeName: b, containers: [{name: app, resources: {requests: {cpu: 10m}}}]}
  want:
    'nodes/idle verdicts': "b::NotChecked"
