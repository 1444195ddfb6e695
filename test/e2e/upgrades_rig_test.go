package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/headroom-dev/headroom/internal/testing/fakekubelet"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

const upgradeWorkers = "headroom-system-workers"

// upgradeFlags grants the roles of both controllers, and returns the flags that turn them on under OpenYurt's names.
func upgradeFlags(t *testing.T) []string {
	check(t, cluster.Grant(t.Context(), "daemon-pod-updater-controller", "static-pod-set-controller", "static-pod-workers"))
	return []string{"--controllers=*,daemonpodupdater,yurtstaticset", "--static-pod-worker-image=" + fakekubelet.HeadroomImage}
}

// shops is some nodes whose kubelets the test plays, and a namespace for their pods. The nodes are named NAMESPACE-0 and so on.
type shops struct {
	*fakekubelet.Fleet
	t     *testing.T
	ns    string
	nodes []string
}

func openShops(t *testing.T, count int) *shops {
	s := &shops{Fleet: fakekubelet.New(cluster.Kube, cluster.Headroom, t.TempDir()), t: t, ns: namespace(t)}
	t.Cleanup(s.sweep)
	for i := range count {
		node := fmt.Sprint(s.ns, "-", i)
		s.nodes = append(s.nodes, node)
		create(t, fixture.Node(node, "shop="+s.ns))
		check(t, os.MkdirAll(s.Dir(node), 0o755))
		s.Connect(node, true)
	}
	var running sync.WaitGroup
	running.Go(func() { s.Run(t.Context(), func(err error) { t.Log("kubelet:", err) }) })
	t.Cleanup(running.Wait)
	return s
}

// sweep removes what the kubelets leave, once their nodes are gone.
func (s *shops) sweep() {
	for _, node := range s.nodes {
		remove(s.t, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: node}})
	}
	for _, ns := range []string{s.ns, upgradeWorkers} {
		check(s.t, cluster.Kube.CoreV1().Pods(ns).DeleteCollection(context.Background(), metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}, metav1.ListOptions{}))
	}
}

// setOnline does what the kubelet and the node lifecycle controller would.
func (s *shops) setOnline(i int, online bool) {
	s.t.Helper()
	s.Connect(s.nodes[i], online)
	status := map[bool]string{true: "True", false: "Unknown"}[online]
	patch(s.t, "node/"+s.nodes[i], fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","status":%q,"lastTransitionTime":%q}]}}`, status, time.Now().UTC().Format(time.RFC3339)), "status")
}

// runDaemon makes the DaemonSet "till" at the tag v1, and waits for its pods.
func (s *shops) runDaemon(strategy, budget string) {
	s.t.Helper()
	template := fixture.Template("till", "", "shop="+s.ns)
	template.Spec.Containers[0].Image = "example.invalid/till:v1"
	create(s.t, &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.ns, Name: "till",
			Annotations: map[string]string{"apps.openyurt.io/update-strategy": strategy, "apps.openyurt.io/max-unavailable": budget}},
		Spec: appsv1.DaemonSetSpec{Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: template,
			UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType}},
	})
	s.expectTags("till", strings.TrimSpace(strings.Repeat("v1 ", len(s.nodes))))
}

func (s *shops) releaseDaemon(tag string) {
	s.t.Helper()
	kubectl(s.t, "set image daemonset/till app=example.invalid/till:"+tag+" -n "+s.ns)
}

// firstManifest is the file that the nodes come with.
func (s *shops) firstManifest() string {
	return "# Written by hand.\n{apiVersion: v1, kind: Pod, metadata: {name: proxy, namespace: " + s.ns + ", labels: {app: proxy}}, " +
		"spec: {containers: [{name: app, image: 'example.invalid/proxy:v1'}]}}\n"
}

func (s *shops) manifestPath(i int) string { return filepath.Join(s.Dir(s.nodes[i]), "10-site.yml") }

// runStaticPod gives each node the static pod "proxy" at the tag v1, in a file of another name.
func (s *shops) runStaticPod() {
	s.t.Helper()
	for i, node := range s.nodes {
		staged := filepath.Join(s.Dir(node), ".staged")
		check(s.t, os.WriteFile(staged, []byte(s.firstManifest()), 0o600))
		check(s.t, os.Rename(staged, s.manifestPath(i)))
	}
	s.expectTags("proxy", strings.TrimSpace(strings.Repeat("v1 ", len(s.nodes))))
}

