# Upgrades the static pod kube-system/site-proxy on every node that runs it, two nodes at a time.
apiVersion: headroom.dev/v1alpha1
kind: StaticPodSet
metadata:
  name: site-proxy
spec:
  upgradeStrategy: {type: AdvancedRollingUpdate, maxUnavailable: 2}
  template:
    metadata: {namespace: kube-system}
    spec:
      hostNetwork: true
      priorityClassName: system-node-critical
      containers:
        - name: proxy
          image: example.com/site-proxy:2.0
          readinessProbe:
            httpGet: {host: 127.0.0.1, port: 8080, path: /healthz}
