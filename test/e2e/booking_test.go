package e2e

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// exits runs the plugin, checks its exit code, and returns its output.
func exits(t *testing.T, want int, line string, more ...string) string {
	t.Helper()
	out, err := cluster.Kubectl(t.Context(), "", append(strings.Fields("headroom "+line), more...)...)
	got := 0
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		got = exit.ExitCode()
	}
	if got != want {
		t.Fatalf("kubectl headroom %s exits with %d, want %d:\n%s", line, got, want, out)
	}
	t.Logf("kubectl headroom %s\n%s", line, out)
	return out
}

func TestBookingASale(t *testing.T) {
	ns, _ := tightService(t)
	hpa, event := "hpa/"+ns+"/web", "scaleevent/"+ns+"/sale"
	create(t, fixture.Deployment(ns, "fixed", 0, "", ""))
	apply(t, poolYAML(ns, "{maxSize: 2}"))
	grant(t, "dev", "edit", ns)
	book := "scale --all --min 2x --max 4x --for 3d --name sale -n " + ns
	const start = "--start=2099-11-27 08:00 Europe/Paris"
	answer := []string{"From Fri 27 Nov 2099 08:00 CET (07:00 UTC) Until Mon 30 Nov 2099 08:00 CET", "it raises 1 of 2 workloads", "web 2..3 4..12", "fixed <none> not raised",
		"DoesNotFit", "8 of 12 fit", "pool " + ns + " max"}

	awaitHeadroom(t, book+" --dry-run", "it raises 1 of 2 workloads", "8 of 12 fit")
	mentions(t, exits(t, 0, book+" --dry-run", start), append(answer, "(dry run)")...)
	equal(t, "the event after a dry run", read(t, event, ""), gone)
	mentions(t, exits(t, 0, book+" --as=dev", start), append(answer, "sale booked")...)
	mentions(t, exits(t, 0, book, start), append(answer, "sale replaced", "undo --event sale -n "+ns)...)
	equal(t, "the event", read(t, event, "{.status.phase} {.spec.start} {.spec.end} {.spec.maxReplicas}"), "Booked 2099-11-27T07:00:00Z 2099-11-30T07:00:00Z 400%")
	snapshot := filepath.Join(t.TempDir(), "cluster.json")
	kubectl(t, "headroom snapshot "+snapshot)
	for _, source := range []string{"", " --local", " --snapshot " + snapshot} {
		mentions(t, exits(t, 2, "what-if --event sale -n "+ns+source), "8 of 12", "pool "+ns+" max")
	}
	mentions(t, kubectl(t, "headroom get events -n "+ns), "sale Booked")
	mentions(t, kubectl(t, "headroom export"), "kind: ScaleEvent", "maxReplicas: 400%")

	// With no start it is in force once the command returns. Booking it again does not compound.
	for range 2 {
		exits(t, 0, book)
		equal(t, "the bounds", read(t, hpa, hpaBounds), "4..12")
	}
	awaitHeadroom(t, "undo web -n "+ns, "undo --event sale")
	mentions(t, exits(t, 0, "undo --event sale --as=dev -n "+ns), "ended")
	expect(t, hpa, hpaBounds, "2..3")
	mentions(t, exits(t, 1, "undo --event sale -n "+ns), "there is no event sale")

	mentions(t, exits(t, 1, "scale -l tier=none --min 2x --for 1h -n "+ns), "nothing was booked", "picks no workload")
	mentions(t, exits(t, 1, "scale --all --max 2 --for 1h -n "+ns), "nothing was booked", "only ever raises")
	equal(t, "the events", kubectl(t, "get scaleevents -o name -n "+ns), "")
}

