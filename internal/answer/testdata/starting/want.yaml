- name: a MachineDeployment at zero
  add:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata:
        name: batch
        namespace: clusters
        annotations:
          cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0"
          cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "5"
          capacity.cluster-autoscaler.kubernetes.io/cpu: "4"
          capacity.cluster-autoscaler.kubernetes.io/memory: 16Gi
          capacity.cluster-autoscaler.kubernetes.io/ephemeral-disk: 100Gi
          capacity.cluster-autoscaler.kubernetes.io/labels: tier=batch
      spec: {replicas: 0, clusterName: prod}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: p}
      spec: {nodeSelector: {tier: batch}, containers: [{name: app, resources: {requests: {cpu: 1500m, ephemeral-storage: 1Gi}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: q}
      spec: {nodeSelector: {tier: batch}, containers: [{name: app, resources: {requests: {cpu: 1500m, ephemeral-storage: 1Gi}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: r}
      spec: {nodeSelector: {tier: batch}, containers: [{name: app, resources: {requests: {cpu: 1500m, ephemeral-storage: 1Gi}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {tier: batch}, containers: [{name: app, resources: {requests: {cpu: 1500m, ephemeral-storage: 1Gi}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 8}
  want:
    'nodepools/batch scaleUp': "3 2"
    'nodepools/batch size': "0..5 ClusterAPI"
    'scaleintents/shop/web notChecked': "Unknown: the reserve on nodes of pool batch, whose size is an estimate"
- name: whose machines are on order
  add:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata:
        name: batch
        namespace: clusters
        annotations:
          cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0"
          cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "5"
          capacity.cluster-autoscaler.kubernetes.io/cpu: "4"
          capacity.cluster-autoscaler.kubernetes.io/memory: 16Gi
          capacity.cluster-autoscaler.kubernetes.io/ephemeral-disk: 100Gi
          capacity.cluster-autoscaler.kubernetes.io/labels: tier=batch
      spec: {replicas: 2, clusterName: prod}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: p}
      spec: {nodeSelector: {tier: batch}, containers: [{name: app, resources: {requests: {cpu: 1500m, ephemeral-storage: 1Gi}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: q}
      spec: {nodeSelector: {tier: batch}, containers: [{name: app, resources: {requests: {cpu: 1500m, ephemeral-storage: 1Gi}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: r}
      spec: {nodeSelector: {tier: batch}, containers: [{name: app, resources: {requests: {cpu: 1500m, ephemeral-storage: 1Gi}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
  want:
    'nodepools/batch scaleUp': "0 0"
    'nodepools/batch {.status.scaleUp.nodesStarting}': "2"
- name: another cluster's
  add:
    - apiVersion: cluster.x-k8s.io/v1beta2
      kind: MachineDeployment
      metadata:
        name: batch
        namespace: clusters
        annotations:
          cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0"
          cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "5"
          capacity.cluster-autoscaler.kubernetes.io/cpu: "4"
          capacity.cluster-autoscaler.kubernetes.io/memory: 16Gi
          capacity.cluster-autoscaler.kubernetes.io/ephemeral-disk: 100Gi
          capacity.cluster-autoscaler.kubernetes.io/labels: tier=batch
      spec: {replicas: 0, clusterName: staging}
  want:
    'nodepools/batch size': "<none>"
- name: every node has a disk
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: p}
      spec: {maxSize: 5, template: {allocatable: {cpu: 4, memory: 16Gi}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1500m, ephemeral-storage: 1Gi}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 4}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the disk on nodes of pool p; add ephemeral-storage to its template"
- name: and an architecture
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: p}
      spec: {maxSize: 5, template: {allocatable: {cpu: 4, memory: 16Gi}}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {kubernetes.io/arch: amd64}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 4}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the label kubernetes.io/arch on new nodes of pool p"
- name: a node that does not list its GPU yet
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: gpu}
      spec: {maxSize: 8, template: {allocatable: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}}}
    - apiVersion: v1
      kind: Node
      metadata: {name: g, labels: {kubernetes.io/hostname: g, pool: gpu}, creationTimestamp: "2026-01-02T03:03:00Z"}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: p}
      spec: {containers: [{name: app, resources: {requests: {nvidia.com/gpu: 1}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
  want:
    'nodepools/gpu scaleUp': "0 0"
    'nodes/gpu verdicts': "g:false:NotUnreadyLongEnough"
- name: takes one pod only
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: gpu}
      spec: {maxSize: 8, template: {allocatable: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}}}
    - apiVersion: v1
      kind: Node
      metadata: {name: g, labels: {kubernetes.io/hostname: g, pool: gpu}, creationTimestamp: "2026-01-02T03:03:00Z"}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: p}
      spec: {containers: [{name: app, resources: {requests: {nvidia.com/gpu: 1}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: q}
      spec: {containers: [{name: app, resources: {requests: {nvidia.com/gpu: 1}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {nvidia.com/gpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 9}
  want:
    'nodepools/gpu scaleUp': "1 1"
    'scaleintents/shop/web fit': "0 8 DoesNotFit PoolMaxSize"
- name: and its cores count once
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: gpu}
      spec: {maxSize: 8, template: {allocatable: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}}}
    - apiVersion: v1
      kind: Node
      metadata: {name: g, labels: {kubernetes.io/hostname: g, pool: gpu}, creationTimestamp: "2026-01-02T03:03:00Z"}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 99}
  want:
    'scaleintents/shop/web fit': "4 32 DoesNotFit PoolMaxSize"
- name: one that never did is not waited for
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: gpu}
      spec: {maxSize: 8, template: {allocatable: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}}}
    - apiVersion: v1
      kind: Node
      metadata: {name: g, labels: {kubernetes.io/hostname: g, pool: gpu}}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: p}
      spec: {containers: [{name: app, resources: {requests: {nvidia.com/gpu: 1}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
  want:
    'nodepools/gpu scaleUp': "1 1"
- name: OpenKruise's daemons run on new nodes too
  add:
    - apiVersion: headroom.dev/v1alpha1
      kind: NodePool
      metadata: {name: p}
      spec: {maxSize: 2}
    - apiVersion: v1
      kind: Node
      metadata: {name: b, labels: {kubernetes.io/hostname: b, pool: p}}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: agent, labels: {app: small}, ownerReferences: [{apiVersion: apps.kruise.io/v1alpha1, kind: DaemonSet, name: agent, controller: true}]}
      spec: {nodeName: b, containers: [{name: app, resources: {requests: {cpu: 1}}}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 9}
  want:
    'scaleintents/shop/web fit': "3 6 DoesNotFit PoolMaxSize"
