# One node of Cluster API's cluster prod, which takes no pods.
apiVersion: v1
kind: Node
metadata: {name: a, labels: {kubernetes.io/hostname: a, pool: system}, annotations: {cluster.x-k8s.io/cluster-name: prod, cluster.x-k8s.io/cluster-namespace: clusters}}
spec: {taints: [{key: system, effect: NoSchedule}]}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
