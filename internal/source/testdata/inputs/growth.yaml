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
spec:
  limits: {nodes: "3", cpu: 1k, memory: 900Gi}
  disruption: {consolidationPolicy: WhenEmpty, budgets: [{nodes: 50%, reasons: [Empty], schedule: "0 9 * * mon-fri", duration: 8h}]}
  template:
    metadata: {labels: {acmetier: acmegold}, annotations: {note: hushnote}}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: acmeclass}
      requirements: [{key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ["33"]}]
      startupTaints: [{key: acmecni, effect: NoSchedule}]
status: {resources: {cpu: "12", memory: 48Gi, nodes: "2"}, conditions: [{type: Ready, status: "True", reason: Ready, message: hushmessage}]}
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: acmeburst-x7k2p, labels: {karpenter.sh/nodepool: acmeburst}}
spec: {resources: {requests: {cpu: 1500m}}}
status: {imageID: hushimage, capacity: {cpu: "4", memory: 16Gi}, allocatable: {cpu: 3920m, memory: 15Gi, pods: "58"}}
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
metadata:
  name: acmemp
  namespace: acmeapps
  annotations:
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "2"
    capacity.cluster-autoscaler.kubernetes.io/cpu: "4"
    capacity.cluster-autoscaler.kubernetes.io/memory: 16Gi
spec: {replicas: 0, clusterName: acmecluster}
