- name: one zone has one group
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {topology.kubernetes.io/zone: a}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20}
  want:
    'scaleintents/shop/web fit': "4 12 DoesNotFit PoolMaxSize"
    'scaleintents/shop/web message': "12 of 20 fit: pool work stops in zone a at the max of 3 nodes of its node group shoot--team--prod-work-z1"
- name: all zones have all
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 36}
  want:
    'scaleintents/shop/web fit': "12 36 FitsWithGrowth"
- name: the plan names the group
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: filler, labels: {app: small}}
      spec: {nodeName: b, containers: [{name: app, resources: {requests: {cpu: 4}}}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: p}
      spec: {nodeSelector: {topology.kubernetes.io/zone: b}, containers: [{name: app, resources: {requests: {cpu: 3}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: q}
      spec: {nodeSelector: {topology.kubernetes.io/zone: b}, containers: [{name: app, resources: {requests: {cpu: 3}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: r}
      spec: {nodeSelector: {topology.kubernetes.io/zone: b}, containers: [{name: app, resources: {requests: {cpu: 3}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
  want:
    'nodepools/work {range .status.additions[*]}{.group}:{.zone}:{.instanceType}:{.nodes} {end}': "shoot--team--prod-work-z2:b::2"
    'nodepools/work {.status.scaleUp.unplaceablePods} {.status.scaleUp.undecidedPods}': "1"
- name: groups that differ, in zones that are not known
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "{nodeGroups: [{name: shoot--team--prod-work-z1, health: {minSize: 1, maxSize: 9, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z2, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z3, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}]}"}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {topology.kubernetes.io/zone: a}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20}
  want:
    'scaleintents/shop/web notChecked': "Unknown: which zone each node group of pool work is in"
- name: which matters to no pod that may go anywhere
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "{nodeGroups: [{name: shoot--team--prod-work-z1, health: {minSize: 1, maxSize: 9, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z2, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z3, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}]}"}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 99}
  want:
    'scaleintents/shop/web fit': "12 60 DoesNotFit PoolMaxSize"
- name: the number of nodes tells the zone
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "{nodeGroups: [{name: shoot--team--prod-work-z1, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z2, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z3, health: {minSize: 1, maxSize: 5, cloudProviderTarget: 2}}]}"}
    - apiVersion: v1
      kind: Node
      metadata: {name: a2, labels: {kubernetes.io/hostname: a2, worker.gardener.cloud/pool: work, topology.kubernetes.io/zone: a}}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {topology.kubernetes.io/zone: a}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 99}
  want:
    'scaleintents/shop/web fit': "8 20 DoesNotFit PoolMaxSize"
- name: a group's own min
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "{nodeGroups: [{name: shoot--team--prod-work-z1, health: {minSize: 0, maxSize: 3, cloudProviderTarget: 2}}, {name: shoot--team--prod-work-z2, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z3, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}]}"}
    - apiVersion: v1
      kind: Node
      metadata: {name: a2, labels: {kubernetes.io/hostname: a2, worker.gardener.cloud/pool: work, topology.kubernetes.io/zone: a}}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
  want:
    'nodes/work verdicts': "a:true: a2:true: b:false:NodeGroupMinSizeReached c:false:NodeGroupMinSizeReached"
- name: a declared max does not lift the groups
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: work}
      spec: {maxSize: 40}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 99}
  want:
    'scaleintents/shop/web fit': "12 36 DoesNotFit PoolMaxSize"
    'nodepools/work size': "3..9 CappedByAutoscaler"
- name: but may lower them
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: work}
      spec: {maxSize: 4}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 99}
  want:
    'scaleintents/shop/web message': "16 of 99 fit: pool work stops at its max of 4 nodes, set in spec.maxSize"
- name: a status of nine minutes
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "{time: '2026-01-02 02:55:05.5 +0000 UTC', nodeGroups: [{name: shoot--team--prod-work-z1, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z2, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z3, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}]}"}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20}
  want:
    'scaleintents/shop/web fit': "12 20 FitsWithGrowth"
- name: a status of eleven minutes
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "{time: '2026-01-02 02:53:05.5 +0000 UTC m=+12.3', nodeGroups: [{name: shoot--team--prod-work-z1, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z2, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z3, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}]}"}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the max size of pool work"
    'nodepools/work size': ".. StaleStatus"
