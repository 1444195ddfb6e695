package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// needHelm skips a test on a machine that has no Helm 4. In CI it fails it.
func needHelm(t *testing.T) {
	t.Helper()
	if version, _ := exec.CommandContext(t.Context(), "helm", "version", "--short").Output(); bytes.HasPrefix(version, []byte("v4.")) {
		return
	}
	if os.Getenv("CI") != "" {
		t.Fatal("Helm 4 is not installed")
	}
	t.Skip("Helm 4 is not installed")
}

// tryHelm runs a command line with none of the user's own settings, which could name another cluster.
func tryHelm(t *testing.T, ns, line string) (string, error) {
	command := exec.CommandContext(t.Context(), "helm", append(strings.Fields(line), "--namespace="+ns, "--kubeconfig="+cluster.Kubeconfig)...)
	var stderr bytes.Buffer
	command.Env, command.Stderr = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + cluster.Dir}, &stderr
	out, err := command.Output()
	if err != nil {
		err = fmt.Errorf("helm %s: %w: %s", line, err, &stderr)
	}
	return string(out), err
}

func helm(t *testing.T, ns, line string) string {
	t.Helper()
	out, err := tryHelm(t, ns, line)
	check(t, err)
	return out
}

// removeDeclarationsLast takes away what a release that failed has left outside its namespace.
func removeDeclarationsLast(t *testing.T) {
	t.Cleanup(func() { kubectl(t, "delete pools,ipamranges -l headroom.dev/declared") })
}

const helmWait = " --wait --timeout=1m"

func TestChartOfEveryKind(t *testing.T) {
	needHelm(t)
	removeDeclarationsLast(t)
	ns, intent, hpa := service(t)
	state := func(bounds, poolMax string) {
		t.Helper()
		expect(t, hpa, hpaBounds, bounds)
		expect(t, "pool/planned", "{.status.size.max}", poolMax)
		expect(t, "range/"+ns, "{.status.nodesLeft}", "256")
	}
	helm(t, ns, "install sale testdata/sale"+helmWait)
	state("4..20", "20")

	// A raise by hand goes beside the chart's intent, so it is in the way of no upgrade.
	mentions(t, exits(t, 0, "scale web --max 5x --for 1h -n "+ns), "Helm manages the intent sale-bounds")
	state("4..50", "20")
	mentions(t, exits(t, 0, "undo web --end -n "+ns), "the intent sale-bounds sets the bounds now")
	state("4..20", "20")
	mentions(t, exits(t, 1, "undo web --end -n "+ns), "which Helm manages")
	kubectl(t, "delete intent web -n "+ns)

	helm(t, ns, "upgrade sale testdata/sale --set=max=30,factor=300%"+helmWait)
	state("6..30", "30")
	helm(t, ns, "rollback sale 1"+helmWait)
	state("4..20", "20")

	manifests := helm(t, ns, "get manifest sale")
	helm(t, ns, "uninstall sale"+helmWait)
	for _, ref := range []string{"pool/planned", "range/" + ns, "intent/" + ns + "/sale-bounds", "scaleevent/" + ns + "/sale"} {
		equal(t, ref, read(t, ref, ""), gone)
	}
	expect(t, intent, bounds+" {.status.source}", "2..10 HPA")

	// The last two come back derived.
	manifests += "\n---\n" + intentYAML(ns, "web", "{maxReplicas: 11}") + "---\n" + poolYAML(ns, "{maxSize: 3}")
	for _, line := range []string{"apply", "delete --ignore-not-found", "delete --ignore-not-found"} {
		_, err := cluster.Kubectl(t.Context(), manifests, append(strings.Fields(line), "-n", ns, "-f", "-")...)
		check(t, err)
	}
	expect(t, hpa, hpaBounds, "2..10")
}

// These are the flags that docs/gitops.md names.
func TestChartWithALivePoolAndItsOwnHPA(t *testing.T) {
	needHelm(t)
	removeDeclarationsLast(t)
	ns := namespace(t)
	create(t, fixture.Node(ns, in(ns)), fixture.Deployment(ns, "web", 0, "cpu=10m", in(ns)))
	expect(t, "pool/"+ns, "{.status.nodes.total}", "1")
	node, hpa, release := "node/"+ns, "hpa/"+ns+"/web", " sale testdata/sale --set=ownHPA=true,pool="+ns+" --wait=hookOnly"

	_, err := tryHelm(t, ns, "install"+release)
	mentions(t, fmt.Sprint(err), "NodePool", "cannot be imported into the current release")
	helm(t, ns, "install"+release+" --take-ownership")
	expect(t, node, "{.metadata.labels.tier}", "gold")
	expect(t, hpa, hpaBounds, "4..20")

	_, err = tryHelm(t, ns, "upgrade"+release)
	mentions(t, fmt.Sprint(err), `conflicts with "headroom"`)
	helm(t, ns, "upgrade"+release+" --set=tier=silver,max=30 --force-conflicts")
	expect(t, node, "{.metadata.labels.tier}", "silver")
	expect(t, "intent/"+ns+"/sale-bounds", bounds+" "+baseline, "4..30 2..10")

	helm(t, ns, "uninstall sale --wait=hookOnly")
	expect(t, node, "{.metadata.labels.tier}", "")
	expect(t, "pool/"+ns, "{.status.nodes.total}{.spec}", "1")
}
