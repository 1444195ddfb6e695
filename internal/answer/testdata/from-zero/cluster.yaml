# A pod of 3800m waits, and there is no node.
apiVersion: v1
kind: Pod
metadata: {namespace: shop, name: p}
spec: {containers: [{name: app, resources: {requests: {cpu: 3800m}}}]}
status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}
