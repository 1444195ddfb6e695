- name: a zone is lost, and the pool grows in another
  flags: &roomy ["--cluster-cidr=10.244.0.0/16"]
  ask: {lose: [{zone: a}]}
  want: {review outcome: FitsWithGrowth web+1, review remedies: ""}
- name: with a lower max it does not fit
  flags: *roomy
  ask: {lose: [{zone: a}], pools: [{name: web, maxSize: 2}]}
  want:
    review outcome: DoesNotFit web:8/9:PoolMaxSize
    review remedies: NodePool web maxSize 2>3; FitsWithGrowth
    review {.status.workloads[0].replicasNow} {.status.podsShort}: 8 1
- name: a lost node's range is free for the next
  flags: ["--cluster-cidr=10.244.0.0/22"]
  ask: {lose: [{node: a1}], scale: {factor: 1.7}}
  want: {review outcome: FitsWithGrowth web+2}
- name: nothing grows in a lost pool
  flags: *roomy
  ask: {lose: [{pool: web}]}
  want: {review outcome: "DoesNotFit web:0/9:NodesLost", review remedies: Workload web NodesLost >; DoesNotFit}
- name: nor where a selector matches
  flags: *roomy
  ask: {lose: [{nodeSelector: {matchLabels: {node.kubernetes.io/instance-type: small}}}]}
  want: {review outcome: "DoesNotFit web:0/9:NodesLost"}
- name: each zone in turn, the worst first
  flags: *roomy
  add:
    - &heavy {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: bare}, spec: {nodeName: b1, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
  ask: {lose: [{zone: each}], pools: [{name: web, maxSize: 2}]}
  want:
    review {.status.verdict} {.status.casesTried} {.status.cases[0].name} {.status.cases[*].podsShort}: DoesNotFit 3 b 2 2 2
- name: each node in turn
  flags: *roomy
  ask: {lose: [{node: each}]}
  want: {review cases: "a1:FitsWithGrowth:0:1 b1:FitsWithGrowth:0:1 c1:FitsWithGrowth:0:1"}

- name: the whole chain, with its cost
  flags: ["--cluster-cidr=10.244.0.0/22"]
  add:
    - &quota {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: shop, name: compute}, spec: {hard: {requests.cpu: 10, pods: 30}}, status: {used: {requests.cpu: 9, pods: 9}}}
  ask: {scale: {toMax: true}, prices: [{instanceType: small, price: "0.25"}]}
  want:
    review outcome: DoesNotFit web:10/20:ResourceQuota
    review remedies: ResourceQuota compute requests.cpu 10>20; NodePool web maxSize 4>5; IPAMRange default nodesLeft 1>2; FitsWithGrowth
    review {.status.remedies[*].addedCost}: 250m
    review {.status.withRemedies.message}: 1 of 1 workloads reach their max
- name: a node with no price is not free
  flags: *roomy
  ask: {scale: {toMax: true}, prices: [{instanceType: large, price: "1"}]}
  want: {"review {.status.pools[*].addedCost}{.status.remedies[*].addedCost}": ""}
- name: lost pods make room in their quota for those that replace them
  flags: *roomy
  add: [*quota]
  ask: {lose: [{zone: a}]}
  want: {review outcome: FitsWithGrowth web+1}
- name: but not in one that is overdrawn
  flags: *roomy
  add:
    - {apiVersion: v1, kind: ResourceQuota, metadata: {namespace: shop, name: compute}, spec: {hard: {pods: 7}}, status: {used: {pods: 9}}}
  ask: {lose: [{zone: a}]}
  want: {review outcome: "DoesNotFit web:7/9:ResourceQuota", review remedies: ResourceQuota compute pods 7>9; FitsWithGrowth}
- name: a multiple is rounded up
  flags: *roomy
  ask: {scale: {factor: "1.9", selector: {matchLabels: {tier: front}}}}
  want: {review outcome: "DoesNotFit web:16/18:PoolMaxSize web+1"}
- name: the max, after a zone is lost
  flags: *roomy
  ask: {scale: {toMax: true}, lose: [{zone: c}]}
  want: {review outcome: "DoesNotFit web:16/20:PoolMaxSize web+2", review remedies: NodePool web maxSize 4>5; FitsWithGrowth}
- name: a pool that nothing grows
  flags: *roomy
  add: [{apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: web}, spec: {}}]
  ask: {lose: [{zone: a}]}
  want:
    review outcome: DoesNotFit web:8/9:cpu
    review {.status.remedies[*].message}: add 1 node (1 in b) to pool web, which nothing grows, or let an autoscaler take it to 3
