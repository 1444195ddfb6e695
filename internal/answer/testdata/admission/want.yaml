# What a replica shows.
- name: a sidecar
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: &pods [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}], namespaceSelector: {matchLabels: {mesh: enabled}}}]
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: &new [{apiVersion: apps/v1, kind: ReplicaSet, name: web-new, controller: true}]}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}, {name: mesh, resources: {requests: {cpu: 1}}}]}
  want:
    'scaleintents/shop/web fit': "4 4 DoesNotFit cpu"
- name: a replica that a webhook left alone
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods, namespaceSelector: {matchLabels: {mesh: enabled}}}]
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: *new}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}]}
  want:
    'scaleintents/shop/web fit': "6 6 Fits"
- name: requests from the Vertical Pod Autoscaler
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: *new, annotations: {vpaUpdates: x}}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 3}}}]}
  want:
    'scaleintents/shop/web fit': "2 2 DoesNotFit cpu"
- name: those of an earlier template too
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-old-a, labels: {app: web, pod-template-hash: old}, ownerReferences: &old [{apiVersion: apps/v1, kind: ReplicaSet, name: web-old, controller: true}], annotations: {vpaUpdates: x}}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 3}}}]}
  want:
    'scaleintents/shop/web fit': "2 2 DoesNotFit cpu"
- name: requests that a webhook rewrote
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods}]
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: *new}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 3}}}]}
  want:
    'scaleintents/shop/web fit': "2 2 DoesNotFit cpu"
- name: a resize by hand
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: *new}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 3}}}]}
  want:
    'scaleintents/shop/web fit': "6 6 Fits"
- name: a node selector and a toleration
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: *new}
      spec: {nodeName: b, containers: [{name: app, resources: {requests: {cpu: 1}}}], nodeSelector: {pool: q}, tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]}
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {namespace: shop, name: web}, spec: {maxReplicas: 30}}
  want:
    'scaleintents/shop/web fit': "16 16 DoesNotFit cpu"
- name: node affinity
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: *new}
      spec: {nodeName: b, containers: [{name: app, resources: {requests: {cpu: 1}}}], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [q]}]}]}}}, tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]}
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {namespace: shop, name: web}, spec: {maxReplicas: 30}}
  want:
    'scaleintents/shop/web fit': "16 16 DoesNotFit cpu"
- name: a label, and anti-affinity to it
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new, team: x}, ownerReferences: *new}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}], affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {team: x}}}]}}, tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]}
  want:
    'scaleintents/shop/web fit': "2 2 DoesNotFit PodAntiAffinity"
- name: spread
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: *new}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}], topologySpreadConstraints: [{topologyKey: pool, maxSkew: 2, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]}
  want:
    'scaleintents/shop/web fit': "2 2 DoesNotFit TopologySpread"
- name: a priority class
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: *new}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}], priorityClassName: gold, priority: 10}
    - {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: shop, name: q}, spec: {hard: {pods: 2}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [gold]}]}}, status: {used: {pods: 1}}}
  want:
    'scaleintents/shop/web fit': "2 2 DoesNotFit ResourceQuota"
- name: a runtime class
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: *new}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}], runtimeClassName: vm, overhead: {cpu: 1}}
  want:
    'scaleintents/shop/web fit': "4 4 DoesNotFit cpu"
- name: a scheduler
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: *new}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}], schedulerName: volcano}
  want:
    'scaleintents/shop/web notChecked': "Unknown: another scheduler"
- name: a volume
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: *new}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}], volumes: [{name: cache, persistentVolumeClaim: {claimName: gone}}]}
  want:
    'scaleintents/shop/web fit': "1 1 DoesNotFit VolumeClaim"
- name: a bare pod that lacks the template's selector
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {pool: p}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: bare, labels: {app: web}}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}, {name: mesh, resources: {requests: {cpu: 1}}}]}
  want:
    'scaleintents/shop/web fit': "4 4 DoesNotFit cpu"
# A rollout under way.
- name: an earlier template's container and selector are no mutation
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-old-a, labels: {app: web, pod-template-hash: old}, ownerReferences: *old}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}, {name: mesh, resources: {requests: {cpu: 1}}}], nodeSelector: {pool: q}}
  want:
    'scaleintents/shop/web fit': "6 6 Fits"
- name: the present template counts, though its replica is older
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods}]
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-old-a, labels: {app: web, pod-template-hash: old}, ownerReferences: *old, creationTimestamp: "2026-01-02T00:00:00Z"}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 3}}}]}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: *new, creationTimestamp: "2026-01-01T00:00:00Z"}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}]}
  want:
    'scaleintents/shop/web fit': "6 6 Fits"
