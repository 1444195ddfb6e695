package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

var oneWeb = deploymentYAML("web", 1, "1")

func TestGateCountsAllThatMakesPods(t *testing.T) {
	scaledJob := func(more, job string) string {
		return objectYAML("keda.sh/v1alpha1 ScaledJob", "queue", "spec: {"+more+" jobTargetRef: "+job+"}")
	}
	cronJob := func(more, cpu string) string {
		return objectYAML("batch/v1 CronJob", "nightly", "spec: {"+more+" schedule: '@daily', jobTemplate: {spec: "+jobSpec(cpu, "")+"}}")
	}
	job := func(name, cpu, more string) string {
		return objectYAML("batch/v1 Job", name, "spec: "+jobSpec(cpu, more))
	}
	generated := strings.Replace(job("x", "3", ""), "name: x", "generateName: run-", 1)
	template := "template: {spec: " + podSpec("1", "") + "}"
	runGate(t, []gateCase{
		{name: "a ScaledJob", manifest: list(oneWeb, scaledJob("maxReplicaCount: 50,", jobSpec("1", ""))), code: 2, want: list("scaledjob:queue DoesNotFit 3 of 50")},
		{name: "a small ScaledJob", manifest: list(oneWeb, scaledJob("maxReplicaCount: 2,", jobSpec("1", ""))), want: list("scaledjob:queue Fits 2 of 2")},
		{name: "a ScaledJob's default, of two pods each", manifest: list(scaledJob("", jobSpec("1", "parallelism: 2,"))), code: 2, want: list("4 of 200")},
		{name: "a slip in a ScaledJob", manifest: list(scaledJob("maxReplicas: 2,", jobSpec("1", ""))), code: 1, want: list("did you mean maxReplicaCount?")},
		{name: "a CronJob", manifest: list(oneWeb, cronJob("", "8")), code: 2, want: list("cronjob:nightly DoesNotFit 0 of 1", "web Fits")},
		{name: "a small CronJob", manifest: list(oneWeb, cronJob("", "1")), want: list("cronjob:nightly Fits 1 of 1")},
		{name: "a suspended CronJob", manifest: list(cronJob("suspend: true,", "8")), want: list("suspended, and would else ask for 1")},
		{name: "a CronJob that is running", live: livePods("Job nightly-29000000", "", "3", "", "a"), manifest: list(cronJob("", "3")), want: list("1 of 1")},
		{name: "parallelism", manifest: list(job("j", "1", "parallelism: 5,")), code: 2, want: list("4 of 5")},
		{name: "fewer completions", manifest: list(job("j", "1", "parallelism: 5, completions: 3,")), want: list("3 of 3")},
		{name: "generated names", manifest: list(generated, generated), code: 2, want: list("job:run- Fits", "job:run-2 DoesNotFit")},
		{name: "a Pod, a ReplicaSet and a ReplicationController in lists", code: 2, want: list("pod:p Fits", "replicaset:r Fits 2 of 2", "replicationcontroller:c DoesNotFit 1 of 2"),
			manifest: list("{apiVersion: v1, kind: List, items: ["+objectYAML("v1 Pod", "p", "spec: "+podSpec("1", ""))+", "+workloadYAML("ReplicaSet", "r", "replicas: 2,", podSpec("1", ""))+"]}",
				"{apiVersion: v1, kind: ReplicationControllerList, items: [{metadata: {name: c}, spec: {replicas: 2, template: {metadata: {labels: {a: b}}, spec: "+podSpec("1", "")+"}}}]}")},
		{name: "a ScaledObject", manifest: list(oneWeb, objectYAML("keda.sh/v1alpha1 ScaledObject", "s", "spec: {scaleTargetRef: {name: web}}")), code: 2, want: list("4 of 100")},
		{name: "an Argo Rollout", manifest: list(objectYAML("argoproj.io/v1alpha1 Rollout", "r", "spec: {replicas: 5, "+template+"}")), code: 2, want: list("rollout:r DoesNotFit 4 of 5")},
		{name: "one that takes a Deployment over", want: list("rollout:r Fits 3 of 3", "web Fits 0 of 0"),
			manifest: list(objectYAML("argoproj.io/v1alpha1 Rollout", "r", "spec: {replicas: 3, workloadRef: {kind: Deployment, name: web, scaleDown: onsuccess}}"), deploymentYAML("web", 3, "1"))},
		{name: "a kind that is laid out as a Deployment", manifest: list(objectYAML("apps.kruise.io/v1alpha1 CloneSet", "c", "spec: {replicas: 5, "+template+"}")), code: 2, want: list("4 of 5")},
		{name: "a kind whose pods cannot be counted", manifest: list(oneWeb, objectYAML("serving.knative.dev/v1 Service", "k", "spec: {"+template+"}")),
			code: 3, want: list("service:k Unknown it seems to make pods, as it has spec.template.spec.containers[0]", "--allow-unknown=custom-kinds")},
		{name: "a kind that shows no pods", manifest: list(oneWeb, objectYAML("cert-manager.io/v1 Certificate", "tls", "spec: {secretName: tls}")), want: list("Not judged, and taken to change no pods: Certificate/tls")},
		{name: "a hook runs by itself", manifest: list(deploymentYAML("web", 4, "1"), job("migrate, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}", "4", "")),
			want: list("job:migrate Fits 1 of 1 fit on today's nodes; a Helm hook")},
		{name: "a hook that cannot run", manifest: list(oneWeb, job("migrate, annotations: {argocd.argoproj.io/hook: PreSync}", "5", "")), code: 2, want: list("job:migrate DoesNotFit")},
		{name: "a chart's test", manifest: list(oneWeb, job("probe, annotations: {helm.sh/hook: test}", "5", "")), want: list("Job/probe (a Helm hook for test)")},
	})
}

