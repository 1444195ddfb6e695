package answer_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func spreadOverMany(keys int) func(*appsv1.Deployment) {
	return func(d *appsv1.Deployment) {
		for i := range keys {
			fixture.SpreadOver(fmt.Sprint("example.com/k", i))(d)
		}
	}
}

// roomy is three nodes in a pool that may have 5,000, with the workload ns/web.
func roomy() fleet {
	f := newFleet()
	for _, zone := range []string{"a", "b", "c"} {
		f.node(zone, "pool=p,"+corev1.LabelTopologyZone+"="+zone)
	}
	f.pool("p", v1alpha1.NodePoolSpec{MaxSize: new(int32(5000))})
	f.scaled(fixture.Deployment("ns", "web", 0, "cpu=1", ""), 3)
	return f
}

func costly(name string) *appsv1.Deployment {
	return fixture.Deployment("tenant", name, 0, "cpu=1m", "", fixture.SpreadOver(corev1.LabelHostname), fixture.SpreadOver(corev1.LabelTopologyZone))
}

func fitOf(w whole, namespace, name string) string {
	fit := w.Fits[types.NamespacedName{Namespace: namespace, Name: name}]
	return string(fit.Verdict) + ": " + fit.Message
}

func expectIn(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q is not in %q", want, got)
	}
}

func TestObjectPastALimitMakesOnlyItsOwnAnswerUnknown(t *testing.T) {
	requests := func(text string) func(*appsv1.Deployment) {
		return func(d *appsv1.Deployment) {
			d.Spec.Template.Spec.Containers[0].Resources.Requests = fixture.Resources(text)
		}
	}
	for limit, change := range map[string]func(*appsv1.Deployment){
		limits.SpreadConstraints.Of: spreadOverMany(4000),
		limits.QuantityExponent.Of:  requests("cpu=1m,memory=1e1000000000"),
		limits.AffinityTerms.Of: func(d *appsv1.Deployment) {
			fixture.OnePerNode(d)
			terms := &d.Spec.Template.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
			*terms = slices.Repeat(*terms, 4000)
		},
		limits.PodBytes.Of: func(d *appsv1.Deployment) {
			d.Spec.Template.Spec.Tolerations = slices.Repeat([]corev1.Toleration{{Key: "example.com/key"}}, 40_000)
		},
		limits.PodResourceNames.Of: func(d *appsv1.Deployment) {
			for i := range 3000 {
				d.Spec.Template.Spec.InitContainers = append(d.Spec.Template.Spec.InitContainers, fixture.Sidecar(fmt.Sprint("s", i), fmt.Sprintf("example.com/r%d=1", i)))
			}
		},
	} {
		t.Run(limit, func(t *testing.T) {
			f := roomy()
			d := fixture.Deployment("tenant", "odd", 1, "cpu=1m", "", change)
			add := f.scaled(d, 5)
			add("a", 1)
			add("", 1)
			f.Catalog.DaemonSets.Set(nil, model.NewDaemonSet(&appsv1.DaemonSet{ObjectMeta: d.ObjectMeta, Spec: appsv1.DaemonSetSpec{Template: d.Spec.Template}}))
			f.deployment(fixture.Deployment("ns", "waiting", 0, "cpu=4", ""))("", 3)

			w := f.plan()
			expectIn(t, fitOf(w, "tenant", "odd"), "Unknown: its pods are past the limit of")
			expectIn(t, fitOf(w, "tenant", "odd"), limit)
			expectIn(t, fitOf(w, "ns", "web"), "Fits: 3 of 3")
			if want := (v1alpha1.ScaleUpStatus{PendingPods: 1, NodesNeeded: 1}); w.Pools["p"].ScaleUp != want {
				t.Errorf("the plan is %+v, want %+v", w.Pools["p"].ScaleUp, want)
			}
			if names := len(pool.Derive(f.Cluster, "p", now).Status.Requested); names > 20 {
				t.Errorf("the pool's status names %d resources", names)
			}
		})
	}
}

func TestCostlyFitsEndAndWaitTheirTurn(t *testing.T) {
	f := roomy()
	for i := range 30 {
		f.scaled(costly(fmt.Sprint("w", i)), math.MaxInt32)
	}
	var fitter answer.Fitter
	// Whenever another's fit is touched, it comes after one of the tenant's at most.
	for round := range 3 {
		f.SetPod(nil, model.NewPod(fixture.Pod("ns", fmt.Sprint("p", round), "a", "cpu=1m")))
		check(t, fitter.Advance(answer.Take(f.Cluster, now), now))
		var order []string
		for range 2 {
			fitted, _ := fitter.Next(t.Context())
			order = append(order, fitted.Subject.Namespace)
			if fitted.Subject.Namespace == "tenant" {
				expectIn(t, string(fitted.Fit.Verdict)+" "+fitted.Fit.Message, "Unknown placing its pods is past the limit")
			}
		}
		slices.Sort(order)
		if !slices.Equal(order, []string{"ns", "tenant"}) {
			t.Fatalf("round %d began with %v", round, order)
		}
	}
}

