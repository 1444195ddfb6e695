- name: one for each pod
  want:
    'scaleintents/shop/web fit': "4 4 DoesNotFit DeviceClaims"
- name: enough
  add:
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 4}
  want:
    'scaleintents/shop/web fit': "4 4 Fits"
- name: two for each pod
  add:
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaimTemplate
      metadata: {namespace: shop, name: gpu}
      spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu, count: 2}}]}}}
  want:
    'scaleintents/shop/web fit': "1 1 DoesNotFit DeviceClaims"
- name: two claims from one template
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            resourceClaims: [{name: one, resourceClaimTemplateName: gpu}, {name: two, resourceClaimTemplateName: gpu}]
            containers: [{name: app, resources: {requests: {cpu: 1}}}]
  want:
    'scaleintents/shop/web fit': "1 1 DoesNotFit DeviceClaims"
- name: all that a node has
  add:
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaimTemplate
      metadata: {namespace: shop, name: gpu}
      spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu, allocationMode: All}}]}}}
  want:
    'scaleintents/shop/web fit': "2 2 DoesNotFit DeviceClaims"
- name: a selector
  add:
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaimTemplate
      metadata: {namespace: shop, name: gpu}
      spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "large"'}}]}}]}}}
  want:
    'scaleintents/shop/web fit': "2 2 DoesNotFit DeviceClaims"
- name: a second choice
  add:
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaimTemplate
      metadata: {namespace: shop, name: gpu}
      spec: {spec: {devices: {requests: [{name: r, firstAvailable: [{name: two, deviceClassName: gpu, count: 2, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "large"'}}]}, {name: one, deviceClassName: gpu, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "small"'}}]}]}]}}}
  want:
    'scaleintents/shop/web fit': "3 3 DoesNotFit DeviceClaims"
- name: a constraint
  add:
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaimTemplate
      metadata: {namespace: shop, name: gpu}
      spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu, count: 3}}], constraints: [{matchAttribute: gpu.example.com/model}]}}}
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit DeviceClaims"
- name: one is taken
  add:
    - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {namespace: other, name: job-1}}
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaimTemplate
      metadata: {namespace: other, name: gpu}
      spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: other, name: job, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: job-1, controller: true}]}
      spec: {nodeName: b, resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {namespace: other, name: job-gpu, ownerReferences: [{apiVersion: v1, kind: Pod, name: job, controller: true}]}
      spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}}
      status:
        reservedFor: [{resource: pods, name: job}]
        allocation:
          devices: {results: [{request: r, driver: gpu.example.com, pool: b, device: g0}]}
          nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [b]}]}]}
  want:
    'scaleintents/shop/web fit': "3 3 DoesNotFit DeviceClaims"
- name: the scheduler does not preempt for a device
  add:
    - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {namespace: other, name: job-1}}
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaimTemplate
      metadata: {namespace: other, name: gpu}
      spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: other, name: job, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: job-1, controller: true}]}
      spec: {nodeName: b, resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}], priority: -5, containers: [{name: app, resources: {requests: {cpu: 1}}}]}
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {namespace: other, name: job-gpu, ownerReferences: [{apiVersion: v1, kind: Pod, name: job, controller: true}]}
      spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}}
      status:
        reservedFor: [{resource: pods, name: job}]
        allocation:
          devices: {results: [{request: r, driver: gpu.example.com, pool: b, device: g0}]}
          nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [b]}]}]}
  want:
    'scaleintents/shop/web fit': "3 3 DoesNotFit DeviceClaims"
- name: a rule taints a node's devices
  add:
    - apiVersion: resource.k8s.io/v1
      kind: DeviceTaintRule
      metadata: {name: repair}
      spec: {deviceSelector: {pool: a}, taint: {key: repair, effect: NoSchedule}}
  want:
    'scaleintents/shop/web fit': "1 1 DoesNotFit DeviceClaims"
