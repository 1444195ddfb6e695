- name: a larger type is allowed
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {cpu: 100}, template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.4xlarge]}]}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 8}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the instance types that Karpenter could launch for pool general"
- name: no larger type is allowed
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {cpu: 100}, template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}]}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 8}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit cpu"
- name: another pool shows the larger type
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {cpu: 100}, template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.4xlarge]}]}}}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: other}
      spec: {limits: {cpu: 0}}
    - apiVersion: v1
      kind: Node
      metadata: {name: b, labels: {kubernetes.io/hostname: b, karpenter.sh/nodepool: other, node.kubernetes.io/instance-type: m5.4xlarge, topology.kubernetes.io/zone: a, kubernetes.io/arch: amd64}}
      status: {allocatable: {cpu: 16, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {karpenter.sh/nodepool: general}, containers: [{name: app, resources: {requests: {cpu: 8}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web fit': "0 3 FitsWithGrowth"
    'scaleintents/shop/web message': "0 of 3 fit on today's nodes, and all once pool general adds 2 nodes"
- name: the cores are bounded
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {template: {spec: {requirements: [{key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ["5"]}]}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 8}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit cpu"
- name: no category has a GPU
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {template: {spec: {requirements: [{key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m]}]}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {nvidia.com/gpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 1}
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit nvidia.com/gpu"
- name: a limit in cores
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {cpu: 8}, template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}]}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20}
  want:
    'scaleintents/shop/web fit': "2 8 DoesNotFit PoolMaxSize"
    'scaleintents/shop/web message': "8 of 20 fit: pool general stops at its limit of 8 cpu (2 in use today), set in spec.limits of Karpenter's NodePool general"
    'nodepools/general {.status.limits[*].resource} {.status.limits[*].used} {.status.limits[*].limit}': "cpu 2 8"
- name: every limit binds
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {nodes: 10, cpu: 100, memory: 48Gi}, template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}]}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20}
  want:
    'scaleintents/shop/web fit': "2 6 DoesNotFit PoolMaxSize"
- name: a limit binds whatever the types
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {nodes: 10, cpu: 8}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20}
  want:
    'scaleintents/shop/web fit': "2 8 DoesNotFit PoolMaxSize"
- name: though other types could use what is left
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {cpu: 9}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20}
  want:
    'scaleintents/shop/web notChecked': "DoesNotFit:"
    'scaleintents/shop/web message': "8 of 20 fit: pool general stops at its limit of 9 cpu (2 in use today), set in spec.limits of Karpenter's NodePool general; no other choice of nodes would fit more than 9"
- name: a limit in nodes leaves the types open
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {nodes: 2}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the instance types that Karpenter could launch for pool general"
- name: Karpenter's own sum counts
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {cpu: 8}}
      status: {resources: {cpu: "8"}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web fit': "2 2 DoesNotFit PoolMaxSize"
- name: a declared max does not lift a limit
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {nodes: 2}, template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}]}}}
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: general}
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
    'scaleintents/shop/web fit': "2 4 DoesNotFit PoolMaxSize"
    'nodepools/general size': "0..2 CappedByAutoscaler"
- name: nor a limit in cores
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {cpu: 2}}
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: general}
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
    'scaleintents/shop/web fit': "2 2 DoesNotFit PoolMaxSize"
- name: no limits
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 500}
  want:
    'scaleintents/shop/web fit': "2 500 FitsWithGrowth"
- name: a limit that cannot be read
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {cpu: lots}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the max size of pool general"
    'nodepools/general size': ".. UnreadableNodePool"
