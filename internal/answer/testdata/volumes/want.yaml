- name: a bound volume keeps replicas in its zone
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":6}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
  want:
    'scaleintents/shop/web fit': "4 4 DoesNotFit cpu"
- name: only the pool in the volume's zone helps
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":20}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: db-a}, spec: {maxSize: 5}}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: db-b}, spec: {maxSize: 2}}
  want:
    'scaleintents/shop/web fit': "4 8 DoesNotFit PoolMaxSize"
- name: a pending pod grows the pool in its volume's zone
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: db-a}, spec: {maxSize: 5}}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: db-b}, spec: {maxSize: 5}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: x, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: other, controller: true}]},
       spec: {nodeName: a1, containers: [{name: app, resources: {requests: {cpu: 4}}}]}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: w, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: other, controller: true}]},
       spec: {nodeName: a2, containers: [{name: app, resources: {requests: {cpu: 4}}}]}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: z, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: other, controller: true}]},
       spec: {nodeName: b1, containers: [{name: app, resources: {requests: {cpu: 4}}}]}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: p, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: other, controller: true}]},
       spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]},
       status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}}
  want:
    'nodepools/db-a scaleUp': "0 0"
    'nodepools/db-b scaleUp': "1 1"
    'nodepools/db-b {.status.scaleUp.message}': ""
- name: a volume's zone label
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":12}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: in-b, labels: {failure-domain.beta.kubernetes.io/zone: a__c}}}
  want:
    'scaleintents/shop/web fit': "8 8 DoesNotFit cpu"
- name: a volume in a zone with no node
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":1}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: in-b}, spec: {csi: {driver: disks, volumeHandle: in-b}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [c]}]}]}}}}
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit VolumeAffinity"
- name: a new node cannot reach the disk of the member that it copies
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":6}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: db-b}, spec: {maxSize: 5}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: in-b}, spec: {csi: {driver: disks, volumeHandle: in-b}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: disks/node, operator: In, values: [b1]}]}]}}}}
    - apiVersion: v1
      kind: Node
      metadata: {name: b1, labels: {kubernetes.io/hostname: b1, pool: db-b, topology.kubernetes.io/zone: b, disks/node: b1}}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
  want:
    'scaleintents/shop/web fit': "4 4 DoesNotFit cpu"
- name: a lost claim
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":1}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data}, spec: {accessModes: [ReadWriteOnce], volumeName: gone}, status: {phase: Lost}}
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit VolumeClaim"
- name: a claim that is being deleted
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":1}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data, deletionTimestamp: "2026-01-01T00:00:00Z"}, spec: {accessModes: [ReadWriteOnce], volumeName: in-b}, status: {phase: Bound}}
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit VolumeClaim"
- name: an immediate claim that is not bound
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":1}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: new}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: now}, provisioner: disks, volumeBindingMode: Immediate}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: new}, spec: {storageClassName: now, accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit VolumeClaim"
- name: ReadWriteOncePod allows one replica
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":2}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data}, spec: {accessModes: [ReadWriteOncePod], volumeName: in-b}, status: {phase: Bound}}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: db-b}, spec: {maxSize: 5}}
  want:
    'scaleintents/shop/web fit': "1 1 DoesNotFit VolumeInUse"
