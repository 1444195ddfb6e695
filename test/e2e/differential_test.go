package e2e

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var (
	scenarios = flag.Int("scenarios", 50, "how many random clusters to compare with the scheduler")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first of them")
)

// agreement counts clusters.
type agreement struct{ all, short, decided, exact, overpromised int }

// comparison is what was predicted for a cluster, and how many pods the scheduler placed before and after its pools grew.
type comparison struct {
	v1alpha1.WorkloadFit
	now, withGrowth int32
}

func (c comparison) promised() (now, withGrowth int32) {
	now = ptr.Deref(c.ReplicasNow, 0)
	return now, ptr.Deref(c.ReplicasWithGrowth, now)
}

// add reports whether the prediction holds.
func (a *agreement) add(c comparison) bool {
	now, withGrowth := c.promised()
	decided, exact, over := len(c.NotChecked) == 0, now == c.now && withGrowth == c.withGrowth, now > c.now || withGrowth > c.withGrowth
	for counter, counts := range map[*int]bool{&a.all: true, &a.short: c.now < c.Replicas, &a.decided: decided, &a.exact: decided && exact, &a.overpromised: over} {
		if counts {
			*counter++
		}
	}
	return !over && (exact || !decided)
}

// TestAgreementWithTheScheduler predicts a fit, and counts the pods that kube-scheduler places. It then adds the nodes that the answer asks for, and counts on.
func TestAgreementWithTheScheduler(t *testing.T) {
	awaitNoPools(t)
	stage := newStage(t)
	var total agreement
	byFeature := map[string]*agreement{}
	for seed := *firstSeed; seed < *firstSeed+uint64(*scenarios); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := fixture.NewRandomCluster(seed, stage.Setting)
			result := compareWithScheduler(t, stage, c)
			if !total.add(result) {
				now, withGrowth := result.promised()
				t.Errorf("with %v the scheduler placed %d, and %d with growth, but %d and %d were predicted: %s", c.Features, result.now, result.withGrowth, now, withGrowth, result.Message)
			} else if len(result.NotChecked) > 0 {
				t.Logf("undecided with %v, where the scheduler placed %d, and %d with growth: %s", c.Features, result.now, result.withGrowth, result.Message)
			}
			if len(c.Nodes) > 10 {
				c.Features = append(c.Features, "over 10 nodes")
			}
			for _, feature := range c.Features {
				if byFeature[feature] == nil {
					byFeature[feature] = &agreement{}
				}
				byFeature[feature].add(result)
			}
		})
	}
	row := func(name string, a *agreement) string {
		return fmt.Sprintf("| %s | %d | %d | %d | %d | %d |", name, a.all, a.short, a.decided, a.exact, a.overpromised)
	}
	table := []string{"| | Clusters | Some pods did not fit | Decided | Of those, exact | Promised too much |", row("all", &total)}
	for _, feature := range slices.Sorted(maps.Keys(byFeature)) {
		table = append(table, row(feature, byFeature[feature]))
	}
	t.Log("\n" + strings.Join(table, "\n"))
	if total.decided*100 < total.all*98 {
		t.Errorf("only %d of %d clusters were decided, and at least 98%% must be", total.decided, total.all)
	}
}

func compareWithScheduler(t *testing.T, stage *stage, c *fixture.RandomCluster) (result comparison) {
	stage.set(t, c)
	workload := v1alpha1.ReviewWorkload{Name: "web", Template: &c.Template, Replicas: &c.Replicas}
	if c.Set != nil {
		workload.Template, workload.TargetRef = nil, &v1alpha1.TargetRef{APIVersion: "apps/v1", Kind: "StatefulSet", Name: c.Set.Name}
	}
	review, err := api.FitReviews(c.Namespace).Create(t.Context(), &v1alpha1.FitReview{Spec: v1alpha1.FitReviewSpec{Workloads: []v1alpha1.ReviewWorkload{workload}}}, metav1.CreateOptions{})
	check(t, err)
	result.WorkloadFit = review.Status.Workloads[0]
	now, withGrowth := result.promised()

	replicas := &scaler{stage: stage, RandomCluster: c}
	result.now = replicas.scale(t, now)
	result.withGrowth = result.now
	var grown bool
	for _, asked := range result.Pools {
		pool := c.Pools[slices.IndexFunc(c.Pools, func(p *fixture.RandomPool) bool { return p.Name == asked.Name })]
		for range asked.Nodes {
			node, objects := c.Grow(pool)
			stage.create(t, append(objects, node)...)
			c.Nodes, grown = append(c.Nodes, node), true
		}
		if asked.Nodes > 0 && pool.Nodes > pool.MaxSize {
			t.Errorf("pool %s would have %d nodes, and its max is %d", pool.Name, pool.Nodes, pool.MaxSize)
		}
	}
	if grown {
		result.withGrowth = replicas.scale(t, withGrowth)
	}
	return result
}
