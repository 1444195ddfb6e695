# Zone a has two empty nodes of 4 CPUs, and zone b one. The claim data is bound to a volume in zone b.
apiVersion: v1
kind: Node
metadata: {name: a1, labels: {kubernetes.io/hostname: a1, pool: db-a, topology.kubernetes.io/zone: a}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: a2, labels: {kubernetes.io/hostname: a2, pool: db-a, topology.kubernetes.io/zone: a}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata: {name: b1, labels: {kubernetes.io/hostname: b1, pool: db-b, topology.kubernetes.io/zone: b}}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: a1}, spec: {drivers: [{name: disks, topologyKeys: [topology.kubernetes.io/zone], allocatable: {count: 25}}]}}
---
{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: a2}, spec: {drivers: [{name: disks, topologyKeys: [topology.kubernetes.io/zone], allocatable: {count: 25}}]}}
---
{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: b1}, spec: {drivers: [{name: disks, topologyKeys: [topology.kubernetes.io/zone], allocatable: {count: 25}}]}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, provisioner: disks, volumeBindingMode: WaitForFirstConsumer}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: in-b}, spec: {csi: {driver: disks, volumeHandle: in-b}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data}, spec: {accessModes: [ReadWriteOnce], volumeName: in-b}, status: {phase: Bound}}
---
{apiVersion: apps/v1, kind: ReplicaSet, metadata: {namespace: shop, name: other}}
