package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
)

const eventWorkloads = "{range .status.workloads[*]}{.name}:{.before.minReplicas}..{.before.maxReplicas}>{.after.minReplicas}..{.after.maxReplicas}{.reason} {end}"

// fromNow returns a time as a manifest has it.
func fromNow(d time.Duration) string {
	return fmt.Sprintf("%q", time.Now().Add(d).UTC().Format(time.RFC3339))
}

func scaleEventYAML(ns, name, spec string) string {
	return fmt.Sprintf("apiVersion: headroom.dev/v1alpha1\nkind: ScaleEvent\nmetadata: {namespace: %s, name: %s}\nspec: {%s}\n", ns, name, spec)
}

// book applies an event that ends in two hours, and returns kubectl's output.
func book(t *testing.T, ns, name, spec string, flags ...string) string {
	t.Helper()
	out, err := cluster.Kubectl(t.Context(), scaleEventYAML(ns, name, spec+", end: "+fromNow(2*time.Hour)), append([]string{"apply", "-f", "-"}, flags...)...)
	check(t, err)
	return out
}

func inTier(tier string) func(*appsv1.Deployment) {
	return func(d *appsv1.Deployment) { d.Labels = map[string]string{"tier": tier} }
}

func TestScaleEventIsBookedBeginsAndEnds(t *testing.T) {
	ns, intent, hpa := service(t)
	sale := "scaleevent/" + ns + "/sale"
	create(t, fixture.Deployment(ns, "db", 1, "cpu=10m", in(ns)))
	grant(t, "dev", "edit", ns)
	grant(t, "viewer", "view", ns)
	spec := `selector: {}, minReplicas: "200%", maxReplicas: 30, start: ` + fromNow(time.Hour)
	mentions(t, refused(t, scaleEventYAML(ns, "sale", spec+", end: "+fromNow(2*time.Hour)), "create -f - --as=viewer"), "Forbidden")
	mentions(t, refused(t, scaleEventYAML(ns, "sale", "minReplicas: 2x"), "create -f -"), "spec.selector", "spec.end", `"200%"`)
	eventually(t, func() error {
		out := book(t, ns, "sale", spec, "--dry-run=server", "-o", "jsonpath={.status.phase} {.status.verdict} "+eventWorkloads)
		if !strings.Contains(out, "Booked Fits db:..>..NoAutoscaler web:2..10>4..30") || !strings.Contains(out, "for lack of a HorizontalPodAutoscaler: db") {
			return fmt.Errorf("the dry run gave %s", out)
		}
		return nil
	})
	equal(t, "the event after a dry run", read(t, sale, ""), gone)

	changes, err := api.ScaleEvents(ns).Watch(t.Context(), metav1.ListOptions{})
	check(t, err)
	defer changes.Stop()
	book(t, ns, "sale", spec, "--as=dev")
	equal(t, "the watch's first event", next(t, changes).Type, watch.Added)
	expect(t, sale, "{.status.verdict} "+conditionOf("Applied"), "Fits True Booked")
	mentions(t, kubectl(t, "get scaleevents --as=viewer -n "+ns), "PHASE START END MIN MAX WORKLOADS VERDICT STATUS", "200% 30 1/2 Fits Booked")
	equal(t, "the bounds before the start", read(t, hpa, hpaBounds), "2..10")

	patch(t, sale, `{"spec":{"start":`+fromNow(2*time.Second)+`}}`)
	expect(t, sale, "{.status.phase} "+conditionOf("Applied"), "Active True Applied")
	expect(t, intent, bounds+" "+baseline+" {.status.source} {.status.activeEvents[*]}", "4..30 2..10 Event sale")
	expect(t, "deployment/"+ns+"/web", replicas, "4")

	patch(t, sale, `{"spec":{"end":`+fromNow(2*time.Second)+`}}`)
	expect(t, sale, "{.status.phase} {.status.verdict} "+conditionOf("Applied"), "Ended  True Ended")
	expect(t, intent, bounds+" "+baseline+history, "2..10 .. Event EventEnded")
	equal(t, "an autoscaler for the workload that had none", read(t, "hpa/"+ns+"/db-hpa", ""), gone)

	// The namespace does not wait for its events, and takes their records with it.
	kubectl(t, "delete namespace --wait=false "+ns)
	expect(t, sale, "", gone)
	equal(t, "the event's records", len(recordsOf(t, ns+"/sale")), 0)
}

