apiVersion: batch/v1
kind: Job
metadata: {name: acmejob, namespace: acmeapps, annotations: {note: hushnote}}
---
apiVersion: v1
kind: ReplicationController
metadata: {name: acmeold, namespace: acmeapps}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: acmeburst}
spec: {limits: {nodes: "3", cpu: 1k}, template: {spec: {nodeClassRef: {name: hushclass}}}}
---
apiVersion: apps.openyurt.io/v1beta2
kind: NodePool
metadata: {name: acmesite}
spec: {type: Cloud}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: acmemd
  namespace: acmeapps
  annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1", cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "7"}
spec: {replicas: 1, clusterName: acmecluster}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineSet
metadata: {name: acmemd-x7k2p, namespace: acmeapps, labels: {cluster.x-k8s.io/deployment-name: acmemd}}
spec: {replicas: 1, clusterName: acmecluster}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: acmemp, namespace: acmeapps}
spec: {replicas: 0, clusterName: acmecluster}
