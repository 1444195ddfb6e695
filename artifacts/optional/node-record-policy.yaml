# Keeps kubelets from editing Headroom's record on their own Node. A forged record
# could have node-pool-controller take a taint off that node.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: headroom-node-record
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [nodes, nodes/status]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: kubelet
      expression: "'system:nodes' in request.userInfo.groups"
    # Where the node webhook is installed, which its role shows, it writes a joining node's record, and drops any that the
    # kubelet sent. In another namespace than headroom-system, change the name below.
    - name: not-left-to-the-node-webhook
      expression: >-
        request.operation != 'CREATE' ||
        !authorizer.serviceAccount('headroom-system', 'headroom').group('admissionregistration.k8s.io')
        .resource('mutatingwebhookconfigurations').name('headroom').check('update').allowed()
  validations:
    - expression: >-
        object.metadata.?annotations[?'headroom.dev/pool-record'].orValue('') ==
        (oldObject == null ? '' : oldObject.metadata.?annotations[?'headroom.dev/pool-record'].orValue(''))
      reason: Forbidden
      message: a node cannot change its headroom.dev/pool-record annotation
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: headroom-node-record
spec:
  policyName: headroom-node-record
  validationActions: [Deny]