func TestGateOnDaemonSets(t *testing.T) {
	agent := func(cpu, more string) string { return workloadYAML("DaemonSet", "agent", "", podSpec(cpu, more)) }
	nodes := list(nodeYAML("cordoned", "unschedulable: true"), nodeYAML("tainted", "taints: [{key: gpu, effect: NoSchedule}]"))
	grows := objectYAML("v1 ConfigMap", "cluster-autoscaler-status, namespace: kube-system",
		`data: {status: "autoscalerStatus: Running\ntime: '`+fixture.FleetTime.String()+`'\nnodeGroups: [{name: main, health: {status: Healthy, minSize: 1, maxSize: 2, cloudProviderTarget: 1}}]"}`)
	runGate(t, []gateCase{
		{name: "on each node that suits it", live: nodes, manifest: list(agent("1", "")), want: list("daemonset:agent Fits 2 of 2 fit, one on each node")},
		{name: "with a toleration", live: nodes, manifest: list(agent("1", "tolerations: [{operator: Exists}],")), want: list("3 of 3")},
		{name: "on none", manifest: list(agent("9", "nodeSelector: {os: plan9},")), want: list("it makes no pods")},
		{name: "room elsewhere does not help", live: slices.Concat(nodes, livePods("Job other", "", "3500m", "", "a"), list(grows)), manifest: list(agent("1", "")),
			code: 2, want: list("1 of 2 fit, one on each node that suits it: on 1 node of pool main, there is not enough cpu")},
		{name: "it replaces its live pods", live: livePods("DaemonSet agent", "app: agent", "3", "", "a"), manifest: list(agent("4", "")), want: list("1 of 1")},
		{name: "it takes room from the others", manifest: list(deploymentYAML("web", 4, "1"), agent("500m", "")), code: 2, want: list("web DoesNotFit 3 of 4", "agent Fits")},
		{name: "also on new nodes", live: list(grows), manifest: list(deploymentYAML("web", 8, "1"), agent("500m", "")), code: 2, want: list("web DoesNotFit 6 of 8")},
		{name: "under a quota", live: nodes, manifest: list(agent("1", ""), objectYAML("v1 ResourceQuota", "q", "spec: {hard: {pods: 1}}")), code: 2, want: list("1 of 2 fit: ResourceQuota q")},
	})
}

