- name: no quota
  want:
    'nodepools/p scaleUp': "0 3"
- name: they share one quota
  add:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {namespace: shop, name: q}
      spec: {hard: {requests.cpu: 4}}
  want:
    'nodepools/p scaleUp': "0 1"
- name: admission refuses them
  add:
    - apiVersion: v1
      kind: LimitRange
      metadata: {namespace: shop, name: small}
      spec: {limits: [{type: Container, max: {cpu: 500m}}]}
  want:
    'nodepools/p scaleUp': "0 0"