- name: a declared max and the autoscaler's are both raised
  flags: *roomy
  add:
    - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: cluster-autoscaler-status},
       data: {status: "{nodeGroups: [{name: web, health: {minSize: 1, maxSize: 6, cloudProviderTarget: 3}}]}"}}
  ask: {scale: {toMax: true, factor: 2}}
  want:
    review remedies: NodePool web maxSize 4>10; NodePool web maxSize 6>10; FitsWithGrowth
    review {.status.remedies[*].setIn}: the pool's spec Cluster Autoscaler
- name: a declared max that is idle today is raised too
  flags: *roomy
  add:
    - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: cluster-autoscaler-status},
       data: {status: "{nodeGroups: [{name: web, health: {minSize: 1, maxSize: 3, cloudProviderTarget: 3}}]}"}}
  ask: {scale: {toMax: true}}
  want: {review remedies: NodePool web maxSize 3>5; NodePool web maxSize 4>5; FitsWithGrowth}
- name: the group of the zone that the pods need
  flags: ["--cluster-cidr=10.244.0.0/16", "--autoscaler-node-group=web-a=web", "--autoscaler-node-group=web-b=web", "--autoscaler-node-group=web-c=web"]
  add:
    - {apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: web}, spec: {}}
    - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: cluster-autoscaler-status},
       data: {status: "{nodeGroups: [{name: web-a, health: {minSize: 1, maxSize: 2, cloudProviderTarget: 1}}, {name: web-b, health: {minSize: 1, maxSize: 2, cloudProviderTarget: 1}}, {name: web-c, health: {minSize: 1, maxSize: 2, cloudProviderTarget: 1}}]}"}}
  ask:
    workloads:
      - {name: batch, namespace: shop, replicas: 3, template: {spec: {nodeSelector: {topology.kubernetes.io/zone: b}, containers: [{name: app, resources: {requests: {cpu: 4}}}]}}}
  want: {review remedies: "NodePool web groups[web-b].maxSize 2>4; FitsWithGrowth"}

- name: a volume in the lost zone
  flags: *roomy
  add:
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: in-a}, spec: {csi: {driver: disks, volumeHandle: in-a},
       nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]}]}}}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data-db-0}, spec: {accessModes: [ReadWriteOnce], volumeName: in-a}, status: {phase: Bound}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: db-0, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: "2", controller: true}]},
       spec: {nodeName: a1, containers: [{name: app}], volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-0}}]}}
  ask: {lose: [{zone: a}], pools: [{name: web, maxSize: 2}]}
  want:
    review remedies: "NodePool web maxSize 2>3; Workload statefulset:db VolumeAffinity >; DoesNotFit"
- name: a daemon goes with its node, and a pod below priority zero gives way
  flags: *roomy
  add:
    - {apiVersion: v1, kind: Pod, metadata: {namespace: ops, name: agent, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: "3", controller: true}]},
       spec: {nodeName: a1, nodeSelector: {kubernetes.io/hostname: a1}, containers: [{name: app}]}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: ops, name: filler}, spec: {nodeName: b1, priority: -1, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
  ask: {lose: [{zone: a}], pools: [{name: web, maxSize: 2}]}
  want: {review outcome: "DoesNotFit web:8/9:PoolMaxSize"}
- name: to preempt another workload is no way to fit
  flags: *roomy
  add:
    - {apiVersion: v1, kind: Pod, metadata: {namespace: ops, name: urgent}, spec: {nodeName: a1, priority: 1000, containers: [{name: app, resources: {requests: {cpu: 1}}}]}}
  ask: {lose: [{zone: a}], pools: [{name: web, maxSize: 2}]}
  want: {"review {.status.verdict} {.status.podsShort}": DoesNotFit 2}
- name: a pod that fits nowhere today fails no other question
  flags: *roomy
  add:
    - &stuck {apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: stuck}, spec: {nodeSelector: {disk: ssd}, containers: [{name: app}]}}
  ask: {lose: [{zone: a}]}
  want: {review outcome: FitsWithGrowth web+1}
- name: but it is what an empty review is about
  flags: *roomy
  add: [*stuck]
  want: {review outcome: "DoesNotFit pod:stuck:0/1:NodeAffinity", review remedies: "Workload pod:stuck NodeAffinity >; DoesNotFit"}

- name: a drain hangs on a budget and on a bare pod
  flags: *roomy
  add:
    - *heavy
    - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: shop, name: web}, spec: {selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: 0}}
  ask: {drain: [{node: b1}]}
  want:
    review blockers: DoesNotFit bare:NotReplicated web-3:NotEnoughPdb web-4:NotEnoughPdb web-5:NotEnoughPdb
    review remedies: Workload bare NotReplicated >; Workload web NotEnoughPdb >;
- name: a budget of one lets the pods go in turn
  flags: *roomy
  add:
    - &one {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: shop, name: web}, spec: {selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: 1}}
  ask: {drain: [{zone: a}]}
  want: {review blockers: FitsWithGrowth}
