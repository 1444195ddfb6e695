apiVersion: v1
kind: LimitRange
metadata: {name: acmelimits, namespace: acmeapps}
spec: {limits: [{type: Container, defaultRequest: {cpu: 500m}}]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: acmequota, namespace: acmeapps}
spec: {hard: {requests.acme.example/fpga: "1"}}
status: {hard: {requests.acme.example/fpga: "1"}, used: {requests.acme.example/fpga: "0"}}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: acmesandbox}
handler: hushhandler
overhead: {podFixed: {cpu: 250m}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: acmemesh}
webhooks:
  - name: sidecar.acme.example
    clientConfig: {url: "https://hushhook.example.invalid"}
    namespaceSelector: {matchLabels: {acmemesh: acmeon}}
    matchConditions: [{name: hushname, expression: hushcondition}]
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: acmepolicy}
spec:
  matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]}
  mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: 'Object{spec: Object.spec{nodeSelector: {"hushkey": "hushvalue"}}}'}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: acmebinding}
spec: {policyName: acmepolicy, matchResources: {objectSelector: {matchLabels: {acmemesh: acmeon}}}}