func TestBookingInEveryNamespaceOrNone(t *testing.T) {
	first, second, other := namespace(t), namespace(t), namespace(t)
	if second < first {
		first, second = second, first
	}
	for ns, labels := range map[string]string{first: "sale=" + first, second: "sale=" + first, other: "sale=no"} {
		create(t, fixture.Deployment(ns, "web", 0, "cpu=10m", "", func(d *appsv1.Deployment) { d.Labels = fixture.Pairs(labels) }), fixture.HPA(ns, "web", "Deployment/web", 2, 10))
		expect(t, "intent/"+ns+"/web", bounds+" {.status.fit.replicas}", "2..10 10")
	}
	book := "scale -A -l sale=" + first + " --for 1h --name " + first
	booked := func() string {
		return kubectl(t, "get scaleevents -A --field-selector=metadata.name="+first, "-o", "jsonpath={range .items[*]}{.metadata.namespace}:{.spec.maxReplicas} {end}")
	}
	awaitHeadroom(t, book+" --max 1.5x --dry-run", "in 2 namespaces")
	mentions(t, exits(t, 0, book+" --max 1.5x"), "booked in 2 namespaces", "it raises 2 of 2 workloads")
	equal(t, "the events", booked(), first+":150% "+second+":150% ")
	equal(t, "the bounds", read(t, "hpa/"+second+"/web", hpaBounds), "2..15")

	// The second namespace passes the dry run, and refuses the write.
	deny(t, "headroom.dev", "scaleevents", "request.dryRun && object.metadata.name != 'probe' || request.namespace != '"+second+"'", func() error {
		_, err := cluster.Kubectl(t.Context(), scaleEventYAML(second, "probe", `selector: {}, end: "2100-01-01T00:00:00Z", maxReplicas: 4`), "create", "--dry-run=server", "-f", "-")
		return err
	})
	mentions(t, exits(t, 1, book+" --max 3x"), "nothing was booked: in the namespace "+second)
	equal(t, "the events after a refusal", booked(), first+":150% "+second+":150% ")

	mentions(t, exits(t, 0, "undo --event "+first+" -n "+second), "goes on in "+first)
	mentions(t, exits(t, 0, "undo --event "+first), "in the namespace "+first+": ended")
	mentions(t, exits(t, 1, book+" --max 3x"), "nothing was booked")
	equal(t, "the events in the end", booked(), "")
	for _, ns := range []string{first, second} {
		expect(t, "hpa/"+ns+"/web", hpaBounds, "2..10")
	}
}

func TestRaiseOfAnIntentWithAnotherName(t *testing.T) {
	ns, intent, hpa := service(t)
	declare(t, ns, "from-a-chart", "{targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 12}")
	expect(t, intent, "", gone)
	for _, step := range [][2]string{{"--max 2x", "2..20"}, {"--min 3 --max 3x --until +2h", "3..30"}} {
		mentions(t, exits(t, 0, "scale deploy/web -n "+ns+" "+step[0]), "scaleintent.headroom.dev/from-a-chart:", "for Deployment/web")
		equal(t, "the bounds", read(t, hpa, hpaBounds), step[1])
	}
	for _, source := range []string{"", " --local"} {
		awaitHeadroom(t, "history web -n "+ns+source, "2..20 3..30")
		awaitHeadroom(t, "why intent web -n "+ns+source, "within 3..30")
	}
	mentions(t, exits(t, 0, "undo web -n "+ns), "min 2, max 20", "undo from-a-chart --end")
	mentions(t, exits(t, 0, "undo web --end -n "+ns), "back to the baseline, 2..10")
	expect(t, hpa, hpaBounds, "2..10")
	mentions(t, exits(t, 0, "undo web --end -n "+ns), "no raise to end")
}

func TestScaleFailsWhenItAppliesNothing(t *testing.T) {
	ns, intent := tightService(t)
	expect(t, intent, fit, "3 3 Fits ")
	mentions(t, exits(t, 2, "scale web --max 9 --capacity-policy Hold -n "+ns), "nothing was applied: the bounds stay 2..3")
	exits(t, 0, "scale web --max 9 --capacity-policy Clamp -n "+ns)
	create(t, fixture.HPA(ns, "second", "Deployment/web", 1, 2))
	expect(t, intent, conditionOf("Conflict"), "True MultipleHPAs")
	mentions(t, exits(t, 1, "scale web --max 5 --dry-run -n "+ns), "Nothing would be applied", "delete all but one")
	mentions(t, exits(t, 1, "scale web --max 5 -n "+ns), "nothing was applied", "delete all but one")
	mentions(t, exits(t, 1, "scale --all --max 50 --for 1h -n "+ns), "nothing was booked", "delete all but one")
}
