# Refuses a Deployment or StatefulSet whose hpa-scale annotation is newly broken.
# It fails open, and is served only while scale-intent-controller is on.
# With --annotation-prefix, change the prefix below.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: headroom
webhooks:
  - name: hpa-scale.headroom.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 2
    clientConfig:
      service: {namespace: headroom-system, name: headroom, path: /webhooks/scale-intent-controller, port: 443}
    rules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments, statefulsets]
        operations: [CREATE, UPDATE]
    matchConditions:
      - name: annotated
        expression: "has(object.metadata.annotations) && object.metadata.annotations.exists(k, k.contains('headroom.dev/'))"
