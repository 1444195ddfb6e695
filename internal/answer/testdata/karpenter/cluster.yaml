# Karpenter's pool has one m5.large of 2 CPUs, in zone a.
apiVersion: v1
kind: Node
metadata: {name: a, labels: {kubernetes.io/hostname: a, karpenter.sh/nodepool: general, node.kubernetes.io/instance-type: m5.large, topology.kubernetes.io/zone: a, kubernetes.io/arch: amd64}}
status: {allocatable: {cpu: 2, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