- name: a listed zone with no node
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}, {key: topology.kubernetes.io/zone, operator: In, values: [a, b]}]}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {topology.kubernetes.io/zone: b}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web fit': "0 3 FitsWithGrowth"
- name: a zone that is not allowed
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {template: {spec: {requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [a, b]}]}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {topology.kubernetes.io/zone: c}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit NodeAffinity"
- name: a zone that may exist
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}]}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {topology.kubernetes.io/zone: c}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the label topology.kubernetes.io/zone on new nodes of pool general"
- name: another architecture
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {template: {spec: {requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}]}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {kubernetes.io/arch: arm64}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the instance types that Karpenter could launch for pool general"
- name: an architecture that is not allowed
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {template: {spec: {requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {kubernetes.io/arch: arm64}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit NodeAffinity"
- name: a label that pods may ask for
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {template: {spec: {requirements: [{key: team, operator: Exists}]}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {team: blue}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web fit': "0 3 FitsWithGrowth"
- name: a pod of a managed node group
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {}
    - apiVersion: v1
      kind: Node
      metadata: {name: m, labels: {kubernetes.io/hostname: m, eks.amazonaws.com/nodegroup: core}}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {eks.amazonaws.com/nodegroup: core}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 9}
  want:
    'scaleintents/shop/web fit': "4 4 DoesNotFit cpu"
- name: a type that only another node class has
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: ours}, requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.4xlarge]}]}}}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: other}
      spec: {limits: {cpu: 0}}
    - apiVersion: v1
      kind: Node
      metadata: {name: b, labels: {kubernetes.io/hostname: b, karpenter.sh/nodepool: other, node.kubernetes.io/instance-type: m5.4xlarge, karpenter.k8s.aws/ec2nodeclass: theirs}}
      status: {allocatable: {cpu: 16, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {karpenter.sh/nodepool: general}, containers: [{name: app, resources: {requests: {cpu: 8}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the reserve on nodes of pool general, whose size is an estimate"
- name: a label that they may not
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {team: blue}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit NodeAffinity"
- name: a spread over capacity types
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}, {key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}]}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {topologySpreadConstraints: [{topologyKey: karpenter.sh/capacity-type, maxSkew: 1, minDomains: 2, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 8}
  want:
    'scaleintents/shop/web fit': "0 8 FitsWithGrowth"
- name: one pod to a zone
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {template: {spec: {requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [a, b]}]}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: web}}}]}}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web fit': "1 2 DoesNotFit PodAntiAffinity"
- name: an empty pool blinds no pod that its taint keeps off
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {cpu: 2}}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: gpu}
      spec: {template: {spec: {taints: [{key: gpu, effect: NoSchedule}], requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [g5.xlarge]}]}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web fit': "2 2 DoesNotFit PoolMaxSize"
    'nodepools/gpu {.status.source.platform} {.status.nodes.total}': "Karpenter 0"
- name: and is named to one that could run on it
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {cpu: 2}}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: gpu}
      spec: {template: {spec: {taints: [{key: gpu, effect: NoSchedule}], requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [g5.xlarge]}]}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {tolerations: [{key: gpu, operator: Exists}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the instance types that Karpenter could launch for pool gpu"
- name: a startup taint is not kept
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {template: {spec: {startupTaints: [{key: cni, effect: NoSchedule}]}}}
    - apiVersion: v1
      kind: Node
      metadata: {name: a, labels: {kubernetes.io/hostname: a, karpenter.sh/nodepool: general, node.kubernetes.io/instance-type: m5.large, topology.kubernetes.io/zone: a, kubernetes.io/arch: amd64}}
      spec: {taints: [{key: cni, effect: NoSchedule}]}
      status: {allocatable: {cpu: 2, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web fit': "0 3 FitsWithGrowth"
- name: a node with a startup taint is starting
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {cpu: 2}, template: {spec: {startupTaints: [{key: cni, effect: NoSchedule}]}}}
    - apiVersion: v1
      kind: Node
      metadata: {name: a, labels: {kubernetes.io/hostname: a, karpenter.sh/nodepool: general, node.kubernetes.io/instance-type: m5.large, topology.kubernetes.io/zone: a, kubernetes.io/arch: amd64}, creationTimestamp: "2026-01-02T03:03:00Z"}
      spec: {taints: [{key: cni, effect: NoSchedule}]}
      status: {allocatable: {cpu: 2, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: p}
      spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web fit': "0 2 DoesNotFit PoolMaxSize"
    'nodepools/general scaleUp': "0 0"
    'nodepools/general {.status.scaleUp.unplaceablePods} {.status.scaleUp.undecidedPods}': ""
    'nodes/general verdicts': "a:false:NotUnreadyLongEnough"
- name: a claim is on its way
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}]}}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: filler, labels: {app: small}}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 2}}}]}
    - apiVersion: karpenter.sh/v1
      kind: NodeClaim
      metadata: {name: c, labels: {karpenter.sh/nodepool: general}}
      status: {capacity: {cpu: 2}, allocatable: {cpu: 2, memory: 8Gi, pods: 29}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: p}
      spec: {containers: [{name: app, resources: {requests: {cpu: 2}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: q}
      spec: {containers: [{name: app, resources: {requests: {cpu: 2}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
  want:
    'nodepools/general scaleUp': "1 1"
    'nodepools/general {.status.scaleUp.nodesStarting}': "1"
- name: so is one that is not launched
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}]}}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: filler, labels: {app: small}}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 2}}}]}
    - apiVersion: karpenter.sh/v1
      kind: NodeClaim
      metadata: {name: c, labels: {karpenter.sh/nodepool: general}}
      spec: {resources: {requests: {cpu: 2, pods: 1}}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: p}
      spec: {containers: [{name: app, resources: {requests: {cpu: 2}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
  want:
    'nodepools/general scaleUp': "0 0"
- name: a claim counts against the limit, and has room
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {cpu: 4}, template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}]}}}
    - apiVersion: karpenter.sh/v1
      kind: NodeClaim
      metadata: {name: c, labels: {karpenter.sh/nodepool: general}}
      status: {capacity: {cpu: 2}, allocatable: {cpu: 2, memory: 8Gi, pods: 29}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 9}
  want:
    'scaleintents/shop/web fit': "2 4 DoesNotFit PoolMaxSize"
