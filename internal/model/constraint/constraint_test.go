package constraint_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"pgregory.net/rapid"

	"github.com/headroom-dev/headroom/internal/model/constraint"
)

func drawRequirement(t *rapid.T) corev1.NodeSelectorRequirement {
	r := corev1.NodeSelectorRequirement{Key: "k", Operator: rapid.SampledFrom([]corev1.NodeSelectorOperator{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"}).Draw(t, "operator")}
	switch r.Operator {
	case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
		r.Values = rapid.SliceOfN(rapid.SampledFrom([]string{"1", "3", "x"}), 1, 2).Draw(t, "values")
	case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
		r.Values = []string{rapid.SampledFrom([]string{"1", "3"}).Draw(t, "bound")}
	}
	return r
}

// The scheduler's own matcher is tried on every value that the requirements can tell apart.
func TestAgreesWithTheScheduler(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		term := corev1.NodeSelectorTerm{MatchExpressions: rapid.SliceOfN(rapid.Custom(drawRequirement), 1, 4).Draw(t, "requirements")}
		pod := &corev1.Pod{Spec: corev1.PodSpec{Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
		}}}}
		matches := func(labels map[string]string) bool {
			match, err := nodeaffinity.GetRequiredNodeAffinity(pod).Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels}})
			if err != nil {
				t.Fatal(err)
			}
			return match
		}
		values := constraint.OfPod(&pod.Spec)[0]["k"]
		some := matches(nil)
		if got := values.And(constraint.Absent()).Possible(); got != some {
			t.Fatalf("without the label it is possible: %t, want %t", got, some)
		}
		for _, value := range []string{"0", "1", "2", "3", "4", "x", "y"} {
			want := matches(map[string]string{"k": value})
			if got := values.And(constraint.Exactly(value)).Possible(); got != want {
				t.Fatalf("with %q it is possible: %t, want %t", value, got, want)
			}
			some = some || want
		}
		if values.Possible() != some {
			t.Fatalf("it is possible: %t, want %t", values.Possible(), some)
		}
		if examples := values.Examples(); slices.ContainsFunc(examples, func(value string) bool { return !matches(map[string]string{"k": value}) }) {
			t.Fatalf("not all of the examples %q match", examples)
		}
	})
}
