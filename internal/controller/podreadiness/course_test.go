package podreadiness

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func TestOnlyASilentAutonomousNodeHoldsItsPods(t *testing.T) {
	const unknown = corev1.ConditionUnknown
	forEver := autonomy{on: true, certain: true}
	for name, c := range map[string]struct {
		ready   corev1.ConditionStatus
		taint   string
		granted autonomy
		want    course
		lasts   time.Duration
	}{
		"silent":                  {unknown, corev1.TaintNodeUnreachable, forEver, hold, 0},
		"within its time":         {unknown, "", autonomy{true, new(int64(90)), true}, hold, 30 * time.Second},
		"past its time":           {unknown, "", autonomy{true, new(int64(60)), true}, release, 0},
		"past it, pool unread":    {unknown, "", autonomy{true, new(int64(60)), false}, stand, 0},
		"not autonomous":          {unknown, "", autonomy{certain: true}, release, 0},
		"pool unread":             {unknown, "", autonomy{}, stand, 0},
		"says it is unready":      {corev1.ConditionFalse, "", forEver, release, 0},
		"declared out of service": {unknown, corev1.TaintNodeOutOfService, forEver, release, 0},
		"shut down in its cloud":  {unknown, "node.cloudprovider.kubernetes.io/shutdown", forEver, release, 0},
		"back":                    {corev1.ConditionTrue, "", forEver, handBack, 0},
	} {
		node := fixture.Node("n", "")
		node.Spec.Taints = []corev1.Taint{{Key: c.taint}}
		node.Status.Conditions[0].Status, node.Status.Conditions[0].LastTransitionTime = c.ready, metav1.NewTime(now.Add(-time.Minute))
		if got, lasts := decide(node, c.granted, now); got != c.want || lasts != c.lasts {
			t.Errorf("%s: course %d for %s, want %d for %s", name, got, lasts, c.want, c.lasts)
		}
	}
}

func TestWhatEachCourseDoesToAPod(t *testing.T) {
	const yes, no, held = corev1.ConditionTrue, corev1.ConditionFalse, model.HeldReadyReason
	pod := func(ready corev1.ConditionStatus, reason string, changes ...func(*corev1.Pod)) *corev1.Pod {
		p := fixture.Pod("ns", "p", "n", "", fixture.Phase(corev1.PodRunning))
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, Reason: reason}, {Type: corev1.ContainersReady, Status: yes}}
		return fixture.With(p, changes...)
	}
	failing := func(p *corev1.Pod) { p.Status.Conditions[1].Status = no }
	gated := func(p *corev1.Pod) {
		p.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/in"}}
	}
	admitted := func(p *corev1.Pod) {
		p.Status.Conditions = append(p.Status.Conditions, corev1.PodCondition{Type: "example.com/in", Status: yes})
	}
	deleted := func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.NewTime(now)) }
	const kept, ready, unready = "True " + held, "True ", "False "
	for name, c := range map[string]struct {
		pod *corev1.Pod
		// want is after hold, stand, release and handBack.
		want [4]string
	}{
		"marked by Kubernetes":  {pod(no, ""), [4]string{kept, unready, unready, unready}},
		"not marked yet":        {pod(yes, ""), [4]string{ready, ready, ready, ready}},
		"held":                  {pod(yes, held), [4]string{kept, kept, unready, ready}},
		"held, and marked anew": {pod(no, held), [4]string{kept, "False " + held, unready, unready}},
		"failing":               {pod(no, "", failing), [4]string{unready, unready, unready, unready}},
		"behind a gate":         {pod(no, "", gated), [4]string{unready, unready, unready, unready}},
		"through a gate":        {pod(no, "", gated, admitted), [4]string{kept, unready, unready, unready}},
		"held as a gate shuts":  {pod(yes, held, gated), [4]string{unready, unready, unready, unready}},
		"being deleted":         {pod(no, "", deleted), [4]string{unready, unready, unready, unready}},
		"held, then deleted":    {pod(yes, held, deleted), [4]string{unready, unready, unready, unready}},
	} {
		for _, course := range []course{hold, stand, release, handBack} {
			p := c.pod.DeepCopy()
			if course.concerns(model.NewPod(p)) {
				course.apply(p, now)
			}
			after := p.Status.Conditions[0]
			if got := fmt.Sprint(after.Status, " ", after.Reason); got != c.want[course] {
				t.Errorf("%s, on course %d: %q, want %q", name, course, got, c.want[course])
			}
			if flipped := after.Status != c.pod.Status.Conditions[0].Status; flipped != after.LastTransitionTime.Time.Equal(now) {
				t.Errorf("%s, on course %d: the last transition is at %s", name, course, after.LastTransitionTime)
			}
		}
	}
}
