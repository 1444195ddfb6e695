- name: only a node that declares it will do
  want:
    'scaleintents/shop/web fit': "4 4 DoesNotFit cpu"
- name: a pod that needs nothing
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, resources: {requests: {cpu: 1}}}]
  want:
    'scaleintents/shop/web fit': "6 6 Fits"
- name: no node declares it
  add:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {namespace: shop, name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            hostNetwork: true
            hostUsers: false
            containers: [{name: app, resources: {requests: {cpu: 1}}}]
  want:
    'scaleintents/shop/web fit': "0 0 DoesNotFit DeclaredFeatures"
- name: new nodes are like the old
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: p}, spec: {maxSize: 2}}
  want:
    'scaleintents/shop/web fit': "4 6 FitsWithGrowth"
- name: also where the old lack it
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: q}, spec: {maxSize: 2}}
  want:
    'scaleintents/shop/web fit': "4 4 DoesNotFit cpu"
