package e2e

import (
	"strings"
	"testing"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

func TestDoctor(t *testing.T) {
	const advice = "no usable pod range"
	awaitNoPools(t)
	out := kubectl(t, "headroom doctor")
	mentions(t, out, "APIService ok", "Leader ok")
	equal(t, "advice on pod ranges where no node has one", strings.Contains(out, advice), false)
	create(t, fixture.Node("n", "", fixture.PodCIDRs("10.244.0.0/24")))
	expect(t, "range/default", "{.status.nodes.allocated}", "1")
	mentions(t, kubectl(t, "headroom doctor"), "ipamranges warning default: "+advice)
	restart(t, func() { mentions(t, refused(t, "", "headroom doctor"), "nodepools failed") })
}

func TestExportReplays(t *testing.T) {
	ns, intent, hpa := service(t)
	create(t, fixture.HPA(ns, "derived", "Deployment/derived", 1, 2))
	apply(t, poolYAML(ns, "{maxSize: 7}"))
	apply(t, rangeYAML("extra", "{ipv4: {cidr: 10.7.0.0/16}}"))
	declare(t, ns, "web", `{maxReplicas: 20, schedules: [{name: a, start: "01:00", end: "02:00", maxReplicas: 20}]}`)
	expect(t, hpa, hpaBounds, "2..20")
	export := func() (ours string) {
		for item := range strings.SplitSeq(kubectl(t, "headroom export"), "\n- ") {
			if strings.Contains(item, ns) || strings.Contains(item, "extra") {
				ours += strings.Split(item, "\nkind: List")[0]
			}
		}
		return ours
	}
	whole, before := kubectl(t, "headroom export"), export()
	equal(t, "the number of objects exported", strings.Count(before, "apiVersion"), 3)

	for _, withSources := range []bool{true, false} {
		kubectl(t, "delete pools,ipamranges,intents -A -l headroom.dev/declared")
		if !withSources {
			remove(t, fixture.Node(ns, ""), fixture.Deployment(ns, "web", 0, "", ""), fixture.HPA(ns, "web", "", 0, 0))
			expect(t, intent, "", gone)
			expect(t, "pool/"+ns, "", gone)
		}
		// Other tests' namespaces may have gone since.
		_, _ = cluster.Kubectl(t.Context(), whole, "apply", "-f", "-")
		equal(t, "the export after a replay", export(), before)
	}
	expect(t, "intent/"+ns+"/derived", "{.status.source}", "HPA")
}
