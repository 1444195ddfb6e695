- name: percentages round up, and all just fits
  want:
    'scaleevents/shop/sale {.status.phase} {.status.verdict}': "Booked Fits"
    'scaleevents/shop/sale {range .status.workloads[*]}{.name}:{.after.minReplicas}..{.after.maxReplicas}:{.fit.replicas}{.reason} {end}': "api:2..4:4 web:2..6:6"
    'scaleintents/shop/web {.status.source} {.status.fit.replicas} {.status.nextChangeTime}': "HPA 3 2026-01-03T00:00:00Z"
- name: each fits alone, and not together
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleEvent, metadata: {namespace: shop, name: sale},
       spec: {selector: {}, start: "2026-01-03T00:00:00Z", end: "2026-01-04T00:00:00Z", maxReplicas: 6}}
  want:
    'scaleevents/shop/sale {.status.verdict}': "DoesNotFit"
- name: a min lifts the max, and nothing is lowered
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleEvent, metadata: {namespace: shop, name: sale},
       spec: {selector: {}, start: "2026-01-03T00:00:00Z", end: "2026-01-04T00:00:00Z", minReplicas: 3, maxReplicas: "50%"}}
  want:
    'scaleevents/shop/sale {range .status.workloads[*]}{.name}:{.after.minReplicas}..{.after.maxReplicas}:{.fit.replicas}{.reason} {end}': "api:3..3:3 web:3..3:3"
- name: an event that overlaps counts, though it picks other workloads
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleEvent, metadata: {namespace: shop, name: sale},
       spec: {selector: {matchLabels: {tier: front}}, start: "2026-01-03T00:00:00Z", end: "2026-01-04T00:00:00Z", maxReplicas: 6}}
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleEvent, metadata: {namespace: shop, name: launch},
       spec: {selector: {matchLabels: {tier: back}}, start: "2026-01-03T12:00:00Z", end: "2026-01-05T00:00:00Z", maxReplicas: 6}}
  want:
    'scaleevents/shop/sale {.status.workloads[*].name} {.status.verdict}': "web DoesNotFit"
- name: one that starts at its end does not
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleEvent, metadata: {namespace: shop, name: launch},
       spec: {selector: {}, start: "2026-01-04T00:00:00Z", end: "2026-01-05T00:00:00Z", maxReplicas: 60}}
  want:
    'scaleevents/shop/sale {.status.verdict}': "Fits"
    'scaleevents/shop/launch {.status.verdict}': "DoesNotFit"
- name: a window during the event is raised too
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {namespace: shop, name: web},
       spec: {schedules: [{name: noon, days: [Sat], start: "12:00", end: "13:00", maxReplicas: 5}]}}
  want:
    'scaleevents/shop/sale {range .status.workloads[*]}{.name}:{.after.minReplicas}..{.after.maxReplicas}:{.fit.replicas}{.reason} {end}': "api:2..4:4 web:2..6:10"
    'scaleevents/shop/sale {.status.verdict}': "DoesNotFit"
- name: a window on another day is not
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {namespace: shop, name: web},
       spec: {schedules: [{name: noon, days: [Mon], start: "12:00", end: "13:00", maxReplicas: 5}]}}
  want:
    'scaleevents/shop/sale {.status.verdict}': "Fits"
- name: a long event meets every window
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleEvent, metadata: {namespace: shop, name: sale},
       spec: {selector: {matchLabels: {tier: front}}, end: "2036-01-01T00:00:00Z", maxReplicas: "200%"}}
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {namespace: shop, name: web},
       spec: {schedules: [{name: noon, start: "12:00", end: "13:00", maxReplicas: 4}]}}
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleEvent, metadata: {namespace: shop, name: later},
       spec: {selector: {matchLabels: {tier: front}}, start: "2035-01-01T00:00:00Z", end: "2035-01-03T00:00:00Z", maxReplicas: "250%"}}
  want:
    'scaleevents/shop/sale {.status.workloads[*].fit.replicas}': "10"
- name: an intent of another name is the base
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {namespace: shop, name: chart},
       spec: {targetRef: {kind: Deployment, name: web}, maxReplicas: 2}}
  want:
    'scaleevents/shop/sale {range .status.workloads[*]}{.name}:{.after.minReplicas}..{.after.maxReplicas}:{.fit.replicas}{.reason} {end}': "api:2..4:4 web:2..4:4"
    'scaleintents/shop/web fit': "<none>"
    'scaleintents/shop/chart {.status.fit.replicas}': "2"
- name: a held intent is raised from what it was granted
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {namespace: shop, name: web},
       spec: {maxReplicas: 50, capacityPolicy: Hold}}
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleEvent, metadata: {namespace: shop, name: sale},
       spec: {selector: {matchLabels: {tier: front}}, end: "2026-01-04T00:00:00Z", maxReplicas: "200%"}}
  want:
    'scaleevents/shop/sale {.status.workloads[*].after.maxReplicas}': "6"
- name: other kinds go by the labels of their autoscaler
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleEvent, metadata: {namespace: shop, name: sale},
       spec: {selector: {matchLabels: {tier: batch}}, start: "2026-01-03T00:00:00Z", end: "2026-01-04T00:00:00Z", maxReplicas: "200%"}}
    - {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {namespace: shop, name: jobs, labels: {tier: batch}},
       spec: {scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: jobs}}}
  want:
    'scaleevents/shop/sale {range .status.workloads[*]}{.name}:{.after.minReplicas}..{.after.maxReplicas}:{.fit.replicas}{.reason} {end}': "rollout:jobs:0..200:200"
    'scaleevents/shop/sale {.status.verdict}': "Unknown"
- name: the plan makes room within the lead time
  flags: ["--cluster-cidr=10.244.0.0/16"]
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleEvent, metadata: {namespace: shop, name: sale},
       spec: {selector: {matchLabels: {tier: front}}, start: "2026-01-02T03:10:00Z", end: "2026-01-04T00:00:00Z", minReplicas: 25}}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: p}, spec: {maxSize: 9}}
  want:
    'nodepools/p {.status.scaleUp.nodesNeeded}': "2"
    'scaleevents/shop/sale {.status.verdict}': "FitsWithGrowth"
- name: and no sooner
  flags: ["--cluster-cidr=10.244.0.0/16"]
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: ScaleEvent, metadata: {namespace: shop, name: sale},
       spec: {selector: {}, start: "2026-01-03T00:00:00Z", end: "2026-01-04T00:00:00Z", minReplicas: 25}}
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: p}, spec: {maxSize: 9}}
  want:
    'nodepools/p {.status.scaleUp.nodesNeeded}': "0"
- name: workloads that cannot be read may be picked
  unread: [StatefulSets]
  want:
    'scaleevents/shop/sale {.status.verdict}': "Unknown"
