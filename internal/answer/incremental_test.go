package answer_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// churner changes a small cluster at random, mostly in ways that a simulation is advanced through and not rebuilt for.
type churner struct {
	fleet
	*rapid.T
	nodes     map[string]*model.Node
	pods      map[string]*model.Pod
	hpas      map[string]*model.HPA
	quotas    map[string]*model.Quota
	daemons   map[string]*model.DaemonSet
	workloads []*appsv1.Deployment
}

func oneOf[V any](t *rapid.T, values ...V) V { return rapid.SampledFrom(values).Draw(t, "choice") }

// swap replaces the record under a name, or now and then removes it.
func swap[R any](t *rapid.T, records map[string]*R, name string, after *R, set func(before, after *R)) {
	before := records[name]
	if before != nil && oneOf(t, false, true) {
		after = nil
	}
	records[name] = after
	set(before, after)
}

func avoidsEveryWeb(d *appsv1.Deployment) {
	d.Spec.Template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
		TopologyKey: corev1.LabelHostname, NamespaceSelector: &metav1.LabelSelector{}, LabelSelector: &metav1.LabelSelector{MatchLabels: fixture.Pairs("app=web")}}}}}
}

func newChurner(t *rapid.T) *churner {
	c := &churner{fleet: newFleet(), T: t, nodes: map[string]*model.Node{}, pods: map[string]*model.Pod{},
		hpas: map[string]*model.HPA{}, quotas: map[string]*model.Quota{}, daemons: map[string]*model.DaemonSet{}}
	c.pool("a", v1alpha1.NodePoolSpec{MaxSize: new(int32(4))})
	for range 6 {
		c.changeNode()
	}
	none, lowly := func(*appsv1.Deployment) {}, func(d *appsv1.Deployment) { d.Spec.Template.Spec.Priority = new(int32(-5)) }
	for _, namespace := range []string{"ns", "other"} {
		for _, name := range []string{"web", "db"} {
			d := fixture.Deployment(namespace, name, 1, oneOf(t, "cpu=700m", "cpu=1500m"), oneOf(t, "", "pool=a", "pool=b"),
				oneOf(t, none, lowly, fixture.OnePerNode, fixture.SpreadOver(corev1.LabelTopologyZone), avoidsEveryWeb))
			c.deployment(d)
			c.workloads = append(c.workloads, d)
			c.changeHPA(d)
		}
	}
	return c
}

func (c *churner) changeNode() {
	name := oneOf(c.T, "n1", "n2", "n3", "n4")
	labels := fmt.Sprintf("pool=%s,%s=%s", oneOf(c.T, "a", "b"), corev1.LabelTopologyZone, oneOf(c.T, "x", "y"))
	swap(c.T, c.nodes, name, model.NewNode(fixture.Node(name, labels)), c.SetNode)
}

func (c *churner) changeHPA(d *appsv1.Deployment) {
	swap(c.T, c.hpas, d.Namespace+d.Name, model.NewHPA(fixture.HPA(d.Namespace, d.Name, "Deployment/"+d.Name, 1, oneOf[int32](c.T, 3, 6, 12))), c.SetHPA)
}

func (c *churner) change() {
	d := oneOf(c.T, c.workloads...)
	switch oneOf(c.T, "pod", "pod", "pod", "pod", "pod", "pod", "hpa", "quota", "daemon", "pool", "node", "unread") {
	case "pod":
		pod := fixture.Replica(d, fmt.Sprint(d.Name, oneOf(c.T, 1, 2, 3)), oneOf(c.T, "", "n1", "n2", "n3", "n4"))
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
		swap(c.T, c.pods, pod.Namespace+pod.Name, model.NewPod(pod), c.SetPod)
	case "hpa":
		c.changeHPA(d)
	case "quota":
		quota := &model.Quota{Named: model.Named{Namespace: d.Namespace, Name: "q"}, Hard: fixture.Resources(oneOf(c.T, "pods=1", "pods=4"))}
		swap(c.T, c.quotas, d.Namespace, quota, c.Catalog.Quotas.Set)
	case "daemon":
		set := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: "agent"}}
		set.Spec.Template = fixture.Template("agent", oneOf(c.T, "cpu=1", "cpu=3"), "")
		swap(c.T, c.daemons, d.Namespace, model.NewDaemonSet(set), c.Catalog.DaemonSets.Set)
	case "pool":
		c.pool(oneOf(c.T, "a", "b"), v1alpha1.NodePoolSpec{MaxSize: new(oneOf[int32](c.T, 2, 5))})
	case "node":
		c.changeNode()
	default:
		c.SetUnread(model.InputQuotas, oneOf(c.T, model.Gap{}, model.Gap{Why: "forbidden"}))
	}
}

