package e2e

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/testing/harness"
	"github.com/headroom-dev/headroom/pkg/generated/clientset/versioned"
)

// targetLabels are those that Prometheus, or its operator, gives to every series of a target.
var targetLabels = []string{"job", "instance", "namespace", "pod", "service", "endpoint", "container"}

var (
	metricName = regexp.MustCompile(`(?:headroom|workqueue)_\w+`)
	labelPair  = regexp.MustCompile(`(\w+)="`)
)

// expectMetrics waits until /metrics holds every phrase, and returns it.
func expectMetrics(t *testing.T, phrases ...string) (text string) {
	t.Helper()
	eventually(t, func() error {
		body, err := versioned.NewForConfigOrDie(cluster.Direct()).Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context())
		text = string(body)
		for _, phrase := range phrases {
			if err == nil && !strings.Contains(text, phrase) {
				err = fmt.Errorf("the metrics lack %s", phrase)
			}
		}
		return err
	})
	return text
}

func TestAlertsAndDashboardUseRealMetrics(t *testing.T) {
	useFlags(t, "--cluster-cidr=10.244.0.0/22")
	ns, _ := tightService(t)
	declare(t, ns, "web", "{maxReplicas: 9}")
	apply(t, scaleEventYAML(ns, "sale", `selector: {}, start: "2099-01-01T00:00:00Z", end: "2100-01-01T00:00:00Z", maxReplicas: 20`))
	wanted := []string{
		`headroom_intent_replicas_short{intent="web",limited_by="cpu",namespace="` + ns + `"} 5`,
		`headroom_scaleintent_replicas_short{intent="web",intent_namespace="` + ns + `",limited_by="cpu"} 5`,
		`headroom_scaleevent_verdict{event="sale",event_namespace="` + ns + `",phase="Booked",verdict="DoesNotFit"} 1`,
		`headroom_range_nodes_left{range="default"} 3`, `headroom_pool_resource{amount="free",pool="` + ns + `",resource="cpu"} 2`,
		`workqueue_depth{name="scale-intent-controller"}`,
	}
	used := shipped(t, "monitoring/alerts.yaml") + shipped(t, "monitoring/dashboard.json")
	for _, name := range metricName.FindAllString(used, -1) {
		wanted = append(wanted, "# TYPE "+name+" ")
	}
	labelsOf := map[string][]string{}
	for line := range strings.Lines(expectMetrics(t, wanted...)) {
		name, rest, _ := strings.Cut(line, "{")
		for _, pair := range labelPair.FindAllStringSubmatch(rest, -1) {
			labelsOf[name] = append(labelsOf[name], pair[1])
			// That one metric is from before the rule, and has a twin that keeps it.
			if strings.HasPrefix(name, "headroom_") && slices.Contains(targetLabels, pair[1]) && name != "headroom_intent_replicas_short" {
				t.Errorf("%s has the label %s, which Prometheus would rename", name, pair[1])
			}
		}
	}
	equal(t, "whether the old metric is used", strings.Contains(used, "headroom_intent_replicas_short"), false)

	// Each label that a query groups or selects by is one of its metric's.
	for _, query := range regexp.MustCompile(`(?:by \(([^)]*)\) \()?(?:rate\()?(`+metricName.String()+`)(?:\{([^}]*)\})?`).FindAllStringSubmatch(used, -1) {
		labels := strings.Fields(strings.ReplaceAll(query[1], ",", " "))
		for _, matcher := range regexp.MustCompile(`(\w+)=`).FindAllStringSubmatch(query[3], -1) {
			labels = append(labels, matcher[1])
		}
		for _, label := range labels {
			if !slices.Contains(labelsOf[query[2]], label) {
				t.Errorf("%s has no label %s", query[2], label)
			}
		}
	}
}

// No operator runs. The API server checks the objects against its definitions, and the test scrapes as the ServiceMonitor says.
func TestChartsMonitoring(t *testing.T) {
	needHelm(t)
	module, err := cluster.Download(t.Context(), harness.PrometheusOperator)
	check(t, err)
	var definitions []string
	for _, plural := range []string{"servicemonitors", "prometheusrules"} {
		definitions = append(definitions, "-f", filepath.Join(module, "example/prometheus-operator-crd/monitoring.coreos.com_"+plural+".yaml"))
	}
	kubectl(t, "create", definitions...)
	t.Cleanup(func() { kubectl(t, "delete", definitions...) })
	eventually(t, func() error {
		_, err := cluster.Kubectl(t.Context(), "", "get", "servicemonitors,prometheusrules")
		return err
	})

	ns := namespace(t)
	const render = "template headroom ../../artifacts/chart --kube-version=1.34.0 --show-only=templates/monitoring.yaml " +
		"--set=serviceMonitor.enabled=true,prometheusRule.enabled=true,dashboard.enabled=true"
	_, err = cluster.Kubectl(t.Context(), helm(t, ns, render+",tls.caBundle=PEM,serviceMonitor.interval=30s,serviceMonitor.labels.release=p"),
		"create", "--dry-run=server", "--validate=strict", "-f", "-")
	check(t, err)
	apply(t, helm(t, ns, render), "--validate=strict")

	secret, key, _ := strings.Cut(kubectl(t, "get servicemonitor headroom -n "+ns, "-o", "jsonpath={..credentials.name} {..credentials.key}"), " ")
	config := cluster.Direct()
	eventually(t, func() error {
		token, err := base64.StdEncoding.DecodeString(kubectl(t, "get secret "+secret+" -n "+ns+" -o jsonpath={.data."+key+"}"))
		check(t, err)
		if len(token) == 0 {
			return fmt.Errorf("the Secret %s has no token yet", secret)
		}
		config.BearerToken = string(token)
		body, err := versioned.NewForConfigOrDie(config).Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context())
		if err != nil {
			return err
		}
		return lacks(string(body), "headroom_leader 1")
	})
	_, err = versioned.NewForConfigOrDie(config).HeadroomV1alpha1().NodePools().List(t.Context(), metav1.ListOptions{})
	equal(t, "whether the scraper is refused all else", apierrors.IsForbidden(err), true)
}