func TestGateAppliesTheInputsOwnObjects(t *testing.T) {
	quota := func(fields string) string { return objectYAML("v1 ResourceQuota", "q", fields) }
	with := func(more string) string { return workloadYAML("Deployment", "web", "replicas: 4,", podSpec("1", more)) }
	bare := strings.Replace(deploymentYAML("web", 9, "1"), "requests: {cpu: 1}", "", 1)
	other := livePods("Job other", "", "1", "", "a")
	runGate(t, []gateCase{
		{name: "a new quota counts the live pods", live: other, manifest: list(deploymentYAML("web", 3, "1"), quota("spec: {hard: {requests.cpu: 3}}")),
			code: 2, want: list("2 of 3 fit: ResourceQuota q limits requests.cpu to 3")},
		{name: "but not those out of its scope", live: livePods("Job other", "", "1", "activeDeadlineSeconds: 9,", "a"),
			manifest: list(deploymentYAML("web", 3, "1"), quota("spec: {hard: {requests.cpu: 3}, scopes: [NotTerminating]}")), want: list("3 of 3")},
		{name: "a raised quota", live: append(other, quota("spec: {hard: {cpu: 2}}, status: {used: {cpu: 1}}")), manifest: list(deploymentYAML("web", 3, "1"), quota("spec: {hard: {cpu: 4}}")), want: list("3 of 3")},
		{name: "a quota below what runs", live: liveWeb("a", "a"), manifest: list(deploymentYAML("web", 2, "1"), quota("spec: {hard: {cpu: 1}}")), code: 2, want: list("1 of 2")},
		{name: "another namespace's quota", manifest: list(oneWeb, objectYAML("v1 ResourceQuota", "q, namespace: other", "spec: {hard: {pods: 0}}")), want: list("1 of 1")},
		{name: "a LimitRange's max is the default request", manifest: list(bare, objectYAML("v1 LimitRange", "l", "spec: {limits: [{type: Container, max: {cpu: 2}}]}")), code: 2, want: list("2 of 9")},
		{name: "a Namespace", manifest: list(oneWeb, objectYAML("v1 Namespace", "default, labels: {pod-security.kubernetes.io/enforce: restricted}", "")), code: 2, want: list("Pod Security")},
		{name: "no PriorityClass", manifest: list(with("priorityClassName: high,")), code: 2, want: list("PriorityClass high does not exist")},
		{name: "a PriorityClass", manifest: list(with("priorityClassName: high,"), objectYAML("scheduling.k8s.io/v1 PriorityClass", "high", "value: 9")), want: list("4 of 4")},
		{name: "a RuntimeClass", live: list(objectYAML("node.k8s.io/v1 RuntimeClass", "vm", "handler: vm")), code: 2, want: list("2 of 4"),
			manifest: list(with("runtimeClassName: vm,"), objectYAML("node.k8s.io/v1 RuntimeClass", "vm", "handler: vm, overhead: {podFixed: {cpu: 1}}"))},
	})
}