// summary holds all that is served of a plan and of the fits.
func summary(c *model.Cluster, w whole) map[string]string {
	lines := map[string]string{}
	for key := range c.Scaling.Keys() {
		text, _ := json.Marshal(w.Fits[key])
		lines[key.String()] = string(text)
	}
	for name, pool := range w.Pools {
		lines[name] = fmt.Sprint(pool.ScaleUp, pool.ScaleDown)
		for _, verdict := range pool.Nodes {
			lines[verdict.Name] = fmt.Sprint(verdict.Removable != nil && *verdict.Removable, len(verdict.Blockers))
		}
	}
	return lines
}

func TestAdvancedSimulationsEqualFreshOnes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := newChurner(t)
		var kept simulators
		for range 30 {
			for range oneOf(t, 1, 1, 3) {
				c.change()
			}
			if diff := gocmp.Diff(summary(c.Cluster, c.plan()), summary(c.Cluster, kept.catchUp(c.Cluster))); diff != "" {
				t.Fatalf("-fresh +advanced:\n%s", diff)
			}
		}
	})
}

// drain works out every fit that waits, and returns their keys in order.
func drain(t *testing.T, fitter *answer.Fitter) (keys []string) {
	for fitted, more := fitter.Next(t.Context()); more; fitted, more = fitter.Next(t.Context()) {
		keys = append(keys, fitted.Subject.Key().String())
	}
	return keys
}

func TestOnlyTouchedFitsAreWorkedOutAgain(t *testing.T) {
	f := newFleet()
	for _, pool := range []string{"a", "b"} {
		f.node(pool, "pool="+pool)
		f.scaled(fixture.Deployment(pool, "web", 0, "cpu=1", "pool="+pool), 3)
	}
	var fitter answer.Fitter
	for _, step := range []struct {
		change func()
		want   string
	}{
		{func() {}, "a/web b/web"},
		{func() {}, ""},
		{func() { f.SetPod(nil, model.NewPod(fixture.Pod("other", "p", "a", "cpu=1"))) }, "a/web"},
		{func() { f.Catalog.Quotas.Set(nil, &model.Quota{Named: model.Named{Namespace: "b", Name: "q"}}) }, "b/web"},
		{func() { f.Catalog.PriorityClasses.Set(nil, &model.PriorityClass{Named: model.Named{Name: "c"}}) }, "a/web b/web"},
	} {
		step.change()
		check(t, fitter.Advance(answer.Take(f.Cluster, now), now))
		if got := strings.Join(slices.Sorted(slices.Values(drain(t, &fitter))), " "); got != step.want {
			t.Errorf("worked out %q, want %q", got, step.want)
		}
	}
}

func TestSnapshotsDoNotChange(t *testing.T) {
	f := newFleet()
	f.node("a", "pool=p", func(n *corev1.Node) {
		n.Spec.Taints = []corev1.Taint{{Key: world.DeletionTaint, Effect: corev1.TaintEffectNoSchedule}}
	})
	f.scaled(fixture.Deployment("ns", "web", 0, "cpu=1", ""), 3)
	snapshot := answer.Take(f.Cluster, now)
	var sharing sync.WaitGroup
	for range 4 {
		sharing.Go(func() {
			verdict, err := answer.Recheck(t.Context(), snapshot, "a")
			if err != nil || !*verdict.Removable {
				t.Errorf("without its taint the node is not removable: %+v, %v", verdict.Blockers, err)
			}
			declared := &v1alpha1.ScaleIntent{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "web"}, Spec: v1alpha1.ScaleIntentSpec{MaxReplicas: new(int32(9))}}
			if fit, err := answer.Foresee(t.Context(), snapshot, declared); err != nil || fit.Replicas != 9 || *fit.ReplicasNow != 0 {
				t.Errorf("foresaw %+v, %v; want 0 of 9", fit, err)
			}
		})
	}
	f.node("b", "pool=p")
	f.scaled(fixture.Deployment("ns", "db", 0, "cpu=1", ""), 3)
	sharing.Wait()
	if members := snapshot.Pool("p").Members; len(members) != 1 || len(members[0].Taints) != 1 || len(snapshot.Keys()) != 1 || snapshot.Subjects.Get("ns", "web").Declared.Exists() {
		t.Errorf("the snapshot has changed: %+v, %v", members, snapshot.Keys())
	}
}
