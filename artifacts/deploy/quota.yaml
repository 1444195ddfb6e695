# GKE admits pods of this priority class only where a quota names it.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: headroom
  namespace: headroom-system
spec:
  hard:
    # Twice the replicas and two more: a rollout adds a pod, and those that it ends count until they are gone.
    pods: "6"
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [system-cluster-critical]}
