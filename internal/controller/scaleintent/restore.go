package scaleintent

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const eventEnded = "EventEnded"

// restore ends the override, if there is one. If the autoscaler does not get its own bounds back, an event says why.
func (p *pass) restore(ctx context.Context) error {
	if p.State.Override != nil && p.live != nil {
		done, err := p.giveBack(ctx)
		if err != nil && !apierrors.IsConflict(err) {
			p.warnUnrestored(p.Key, p.live.object, err.Error())
		}
		if !done {
			return err
		}
	} else {
		p.forget()
	}
	p.State.Override, p.State.Refusal = nil, nil
	return nil
}

func (p *pass) giveBack(ctx context.Context) (done bool, err error) {
	override, hpa := p.State.Override, p.live.HPA
	// Removing the annotation leaves the autoscaler as it stands, unless an event has a part in that.
	stands := override.Source == v1alpha1.IntentSourceAnnotation && override.Raise == nil && (p.Annotations() == nil || p.Annotations().Key == "") && !p.retargeted()
	kind, _, _ := strings.Cut(model.DescribeAutoscaler(hpa.Name), " ")
	changed := hpa.Bounds != override.Baseline
	switch {
	case changed && hpa.Owner != nil:
		p.warnUnrestored(p.Key, p.live.object, fmt.Sprintf("%s %s now controls the %s, whose own bounds were %s; set them there",
			hpa.Owner.Kind, hpa.Owner.Name, kind, override.Baseline))
		stands = true
	case changed && stands:
		p.warnUnrestored(p.Key, p.live.object, fmt.Sprintf("removing the annotation leaves the %s at %s; set its own bounds, %s, if you want them",
			kind, hpa.Bounds, override.Baseline))
	case changed:
		if err := p.write(ctx, p.ending(hpa.Bounds)); err != nil {
			return false, err
		}
	}
	if override.BaselineLost {
		p.warnLost()
	} else if override.Created && !stands && untouched(p.live) {
		return p.retire(ctx)
	}
	err = p.release(ctx)
	return err == nil, err
}

// ending returns the change that takes an autoscaler back to its baseline.
func (p *pass) ending(current v1alpha1.Bounds) v1alpha1.Revision {
	override := p.State.Override
	change := v1alpha1.Revision{Reason: "Withdrawn", User: p.User, Manager: p.Manager, Before: &current, After: override.Baseline}
	switch {
	case override.Raise != nil && override.Raise.From == override.Baseline && !p.Withdrawn && !p.retargeted():
		change.Reason, change.User, change.Manager = eventEnded, "", fieldManager
	case override.Source == v1alpha1.IntentSourceDeclared && p.Declared == nil:
		change.User, change.Manager = override.EndedBy, ""
	case p.retargeted():
		change.Reason, change.User, change.Manager = "Retargeted", "", fieldManager
	case p.Expired:
		change.Reason = "Expired"
	case override.Schedule != "" && p.Spec != nil && len(p.Spec.Schedules) > 0:
		change.Reason = "WindowEnded"
	}
	return change
}

func (p *pass) warnLost() {
	p.Events.Eventf(p.live.object, corev1.EventTypeWarning, "BaselineLost", "The baseline of %s was lost with Headroom's record of it, "+
		"so it keeps the bounds %s when the intent ends; set its own bounds again", model.DescribeAutoscaler(p.live.Name), p.State.Override.Baseline)
}
