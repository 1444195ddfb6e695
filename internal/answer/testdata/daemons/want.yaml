- name: none
  want:
    'scaleintents/shop/web message': "0 of 12 fit on today's nodes, and all once pool p adds 3 nodes"
- name: those that suit the pool count, with their defaults
  add:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {namespace: shop, name: logs}
      spec:
        selector: {matchLabels: {app: logs}}
        template: {metadata: {labels: {app: logs}}, spec: {containers: [{name: app, resources: {requests: {cpu: 300m}}}]}}
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {namespace: shop, name: elsewhere}
      spec:
        selector: {matchLabels: {app: elsewhere}}
        template: {metadata: {labels: {app: elsewhere}}, spec: {nodeSelector: {pool: q}, containers: [{name: app, resources: {requests: {cpu: 900m}}}]}}
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {namespace: ops, name: bare}
      spec:
        selector: {matchLabels: {app: bare}}
        template: {metadata: {labels: {app: bare}}, spec: {containers: [{name: app}]}}
    - apiVersion: v1
      kind: LimitRange
      metadata: {namespace: ops, name: defaults}
      spec: {limits: [{type: Container, defaultRequest: {cpu: 800m}}]}
  want:
    'scaleintents/shop/web message': "0 of 12 fit on today's nodes, and all once pool p adds 6 nodes"
- name: one that no node can hold
  add:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {namespace: tenant, name: greedy}
      spec:
        selector: {matchLabels: {app: greedy}}
        template: {metadata: {labels: {app: greedy}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1000}}}]}}
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {namespace: shop, name: logs}
      spec:
        selector: {matchLabels: {app: logs}}
        template: {metadata: {labels: {app: logs}}, spec: {containers: [{name: app, resources: {requests: {cpu: 300m}}}]}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: waiting}
      spec: {containers: [{name: app, resources: {requests: {cpu: 3}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
  want:
    'scaleintents/shop/web message': "0 of 12 fit on today's nodes, and all once pool p adds 4 nodes"
    'nodepools/p scaleUp': "1 1"
- name: one that a LimitRange refuses
  add:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {namespace: tenant, name: greedy}
      spec:
        selector: {matchLabels: {app: greedy}}
        template: {metadata: {labels: {app: greedy}}, spec: {containers: [{name: app, resources: {requests: {cpu: 3}}}]}}
    - apiVersion: v1
      kind: LimitRange
      metadata: {namespace: tenant, name: small}
      spec: {limits: [{type: Container, max: {cpu: 1}}]}
  want:
    'scaleintents/shop/web message': "0 of 12 fit on today's nodes, and all once pool p adds 3 nodes"
- name: one whose quota is used up
  add:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {namespace: tenant, name: greedy}
      spec:
        selector: {matchLabels: {app: greedy}}
        template: {metadata: {labels: {app: greedy}}, spec: {containers: [{name: app, resources: {requests: {cpu: 3500m}}}]}}
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {namespace: tenant, name: q}
      spec: {hard: {requests.cpu: 4}}
      status: {used: {requests.cpu: 3500m}}
  want:
    'scaleintents/shop/web message': "0 of 12 fit on today's nodes, and all once pool p adds 3 nodes"
- name: one whose quota lasts for two nodes
  add:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {namespace: tenant, name: greedy}
      spec:
        selector: {matchLabels: {app: greedy}}
        template: {metadata: {labels: {app: greedy}}, spec: {containers: [{name: app, resources: {requests: {cpu: 3500m}}}]}}
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {namespace: tenant, name: q}
      spec: {hard: {requests.cpu: 7}}
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: waiting}
      spec: {containers: [{name: app, resources: {requests: {cpu: 3}}}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
  want:
    'scaleintents/shop/web message': "0 of 12 fit on today's nodes, and all once pool p adds 5 nodes"
    'nodepools/p scaleUp': "1 3"
- name: two that share a quota
  add:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {namespace: tenant, name: one}
      spec:
        selector: {matchLabels: {app: one}}
        template: {metadata: {labels: {app: one}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {namespace: tenant, name: two}
      spec:
        selector: {matchLabels: {app: two}}
        template: {metadata: {labels: {app: two}}, spec: {containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {namespace: tenant, name: q}
      spec: {hard: {requests.cpu: 4}}
  want:
    'scaleintents/shop/web message': "0 of 12 fit on today's nodes, and all once pool p adds 4 nodes"