- name: ReadWriteOncePod that another pod has
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":1}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data}, spec: {accessModes: [ReadWriteOncePod], volumeName: in-b}, status: {phase: Bound}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: p, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: other, controller: true}]},
       spec: {nodeName: b1, volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit VolumeInUse"
- name: a disk that a pod names by itself
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":4}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, iscsi: {iqn: target}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
  want:
    'scaleintents/shop/web fit': "3 3 DoesNotFit VolumeInUse"
- name: replicas follow the first to the zone of a new shared claim
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":4}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: new}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: new}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}
  want:
    'scaleintents/shop/web fit': "4 4 Fits"
- name: which zone that is decides whether more fit
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":6}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: new}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: new}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}
  want:
    'scaleintents/shop/web notChecked': "Unknown: the order of placement"
- name: no zone holds them all
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":9}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: new}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: new}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}
  want:
    'scaleintents/shop/web fit': "4 4 DoesNotFit cpu"
- name: the scheduler has chosen the node for a claim
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":9}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: new}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: new, annotations: {volume.kubernetes.io/selected-node: a2}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}
  want:
    'scaleintents/shop/web fit': "8 8 DoesNotFit cpu"
- name: claim templates of the default class
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":13}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
  want:
    'scaleintents/shop/statefulset:db fit': "12 12 DoesNotFit cpu"
- name: a class that does not exist
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":1}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: gold, accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
  want:
    'scaleintents/shop/statefulset:db fit': "0 0 DoesNotFit VolumeClaim"
- name: allowed topologies
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":6}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: only-b, accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: only-b}, provisioner: disks, volumeBindingMode: WaitForFirstConsumer, allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [b]}]}]}
  want:
    'scaleintents/shop/statefulset:db fit': "4 4 DoesNotFit cpu"
- name: an immediate class fits if any zone would do
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":4}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: now, accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: now}, provisioner: disks, volumeBindingMode: Immediate}
  want:
    'scaleintents/shop/statefulset:db fit': "4 4 Fits"
- name: an immediate class may choose the smaller zone
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":5}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: now, accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: now}, provisioner: disks, volumeBindingMode: Immediate}
  want:
    'scaleintents/shop/statefulset:db notChecked': "Unknown: where the volumes are made, as their StorageClass does not wait for a pod"
- name: an ordinal whose zone is full holds up the rest
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":6}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 2}}}]}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v0}, spec: {csi: {driver: disks, volumeHandle: v0}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-0}, spec: {accessModes: [ReadWriteOnce], volumeName: v0}, status: {phase: Bound}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v1}, spec: {csi: {driver: disks, volumeHandle: v1}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-1}, spec: {accessModes: [ReadWriteOnce], volumeName: v1}, status: {phase: Bound}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v2}, spec: {csi: {driver: disks, volumeHandle: v2}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-2}, spec: {accessModes: [ReadWriteOnce], volumeName: v2}, status: {phase: Bound}}
  want:
    'scaleintents/shop/statefulset:db fit': "2 2 DoesNotFit cpu"
- name: a pool at its max in another zone is not what binds
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":4}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 2}}}]}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v0}, spec: {csi: {driver: disks, volumeHandle: v0}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-0}, spec: {accessModes: [ReadWriteOnce], volumeName: v0}, status: {phase: Bound}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v1}, spec: {csi: {driver: disks, volumeHandle: v1}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-1}, spec: {accessModes: [ReadWriteOnce], volumeName: v1}, status: {phase: Bound}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v2}, spec: {csi: {driver: disks, volumeHandle: v2}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-2}, spec: {accessModes: [ReadWriteOnce], volumeName: v2}, status: {phase: Bound}}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: db-a}, spec: {maxSize: 2}}
  want:
    'scaleintents/shop/statefulset:db fit': "2 2 DoesNotFit cpu"
- name: unless the pods start in parallel
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":6}'}}
      spec:
        selector: {matchLabels: {app: db}}
        podManagementPolicy: Parallel
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 2}}}]}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v0}, spec: {csi: {driver: disks, volumeHandle: v0}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-0}, spec: {accessModes: [ReadWriteOnce], volumeName: v0}, status: {phase: Bound}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v1}, spec: {csi: {driver: disks, volumeHandle: v1}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-1}, spec: {accessModes: [ReadWriteOnce], volumeName: v1}, status: {phase: Bound}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v2}, spec: {csi: {driver: disks, volumeHandle: v2}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-2}, spec: {accessModes: [ReadWriteOnce], volumeName: v2}, status: {phase: Bound}}
  want:
    'scaleintents/shop/statefulset:db fit': "5 5 DoesNotFit cpu"