- name: an earlier replica's extra container may be a webhook's
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods, namespaceSelector: {matchLabels: {mesh: enabled}}}]
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-old-a, labels: {app: web, pod-template-hash: old}, ownerReferences: *old}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}, {name: mesh, resources: {requests: {cpu: 1}}}]}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the mutating webhook inject.example.com"
- name: but there is room for that too
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods, namespaceSelector: {matchLabels: {mesh: enabled}}}]
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-old-a, labels: {app: web, pod-template-hash: old}, ownerReferences: *old}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}, {name: mesh, resources: {requests: {cpu: 1}}}]}
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {namespace: shop, name: web}, spec: {maxReplicas: 4}}
  want:
    'scaleintents/shop/web fit': "4 4 Fits"
- name: a replica from before the webhook
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook, creationTimestamp: "2026-01-02T00:00:00Z"}
      webhooks: [{name: inject.example.com, rules: *pods, namespaceSelector: {matchLabels: {mesh: enabled}}}]
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: *new, creationTimestamp: "2026-01-01T00:00:00Z"}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}]}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the mutating webhook inject.example.com"
# No replica.
- name: a webhook that the namespace asks for
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods, namespaceSelector: {matchLabels: {mesh: enabled}}}]
  want:
    'scaleintents/shop/web notChecked': "Unknown: the mutating webhook inject.example.com"
- name: it cannot lift a quota
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods, namespaceSelector: {matchLabels: {mesh: enabled}}}]
    - {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: shop, name: q}, spec: {hard: {requests.cpu: 2}}}
  want:
    'scaleintents/shop/web fit': "2 2 DoesNotFit ResourceQuota"
- name: but it may set what a quota demands
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods, namespaceSelector: {matchLabels: {mesh: enabled}}}]
    - {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: shop, name: q}, spec: {hard: {limits.memory: 1Ti}}}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the mutating webhook inject.example.com"
- name: or tolerate the only nodes
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods}]
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {deployment.kubernetes.io/revision: "2"}}
      spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {pool: q}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the mutating webhook inject.example.com"
- name: one for other namespaces
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods, namespaceSelector: {matchLabels: {mesh: other}}}]
  want:
    'scaleintents/shop/web fit': "6 6 Fits"
- name: one for other pods
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods, objectSelector: {matchLabels: {inject: "true"}}}]
  want:
    'scaleintents/shop/web fit': "6 6 Fits"
- name: one for other requests
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: [{operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}, {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods/eviction]}], namespaceSelector: {matchLabels: {mesh: enabled}}}]
  want:
    'scaleintents/shop/web fit': "6 6 Fits"
- name: one for all pods, with little slack
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods}]
  want:
    'scaleintents/shop/web notChecked': "Unknown: the mutating webhook inject.example.com"
- name: one for all pods, with room for a sidecar
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods}]
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {namespace: shop, name: web}, spec: {maxReplicas: 5}}
  want:
    'scaleintents/shop/web fit': "5 5 Fits"
- name: a platform's own
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: iam-for-pods.amazonaws.com, rules: *pods}]
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {namespace: shop, name: web}, spec: {maxReplicas: 8}}
  want:
    'scaleintents/shop/web fit': "8 8 Fits"
- name: a neighbour that it left alone
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods, namespaceSelector: {matchLabels: {mesh: enabled}}}]
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: other, labels: {app: other}}
      spec: {nodeName: b, containers: [{name: app}]}
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {namespace: shop, name: web}, spec: {maxReplicas: 8}}
  want:
    'scaleintents/shop/web fit': "8 8 Fits"
- name: a neighbour's sidecar
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods, namespaceSelector: {matchLabels: {mesh: enabled}}}]
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: other, labels: {app: other}}
      spec: {nodeName: b, containers: [{name: app}, {name: mesh, resources: {requests: {cpu: 1}}}]}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the mutating webhook inject.example.com"
- name: room for a neighbour's sidecar
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods, namespaceSelector: {matchLabels: {mesh: enabled}}}]
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: other, labels: {app: other}}
      spec: {nodeName: b, containers: [{name: app}, {name: mesh, resources: {requests: {cpu: 1}}}]}
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {namespace: shop, name: web}, spec: {maxReplicas: 4}}
  want:
    'scaleintents/shop/web fit': "4 4 Fits"
- name: conditions that may have spared the neighbour
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: hook}
      webhooks: [{name: inject.example.com, rules: *pods, namespaceSelector: {matchLabels: {mesh: enabled}}, matchConditions: [{name: a, expression: "true"}]}]
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: other, labels: {app: other}}
      spec: {nodeName: b, containers: [{name: app}]}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the mutating webhook inject.example.com"