- name: until more than one find no place
  flags: *roomy
  add: [*one]
  ask: {drain: [{zone: a}, {zone: b}], pools: [{name: web, maxSize: 2}], scale: {factor: "1.1"}}
  want: {review blockers: "DoesNotFit web-1:NotEnoughPdb", review remedies: NodePool web maxSize 2>3; FitsWithGrowth}
- name: unread budgets leave a drain in doubt, and not a loss
  flags: *roomy
  unread: [PodDisruptionBudgets]
  ask: {drain: [{zone: a}]}
  want: {review blockers: Unknown}
- name: unread HPAs leave the peak in doubt
  flags: *roomy
  unread: [HorizontalPodAutoscalers]
  ask: {scale: {toMax: true}, pools: [{name: web, maxSize: 9}]}
  want: {"review {.status.verdict}": Unknown}

- name: every member is replaced by a smaller size
  flags: *roomy
  ask:
    pools: [{name: web, replace: true, template: {allocatable: {cpu: 2, memory: 8Gi}, price: "0.1"}}]
    prices: [{instanceType: small, price: "0.25"}]
  want:
    review outcome: DoesNotFit web:8/9:PoolMaxSize web+1
    review {.status.pools[0].nodesReplaced} {.status.pools[0].addedCost}: 3 -350m
    review remedies: NodePool web maxSize 4>5; FitsWithGrowth
- name: a type's size comes from the table of prices
  flags: *roomy
  ask:
    scale: {toMax: true}
    pools: [{name: web, replace: true, template: {labels: {node.kubernetes.io/instance-type: large}}}]
    prices: [{instanceType: small, price: "0.25"}, {instanceType: large, price: "0.5", capacity: {cpu: 8, memory: 32Gi}}]
  want: {review outcome: Fits web+0, "review {.status.pools[0].addedCost}": 750m}
- name: only new nodes are of another size
  flags: *roomy
  ask: {scale: {toMax: true}, pools: [{name: web, template: {allocatable: {cpu: 8, memory: 32Gi}}}], prices: [{instanceType: small, price: "0.25"}]}
  want: {review outcome: FitsWithGrowth web+1, "review {.status.pools[0].addedCost}": ""}

- name: a zone that does not exist
  ask: {lose: [{zone: d}]}
  want: {review outcome: 'spec.lose[0].zone: Invalid value: "d": there is no such zone; there are a, b, c'}
- name: a pool that does not exist
  ask: {pools: [{name: WEB, maxSize: 9}]}
  want: {review outcome: 'spec.pools[0].name: Invalid value: "WEB": there is no such pool; did you mean web?'}
- name: a namespace that does not exist
  ask: {scale: {toMax: true, namespaces: [shoop]}}
  want: {review outcome: 'spec.scale.namespaces[0]: Invalid value: "shoop": there is no such namespace'}
- name: each, twice
  ask: {lose: [{zone: each}], drain: [{node: each}]}
  want: {review outcome: 'spec.drain[0].node: Invalid value: "each": only one field of a review may be "each"; name the others'}
- name: more replicas than can be simulated
  add:
    - {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {namespace: shop, name: web}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 2000000000}}
  ask: {standing: Peak}
  want: {"review {.status.verdict}": Unknown}

- name: Karpenter's limit is raised in cores
  flags: *roomy
  add:
    - &karpenterNode {apiVersion: v1, kind: Node, metadata: {name: k1, labels: {kubernetes.io/hostname: k1, karpenter.sh/nodepool: general, node.kubernetes.io/instance-type: big, topology.kubernetes.io/zone: a}},
       spec: {podCIDRs: [10.244.9.0/24]}, status: {capacity: {cpu: 8, memory: 32Gi}, allocatable: {cpu: 8, memory: 32Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}}
    - &karpenterPool {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: general}, spec: {limits: {cpu: 20}, template: {spec: {requirements: [
        {key: node.kubernetes.io/instance-type, operator: In, values: [big]}, {key: topology.kubernetes.io/zone, operator: In, values: [a, b]}]}}}}
  ask:
    prices: [{instanceType: big, price: "0.5"}]
    workloads: &batch [{name: batch, replicas: 7, template: {spec: {nodeSelector: {karpenter.sh/nodepool: general}, containers: [{name: app, resources: {requests: {cpu: 4}}}]}}}]
  want: {review remedies: NodePool general limits.cpu 20>32; FitsWithGrowth, "review {.status.remedies[*].addedCost}": "1"}
- name: and a lost node no longer counts against it
  flags: *roomy
  add: [*karpenterNode, *karpenterPool]
  ask: {lose: [{zone: a, pool: general}], pools: [{name: general, limits: {cpu: 32}}], workloads: *batch}
  want: {review outcome: FitsWithGrowth general+4}
