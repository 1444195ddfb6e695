# Adds 256 pod ranges for the pool web. It needs node-ipam-controller.
apiVersion: headroom.dev/v1alpha1
kind: IPAMRange
metadata:
  name: web-extra
spec:
  ipv4: {cidr: 10.245.0.0/16, nodeMaskSize: 24}
  pools: [web]
