apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: acmeclass, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: csi.acme.example
volumeBindingMode: WaitForFirstConsumer
parameters: {key: hushkey}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: acmedata-acmedb-0, namespace: acmeapps, annotations: {pv.kubernetes.io/bind-completed: "yes"}}
spec: {storageClassName: acmeclass, volumeName: acmevolume, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: acmevolume, labels: {topology.kubernetes.io/zone: acmezone__acmeother}}
spec:
  capacity: {storage: 1Gi}
  csi: {driver: csi.acme.example, volumeHandle: acmehandle, volumeAttributes: {key: hushattribute}, nodePublishSecretRef: {name: hushsecret}}
status: {phase: Bound}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: csi.acme.example}
spec: {storageCapacity: true}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: acmenode-1}
spec: {drivers: [{name: csi.acme.example, nodeID: hushid, topologyKeys: [topology.kubernetes.io/zone], allocatable: {count: 2}}]}
---
apiVersion: storage.k8s.io/v1
kind: CSIStorageCapacity
metadata: {name: acmecapacity, namespace: acmeapps}
storageClassName: acmeclass
nodeTopology: {}
capacity: 100Gi
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: acmeattachment}
spec: {attacher: csi.acme.example, nodeName: acmenode-1, source: {persistentVolumeName: acmevolume}}
status: {attached: true, attachmentMetadata: {devicePath: hushdevice}}
