package answer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/all"
	"github.com/headroom-dev/headroom/internal/kinds/declared"
	"github.com/headroom-dev/headroom/internal/kinds/event"
	"github.com/headroom-dev/headroom/internal/kinds/intent"
	"github.com/headroom-dev/headroom/internal/kinds/pool"
	"github.com/headroom-dev/headroom/internal/kinds/poolset"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Local gives the server's answers from a model that no longer changes. It simulates only what it is asked about, and only once.
// It is not safe for concurrent use.
type Local struct {
	cluster  *model.Cluster
	snapshot *Snapshot
	// planned and fitted are set once the plan and the fits are in the model.
	planned, fitted bool
}

// NewLocal takes a model over.
func NewLocal(c *model.Cluster, now time.Time) *Local {
	return &Local{cluster: c, snapshot: Take(c, now)}
}

// UnreadError says that there is no telling which objects of a kind exist.
type UnreadError struct {
	Plural string
	// Inputs names what was not read, and why.
	Inputs []string
}

func (e *UnreadError) Error() string {
	return fmt.Sprintf("%s are not known: could not read %s", e.Plural, strings.Join(e.Inputs, "; "))
}

// List returns the objects of a kind, such as "nodepools", in order of namespace and name. namespace is empty for all.
// They have no UID or resourceVersion unless they are declared. It fails with an UnreadError if the list could be incomplete.
func (l *Local) List(ctx context.Context, plural, namespace string) ([]kinds.Object, error) {
	kind := all.Named(plural)
	if kind == nil {
		return nil, fmt.Errorf("there is no resource %q", plural)
	}
	if !kind.Namespaced {
		namespace = ""
	}
	if unread := l.snapshot.Unread.Among(namespace, kind.Needs...); len(unread) > 0 {
		return nil, &UnreadError{plural, unread}
	}
	if err := l.simulate(ctx, kind); err != nil {
		return nil, err
	}
	if kind == event.Kind {
		if err := l.findOutEvents(ctx, namespace); err != nil {
			return nil, err
		}
	}
	keys := slices.DeleteFunc(kind.Keys(l.cluster), func(key kinds.Key) bool { return namespace != "" && key.Namespace != namespace })
	slices.SortFunc(keys, func(a, b kinds.Key) int { return cmp.Compare(a.String(), b.String()) })
	var objects []kinds.Object
	for _, key := range keys {
		object := kind.Derive(l.cluster, key, l.snapshot.Now)
		if object == nil {
			continue
		}
		if !declared.Is(object) {
			object.SetUID("")
			object.SetGeneration(1)
		}
		object.GetObjectKind().SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind(kind.Kind))
		kind.Stamp(object, nil, l.snapshot.Now)
		objects = append(objects, object)
	}
	return objects, nil
}

// simulate puts in the model what a kind's objects show of the simulations.
func (l *Local) simulate(ctx context.Context, kind *kinds.Kind) error {
	switch {
	case kind == poolset.Kind:
		poolset.Unfollowed(l.cluster)
		return nil
	case kind == pool.Kind && !l.planned:
		plan, err := new(Planner).Plan(ctx, l.snapshot)
		l.cluster.SetPlan(plan)
		l.planned = err == nil
		return err
	case kind == intent.Kind && !l.fitted:
		var fitter Fitter
		if err := fitter.Advance(l.snapshot, l.snapshot.Now); err != nil {
			return err
		}
		for fitted, more := fitter.Next(ctx); more; fitted, more = fitter.Next(ctx) {
			l.cluster.SetFit(fitted.Subject.Key(), fitted.Fit)
		}
		l.fitted = ctx.Err() == nil
		return ctx.Err()
	default:
		return nil
	}
}

// PoolNodes returns a pool's nodes subresource.
func (l *Local) PoolNodes(ctx context.Context, name string) (*v1alpha1.NodePoolNodes, error) {
	if unread := l.snapshot.Unread.Among("", pool.Kind.Needs...); len(unread) > 0 {
		return nil, &UnreadError{pool.Kind.Plural, unread}
	}
	if err := l.simulate(ctx, pool.Kind); err != nil {
		return nil, err
	}
	members := pool.MembersOf(l.cluster, name)
	if members == nil {
		return nil, apierrors.NewNotFound(v1alpha1.Resource(pool.Kind.Plural), name)
	}
	return members.Nodes(), nil
}

// Review returns a copy of a review with its status. Its namespace is the default for its workloads. Whoever has the model may see all of it.
func (l *Local) Review(ctx context.Context, review *v1alpha1.FitReview) (_ *v1alpha1.FitReview, err error) {
	review = review.DeepCopy()
	if err := Complete(review, review.Namespace); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, ReviewTime)
	defer cancel()
	review.Status, err = Review(ctx, l.snapshot, review, seesAll)
	return review, err
}

// Capacity returns a copy of a review with its status. Unlike the other methods, it may be called beside any.
func (l *Local) Capacity(ctx context.Context, review *v1alpha1.CapacityReview) (_ *v1alpha1.CapacityReview, err error) {
	review = review.DeepCopy()
	if err := CompleteCapacity(review); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, CapacityTime)
	defer cancel()
	review.Status, err = Capacity(ctx, l.snapshot, review)
	return review, err
}
