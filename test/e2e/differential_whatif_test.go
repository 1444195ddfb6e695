package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	verdict "github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

var whatIfs = flag.Int("what-ifs", 8, "how many random losses of a zone, and how many random sets of remedies, to compare with the scheduler")

func askCapacity(t *testing.T, spec v1alpha1.CapacityReviewSpec) v1alpha1.CapacityReviewStatus {
	t.Helper()
	review, err := api.CapacityReviews().Create(t.Context(), &v1alpha1.CapacityReview{Spec: spec}, metav1.CreateOptions{})
	check(t, err)
	return review.Status
}

// TestAgreementOnRemedies applies a review's remedies, and counts what kube-scheduler places. It then takes a step off each in turn,
// gives every pool all the nodes that its max allows, and counts again.
func TestAgreementOnRemedies(t *testing.T) {
	awaitNoPools(t)
	stage, kinds := newStage(t), map[v1alpha1.RemedyKind]int{}
	var proved int
	for seed := *firstSeed; proved < *whatIfs && !t.Failed(); seed++ {
		if seed > *firstSeed+uint64(*whatIfs)*500 {
			t.Fatalf("only %d clusters had remedies", proved)
		}
		// Every other one has a quota. Volumes and devices need a driver's part, which is slow, and say nothing new about bounds.
		c, features := fixture.NewRandomCluster(seed, stage.Setting), [][]string{{"growth"}, {"quota", "growth"}}[proved%2]
		if !slices.Equal(c.Features, features) || len(c.Nodes) > 6 {
			continue
		}
		var status v1alpha1.CapacityReviewStatus
		t.Run(fmt.Sprint(seed, " as it is"), func(t *testing.T) {
			stage.set(t, c)
			status = askCapacity(t, v1alpha1.CapacityReviewSpec{Workloads: []v1alpha1.ReviewWorkload{{Namespace: c.Namespace, Name: "web", Template: &c.Template, Replicas: &c.Replicas}}})
		})
		if status.WithRemedies == nil || !verdict.Passes(status.WithRemedies.Verdict) {
			continue
		}
		proved++
		t.Run(fmt.Sprint(seed, " with all"), func(t *testing.T) {
			c := remedied(t, stage, seed, status.Remedies, -1)
			equal(t, "the pods that the scheduler placed", compareWithScheduler(t, stage, c).withGrowth, c.Replicas)
		})
		for i, r := range status.Remedies {
			kinds[r.Kind]++
			t.Run(fmt.Sprint(seed, " with less of ", r.Field), func(t *testing.T) {
				c := remedied(t, stage, seed, status.Remedies, i)
				for _, pool := range c.Pools {
					for pool.Nodes < pool.MaxSize {
						node, _ := c.Grow(pool)
						c.Nodes = append(c.Nodes, node)
					}
				}
				stage.set(t, c)
				if placed := (&scaler{stage: stage, RandomCluster: c}).scale(t, 0); placed >= c.Replicas {
					t.Errorf("all %d pods were placed with less than this: %s", placed, r.Message)
				}
			})
		}
	}
	t.Logf("%d sets of remedies were proved, with %v", proved, kinds)
	if kinds[v1alpha1.RemedyNodePool] == 0 || kinds[v1alpha1.RemedyResourceQuota] == 0 {
		t.Errorf("not every kind of remedy was tried: %v", kinds)
	}
}

// remedied makes a seed's cluster with some remedies applied, of which the one at index less is a step smaller.
func remedied(t *testing.T, stage *stage, seed uint64, remedies []v1alpha1.Remedy, less int) *fixture.RandomCluster {
	c := fixture.NewRandomCluster(seed, stage.Setting)
	for i, r := range remedies {
		to := r.To.DeepCopy()
		if i == less {
			to.Sub(resource.MustParse(map[bool]string{true: "1m", false: "1"}[r.Field == "requests.cpu"]))
		}
		switch r.Kind {
		case v1alpha1.RemedyResourceQuota:
			c.Quota.Spec.Hard[corev1.ResourceName(r.Field)] = to
		case v1alpha1.RemedyNodePool:
			c.Pools[slices.IndexFunc(c.Pools, func(p *fixture.RandomPool) bool { return p.Name == r.Name })].MaxSize = int32(to.Value())
		default:
			t.Fatalf("cannot apply this: %s", r.Message)
		}
	}
	return c
}

// TestAgreementOnALostZone has kube-scheduler place some workloads, and asks about the loss of a zone. It then deletes that zone's
// nodes, makes their pods again, and counts those that find no place.
func TestAgreementOnALostZone(t *testing.T) {
	awaitNoPools(t)
	stage, verdicts := newStage(t), map[v1alpha1.Verdict]int{}
	for seed := *firstSeed; seed < *firstSeed+uint64(*whatIfs); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c, random := zonalCluster(seed, stage.Setting)
			stage.set(t, c)
			judge := &scaler{stage: stage, RandomCluster: c}
			pods := placeWorkloads(t, judge, random)
			expect(t, "pool/"+c.Name, "{.status.requested.pods}", fmt.Sprint(len(pods)))
			var status v1alpha1.CapacityReviewStatus
			eventually(t, func() error {
				// The pods that were refused have been deleted, but Headroom may not have heard.
				if status = askCapacity(t, v1alpha1.CapacityReviewSpec{}); status.WorkloadsPlaced > 0 {
					return fmt.Errorf("a pod is still pending: %s", status.Message)
				}
				return nil
			})
			status = askCapacity(t, v1alpha1.CapacityReviewSpec{Lose: []v1alpha1.NodeSet{{Zone: "z0"}}, SkipRemedies: true})
			short := loseZone(t, judge, pods, "z0", status.PodsShort)
			verdicts[status.Verdict]++
			switch {
			case status.Verdict == v1alpha1.VerdictUnknown:
			case verdict.Passes(status.Verdict) != (short == 0), status.WorkloadsPlaced == 1 && short != status.PodsShort:
				t.Errorf("the scheduler left %d pods without a node, but the answer was %s: %s", short, status.Verdict, status.Message)
			}
		})
	}
	t.Logf("the verdicts were %v", verdicts)
	if verdicts[v1alpha1.VerdictFits] == 0 || verdicts[v1alpha1.VerdictDoesNotFit] == 0 || verdicts[v1alpha1.VerdictUnknown]*5 > *whatIfs {
		t.Errorf("both verdicts must come up, and at most a fifth be unknown: %v", verdicts)
	}
}

