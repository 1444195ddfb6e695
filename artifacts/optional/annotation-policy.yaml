# Lets only those who may write scaleintents add, change or remove the hpa-scale
# annotations. Without it, whoever may edit a workload can steer its autoscaler.
# With --annotation-prefix, change the keys below.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: headroom-hpa-scale
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments, statefulsets]
        operations: [CREATE, UPDATE]
  variables:
    - name: after
      expression: "object.metadata.?annotations.orValue({})"
    - name: before
      expression: "oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})"
  validations:
    - expression: >-
        ['headroom.dev/hpa-scale', 'v2.headroom.dev/hpa-scale'].all(k, variables.after[?k] == variables.before[?k]) ||
        authorizer.group('headroom.dev').resource('scaleintents').namespace(request.namespace).check('update').allowed()
      reason: Forbidden
      message: changing an hpa-scale annotation takes the right to update scaleintents.headroom.dev in this namespace
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: headroom-hpa-scale
spec:
  policyName: headroom-hpa-scale
  validationActions: [Deny]
