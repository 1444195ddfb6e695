package e2e

import (
	"testing"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const forWeb = "targetRef: {kind: Deployment, name: web}"

func TestIntentOfAnyNameStandsInForTheDerivedOne(t *testing.T) {
	ns, derived, hpa := service(t)
	first, second := "intent/"+ns+"/chart", "intent/"+ns+"/other"
	declare(t, ns, "chart", "{maxReplicas: 20, "+forWeb+"}")
	equal(t, "the derived intent once the write is answered", read(t, derived, ""), gone)
	expect(t, first, bounds+" "+baseline+" {.status.fit.replicas} "+conditionOf("Applied"), "2..20 2..10 20 True Applied")

	mentions(t, declare(t, ns, "other", "{maxReplicas: 30, "+forWeb+"}"), "ScaleIntent chart decides")
	expect(t, second, bounds+" "+conditionOf("Applied"), "2..20 False Superseded")
	declare(t, ns, "web", "{maxReplicas: 40}")
	expect(t, first, bounds+" "+conditionOf("Applied"), "2..40 False Superseded")
	kubectl(t, "delete intent web chart -n "+ns)
	equal(t, "a deleted intent", read(t, first, ""), gone)
	expect(t, second, bounds+" "+conditionOf("Applied"), "2..30 True Applied")

	// Its new target gets the bounds, and its old one gets its own back.
	create(t, fixture.Deployment(ns, "api", 1, "cpu=10m", in(ns)), fixture.HPA(ns, "api", "Deployment/api", 1, 3))
	expect(t, "intent/"+ns+"/api", bounds, "1..3")
	mentions(t, refused(t, intentYAML(ns, "api", "{maxReplicas: 5, "+forWeb+"}"), "create -f -"), "is that of the intent for Deployment/api")
	patch(t, second, `{"spec":{"targetRef":{"kind":"Deployment","name":"api"}}}`)
	expect(t, "hpa/"+ns+"/api", hpaBounds, "1..30")
	expect(t, hpa, hpaBounds, "2..10")
	expect(t, derived, bounds+" {.status.source}", "2..10 HPA")

	// A right to one intent's name is no right to every workload.
	kubectl(t, "create role one --verb=get,patch --resource=scaleintents.headroom.dev --resource-name=other -n "+ns)
	kubectl(t, "create rolebinding one --role=one --user=narrow -n "+ns)
	eventually(t, func() error {
		_, err := cluster.Kubectl(t.Context(), "", "patch", "intent", "other", "--type=merge", `-p={"spec":{"maxReplicas":31}}`, "--as=narrow", "-n", ns)
		return err
	})
	mentions(t, refused(t, "", `patch intent other --type=merge -p={"spec":{"targetRef":{"name":"web"}}} --as=narrow -n `+ns), "spec.targetRef: Forbidden")

	kubectl(t, "delete intent other -n "+ns)
	expect(t, "intent/"+ns+"/api", bounds+" {.status.history[-1].user}", "1..3 admin")
}

func TestASecondDeleteSucceeds(t *testing.T) {
	ns := namespace(t)
	create(t, fixture.Node("twice", "kops.k8s.io/instancegroup=twice"), fixture.HPA(ns, "web", "Deployment/web", 2, 10))
	expect(t, "pool/twice", "{.status.nodes.total}", "1")
	expect(t, "intent/"+ns+"/web", bounds, "2..10")
	manifest := poolYAML("twice", "{maxSize: 3}") + "\n---\n" + intentYAML(ns, "web", "{maxReplicas: 20}")
	apply(t, manifest)
	for range 2 {
		_, err := cluster.Kubectl(t.Context(), manifest, "delete", "--ignore-not-found", "--timeout=1m", "-f", "-")
		check(t, err)
		expect(t, "pool/twice", "{.status.nodes.total}{.spec.maxSize}", "1")
	}
	mentions(t, kubectl(t, "delete pool twice --cascade=foreground"), "was deleted already")
}
