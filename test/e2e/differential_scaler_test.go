package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
)

// secondThoughts is how long the scheduler gets to place a pod that it has refused, if the pod was promised a place. It tries again whenever it hears of a change.
const secondThoughts = 15 * time.Second

// scaler stands in for a workload's controller and for its CSI driver.
//
// The scheduler has no signal for "done". So pods go in one at a time, each judged on all before it, until one is refused:
// the next, being the same, would be too. Only a StatefulSet whose pods start in parallel goes on.
type scaler struct {
	stage *stage
	*fixture.RandomCluster
	pods []*corev1.Pod
	// forbidden is set once the quota has refused a pod or its claim, and shared once the claim that all pods share has its volume.
	forbidden, shared bool
}

type decision int

const (
	undecided decision = iota
	placed
	turnedDown
)

// scale adds pods for as long as that can help, and returns how many have a node.
func (s *scaler) scale(t *testing.T, promised int32) int32 {
	for {
		s.provisionShared(t)
		refusals := len(s.pods) - int(s.placed())
		hopeless := refusals > 0 && (s.Set == nil || s.Set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement || refusals > len(s.Bound))
		if !hopeless && !s.forbidden && len(s.pods) < int(s.Replicas) {
			s.add(t)
			continue
		}
		count := s.placed()
		if count >= promised || refusals == 0 || !s.stage.within(secondThoughts, func() bool { return s.placed() > count }) {
			return count
		}
	}
}

func (s *scaler) placed() (count int32) {
	for _, pod := range s.pods {
		if s.decisionOn(pod) == placed {
			count++
		}
	}
	return count
}

// add creates the next pod, and waits for the scheduler's decision.
func (s *scaler) add(t *testing.T) {
	// The name keeps a StatefulSet's own controller from adopting it.
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: fmt.Sprint(s.Name, "-replica-", len(s.pods)), Labels: s.Template.Labels}, Spec: *s.Template.Spec.DeepCopy()}
	var err error
	if s.Set != nil {
		err = s.claimFor(t, pod)
	}
	if err == nil {
		err = s.stage.post(t.Context(), pod)
	}
	if s.forbidden = apierrors.IsForbidden(err) && s.Quota != nil; s.forbidden {
		return
	}
	check(t, err)
	s.pods = append(s.pods, pod)
	s.stage.await(t, "the scheduler to judge "+pod.Name, func() bool { return s.decisionOn(pod) != undecided })
}

func (s *scaler) claimFor(t *testing.T, pod *corev1.Pod) error {
	claim := s.Set.Spec.VolumeClaimTemplates[0].DeepCopy()
	claim.Namespace, claim.Name = s.Namespace, fmt.Sprint(claim.Name, "-", s.Set.Name, "-", len(s.pods))
	fixture.Mount(&pod.Spec, "data", claim.Name)
	if len(s.pods) < len(s.Bound) {
		return nil
	}
	err := s.stage.post(t.Context(), claim)
	if err == nil && ptr.Deref(claim.Spec.StorageClassName, "") == fixture.ImmediateClass {
		s.stage.provision(t, claim, fixture.VolumeFor(claim.Name, &claim.Spec, corev1.LabelTopologyZone, fixture.ImmediateZone))
	}
	return err
}

// provisionShared makes the shared claim's volume in the zone of the node that the scheduler has chosen, so that more pods can follow.
func (s *scaler) provisionShared(t *testing.T) {
	claim := stored[corev1.PersistentVolumeClaim](s.stage.claims, s.Namespace, s.Name+"-shared")
	chosen := slices.IndexFunc(s.Nodes, func(n *corev1.Node) bool { return n.Name == claim.Annotations[storagehelpers.AnnSelectedNode] })
	if chosen >= 0 && !s.shared {
		s.stage.provision(t, claim, fixture.VolumeFor(claim.Name, &claim.Spec, corev1.LabelTopologyZone, s.Nodes[chosen].Labels[corev1.LabelTopologyZone]))
		s.shared = true
	}
}

// decisionOn says what the scheduler has made of a pod. One whose claims wait for it counts as placed once the scheduler has given those a node or a volume:
// it holds the pod's room from then on, but takes a second to see a volume, which would add an hour to a thousand clusters.
func (s *scaler) decisionOn(created *corev1.Pod) decision {
	pod := stored[corev1.Pod](s.stage.pods, created.Namespace, created.Name)
	if pod.Spec.NodeName != "" {
		return placed
	}
	for _, v := range pod.Spec.Volumes {
		name := pod.Name + "-" + v.Name
		if v.PersistentVolumeClaim != nil {
			name = v.PersistentVolumeClaim.ClaimName
		}
		claim := stored[corev1.PersistentVolumeClaim](s.stage.claims, pod.Namespace, name)
		chosen := claim.Annotations[storagehelpers.AnnSelectedNode] != "" && (v.Name != "shared" || created == s.pods[0])
		matched := claim.Spec.VolumeName != "" && claim.Spec.VolumeName != claim.Name // The stage names its own volumes after their claims.
		if chosen || matched {
			return placed
		}
	}
	for _, c := range pod.Status.Conditions {
		// A refusal for want of a claim that a controller is about to make is not the last word, nor is one that comes with a preemption.
		if c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable && pod.Status.NominatedNodeName == "" && !s.awaitsClaim(c.Message) {
			return turnedDown
		}
	}
	return undecided
}

func (s *scaler) awaitsClaim(message string) bool {
	return strings.Contains(message, "waiting for ephemeral volume controller") || s.Set != nil && strings.Contains(message, "not found") ||
		strings.Contains(message, "unbound immediate") && (s.Set != nil || s.shared)
}
