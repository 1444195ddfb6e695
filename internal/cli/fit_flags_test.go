package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const chartYAML = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector:
    matchLabels: &labels {app: web}
  template:
    metadata:
      labels: {<<: *labels, app: web}
    spec:
      nodeSelector: {eks.amazonaws.com/nodegroup: models}
      containers: [{name: app, image: web, env: [{name: BIG, value: "1e1000000000"}], resources: {requests: {cpu: 3}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 4}
`

const onExample = " --snapshot " + exampleSnapshot

func TestGateReadsFilesAsPeopleSaveThem(t *testing.T) {
	changed := func(before, after string) string { return strings.ReplaceAll(chartYAML, before, after) }
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(changed("\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	const fits = "web Fits 4 of 4"
	for name, c := range map[string]struct {
		manifests string
		code      int
		want      []string
	}{
		"a chart":         {chartYAML, 0, list(fits, "!Warning: standard input")},
		"from Windows":    {"\ufeff" + changed("\n", "\r\n"), 0, list(fits, "!Warning: standard input")},
		"from PowerShell": {wide, 0, list(fits, "!Warning: standard input")},
		"with CR alone":   {changed("\n", "\r"), 0, list(fits, "its lines end in CR alone")},
		"joined with cat": {changed("---\n", ""), 0, list(fits, `line 13: no "---" comes before`)},
		"from Helm":       {"Pulled: example.com/web:1\nDigest: sha256:0a\n---\n# Source: web/empty.yaml\n---\n# Source: web/all.yaml\n" + chartYAML, 0, list(fits)},
		"not rendered":    {changed("cpu: 3", "cpu: {{ .Values.cpu }}"), 1, list("has not been rendered")},
		"with tabs":       {changed("    spec:", "\tspec:"), 1, list("this has tabs")},
		"from a chat":     {"```yaml\n" + chartYAML + "```\n", 1, list("Markdown fence")},
		"from jq": {`{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "j"}, "spec": {"parallelism": 3.0,
			"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]}}}}`, 0, list("3 of 3")},
		"too many":          {changed("maxReplicas: 4", "maxReplicas: 40"), 2, list("DoesNotFit")},
		"a huge exponent":   {changed("cpu: 3", "cpu: 1e1000000000"), 1, list("Deployment web: spec.template.spec.containers[0].resources.requests[cpu]")},
		"a tiny one":        {changed("cpu: 3", `cpu: "1e-1000000000"`), 1, list("requests[cpu]")},
		"every fault":       {changed("name: web}\n", "name: Web_App}\n"), 1, list("line 1: Deployment Web_App: metadata.name", "line 14: HorizontalPodAutoscaler Web_App: metadata.name")},
		"a values file":     {"replicas: 3\n", 1, list("not a Kubernetes object")},
		"nothing to render": {"# Source: empty.yaml\n", 1, list("no workload")},
	} {
		t.Run(name, func(t *testing.T) {
			runAt(t, fixture.FleetTime, c.manifests, "fit -f -"+onExample).has(t, c.code, c.want...)
		})
	}
	newer := changed("  selector:", "  fromTheFuture: true\n  selector:")
	runAt(t, fixture.FleetTime, newer, "fit -f -"+onExample).has(t, 1, "spec.fromTheFuture: unknown field")
	runAt(t, fixture.FleetTime, newer, "fit -f - --validate=false"+onExample).has(t, 0, fits)
}

func TestGateReadsFolders(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"plain/web.yaml":          chartYAML,
		"plain/more/big.yml":      deploymentYAML("big", 1, "999"),
		"base/web.yaml":           chartYAML,
		"base/kustomization.yaml": "resources: [web.yaml]",
		"prod/kustomization.yaml": "resources: [../base]\nnamespace: prod\nnamePrefix: prod-",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	runLine(t, "fit -f "+root+"/plain"+onExample).has(t, 2, "big DoesNotFit")
	runLine(t, "fit -R -f "+root+"/plain"+onExample).has(t, 2, "big DoesNotFit")
	runLine(t, "fit --recursive=false -f "+root+"/plain"+onExample).has(t, 0, "!big")
	runLine(t, "fit -k "+root+"/prod"+onExample).has(t, 0, "prod prod-web Fits 4 of 4")
	runLine(t, "fit -f "+root+"/prod"+onExample).has(t, 1, "give its folder with -k")
	runLine(t, "fit -k "+root+"/plain"+onExample).has(t, 1, "--kustomize", "kustomization.yaml")
}

func TestGateCriteria(t *testing.T) {
	gate := func(manifests, flags string) outcome {
		return runAt(t, fixture.FleetTime, manifests, "fit -f - "+flags+onExample)
	}
	runLine(t, "fit --all-at-max -n media --require=FitsWithGrowth"+onExample).has(t, 0)
	runLine(t, "fit --all-at-max -n media --require=Fits"+onExample).has(t, 2, "today's nodes lack room for media/transcode", "Verdict: FitsWithGrowth")
	gate(chartYAML, "--require=fits").has(t, 0)
	gate(chartYAML, "--require=Fit").has(t, 1, "none of Fits, FitsWithGrowth, Rollout")

	doubtful := workloadYAML("Deployment", "web", "", podSpec("1", "schedulerName: volcano,"))
	custom := "\n---\n" + objectYAML("postgresql.cnpg.io/v1 Cluster", "db", "spec: {instances: 3, resources: {requests: {cpu: 1}}}")
	gate(doubtful+custom, "").has(t, 3, "--allow-unknown=custom-kinds,scheduler")
	gate(doubtful+custom, "--allow-unknown=scheduler").has(t, 3, "allowed: scheduler", "--allow-unknown=custom-kinds")
	gate(doubtful+custom, "--allow-unknown=Scheduler,custom-kinds --require=Fits").has(t, 0, "Verdict: Unknown")
	gate(doubtful+custom, "--allow-unknown=scheduler --allow-unknown=Cluster/db").has(t, 0)
	gate(doubtful+custom, "--allow-unknown=all -o json").has(t, 0, `"verdict": "Unknown"`, `"name": "cluster:db"`)
	gate(doubtful, "--allow-unknown=volumes").has(t, 3)
	gate(doubtful, "--allow-unknown=sheduler").has(t, 1, "one of all, admission")
	gate(deploymentYAML("big", 1, "999")+custom, "--allow-unknown=all").has(t, 2)
}

func TestDoubtsKeepTheirNames(t *testing.T) {
	unread := func(inputs ...model.Input) (entries []string) {
		for _, input := range inputs {
			entries = append(entries, model.Unread{input: {Why: "forbidden"}}.Among("", input)...)
		}
		return entries
	}
	for name, entries := range map[string][]string{
		"admission":   append(unread(model.InputNamespaces, model.InputPriorityClasses, model.InputWebhooks, model.InputPolicies), "the mutating webhook pool.karpenter.sh"),
		"autoscalers": unread(model.InputHPAs, model.InputDeclarations),
		"cluster":     unread(model.InputNodes, model.InputPods, model.InputDeployments),
		"devices":     unread(model.DeviceInputs...),
		"growth":      append(unread(model.InputAutoscalerStatus, model.InputKarpenterPools, model.InputMachineSets), "the reserve on nodes of pool volumes"),
		"limits":      {world.OverAllowance},
		"pod-ranges":  unread(model.PluginInputs...),
		"quotas":      unread(model.InputQuotas, model.InputLimitRanges),
		"scheduler":   {shape.OtherScheduler, shape.SchedulingGates},
		"volumes":     unread(model.InputClaims, model.InputVolumes, model.InputStorageClasses, model.InputCSINodes, model.InputCapacities, model.InputAttachments),
	} {
		for _, entry := range entries {
			if got := doubtName(entry); got != name {
				t.Errorf("%q is allowed by the name %s, want %s", entry, got, name)
			}
		}
	}
	manual := fileText(t, "../../docs/gate.md")
	for _, name := range doubtNames() {
		if !strings.Contains(manual, "| `"+name+"` |") {
			t.Errorf("docs/gate.md lacks the name %s", name)
		}
	}
}

func TestGateMarkdown(t *testing.T) {
	o := runAt(t, fixture.FleetTime, chartYAML+"---\n"+deploymentYAML("big", 1, "999"), "fit -f - -o markdown"+onExample).has(t, 2)
	if want := "### Headroom fails: DoesNotFit\n\n| Namespace | Workload | Verdict | Detail |\n|---|---|---|---|\n| default | big | DoesNotFit | 0 of 1 fit: "; !strings.HasPrefix(o.stdout, want) {
		t.Errorf("the comment does not start with the worst:\n%s", o.stdout)
	}
	odd := objectYAML("batch/v1 Job", `"a|b @team <img>"`, "spec: "+jobSpec("1", ""))
	runAt(t, fixture.FleetTime, odd, "fit -f - -o markdown --validate=false"+onExample).has(t, 0, "| `job:a\\|b` `@team` `<img>` | Fits |")
	runAt(t, fixture.FleetTime, odd, "fit -f - -o markdown"+onExample).has(t, 1, "### Headroom fails: the manifests would be refused - standard input, line 1: Job `a|b` `@team`")
	for text, want := range map[string]string{
		"3 of 4 fit: pool a-b (today's)":    "3 of 4 fit: pool a-b (today's)",
		"[x](y) #1 www.x.com :smile: *a* _": "`[x](y)` `#1` `www.x.com` `:smile:` `*a*` `_`",
		"a`b ``\n# c":                       "`` a`b `` ``` ``\ufffd# ``` c",
	} {
		if got := markdownText(text); got != want {
			t.Errorf("%q is written as %q, want %q", text, got, want)
		}
	}
}

func TestGateWorksAroundAnOlderServer(t *testing.T) {
	host, _ := serveObjects(t)
	older := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/apis/headroom.dev/v1alpha1":
		case strings.HasSuffix(r.URL.Path, "/fitreviews") && r.URL.Query().Get("fieldValidation") == "Strict":
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"BadRequest","code":400,`+
				`"message":"strict decoding error: unknown field \"spec.workloads[0].raiseTo\""}`)
		default:
			host.ServeHTTP(w, r)
		}
	}))
	defer older.Close()
	runAt(t, fixture.FleetTime, deploymentYAML("web", 5, "1"), "fit -f - --server="+older.URL).has(t, 2, "older than this plugin", "4 of 5 fit")
}

func TestDurationsTakeDays(t *testing.T) {
	runLine(t, "get pools --scale-up-lead-time=1d12h --request-timeout=1d"+onExample).has(t, 0)
	runLine(t, "scale web --for=3days").has(t, 1, "such as 90m, 3d or 1d12h")
}
