package answer_test

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/autoscaler"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

func TestPodRules(t *testing.T) {
	annotated := func(key, value string) func(*corev1.Pod) {
		return func(p *corev1.Pod) { metav1.SetMetaDataAnnotation(&p.ObjectMeta, key, value) }
	}
	volume := func(source corev1.VolumeSource) func(*corev1.Pod) {
		return func(p *corev1.Pod) { p.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: source}} }
	}
	bare := func(p *corev1.Pod) { p.OwnerReferences = nil }
	system := func(p *corev1.Pod) { p.Namespace = metav1.NamespaceSystem }
	guarded := func(p *corev1.Pod) { p.Labels["guarded"] = "true" }
	scratch := volume(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	type changes = []func(*corev1.Pod)
	for name, c := range map[string]struct {
		changes
		want string
	}{
		"replicated":       {nil, "true []"},
		"bare":             {changes{bare}, "false [NotReplicated]"},
		"bare but safe":    {changes{bare, annotated(shape.SafeToEvictKey, "true")}, "true []"},
		"safe but guarded": {changes{guarded, annotated(shape.SafeToEvictKey, "true")}, "false [NotEnoughPdb]"},
		"mirror":           {changes{bare, annotated(corev1.MirrorPodAnnotationKey, "")}, "true []"},
		"expendable":       {changes{bare, func(p *corev1.Pod) { p.Spec.Priority = new(int32(-11)) }}, "true []"},
		"orphaned":         {changes{func(p *corev1.Pod) { p.OwnerReferences[0].Name = "gone" }}, "false [ControllerNotFound]"},
		"custom owner":     {changes{func(p *corev1.Pod) { p.OwnerReferences[0].Kind = "Widget" }}, "false [NotReplicated]"},
		"unsafe":           {changes{annotated(shape.SafeToEvictKey, "false")}, "false [NotSafeToEvictAnnotation]"},
		"on completion":    {changes{annotated(shape.SafeToEvictKey, "on-completion")}, "false [BlockedByOnCompletionPod]"},
		"young system pod": {changes{system}, "false [UnmovableKubeSystemPod]"},
		"old system pod":   {changes{system, scratch, func(p *corev1.Pod) { p.CreationTimestamp.Time = now.Add(-time.Hour) }}, "true []"},
		"local storage":    {changes{scratch}, "false [LocalStorageRequested]"},
		"safe storage":     {changes{scratch, annotated(shape.SafeVolumesKey, "cache,data")}, "true []"},
		"memory storage":   {changes{volume(corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}})}, "true []"},
		"missing claim":    {changes{volume(corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{}})}, "false [NoPlaceToMovePods]"},
		"no budget":        {changes{guarded}, "false [NotEnoughPdb]"},
		"exactly half":     {changes{func(p *corev1.Pod) { p.Spec.Containers[0] = fixture.Container("app", "cpu=2") }}, "true []"},
		"just over half":   {changes{func(p *corev1.Pod) { p.Spec.Containers[0] = fixture.Container("app", "cpu=2001m") }}, "false [NotUnderutilized]"},
	} {
		f := newFleet()
		f.node("n", "pool=p")
		f.node("other", "pool=q", fixture.Annotated(model.ScaleDownDisabled+"=true"))
		f.Catalog.Budgets.Set(nil, &model.Budget{Named: model.Named{Namespace: "ns", Name: "b"}, Selector: labels.SelectorFromSet(labels.Set{"guarded": "true"})})
		d := fixture.Deployment("ns", "web", 1, "cpu=100m", "")
		f.deployment(d)
		f.deployment(fixture.Deployment(metav1.NamespaceSystem, "web", 1, "", ""))
		pod := fixture.Replica(d, "p", "n")
		pod.CreationTimestamp.Time = now
		f.SetPod(nil, model.NewPod(fixture.With(pod, c.changes...)))

		verdict, got := f.plan().Pools["p"].Nodes[0], "unknown"
		if verdict.Removable != nil {
			got = fmt.Sprint(*verdict.Removable)
		}
		var reasons []string
		for _, blocker := range verdict.Blockers {
			reasons = append(reasons, blocker.Reason)
		}
		got = fmt.Sprint(got, " ", reasons)
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestNodesOnOrderAreNotOrderedAgain(t *testing.T) {
	f := newFleet()
	f.node("n", "pool=p")
	f.SetAutoscalerStatus(nil, &model.AutoscalerStatus{Status: autoscaler.Status{Groups: []autoscaler.Group{{Name: "p", Min: new(int32(0)), Max: new(int32(4)), Target: new(int32(3))}}}})
	f.deployment(fixture.Deployment("ns", "web", 0, "cpu=4", ""))("", 6)
	want := v1alpha1.ScaleUpStatus{PendingPods: 1, NodesNeeded: 1, NodesStarting: 2, UnplaceablePods: 2, Message: "for 2 pods that no pool can take, this one stops at its max of 4 nodes, set in Cluster Autoscaler's node group p"}
	if got := f.plan().Pools["p"]; got.ScaleUp != want || got.ScaleDown.RemovableNodes != 0 {
		t.Errorf("got %+v and %+v, want %+v and no removable node", got.ScaleUp, got.ScaleDown, want)
	}
}

func TestUninitializedNodeIsNotOrderedAgain(t *testing.T) {
	const zone = corev1.LabelTopologyZone
	tainted := func(key string) func(*corev1.Node) {
		return func(n *corev1.Node) {
			n.CreationTimestamp.Time, n.Spec.Taints = now, []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}}
		}
	}
	for name, c := range map[string]struct {
		zones         []string
		labels, taint string
		pods          int
		want          int32
	}{
		"its zone is to come":        {[]string{"b"}, "", platform.UninitializedTaint, 1, 0},
		"it may be in either zone":   {[]string{"a", "b"}, "", platform.UninitializedTaint, 1, 0},
		"it is still only one node":  {[]string{"a", "b"}, "", platform.UninitializedTaint, 2, 1},
		"it is known to be in other": {[]string{"a", "b"}, "," + zone + "=a", platform.UninitializedTaint, 1, 1},
		"it is stopped":              {[]string{"b"}, "," + zone + "=b", platform.ShutdownTaint, 1, 1},
	} {
		f := newFleet()
		f.pool("p", v1alpha1.NodePoolSpec{MaxSize: new(int32(9))})
		replicas := f.deployment(fixture.Deployment("ns", "web", 0, "cpu=3", zone+"=b"))
		for _, in := range c.zones {
			f.node(in, "pool=p,"+zone+"="+in)
			replicas(in, 1)
		}
		f.node("new", "pool=p"+c.labels, tainted(c.taint))
		replicas("", c.pods)
		if got := f.plan().Pools["p"].ScaleUp; got.NodesNeeded != c.want || got.UnplaceablePods != 0 {
			t.Errorf("%s: got %+v, want %d nodes needed", name, got, c.want)
		}
	}
}

