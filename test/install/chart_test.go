package install

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/util/jsonpath"

	"github.com/headroom-dev/headroom/internal/testing/harness"
)

const chart = "../../artifacts/chart"

// lacking skips a test that this machine cannot run. In CI it fails it.
func lacking(t *testing.T, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

func needHelm(t *testing.T) {
	t.Helper()
	if version, _ := exec.CommandContext(t.Context(), "helm", "version", "--short").Output(); !bytes.HasPrefix(version, []byte("v4.")) {
		lacking(t, "Helm 4 is not installed")
	}
}

// baseline returns the source tree of the release that Headroom stays compatible with.
func baseline(t *testing.T) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "../../hack/baseline.sh").CombinedOutput()
	if err != nil {
		lacking(t, string(out))
	}
	return strings.TrimSpace(string(out))
}

// render renders a chart with some values, given as YAML. It calls no cluster.
func render(t *testing.T, dir, values string, flags ...string) (string, error) {
	command := exec.CommandContext(t.Context(), "helm",
		append([]string{"template", "headroom", dir, "--namespace=headroom-system", "--kube-version=1.34.0", "--values=-"}, flags...)...)
	command.Stdin, command.Env = strings.NewReader(values), append(os.Environ(), "KUBECONFIG="+os.DevNull)
	out, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return string(out), nil
}

// field reads "Kind.path" of the object named headroom. POD and CONTAINER stand for parts of the Deployment. What is missing is "".
func field(manifests, path string) string {
	const pod = "Deployment.spec.template.spec"
	kind, path, _ := strings.Cut(strings.NewReplacer("POD", pod, "CONTAINER", pod+".containers[0]").Replace(path), ".")
	object := objects(manifests)[kind+"/headroom"]
	if object == nil {
		return ""
	}
	parser := jsonpath.New(path).AllowMissingKeys(true)
	var out strings.Builder
	must(0, parser.Parse("{."+path+"}"))
	must(0, parser.Execute(&out, object.Object))
	return out.String()
}

// withOldDefaults copies the chart as "helm upgrade --reuse-values" sees it: with the baseline's values.yaml.
func withOldDefaults(t *testing.T) string {
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS(chart)))
	must(0, os.WriteFile(filepath.Join(dir, "values.yaml"), must(os.ReadFile(filepath.Join(baseline(t), "artifacts/chart/values.yaml"))), 0o600))
	return dir
}

func TestChartEqualsTheManifests(t *testing.T) {
	needHelm(t)
	kubectl := must(harness.Build(t.Context())).Kubernetes("kubectl")
	for dir, values := range map[string]string{"deploy": "", "read-only": "readOnly: true"} {
		if diff := cmp.Diff(objects(shell(t, kubectl+" kustomize artifacts/"+dir)), objects(must(render(t, chart, values)))); diff != "" {
			t.Errorf("%s: -manifests +chart:\n%s", dir, diff)
		}
	}
}

func TestRolesAndFlagsFollowTheControllers(t *testing.T) {
	needHelm(t)
	chosen := must(render(t, chart, "{controllers: {node-ipam-controller: true, node-pool-controller: false}, tls: {secretName: own}}"))
	if all := objects(chosen); all["ClusterRole/headroom:node-ipam-controller"] == nil || all["ClusterRole/headroom:node-pool-controller"] != nil ||
		!strings.Contains(chosen, "--controllers=*,node-ipam-controller,-node-pool-controller") || !strings.Contains(chosen, "--tls-cert-file") {
		t.Errorf("the roles and flags do not follow the values:\n%s", chosen)
	}
	for values, want := range map[string]bool{"": false, "keda: {enabled: true}": true, "{keda: {enabled: true}, readOnly: true}": false} {
		if got := objects(must(render(t, chart, values)))["ClusterRoleBinding/headroom:keda-scaler"] != nil; got != want {
			t.Errorf("with %s, the right to write ScaledObjects is %v", values, got)
		}
	}
	for _, role := range must(filepath.Glob(chart + "/files/*.yaml")) {
		name := strings.TrimSuffix(filepath.Base(role), ".yaml")
		if name == "server" || name == "users" || name == "controllers" || name == "keda-scaler" || name == "static-pod-workers" || strings.HasSuffix(name, "-provider") {
			continue
		}
		if _, err := render(t, chart, "controllers: {"+name+": true}"); err != nil {
			t.Errorf("%s has a role, but cannot be turned on: %v", name, err)
		}
	}
}

func TestCloudRolesComeOnlyWithTheirControllers(t *testing.T) {
	needHelm(t)
	const cloud = "cloud: {provider: aws}, nodeGroups: {provider: clusterapi}"
	off := objects(must(render(t, chart, "{"+cloud+"}")))
	if off["ClusterRole/headroom:clusterapi-provider"] == nil {
		t.Error("the provider of node groups has no role")
	}
	for _, name := range []string{"cloud-node-controller", "service-lb-controller", "node-route-controller"} {
		on := objects(must(render(t, chart, "{"+cloud+", controllers: {"+name+": true}}")))
		if role := "ClusterRoleBinding/headroom:" + name; off[role] != nil || on[role] == nil {
			t.Errorf("%s has its role while off: %v, and while on: %v", name, off[role] != nil, on[role] != nil)
		}
	}
}

