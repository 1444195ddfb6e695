package scaleintent

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/records"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// pass brings one autoscaler in line. Every write to it is announced in the
// stored state first, so a crash at any point loses neither baseline nor history.
type pass struct {
	*follower
	intent.Situation
	save records.Save[model.IntentState]
	// live is the autoscaler as the host has it, or nil.
	live *autoscaler
	// rival is the field manager whose outside edit this pass found, if it found one.
	rival string
	// unreported holds the revisions that get their event once they are stored.
	unreported []v1alpha1.Revision
}

func (p *pass) run(ctx context.Context) error {
	if err := p.fetchOverridden(ctx); err != nil {
		if apierrors.IsForbidden(err) && p.Ended() {
			p.warnUnrestored(p.Key, p.subject(p.Key), err.Error())
		}
		return err
	}
	// Whatever else is to be done, an autoscaler that is due to have its own bounds back gets them first.
	if p.live != nil && (p.retargeted() || p.adopted() || p.Ended() && !superseded(p.Situation)) {
		p.HPAs = []*model.HPA{p.live.HPA}
		p.catchUp()
		return cmp.Or(p.restore(ctx), p.store(ctx))
	}
	if p.live == nil && abandoned(p.Situation) {
		return p.save(nil)
	}
	if superseded(p.Situation) {
		return p.yield(ctx)
	}
	if err := p.fetch(ctx); err != nil {
		return err
	}
	if free, err := p.accountFor(ctx); !free {
		return err
	}
	if p.Obstacle() != nil && !p.Ended() {
		return p.store(ctx)
	}
	p.catchUp()
	var err error
	switch {
	case p.Request.Asks() && p.live == nil:
		err = p.create(ctx)
	case p.Asks() && p.live == nil:
		// An event makes no autoscaler. The override waits for one until the event ends.
	case p.Asks():
		err = p.apply(ctx)
	default:
		err = p.restore(ctx)
	}
	return cmp.Or(err, p.store(ctx))
}

// fetchOverridden reads the autoscaler that the override is for, whichever workload it targets now.
func (p *pass) fetchOverridden(ctx context.Context) (err error) {
	if p.State.Override == nil {
		return p.recall(ctx)
	}
	p.live, err = p.get(ctx, p.State.Override.HPA)
	return err
}

// retargeted reports whether the live autoscaler now belongs to another workload.
func (p *pass) retargeted() bool { return p.live.Intent() != p.Key }

// adopted reports whether KEDA has taken the live HPA over, for a ScaledObject that is to be written in its place.
func (p *pass) adopted() bool { return p.KEDA.HPA != nil && p.KEDA.HPA.Name == p.live.Name }

// fetch reads the workload's autoscaler, unless that is the overridden one or there are several.
func (p *pass) fetch(ctx context.Context) (err error) {
	if len(p.HPAs) > 1 {
		return nil
	}
	if hpa := p.HPA(); hpa != nil && p.live == nil {
		p.live, err = p.get(ctx, hpa.Name)
	}
	if p.live == nil || p.retargeted() {
		p.live, p.HPAs = nil, nil
	} else {
		p.HPAs = []*model.HPA{p.live.HPA}
		if o := p.State.Override; o != nil && isScaledObject(o.HPA) != isScaledObject(p.live.Name) {
			p.State.Override = nil // What it was for is gone, and one of another kind is no copy of that.
		}
	}
	return err
}

// store saves the state if it has changed, and then reports what was added to the history.
func (p *pass) store(ctx context.Context) error {
	stored, _ := p.assess(p.Key)
	if equality.Semantic.DeepEqual(stored.State, p.State) {
		return nil
	}
	state := &p.State
	if equality.Semantic.DeepEqual(p.State, model.IntentState{}) {
		state = nil
	}
	if err := p.save(state); err != nil {
		return err
	}
	if p.State.Override != nil {
		stored, _ = p.assess(p.Key)
		p.remember(p.Key, func(m *memo) { m.keep(stored.State) })
	}
	for _, revision := range p.unreported {
		p.report(ctx, revision)
	}
	p.unreported = nil
	return nil
}

// catchUp accounts for what has happened to the autoscaler since the last pass.
func (p *pass) catchUp() {
	override := p.State.Override
	if override == nil || p.live == nil {
		return
	}
	now := p.live.Bounds
	if pending := override.Pending; pending != nil && pending.After == now {
		p.confirm()
	}
	replaced := override.HPA != p.live.Name || rewritten(p.live, override)
	override.HPA, override.Pending = p.live.Name, nil
	before := override.Seen
	override.Seen = now
	if now == before {
		return
	}
	editor := editorOf(p.live, before, now)
	if editor == fieldManager {
		return // A write of ours timed out, and arrived after all.
	}

	// The edited bounds become the baseline's. One that was not edited is still ours, unless this is another autoscaler.
	var edit intent.Request
	if now.MinReplicas != before.MinReplicas {
		edit.Min = &now.MinReplicas
	}
	if now.MaxReplicas != before.MaxReplicas {
		edit.Max = &now.MaxReplicas
	}
	override.Baseline, override.Created = edit.Over(override.Baseline), false
	if replaced || len(p.live.changedFields(before, now)) == 2 {
		override.Baseline, override.BaselineLost = now, false
	}
	if replaced {
		override.Owners = nil
	}
	p.rival = cmp.Or(editor, "an unknown writer")
	p.record(v1alpha1.Revision{Time: p.now(), Reason: "OutsideEdit", Manager: editor, Before: &before, After: now})
}

func (p *pass) now() metav1.Time { return metav1.NewTime(p.engine.Now()).Rfc3339Copy() }