func TestGrowthUnderRulesThatTieNodesTogether(t *testing.T) {
	zone, host := fixture.SpreadOver(corev1.LabelTopologyZone), fixture.SpreadOver(corev1.LabelHostname)
	for name, c := range map[string]struct {
		rules []func(*appsv1.Deployment)
		want  string
	}{
		"none":          {nil, "8 of 16 fit on today's nodes, and all once pool a adds 2 nodes"},
		"anti-affinity": {[]func(*appsv1.Deployment){fixture.OnePerNode}, "5 of 16 fit: pool a stops at its max of 3 nodes, set in spec.maxSize; pool b stops at its max of 2 nodes, set in spec.maxSize"},
		"zones":         {[]func(*appsv1.Deployment){zone}, "8 of 16 fit on today's nodes, and all once pool a adds 1 node, pool b adds 1 node"},
		"hosts":         {[]func(*appsv1.Deployment){host}, "8 of 16 fit on today's nodes, and all once pool a adds 2 nodes"},
	} {
		f := newFleet()
		f.node("a", "pool=a,"+corev1.LabelTopologyZone+"=a")
		f.node("b", "pool=b,"+corev1.LabelTopologyZone+"=b")
		f.pool("a", v1alpha1.NodePoolSpec{MaxSize: new(int32(3))})
		f.pool("b", v1alpha1.NodePoolSpec{MaxSize: new(int32(2))})
		f.deployment(fixture.Deployment("ns", "web", 0, "cpu=1", "", c.rules...))
		f.SetHPA(nil, model.NewHPA(fixture.HPA("ns", "web", "Deployment/web", 1, 16)))
		if got := f.plan().Fits[types.NamespacedName{Namespace: "ns", Name: "web"}].Message; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