- name: a pool that is half published
  add:
    - apiVersion: resource.k8s.io/v1
      kind: ResourceSlice
      metadata: {name: a}
      spec:
        driver: gpu.example.com
        nodeName: a
        pool: {name: a, generation: 1, resourceSliceCount: 2}
        devices:
          - {name: g0, attributes: {model: {string: large}}}
  want:
    'scaleintents/shop/web fit': "1 1 DoesNotFit DeviceClaims"
- name: devices that any node reaches are counted once
  add:
    - apiVersion: resource.k8s.io/v1
      kind: ResourceSlice
      metadata: {name: fabric}
      spec:
        driver: gpu.example.com
        allNodes: true
        pool: {name: fabric, generation: 1, resourceSliceCount: 1}
        devices:
          - {name: f0, attributes: {model: {string: remote}}}
          - {name: f1, attributes: {model: {string: remote}}}
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaimTemplate
      metadata: {namespace: shop, name: gpu}
      spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "remote"'}}]}}]}}}
  want:
    'scaleintents/shop/web fit': "2 2 DoesNotFit DeviceClaims"
- name: shares of a device
  add:
    - apiVersion: resource.k8s.io/v1
      kind: ResourceSlice
      metadata: {name: b}
      spec:
        driver: gpu.example.com
        nodeName: b
        pool: {name: b, generation: 1, resourceSliceCount: 1}
        devices:
          - {name: g0, allowMultipleAllocations: true, attributes: {model: {string: shared}}, capacity: {memory: {value: 40Gi}}}
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaimTemplate
      metadata: {namespace: shop, name: gpu}
      spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu, capacity: {requests: {memory: 8Gi}}, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "shared"'}}]}}]}}}
  want:
    'scaleintents/shop/web fit': "5 5 DoesNotFit DeviceClaims"
- name: new nodes have the devices of the old
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: p}, spec: {maxSize: 2}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 8}
  want:
    'scaleintents/shop/web fit': "4 7 DoesNotFit PoolMaxSize"
- name: a pending pod
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: p}, spec: {maxSize: 5}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: waiting}
      spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaimTemplate
      metadata: {namespace: shop, name: gpu}
      spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu, count: 2, selectors: [{cel: {expression: 'device.attributes["gpu.example.com"].model == "large"'}}]}}]}}}
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {namespace: other, name: held}
      spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}}
      status:
        reservedFor: [{resource: pods, name: user}]
        allocation:
          devices: {results: [{request: r, driver: gpu.example.com, pool: a, device: g0}]}
          nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}]}
  want:
    'nodepools/p scaleUp': "1 1"
- name: a claim that the replicas share, and that has its device
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            resourceClaims: [{name: gpu, resourceClaimName: common}]
            containers: [{name: app, resources: {requests: {cpu: 1}}}]
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {namespace: shop, name: common}
      spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}}
      status:
        reservedFor: [{resource: pods, name: user}]
        allocation:
          devices: {results: [{request: r, driver: gpu.example.com, pool: a, device: g0}]}
          nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}]}
  want:
    'scaleintents/shop/web fit': "4 4 DoesNotFit DeviceClaims"
- name: one that has none yet goes where the first pod does
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            resourceClaims: [{name: gpu, resourceClaimName: common}]
            containers: [{name: app, resources: {requests: {cpu: 1}}}]
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {namespace: shop, name: common}
      spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the order of placement"
- name: which does not matter if either node holds all
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            resourceClaims: [{name: gpu, resourceClaimName: common}]
            containers: [{name: app, resources: {requests: {cpu: 1}}}]
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {namespace: shop, name: common}
      spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}}
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 4}
  want:
    'scaleintents/shop/web fit': "4 4 Fits"
- name: a missing claim
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            resourceClaims: [{name: gpu, resourceClaimName: common}]
            containers: [{name: app, resources: {requests: {cpu: 1}}}]
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit DeviceClaims"
    'scaleintents/shop/web message': "0 of 6 fit: ResourceClaim common does not exist"
- name: a missing class
  add:
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaimTemplate
      metadata: {namespace: shop, name: gpu}
      spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: tpu}}]}}}
  want:
    'scaleintents/shop/web message': "0 of 6 fit: DeviceClass tpu does not exist"
