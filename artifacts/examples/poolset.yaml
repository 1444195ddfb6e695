# Runs the Deployment till, which is kept at 0 replicas, in every pool that has the label kind=shop.
apiVersion: headroom.dev/v1alpha1
kind: PoolSet
metadata:
  name: till
spec:
  templateRef: {kind: Deployment, name: till}
  poolSelector:
    matchLabels: {kind: shop}
  replicas: 2
  overrides:
    - pools: [berlin]
      replicas: 4
