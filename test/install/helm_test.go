package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
)

// TestHelm runs the real Helm against a control plane that limits priority classes as GKE does.
// kwok plays the release's pods, while the server itself runs beside the control plane.
func TestHelm(t *testing.T) {
	needHelm(t)
	old := baseline(t)
	cluster, err := harness.StartEmpty(t.Context(), must(harness.Build(t.Context())), t.TempDir(),
		"--admission-control-config-file="+must(filepath.Abs("testdata/limited-priority.yaml")))
	t.Cleanup(cluster.Stop)
	must(0, err)
	must(0, cluster.StartWorkers())
	must(0, cluster.Create(t.Context(), fixture.Node("a", "agentpool=web", fixture.Simulated), fixture.Node("b", "agentpool=web", fixture.Simulated)))
	i := installation{cluster, t}

	t.Log("Without the quota no pod is made, and doctor says why. With it they are.")
	i.release("install", chart, "--create-namespace", "--set=resourceQuota.enabled=false")
	i.expectPart("headroom doctor", "insufficient quota to match these scopes")
	i.expectPart("headroom doctor", "set resourceQuota.enabled=true")
	i.expect("get pods -n headroom-system -o name", "")
	i.release("upgrade", chart, "--reset-values")
	i.awaitRollout()
	must(0, cluster.IssueToken(t.Context()))
	server := i.serve(cluster.Headroom)
	i.expect("get pools -o name", "nodepool.headroom.dev/web")
	i.kubectl("headroom doctor")

	t.Log("With hostNetwork, a rollout ends although every node has a replica on the port.")
	i.release("upgrade", chart, "--set=hostNetwork=true")
	i.awaitRollout()
	i.release("upgrade", chart, "--reuse-values", "--set=podAnnotations.round=2")
	i.awaitRollout()
	i.release("upgrade", chart, "--reuse-values", "--set=replicas=3")
	i.expectPart("headroom doctor", "with hostNetwork each needs its own")

	t.Log("Once it is uninstalled, namespaces can be deleted, its own included.")
	server.Kill()
	i.uninstallRelease()

	t.Log("The baseline release stores some declarations.")
	oldProgram := filepath.Join(old, "_output", "bin", "apiserver")
	shell(t, `go -C "$DIR" build -buildvcs=false -ldflags='-s -w' -o "$PROGRAM" ./cmd/apiserver`, "DIR="+old, "PROGRAM="+oldProgram, "CGO_ENABLED=0")
	i.release("install", filepath.Join(old, "artifacts/chart"), "--create-namespace", "--set=args={--cluster-cidr=10.244.0.0/16}")
	must(0, cluster.IssueToken(t.Context()))
	server = i.serve(oldProgram)
	must(0, cluster.Create(t.Context(), fixture.HPA("default", "web", "Deployment/web", 2, 10)))
	i.kubectl("apply -f test/install/testdata/declarations.yaml")
	const effects = "get hpa,nodes -o jsonpath={.items[*].spec.maxReplicas}/{.items[*].metadata.labels.tier}"
	i.expect(effects, "20/gold gold")
	i.expect("get intent web -o jsonpath={.status.baseline.maxReplicas}", "10")
	before := i.declarations()
	server.Stop()

	t.Log("With that release's roles this one runs, answers what it can, and names the rights that it lacks.")
	server = i.serve(cluster.Headroom)
	must(0, cluster.Create(t.Context(), fixture.Deployment("default", "plain", 0, "cpu=1", ""), fixture.HPA("default", "plain", "Deployment/plain", 1, 9),
		fixture.HPA("default", "stored", "Deployment/stored", 1, 2), fixture.Deployment("default", "stored", 0, "cpu=1", "", func(d *appsv1.Deployment) {
			d.Spec.Template.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
		})))
	i.expect("get intent plain -o jsonpath={.status.fit.verdict}", "FitsWithGrowth")
	i.expect("get intent stored -o jsonpath={.status.fit.verdict}", "Unknown")
	i.expectPart("headroom why intent stored", "needs the right to list persistentvolumeclaims")
	for _, right := range []string{"persistentvolumes", "resourceslices.resource.k8s.io"} {
		i.expectPart("headroom doctor", "needs the right to list "+right)
	}
	i.kubectl("delete hpa,deployment plain stored")
	server.Stop()

	t.Log("After an upgrade its pods start, and the declarations are whole and can be undone.")
	i.release("upgrade", chart, "--reuse-values")
	i.awaitRollout()
	i.expect("get deployment headroom -n headroom-system -o jsonpath={..runAsUser}/{..runAsNonRoot}/{..containerPort}", "/true/10250")
	server = i.serve(cluster.Headroom)
	if diff := cmp.Diff(before, i.declarations()); diff != "" || len(before) != 3 {
		t.Errorf("%d declarations were stored; -before +after:\n%s", len(before), diff)
	}
	i.expect("get ipamrange default -o jsonpath={.status.families[0].cidr}", "10.244.0.0/16")
	i.kubectl("delete --wait=false -f test/install/testdata/declarations.yaml")
	i.expect(effects, "10/")
	server.Kill()
	i.uninstallRelease()
}

func (i installation) helm(args ...string) string {
	i.t.Helper()
	command := exec.CommandContext(i.t.Context(), "helm", append(args, "--namespace="+harness.Namespace, "--kubeconfig="+i.Kubeconfig)...)
	// None of the user's own settings, which could name another cluster.
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + i.Dir, "HELM_PLUGINS=" + must(filepath.Abs("testdata/plugins"))}
	command.Stderr = i.t.Output()
	out, err := command.Output()
	if err != nil {
		i.t.Fatalf("%s: %v", command, err)
	}
	return string(out)
}

// release installs or upgrades a chart, with its APIService pointed at loopback. It makes sure of that first.
func (i installation) release(verb, dir string, flags ...string) {
	i.t.Helper()
	args := []string{"headroom", dir, "--post-renderer=loopback",
		"--post-renderer-args=" + i.Kubernetes("kubectl"), "--post-renderer-args=" + strconv.Itoa(i.Port())}
	rendered := i.helm(slices.Concat([]string{"template", "--kube-version=1.34.0"}, args)...)
	if got := field(rendered, "Service.spec"); got != `{"externalName":"localhost","type":"ExternalName"}` {
		i.t.Fatalf("the Service does not lead to loopback: %s", got)
	}
	i.helm(slices.Concat([]string{verb}, args, flags)...)
}

func (i installation) awaitRollout() {
	i.t.Helper()
	i.expectPart("rollout status deployment/headroom -n headroom-system --watch=false", "successfully rolled out")
}

func (i installation) uninstallRelease() {
	i.t.Helper()
	i.helm("uninstall", "headroom")
	if left := i.kubectl("get apiservices,clusterroles,clusterrolebindings,roles,rolebindings,resourcequotas -A -o name"); strings.Contains(left, "headroom") {
		i.t.Errorf("something is left:\n%s", left)
	}
	i.kubectl("delete namespace headroom-system --timeout=3m")
}

// declarations returns, for each of those in the test data, all that is stored of it.
func (i installation) declarations() []string {
	const stored = `{range .items[*]}{.kind}{.metadata.name}{.metadata.uid}{.metadata.creationTimestamp}{.metadata.generation}` +
		`{.metadata.labels}{.metadata.annotations}{.metadata.managedFields}{.spec}{"\n"}{end}`
	out := must(i.Kubectl(i.t.Context(), "", "get", "pools,ipamranges,intents", "--selector=kept=yes", "--show-managed-fields", "--output=jsonpath="+stored))
	return slices.Collect(strings.Lines(out))
}
