- name: do not disrupt
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {disruption: {budgets: [{nodes: "100%"}]}}
    - apiVersion: v1
      kind: Node
      metadata: {name: a, labels: {kubernetes.io/hostname: a, karpenter.sh/nodepool: general}, annotations: {karpenter.sh/do-not-disrupt: "true"}}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: on-b, labels: {app: small}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: small, controller: true}], annotations: {karpenter.sh/do-not-disrupt: "true"}}
      spec: {nodeName: b, containers: [{name: app, resources: {requests: {cpu: 100m}}}]}
  want:
    'nodes/general verdicts': "a:false:DoNotDisrupt b:false:DoNotDisrupt busy:false:DoNotDisrupt c:true:"
- name: for a time
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {disruption: {budgets: [{nodes: "100%"}]}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: on-a, labels: {app: small}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: small, controller: true}], creationTimestamp: "2026-01-02T03:03:00Z", annotations: {karpenter.sh/do-not-disrupt: "30m"}}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 100m}}}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: on-b, labels: {app: small}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: small, controller: true}], creationTimestamp: "2026-01-02T03:03:00Z", annotations: {karpenter.sh/do-not-disrupt: "10s"}}
      spec: {nodeName: b, containers: [{name: app, resources: {requests: {cpu: 100m}}}]}
  want:
    'nodes/general verdicts': "a:false:DoNotDisrupt b:true: busy:false:DoNotDisrupt c:true:"
- name: the default budget is a tenth, rounded up
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {}
  want:
    'nodes/general verdicts': "a:true: b:false:DisruptionBudget busy:false:DoNotDisrupt c:false:DisruptionBudget"
- name: a budget of none
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {disruption: {budgets: [{nodes: "0"}]}}
  want:
    'nodepools/general {.status.scaleDown.removableNodes}': "0"
- name: a budget for another reason, or another time
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {disruption: {budgets: [{nodes: "2"}, {nodes: "0", reasons: [Drifted]}, {nodes: "0", schedule: "0 9 * * *", duration: 8h}]}}
  want:
    'nodepools/general {.status.scaleDown.removableNodes}': "2"
- name: a budget for this time
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {disruption: {budgets: [{nodes: "0", schedule: "0 22 * * thu", duration: 8h}]}}
  want:
    'nodepools/general {.status.scaleDown.removableNodes}': "0"
- name: a node that is going uses the budget
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {}
    - apiVersion: v1
      kind: Node
      metadata: {name: c, labels: {kubernetes.io/hostname: c, karpenter.sh/nodepool: general}}
      spec: {taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
  want:
    'nodes/general verdicts': "a:false:DisruptionBudget b:false:DisruptionBudget busy:false:DoNotDisrupt c:false:CurrentlyBeingDeleted"
- name: only when empty
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {disruption: {consolidationPolicy: WhenEmpty}}
    - apiVersion: v1
      kind: Node
      metadata: {name: d, labels: {kubernetes.io/hostname: d, karpenter.sh/nodepool: general}}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
  want:
    'nodes/general verdicts': "a:false:NotEmpty b:false:NotEmpty busy:false:DoNotDisrupt NotEmpty c:false:NotEmpty d:true:"
- name: never
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {disruption: {consolidateAfter: Never}}
    - apiVersion: v1
      kind: Node
      metadata: {name: d, labels: {kubernetes.io/hostname: d, karpenter.sh/nodepool: general}}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
  want:
    'nodes/general {.items[4].blockers[*].reason}': "ConsolidationDisabled"
- name: Cluster Autoscaler's rules do not hold
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {disruption: {budgets: [{nodes: "100%"}]}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: on-a, labels: {app: small}}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 3}}}]}
    - apiVersion: v1
      kind: Node
      metadata: {name: b, labels: {kubernetes.io/hostname: b, karpenter.sh/nodepool: general}, annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"}}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
  want:
    'nodes/general verdicts': "a:true: b:true: busy:false:DoNotDisrupt c:true:"
- name: pods' budgets do
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {disruption: {budgets: [{nodes: "100%"}]}}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {namespace: shop, name: one}
      spec: {selector: {}}
      status: {disruptionsAllowed: 1}
  want:
    'nodes/general verdicts': "a:true: b:false:NotEnoughPdb busy:false:DoNotDisrupt NotEnoughPdb c:false:NotEnoughPdb"
- name: even for a pod that is safe to evict
  add:
    - apiVersion: v1
      kind: Node
      metadata: {name: d, labels: {kubernetes.io/hostname: d, pool: other}}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: on-d, labels: {app: small}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: small, controller: true}], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "true"}}
      spec: {nodeName: d, containers: [{name: app, resources: {requests: {cpu: 100m}}}]}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {namespace: shop, name: none}
      spec: {selector: {}}
  want:
    'nodes/other verdicts': "d:false:NotEnoughPdb"
- name: OpenKruise's StatefulSet is not looked up
  add:
    - apiVersion: v1
      kind: Node
      metadata: {name: d, labels: {kubernetes.io/hostname: d, pool: other}}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: on-d, labels: {app: small}, ownerReferences: [{apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: db, controller: true}]}
      spec: {nodeName: d, containers: [{name: app, resources: {requests: {cpu: 100m}}}]}
  want:
    'nodes/other verdicts': "d:true:"
