# What the API server makes of some manifests. A case's patch is merged into its base: maps by key, null deletes, and all else replaces.
# "pod" and "container" are merged into the pod's spec and its first container. "text" stands for itself.
# A case with no "refused" is accepted. The others name the field that Headroom must blame.
bases:
  deployment:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec: &replicated
      selector: {matchLabels: {app: web}}
      template: &template {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: web}]}}
  replicaset: {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web}, spec: *replicated}
  statefulset: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web}, spec: *replicated}
  daemonset: {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web}, spec: *replicated}
  controller: {apiVersion: v1, kind: ReplicationController, metadata: {name: web}, spec: {template: *template}}
  pod: {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, image: web}]}}
  job:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: once}
    spec: &job {template: {spec: {restartPolicy: Never, containers: [{name: app, image: web}]}}}
  cronjob: {apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly}, spec: {schedule: "0 2 * * *", jobTemplate: {spec: *job}}}
  hpa: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 5}}
  quota: {apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {requests.cpu: 2}}}
  limits: {apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, max: {cpu: 2}}]}}
  claim: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  budget: {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1}}
  priority: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
  service: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
  ingress: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {defaultBackend: &backend {service: {name: web, port: {number: 80}}}}}
  configmap: {apiVersion: v1, kind: ConfigMap, metadata: {name: web}}