- name: a class serves an extended resource
  add:
    - apiVersion: resource.k8s.io/v1
      kind: DeviceClass
      metadata: {name: gpu}
      spec: {extendedResourceName: example.com/gpu, selectors: [{cel: {expression: 'device.driver == "gpu.example.com"'}}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, resources: {requests: {cpu: 1, example.com/gpu: 1}}}]
  want:
    'scaleintents/shop/web fit': "4 4 DoesNotFit DeviceClaims"
- name: unless a device plugin does
  add:
    - apiVersion: resource.k8s.io/v1
      kind: DeviceClass
      metadata: {name: gpu}
      spec: {extendedResourceName: example.com/gpu, selectors: [{cel: {expression: 'device.driver == "gpu.example.com"'}}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, resources: {requests: {cpu: 1, example.com/gpu: 1}}}]
    - apiVersion: v1
      kind: Node
      metadata: {name: b, labels: {kubernetes.io/hostname: b, pool: q}}
      status: {allocatable: {cpu: 8, memory: 16Gi, pods: 110, example.com/gpu: 3}, conditions: [{type: Ready, status: "True"}]}
  want:
    'scaleintents/shop/web fit': "6 6 Fits"
- name: a quota on a class
  add:
    - {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: shop, name: q}, spec: {hard: {gpu.deviceclass.resource.k8s.io/devices: 3}}}
  want:
    'scaleintents/shop/web fit': "3 3 DoesNotFit ResourceQuota"
- name: a pod moves to a free device
  add:
    - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {namespace: other, name: job-1}}
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaimTemplate
      metadata: {namespace: other, name: gpu}
      spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: other, name: job, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: job-1, controller: true}]}
      spec: {nodeName: b, resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {namespace: other, name: job-gpu, ownerReferences: [{apiVersion: v1, kind: Pod, name: job, controller: true}]}
      spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}}
      status:
        reservedFor: [{resource: pods, name: job}]
        allocation:
          devices: {results: [{request: r, driver: gpu.example.com, pool: b, device: g0}]}
          nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [b]}]}]}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: q}, spec: {minSize: 0, maxSize: 2}}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: p}, spec: {minSize: 1, maxSize: 2}}
  want:
    'nodes/q verdicts': "b:true:"
- name: and not to a node with none
  add:
    - {apiVersion: apps/v1, kind: ReplicaSet, metadata: {namespace: other, name: job-1}}
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaimTemplate
      metadata: {namespace: other, name: gpu}
      spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: other, name: job, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: job-1, controller: true}]}
      spec: {nodeName: b, resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}
    - apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {namespace: other, name: job-gpu, ownerReferences: [{apiVersion: v1, kind: Pod, name: job, controller: true}]}
      spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}}
      status:
        reservedFor: [{resource: pods, name: job}]
        allocation:
          devices: {results: [{request: r, driver: gpu.example.com, pool: b, device: g0}]}
          nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [b]}]}]}
    - apiVersion: resource.k8s.io/v1
      kind: ResourceSlice
      metadata: {name: a}
      spec:
        driver: gpu.example.com
        nodeName: a
        pool: {name: a, generation: 1, resourceSliceCount: 1}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: q}, spec: {minSize: 0, maxSize: 2}}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: p}, spec: {minSize: 1, maxSize: 2}}
  want:
    'nodes/q verdicts': "b:false:NoPlaceToMovePods"
- name: unread slices leave a doubt
  unread: [ResourceSlices]
  want:
    'scaleintents/shop/web notChecked': "Unknown: ResourceSlices (forbidden)"
- name: but not about other pods
  unread: [ResourceSlices, DeviceClasses, ResourceClaims]
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, resources: {requests: {cpu: 1}}}]
  want:
    'scaleintents/shop/web fit': "6 6 Fits"
- name: nor about too few CPUs
  unread: [ResourceSlices]
  add:
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {namespace: shop, name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 13}
  want:
    'scaleintents/shop/web fit': "12 12 DoesNotFit cpu"
