# A platform of three components at each site: a message broker, a store, and a collector that writes to both.
# A site is a pool with the label example.com/platform=sensors. This is a pattern to copy, and is not EdgeX.
apiVersion: v1
kind: ConfigMap
metadata: {name: platform}
data:
  INTERVAL: "10"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: broker}
spec:
  replicas: 0
  selector: {matchLabels: {app: broker}}
  template:
    metadata: {labels: {app: broker}}
    spec:
      containers:
        - name: broker
          image: eclipse-mosquitto:2
          args: [mosquitto, -c, /mosquitto-no-auth.conf]
          resources: {requests: {cpu: 50m, memory: 32Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: broker}
spec:
  selector: {app: broker}
  ports: [{name: mqtt, port: 1883}]
---
apiVersion: headroom.dev/v1alpha1
kind: PoolSet
metadata: {name: broker}
spec:
  templateRef: {kind: Deployment, name: broker}
  serviceRef: {name: broker}
  poolSelector: {matchLabels: {example.com/platform: sensors}}
  toleratePoolTaints: true
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: store}
spec:
  replicas: 0
  serviceName: store
  selector: {matchLabels: {app: store}}
  template:
    metadata: {labels: {app: store}}
    spec:
      containers:
        - name: store
          image: valkey/valkey:8
          resources: {requests: {cpu: 100m, memory: 128Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: store}
spec:
  clusterIP: None
  selector: {app: store}
  ports: [{name: valkey, port: 6379}]
---
apiVersion: headroom.dev/v1alpha1
kind: PoolSet
metadata: {name: store}
spec:
  templateRef: {kind: StatefulSet, name: store}
  serviceRef: {name: store}
  poolSelector: {matchLabels: {example.com/platform: sensors}}
  toleratePoolTaints: true
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: collector}
spec:
  replicas: 0
  selector: {matchLabels: {app: collector}}
  template:
    metadata: {labels: {app: collector}}
    spec:
      containers:
        - name: publish
          image: eclipse-mosquitto:2
          command: [sh, -c, 'while sleep "$INTERVAL"; do mosquitto_pub -h "$PEER" -t load -f /proc/loadavg; done']
          envFrom: [{configMapRef: {name: platform}}]
          resources: {requests: {cpu: 10m, memory: 16Mi}}
        - name: record
          image: valkey/valkey:8
          command: [sh, -c, 'while sleep "$INTERVAL"; do valkey-cli -h "$PEER" -x set load </proc/loadavg; done']
          envFrom: [{configMapRef: {name: platform}}]
          resources: {requests: {cpu: 10m, memory: 16Mi}}
---
apiVersion: headroom.dev/v1alpha1
kind: PoolSet
metadata: {name: collector}
spec:
  templateRef: {kind: Deployment, name: collector}
  poolSelector: {matchLabels: {example.com/platform: sensors}}
  toleratePoolTaints: true
  overrides:
    # Each collector dials the Services of its own site.
    - poolSelector: {}
      patch:
        spec:
          template:
            spec:
              containers:
                - {name: publish, env: [{name: PEER, value: "broker-{{nodepool-name}}"}]}
                - {name: record, env: [{name: PEER, value: "store-{{nodepool-name}}"}]}
    - poolSelector: {matchLabels: {example.com/size: large}}
      replicas: 2
