// Package install tests what is shipped: the manifests, the chart, the image and the archives.
package install

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// shell runs a script at the top of the source tree, and returns its output.
func shell(t *testing.T, script string, env ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	command.Dir, command.Env, command.Stderr = "../..", append(os.Environ(), env...), t.Output()
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return strings.TrimSpace(string(out))
}

// objects reads manifests, by kind and name. Helm makes the release's namespace itself.
func objects(manifests string) map[string]*unstructured.Unstructured {
	all := map[string]*unstructured.Unstructured{}
	for document := range strings.SplitSeq("\n"+manifests, "\n---") {
		object := &unstructured.Unstructured{}
		must(0, yaml.Unmarshal([]byte(document), &object.Object))
		if object.Object != nil && (object.GetKind() != "Namespace" || object.GetName() != harness.Namespace) {
			all[object.GetKind()+"/"+object.GetName()] = object
		}
	}
	return all
}

// exampleAnswer is a line of the overview of examples/snapshot.json.
const exampleAnswer = "pool frontend: 90% full"

func TestGoInstall(t *testing.T) {
	// It installs the last commit. Its dependencies come from the module cache.
	bin := t.TempDir()
	got := shell(t, `root=$PWD; cd "$GOBIN"
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$root.insteadOf" GIT_CONFIG_VALUE_0=https://github.com/headroom-dev/headroom
export GOPROXY=file://$(go env GOMODCACHE)/cache/download GONOPROXY=github.com/headroom-dev GOSUMDB=off CGO_ENABLED=0
go install github.com/headroom-dev/headroom/cmd/kubectl-headroom@$(git -C "$root" rev-parse HEAD)
./kubectl-headroom --snapshot "$root/examples/snapshot.json"; ./kubectl-headroom --version`, "GOBIN="+bin)
	if !strings.Contains(got, exampleAnswer) || !strings.Contains(got, "version v") {
		t.Errorf("the installed plugin says %q", got)
	}
}

func TestDist(t *testing.T) {
	got := shell(t, `root=$PWD; make -s dist VERSION=v1.2.3 >/dev/null; cd _output/dist
grep -q "$(sha256sum <headroom_v1.2.3_*.tar.gz | cut -d' ' -f1)" headroom.yaml
tar -C "$DIR" -xf headroom_v1.2.3_*.tar.gz; cd "$DIR"
./kubectl-headroom --snapshot "$root/examples/snapshot.json"; ./kubectl-headroom --version`, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "DIR="+t.TempDir())
	if !strings.Contains(got, exampleAnswer) || !strings.HasSuffix(got, "version v1.2.3") {
		t.Errorf("the archived plugin says %q", got)
	}
}

// installation is a control plane with Headroom's manifests or chart in it.
type installation struct {
	*harness.Cluster
	t *testing.T
}

// install runs the image's own binary, with the arguments and RBAC of some manifests. edits may change the installed objects before it starts.
func install(t *testing.T, dir string, edits ...func(installation)) installation {
	if runtime.GOOS != "linux" {
		t.Skip("the image's binary is for Linux")
	}
	cluster, err := harness.Start(t.Context(), must(harness.Build(t.Context())), t.TempDir())
	t.Cleanup(cluster.Stop)
	must(0, err)
	i := installation{cluster, t}
	i.kubectl("delete clusterrolebinding headroom:scale-intent-controller headroom:node-pool-controller")

	// The APIService would send the host to a ClusterIP, so it and its Service are only checked, and the harness's own are used.
	if out := i.kubectl("apply --dry-run=server -k artifacts/" + dir); strings.Contains(out, "PodSecurity") {
		t.Errorf("the pod is not restricted: %s", out)
	}
	all := objects(i.kubectl("kustomize artifacts/" + dir))
	for name, object := range all {
		if !strings.HasPrefix(name, "APIService/") && !strings.HasPrefix(name, "Service/") {
			must(cluster.Kubectl(t.Context(), string(must(object.MarshalJSON())), "apply", "-f", "-"))
		}
	}
	shell(t, `make -s image; cd "$DIR"; tar -xf "$OLDPWD/_output/image.tar"; tar -xf "blobs/sha256/$(ls -S blobs/sha256 | head -1)"`, "DIR="+cluster.Dir)
	// With runAsNonRoot and no runAsUser, the kubelet starts only an image whose user is a number other than 0.
	shell(t, `grep -q '"User":"65532:65532"' "$DIR"/blobs/sha256/*`, "DIR="+cluster.Dir)
	must(0, cluster.Register(t.Context(), nil))
	for _, edit := range edits {
		edit(i)
	}
	i.serve(filepath.Join(cluster.Dir, "apiserver"))

	must(0, cluster.Create(t.Context(), fixture.Node("n", "agentpool=web,rack=r7"), fixture.HPA("default", "web", "Deployment/web", 2, 10),
		fixture.HPA("default", "api", "Deployment/api", 1, 2), fixture.Deployment("default", "api", 1, "", "")))
	i.kubectl(`annotate deployment api headroom.dev/hpa-scale={"max":4}`)
	must(cluster.Kubectl(t.Context(), `
{apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: web}, spec: {labels: {rack: any}}}
---
{apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {name: web}, spec: {maxReplicas: 20}}`, "apply", "-f", "-"))
	return i
}

// serve runs a server with the Deployment's arguments, but on loopback, and waits until it answers through the aggregator.
func (i installation) serve(program string) *harness.Process {
	args := strings.NewReplacer("$(POD_IP)", "127.0.0.1", "$(POD_NAMESPACE)", harness.Namespace).Replace(
		i.kubectl("get deployment headroom -n headroom-system -o jsonpath={.spec.template.spec.containers[0].args[*]}"))
	built := i.Headroom
	i.Headroom = program
	server := must(i.SpawnReplica(i.Port(), strings.Fields(args)...))
	i.Headroom = built
	i.t.Cleanup(func() {
		if i.t.Failed() {
			i.t.Log(server.Log())
		}
	})
	must(0, i.AwaitServed(i.t.Context(), server))
	return server
}

