- name: one stray among nodes that use their ranges
  flags: [--cluster-cidr=10.0.0.0/22]
  add:
    - {apiVersion: v1, kind: Pod, metadata: {namespace: ops, name: pod-0}, spec: {nodeName: a}, status: {podIPs: [{ip: 10.88.0.2}]}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: ops, name: pod-1}, spec: {nodeName: b}, status: {podIPs: [{ip: 10.0.1.5}]}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: ops, name: pod-2}, spec: {nodeName: c}, status: {podIPs: [{ip: 10.0.2.5}]}}
  want:
    'scaleintents/shop/web fit': "3 4 DoesNotFit PodRanges"
- name: one stray among idle nodes
  flags: [--cluster-cidr=10.0.0.0/22]
  add:
    - {apiVersion: v1, kind: Pod, metadata: {namespace: ops, name: pod-0}, spec: {nodeName: a}, status: {podIPs: [{ip: 10.88.0.2}]}}
  want:
    'scaleintents/shop/web fit': "3 4 DoesNotFit PodRanges"
- name: a stray on each node, beside a pod in its range
  flags: [--cluster-cidr=10.0.0.0/22]
  add:
    - {apiVersion: v1, kind: Pod, metadata: {namespace: ops, name: pod-0}, spec: {nodeName: a}, status: {podIPs: [{ip: 10.88.0.2}]}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: ops, name: pod-1}, spec: {nodeName: a}, status: {podIPs: [{ip: 10.0.0.5}]}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: ops, name: pod-2}, spec: {nodeName: b}, status: {podIPs: [{ip: 10.88.0.2}]}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: ops, name: pod-3}, spec: {nodeName: b}, status: {podIPs: [{ip: 10.0.1.5}]}}
  want:
    'scaleintents/shop/web fit': "3 4 DoesNotFit PodRanges"
- name: most nodes have only addresses from elsewhere
  flags: [--cluster-cidr=10.0.0.0/22]
  add:
    - {apiVersion: v1, kind: Pod, metadata: {namespace: ops, name: pod-0}, spec: {nodeName: a}, status: {podIPs: [{ip: 172.16.0.2}]}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: ops, name: pod-1}, spec: {nodeName: b}, status: {podIPs: [{ip: 172.16.0.3}]}}
    - {apiVersion: v1, kind: Pod, metadata: {namespace: ops, name: pod-2}, spec: {nodeName: c}, status: {podIPs: [{ip: 10.0.2.5}]}}
  want:
    'scaleintents/shop/web fit': "3 10 FitsWithGrowth"
