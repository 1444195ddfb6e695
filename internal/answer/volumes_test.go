package answer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// withData has a Deployment's pods share the claim data.
func withData(d *appsv1.Deployment) { fixture.Mount(&d.Spec.Template.Spec, "data", "data") }

func claimOn(namespace, name, volume string) *model.Claim {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: fixture.ClaimSpec("class", "1Gi")}
	claim.Spec.VolumeName, claim.Status.Phase = volume, corev1.ClaimBound
	return model.NewClaim(claim)
}

func volumeIn(name, pool string, phase corev1.PersistentVolumePhase) *model.Volume {
	pv := fixture.VolumeFor(name, new(fixture.ClaimSpec("class", "1Gi")), "pool", pool)
	pv.Status.Phase = phase
	return model.NewVolume(pv)
}

func TestAChangeToOneVolumeRedoesOnlyItsFits(t *testing.T) {
	f := newFleet()
	f.node("n", "pool=p")
	for _, namespace := range []string{"a", "b"} {
		f.scaled(fixture.Deployment(namespace, "web", 0, "cpu=1", "", withData), 3)
		f.Catalog.Claims.Set(nil, claimOn(namespace, "data", namespace))
		f.Catalog.Volumes.Set(nil, volumeIn(namespace, "p", corev1.VolumeBound))
	}
	var fitter answer.Fitter
	for _, step := range []struct {
		change func()
		want   string
	}{
		{func() {}, "a/web b/web"},
		{func() { f.Catalog.Volumes.Set(nil, volumeIn("b", "q", corev1.VolumeBound)) }, "b/web"},
		{func() { f.Catalog.Claims.Set(nil, claimOn("a", "data", "")) }, "a/web"},
		{func() { f.Catalog.Claims.Set(nil, claimOn("other", "data", "other")) }, ""},
		{func() {
			f.Catalog.StorageClasses.Set(nil, &model.StorageClass{Named: model.Named{Name: "class"}, Waits: true})
		}, "a/web b/web"},
		{func() { f.Catalog.Volumes.Set(nil, volumeIn("free", "p", corev1.VolumeAvailable)) }, "a/web"},
	} {
		step.change()
		check(t, fitter.Advance(answer.Take(f.Cluster, now), now))
		if got := strings.Join(slices.Sorted(slices.Values(drain(t, &fitter))), " "); got != step.want {
			t.Errorf("worked out %q, want %q", got, step.want)
		}
	}
}

func TestAdvancedSimulationsFollowVolumes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, driver := newFleet(), volumeIn("", "", "").Driver
		f.Catalog.StorageClasses.Set(nil, &model.StorageClass{Named: model.Named{Name: "class"}, Waits: true, Driver: oneOf(t, "", driver)})
		for _, name := range []string{"n1", "n2", "n3"} {
			f.node(name, "pool="+oneOf(t, "a", "b"))
			f.Catalog.CSINodes.Set(nil, &model.CSINode{Named: model.Named{Name: name}, Drivers: &[]model.NodeDriver{{Name: driver, Limit: oneOf[int32](t, 1, 2), Keys: []string{"pool"}}}})
		}
		workloads := []*appsv1.Deployment{fixture.Deployment("ns", "web", 0, "cpu=1", "", withData), fixture.Deployment("other", "web", 0, "cpu=1", "", withData)}
		for _, d := range workloads {
			f.scaled(d, 6)
		}
		claims, volumes, attachments, pods := map[string]*model.Claim{}, map[string]*model.Volume{}, map[string]*model.Attachment{}, map[string]*model.Pod{}
		var kept simulators
		for range 30 {
			d, name, volume, node := oneOf(t, workloads...), oneOf(t, "data", "data", "logs"), oneOf(t, "v1", "v2", "v3"), oneOf(t, "n1", "n2", "n3")
			switch oneOf(t, "claim", "volume", "attachment", "pod") {
			case "claim":
				claim := claimOn(d.Namespace, name, oneOf(t, volume, volume, ""))
				swap(t, claims, d.Namespace+name, claim, f.Catalog.Claims.Set)
			case "volume":
				swap(t, volumes, volume, volumeIn(volume, oneOf(t, "", "a", "b"), oneOf(t, corev1.VolumeBound, corev1.VolumeAvailable)), f.Catalog.Volumes.Set)
			case "attachment":
				swap(t, attachments, node+volume, &model.Attachment{Named: model.Named{Namespace: node, Name: volume}}, f.Catalog.Attachments.Set)
			default:
				pod := fixture.Replica(d, fmt.Sprint("web-", oneOf(t, 1, 2)), node)
				pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName = name
				swap(t, pods, pod.Namespace+pod.Name, model.NewPod(pod), f.SetPod)
			}
			if diff := gocmp.Diff(summary(f.Cluster, f.plan()), summary(f.Cluster, kept.catchUp(f.Cluster))); diff != "" {
				t.Fatalf("-fresh +advanced:\n%s", diff)
			}
		}
	})
}

func TestAStatefulSetsPodsShareOneShape(t *testing.T) {
	replica := func(ordinal string) *corev1.Pod {
		return fixture.Pod("ns", "db-"+ordinal, "n", "cpu=1", func(pod *corev1.Pod) {
			pod.Labels = map[string]string{"app": "db", appsv1.StatefulSetPodNameLabel: pod.Name, appsv1.PodIndexLabel: ordinal}
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "db", Controller: new(true)}}
			fixture.Mount(&pod.Spec, "data", "data-"+pod.Name)
		})
	}
	first, second := model.NewPod(replica("0")), model.NewPod(replica("17"))
	if first.Alike() != second.Alike() {
		t.Errorf("the shapes differ: %+v and %+v", first.Pod, second.Pod)
	}
	if got, want := second.Decode(), replica("17"); !gocmp.Equal(got.Labels, want.Labels) || !gocmp.Equal(got.Spec.Volumes, want.Spec.Volumes) {
		t.Errorf("the shape has lost labels or claims: %v, %v", got.Labels, got.Spec.Volumes)
	}
}
