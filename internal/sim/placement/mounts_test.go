package placement_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// randomSet gives a scenario's workload volumes that lie anywhere, in any order, and returns the claims of its pods.
func randomSet(seed uint64, s fixture.Scenario) (storage model.Storage, pod shape.Pod, batches []placement.Batch) {
	dice := rand.New(rand.NewPCG(seed, 4))
	somewhere := func(name string, spec *corev1.PersistentVolumeClaimSpec) *corev1.PersistentVolume {
		key := []string{corev1.LabelHostname, corev1.LabelTopologyZone, corev1.LabelTopologyZone, "disk"}[dice.IntN(4)]
		return fixture.VolumeFor(name, spec, key, s.Nodes[dice.IntN(len(s.Nodes))].Labels[key])
	}
	spec := fixture.ClaimSpec("class", "1Gi")
	driver := fixture.VolumeFor("", &spec, "", "").Spec.CSI.Driver
	class := &model.StorageClass{Named: model.Named{Name: "class"}, Driver: driver, Waits: true}
	for i := range dice.IntN(2) * dice.IntN(8) {
		pv := somewhere(fmt.Sprint("free-", i), &spec)
		pv.Status.Phase, class.Driver = corev1.VolumeAvailable, []string{"", "", driver}[dice.IntN(3)]
		storage.Volumes.Set(nil, model.NewVolume(pv))
	}
	storage.StorageClasses.Set(nil, class)
	for _, node := range s.Nodes {
		if limit := (&storagev1.VolumeNodeResources{Count: new(int32(dice.IntN(5)))}); dice.IntN(3) == 0 {
			storage.CSINodes.Set(nil, model.NewCSINode(&storagev1.CSINode{ObjectMeta: node.ObjectMeta,
				Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{Name: driver, Allocatable: limit}}}}))
		}
	}
	for ordinal := range s.Replicas {
		batch := placement.Batch{Count: 1}
		if name := fmt.Sprint("data-", ordinal); ordinal < 4 && dice.IntN(3) > 0 {
			claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name}, Spec: spec}
			claim.Spec.VolumeName, claim.Status.Phase, batch.Claims = name, corev1.ClaimBound, shape.Claims(name)
			storage.Claims.Set(nil, model.NewClaim(claim))
			storage.Volumes.Set(nil, model.NewVolume(somewhere(name, &spec)))
		}
		batches = append(batches, batch)
	}
	template := shape.NewSetTemplate(&appsv1.StatefulSetSpec{Template: s.Template,
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: spec}}})
	return storage, shape.Of(template.Pod("ns", nil)), batches
}

// everyChoice gives the first pod every node that takes it, and so on, and returns the fewest and the most pods at which that ends.
// With parallel, a pod that finds no node goes to the back of the queue. refused counts those that have since one was placed.
func everyChoice(c *placement.Cluster, pod shape.Pod, batches []placement.Batch, parallel bool, refused int) (fewest, most int64) {
	if refused == len(batches) {
		return 0, 0
	}
	pod.Claims, fewest = batches[0].Claims, -1
	probe := c.Probe(pod)
	for _, n := range c.Nodes() {
		c.Try(func() bool {
			if probe.Place(n, 1) == 1 {
				low, high := everyChoice(c, pod, batches[1:], parallel, 0)
				if most = max(most, high+1); fewest < 0 || low+1 < fewest {
					fewest = low + 1
				}
			}
			return false
		})
	}
	if fewest < 0 && parallel {
		return everyChoice(c, pod, slices.Concat(batches[1:], batches[:1]), parallel, refused+1)
	}
	return max(fewest, 0), most
}

func TestCountOfAStatefulSetBoundsEveryChoiceOfNodes(t *testing.T) {
	const scenarios = 2000
	var exact int
	for seed := range uint64(scenarios) {
		s := fixture.RandomScenario(seed, "ns")
		s.Replicas = 1 + s.Replicas%6
		storage, pod, batches := randomSet(seed, s)
		c, _ := build(s)
		c.SetStorage(storage, nil)
		parallel := seed%3 == 0
		count := c.ProbeLine(pod, batches, parallel).Count(int64(s.Replicas))
		fewest, most := everyChoice(c, pod, batches, parallel, 0)
		if count.AtLeast > fewest || count.AtMost < most || (count.LimitedBy == "") != (count.AtLeast == int64(s.Replicas)) {
			t.Errorf("seed %d: counted %+v of %d, but placing gives %d to %d", seed, count, s.Replicas, fewest, most)
		}
		if count.AtLeast == count.AtMost || fewest != most {
			exact++
		}
	}
	if exact < scenarios*95/100 {
		t.Errorf("only %d of %d counts are exact, or cannot be", exact, scenarios)
	}
}