- name: the ordinal's own pool grows
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":4}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 2}}}]}}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: db-a}, spec: {maxSize: 5}}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: db-b}, spec: {maxSize: 5}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v0}, spec: {csi: {driver: disks, volumeHandle: v0}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-0}, spec: {accessModes: [ReadWriteOnce], volumeName: v0}, status: {phase: Bound}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v1}, spec: {csi: {driver: disks, volumeHandle: v1}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-1}, spec: {accessModes: [ReadWriteOnce], volumeName: v1}, status: {phase: Bound}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v2}, spec: {csi: {driver: disks, volumeHandle: v2}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-2}, spec: {accessModes: [ReadWriteOnce], volumeName: v2}, status: {phase: Bound}}
  want:
    'scaleintents/shop/statefulset:db fit': "2 4 FitsWithGrowth"
    'scaleintents/shop/statefulset:db message': "2 of 4 fit on today's nodes, and all once pool db-b adds 1 node"
- name: ordinals start where the set says
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":3}'}}
      spec:
        selector: {matchLabels: {app: db}}
        ordinals: {start: 2}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 2}}}]}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v0}, spec: {csi: {driver: disks, volumeHandle: v0}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-0}, spec: {accessModes: [ReadWriteOnce], volumeName: v0}, status: {phase: Bound}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v1}, spec: {csi: {driver: disks, volumeHandle: v1}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-1}, spec: {accessModes: [ReadWriteOnce], volumeName: v1}, status: {phase: Bound}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v2}, spec: {csi: {driver: disks, volumeHandle: v2}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-2}, spec: {accessModes: [ReadWriteOnce], volumeName: v2}, status: {phase: Bound}}
  want:
    'scaleintents/shop/statefulset:db fit': "3 3 Fits"
- name: a running ordinal needs no place
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":3}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 2}}}]}}
    - {apiVersion: v1, kind: Pod, spec: {nodeName: b1, containers: [{name: app}]},
       metadata: {namespace: shop, name: db-0, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}],
         labels: {app: db, statefulset.kubernetes.io/pod-name: db-0, apps.kubernetes.io/pod-index: "0"}}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v0}, spec: {csi: {driver: disks, volumeHandle: v0}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-0}, spec: {accessModes: [ReadWriteOnce], volumeName: v0}, status: {phase: Bound}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v1}, spec: {csi: {driver: disks, volumeHandle: v1}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-1}, spec: {accessModes: [ReadWriteOnce], volumeName: v1}, status: {phase: Bound}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v2}, spec: {csi: {driver: disks, volumeHandle: v2}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-2}, spec: {accessModes: [ReadWriteOnce], volumeName: v2}, status: {phase: Bound}}
  want:
    'scaleintents/shop/statefulset:db fit': "3 3 Fits"
- name: ordinals under a spread and anti-affinity
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":3}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: db}}}], affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}]}}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v0}, spec: {csi: {driver: disks, volumeHandle: v0}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-0}, spec: {accessModes: [ReadWriteOnce], volumeName: v0}, status: {phase: Bound}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v1}, spec: {csi: {driver: disks, volumeHandle: v1}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-1}, spec: {accessModes: [ReadWriteOnce], volumeName: v1}, status: {phase: Bound}}
  want:
    'scaleintents/shop/statefulset:db fit': "3 3 Fits"
- name: volumes that break the spread
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":3}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: db}}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v0}, spec: {csi: {driver: disks, volumeHandle: v0}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-0}, spec: {accessModes: [ReadWriteOnce], volumeName: v0}, status: {phase: Bound}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v1}, spec: {csi: {driver: disks, volumeHandle: v1}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-1}, spec: {accessModes: [ReadWriteOnce], volumeName: v1}, status: {phase: Bound}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v2}, spec: {csi: {driver: disks, volumeHandle: v2}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-2}, spec: {accessModes: [ReadWriteOnce], volumeName: v2}, status: {phase: Bound}}
  want:
    'scaleintents/shop/statefulset:db fit': "1 1 DoesNotFit TopologySpread"
- name: a new ordinal may take the room of a later one
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":2}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 4}}}]}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v1}, spec: {csi: {driver: disks, volumeHandle: v1}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-1}, spec: {accessModes: [ReadWriteOnce], volumeName: v1}, status: {phase: Bound}}
  want:
    'scaleintents/shop/statefulset:db notChecked': "Unknown: the order of placement"
