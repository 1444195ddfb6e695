apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: acmegpu}
spec:
  extendedResourceName: acme.example/gpu
  selectors: [{cel: {expression: 'device.driver == "gpu.acme.example"'}}]
  config: [{opaque: {driver: gpu.acme.example, parameters: {token: hushdriver}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: acmefabric}
spec:
  driver: gpu.acme.example
  allNodes: true
  pool: {name: acmefabric, generation: 1, resourceSliceCount: 1}
  devices:
    - {name: acmeone, attributes: {model: {string: acmebig}}, capacity: {gpu.acme.example/memory: {value: 80Gi}}}
    - {name: acmetwo, attributes: {model: {string: acmebig}}, capacity: {gpu.acme.example/memory: {value: 80Gi}}}
    - {name: acmethree, attributes: {model: {string: acmebig}}, capacity: {gpu.acme.example/memory: {value: 80Gi}}}
    - {name: acmefour, attributes: {model: {string: acmesmall}}, capacity: {gpu.acme.example/memory: {value: 80Gi}}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceTaintRule
metadata: {name: acmerepair}
spec: {deviceSelector: {device: acmetwo}, taint: {key: acmebroken, effect: NoSchedule}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {namespace: research, name: acmeheld}
spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: acmegpu}}]}}
status:
  allocation: {devices: {results: [{request: gpu, driver: gpu.acme.example, pool: acmefabric, device: acmeone}]}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {namespace: research, name: acmegpu}
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            deviceClassName: acmegpu
            selectors:
              - cel:
                  expression: >-
                    device.attributes["gpu.acme.example"]["model"] == 'acmebig' &&
                    device.capacity["gpu.acme.example"].memory.compareTo(quantity("40Gi")) > 0
      config: [{opaque: {driver: gpu.acme.example, parameters: {token: hushclaim}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: research, name: acmetrainer}
spec:
  replicas: 0
  selector: {matchLabels: {app: acmetrainer}}
  template:
    metadata: {labels: {app: acmetrainer}}
    spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: acmegpu}], containers: [{name: app}]}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {namespace: research, name: acmetrainer}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: acmetrainer}, maxReplicas: 3}
