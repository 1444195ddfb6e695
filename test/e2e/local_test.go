package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// localCluster makes two pools, of which one is declared, and a workload with a raised HPA that a quota holds back.
func localCluster(t *testing.T) (ns string) {
	t.Helper()
	ns = namespace(t)
	web := fixture.Deployment(ns, "web", 0, "cpu=1", in(ns))
	create(t, web, fixture.HPA(ns, "web", "Deployment/web", 1, 4),
		fixture.Node("a", in(ns), fixture.PodCIDRs("10.244.1.0/24")), fixture.Node("b", in(ns), fixture.Allocatable("cpu=16"), fixture.PodCIDRs("10.244.2.0/24")),
		fixture.Node("c", "site=edge", fixture.Cordoned),
		fixture.Pod(ns, "running", "a", "cpu=1500m", fixture.Addresses("10.244.1.2")), fixture.Pod(ns, "finished", "a", "cpu=2", fixture.Phase(corev1.PodSucceeded)),
		fixture.Pod("kube-system", "agent", "b", "cpu=100m"),
		fixture.ConfigMap("kubeadm-config", "ClusterConfiguration", "networking: {podSubnet: 10.244.0.0/20}"),
		&corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "q"}, Spec: corev1.ResourceQuotaSpec{Hard: fixture.Resources("requests.cpu=6")}})
	apply(t, "{apiVersion: headroom.dev/v1alpha1, kind: NodePool, metadata: {name: edge}, spec: {maxSize: 3, nodeSelector: {matchLabels: {site: edge}}}}")
	apply(t, "{apiVersion: headroom.dev/v1alpha1, kind: ScaleIntent, metadata: {name: web, namespace: "+ns+"}, spec: {maxReplicas: 9}}")
	expect(t, "intent/"+ns+"/web", "{.status.baseline.maxReplicas} {.status.fit.replicasNow} {.status.fit.limitedBy}", "4 4 ResourceQuota")
	return ns
}

// localAnswers returns what every command that reads says, from one source.
func localAnswers(t *testing.T, ns, source string) (string, error) {
	t.Helper()
	var all strings.Builder
	for _, command := range []string{"get pools", "get ipam", "get ipamranges", "get intents -A", "get nodes", "fit --all-at-max",
		"why node a", "why pod running -n " + ns, "history web -n " + ns, "annotations", "export"} {
		out, runErr := cluster.Kubectl(t.Context(), "", strings.Fields("headroom "+command+" -o json "+source)...)
		var answer any
		if err := json.NewDecoder(strings.NewReader(out)).Decode(&answer); err != nil {
			return "", fmt.Errorf("%s %s: %w, after %w", command, source, err, runErr)
		}
		text, err := json.MarshalIndent(localComparable(answer), "", " ")
		check(t, err)
		fmt.Fprintf(&all, "%s\n%s\n", command, text)
	}
	return all.String(), nil
}

// localComparable removes the fields that only a server which was there at the time can know.
func localComparable(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			value[key] = localComparable(inner)
			if slices.Contains([]string{"lastTransitionTime", "creationTimestamp", "uid", "resourceVersion", "managedFields", "annotations"}, key) {
				delete(value, key)
			}
		}
	case []any:
		for i := range value {
			value[i] = localComparable(value[i])
		}
	}
	return value
}

// localDump saves a command's output, and then that of the commands which the plugin says are missing.
func localDump(t *testing.T, path, command string) {
	t.Helper()
	for range 3 {
		shell := exec.CommandContext(t.Context(), "sh", "-ec", "{ "+command+"; } >> "+path)
		shell.Env = []string{"KUBECONFIG=" + cluster.Kubeconfig, "HOME=" + cluster.Dir, "PATH=" + filepath.Dir(cluster.Kubernetes("kubectl"))}
		if out, err := shell.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", command, err, out)
		}
		var incomplete bool
		_, command, incomplete = strings.Cut(strings.TrimSpace(kubectl(t, "headroom get pools --snapshot "+path)), "or add the output of: ")
		if !incomplete {
			return
		}
	}
	t.Fatalf("%s still lacks the output of %s", path, command)
}

