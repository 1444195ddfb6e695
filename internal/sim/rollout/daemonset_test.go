package rollout

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model/upgrade"
)

var now = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) time.Time { return now.Add(-d) }

// describe makes a node and its pod from words. With none, both have been well for a day, and the pod is of the revision "old".
func describe(t *testing.T, name, words string) (*Node, *Pod) {
	node := &Node{Name: name, Labels: map[string]string{"name": name}, Ready: true, Since: ago(24 * time.Hour)}
	pod := &Pod{Name: name, Node: name, Revision: "old", Created: node.Since, Since: node.Since, Started: true, Ready: true, ContainersReady: true}
	for word := range strings.FieldsSeq(words) {
		switch word {
		case "old":
		case "new":
			pod.Revision = "new"
		case "recent":
			pod.Created, pod.Since = ago(5*time.Minute), ago(5*time.Minute)
		case "fresh":
			pod.Created, pod.Since = ago(5*time.Second), ago(5*time.Second)
		case "broken":
			pod.Ready, pod.ContainersReady = false, false
		case "pending":
			pod.Started, pod.Ready, pod.ContainersReady = false, false, false
		case "terminating":
			pod.Terminating = true
		case "none":
			pod = nil
		case "offline":
			node.Ready, node.Since = false, ago(time.Minute)
		case "returned":
			node.Since, pod.Ready = ago(time.Second), false
		case "tainted":
			node.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
		case "cordoned":
			node.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}}
		case "approved":
			node.Approvals = "daemonset/ns/till=new"
		default:
			t.Fatalf("there is no word %q", word)
		}
	}
	return node, pod
}

func daemonSet(strategy, budget string) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "till", UID: "till",
			Annotations: map[string]string{upgrade.StrategyAnnotation: strategy, upgrade.BudgetAnnotation: budget, appsv1.DeprecatedTemplateGeneration: "2"}},
		Spec: appsv1.DaemonSetSpec{UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType}},
	}
}

func TestDaemonSetPlan(t *testing.T) {
	for name, c := range map[string]struct {
		budget, nodes, want string
		ota, silent, undone bool
		minReady            int32
	}{
		"keeps to the budget":                           {budget: "2", nodes: "old, old, old", want: "[0 1] RollingOut"},
		"offline nodes cost nothing":                    {budget: "1", nodes: "offline broken, offline terminating, offline none, old, old", want: "[3] RollingOut"},
		"waits only for those that are offline":         {budget: "1", nodes: "offline, new", want: "[] NodesOffline"},
		"a pod on its way out costs":                    {budget: "1", nodes: "terminating, old", want: "[] RollingOut"},
		"so does the gap before the new one":            {budget: "1", nodes: "none, old", want: "[] RollingOut"},
		"but not where no pod belongs":                  {budget: "1", nodes: "none tainted, old", want: "[1] RollingOut"},
		"a broken old pod goes at once, and costs":      {budget: "1", nodes: "old, broken, broken", want: "[1 2] RollingOut"},
		"a site that returns keeps to the budget":       {budget: "1", nodes: "returned, returned, returned", want: "[0] RollingOut"},
		"a pod that would not come back stays":          {budget: "2", nodes: "tainted, cordoned", want: "[1] RollingOut"},
		"a node lost after its upgrade costs":           {budget: "2", nodes: "new recent offline, old, old", want: "[1] NodesFailed"},
		"enough of them stop even broken pods":          {budget: "1", nodes: "new recent offline, old, broken", want: "[] Halted"},
		"one lost much later does not":                  {budget: "1", nodes: "new offline, old", want: "[1] RollingOut"},
		"nor one that never ran the new pod":            {budget: "1", nodes: "new fresh pending offline, old", want: "[1] RollingOut"},
		"nor one whose revision a rollback returned to": {budget: "1", undone: true, nodes: "new recent offline, old", want: "[1] RollingOut"},
		"a new pod that stays broken halts":             {budget: "1", nodes: "new broken, old", want: "[] Halted"},
		"waits for a heartbeat":                         {budget: "1", silent: true, nodes: "new fresh, old", want: "[] RollingOut"},
		"goes on with one":                              {budget: "1", nodes: "new fresh, old", want: "[1] RollingOut"},
		"or once Kubernetes would have noticed":         {budget: "1", silent: true, nodes: "new recent, old", want: "[1] RollingOut"},
		"waits for minReadySeconds":                     {budget: "1", minReady: 30, nodes: "new fresh, old", want: "[] RollingOut"},
		"OTA takes all that are approved and ready":     {budget: "1", ota: true, nodes: "approved, approved, approved offline, broken", want: "[0 1] RollingOut"},
		"and no other":                                  {budget: "1", ota: true, nodes: "old, new approved", want: "[] AwaitingApproval"},
		"done":                                          {budget: "1", nodes: "new, new offline", want: "[] Upgraded"},
	} {
		ds := daemonSet(map[bool]string{false: "AdvancedRollingUpdate", true: "OTA"}[c.ota], c.budget)
		ds.Spec.MinReadySeconds = c.minReady
		cluster := Cluster{Now: now, Heard: func(string, time.Time) bool { return !c.silent }}
		pods := []*DaemonPod{{Pod: Pod{Name: "another set's", Node: "0"}, Owner: "other"}}
		for i, words := range strings.Split(c.nodes, ",") {
			node, pod := describe(t, fmt.Sprint(i), words)
			if cluster.Nodes = append([]*Node{node}, cluster.Nodes...); pod != nil {
				pods = append(pods, &DaemonPod{Pod: *pod, Owner: ds.UID, generation: map[bool]string{false: "1", true: "2"}[pod.Revision == "new" && !c.undone]})
			}
		}
		plan := NewDaemonSet(ds).Plan(cluster, "new", pods)
		var deleted []string
		for _, pod := range plan.Delete {
			deleted = append(deleted, pod.Name)
		}
		if got := fmt.Sprint(deleted, " ", plan.Condition.Reason); got != c.want {
			t.Errorf("%s: got %s, want %s; the nodes are %v", name, got, c.want, plan.Nodes)
		}
		if waitsOnTime := len(deleted) == 0 && (c.silent || c.minReady > 0); waitsOnTime && !plan.Wake.After(now) {
			t.Errorf("%s: nothing would bring on the next plan", name)
		}
	}
}

func TestDaemonSetThatKubernetesUpdatesIsLeftAlone(t *testing.T) {
	ds := daemonSet("OTA", "1")
	ds.Spec.UpdateStrategy.Type = appsv1.RollingUpdateDaemonSetStrategyType
	if fault := NewDaemonSet(ds).Fault; fault == nil || !strings.Contains(fault.Error(), "must be OnDelete") {
		t.Errorf("the fault is %v", fault)
	}
}
