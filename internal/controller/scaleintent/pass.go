package scaleintent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	autoscalingclient "k8s.io/client-go/kubernetes/typed/autoscaling/v2"

	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/records"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const (
	// After maxReverts within revertWindow, Headroom stops applying a request again.
	// The window is long enough to catch a tool that syncs every ten minutes.
	maxReverts   = 4
	revertWindow = time.Hour
)

// pass brings one autoscaler in line. Every write to it is announced in the
// stored state first, so a crash at any point loses neither baseline nor history.
type pass struct {
	*follower
	intent.Situation
	save records.Save[model.IntentState]
	// live is the autoscaler as the host has it, or nil.
	live *autoscalingv2.HorizontalPodAutoscaler
	// rival is the field manager whose outside edit this pass found, if it found one.
	rival string
	// unreported holds the revisions that get their event once they are stored.
	unreported []v1alpha1.Revision
}

func (p *pass) hpas() autoscalingclient.HorizontalPodAutoscalerInterface {
	return p.Kube.AutoscalingV2().HorizontalPodAutoscalers(p.Key.Namespace)
}

func (p *pass) run(ctx context.Context) error {
	if err := p.fetchOverridden(ctx); err != nil {
		return err
	}
	// Whatever else is to be done, an autoscaler that is due to have its own bounds back gets them first.
	if p.live != nil && (p.retargeted() || p.Ended() && !superseded(p.Situation)) {
		p.HPAs = []*model.HPA{model.NewHPA(p.live)}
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
	case p.Asks() && p.live == nil:
		err = p.create(ctx)
	case p.Asks():
		err = p.apply(ctx)
	default:
		err = p.restore(ctx)
	}
	return cmp.Or(err, p.store(ctx))
}

// get reads an autoscaler afresh, since the cache may not show our last write yet. It returns nil if there is none.
func (p *pass) get(ctx context.Context, name string) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	live, err := p.hpas().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, kube.IgnoreNotFound(err)
	}
	return live, nil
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
func (p *pass) retargeted() bool { return model.NewHPA(p.live).Intent() != p.Key }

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
		p.HPAs = []*model.HPA{model.NewHPA(p.live)}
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
	now := model.NewHPA(p.live).Bounds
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
	if replaced || len(changedFields(before, now)) == 2 {
		override.Baseline, override.BaselineLost = now, false
	}
	if replaced {
		override.Owners = nil
	}
	p.rival = cmp.Or(editor, "an unknown writer")
	p.record(v1alpha1.Revision{Time: p.now(), Reason: "OutsideEdit", Manager: editor, Before: &before, After: now})
}

func (p *pass) now() metav1.Time { return metav1.NewTime(p.engine.Now()).Rfc3339Copy() }

// begin starts an override unless there is one, and notes what asks for it.
func (p *pass) begin(name string, baseline v1alpha1.Bounds) *model.Override {
	if p.State.Override == nil {
		p.State.Override = &model.Override{Baseline: baseline, Seen: baseline}
	}
	override := p.State.Override
	override.HPA, override.Source, override.Schedule = name, p.Source, p.Schedule
	return override
}

func (p *pass) apply(ctx context.Context) error {
	baseline, _ := p.Baseline()
	current := p.HPA().Bounds
	wanted := p.Goal(baseline, current).Bounds
	change := v1alpha1.Revision{Reason: p.reason(), User: p.User, Manager: p.Manager, Before: &current, After: wanted}
	if wanted == current && p.State.Override == nil {
		p.State.Refusal = nil
		return nil
	}
	override := p.begin(p.live.Name, baseline)
	if override.Contest != nil && p.Contested() == nil {
		override.Contest, override.Reverts = nil, nil
	}
	if wanted != current && p.rival != "" && override.Contest == nil {
		p.countRevert(override)
	}
	if wanted == current || override.Contest != nil {
		p.State.Refusal = nil
		return nil
	}
	return p.write(ctx, change)
}

func (p *pass) reason() string {
	switch override := p.State.Override; {
	case p.rival != "":
		return "Reapplied"
	case p.Schedule != "":
		return "Schedule"
	case override != nil && override.Schedule != "" && override.Source == p.Source:
		return "WindowEnded"
	default:
		return string(p.Source)
	}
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
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"minReplicas":%d,"maxReplicas":%d}}`,
		p.live.ResourceVersion, change.After.MinReplicas, change.After.MaxReplicas)
	return p.send(ctx, change, func(dryRun []string) (*autoscalingv2.HorizontalPodAutoscaler, error) {
		return p.hpas().Patch(ctx, p.live.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager, DryRun: dryRun})
	})
}

// send announces a change, makes it, and records it.
func (p *pass) send(ctx context.Context, change v1alpha1.Revision, request func(dryRun []string) (*autoscalingv2.HorizontalPodAutoscaler, error)) error {
	try := func(dryRun ...string) (*autoscalingv2.HorizontalPodAutoscaler, error) {
		result, err := request(dryRun)
		if err == nil && model.NewHPA(result).Bounds != change.After {
			err = fmt.Errorf("an admission rule turns %s into %s; ask for bounds that it allows", change.After, model.NewHPA(result).Bounds)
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
	p.live, p.HPAs, p.State.Refusal = written, []*model.HPA{model.NewHPA(written)}, nil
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
