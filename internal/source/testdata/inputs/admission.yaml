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