func TestCostlyDemandLeavesOthersTheirNodes(t *testing.T) {
	f := roomy()
	f.pool("q", sized("cpu=64,memory=64Gi", 5))
	d := fixture.With(costly("w"), slices.Repeat([]func(*appsv1.Deployment){fixture.SpreadOver(corev1.LabelHostname)}, 30)...)
	d.Annotations = map[string]string{"v2.headroom.dev/hpa-scale": `{"schedules":[{"name":"all","start":"00:00","end":"24:00","min":2000000000}]}`}
	f.SetNamespace(nil, &model.Namespace{Name: "tenant"})
	f.deployment(d)
	f.deployment(fixture.Deployment("ns", "large", 0, "cpu=60", ""))("", 2)
	plan, err := new(answer.Planner).Plan(t.Context(), answer.Take(f.Cluster, now))
	check(t, err)
	if up := plan.Pools["q"].ScaleUp; up.PendingPods != 2 || up.NodesNeeded != 2 || !up.Estimate {
		t.Errorf("the plan is %+v, want 2 nodes for 2 pods, as an estimate", up)
	}
}

func TestPanicCostsOneAnswer(t *testing.T) {
	f := roomy()
	f.scaled(fixture.Deployment("a", "broken", 0, "cpu=1", ""), 3)
	// No input makes a workload without labels.
	f.SetWorkload(nil, &model.Workload{Namespace: "a", Ref: v1alpha1.TargetOf("broken")})
	local := answer.NewLocal(f.Cluster, now)
	intents, err := local.List(t.Context(), "scaleintents", "")
	check(t, err)
	var verdicts []v1alpha1.Verdict
	for _, object := range intents {
		verdicts = append(verdicts, object.(*v1alpha1.ScaleIntent).Status.Fit.Verdict)
	}
	if want := []v1alpha1.Verdict{v1alpha1.VerdictUnknown, v1alpha1.VerdictFits}; !slices.Equal(verdicts, want) {
		t.Errorf("the verdicts are %v, want %v", verdicts, want)
	}
	if _, err := local.Review(t.Context(), reviewOf(v1alpha1.ReviewWorkload{Namespace: "a", TargetRef: new(v1alpha1.TargetOf("broken"))})); !errors.Is(err, answer.ErrBug) {
		t.Errorf("the review gave %v, want a bug", err)
	}
}

func reviewOf(workloads ...v1alpha1.ReviewWorkload) *v1alpha1.FitReview {
	return &v1alpha1.FitReview{ObjectMeta: metav1.ObjectMeta{Namespace: "tenant"}, Spec: v1alpha1.FitReviewSpec{Workloads: workloads}}
}

// endsAfter is a context that ends once it has been asked some times.
type endsAfter struct {
	context.Context
	left int
}

func (c *endsAfter) Err() error {
	c.left--
	if c.left < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestReviewEndsWithItsRequestAtAnyPoint(t *testing.T) {
	snapshot := answer.Take(roomy().Cluster, now)
	for _, count := range []int{1, 5} {
		review := reviewOf()
		for i := range count {
			review.Spec.Workloads = append(review.Spec.Workloads, v1alpha1.ReviewWorkload{Name: fmt.Sprint("w", i), Template: &costly("w").Spec.Template, Replicas: new(int32(100_000))})
		}
		check(t, answer.Complete(review, "tenant"))
		for polls := range 40 {
			ctx := &endsAfter{t.Context(), polls}
			if _, err := answer.Review(ctx, snapshot, review, nil); !apierrors.IsTimeout(err) || ctx.left < -20 {
				t.Fatalf("with %d workloads and %d polls: got %v after %d more, want a timeout at once", count, polls, err, -ctx.left)
			}
		}
	}
}

func TestAnswersDoNotTellOfOtherNamespaces(t *testing.T) {
	payroll := &metav1.LabelSelector{MatchLabels: fixture.Pairs("app=payroll")}
	named := []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: payroll, Namespaces: []string{"hr"}}}
	selected := []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: payroll, NamespaceSelector: &metav1.LabelSelector{}}}
	for name, affinity := range map[string]*corev1.Affinity{
		"affinity by name":          {PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: named}},
		"affinity by selector":      {PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: selected}},
		"anti-affinity by name":     {PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: named}},
		"anti-affinity by selector": {PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: selected}},
	} {
		toTenant, toAdmin := sets.New[string](), sets.New[v1alpha1.Verdict]()
		for _, app := range []string{"payroll", "other"} {
			f := newFleet()
			f.node("a", "pool=p")
			f.deployment(fixture.Deployment("hr", app, 1, "cpu=1", ""))("a", 1)
			f.scaled(fixture.Deployment("tenant", "probe", 0, "cpu=1", "", func(d *appsv1.Deployment) { d.Spec.Template.Spec.Affinity = affinity }), 2)
			review := reviewOf(v1alpha1.ReviewWorkload{TargetRef: new(v1alpha1.TargetOf("probe"))})
			check(t, answer.Complete(review, "tenant"))

			limited, err := answer.Review(t.Context(), answer.Take(f.Cluster, now), review, func(string) bool { return false })
			check(t, err)
			text, err := json.Marshal(limited)
			check(t, err)
			toTenant.Insert(string(text) + fitOf(f.plan(), "tenant", "probe"))
			full, err := answer.Review(t.Context(), answer.Take(f.Cluster, now), review, func(string) bool { return true })
			check(t, err)
			toAdmin.Insert(full.Verdict)
		}
		if len(toTenant) != 1 || !toAdmin.Equal(sets.New(v1alpha1.VerdictFits, v1alpha1.VerdictDoesNotFit)) {
			t.Errorf("%s: the tenant is told %v, and an administrator %v", name, sets.List(toTenant), sets.List(toAdmin))
		}
	}
}
