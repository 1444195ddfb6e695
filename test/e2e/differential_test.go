package e2e

import (
	"context"
	"flag"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var (
	scenarios = flag.Int("scenarios", 40, "how many random clusters to compare with the scheduler")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first of them")
)

// TestAgreementWithTheScheduler predicts a fit, then scales up and counts what kube-scheduler binds.
func TestAgreementWithTheScheduler(t *testing.T) {
	awaitNoPools(t)
	var certain, agreed, short, overpromised int
	for seed := *firstSeed; seed < *firstSeed+uint64(*scenarios); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			predicted, bound := compareWithScheduler(t, seed)
			promised := *predicted.ReplicasNow
			if promised > bound {
				overpromised++
			}
			if bound < predicted.Replicas {
				short++
			}
			if len(predicted.NotChecked) == 0 {
				certain++
				if promised == bound {
					agreed++
				}
			}
			if promised > bound || len(predicted.NotChecked) == 0 && promised != bound {
				t.Errorf("the scheduler bound %d, but the prediction was: %s", bound, predicted.Message)
			}
		})
	}
	t.Logf("%d scenarios, in %d of which some pods did not fit; %d of %d with nothing unchecked agreed; %d promised too much",
		*scenarios, short, agreed, certain, overpromised)
	if certain*100 < *scenarios*95 {
		t.Errorf("only %d of %d clusters were decided, and at least 95%% must be", certain, *scenarios)
	}
}

func compareWithScheduler(t *testing.T, seed uint64) (predicted v1alpha1.WorkloadFit, bound int32) {
	ns := namespace(t)
	s := fixture.RandomScenario(seed, ns)
	pods := cluster.Kube.CoreV1().Pods(ns)
	t.Cleanup(func() {
		check(t, pods.DeleteCollection(context.Background(), *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
		expect(t, "pool/"+ns, "", gone)
	})
	for _, node := range s.Nodes {
		node.Labels["kops.k8s.io/instancegroup"] = ns
		create(t, node)
	}
	for _, pod := range s.Pods {
		check(t, cluster.Create(t.Context(), pod))
	}
	expect(t, "pool/"+ns, "{.status.nodes.total} {.status.requested.pods}", fmt.Sprint(len(s.Nodes), len(s.Pods)))
	review, err := api.FitReviews(ns).Create(t.Context(), &v1alpha1.FitReview{Spec: v1alpha1.FitReviewSpec{
		Workloads: []v1alpha1.ReviewWorkload{{Name: "web", Template: &s.Template, Replicas: &s.Replicas}}}}, metav1.CreateOptions{})
	check(t, err)

	// The scheduler has no signal for "done". So pods go in one at a time, each judged
	// on all before it, until one is refused: the next, being the same, would be too.
	for ; bound < s.Replicas; bound++ {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: fmt.Sprint("web-", bound), Labels: s.Template.Labels}, Spec: s.Template.Spec}
		check(t, cluster.Create(t.Context(), pod))
		var scheduled string
		eventually(t, func() error {
			scheduled = read(t, "pod/"+ns+"/"+pod.Name, conditionOf("PodScheduled"))
			if scheduled != "True " && scheduled != "False Unschedulable" {
				return fmt.Errorf("the scheduler has not judged %s", pod.Name)
			}
			return nil
		})
		if scheduled != "True " {
			break
		}
	}
	return review.Status.Workloads[0], bound
}
