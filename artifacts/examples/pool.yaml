# Labels and taints every node of the pool gpu. Delete it, and the nodes are as they were.
apiVersion: headroom.dev/v1alpha1
kind: NodePool
metadata:
  name: gpu
spec:
  labels:
    team: ml
  taints:
    - {key: dedicated, value: ml, effect: PreferNoSchedule}