// manifest returns the first node's file.
func (s *shops) manifest() string {
	s.t.Helper()
	content, err := os.ReadFile(s.manifestPath(0))
	check(s.t, err)
	return string(content)
}

// staticSet returns a StaticPodSet for that pod, named after the namespace. spec holds more of its fields.
func (s *shops) staticSet(tag, spec string) string {
	return fmt.Sprintf(`{apiVersion: headroom.dev/v1alpha1, kind: StaticPodSet, metadata: {name: %[1]s}, spec: {minReadySeconds: 0, %[3]s,
  template: {metadata: {name: proxy, namespace: %[1]s, labels: {app: proxy}},
    spec: {containers: [{name: app, image: "example.invalid/proxy:%[2]s", args: ["$(HOME) $$"]}]}}}}`, s.ns, tag, spec)
}

func (s *shops) setRef() string { return "staticpodset/" + s.ns }

// tags lists, for each node, the tag of an app's pod. A "?" follows that of one which is not ready.
func (s *shops) tags(app string) (string, error) {
	pods, err := cluster.Kube.CoreV1().Pods(s.ns).List(context.Background(), metav1.ListOptions{LabelSelector: "app=" + app})
	if err != nil {
		return "", err
	}
	tags := make([]string, len(s.nodes))
	for _, pod := range pods.Items {
		if i := slices.Index(s.nodes, pod.Spec.NodeName); i >= 0 {
			if _, tags[i], _ = strings.Cut(pod.Spec.Containers[0].Image, ":"); !servesShop(&pod) {
				tags[i] += "?"
			}
		}
	}
	return strings.Join(tags, " "), nil
}

func servesShop(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (s *shops) expectTags(app, want string) {
	s.t.Helper()
	eventually(s.t, func() error {
		got, err := s.tags(app)
		if err == nil && got != want {
			err = fmt.Errorf("the pods of %s are %q, want %q", app, got, want)
		}
		return err
	})
}

// watchOutage follows every change to an app's pods, which must all be ready now. The result returns the most nodes that lacked a ready one at once.
func (s *shops) watchOutage(app string) (worst func() int) {
	s.t.Helper()
	pods, options := cluster.Kube.CoreV1().Pods(s.ns), metav1.ListOptions{LabelSelector: "app=" + app}
	list, err := pods.List(s.t.Context(), options)
	check(s.t, err)
	serving := sets.New[string]()
	for _, pod := range list.Items {
		serving.Insert(string(pod.UID))
	}
	options.ResourceVersion = list.ResourceVersion
	changes, err := pods.Watch(s.t.Context(), options)
	check(s.t, err)
	var most int
	var watching sync.WaitGroup
	watching.Go(func() {
		for change := range changes.ResultChan() {
			if pod, ok := change.Object.(*corev1.Pod); ok {
				if serving.Delete(string(pod.UID)); change.Type != watch.Deleted && servesShop(pod) {
					serving.Insert(string(pod.UID))
				}
				most = max(most, len(s.nodes)-len(serving))
			}
		}
	})
	return func() int {
		changes.Stop()
		watching.Wait()
		return most
	}
}

// expectOutput waits until a kubectl command, in the shops' namespace, prints some phrases.
func (s *shops) expectOutput(line string, phrases ...string) {
	s.t.Helper()
	eventually(s.t, func() error {
		out, _ := cluster.Kubectl(s.t.Context(), "", strings.Fields(line+" -n "+s.ns)...)
		return lacks(out, phrases...)
	})
}

// expectWorkers waits until there are workers for just these steps.
func (s *shops) expectWorkers(steps string) {
	s.t.Helper()
	eventually(s.t, func() error {
		got, err := cluster.Kubectl(s.t.Context(), "", "get", "pods", "-n", upgradeWorkers, "-o", "jsonpath={.items[*].spec.containers[0].name}")
		if err == nil && got != steps {
			err = fmt.Errorf("the workers are %q, want %q", got, steps)
		}
		return err
	})
}
