package install

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

const alerts, dashboard = "../../artifacts/monitoring/alerts.yaml", "../../artifacts/monitoring/dashboard.json"

func TestAlerts(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil {
		lacking(t, "promtool is not installed")
	}
	const cases = "testdata/alerts_test.yaml"
	// The dashboard's queries are checked as recording rules.
	queries := t.TempDir() + "/queries.yaml"
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for i, expr := range regexp.MustCompile(`"expr": (".*"),`).FindAllStringSubmatch(string(must(os.ReadFile(dashboard))), -1) {
		rules += "  - {record: panel" + strings.Repeat("_", i) + ", expr: " + expr[1] + "}\n"
	}
	must(0, os.WriteFile(queries, []byte(rules), 0o600))
	for _, args := range [][]string{{"check", "rules", alerts, queries}, {"test", "rules", cases}} {
		if out, err := exec.CommandContext(t.Context(), "promtool", args...).CombinedOutput(); err != nil || strings.Contains(string(out), " 0 rules") {
			t.Errorf("promtool %s: %v:\n%s", args[0], err, out)
		}
	}
	tested := string(must(os.ReadFile(cases)))
	for _, alert := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(string(must(os.ReadFile(alerts))), -1) {
		if !strings.Contains(tested, "alertname: "+alert[1]+"\n") || !strings.Contains(tested, "alertname: "+alert[1]+"}") {
			t.Errorf("%s needs a case in which it fires, and one in which it does not", alert[1])
		}
	}
}

func TestChartOffersMonitoring(t *testing.T) {
	needHelm(t)
	const values = "{serviceMonitor: {enabled: true, labels: {release: p}}, prometheusRule: {enabled: true}, dashboard: {enabled: true}}"
	var rules map[string]any
	must(0, yaml.Unmarshal(must(os.ReadFile(alerts)), &rules))
	for _, dir := range []string{chart, withOldDefaults(t)} {
		if off := must(render(t, dir, "")); strings.Contains(off, "monitoring.coreos.com") || strings.Contains(off, "headroom-metrics") || strings.Contains(off, "headroom-dashboard") {
			t.Error("some of it is on by default")
		}
		manifests := must(render(t, dir, values))
		all := objects(manifests)
		if diff := cmp.Diff(rules, all["PrometheusRule/headroom"].Object["spec"]); diff != "" {
			t.Errorf("-alerts.yaml +PrometheusRule:\n%s", diff)
		}
		board := all["ConfigMap/headroom-dashboard"]
		if got, _, _ := unstructured.NestedString(board.Object, "data", "headroom.json"); strings.TrimSpace(got) != strings.TrimSpace(string(must(os.ReadFile(dashboard)))) || board.GetLabels()["grafana_dashboard"] != "1" {
			t.Errorf("the dashboard's ConfigMap is %v", board)
		}
		for path, want := range map[string]string{
			"ServiceMonitor.spec.selector.matchLabels":                      field(manifests, "Service.metadata.labels"),
			"ServiceMonitor.spec.endpoints[0].port":                         field(manifests, "Service.spec.ports[0].name"),
			"ServiceMonitor.spec.endpoints[0].honorLabels":                  "true",
			"ServiceMonitor.spec.endpoints[0].tlsConfig.insecureSkipVerify": "true",
			"ServiceMonitor.metadata.labels.release":                        "p",
		} {
			if got := field(manifests, path); got != want {
				t.Errorf("%s is %q, want %q", path, got, want)
			}
		}
	}
	own := must(render(t, chart, "{serviceMonitor: {enabled: true}, tls: {secretName: own, caBundle: PEM}}"))
	if got, want := field(own, "ServiceMonitor.spec.endpoints[0].tlsConfig"), `{"ca":{"configMap":{"key":"ca.crt","name":"headroom-metrics"}},"serverName":"headroom.headroom-system.svc"}`; got != want {
		t.Errorf("with an authority of the user's, tlsConfig is %s, want %s", got, want)
	}
}

func TestChartKeepsPricesAsTheyAre(t *testing.T) {
	needHelm(t)
	const prices = "\ufefftype;price\r\n\"m5.large\";\"0,10 €\"\r\n"
	file := t.TempDir() + "/prices.csv"
	must(0, os.WriteFile(file, []byte(prices), 0o600))
	configMap := objects(must(render(t, chart, "", "--set-file=prices="+file)))["ConfigMap/headroom-prices"]
	if got, _, _ := unstructured.NestedString(configMap.Object, "data", "prices.csv"); got != prices {
		t.Errorf("the table is %q, want %q", got, prices)
	}
}