- name: an old status in text
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "Cluster-autoscaler status at 2020-01-02 03:04:05.5 +0000 UTC:\nNodeGroups:\n  Name: work\n  Health: Healthy (ready=3 cloudProviderTarget=3 (minSize=2, maxSize=7))\n"}
  want:
    'nodepools/work size': ".. StaleStatus"
- name: a declared max says that it is not verified
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "{time: '2020-01-02 02:53:05 +0000 UTC', nodeGroups: [{name: shoot--team--prod-work-z1, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z2, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z3, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}]}"}
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: work}
      spec: {maxSize: 40}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20}
  want:
    'scaleintents/shop/web notChecked': "FitsWithGrowth: whether the autoscaler of pool work goes as far as its spec.maxSize"
- name: initializing
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "autoscalerStatus: Initializing"}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the max size of pool work"
    'nodepools/work size': ".. AutoscalerInitializing"
- name: initializing, in text
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "Cluster-autoscaler status at 2026-01-02 03:04:05.5 +0000 UTC:\nInitializing"}
  want:
    'nodepools/work size': ".. AutoscalerInitializing"
- name: a group in backoff
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "{nodeGroups: [{name: shoot--team--prod-work-z1, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}, scaleUp: {status: Backoff, backoffInfo: {errorCode: OutOfResource}}}, {name: shoot--team--prod-work-z2, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z3, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}]}"}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 36}
  want:
    'scaleintents/shop/web notChecked': "Unknown: whether pool work gets nodes, as it has its node group shoot--team--prod-work-z1 in backoff (OutOfResource)"
- name: which is not needed
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "{nodeGroups: [{name: shoot--team--prod-work-z1, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}, scaleUp: {status: Backoff, backoffInfo: {errorCode: OutOfResource}}}, {name: shoot--team--prod-work-z2, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z3, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}]}"}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 28}
  want:
    'scaleintents/shop/web fit': "12 28 FitsWithGrowth"
- name: or would not be enough
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "{nodeGroups: [{name: shoot--team--prod-work-z1, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}, scaleUp: {status: Backoff, backoffInfo: {errorCode: OutOfResource}}}, {name: shoot--team--prod-work-z2, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z3, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}]}"}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 37}
  want:
    'scaleintents/shop/web fit': "12 36 DoesNotFit PoolMaxSize"
- name: an empty group is a pool
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "{nodeGroups: [{name: shoot--team--prod-work-z1, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z2, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z3, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-gpu-z1, health: {minSize: 0, maxSize: 4, cloudProviderTarget: 0}}]}"}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 99}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the node size of pool gpu"
    'nodepools/gpu size': "0..4 ClusterAutoscaler"
- name: which blinds no pod of another pool
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "{nodeGroups: [{name: shoot--team--prod-work-z1, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z2, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z3, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-gpu-z1, health: {minSize: 0, maxSize: 4, cloudProviderTarget: 0}}]}"}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {worker.gardener.cloud/pool: work}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 99}
  want:
    'scaleintents/shop/web fit': "12 36 DoesNotFit PoolMaxSize"
- name: nor one that its declared taint keeps off
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "{nodeGroups: [{name: shoot--team--prod-work-z1, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z2, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z3, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-gpu-z1, health: {minSize: 0, maxSize: 4, cloudProviderTarget: 0}}]}"}
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: gpu}
      spec: {template: {taints: [{key: gpu, effect: NoSchedule}]}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 99}
  want:
    'scaleintents/shop/web fit': "12 36 DoesNotFit PoolMaxSize"
- name: a group that matches no pool is named
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "{nodeGroups: [{name: shoot--team--prod-work-z1, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z2, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z3, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: legacy-asg, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}]}"}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 99}
  want:
    'scaleintents/shop/web notChecked': "Unknown: autoscaler groups that match no pool (legacy-asg); assign them with --autoscaler-node-group"
- name: an empty group in a zone of its own
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: cluster-autoscaler-status}
      data: {status: "{nodeGroups: [{name: shoot--team--prod-work-z1, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z2, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z3, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 1}}, {name: shoot--team--prod-work-z4, health: {minSize: 0, maxSize: 2, cloudProviderTarget: 0}}]}"}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 99}
  want:
    'scaleintents/shop/web fit': "12 44 DoesNotFit PoolMaxSize"
