package scaleintent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model/annotation"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	maxHistory = 20
	// warnEvery is shorter than the hour for which the host keeps an event.
	warnEvery = 30 * time.Minute
)

// record adds a change to the history.
func (p *pass) record(revision v1alpha1.Revision) {
	history := p.State.History
	revision.Revision = 1
	if len(history) > 0 {
		revision.Revision = history[len(history)-1].Revision + 1
	}
	p.State.History = slices.Concat(history[max(len(history)+1-maxHistory, 0):], []v1alpha1.Revision{revision})
	p.unreported = append(p.unreported, revision)
}

// subject refers to an intent as it is published now, so that "kubectl describe" finds its events.
func (c *intentController) subject(key types.NamespacedName) *corev1.ObjectReference {
	s, _ := c.assess(key)
	key.Name = cmp.Or(s.Name, key.Name)
	ref := &corev1.ObjectReference{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: "ScaleIntent", Namespace: key.Namespace, Name: key.Name}
	storeKey := "/scaleintents/" + key.String()
	if c.engine.Store("scaleintents").Peek(storeKey) == nil {
		_ = c.engine.Publish() // The controller may have been quicker. At worst the event lacks the UID.
	}
	if published, ok := c.engine.Store("scaleintents").Peek(storeKey).(metav1.Object); ok {
		ref.UID = published.GetUID()
	}
	return ref
}

// warnUnrestored says why an autoscaler cannot get its own bounds back, when the cause changes and then now and again.
func (f *follower) warnUnrestored(key types.NamespacedName, subject runtime.Object, why string) {
	var due bool
	f.remember(key, func(m *memo) { due = m.unrestored.renew(why, f.engine.Now()) })
	if due {
		f.Events.Eventf(subject, corev1.EventTypeWarning, "NotRestored", "Headroom cannot take back any bounds that it set for %s: %.700s", key.Name, why)
		f.queue.AddAfter(key, warnEvery)
	}
}

func (p *pass) report(ctx context.Context, r v1alpha1.Revision) {
	before, who := "none", cmp.Or(r.User, r.Manager, "unknown")
	if r.Before != nil {
		before = r.Before.String()
	}
	klog.FromContext(ctx).Info("Bounds changed", "intent", p.Key, "revision", r.Revision, "reason", r.Reason,
		"user", r.User, "manager", r.Manager, "before", before, "after", r.After.String())
	p.Events.Eventf(p.subject(p.Key), corev1.EventTypeNormal, r.Reason, "Revision %d: bounds changed from %s to %s by %q", r.Revision, before, r.After, who)
}

// warn sends what is wrong with a workload's annotations as events on the workload, when it changes and then now and again.
func (f *follower) warn(s intent.Situation) {
	problems := s.AnnotationProblems()
	obstacle := s.Obstacle()
	if goal := s.PresentGoal(); obstacle == nil && !goal.Waiting {
		obstacle = goal.Shortfall
	}
	if obstacle != nil && s.Source == v1alpha1.IntentSourceAnnotation && s.Asks() {
		problems = append(slices.Clip(problems), annotation.Problem{Reason: annotation.Reason(obstacle.Reason), Message: obstacle.Message})
	}
	var due bool
	f.remember(s.Key, func(m *memo) {
		// A shortfall's numbers move with the cluster, and are no news.
		if len(problems) == 0 || !s.NamespaceActive {
			m.annotations = notice{}
		} else {
			due = m.annotations.renew(fmt.Sprint(s.AnnotationProblems(), s.Fingerprint(), len(problems)), f.engine.Now())
		}
	})
	if !due {
		return
	}
	w := s.Workload
	ref := &corev1.ObjectReference{APIVersion: w.Ref.APIVersion, Kind: w.Ref.Kind, Namespace: w.Namespace, Name: w.Ref.Name, UID: w.UID}
	for _, problem := range problems[:min(len(problems), 5)] {
		f.Events.Event(ref, corev1.EventTypeWarning, string(problem.Reason), problem.Message)
	}
	f.queue.AddAfter(s.Key, warnEvery)
}
