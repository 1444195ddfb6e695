- name: no range is known
  want:
    'ipamranges/default {.status.nodesLeft}{.status.conditions[?(@.type=="RangeKnown")].reason}': "RangeUnknown"
    'ipamallocations/good {.status.phase} {.status.families[0].used}/{.status.families[0].capacity}': "Allocated 1/253"
- name: a plugin that ignores podCIDRs
  add:
    - apiVersion: v1
      kind: Pod
      metadata: {namespace: shop, name: outside}
      spec: {nodeName: good, containers: [{name: app}]}
      status: {phase: Running, podIPs: [{ip: 10.80.200.3}]}
  want:
    'ipamallocations/good {.status.phase} {.status.families[0].used}/{.status.families[0].capacity}': "External /"
- name: faults
  flags: ["--cluster-cidr=fd00::/62, 10.0.0.0/20", "--service-cluster-ip-range=10.0.14.0/23"]
  add:
    - apiVersion: v1
      kind: Node
      metadata: {name: twin, labels: {kubernetes.io/hostname: twin}}
      spec: {podCIDRs: [10.0.1.0/24]}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: v1
      kind: Node
      metadata: {name: other-twin, labels: {kubernetes.io/hostname: other-twin}}
      spec: {podCIDRs: [10.0.1.0/24]}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: v1
      kind: Node
      metadata: {name: service, labels: {kubernetes.io/hostname: service}}
      spec: {podCIDRs: [10.0.15.0/24]}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
    - apiVersion: v1
      kind: Node
      metadata: {name: lost, labels: {kubernetes.io/hostname: lost}}
      spec: {podCIDRs: [172.16.0.0/24]}
      status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}
  want:
    'ipamranges/default blocks': "IPv4 16=2+2+12 IPv6 4=1+0+3 left 3"
    'ipamallocations/good {.status.families[*].family}': "IPv4 IPv6"
    'ipamallocations/twin {.status.phase} {.status.conditions[0].reason}': "Conflict DuplicateRange"
    'ipamallocations/service {.status.phase} {.status.conditions[0].reason}': "Conflict OverlapsServiceRange"
    'ipamallocations/lost {.status.phase} {.status.conditions[0].reason}': "OutOfRange OutOfRange"
- name: kube-proxy's hint
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: kube-proxy}
      data: {config.conf: "clusterCIDR: 10.244.0.0/16"}
  want:
    'ipamranges/default {.status.source} {.status.nodesLeft}': "kube-proxy 256"
- name: kubeadm's hint wins
  add:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: kube-proxy}
      data: {config.conf: "clusterCIDR: 10.244.0.0/16"}
    - apiVersion: v1
      kind: ConfigMap
      metadata: {namespace: kube-system, name: kubeadm-config}
      data: {ClusterConfiguration: "{networking: {podSubnet: 10.244.0.0/16}, controllerManager: {extraArgs: [{name: node-cidr-mask-size, value: '26'}]}}"}
  want:
    'ipamranges/default {.status.source} {.status.nodesLeft}': "kubeadm-config 1024"