func TestGateHeedsWhatScalesALiveWorkload(t *testing.T) {
	live := append(liveWeb("a"), hpaYAML("web", 50))
	intent := func(spec string) string { return objectYAML("headroom.dev/v1alpha1 ScaleIntent", "web", "spec: "+spec) }
	runGate(t, []gateCase{
		{name: "an HPA that the input lacks", live: live, manifest: list(oneWeb), code: 2, want: list("4 of 50")},
		{name: "the input's own lowers it", live: live, manifest: list(oneWeb, hpaYAML("web", 3)), want: list("3 of 3")},
		{name: "so does an intent", live: live, manifest: list(oneWeb, intent("{maxReplicas: 3}")), want: list("3 of 3")},
		{name: "but not with only a min", live: live, manifest: list(oneWeb, intent("{minReplicas: 3}")), code: 2, want: list("4 of 50")},
		{name: "an HPA alone", live: live, manifest: list(hpaYAML("web", 5)), code: 2, want: list("4 of 5")},
		{name: "fewer replicas than are live", live: liveWeb("a", "a", "a"), manifest: list(deploymentYAML("web", 2, "2")), want: list("2 of 2")},
		{name: "no replicas keeps the live ones", live: liveWeb("a", "a", "a"), manifest: list(workloadYAML("Deployment", "web", "", podSpec("2", ""))), code: 2, want: list("2 of 3")},
		{name: "a wrong name", manifest: list(oneWeb, hpaYAML("wbe", 5)), code: 3, want: list("Deployment/wbe was not found")},
		{name: "a wrong kind", manifest: list(oneWeb, strings.Replace(hpaYAML("web", 5), "kind: Deployment", "kind: deployment", 1)), code: 1, want: list("HorizontalPodAutoscaler web: spec.scaleTargetRef.kind")},
		{name: "unchanged pods stay on a cordoned node", live: append(liveWeb("a"), nodeYAML("a", "unschedulable: true")), manifest: list(oneWeb), want: list("web Fits", "would hang")},
		{name: "changed ones do not", live: append(liveWeb("a"), nodeYAML("a", "unschedulable: true")), manifest: list(deploymentYAML("web", 1, "2")), code: 2, want: list("cordoned")},
	})
	host, flag := serveObjects(t)
	host.Refuse(forbid("horizontalpodautoscalers", "resourcequotas"))
	gate := func(manifests ...string) outcome {
		return runAt(t, fixture.FleetTime, strings.Join(manifests, "\n---\n"), "fit -f -"+flag)
	}
	gate(oneWeb).has(t, 3, "--allow-unknown=autoscalers,quotas")
	gate(oneWeb, hpaYAML("web", 2), objectYAML("v1 ResourceQuota", "q", "spec: {hard: {pods: 2}}")).has(t, 3, "--allow-unknown=quotas")
	gate(oneWeb, objectYAML("v1 ResourceQuota", "q", "spec: {hard: {pods: 0}}")).has(t, 2)
}

func TestGateFlagsRollouts(t *testing.T) {
	web := func(replicas, strategy, cpu string) string {
		return workloadYAML("Deployment", "web", "replicas: "+replicas+", strategy: {"+strategy+"},", podSpec(cpu, ""))
	}
	const careful = "rollingUpdate: {maxSurge: 1, maxUnavailable: 0}"
	full, two := liveWeb("a", "a", "a", "a"), liveWeb("a", "a")
	quota := objectYAML("v1 ResourceQuota", "q", "spec: {hard: {pods: 2}}, status: {used: {pods: 2}}")
	apart := "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}},"
	surging := func(cpu string) string {
		return workloadYAML("DaemonSet", "agent", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}},", podSpec(cpu, ""))
	}
	blueGreen := objectYAML("argoproj.io/v1alpha1 Rollout", "r", "spec: {replicas: 3, strategy: {blueGreen: {}}, template: {spec: "+podSpec("1", "")+"}}")
	runGate(t, []gateCase{
		{name: "with room", live: two, manifest: list(web("2", careful, "1")), flags: "--require=Rollout", want: list("!Rollout of")},
		{name: "a full node", live: full, manifest: list(web("4", careful, "1")), want: list("Rollout of default/web: a rollout of today's 4 pods would hang after 0 new, with no room to surge: there is not enough cpu")},
		{name: "where that is required", live: full, manifest: list(web("4", careful, "1")), flags: "--require=rollout", code: 2, want: list("Fails --require=Rollout", "Verdict: Fits")},
		{name: "a full quota", live: append(two, quota), manifest: list(web("2", "", "1")), want: list("would hang", "ResourceQuota q limits pods to 2")},
		{name: "old pods may go first", live: full, manifest: list(web("4", "", "1")), flags: "--require=Rollout", want: list("would lack room to surge", "!hang")},
		{name: "it hangs halfway", live: two, manifest: list(web("2", careful, "2")), want: list("would hang after 1 new")},
		{name: "Recreate", live: full, manifest: list(web("4", "type: Recreate", "1")), want: list("!Rollout of")},
		{name: "its own anti-affinity", live: liveWeb("a"), manifest: list(workloadYAML("Deployment", "web", "", podSpec("1", apart))), want: list("would hang", "anti-affinity")},
		{name: "only at its max", live: two, manifest: list(web("2", careful, "1"), hpaYAML("web", 4)), want: list("at its full size a rollout would hang, with room for 0 of its surge of 1 pod")},
		{name: "beside the others", live: two, manifest: list(web("2", careful, "1"), workloadYAML("StatefulSet", "db", "", podSpec("2", ""))), want: list("at its full size a rollout would hang")},
		{name: "blue-green", manifest: list(blueGreen), want: list("would hang, with room for 1 of its surge of 3 pods")},
		{name: "a DaemonSet with room", live: livePods("DaemonSet agent", "app: agent", "2", "", "a"), manifest: list(surging("2")), want: list("!Rollout of")},
		{name: "and without", live: livePods("DaemonSet agent", "app: agent", "2", "", "a"), manifest: list(surging("3")), want: list("would hang on 1 node")},
	})
}

