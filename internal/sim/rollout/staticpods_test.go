package rollout

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model/upgrade"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func staticSet(name string) *v1alpha1.StaticPodSet {
	set := &v1alpha1.StaticPodSet{ObjectMeta: metav1.ObjectMeta{Name: name}}
	set.Spec.Template.Namespace, set.Spec.Template.Name = "kube-system", "vip"
	return set
}

// worker makes one from words. With none, it installed the set's revision a minute ago.
func worker(t *testing.T, node, words string) *Worker {
	w := &Worker{Task: Task{Step: Install, Namespace: "kube-system", Name: "vip", Revision: upgrade.Revision(staticSet(""))},
		Pod: Pod{Node: node, Created: ago(time.Minute), Started: true}, Ended: ago(time.Minute)}
	for word := range strings.FieldsSeq(words) {
		switch word {
		case "install":
		case "rollback":
			w.Step = Rollback
		case "late":
			w.Pod.Created, w.Ended = ago(time.Hour), ago(time.Hour)
		case "pending":
			w.Pod.Started, w.Ended = false, time.Time{}
		case "failed":
			w.Failed = true
		case "untouched":
			w.Failed, w.Untouched = true, true
		case "superseded":
			w.Revision = "old"
		default:
			t.Fatalf("there is no word %q", word)
		}
	}
	return w
}

// fleet reads nodes, separated by commas. Each is the words for its mirror pod, and after each "+" those for a worker.
func fleet(t *testing.T, nodes string, sets ...*v1alpha1.StaticPodSet) (StaticPods, Cluster) {
	all, cluster := StaticPods{Sets: sets}, Cluster{Now: now}
	for i, text := range strings.Split(nodes, ",") {
		parts := strings.Split(text, "+")
		node, pod := describe(t, fmt.Sprint(i), parts[0])
		if cluster.Nodes = append(cluster.Nodes, node); pod != nil {
			pod.Revision = strings.Replace(pod.Revision, "new", upgrade.Revision(staticSet("")), 1)
			all.Mirrors = append(all.Mirrors, &Mirror{*pod, upgrade.StaticPod(staticSet(""))})
		}
		for _, words := range parts[1:] {
			all.Workers = append(all.Workers, worker(t, node.Name, words))
		}
	}
	return all, cluster
}

