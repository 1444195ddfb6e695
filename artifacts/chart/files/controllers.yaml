cloud-node-lifecycle-controller: true
daemon-pod-updater-controller: false
node-ipam-controller: false
node-pool-controller: true
pod-binding-controller: false
pool-autoscaler: false
scale-intent-controller: true
static-pod-set-controller: false