func TestGateOnStorage(t *testing.T) {
	const claim = "{accessModes: [ReadWriteOnce], storageClassName: fast, resources: {requests: {storage: 10Gi}}"
	postgres := func(replicas, cpu string) string {
		return workloadYAML("StatefulSet", "db", "replicas: "+replicas+", volumeClaimTemplates: [{metadata: {name: data}, spec: "+claim+"}}],", podSpec(cpu, ""))
	}
	class := objectYAML("storage.k8s.io/v1 StorageClass", "fast", "provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer")
	running := slices.Concat(livePods("StatefulSet db", "app: db", "3", "volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-0}}],", "a"), list(
		class, postgres("1", "3"), strings.Replace(nodeYAML("b", ""), "cpu: 4", "cpu: 16", 1),
		objectYAML("v1 PersistentVolumeClaim", "data-db-0", "spec: "+claim+", volumeName: disk}, status: {phase: Bound}"),
		objectYAML("v1 PersistentVolume", "disk", "status: {phase: Bound}, spec: {csi: {driver: disk.example.com, volumeHandle: h}, claimRef: {namespace: default, name: data-db-0},"+
			" nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a]}]}]}}}")))
	web := workloadYAML("Deployment", "web", "", podSpec("1", "volumes: [{name: data, persistentVolumeClaim: {claimName: uploads}}],"))
	runGate(t, []gateCase{
		{name: "a running Postgres, unchanged", live: running, manifest: list(postgres("1", "3")), want: list("statefulset:db Fits 1 of 1")},
		{name: "larger, within its volume's node", live: running, manifest: list(postgres("1", "4")), want: list("statefulset:db Fits 1 of 1")},
		{name: "too large for that", live: running, manifest: list(postgres("1", "5")), code: 2, want: list("0 of 1")},
		{name: "a new quota counts the live claims", live: running, code: 2, want: list("2 of 3 fit: ResourceQuota q limits requests.storage"),
			manifest: list(postgres("3", "3"), objectYAML("v1 ResourceQuota", "q", "spec: {hard: {requests.storage: 25Gi}}"))},
		{name: "a claim that is missing", manifest: list(web, class), code: 2, want: list("uploads")},
		{name: "its own claim and class", manifest: list(web, class, objectYAML("v1 PersistentVolumeClaim", "uploads", "spec: "+claim+"}")), want: list("web Fits")},
	})
}

func TestGateOnDevicesAndPreemption(t *testing.T) {
	gpus := list(objectYAML("resource.k8s.io/v1 DeviceClass", "gpu", "spec: {}"), objectYAML("resource.k8s.io/v1 ResourceSlice", "a",
		"spec: {driver: gpu.example.com, nodeName: a, pool: {name: a, generation: 1, resourceSliceCount: 1}, devices: [{name: g0}, {name: g1}]}"))
	train := workloadYAML("Deployment", "train", "replicas: 3,", podSpec("100m", "resourceClaims: [{name: gpu, resourceClaimTemplateName: one}],"))
	agent := workloadYAML("DaemonSet", "agent", "", podSpec("1", "priorityClassName: high,"))
	runGate(t, []gateCase{
		{name: "its own claim template", live: gpus, code: 2, want: list("2 of 3 fit"), manifest: list(train,
			objectYAML("resource.k8s.io/v1 ResourceClaimTemplate", "one", "spec: {spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu}}]}}}"))},
		{name: "a DaemonSet that may preempt", live: livePods("Job other", "", "2", "", "a", "a"), want: list("daemonset:agent Fits 1 of 1"),
			manifest: list(agent, objectYAML("scheduling.k8s.io/v1 PriorityClass", "high", "value: 9"))},
	})
}