func TestChartGivesStaticPodWorkersANamespace(t *testing.T) {
	needHelm(t)
	const on = "controllers: {static-pod-set-controller: true}"
	for values, want := range map[string]bool{"": false, on: true, on + "\nreadOnly: true": false} {
		all := objects(must(render(t, chart, values, "--namespace=ops")))
		binding := all["RoleBinding/headroom:static-pod-workers"]
		if got := all["Namespace/ops-workers"] != nil && binding != nil && binding.GetNamespace() == "ops-workers"; got != want {
			t.Errorf("with %q, the right to make workers is %v", values, got)
		}
	}
	const flags = "--static-pod-worker-image=headroom:dev --static-pod-worker-namespace=$(POD_NAMESPACE)-workers"
	if got := field(must(render(t, chart, on)), "CONTAINER.args[*]"); !strings.Contains(got, flags) {
		t.Errorf("the flags are %s", got)
	}
}

func TestChartValues(t *testing.T) {
	needHelm(t)
	const port, flags, quota = "CONTAINER.ports[0].containerPort", "CONTAINER.args[4:]", "ResourceQuota.spec.hard.pods"
	cases := map[string]map[string]string{
		"": {
			port: "10250", flags: "--secure-port=10250", quota: "6", "POD.priorityClassName": "system-cluster-critical", "POD.hostNetwork": "",
			"POD.securityContext":       `{"runAsNonRoot":true,"seccompProfile":{"type":"RuntimeDefault"}}`,
			"CONTAINER.securityContext": `{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]},"readOnlyRootFilesystem":true}`,
		},
		"containerPort: 9443":                               {port: "9443", flags: "--secure-port=9443"},
		`containerPort: "9443"`:                             {port: "9443", flags: "--secure-port=9443"},
		"args: [--secure-port=8443]":                        {port: "8443", flags: "--secure-port=8443"},
		"args: [--secure-port=1, --secure-port, 9443]":      {port: "9443"},
		"{containerPort: 9443, args: [--secure-port=9443]}": {port: "9443", flags: "--secure-port=9443"},
		"hostNetwork: true": {
			port: "8443", flags: "--secure-port=8443", "POD.hostNetwork": "true", "POD.dnsPolicy": "ClusterFirstWithHostNet",
			"Deployment.spec.strategy.rollingUpdate": `{"maxSurge":0,"maxUnavailable":1}`,
		},
		"{hostNetwork: true, containerPort: 10260}": {port: "10260"},

		"bootstrap: {enabled: true}": {
			port: "8443", "CONTAINER.args[0]": "--bind-address=0.0.0.0", "POD.hostNetwork": "true", "POD.dnsPolicy": "Default",
			"CONTAINER.readinessProbe.httpGet.host": "127.0.0.1", "CONTAINER.livenessProbe.httpGet.host": "127.0.0.1",
			"Deployment.spec.strategy.rollingUpdate": `{"maxSurge":0,"maxUnavailable":1}`, "CONTAINER.env[*].name": "POD_IP POD_NAMESPACE",
		},
		`{bootstrap: {enabled: true, apiServer: "[fd00::1]:6443"}, tolerations: [{key: a}]}`: {
			"CONTAINER.env[2:].value": "fd00::1 6443", "POD.tolerations[0].key": "a", "POD.tolerations[1:].effect": "NoSchedule NoSchedule NoSchedule NoSchedule",
		},
		"{cloud: {provider: aws}, nodeGroups: {provider: clusterapi, secretName: capi}}": {
			flags:                                 "--secure-port=10250 --cloud-provider=aws --node-group-provider=clusterapi --node-group-config=/node-groups/config.yaml",
			"CONTAINER.volumeMounts[*].mountPath": "/node-groups", "POD.volumes[*].secret.secretName": "capi",
		},

		"replicas: 5":                             {quota: "12"},
		`replicas: "3"`:                           {quota: "8"},
		`priorityClassName: ""`:                   {quota: "", "POD.priorityClassName": ""},
		"priorityClassName: null":                 {quota: "", "POD.priorityClassName": ""},
		"priorityClassName: high":                 {quota: "", "POD.priorityClassName": "high"},
		"resourceQuota: {enabled: false}":         {quota: "", "POD.priorityClassName": "system-cluster-critical"},
		"priorityClassName: system-node-critical": {"ResourceQuota.spec.scopeSelector.matchExpressions[0].values": `["system-node-critical"]`},

		"tolerations: [{key: a, operator: Exists}]":     {"POD.tolerations": `[{"key":"a","operator":"Exists"}]`},
		"nodeSelector: {disk: ssd, system: true}":       {"POD.nodeSelector": `{"disk":"ssd","system":"true"}`},
		"affinity: {podAntiAffinity: {anything: here}}": {"POD.affinity": `{"podAntiAffinity":{"anything":"here"}}`},
		"imagePullSecrets: [{name: a}, b]":              {"POD.imagePullSecrets": `[{"name":"a"},{"name":"b"}]`},
		"image: {pullPolicy: Always}":                   {"CONTAINER.imagePullPolicy": "Always"},
		`podAnnotations: {a/port: 10250, at: 1700000000, b: "x: 'y'\n"}`: {
			"Deployment.spec.template.metadata.annotations": `{"a/port":"10250","at":"1700000000","b":"x: 'y'\n"}`,
		},
		"podSecurityContext: {runAsUser: 1000680000}":      {"POD.securityContext.runAsNonRoot": "true", "POD.securityContext.seccompProfile.type": "RuntimeDefault"},
		"podSecurityContext: {fsGroup: 7}":                 {"POD.securityContext.fsGroup": "7"},
		"podSecurityContext: null":                         {"POD.securityContext": ""},
		"securityContext: {readOnlyRootFilesystem: false}": {"CONTAINER.securityContext.readOnlyRootFilesystem": "false", "CONTAINER.securityContext.capabilities.drop[0]": "ALL"},
		"{global: {anything: [1]}, enabled: true}":         {port: "10250"},
	}
	for name, find := range map[string]func(*testing.T) string{"fresh": func(*testing.T) string { return chart }, "reusing old values": withOldDefaults} {
		t.Run(name, func(t *testing.T) {
			dir := find(t)
			for values, fields := range cases {
				manifests, err := render(t, dir, values)
				if err != nil {
					t.Errorf("with %s: %v", values, err)
					continue
				}
				for path, want := range fields {
					if got := field(manifests, path); got != want {
						t.Errorf("with %s, %s is %q, want %q", values, path, got, want)
					}
				}
			}
		})
	}
	if got := field(must(render(t, chart, "", "--namespace=kube-system")), quota); got != "" {
		t.Errorf("the cluster's own critical pods are limited to %s", got)
	}
}

