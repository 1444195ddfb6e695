apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: acmeorders, namespace: acmequeue, creationTimestamp: "2026-01-01T00:00:00Z", labels: {tier: back}}
spec:
  scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: acmeorders}
  maxReplicaCount: 30
  triggers: [{type: rabbitmq, metadata: {host: "amqp://acmebroker.internal"}}]
---
apiVersion: v1
kind: Namespace
metadata: {name: acmequeue}
