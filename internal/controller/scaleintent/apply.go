package scaleintent

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	// After maxReverts within revertWindow, Headroom stops applying a request again.
	// The window is long enough to catch a tool that syncs every ten minutes.
	maxReverts   = 4
	revertWindow = time.Hour
)

// begin starts an override unless there is one, and notes what asks for it.
func (p *pass) begin(name string, baseline v1alpha1.Bounds) *model.Override {
	if p.State.Override == nil {
		p.State.Override = &model.Override{Baseline: baseline, Seen: baseline}
	}
	override := p.State.Override
	override.HPA, override.Source, override.Schedule, override.StandIn = name, p.Source, p.Schedule, standIn(p.Situation)
	return override
}

// standIn returns the name of the ScaleIntent that decides, unless that is the workload's own.
func standIn(s intent.Situation) string {
	if s.Name == s.Key.Name {
		return ""
	}
	return s.Name
}

// raiseOf returns the part that ScaleEvents have in a goal, or nil.
func raiseOf(s intent.Situation, goal intent.Goal) *model.Raise {
	if len(s.ScaleEvents) == 0 {
		return nil
	}
	return &model.Raise{Events: s.EventNames(), From: goal.Unraised}
}

// recorded reports whether an override says what asks for a goal.
func recorded(override *model.Override, s intent.Situation, goal intent.Goal) bool {
	return override.Source == s.Source && override.Schedule == s.Schedule && override.StandIn == standIn(s) &&
		equality.Semantic.DeepEqual(override.Raise, raiseOf(s, goal))
}

func (p *pass) apply(ctx context.Context) error {
	baseline, _ := p.Baseline()
	current := p.HPA().Bounds
	goal := p.Goal(baseline, current)
	change := p.revision(&current, goal.Bounds)
	if goal.Bounds == current && p.State.Override == nil {
		p.State.Refusal = nil
		return nil
	}
	override, raise := p.begin(p.live.Name, baseline), raiseOf(p.Situation, goal)
	if override.Contest != nil && p.Contested() == nil {
		override.Contest, override.Reverts = nil, nil
	}
	if goal.Bounds != current && p.rival != "" && override.Contest == nil {
		p.countRevert(override)
	}
	if goal.Bounds == current || override.Contest != nil {
		override.Raise, p.State.Refusal = raise, nil
		return nil
	}
	// A raise is stored before it is written, and forgotten only once it is undone.
	if raise != nil {
		override.Raise = raise
	}
	err := p.write(ctx, change)
	if err == nil {
		override.Raise = raise
	}
	return err
}

// revision describes a change to the bounds that are asked for now. It must be called before begin.
func (p *pass) revision(before *v1alpha1.Bounds, after v1alpha1.Bounds) v1alpha1.Revision {
	r := v1alpha1.Revision{Reason: string(p.Source), User: p.User, Manager: p.Manager, Before: before, After: after}
	override := p.State.Override
	begun := slices.IndexFunc(p.ScaleEvents, func(e *model.Event) bool { return !override.RaisedBy(e.Name) })
	switch {
	case p.rival != "":
		r.Reason = "Reapplied"
	case begun >= 0:
		r.Reason, r.User, r.Manager = string(v1alpha1.IntentSourceEvent), p.ScaleEvents[begun].Value.User, ""
	case override != nil && override.Raise != nil && len(override.Raise.Events) > len(p.ScaleEvents):
		r.Reason, r.User, r.Manager = eventEnded, "", fieldManager
	case p.Schedule != "":
		r.Reason = "Schedule"
	case override != nil && override.Schedule != "" && override.Source == p.Source:
		r.Reason = "WindowEnded"
	case len(p.ScaleEvents) > 0 && (!p.Request.Asks() || override.Raise.From == p.Over(override.Baseline)):
		r.Reason, r.User, r.Manager = string(v1alpha1.IntentSourceEvent), p.ScaleEvents[0].Value.User, ""
	}
	return r
}

func (p *pass) countRevert(override *model.Override) {
	now := p.now()
	override.Reverts = append(slices.DeleteFunc(override.Reverts, func(t metav1.Time) bool { return now.Sub(t.Time) > revertWindow }), now)
	if len(override.Reverts) >= maxReverts {
		override.Contest = &model.Contest{Request: p.Fingerprint(), Rival: p.rival}
		p.Events.Event(p.subject(p.Key), corev1.EventTypeWarning, "Contested", intent.ContestMessage(override.HPA, override.Contest))
	}
}

// write sets both bounds in one request, which fails if the autoscaler has changed since it was read.
func (p *pass) write(ctx context.Context, change v1alpha1.Revision) error {
	takeOver(p.State.Override, p.live, *change.Before, change.After)
	spec := p.live.specFor(change.After, p.State.Override)
	return p.send(ctx, change, func(dryRun []string) (*autoscaler, error) { return p.patch(ctx, map[string]any{}, spec, dryRun) })
}

// send announces a change, makes it, and records it.
func (p *pass) send(ctx context.Context, change v1alpha1.Revision, request func(dryRun []string) (*autoscaler, error)) error {
	try := func(dryRun ...string) (*autoscaler, error) {
		result, err := request(dryRun)
		if err == nil && result.Bounds != change.After {
			err = fmt.Errorf("an admission rule turns %s into %s; ask for bounds that it allows", change.After, result.Bounds)
		}
		if err != nil {
			return nil, p.refuse("WriteRefused", err)
		}
		return result, nil
	}
	// After a refusal, ask first: announcing every retry would be two writes to the host each time.
	if p.State.Refusal != nil {
		if _, err := try(metav1.DryRunAll); err != nil {
			return err
		}
	}
	change.Time = p.now()
	p.State.Override.Pending = &change
	if err := p.store(ctx); err != nil {
		return err
	}
	written, err := try()
	if err != nil {
		return err
	}
	p.live, p.HPAs, p.State.Refusal = written, []*model.HPA{written.HPA}, nil
	p.confirm()
	return nil
}

// refuse puts a failure in the Applied condition. A conflict is only a reason to look again.
func (p *pass) refuse(reason string, err error) error {
	if !apierrors.IsConflict(err) {
		p.State.Refusal = &model.Refusal{Reason: reason, Message: fmt.Sprintf("%.1000s", err)}
	}
	return err
}

func (p *pass) confirm() {
	override := p.State.Override
	p.record(*override.Pending)
	override.Seen, override.Pending = override.Pending.After, nil
}