func TestServerLocalAndSnapshotsAgree(t *testing.T) {
	ns, dir := localCluster(t), t.TempDir()
	// cluster-info dump has the host fetch logs from each node's address.
	if addresses := kubectl(t, "get nodes -o jsonpath={.items[*].status.addresses}"); addresses != "" {
		t.Fatalf("a node has an address: %s", addresses)
	}
	own, got, dumped := filepath.Join(dir, "own.json"), filepath.Join(dir, "get.yaml"), filepath.Join(dir, "dump.txt")
	eventually(t, func() error {
		want, err := localAnswers(t, ns, "")
		if err != nil {
			return err
		}
		mentions(t, want, `"limitedBy": "ResourceQuota"`, `"cpu": "1600m"`, `"nodesLeft": 14`, `"reason": "Declared"`, `"maxSize": 3`)
		kubectl(t, "headroom snapshot "+own)
		check(t, os.RemoveAll(got))
		check(t, os.RemoveAll(dumped))
		localDump(t, got, "kubectl get nodes,pods,deploy,hpa -A -o yaml")
		localDump(t, dumped, "kubectl cluster-info dump --all-namespaces")
		for _, source := range []string{"--local", "--snapshot " + own, "--snapshot " + got, "--snapshot " + dumped} {
			answers, err := localAnswers(t, ns, source)
			if err != nil {
				return err
			}
			if diff := cmp.Diff(want, answers); diff != "" {
				return fmt.Errorf("%s differs from the server:\n%s", source, diff)
			}
		}
		return nil
	})

	// Without --all-namespaces, the pods in the folder are not all that the nodes hold.
	kubectl(t, "cluster-info dump -o yaml --output-directory "+filepath.Join(dir, "folder"))
	mentions(t, kubectl(t, "headroom --snapshot "+filepath.Join(dir, "folder")), ns+" 2 <unknown> <unknown>", "--all-namespaces")
}

func TestForbiddenInputIsUnknownAndNamed(t *testing.T) {
	ns := localCluster(t)
	const right = "list resourcequotas in all namespaces"
	roles := cluster.Kube.RbacV1().ClusterRoles()
	role, err := roles.Get(t.Context(), "headroom:server", metav1.GetOptions{})
	check(t, err)
	setRules := func(rules []rbacv1.PolicyRule) {
		encoded, err := json.Marshal(map[string]any{"rules": rules})
		check(t, err)
		kubectl(t, "patch clusterrole headroom:server --type=merge -p", string(encoded))
	}
	reduced := role.DeepCopy().Rules
	for i := range reduced {
		reduced[i].Resources = slices.DeleteFunc(reduced[i].Resources, func(resource string) bool { return resource == "resourcequotas" })
	}

	// An open watch outlasts its right, so it takes a restart to lose it.
	logged := len(server.Log())
	t.Cleanup(func() { setRules(role.Rules) })
	restart(t, func() {
		mentions(t, kubectl(t, "headroom why intent web -n "+ns), "computed locally", "4 of 9 fit")
		setRules(reduced)
	})
	expect(t, "intent/"+ns+"/web", "{.status.fit.verdict}", "Unknown")
	mentions(t, read(t, "intent/"+ns+"/web", messageOf("MaxReplicasFit")), right)
	const account = " --as=system:serviceaccount:headroom-system:headroom"
	mentions(t, gate(t, 3, "", "--all-at-max --local -n "+ns+account), "Verdict: Unknown", right)

	setRules(role.Rules)
	expect(t, "intent/"+ns+"/web", "{.status.fit.limitedBy}", "ResourceQuota")
	logsOfHostRestarts = append(logsOfHostRestarts, server.Log()[logged:])

	// Someone who can see one namespace gets its intents, with their declarations, and no promise.
	grant(t, "tenant", "view", ns)
	mentions(t, kubectl(t, "headroom get intents --local --as=tenant -n "+ns), "web 1 9", "<unknown> Declared", "needs the right to list nodes")
}
