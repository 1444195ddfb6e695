// Package scaleintent is scale-intent-controller, which makes HorizontalPodAutoscalers and KEDA's ScaledObjects follow ScaleIntents and ScaleEvents.
package scaleintent

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/controller/builtin"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/queue"
	"github.com/headroom-dev/headroom/internal/storage/records"
	"github.com/headroom-dev/headroom/pkg/controller"
)

const (
	// workers is so many because they mostly wait for the host, whose webhooks a tenant may be able to stall.
	workers             = 64
	workersPerNamespace = 2
	// passTimeout is longer than the host waits for a webhook.
	passTimeout  = 45 * time.Second
	fieldManager = model.FieldManager
)

// Definition describes the controller.
func Definition() controller.Definition {
	return builtin.Define(controller.Definition{
		Aliases: []string{"scaleintent"},
		Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{"autoscaling"}, Resources: []string{"horizontalpodautoscalers"}, Verbs: []string{"get", "create", "patch", "delete"}},
			{APIGroups: []string{"*"}, Resources: []string{"*/scale"}, Verbs: []string{"get"}},
			{APIGroups: []string{scaledObjects.Group}, Resources: []string{scaledObjects.Resource}, Verbs: []string{"get", "list"}},
			controller.EventsRule(),
		},
	}, func(_ context.Context, shared controller.Context, e *engine.Engine) (controller.Controller, error) {
		c := &intentController{Context: shared, engine: e}
		c.engine.Read(func(cluster *model.Cluster) { c.prefix = cluster.Settings().AnnotationPrefix })
		c.engine.Update(func(cluster *model.Cluster) { cluster.SetKEDAForbidden(true) })
		var err error
		c.dynamic, err = dynamic.NewForConfig(shared.Config)
		return c, err
	})
}

type intentController struct {
	controller.Context
	webhook
	dynamic dynamic.Interface
	engine  *engine.Engine
}

var _ interface {
	controller.Webhook
	controller.Withdrawer
} = (*intentController)(nil)

// follower is the work of one term.
type follower struct {
	*intentController
	queue queue.Queue[types.NamespacedName]
	memos
}

// Run implements controller.Controller.
func (c *intentController) Run(ctx context.Context) error {
	f := &follower{intentController: c, memos: memos{byKey: map[types.NamespacedName]memo{}}}
	f.queue = queue.NewFair(model.ScaleIntentController, func(key types.NamespacedName) string { return key.Namespace }, workersPerNamespace)
	c.followRight(ctx)
	c.engine.Subscribe(ctx, func(changes model.Changes) { f.queue.AddAll(changes.Intents) })
	c.engine.Read(func(cluster *model.Cluster) { f.queue.AddAll(cluster.Scaling.Keys()) })
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { f.keepSearching(ctx) })
	running.Go(func() { wait.UntilWithContext(ctx, c.followRight, askRightEvery) })
	f.queue.Run(ctx, workers, f.sync)
	return nil
}

// Withdraw implements controller.Withdrawer. During an uninstall no intent asks for anything, so Run restores the autoscalers.
func (c *intentController) Withdraw(context.Context) ([]string, error) {
	return builtin.Left(c.engine, model.ScaleIntentController)
}

// assess also describes the inputs that the situation rests on and that are unread.
func (c *intentController) assess(key types.NamespacedName) (s intent.Situation, unread []string) {
	c.engine.Read(func(cluster *model.Cluster) {
		s = intent.Assess(cluster, key, c.engine.Now())
		unread = cluster.Unread().Among(key.Namespace, s.Inputs()...)
	})
	return s, unread
}

func (f *follower) sync(ctx context.Context, key types.NamespacedName) error {
	s, unread := f.assess(key)
	var suspect bool
	f.remember(key, func(m *memo) { suspect = m.observe(s) })
	if len(unread) == 0 {
		f.warn(s)
	}
	if (s.Name == "" || len(s.HPAs) == 0) && !s.NextChange.IsZero() {
		f.queue.AddAfter(key, s.NextChange.Sub(f.engine.Now())) // There may be no ScaleIntent for the engine to keep the time of.
	}
	if frozen := f.frozen(s, unread); frozen || settled(s) && !suspect {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	return f.engine.IntentStates.Edit(ctx, key, func(state *model.IntentState, save records.Save[model.IntentState]) error {
		s, unread := f.assess(key)
		if frozen := f.frozen(s, unread); frozen {
			return nil
		}
		// The situation's state is the model's, and must not be changed. This one is our own copy.
		s.State = ptr.Deref(state, model.IntentState{})
		return (&pass{follower: f, Situation: s, save: save}).run(ctx)
	})
}

// frozen reports whether too little is known to write anything, and warns if that may keep an autoscaler from its own bounds.
func (f *follower) frozen(s intent.Situation, unread []string) bool {
	switch {
	case s.Unreadable != "":
		f.warnUnrestored(s.Key, f.subject(s.Key), s.Unreadable)
	case len(unread) == 0:
		return false
	case s.State.Override != nil && !s.Asks():
		f.warnUnrestored(s.Key, f.subject(s.Key), "Headroom cannot read "+strings.Join(unread, " and "))
	}
	return true
}

// settled reports whether the cache shows that there is nothing to do. If it lags, its next change brings the key back.
func settled(s intent.Situation) bool {
	override, hpa := s.State.Override, s.HPA()
	switch {
	case abandoned(s) || superseded(s) || override != nil && !targets(s, override.HPA):
		return false
	case s.Obstacle() != nil:
		return override == nil || !s.Ended()
	case s.State.Refusal != nil:
		return false
	case override == nil:
		return !s.Asks() || hpa != nil && s.PresentGoal().Bounds == hpa.Bounds
	case !s.Asks() || hpa == nil || override.Pending != nil || override.Seen != hpa.Bounds:
		return false
	default:
		goal := s.PresentGoal()
		return recorded(override, s, goal) && (s.Contested() != nil || goal.Bounds == hpa.Bounds)
	}
}

// targets reports whether the cache shows an autoscaler of that name on the workload.
func targets(s intent.Situation, name string) bool {
	return slices.ContainsFunc(s.HPAs, func(hpa *model.HPA) bool { return hpa.Name == name })
}

// abandoned reports whether there is state for an intent that no longer exists.
func abandoned(s intent.Situation) bool {
	stored := s.State.Override != nil || s.State.Refusal != nil || len(s.State.History) > 0
	return stored && s.Declared == nil && len(s.HPAs) == 0 && s.Annotations() == nil && (s.State.Override == nil || !s.NamespaceActive)
}

// superseded reports whether someone has added an autoscaler beside the one that Headroom made.
func superseded(s intent.Situation) bool {
	return len(s.HPAs) > 1 && s.State.Override != nil && s.State.Override.Created
}