- name: local volumes that are large enough
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":4}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: l1}, status: {phase: Available},
       spec: {storageClassName: local, accessModes: [ReadWriteOnce], capacity: {storage: 10Gi}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a1]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: l2}, status: {phase: Available},
       spec: {storageClassName: local, accessModes: [ReadWriteOnce], capacity: {storage: 10Gi}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a1]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: l3}, status: {phase: Available},
       spec: {storageClassName: local, accessModes: [ReadWriteOnce], capacity: {storage: 10Gi}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [b1]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: small}, status: {phase: Available},
       spec: {storageClassName: local, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a2]}]}]}}}}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: db-a}, spec: {maxSize: 5}}
  want:
    'scaleintents/shop/statefulset:db fit': "3 3 DoesNotFit VolumeBinding"
- name: two nodes draw on the same free volume
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":2}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: l1}, status: {phase: Available},
       spec: {storageClassName: local, accessModes: [ReadWriteOnce], capacity: {storage: 10Gi}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]}]}}}}
  want:
    'scaleintents/shop/statefulset:db fit': "1 1 DoesNotFit VolumeBinding"
- name: a volume that is reserved for one ordinal
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":2}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: l1}, status: {phase: Available},
       spec: {storageClassName: local, accessModes: [ReadWriteOnce], capacity: {storage: 10Gi}, claimRef: {namespace: shop, name: data-db-0}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a1]}]}]}}}}
  want:
    'scaleintents/shop/statefulset:db fit': "1 1 DoesNotFit VolumeBinding"
- name: attach limits, which new nodes copy
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":9}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: a1}, spec: {drivers: [{name: disks, topologyKeys: [topology.kubernetes.io/zone], allocatable: {count: 1}}]}}
    - {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: a2}, spec: {drivers: [{name: disks, topologyKeys: [topology.kubernetes.io/zone], allocatable: {count: 1}}]}}
    - {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: b1}, spec: {drivers: [{name: disks, topologyKeys: [topology.kubernetes.io/zone], allocatable: {count: 2}}]}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: p, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: other, controller: true}]},
       spec: {nodeName: b1, volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: q, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: other, controller: true}]},
       spec: {nodeName: b1, volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: db-b}, spec: {maxSize: 2}}
  want:
    'scaleintents/shop/web fit': "3 5 DoesNotFit PoolMaxSize"
- name: a shared volume is attached once
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":4}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: b1}, spec: {drivers: [{name: disks, topologyKeys: [topology.kubernetes.io/zone], allocatable: {count: 1}}]}}
  want:
    'scaleintents/shop/web fit': "4 4 Fits"
    'scaleintents/shop/web message': "4 of 4 fit on today's nodes; the replicas share claim data, which is ReadWriteOnce, so only those on one node can start"
- name: a volume that lingers counts
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":1}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: b1}, spec: {drivers: [{name: disks, topologyKeys: [topology.kubernetes.io/zone], allocatable: {count: 1}}]}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: old}, spec: {csi: {driver: disks, volumeHandle: old}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
    - {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: old}, spec: {nodeName: b1, source: {persistentVolumeName: old}}}
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit AttachLimit"
- name: a driver that must run on the node
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":1}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disks}, spec: {preventPodSchedulingIfMissing: true}}
    - {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: b1}}
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit VolumeDriver"
- name: only one zone has the capacity
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":5}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disks}, spec: {storageCapacity: true}}
    - {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {namespace: shop, name: a}, storageClassName: standard, capacity: 1Gi, nodeTopology: {matchLabels: {topology.kubernetes.io/zone: a}}}
    - {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {namespace: shop, name: b}, storageClassName: standard, capacity: 100Gi, nodeTopology: {matchLabels: {topology.kubernetes.io/zone: b}}}
  want:
    'scaleintents/shop/statefulset:db fit': "4 4 DoesNotFit StorageCapacity"
- name: capacity that may run out
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":3}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disks}, spec: {storageCapacity: true}}
    - {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {namespace: shop, name: a}, storageClassName: standard, capacity: 12Gi, nodeTopology: {matchLabels: {topology.kubernetes.io/zone: a}}}
  want:
    'scaleintents/shop/statefulset:db fit': "2 2 Unknown StorageCapacity"