// zonalCluster has one pool that nothing grows, with nodes in three zones, and no pods.
func zonalCluster(seed uint64, setting fixture.Setting) (*fixture.RandomCluster, *rand.Rand) {
	random := rand.New(rand.NewPCG(seed, 5))
	c := &fixture.RandomCluster{Name: fmt.Sprint("zonal", seed), Setting: setting}
	for i := range 3 + random.IntN(5) {
		labels := fmt.Sprintf("%s=%s,%s=%[2]s,%[4]s=z%[5]d", fixture.PoolKey, c.Name, fixture.RandomKey, corev1.LabelTopologyZone, i%3)
		c.Nodes = append(c.Nodes, fixture.Node(fmt.Sprint(c.Name, "-n", i), labels, fixture.Allocatable(fmt.Sprint("cpu=", 4<<random.IntN(2)))))
	}
	c.Pools = []*fixture.RandomPool{{Name: c.Name, Nodes: int32(len(c.Nodes))}}
	return c, random
}

// placeWorkloads adds the pods of up to three workloads, each for as long as the scheduler places them, and returns those as they were sent.
func placeWorkloads(t *testing.T, judge *scaler, random *rand.Rand) (pods []*corev1.Pod) {
	rules := []func(*appsv1.Deployment){fixture.SpreadOver(corev1.LabelTopologyZone), fixture.SpreadOver(corev1.LabelHostname), fixture.OnePerNode, func(*appsv1.Deployment) {}}
	for w := range 1 + random.IntN(3) {
		d := fixture.Deployment(judge.Namespace, fmt.Sprint(judge.Name, "-w", w), 0, []string{"cpu=500m", "cpu=1", "cpu=1500m"}[random.IntN(3)], "", rules[random.IntN(len(rules))])
		for i := range 1 + random.IntN(3*len(judge.Nodes)) {
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: fmt.Sprint(d.Name, "-", i), Labels: d.Spec.Template.Labels}, Spec: d.Spec.Template.Spec}
			if !offer(t, judge, pod.DeepCopy()) {
				check(t, judge.stage.kube.CoreV1().Pods(pod.Namespace).Delete(t.Context(), pod.Name, *metav1.NewDeleteOptions(0)))
				break
			}
			pods = append(pods, pod)
		}
	}
	return pods
}

// offer creates a pod, and reports whether the scheduler places it.
func offer(t *testing.T, judge *scaler, pod *corev1.Pod) bool {
	judge.stage.create(t, pod)
	judge.stage.await(t, "the scheduler to judge "+pod.Name, func() bool { return judge.decisionOn(pod) != undecided })
	return judge.decisionOn(pod) == placed
}

// loseZone deletes a zone's nodes and their pods, makes those again, and returns how many the scheduler then leaves without a node.
func loseZone(t *testing.T, judge *scaler, pods []*corev1.Pod, zone string, predicted int64) int64 {
	core, stage := judge.stage.kube.CoreV1(), judge.stage
	var again []*corev1.Pod
	for _, node := range judge.Nodes {
		if node.Labels[corev1.LabelTopologyZone] != zone {
			continue
		}
		for _, pod := range pods {
			if stored[corev1.Pod](stage.pods, pod.Namespace, pod.Name).Spec.NodeName == node.Name {
				check(t, core.Pods(pod.Namespace).Delete(t.Context(), pod.Name, *metav1.NewDeleteOptions(0)))
				again = append(again, fixture.With(pod.DeepCopy(), func(pod *corev1.Pod) { pod.Name += "-again" }))
			}
		}
		check(t, core.Nodes().Delete(t.Context(), node.Name, metav1.DeleteOptions{}))
	}
	// The scheduler hears of nodes and of pods apart. It knows of the loss once it refuses a pod that asks for the zone.
	var tries int
	eventually(t, func() error {
		tries++
		probe := fixture.Pod(judge.Namespace, fmt.Sprint(judge.Name, "-probe-", tries), "", "", func(pod *corev1.Pod) {
			pod.Spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: zone}
		})
		if offer(t, judge, probe) {
			return fmt.Errorf("the scheduler still has a node in %s", zone)
		}
		return nil
	})
	for _, pod := range again {
		offer(t, judge, pod)
	}
	short := func() int64 {
		return int64(len(slices.DeleteFunc(slices.Clone(again), func(pod *corev1.Pod) bool { return judge.decisionOn(pod) == placed })))
	}
	if predicted == 0 {
		stage.within(secondThoughts, func() bool { return short() == 0 })
	}
	return short()
}