func TestChartRefusesBadValues(t *testing.T) {
	needHelm(t)
	for values, want := range map[string]string{
		"hostnetwork: true":                                    "hostnetwork",
		"image: {tga: v1}":                                     "tga",
		"imagePullSecrets: [{nome: a}]":                        "nome",
		"controllers: {pool-autoscalar: false}":                "pool-autoscalar",
		"cloud: {secret: a}":                                   "secret",
		"tls: {cabundle: a}":                                   "cabundle",
		"resources: {request: {cpu: 1}}":                       "request",
		"resourceQuota: {enable: false}":                       "enable",
		`hostNetwork: "false"`:                                 "hostNetwork",
		"tolerations: {key: a}":                                "tolerations",
		"serviceMonitor: {interval: often}":                    "interval",
		"dashboard: {enable: true}":                            "enable",
		"bootstrap: {enable: true}":                            "enable",
		"nodeGroups: {provider: clusterapi}":                   "name it in cloud.provider",
		"bootstrap: {enabled: true, apiServer: 'https://a:1'}": "HOST:PORT",
		"{bootstrap: {enabled: true}, containerPort: 10250}":   "the kubelet's",
		"replicas: two":                                        "replicas",
		"containerPort: 0":                                     "containerPort",
		`containerPort: "70000"`:                               "from 1 to 65535",
		"args: [--secure-port=$(PORT)]":                        "from 1 to 65535",
		"{containerPort: 1, args: [--secure-port=2]}":          "take the flag out of args",
		"{hostNetwork: true, containerPort: 10250}":            "the kubelet's",
		"{hostNetwork: true, args: [--secure-port=10250]}":     "the kubelet's",
	} {
		if _, err := render(t, chart, values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s the error is %v, want one with %q", values, err, want)
		}
	}
}

func TestOldValuesKeepTheirMeaning(t *testing.T) {
	needHelm(t)
	old := filepath.Join(baseline(t), "artifacts/chart")
	for _, values := range []string{
		string(must(os.ReadFile(filepath.Join(old, "values.yaml")))),
		"{image: {repository: example.com/headroom, tag: 1.5}, replicas: 0, readOnly: true}",
		`{replicas: "3", readOnly: "true", args: [--v, 4], resources: null}`,
		"{replicas: null, args: null, cloud: {provider: null}, resources: {limits: null, requests: {cpu: 0.5, example.com/x: 1}}}",
		"{cloud: {provider: clusterapi, secretName: c}, controllers: {pool-autoscaler: true, cloud-node-lifecycle-controller: false}}",
		"{tls: {secretName: own, caBundle: PEM}, controllers: null}",
	} {
		before, after := must(render(t, old, values)), must(render(t, chart, values))
		for _, path := range []string{"Deployment.spec.replicas", "POD.volumes", "CONTAINER.image", "CONTAINER.args[*]", "CONTAINER.resources", "CONTAINER.volumeMounts"} {
			if want, got := field(before, path), strings.Replace(field(after, path), " --secure-port=10250", "", 1); got != want {
				t.Errorf("with %s, %s is %q, and was %q", values, path, got, want)
			}
		}
	}
}
