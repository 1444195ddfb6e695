- name: placeholders make way
  want:
    'scaleintents/shop/web fit': "4 4 Fits"
    'scaleintents/shop/web message': "4 of 4 fit on today's nodes; 3 of them by preempting pods of lower priority"
- name: and no more than those
  add:
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5}
  want:
    'scaleintents/shop/web fit': "4 4 DoesNotFit cpu"
- name: a class that never preempts
  add:
    - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: polite}, value: 0, preemptionPolicy: Never}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            priorityClassName: polite
            containers: [{name: app, resources: {requests: {cpu: 1}}}]
  want:
    'scaleintents/shop/web fit': "1 1 DoesNotFit cpu"
- name: an equal stays
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: other, name: spare-0}
      spec: {nodeName: a, priority: 0, containers: [{name: app, resources: {requests: {cpu: 1}}}]}
  want:
    'scaleintents/shop/web fit': "3 3 DoesNotFit cpu"
- name: a static pod stays
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: other, name: spare-0, annotations: {kubernetes.io/config.mirror: x}}
      spec: {nodeName: a, priority: -10, containers: [{name: app, resources: {requests: {cpu: 1}}}]}
  want:
    'scaleintents/shop/web fit': "3 3 DoesNotFit cpu"
- name: growth takes the rest
  add:
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 6}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: p}, spec: {maxSize: 2}}
  want:
    'scaleintents/shop/web fit': "4 6 FitsWithGrowth"
- name: a pod that it avoids is evicted from its node
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: guard, labels: {app: guard}}
      spec: {nodeName: a, priority: -10, containers: [{name: app, resources: {requests: {cpu: 0}}}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: guard}}}]}}
            containers: [{name: app, resources: {requests: {cpu: 1}}}]
  want:
    'scaleintents/shop/web fit': "4 4 Fits"
- name: in a zone too, if it is on the node that the pod gets
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: guard, labels: {app: guard}}
      spec: {nodeName: a, priority: -10, containers: [{name: app, resources: {requests: {cpu: 0}}}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: guard}}}]}}
            containers: [{name: app, resources: {requests: {cpu: 1}}}]
  want:
    'scaleintents/shop/web fit': "4 4 Fits"
- name: but the scheduler never evicts from two nodes for one pod
  add:
    - apiVersion: v1
      kind: Node
      metadata: {name: b, labels: {kubernetes.io/hostname: b, pool: p, zone: z}}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: second-guard, labels: {app: guard}}
      spec: {nodeName: b, priority: -10, containers: [{name: app}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: guard, labels: {app: guard}}
      spec: {nodeName: a, priority: -10, containers: [{name: app, resources: {requests: {cpu: 0}}}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: guard}}}]}}
            containers: [{name: app, resources: {requests: {cpu: 1}}}]
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit PodAntiAffinity"
- name: evictions may leave too little room all the same
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: guard, labels: {app: guard}}
      spec: {nodeName: a, priority: -10, containers: [{name: app, resources: {requests: {cpu: 0}}}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: guard}}}]}}
            containers: [{name: app, resources: {requests: {cpu: 1}}}]
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5}
  want:
    'scaleintents/shop/web fit': "4 4 DoesNotFit cpu"
