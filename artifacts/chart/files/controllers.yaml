cloud-node-lifecycle-controller: true
node-ipam-controller: false
node-pool-controller: true
pod-binding-controller: false
pool-autoscaler: false
scale-intent-controller: true
