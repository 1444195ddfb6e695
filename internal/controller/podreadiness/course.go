package podreadiness

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/platform"
)

// poweredOff holds the taints by which an administrator, or a cloud, says that more than the link is down.
var poweredOff = []string{corev1.TaintNodeOutOfService, platform.ShutdownTaint}

// autonomy is what a node's annotations and pool grant it.
type autonomy struct {
	on bool
	// limit is in seconds, and nil for ever.
	limit *int64
	// certain is false if its pool may grant more than is known.
	certain bool
}

// course is what to do with one node's pods.
type course int

const (
	// hold makes those ready that were last seen serving.
	hold course = iota
	// stand leaves those ready that are held, and holds no others.
	stand
	// release makes those that are held unready, as Kubernetes had them.
	release
	// handBack takes the mark off those that are held, since their node is ready again.
	handBack
)

// decide returns the course for a node, and how long it lasts if time alone can end it.
func decide(node *corev1.Node, granted autonomy, now time.Time) (_ course, lasts time.Duration) {
	silence := model.Silence(node)
	off := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(poweredOff, t.Key) })
	if silence != nil && granted.limit != nil {
		lasts = silence.LastTransitionTime.Add(time.Duration(*granted.limit) * time.Second).Sub(now)
	}
	switch {
	case slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}):
		return handBack, 0
	case silence == nil || off:
		return release, 0
	case granted.on && (granted.limit == nil || lasts > 0):
		return hold, lasts
	case !granted.certain:
		return stand, 0
	default:
		return release, 0
	}
}

// concerns reports whether apply may have something to change in a pod.
func (c course) concerns(pod *model.Pod) bool {
	r := pod.Readiness
	switch {
	case pod.Terminating || c == release || c == handBack:
		return r.Held
	case c == stand:
		return r.Held && r.Disputed
	default:
		return r.Disputed
	}
}

// apply changes a pod's Ready condition, and nothing else.
func (c course) apply(pod *corev1.Pod, now time.Time) {
	ready := model.PodCondition(pod, corev1.PodReady)
	if ready == nil {
		return
	}
	set := func(status corev1.ConditionStatus, reason, message string) {
		if ready.Status != status {
			ready.LastTransitionTime = metav1.NewTime(now)
		}
		ready.Status, ready.Reason, ready.Message = status, reason, message
	}
	serving := model.LastSeenServing(pod) && pod.DeletionTimestamp == nil
	switch {
	case c == hold && serving && ready.Status != corev1.ConditionTrue:
		set(corev1.ConditionTrue, model.HeldReadyReason, "The pod was ready when its autonomous node was last heard from.")
	case ready.Reason != model.HeldReadyReason:
	case c == release || !serving:
		set(corev1.ConditionFalse, "", "")
	case c == handBack:
		set(ready.Status, "", "")
	}
}
