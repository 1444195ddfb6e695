package validation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

// expect checks that the faults are brief and printable, and mention want, or that there are none if want is empty.
func expect(t *testing.T, faults field.ErrorList, want string) {
	t.Helper()
	var text string
	if len(faults) > 0 {
		text = faults.ToAggregate().Error()
	}
	if (text == "") != (want == "") || !strings.Contains(text, want) || len(faults) > limits.Faults.Max || len(text) > 16<<10 || !limits.Printable(text) {
		t.Errorf("got %d faults, %.500q; want %q", len(faults), text, want)
	}
}

func times[T any](n int, item T) []T { return slices.Repeat([]T{item}, n) }

func TestScaleIntent(t *testing.T) {
	type spec = v1alpha1.ScaleIntentSpec
	at := func(year int) *metav1.Time { return &metav1.Time{Time: time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)} }
	window := v1alpha1.Schedule{Name: "a", Start: "08:00", End: "08:00", Days: times(1000, v1alpha1.Monday)}
	for name, c := range map[string]struct {
		name          string
		spec          spec
		fresh, stored string
	}{
		"the longest name":   {"rollout:" + strings.Repeat("x", 253), spec{}, "", ""},
		"an escape code":     {"x:\x1b[2J\n", spec{}, "printable", ""},
		"not UTF-8":          {"x:\xff", spec{}, "printable", ""},
		"a long name":        {"x:" + strings.Repeat("x", 100_000), spec{}, limits.NameBytes.Of, ""},
		"a long kind":        {strings.Repeat("x", 100_000) + ":x", spec{}, limits.NameBytes.Of, ""},
		"a long API version": {"x:y", spec{TargetRef: &v1alpha1.TargetRef{APIVersion: strings.Repeat("v", 300), Kind: "X", Name: "y"}}, limits.NameBytes.Of, ""},
		"min above max":      {"web", spec{MinReplicas: new(int32(500)), MaxReplicas: new(int32(3))}, "at least minReplicas", "at least minReplicas"},
		"the year 10000":     {"web", spec{ExpiresAt: at(10000)}, "year 10000", "year 10000"},
		"the year 0":         {"web", spec{ExpiresAt: at(0)}, "must be after", ""},
		"many schedules":     {"web", spec{Schedules: times(2000, window)}, limits.Schedules.Of, limits.Schedules.Of},
		"many faults":        {"web", spec{Schedules: times(32, window)}, "more faults", "more faults"},
	} {
		t.Run(name, func(t *testing.T) {
			intent := &v1alpha1.ScaleIntent{ObjectMeta: metav1.ObjectMeta{Name: c.name}, Spec: c.spec}
			expect(t, validation.ValidateScaleIntent(intent), c.fresh)
			expect(t, validation.ValidateStoredScaleIntent(intent), c.stored)
		})
	}
	old := &v1alpha1.ScaleIntent{ObjectMeta: metav1.ObjectMeta{Name: "x:" + strings.Repeat("x", 300), ResourceVersion: "7"}}
	expect(t, validation.ValidateScaleIntent(old), "")
	old.ManagedFields = []metav1.ManagedFieldsEntry{{Time: at(10000)}}
	expect(t, validation.ValidateScaleIntent(old), "metadata.managedFields[0].time")
}

func TestNodePool(t *testing.T) {
	type spec = v1alpha1.NodePoolSpec
	taints := make([]corev1.Taint, 50_000)
	for i := range taints {
		taints[i] = corev1.Taint{Key: fmt.Sprint("k", i), Effect: corev1.TaintEffectNoSchedule}
	}
	priced := func(price string) spec {
		return spec{Template: &v1alpha1.NodeTemplate{Price: new(resource.MustParse(price))}}
	}
	for want, spec := range map[string]spec{
		"":                            {Taints: taints, Template: priced("1e21").Template},
		"spec.taints[1]: Duplicate":   {Taints: times(50_000, taints[0])},
		"timeAdded":                   {Taints: []corev1.Taint{{TimeAdded: new(metav1.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC))}}},
		"use an exponent":             priced("1000E"),
		limits.SparePods.Of:           {Spare: &v1alpha1.Spare{Pods: 10_001}},
		limits.PoolAnnotationBytes.Of: {Annotations: map[string]string{"a": strings.Repeat("x", 40_000)}},
		`requests[\x1b`:               {Spare: &v1alpha1.Spare{Requests: corev1.ResourceList{"\x1b": resource.MustParse("-1")}}},
	} {
		expect(t, validation.ValidateNodePool(&v1alpha1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: spec}), want)
	}
}

func TestFitReview(t *testing.T) {
	type pod = corev1.PodSpec
	spread := func(selector metav1.LabelSelectorRequirement, n int) pod {
		return pod{TopologySpreadConstraints: []corev1.TopologySpreadConstraint{{LabelSelector: &metav1.LabelSelector{MatchExpressions: times(n, selector)}}}}
	}
	onNodes := func(n int) pod {
		return pod{Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: times(n, corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "a", Operator: "Near"}}})}}}}
	}
	kinds := corev1.ResourceList{}
	for i := range 300 {
		kinds[corev1.ResourceName(fmt.Sprint("example.com/r", i))] = resource.MustParse("1")
	}
	large := corev1.Container{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse("9e18")}}}
	for _, c := range []struct {
		pod  pod
		want string
	}{
		{pod{Tolerations: make([]corev1.Toleration, 40_000), Containers: times(20_000, large)}, ""},
		{pod{Tolerations: make([]corev1.Toleration, 50_001)}, limits.Tolerations.Of},
		{pod{InitContainers: make([]corev1.Container, 25_000)}, limits.Containers.Of},
		{pod{Overhead: kinds}, limits.PodResourceNames.Of},
		{pod{TopologySpreadConstraints: make([]corev1.TopologySpreadConstraint, 1000)}, limits.SpreadConstraints.Of},
		{pod{Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: make([]corev1.PodAffinityTerm, 1000)}}}, limits.AffinityTerms.Of},
		{spread(metav1.LabelSelectorRequirement{}, 1001), limits.SelectorRequirements.Of},
		{spread(metav1.LabelSelectorRequirement{Values: make([]string, 10_001)}, 1), limits.SelectorValues.Of},
		{onNodes(1001), limits.SelectorRequirements.Of},
		{onNodes(1000), `"Near"`},
	} {
		c.pod.Containers = append(c.pod.Containers, large)
		workload := v1alpha1.ReviewWorkload{Name: "web", Namespace: "shop", Template: &corev1.PodTemplateSpec{Spec: c.pod}}
		expect(t, validation.ValidateFitReview(&v1alpha1.FitReview{Spec: v1alpha1.FitReviewSpec{Workloads: times(1, workload)}}), c.want)
	}
	for n, want := range map[int]string{5_000: "more faults", 5_001: limits.ReviewWorkloads.Of} {
		expect(t, validation.ValidateFitReview(&v1alpha1.FitReview{Spec: v1alpha1.FitReviewSpec{Workloads: make([]v1alpha1.ReviewWorkload, n)}}), want)
	}
}