- name: unread webhooks, with little slack
  unread: [MutatingWebhookConfigurations]
  want:
    'scaleintents/shop/web notChecked': "Unknown: MutatingWebhookConfigurations (forbidden)"
- name: unread webhooks, with a replica
  unread: [MutatingWebhookConfigurations]
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: *new}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}]}
  want:
    'scaleintents/shop/web fit': "6 6 Fits"
- name: a policy
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingAdmissionPolicy
      metadata: {name: house}
      spec: {matchConstraints: {resourceRules: *pods}, mutations: [{applyConfiguration: {expression: 'Object{spec: Object.spec{nodeSelector: {"pool": "q"}}}'}}]}
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingAdmissionPolicyBinding
      metadata: {name: house}
      spec: {policyName: house, matchResources: {namespaceSelector: {matchLabels: {mesh: enabled}}}}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the MutatingAdmissionPolicy house"
- name: a policy with no binding
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingAdmissionPolicy
      metadata: {name: house}
      spec: {matchConstraints: {resourceRules: *pods}, mutations: [{applyConfiguration: {expression: 'Object{spec: Object.spec{nodeSelector: {"pool": "q"}}}'}}]}
  want:
    'scaleintents/shop/web fit': "6 6 Fits"
- name: a policy that only annotates
  add:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingAdmissionPolicy
      metadata: {name: house}
      spec: {matchConstraints: {resourceRules: *pods}, mutations: [{applyConfiguration: {expression: 'Object{metadata: Object.metadata{annotations: {"a": "b"}}}'}}]}
    - apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingAdmissionPolicyBinding
      metadata: {name: house}
      spec: {policyName: house, matchResources: {namespaceSelector: {matchLabels: {mesh: enabled}}}}
  want:
    'scaleintents/shop/web fit': "6 6 Fits"
# Plugins that may be off.
- name: a namespace's selector
  add:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: {scheduler.alpha.kubernetes.io/node-selector: pool=q}}}
  want:
    'scaleintents/shop/web notChecked': "Unknown: whether admission applies the namespace's node-selector annotation"
- name: one that changes nothing
  add:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: {scheduler.alpha.kubernetes.io/node-selector: pool=p}}}
  want:
    'scaleintents/shop/web fit': "6 6 Fits"
- name: one that a neighbour got
  add:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: {scheduler.alpha.kubernetes.io/node-selector: pool=q}}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: other, labels: {app: other}}
      spec: {nodeName: b, containers: [{name: app}], nodeSelector: {pool: q}}
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit Taints"
- name: one that a replica did not get
  add:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: {scheduler.alpha.kubernetes.io/node-selector: pool=q}}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: *new}
      spec: {nodeName: a, containers: [{name: app, resources: {requests: {cpu: 1}}}]}
  want:
    'scaleintents/shop/web fit': "6 6 Fits"
- name: a namespace's tolerations
  add:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: {scheduler.alpha.kubernetes.io/defaultTolerations: '[{"key": "nvidia.com/gpu", "operator": "Exists"}]'}}}
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {namespace: shop, name: web}, spec: {maxReplicas: 20}}
  want:
    'scaleintents/shop/web notChecked': "Unknown: whether admission applies the namespace's defaultTolerations annotation"
- name: too many even with them
  add:
    - {apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: {scheduler.alpha.kubernetes.io/defaultTolerations: '[{"key": "nvidia.com/gpu", "operator": "Exists"}]'}}}
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {namespace: shop, name: web}, spec: {maxReplicas: 30}}
  want:
    'scaleintents/shop/web fit': "8 8 DoesNotFit cpu"
- name: a device's taint
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {deployment.kubernetes.io/revision: "2"}}
      spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: 1}}}]}}}
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {namespace: shop, name: web}, spec: {maxReplicas: 4}}
  want:
    'scaleintents/shop/web notChecked': "Unknown: whether the admission plugin ExtendedResourceToleration is on"
- name: too few devices anyway
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {deployment.kubernetes.io/revision: "2"}}
      spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: 1}}}]}}}
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit nvidia.com/gpu"
- name: a replica that got the toleration
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {deployment.kubernetes.io/revision: "2"}}
      spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: 1}}}]}}}
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {namespace: shop, name: web}, spec: {maxReplicas: 4}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: web-new-a, labels: {app: web, pod-template-hash: new}, ownerReferences: *new}
      spec: {nodeName: b, containers: [{name: app, resources: {requests: {nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: 1}}}], tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]}
  want:
    'scaleintents/shop/web fit': "4 4 Fits"
