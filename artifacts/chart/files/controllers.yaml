cloud-node-lifecycle-controller: true
node-ipam-controller: false
node-pool-controller: true
pod-binding-controller: false
pool-autoscaler: false
pool-set-controller: false
scale-intent-controller: true