func TestScaleEventsOverlapAndOutlastARestart(t *testing.T) {
	ns, _, web := service(t)
	late := "hpa/" + ns + "/late"
	declare(t, ns, "web", "{maxReplicas: 15}")
	book(t, ns, "all", `selector: {}, maxReplicas: "200%"`)
	book(t, ns, "front", `selector: {matchLabels: {tier: front}}, maxReplicas: "300%"`)
	expect(t, web, hpaBounds, "2..30")
	expect(t, "scaleevent/"+ns+"/front", conditionOf("Applied"), "False NoWorkloads")

	restart(t, func() {
		create(t, fixture.Deployment(ns, "late", 1, "cpu=10m", in(ns), inTier("front")), fixture.HPA(ns, "late", "Deployment/late", 1, 4))
	})
	expect(t, "scaleevent/"+ns+"/all", eventWorkloads+conditionOf("Applied"), "late:1..4>1..12 web:2..15>2..30 True Applied")
	mentions(t, kubectl(t, "headroom get intents --local -o yaml -n "+ns), "activeEvents: - all - front")
	kubectl(t, "delete scaleevent front -n "+ns)
	expect(t, late, hpaBounds, "1..8")

	request := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace, Name: "headroom-uninstall"}}
	create(t, request)
	expect(t, "scaleevent/"+ns+"/all", conditionOf("Applied"), "False Uninstalling")
	expect(t, web, hpaBounds, "2..10")
	expect(t, late, hpaBounds, "1..4")
	remove(t, request)
	expect(t, late, hpaBounds, "1..8")

	kubectl(t, "delete scaleevent all -n "+ns)
	expect(t, web, hpaBounds, "2..15")
	expect(t, late, hpaBounds+`{.metadata.managedFields[?(@.manager=="headroom")].manager}`, "1..4")
}

func TestScaleEventOutlastsAFailover(t *testing.T) {
	ns, intent, web := service(t)
	leaving := fixture.Deployment(ns, "leaving", 1, "cpu=10m", in(ns))
	create(t, leaving, fixture.HPA(ns, "leaving", "Deployment/leaving", 1, 4))
	r := useReplicas(t)
	book(t, ns, "sale", `selector: {}, maxReplicas: "200%"`)
	expect(t, web, hpaBounds, "2..20")
	expect(t, "hpa/"+ns+"/leaving", hpaBounds, "1..8")

	old := r.leader(-1)
	r.out[old].Store(true)
	r.processes[old].Stop()
	remove(t, leaving)
	r.leader(old)
	expect(t, intent, bounds+" "+baseline+" "+conditionOf("Applied"), "2..20 2..10 True Applied")

	patch(t, "scaleevent/"+ns+"/sale", `{"spec":{"end":`+fromNow(2*time.Second)+`}}`)
	expect(t, web, hpaBounds, "2..10")
	expect(t, "hpa/"+ns+"/leaving", hpaBounds, "1..4")
}

func TestScaleEventsVerdictIsForAllTogether(t *testing.T) {
	ns := namespace(t)
	sale := "scaleevent/" + ns + "/sale"
	create(t, fixture.Node(ns, in(ns)))
	for _, name := range []string{"a", "b"} {
		create(t, fixture.Deployment(ns, name, 0, "cpu=1", in(ns)), fixture.HPA(ns, name, "Deployment/"+name, 1, 1))
	}
	// Each alone would fit on the node's 4 CPUs.
	book(t, ns, "sale", "selector: {}, maxReplicas: 3, start: "+fromNow(time.Hour))
	expect(t, sale, "{.status.workloadsPicked} "+conditionOf("Fits"), "2 False DoesNotFit")
	create(t, fixture.Node(ns+"-2", in(ns)))
	expect(t, sale, "{.status.workloads[*].fit.verdict} "+conditionOf("Fits"), "Fits Fits True Fits")
}

func TestNodesComeBeforeAScaleEvent(t *testing.T) {
	ns := namespace(t)
	useAutoscaler(t, "simulated", "", append(eager, "--scale-up-lead-time=30m")...)
	apply(t, poolYAML("web", "{minSize: 1, maxSize: 6, template: {labels: {tier: web}}}"))
	create(t, fixture.Deployment(ns, "web", 1, "cpu=2", "tier=web"), fixture.HPA(ns, "web", "Deployment/web", 1, 10))
	expect(t, "pool/web", "{.status.nodes.total} {.status.requested.pods}", "1 1")
	book(t, ns, "sale", `selector: {}, minReplicas: "600%", start: `+fromNow(20*time.Minute))
	expect(t, "pool/web", "{.status.nodes.total} {.status.requested.pods} {.status.scaleDown.removableNodes}", "3 1 0")
	kubectl(t, "delete scaleevent sale -n "+ns)
	expect(t, "pool/web", "{.status.nodes.total}", "1")
}