func steps(plan StaticPlan) string {
	var all []string
	for _, order := range plan.Create {
		all = append(all, fmt.Sprint(order.Step, " on ", order.Node))
	}
	for _, w := range plan.Delete {
		all = append(all, fmt.Sprint("dismiss ", w.Step, " on ", w.Pod.Node))
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func TestStaticPlanWithABudgetOfOne(t *testing.T) {
	for name, c := range map[string]struct{ nodes, steps, reason string }{
		"only nodes that run the pod":                  {"none, offline, old, old", "install on 2", ReasonRollingOut},
		"none does":                                    {"none", "", ReasonNoNodes},
		"a worker costs before the pod is down":        {"old + pending, old", "", ReasonRollingOut},
		"and while there is no mirror pod":             {"none + install, old", "", ReasonRollingOut},
		"the old pod being ready proves nothing":       {"old + late install, old", "rollback on 0", ReasonRollingOut},
		"a new pod must stay ready":                    {"new fresh + late, old", "", ReasonRollingOut},
		"then the next node goes":                      {"new recent + late, old", "dismiss install on 0, install on 1", ReasonRollingOut},
		"a slow pod has until the deadline":            {"new broken + install, old", "", ReasonRollingOut},
		"and is then rolled back":                      {"new broken + late, old", "rollback on 0", ReasonRollingOut},
		"a killed worker may have replaced the file":   {"new broken + late failed, old", "rollback on 0", ReasonRollingOut},
		"one that changed nothing needs no rollback":   {"old + late untouched, old", "", ReasonHalted},
		"one that cannot start halts":                  {"old + late pending, old", "", ReasonHalted},
		"the rollback becomes the record":              {"new broken + late + rollback pending, old", "dismiss install on 0", ReasonRollingOut},
		"and halts the revision":                       {"old + rollback, old", "", ReasonHalted},
		"but not the next":                             {"old + rollback superseded, old", "dismiss rollback on 0", ReasonRollingOut},
		"a fix does not wait for the deadline":         {"broken + superseded, old", "rollback on 0", ReasonRollingOut},
		"a stale worker does not get to start":         {"offline + pending superseded, old", "dismiss install on 0, install on 1", ReasonRollingOut},
		"a node lost before its worker ran is passed":  {"offline + pending, old", "install on 1", ReasonRollingOut},
		"one lost after it halts":                      {"offline + late, old", "", ReasonHalted},
		"also once the worker is gone":                 {"new recent offline, old", "", ReasonHalted},
		"a node that returns gets the deadline afresh": {"new returned + late, old", "", ReasonRollingOut},
	} {
		all, cluster := fleet(t, c.nodes, staticSet("vip"))
		plan := all.Plan(cluster)
		if got := plan.Progress["vip"]; steps(plan) != c.steps || got.Condition.Reason != c.reason {
			t.Errorf("%s: got %q and %s, want %q and %s; the nodes are %v", name, steps(plan), got.Condition.Reason, c.steps, c.reason, got.Nodes)
		}
	}
}

func TestUpgradesWhoseSetIsGoneAreSeenThrough(t *testing.T) {
	all, cluster := fleet(t, "new recent + install, new broken + late, new broken + install, old + pending, old + rollback, old")
	if got, want := steps(all.Plan(cluster)), "dismiss install on 0, dismiss install on 3, dismiss rollback on 4, rollback on 1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	all.Partial = true
	if got := steps(all.Plan(cluster)); got != "" {
		t.Errorf("while a set cannot be read, the plan is %q", got)
	}
}

func TestSetsDoNotMixUpTheirPodsOrWorkers(t *testing.T) {
	wide, narrow, other := staticSet("wide"), staticSet("narrow"), staticSet("other")
	narrow.Spec.NodeSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"name": "0"}}
	other.Spec.Template.Name = "vip-1"
	all, cluster := fleet(t, "old, old", wide, narrow, other)
	for name, node := range map[string]string{"vip-1-1": "1", "vip-1-gone": "gone"} {
		all.Mirrors = append(all.Mirrors, NewMirror(&corev1.Pod{Spec: corev1.PodSpec{NodeName: node},
			ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: name, Annotations: map[string]string{corev1.MirrorPodAnnotationKey: "x"}}}))
	}
	all.Workers = []*Worker{worker(t, "1", "rollback")}
	all.Workers[0].Name, all.Workers[0].Revision = "vip-1", upgrade.Revision(other)
	plan := all.Plan(cluster)
	if len(plan.Create) != 1 || plan.Create[0].Set != wide || plan.Create[0].Node != "1" || len(plan.Delete) > 0 {
		t.Errorf("the plan is %q", steps(plan))
	}
	for set, want := range map[string]v1alpha1.UpgradeState{"wide": v1alpha1.UpgradeContested, "narrow": v1alpha1.UpgradeContested, "other": v1alpha1.UpgradeFailed} {
		if got := plan.Progress[set].Nodes; got[0].State != want {
			t.Errorf("%s has %v, want %s first", set, got, want)
		}
	}
}

func TestTaskFormat1OpensWhole(t *testing.T) {
	const stored = `{"format":1,"step":"rollback","namespace":"kube-system","name":"vip","revision":"0123456789","file":"vip","reason":"the new pod was not ready within 5m0s"}`
	read := func(text string) *Worker {
		return NewWorker(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"headroom.dev/worker-record": text}}})
	}
	if again, err := json.Marshal(read(stored).Task); err != nil || string(again) != stored {
		t.Errorf("it became %s: %v", again, err)
	}
	if w := read(strings.Replace(stored, ":1,", ":2,", 1)); w != nil {
		t.Errorf("a later format was read as %+v", w)
	}
}
