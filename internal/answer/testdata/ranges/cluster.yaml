# One node has a block of each family, and a pod with an address in it.
apiVersion: v1
kind: Node
metadata: {name: good, labels: {kubernetes.io/hostname: good}}
spec: {podCIDRs: ["fd00::/64", 10.0.0.0/24]}
status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: inside}
spec: {nodeName: good, containers: [{name: app}]}
status: {phase: Running, podIPs: [{ip: 10.0.0.9}]}
---
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: host}
spec: {nodeName: good, hostNetwork: true, containers: [{name: app}]}
status: {phase: Running, podIPs: [{ip: 192.0.2.1}]}
