apiVersion: v1
kind: ConfigMap
metadata: {name: kube-proxy, namespace: kube-system}
data: {config.conf: "clusterCIDR: 10.244.0.0/17\nhostnameOverride: hushhost", kubeconfig.conf: hushconfig}
---
apiVersion: crd.projectcalico.org/v1
kind: BlockAffinity
metadata: {name: acmenode-2-192-168-0-0-26}
spec: {node: acmenode-2, cidr: 192.168.0.0/26, state: confirmed, deleted: "false"}
---
apiVersion: cilium.io/v2
kind: CiliumNode
metadata: {name: acmenode-3}
spec: {ipam: {podCIDRs: [192.168.1.0/24]}, encryption: {key: hushkey}}
