apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: orders, namespace: shop, creationTimestamp: "2026-01-01T00:00:00Z", labels: {tier: back}}
spec:
  scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: orders}
  maxReplicaCount: 30
  triggers: [{type: rabbitmq, metadata: {host: "amqp://broker.internal"}}]