- name: unread claims matter where Karpenter counts more machines
  unread: ["Karpenter's NodeClaims"]
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {cpu: 4}, template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}]}}}
      status: {resources: {cpu: 4, nodes: 2}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 4}
  want:
    'scaleintents/shop/web notChecked': "Unknown: Karpenter's NodeClaims (forbidden)"
- name: and nowhere else
  unread: ["Karpenter's NodeClaims"]
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {cpu: 4}, template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}]}}}
      status: {resources: {cpu: 2, nodes: 1}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 9}
  want:
    'scaleintents/shop/web fit': "2 4 DoesNotFit PoolMaxSize"
- name: the highest weight goes first, up to its limit
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}]}}}
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: cheap}
      spec: {weight: 50, limits: {cpu: 2}, template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}]}}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: filler, labels: {app: small}}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 2}}}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: p}
      spec: {containers: [{name: app, resources: {requests: {cpu: 2}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: q}
      spec: {containers: [{name: app, resources: {requests: {cpu: 2}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: r}
      spec: {containers: [{name: app, resources: {requests: {cpu: 2}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
  want:
    'nodepools/cheap scaleUp': "1 1"
    'nodepools/general scaleUp': "2 2"
    'nodepools/general {range .status.additions[*]}{.group}:{.zone}:{.instanceType}:{.nodes} {end}': ":a:m5.large:2"
- name: pods that a limit keeps waiting
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {limits: {cpu: 2}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: filler, labels: {app: small}}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 2}}}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: p}
      spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: q}
      spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
  want:
    'nodepools/general {.status.scaleUp.unplaceablePods} {.status.scaleUp.undecidedPods}': "2"
    'nodes/general {.unplaceable[*].pod} {.unplaceable[*].count} {.unplaceable[*].message}': "shop/p 2 pool general stops at its limit of 2 cpu (2 in use today), set in spec.limits of Karpenter's NodePool general"
- name: a pod that some other type may take
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: p}
      spec: {containers: [{name: app, resources: {requests: {cpu: 6}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
  want:
    'nodepools/general {.status.scaleUp.unplaceablePods}/{.status.scaleUp.undecidedPods}': "/1"
- name: no priority is too low
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: filler, labels: {app: small}}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 2}}}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: p}
      spec: {priority: -100, containers: [{name: app, resources: {requests: {cpu: 1}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
  want:
    'nodepools/general scaleUp': "1 1"
- name: a static pool
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {replicas: 3}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 9}
  want:
    'scaleintents/shop/web fit': "2 6 DoesNotFit PoolMaxSize"
    'scaleintents/shop/web message': "6 of 9 fit: pool general stops at its max of 3 nodes, set in spec.replicas of Karpenter's NodePool general"
- name: a pool that is not ready
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {}
      status: {conditions: [{type: Ready, status: "False", reason: NodeClassNotReady}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web fit': "2 2 DoesNotFit cpu"
    'scaleintents/shop/web message': "2 of 3 fit: there is not enough cpu, and pool general is not Ready in Karpenter (NodeClassNotReady); see the conditions of its NodePool and node class"
- name: nodes that fail to register
  add:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: general}
      spec: {}
      status: {conditions: [{type: NodeRegistrationHealthy, status: "False", reason: RegistrationFailed}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3}
  want:
    'scaleintents/shop/web notChecked': "Unknown: whether pool general gets nodes, as it has had Karpenter's nodes fail to register (RegistrationFailed)"