cases:
  # Kinds and versions
  - {base: deployment}
  - {base: replicaset}
  - {base: daemonset}
  - {base: controller}
  - {base: hpa, patch: {apiVersion: autoscaling/v1}}
  - {base: hpa, patch: {kind: HorizontalPodAutoScaler}, refused: "did you mean HorizontalPodAutoscaler?"}
  - {base: deployment, patch: {kind: deployment}, refused: "did you mean Deployment?"}
  - {base: deployment, patch: {apiVersion: extensions/v1beta1}, refused: use apps/v1}
  - {base: deployment, patch: {apiVersion: apps/v1beta2}, refused: use apps/v1}
  - {base: deployment, patch: {apiVersion: app/v1}, refused: use apps/v1}
  - {base: deployment, patch: {apiVersion: v1}, refused: use apps/v1}
  - {base: deployment, patch: {apiVersion: apps/v2}, refused: use apps/v1}
  - {base: deployment, patch: {apiVersion: null}, refused: "apiVersion: Required"}
  - {base: cronjob, patch: {apiVersion: batch/v1beta1}, refused: use batch/v1}
  - {base: hpa, patch: {apiVersion: autoscaling/v2beta2}, refused: use autoscaling/v2}
  - {base: budget, patch: {apiVersion: policy/v1beta1}, refused: use policy/v1}
  - {base: ingress, patch: {apiVersion: networking.k8s.io/v1beta1}, refused: use networking.k8s.io/v1}
  - {text: "{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: p}}", refused: it was removed}
  - {text: "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: 'system:Reader_1'}}"}
  # Fields and their types
  - {base: hpa, patch: {spec: {maxReplicas: null, maxReplica: 50}}, refused: "spec.maxReplica: unknown field; did you mean maxReplicas?"}
  - {base: deployment, patch: {spec: {Replicas: 3}}, refused: "spec.Replicas: unknown field; did you mean replicas?"}
  - {base: deployment, container: {resource: {}}, refused: "containers[0].resource: unknown field; did you mean resources?"}
  - {base: deployment, pod: {resources: null, requests: {cpu: 1}}, refused: "spec.template.spec.requests: unknown field"}
  - {base: deployment, patch: {metadata: {label: {a: b}}}, refused: "metadata.label: unknown field"}
  - {base: deployment, patch: {spec: {replicas: "3"}}, refused: "spec.replicas: must be a whole number"}
  - {base: deployment, container: {env: [{name: PORT, value: 80}]}, refused: "env.value: must be text in quotes"}
  - {base: deployment, patch: {metadata: {labels: {beta: true}}}, refused: "metadata.labels: must be text in quotes"}
  - {base: deployment, container: {resources: {requests: {memory: 1GB}}}, refused: "resources.requests[memory]"}
  - {base: deployment, container: {resources: {requests: {cpu: 0.5, memory: 1e9}}}}
  - {base: deployment, patch: {status: {replicas: 3}}}
  - {text: "{apiVersion: v1, kind: ConfigMap, metadata: {name: c, creationTimestamp: null}, data: null}"}
  - {text: "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c\n  labels:\n    a: x\n    a: z\n", refused: "metadata.labels.a: duplicate field"}
  - {text: '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": {}, "data": {}}', refused: "data: duplicate field"}
  - {text: "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {key: not base64}}", refused: base64}
  # Names and labels
  - {base: deployment, patch: {metadata: {name: Web_App}}, refused: metadata.name}
  - {base: deployment, patch: {metadata: {name: web.v2}}}
  - {base: deployment, patch: {metadata: {name: null}}, refused: metadata.name}
  - {base: job, patch: {metadata: {name: null, generateName: once-}}}
  - {base: statefulset, patch: {metadata: {name: web.v2}}, refused: metadata.name}
  - {base: service, patch: {metadata: {name: web.v2}}, refused: metadata.name}
  - {base: ingress, patch: {metadata: {name: Web}}, refused: metadata.name}
  - {base: deployment, patch: {metadata: {labels: {version: "1.0+build"}}}, refused: metadata.labels}
  - {base: deployment, patch: {metadata: {labels: {empty: ""}, annotations: {Any.Case/Key: "a b"}}}}
  - {base: deployment, patch: {metadata: {annotations: {a b: c}}}, refused: metadata.annotations}
  - {base: deployment, patch: {spec: {template: {metadata: {labels: {a b: c}}}}}, refused: spec.template.metadata.labels}
  - {base: job, patch: {metadata: {name: a123456789b123456789c123456789d123456789e123456789f123456789g123}}, refused: at most 63}
  - {base: cronjob, patch: {metadata: {name: a123456789b123456789c123456789d123456789e123456789f12}}, refused: at most 52}
  - {base: cronjob, patch: {metadata: {name: a123456789b123456789c123456789d123456789e123456789f1}}}
  # Workloads
  - {base: deployment, patch: {spec: {selector: null}}, refused: "spec.selector: Required"}
  - {base: daemonset, patch: {spec: {selector: {matchLabels: null}}}, refused: "spec.selector: Required"}
  - {base: deployment, patch: {spec: {selector: {matchLabels: {app: api}}}}, refused: must match spec.selector}
  - {base: controller, patch: {spec: {selector: {app: api}}}, refused: must match spec.selector}
  - {base: deployment, patch: {spec: {selector: {matchLabels: null, matchExpressions: [{key: app, operator: Exists}]}}}}
  - {base: replicaset, patch: {spec: {replicas: -1}}, refused: spec.replicas}
  - {base: deployment, pod: {restartPolicy: Never}, refused: spec.template.spec.restartPolicy}
  - {base: statefulset, pod: {activeDeadlineSeconds: 5}, refused: activeDeadlineSeconds}
  - {base: deployment, patch: {spec: {minReadySeconds: 600}}, refused: spec.progressDeadlineSeconds}
  - {base: deployment, patch: {spec: {strategy: {type: Rolling}}}, refused: spec.strategy.type}
  - {base: deployment, patch: {spec: {strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}}}}, refused: spec.strategy.rollingUpdate}
  - {base: deployment, patch: {spec: {strategy: {rollingUpdate: {maxSurge: 0%, maxUnavailable: 0}}}}, refused: maxUnavailable}
  - {base: deployment, patch: {spec: {strategy: {rollingUpdate: {maxSurge: 0}}}}}
  - {base: deployment, patch: {spec: {strategy: {rollingUpdate: {maxSurge: 200%, maxUnavailable: 100%}}}}}
  - {base: deployment, patch: {spec: {strategy: {rollingUpdate: {maxUnavailable: 101%}}}}, refused: maxUnavailable}
  - {base: deployment, patch: {spec: {strategy: {rollingUpdate: {maxSurge: "1"}}}}, refused: maxSurge}
  - {base: daemonset, patch: {spec: {updateStrategy: {rollingUpdate: {maxSurge: 1}}}}, refused: maxSurge}
  - {base: daemonset, patch: {spec: {updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}}}
  - {base: daemonset, patch: {spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 10%}}}}}
  - {base: statefulset, patch: {spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: *claim}]}}, container: {volumeMounts: [{name: data, mountPath: /d}]}}
  - {base: statefulset, patch: {spec: {volumeClaimTemplates: [{metadata: {name: data}}]}}, refused: "volumeClaimTemplates[0].spec.accessModes"}
  - {base: statefulset, patch: {spec: {podManagementPolicy: parallel}}, refused: podManagementPolicy}
  - {base: statefulset, patch: {spec: {updateStrategy: {type: OnDelete, rollingUpdate: {partition: 1}}}}, refused: rollingUpdate}
  - {base: job, pod: {restartPolicy: null}, refused: "restartPolicy: Required"}
  - {base: job, pod: {restartPolicy: Always}, refused: restartPolicy}
  - {base: job, pod: {restartPolicy: OnFailure, activeDeadlineSeconds: 60}}
  - {base: job, patch: {spec: {parallelism: -1}}, refused: spec.parallelism}
  - {base: job, patch: {spec: {completionMode: Indexed}}}
  - {base: job, patch: {spec: {completionMode: Indexed, parallelism: 2}}, refused: spec.completions}
  - {base: cronjob, patch: {spec: {schedule: "@hourly", timeZone: Europe/Paris}}}
  - {base: cronjob, patch: {spec: {schedule: "*/5 1-3 ? jan MON-fri"}}}
  - {base: cronjob, patch: {spec: {schedule: "0 0 2 * * *"}}, refused: spec.schedule}
  - {base: cronjob, patch: {spec: {schedule: "0 24 * * *"}}, refused: spec.schedule}
  - {base: cronjob, patch: {spec: {schedule: "0 2 * * 7"}}, refused: spec.schedule}
  - {base: cronjob, patch: {spec: {schedule: "TZ=UTC"}}, refused: spec.schedule}
  - {base: cronjob, patch: {spec: {schedule: null}}, refused: spec.schedule}
  - {base: cronjob, patch: {spec: {timeZone: Paris}}, refused: spec.timeZone}
  - {base: cronjob, patch: {spec: {concurrencyPolicy: Never}}, refused: spec.concurrencyPolicy}
  # Containers
  - {base: deployment, pod: {containers: []}, refused: "containers: Required"}
  - {base: deployment, container: {image: null}, refused: "containers[0].image: Required"}
  - {base: pod, container: {name: App}, refused: "spec.containers[0].name"}
  - {base: deployment, pod: {initContainers: [{name: app, image: x}]}, refused: "initContainers[0].name: Duplicate"}
  - {base: deployment, pod: {initContainers: [{name: i, image: x, readinessProbe: {tcpSocket: {port: 1}}}]}, refused: "initContainers[0]"}
  - {base: deployment, pod: {initContainers: [{name: i, image: x, restartPolicy: Always, readinessProbe: {tcpSocket: {port: 1}}}]}}
  - {base: deployment, container: {imagePullPolicy: always}, refused: imagePullPolicy}
  - {base: deployment, container: {resources: {requests: {cpu: 2}, limits: {cpu: 1}}}, refused: "requests[cpu]: Invalid value: \"2\": must not be above its limit of 1"}
  - {base: deployment, container: {resources: {requests: {cpu: 1000m}, limits: {cpu: 1}}}}
  - {base: deployment, container: {resources: {requests: {memory: -1}}}, refused: "requests[memory]"}
  - {base: deployment, container: {resources: {requests: {mem: 1Gi}}}, refused: "requests[mem]"}
  - {base: deployment, container: {resources: {requests: {nvidia.com/gpu: 1}}}, refused: needs a limit}
  - {base: deployment, container: {resources: {limits: {nvidia.com/gpu: 0.5}}}, refused: whole number}
  - {base: deployment, container: {resources: {limits: {nvidia.com/gpu: 1, hugepages-2Mi: 4Mi, memory: 1Gi}}}}
  - {base: deployment, container: {ports: [{containerPort: 70000}]}, refused: containerPort}
  - {base: deployment, container: {ports: [{containerPort: 80, name: a-very-long-port-name}]}, refused: "ports[0].name"}
  - {base: deployment, container: {ports: [{containerPort: 80, protocol: tcp}]}, refused: protocol}
  - {base: deployment, container: {ports: [{containerPort: 80, hostPort: 80}, {containerPort: 81, hostPort: 80}]}, refused: "hostPort: Duplicate"}
  - {base: deployment, container: {ports: [{containerPort: 53, hostPort: 53}, {containerPort: 53, hostPort: 53, protocol: UDP}]}}
  - {base: daemonset, pod: {hostNetwork: true}, container: {ports: [{containerPort: 80, hostPort: 81}]}, refused: hostPort}
  - {base: deployment, container: {env: [{name: "1 odd.name", value: x}, {name: A}, {name: A}]}}
  - {base: deployment, container: {env: [{name: A, value: x, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}, refused: valueFrom}
  - {base: deployment, container: {env: [{name: A, valueFrom: {secretKeyRef: {name: s}}}]}, refused: secretKeyRef}
  - {base: deployment, container: {envFrom: [{prefix: A}]}, refused: "envFrom[0]"}
  - {base: deployment, container: {livenessProbe: {periodSeconds: 5}}, refused: livenessProbe}
  - {base: deployment, container: {livenessProbe: {httpGet: {port: "8080"}}}, refused: httpGet.port}
  - {base: deployment, container: {livenessProbe: {httpGet: {port: http}, successThreshold: 2}}, refused: successThreshold}
  - {base: deployment, container: {readinessProbe: {httpGet: {port: http}, successThreshold: 2}}}
  - {base: deployment, container: {securityContext: {privileged: true, allowPrivilegeEscalation: false}}, refused: allowPrivilegeEscalation}
  - {base: deployment, container: {volumeMounts: [{name: data, mountPath: /d}]}, refused: "volumeMounts[0].name"}
  - {base: deployment, pod: {volumes: [{name: data}]}, container: {volumeMounts: [{name: data, mountPath: /d, subPath: a..b}]}}
  - {base: deployment, pod: {volumes: [{name: data}]}, container: {volumeMounts: [{name: data, mountPath: /d, subPath: ../b}]}, refused: subPath}
  - {base: deployment, pod: {volumes: [{name: data, emptyDir: {}, configMap: {name: c}}]}, refused: "volumes[0]"}
  - {base: deployment, pod: {volumes: [{name: data, persistentVolumeClaim: {}}]}, refused: claimName}
  - {base: deployment, pod: {serviceAccountName: Web}, refused: serviceAccountName}
  # Scheduling rules
  - {base: deployment, pod: {nodeSelector: {a b: c}}, refused: nodeSelector}
  - {base: deployment, pod: {tolerations: [{operator: Exists}, {key: a, value: b}]}}
  - {base: deployment, pod: {tolerations: [{key: a, operator: Exists, value: b}]}, refused: "tolerations[0].value"}
  - {base: deployment, pod: {tolerations: [{key: a, effect: NoScheduling}]}, refused: "tolerations[0].effect"}
  - {base: deployment, pod: {tolerations: [{key: a, effect: NoSchedule, tolerationSeconds: 5}]}, refused: "tolerations[0].effect"}
  - {base: deployment, pod: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: z}]}, refused: whenUnsatisfiable}
  - {base: deployment, pod: {topologySpreadConstraints: [{maxSkew: 0, topologyKey: z, whenUnsatisfiable: DoNotSchedule}]}, refused: maxSkew}
  - {base: deployment, pod: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: z, whenUnsatisfiable: DoNotSchedule}, {maxSkew: 1, topologyKey: z, whenUnsatisfiable: ScheduleAnyway}]}}
  - {base: deployment, pod: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: []}}}}, refused: nodeSelectorTerms}
  - base: deployment
    pod: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In}]}]}}}}
    refused: "matchExpressions[0].values"
  - {base: deployment, pod: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {}}]}}}, refused: topologyKey}
  - {base: deployment, pod: {affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{podAffinityTerm: {topologyKey: z}}]}}}, refused: weight}
  # Autoscalers
  - {base: hpa, patch: {spec: {minReplicas: 6}}, refused: spec.maxReplicas}
  - {base: hpa, patch: {spec: {maxReplicas: null}}, refused: spec.maxReplicas}
  - {base: hpa, patch: {spec: {minReplicas: 0}}, refused: spec.minReplicas}
  - {base: hpa, patch: {spec: {minReplicas: 5, metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]}}}
  - {base: hpa, patch: {spec: {scaleTargetRef: {apiVersion: null}}}, refused: spec.scaleTargetRef.apiVersion}
  - {base: hpa, patch: {spec: {scaleTargetRef: {apiVersion: v1, kind: ReplicationController}}}}
  - {base: hpa, patch: {spec: {scaleTargetRef: {name: null}}}, refused: spec.scaleTargetRef.name}
  - {base: hpa, patch: {spec: {metrics: [{type: CPU}]}}, refused: "metrics[0].type"}
  - {base: hpa, patch: {spec: {metrics: [{type: Pods}]}}, refused: "metrics[0].pods"}
  - {base: hpa, patch: {spec: {metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization}}}]}}, refused: resource.target}
  - {base: hpa, patch: {spec: {targetCPUUtilizationPercentage: 80}}, refused: "spec.targetCPUUtilizationPercentage: unknown field"}
  # What bears on pods
  - {base: quota, patch: {spec: {hard: {pods: 5, count/jobs.batch: 1, requests.nvidia.com/gpu: 1, requests.storage: 1Gi, limits.ephemeral-storage: 1Gi}}}}
  - {base: quota, patch: {spec: {hard: {request.cpu: 5}}}, refused: "spec.hard[request.cpu]"}
  - {base: quota, patch: {spec: {scopes: [Burstable]}}, refused: "spec.scopes[0]"}
  - {base: limits}
  - {base: limits, patch: {spec: {limits: [{type: Container, default: {cpu: 1}, defaultRequest: {cpu: 2}}]}}, refused: "defaultRequest[cpu]"}
  - {base: limits, patch: {spec: {limits: [{type: Pod, default: {cpu: 1}}]}}, refused: "limits[0].default"}
  - {base: claim}
  - {base: claim, patch: {spec: {resources: null}}, refused: "requests[storage]"}
  - {base: claim, patch: {spec: {accessModes: [RWO]}}, refused: "accessModes[0]"}
  - {base: budget, patch: {spec: {maxUnavailable: 1}}, refused: spec.maxUnavailable}
  - {base: priority}
  - {base: priority, patch: {value: 2000000000}, refused: value}
  - {text: "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}}", refused: handler}
  - {text: "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}}", refused: provisioner}
  # The rest of a chart
  - {base: service, patch: {spec: {ports: [{port: 80, targetPort: http}]}}}
  - {base: service, patch: {spec: {ports: null, clusterIP: None}}}
  - {base: service, patch: {spec: {ports: null}}, refused: spec.ports}
  - {base: service, patch: {spec: {ports: [{port: 80}, {port: 443}]}}, refused: "ports[0].name"}
  - {base: service, patch: {spec: {ports: [{port: 80, nodePort: 30080}]}}, refused: nodePort}
  - {base: ingress, patch: {spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: *backend}]}}]}}}
  - {base: ingress, patch: {spec: {rules: [{http: {paths: [{path: /, backend: *backend}]}}]}}, refused: pathType}
  - {base: configmap, patch: {data: {app.conf: x}}}
  - {base: configmap, patch: {data: {etc/app.conf: x}}, refused: "data[etc/app.conf]"}