- name: a quota on storage spares the claims that exist
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":6}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: shop, name: q}, spec: {hard: {standard.storageclass.storage.k8s.io/requests.storage: 12Gi}}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: v0}, spec: {csi: {driver: disks, volumeHandle: v0}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-0}, spec: {accessModes: [ReadWriteOnce], volumeName: v0}, status: {phase: Bound}}
  want:
    'scaleintents/shop/statefulset:db fit': "3 3 DoesNotFit ResourceQuota"
- name: a LimitRange on claims
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":1}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: LimitRange, metadata: {namespace: shop, name: l}, spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 1Gi}}]}}
  want:
    'scaleintents/shop/statefulset:db fit': "0 0 DoesNotFit LimitRange"
- name: a pod moves only within its volume's zone
  add:
    - {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: p, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: other, controller: true}]},
       spec: {nodeName: b1, volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: in-a}, spec: {csi: {driver: disks, volumeHandle: in-a}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: other}, spec: {accessModes: [ReadWriteOnce], volumeName: in-a}, status: {phase: Bound}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: q, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: other, controller: true}]},
       spec: {nodeName: a1, volumes: [{name: v, persistentVolumeClaim: {claimName: other}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: r, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: other, controller: true}]},
       spec: {nodeName: a2, containers: [{name: app, resources: {requests: {cpu: 2500m}}}]}}
  want:
    'nodes/db-b verdicts': "b1:false:NoPlaceToMovePods"
    'nodes/db-a verdicts': "a1:true: a2:false:NotUnderutilized"
    'nodes/db-b {.items[0].blockers[0].message}': "no other node can take it: the volume of claim data is only for nodes with topology.kubernetes.io/zone=b; add room, or loosen the pod's rules"
- name: anti-affinity to one pod of a StatefulSet
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":12}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {apps.kubernetes.io/pod-index: "1"}}}]}}, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":2}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: Pod, spec: {nodeName: a1, containers: [{name: app}]},
       metadata: {namespace: shop, name: db-0, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}],
         labels: {app: db, statefulset.kubernetes.io/pod-name: db-0, apps.kubernetes.io/pod-index: "0"}}}
    - {apiVersion: v1, kind: Pod, spec: {nodeName: b1, containers: [{name: app}]},
       metadata: {namespace: shop, name: db-1, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}],
         labels: {app: db, statefulset.kubernetes.io/pod-name: db-1, apps.kubernetes.io/pod-index: "1"}}}
  want:
    'scaleintents/shop/web fit': "8 8 DoesNotFit cpu"
- name: a budget for one pod of a StatefulSet
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":2}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: Pod, spec: {nodeName: a1, containers: [{name: app}]},
       metadata: {namespace: shop, name: db-0, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}],
         labels: {app: db, statefulset.kubernetes.io/pod-name: db-0, apps.kubernetes.io/pod-index: "0"}}}
    - {apiVersion: v1, kind: Pod, spec: {nodeName: b1, containers: [{name: app}]},
       metadata: {namespace: shop, name: db-1, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}],
         labels: {app: db, statefulset.kubernetes.io/pod-name: db-1, apps.kubernetes.io/pod-index: "1"}}}
    - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: shop, name: b}, spec: {selector: {matchLabels: {statefulset.kubernetes.io/pod-name: db-1}}}}
  want:
    'nodes/db-b verdicts': "b1:false:NotEnoughPdb"
    'nodes/db-a verdicts': "a1:true: a2:true:"
- name: unread volumes blind only the pods that have some
  unread: [PersistentVolumes]
  add:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {namespace: shop, name: db, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":2}'}}
      spec:
        selector: {matchLabels: {app: db}}
        volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}]
        template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":2}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: p, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: other, controller: true}]},
       spec: {nodeName: b1, volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: bare}, spec: {nodeName: a1}}
  want:
    'scaleintents/shop/statefulset:db notChecked': "Unknown: PersistentVolumes (forbidden)"
    'scaleintents/shop/web fit': "2 2 Fits"
    'nodes/db-b verdicts': "b1::NotChecked"
- name: a bound claim needs no class
  unread: [StorageClasses, CSIStorageCapacities]
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web, annotations: {headroom.dev/hpa-scale: '{"min":1,"max":2}'}}
      spec:
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
  want:
    'scaleintents/shop/web fit': "2 2 Fits"
