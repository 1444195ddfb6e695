// Package scaleintent is scale-intent-controller, which makes HorizontalPodAutoscalers follow ScaleIntents.
package scaleintent

import (
	"context"
	"sync"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/queue"
	"github.com/headroom-dev/headroom/internal/storage/records"
	"github.com/headroom-dev/headroom/pkg/controller"
)

const (
	workers      = 4
	fieldManager = model.FieldManager
)

// Definition describes the controller.
func Definition() controller.Definition {
	return controller.Definition{
		Aliases: []string{"scaleintent"},
		Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{"autoscaling"}, Resources: []string{"horizontalpodautoscalers"}, Verbs: []string{"get", "create", "patch", "delete"}},
			{APIGroups: []string{"*"}, Resources: []string{"*/scale"}, Verbs: []string{"get"}},
			controller.EventsRule(),
		},
		New: func(ctx context.Context, shared controller.Context) (controller.Controller, error) {
			c := &intentController{Context: shared, engine: engine.FromContext(ctx), memos: map[types.NamespacedName]memo{}}
			c.engine.Read(func(cluster *model.Cluster) { c.prefix = cluster.Settings().AnnotationPrefix })
			var err error
			c.dynamic, err = dynamic.NewForConfig(shared.Config)
			return c, err
		},
	}
}

type intentController struct {
	controller.Context
	webhook
	dynamic dynamic.Interface
	engine  *engine.Engine
	queue   queue.Queue[types.NamespacedName]

	mu    sync.Mutex
	memos map[types.NamespacedName]memo
}

var _ controller.Webhook = (*intentController)(nil)

// memo is what is remembered about a workload but need not survive a restart.
type memo struct {
	// missingSince is when an intent was first found to have no autoscaler.
	missingSince time.Time
	// warned holds the warnings that were last sent as events, at warnedAt.
	warned   string
	warnedAt time.Time
}

func (c *intentController) remember(key types.NamespacedName, change func(*memo)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	m := c.memos[key]
	change(&m)
	if c.memos[key] = m; m == (memo{}) {
		delete(c.memos, key)
	}
}

// Run implements controller.Controller.
func (c *intentController) Run(ctx context.Context) error {
	c.queue = queue.New[types.NamespacedName](model.ScaleIntentController)
	c.engine.Subscribe(ctx, func(changes model.Changes) { c.queue.AddAll(changes.Intents) })
	c.engine.Read(func(cluster *model.Cluster) { c.queue.AddAll(cluster.IntentKeys()) })
	c.queue.Run(ctx, workers, c.sync)
	return nil
}

func (c *intentController) assess(key types.NamespacedName) (s intent.Situation) {
	c.engine.Read(func(cluster *model.Cluster) { s = intent.Assess(cluster, key, c.engine.Now()) })
	return s
}

func (c *intentController) sync(ctx context.Context, key types.NamespacedName) error {
	s := c.assess(key)
	c.warn(s)
	if len(s.HPAs) > 0 || !s.Asks() {
		c.remember(key, func(m *memo) { m.missingSince = time.Time{} })
	}
	if settled(s) {
		return nil
	}
	return c.engine.IntentStates.Edit(ctx, key, func(state *model.IntentState, save records.Save[model.IntentState]) error {
		p := &pass{intentController: c, Situation: c.assess(key), save: save}
		// The situation's state is the model's, and must not be changed. This one is our own copy.
		if p.State = (model.IntentState{}); state != nil {
			p.State = *state
		}
		return p.run(ctx)
	})
}

// settled reports whether the cache shows that there is nothing to do. If it lags, its next change brings the key back.
func settled(s intent.Situation) bool {
	override, hpa := s.State.Override, s.HPA()
	switch {
	case s.Unreadable != "":
		return true
	case abandoned(s) || superseded(s):
		return false
	case s.Obstacle() != nil:
		return true
	case s.State.Refusal != nil:
		return false
	case override == nil:
		return !s.Asks() || hpa != nil && s.PresentGoal().Bounds == hpa.Bounds
	case !s.Asks() || hpa == nil || override.Pending != nil || override.Seen != hpa.Bounds:
		return false
	default:
		return override.Source == s.Source && override.Schedule == s.Schedule && (s.Contested() != nil || s.PresentGoal().Bounds == hpa.Bounds)
	}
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
