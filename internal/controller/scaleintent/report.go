package scaleintent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	if revision.Revision = 1; len(history) > 0 {
		revision.Revision = history[len(history)-1].Revision + 1
	}
	p.State.History = slices.Concat(history[max(len(history)+1-maxHistory, 0):], []v1alpha1.Revision{revision})
	p.unreported = append(p.unreported, revision)
}

// subject refers to the intent as it is published now, so that "kubectl describe" finds its events.
func (p *pass) subject() *corev1.ObjectReference {
	ref := &corev1.ObjectReference{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: "ScaleIntent", Namespace: p.Key.Namespace, Name: p.Key.Name}
	if published, ok := p.engine.Store("scaleintents").Peek("/scaleintents/" + p.Key.String()).(metav1.Object); ok {
		ref.UID = published.GetUID()
	}
	return ref
}

func (p *pass) report(ctx context.Context, r v1alpha1.Revision) {
	before, who := "none", cmp.Or(r.User, r.Manager, "unknown")
	if r.Before != nil {
		before = r.Before.String()
	}
	klog.FromContext(ctx).Info("Bounds changed", "intent", p.Key, "revision", r.Revision, "reason", r.Reason,
		"user", r.User, "manager", r.Manager, "before", before, "after", r.After.String())
	p.Events.Eventf(p.subject(), corev1.EventTypeNormal, r.Reason, "Revision %d: bounds changed from %s to %s by %q", r.Revision, before, r.After, who)
}

// warn sends what is wrong with a workload's annotations as events on the workload, when it changes and then now and again.
func (c *intentController) warn(s intent.Situation) {
	problems := s.AnnotationProblems()
	obstacle := s.Obstacle()
	if goal := s.PresentGoal(); obstacle == nil && !goal.Waiting {
		obstacle = goal.Shortfall
	}
	if obstacle != nil && s.Source == v1alpha1.IntentSourceAnnotation && s.Asks() {
		problems = append(slices.Clip(problems), annotation.Problem{Reason: annotation.Reason(obstacle.Reason), Message: obstacle.Message})
	}
	var due bool
	c.remember(s.Key, func(m *memo) {
		// A shortfall's numbers move with the cluster, and are no news.
		now, text := c.engine.Now(), fmt.Sprint(s.AnnotationProblems(), s.Fingerprint(), len(problems))
		if len(problems) == 0 || !s.NamespaceActive {
			m.warned, m.warnedAt = "", time.Time{}
		} else if due = text != m.warned || now.Sub(m.warnedAt) >= warnEvery; due {
			m.warned, m.warnedAt = text, now
		}
	})
	if !due {
		return
	}
	w := s.Workload
	ref := &corev1.ObjectReference{APIVersion: w.Ref.APIVersion, Kind: w.Ref.Kind, Namespace: w.Namespace, Name: w.Ref.Name, UID: w.UID}
	for _, problem := range problems[:min(len(problems), 5)] {
		c.Events.Event(ref, corev1.EventTypeWarning, string(problem.Reason), problem.Message)
	}
	c.queue.AddAfter(s.Key, warnEvery)
}
