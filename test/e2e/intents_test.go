package e2e

import (
	"testing"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const bounds = "{.status.minReplicas}..{.status.maxReplicas}"

func TestIntentsFollowHPAs(t *testing.T) {
	ns := namespace(t)
	create(t, fixture.Deployment(ns, "web", 3, "cpu=100m", ""), fixture.HPA(ns, "web-scaler", "Deployment/web", 2, 10),
		fixture.HPA(ns, "db", "StatefulSet/web", 1, 3))
	web := "intent/" + ns + "/web"
	expect(t, web, bounds+" {.status.source} {.status.hpa} {.status.currentReplicas} {.spec}", "2..10 HPA web-scaler 3 ")
	expect(t, "intent/"+ns+"/statefulset:web", bounds+" {.status.currentReplicas}", "1..3 ")
	uid := read(t, web, "{.metadata.uid}")

	second := fixture.HPA(ns, "second", "Deployment/web", 1, 4)
	create(t, second)
	expect(t, web, bounds+" "+conditionOf("Conflict"), ".. True MultipleHPAs")
	mentions(t, read(t, web, messageOf("Conflict")), "web-scaler", "second")

	remove(t, second)
	patch(t, "hpa/"+ns+"/web-scaler", `{"spec":{"maxReplicas":12}}`)
	expect(t, web, bounds+" {.metadata.uid}", "2..12 "+uid)
	kubectl(t, "delete hpa web-scaler -n "+ns)
	expect(t, web, "", gone)
}
