package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const v1Key, v2Key = "headroom.dev/hpa-scale", "v2.headroom.dev/hpa-scale"

func annotate(t *testing.T, ns string, changes ...string) {
	t.Helper()
	kubectl(t, "annotate --overwrite deployment web -n "+ns, changes...)
}

func TestAnnotations(t *testing.T) {
	ns, intent, _ := service(t)
	state := bounds + " {.status.source} " + conditionOf("AnnotationsValid")
	annotate(t, ns, v1Key+`={"min":4,"max":20}`)
	expect(t, intent, state+" {.status.history[0].manager}{.spec}", "4..20 Annotation True Valid kubectl-annotate")
	annotate(t, ns, v2Key+`={"max":30}`)
	expect(t, intent, state, "2..30 Annotation False ShadowedAnnotation")

	annotate(t, ns, v1Key+"-", v2Key+`={"max":"lots"}`, "headroom.dev/hpa-scal=x")
	expect(t, intent, state+" "+conditionOf("Applied"), "2..30 Annotation False InvalidAnnotation False InvalidAnnotation")
	expectEvent(t, ns, "Warning InvalidAnnotation "+v2Key+" is not valid: max must be a whole number")
	expectEvent(t, ns, "Warning UnknownAnnotation headroom.dev/hpa-scal")
	mentions(t, kubectl(t, "headroom annotations"), ns+" Deployment/web Invalid", ns+" Deployment/web Unknown")

	annotate(t, ns, v2Key+`={"max":30,"expiresAt":"2020-01-01T00:00:00Z"}`, "headroom.dev/hpa-scal-")
	expect(t, intent, state+" "+conditionOf("Applied"), "2..10 Annotation True Valid False Expired")
	mentions(t, kubectl(t, "headroom annotations -o yaml -n "+ns), "problem: Stale")

	annotate(t, ns, v2Key+`={"max":30}`)
	mentions(t, declare(t, ns, "web", "{maxReplicas: 40}"), "the declared ScaleIntent wins")
	expect(t, intent, state, "2..40 Declared False ShadowedAnnotation")
	kubectl(t, "delete intent web -n "+ns)
	expect(t, intent, state+" "+baseline, "2..30 Annotation True Valid 2..10")

	annotate(t, ns, v2Key+"-")
	expect(t, intent, state+baseline, "2..30 HPA  ..")
}

func TestAnnotationPrefix(t *testing.T) {
	useFlags(t, "--annotation-prefix=kb.example.com")
	ns, intent, _ := service(t)
	annotate(t, ns, v1Key+`={"max":20}`, `kb.example.com/hpa-scale={"max":30}`)
	expect(t, intent, bounds+" "+conditionOf("AnnotationsValid"), "2..30 True Valid")
}

func tryAnnotating(t *testing.T, ns, value string, flags ...string) func() error {
	return func() error {
		_, err := cluster.Kubectl(t.Context(), "", append(flags, "annotate", "--overwrite", "--dry-run=server", "deployment", "web", "-n", ns, v1Key+"="+value)...)
		return err
	}
}

func shipped(t *testing.T, path string) string {
	t.Helper()
	manifest, err := os.ReadFile(filepath.Join(cluster.Root, "artifacts", path))
	check(t, err)
	return string(manifest)
}

func TestWebhookGoesOffWithItsController(t *testing.T) {
	ns, intent, _ := service(t)
	annotate(t, ns, v1Key+"=broken")
	ca, err := os.ReadFile(cluster.Direct().CAFile)
	check(t, err)
	apply(t, strings.Replace(shipped(t, "optional/annotation-webhook.yaml"), "port: 443}",
		fmt.Sprintf("port: %d}\n      caBundle: %s", cluster.Port(), base64.StdEncoding.EncodeToString(ca)), 1))
	expectRefusal(t, "must be at least 1", tryAnnotating(t, ns, `{"max":0}`))
	check(t, tryAnnotating(t, ns, `{"max":1}`)())
	mentions(t, kubectl(t, "label deployment web rolled=out -n "+ns), "Warning: "+v1Key+" is not valid")

	useFlags(t, "--controllers=*,-scaleintent")
	check(t, tryAnnotating(t, ns, `{"max":0}`)())
	declare(t, ns, "web", "{maxReplicas: 20}")
	expect(t, intent, bounds+" "+conditionOf("Applied"), "2..10 False ControllerDisabled")
}

func TestAnnotationPolicy(t *testing.T) {
	ns, _, _ := service(t)
	kubectl(t, "create role deployer --verb=get,list,patch --resource=deployments -n "+ns)
	kubectl(t, "create rolebinding deployer --role=deployer --user=deployer -n "+ns)
	grant(t, "dev", "edit", ns)
	apply(t, shipped(t, "optional/annotation-policy.yaml"))
	expectRefusal(t, "right to update scaleintents", tryAnnotating(t, ns, `{"max":20}`, "--as=deployer"))
	check(t, tryAnnotating(t, ns, `{"max":20}`, "--as=dev")())
	kubectl(t, "annotate deployment web other=fine --as=deployer -n "+ns)
}

func TestCustomServer(t *testing.T) {
	program, err := cluster.Program(t.Context(), "examples/custom-server")
	check(t, err)
	stock := cluster.Headroom
	cluster.Headroom = program
	useFlags(t, "--cluster-cidr=10.0.0.0/22", "--range-alarm-below=5")
	defer func() { cluster.Headroom = stock }()
	expectEvent(t, "default", "Warning RunningOut Only 4 more nodes")

	ns, intent, _ := service(t)
	declare(t, ns, "web", "{maxReplicas: 20}")
	expect(t, intent, conditionOf("Applied"), "False ControllerDisabled")
}