func (i installation) kubectl(line string) string {
	return must(i.Kubectl(i.t.Context(), "", strings.Fields(line)...))
}

// expect waits until a kubectl command prints want.
func (i installation) expect(line, want string) {
	i.t.Helper()
	i.await(line, want, func(got string) bool { return strings.TrimSpace(got) == want })
}

// expectPart waits until a kubectl command prints want, among other things.
func (i installation) expectPart(line, want string) {
	i.t.Helper()
	i.await(line, want, func(got string) bool { return strings.Contains(got, want) })
}

func (i installation) await(line, want string, matches func(string) bool) {
	i.t.Helper()
	var got string
	err := wait.PollUntilContextTimeout(i.t.Context(), 250*time.Millisecond, 3*time.Minute, true, func(context.Context) (bool, error) {
		got, _ = i.Kubectl(i.t.Context(), "", strings.Fields(line)...)
		return matches(got), nil
	})
	if err != nil {
		i.t.Fatalf("kubectl %s gives %q, want %q", line, got, want)
	}
}

const state = "get hpa,nodes -o jsonpath={.items[*].spec.maxReplicas}/{.items[*].metadata.labels.rack}"

// balancedService has the finalizer from some earlier cloud controller manager.
const balancedService = `{apiVersion: v1, kind: Service, metadata: {name: front, finalizers: [service.kubernetes.io/load-balancer-cleanup]},
  spec: {type: LoadBalancer, ports: [{port: 80}]}}`

func TestInstallAndUninstall(t *testing.T) {
	i := install(t, "deploy")
	i.expect(state, "4 20/any")
	// An event picks only the workloads that exist.
	must(0, i.Create(t.Context(), fixture.Deployment("default", "web", 2, "", "")))
	must(i.Kubectl(t.Context(), `{apiVersion: headroom.dev/v1alpha1, kind: ScaleEvent, metadata: {name: sale},
  spec: {selector: {}, end: "2100-01-01T00:00:00Z", maxReplicas: "200%"}}`, "apply", "-f", "-"))
	i.expect(state, "8 40/any")

	i.kubectl("apply -f artifacts/rbac/static-pod-workers.yaml -f artifacts/examples/staticpodset.yaml")

	// No autoscaler runs, so this drain stays under way.
	i.kubectl("annotate node n headroom.dev/draining=true")
	if out, err := i.Kubectl(t.Context(), "", "headroom", "uninstall", "--timeout=3s"); err == nil || !strings.Contains(out, "nodes/n") {
		t.Fatalf("uninstall did not wait for the drain: %s", out)
	}
	i.kubectl("annotate node n headroom.dev/draining-")

	// Headroom runs no service-lb-controller, so this finalizer is another manager's.
	must(i.Kubectl(t.Context(), balancedService, "apply", "-f", "-"))

	out := i.kubectl("headroom uninstall")
	if first := strings.Index(out, "Deleting "); !strings.HasPrefix(out[max(first, 0):], "Deleting apiservices/") {
		t.Errorf("the APIService did not go first:\n%s", out)
	}
	i.expect(state, "2 10/r7")
	i.expect("get configmaps -A -l headroom.dev/record=staticpodset -o name", "")
	if !strings.Contains(out, "Deleting namespaces/headroom-system-workers") {
		t.Errorf("the workers' namespace is left:\n%s", out)
	}
	if left := i.kubectl("get apiservices,clusterroles,clusterrolebindings,roles,rolebindings,deployments,resourcequotas,secrets -A -o name"); strings.Contains(left, "headroom") {
		t.Errorf("something is left:\n%s", left)
	}
}

func TestUninstallThatLeavesFinalizersTakesForce(t *testing.T) {
	i := install(t, "deploy", func(i installation) {
		must(0, i.Grant(t.Context(), "service-lb-controller"))
		const addArg = `{"op":"add","path":"/spec/template/spec/containers/0/args/-","value":`
		i.kubectl(`patch deployment headroom -n headroom-system --type=json -p [` + addArg + `"--controllers=service"},` + addArg + `"--cloud-provider=simulated"}]`)
	})
	must(i.Kubectl(t.Context(), balancedService, "apply", "-f", "-"))
	i.expect("get service front -o jsonpath={.status.loadBalancer.ingress[0].ip}", "198.19.0.1")
	i.expect(state, "4 20/any")

	if out, err := i.Kubectl(t.Context(), "", "headroom", "uninstall", "--timeout=3s"); err == nil || !strings.Contains(out, "default/front\n") {
		t.Fatalf("uninstall did not refuse: %s", out)
	}
	if out := i.kubectl("headroom uninstall --force --timeout=2m"); !strings.Contains(out, "default/front\n") || strings.Contains(out, "still to be restored") {
		t.Errorf("uninstall did not name the Service, or waited for it: %s", out)
	}
	i.expect(state, "2 10/r7")
}

func TestReadOnlyMode(t *testing.T) {
	i := install(t, "read-only")
	i.expect(`get intent web -o jsonpath={.status.conditions[?(@.type=="Applied")].reason}`, "ControllerDisabled")
	i.expect(state, "2 10/r7")
	for _, resource := range []string{"nodes", "pods", "horizontalpodautoscalers"} {
		for _, verb := range []string{"create", "update", "patch", "delete"} {
			i.expect("auth can-i -A "+verb+" "+resource+" --as=system:serviceaccount:headroom-system:headroom", "no")
		}
	}
}
