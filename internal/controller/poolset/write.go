package poolset

import (
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/controller/kube"
	"github.com/headroom-dev/headroom/internal/model/limits"
)

const (
	// writesPerPass lets a large set show its progress, and others have their turn.
	writesPerPass = 50
	// After a refusal, the wait doubles from firstRetry to lastRetry.
	firstRetry, lastRetry = time.Second, time.Minute
	// A copy is repaired at most repairsPerWindow times in repairWindow, so that a fight with another writer stays slow.
	repairsPerWindow, repairWindow = 10, 5 * time.Minute
)

// target is what is remembered about one copy.
type target struct {
	// wanted is nil until it has been rendered, and if invalid says why it cannot be.
	wanted  *state
	invalid *obstacle
	// sent is the spec that was last written, and accepted what the host made of it, with its defaults and webhooks.
	sent, accepted digest
	// takenBy is the object of another's that has the name.
	takenBy types.UID
	// refusal stands until retryAt.
	refusal *obstacle
	retryAt time.Time
	backoff time.Duration
	// repairs counts those since repairsSince.
	repairs      int
	repairsSince time.Time
}

// renewed keeps what still holds once the copy is made from something else.
func (t *target) renewed() target {
	return target{sent: t.sent, accepted: t.accepted, takenBy: t.takenBy}
}

// job is one copy to bring in line.
type job struct {
	*target
	kind       *kind
	name, pool string
	// autoscaled says that its replicas are another's to set.
	autoscaled bool
	render     func() (*unstructured.Unstructured, error)
}

func (j job) settled(have *child) bool {
	want := j.wanted
	return (have.spec == want.spec || have.spec == j.accepted && want.spec == j.sent) && (j.autoscaled || have.replicas == want.replicas) && !have.restarted.Before(want.restarted) &&
		holds(have.labels, want.labels) && holds(have.annotations, want.annotations)
}

func holds(all, some map[string]string) bool {
	for key, value := range some {
		if found, ok := all[key]; !ok || found != value {
			return false
		}
	}
	return true
}

func (j job) nameTaken() *obstacle {
	return &obstacle{reasonNameTaken, fmt.Sprintf("%s %s exists, and this set did not make it; delete that, or give the set another name", j.kind.name, j.name)}
}

// ensure brings a copy in line. have is what the cache holds, which may be nil. It returns the copy, if there is one, and why that is not as wanted.
func (p *pass) ensure(ctx context.Context, j job, have *child) (*child, *obstacle) {
	if j.wanted == nil && j.invalid == nil {
		if object, err := j.render(); err != nil {
			j.invalid = &obstacle{reasonInvalidOverride, brief(err)}
		} else {
			j.wanted = new(stateOf(j.kind, object))
		}
	}
	namesake := p.caches[j.kind].version(p.set.Namespace, j.name)
	switch {
	case j.invalid != nil:
		return have, j.invalid
	case have != nil && (untouchable(have) != nil || j.settled(have)):
		return have, untouchable(have)
	case have == nil && namesake != nil && namesake.GetUID() == j.takenBy:
		return nil, j.nameTaken()
	case p.now.Before(j.retryAt):
		p.lookAgain(j.retryAt.Sub(p.now))
		return have, j.refusal
	case !p.mayWrite():
		return have, pending
	}
	// The cache may not show yet what this controller has just made.
	written, blocked, err := p.write(ctx, j, have != nil || namesake != nil || j.accepted != digest{})
	switch {
	case err == nil:
		j.backoff = 0
		return written, blocked
	case apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err):
		j.backoff = min(max(2*j.backoff, firstRetry), lastRetry)
		j.refusal, j.retryAt = &obstacle{reasonWriteRefused, brief(err)}, p.now.Add(j.backoff)
		return have, j.refusal
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
		return have, pending
	default:
		p.faults = append(p.faults, err)
		return have, &obstacle{pending.reason, brief(err)}
	}
}

func brief(err error) string { return limits.Shorten(err.Error(), 500) }

func untouchable(c *child) *obstacle {
	switch {
	case c.fault != nil:
		return &obstacle{reasonUnreadable, c.Name + " is left alone: " + c.fault.Error()}
	case c.DeletionTimestamp != nil:
		return &obstacle{pending.reason, c.Name + " is being deleted, and is then made again"}
	default:
		return nil
	}
}

// write creates or replaces a copy. To apply it would leave in place whatever was added by hand.
func (p *pass) write(ctx context.Context, j job, mayExist bool) (*child, *obstacle, error) {
	client := p.objects.Resource(j.kind.resource).Namespace(p.set.Namespace)
	object, err := j.render()
	if err != nil {
		return nil, nil, err
	}
	var live *unstructured.Unstructured
	if mayExist {
		if live, err = client.Get(ctx, j.name, metav1.GetOptions{}); kube.IgnoreNotFound(err) != nil {
			return nil, nil, err
		}
	}
	if live == nil {
		object, err = client.Create(ctx, object, metav1.CreateOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict})
	} else {
		have := newChild(j.kind, live)
		switch {
		case have.set != p.set.Name || have.record != nil && have.record.Pool != j.pool:
			j.takenBy = have.UID
			return nil, j.nameTaken(), nil
		case untouchable(have) != nil || j.settled(have):
			return have, untouchable(have), nil
		case j.sent == j.wanted.spec && !j.mayRepair(p.now):
			return have, j.refusal, nil
		}
		j.overwrite(live, have, object)
		object, err = client.Update(ctx, live, metav1.UpdateOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict})
	}
	if err != nil {
		return nil, nil, err
	}
	written := newChild(j.kind, object)
	j.sent, j.accepted = j.wanted.spec, written.spec
	return written, nil, nil
}

// mayRepair counts a repair, or puts it off.
func (j job) mayRepair(now time.Time) bool {
	if !now.Before(j.repairsSince.Add(repairWindow)) {
		j.repairs, j.repairsSince = 0, now
	}
	if j.repairs++; j.repairs <= repairsPerWindow {
		return true
	}
	j.retryAt = j.repairsSince.Add(repairWindow)
	j.refusal = &obstacle{reasonContested, fmt.Sprintf("something keeps changing %s %s; stop that, or make its change in the template or an override", j.kind.name, j.name)}
	return false
}

// overwrite gives a live object the wanted spec, labels and annotations, and keeps what is rightly another's.
func (j job) overwrite(live *unstructured.Unstructured, have *child, wanted *unstructured.Unstructured) {
	keep := func(path ...string) {
		if value, found, _ := unstructured.NestedFieldNoCopy(live.Object, path...); found {
			_ = unstructured.SetNestedField(wanted.Object, value, path...) // The host refuses a spec that has no place for it.
		}
	}
	keep("spec", "serviceName")
	if j.autoscaled {
		keep("spec", "replicas")
	}
	if !have.restarted.Before(j.wanted.restarted) {
		keep(restartedAt...)
	}
	live.Object["spec"] = wanted.Object["spec"]

	var ours record
	if have.record != nil {
		ours = *have.record
	}
	live.SetLabels(replaced(have.labels, ours.Labels, wanted.GetLabels()))
	live.SetAnnotations(replaced(have.annotations, ours.Annotations, wanted.GetAnnotations()))
}

func replaced(all map[string]string, old []string, wanted map[string]string) map[string]string {
	others := maps.Clone(all)
	for _, key := range old {
		delete(others, key)
	}
	return labels.Merge(others, wanted)
}

// mayRemove reports whether there is a copy to delete: one whose record can be read, and that is the set's to delete.
func (p *pass) mayRemove(k *kind, c *child) bool {
	return c != nil && c.record != nil && c.DeletionTimestamp == nil && (k != services || p.set.Spec.ServiceRef != nil || c.record.SetUID == p.set.UID)
}

// remove deletes a copy, if it may, and no other object of its name.
func (p *pass) remove(ctx context.Context, k *kind, c *child, why string) error {
	if !p.mayRemove(k, c) {
		return nil
	}
	err := p.objects.Resource(k.resource).Namespace(c.Namespace).Delete(ctx, c.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &c.UID}})
	if err == nil {
		p.Events.Eventf(p.set, corev1.EventTypeNormal, "Deleted", "Deleted %s %s, as %s", k.name, c.Name, why)
	}
	return kube.IgnoreNotFound(err)
}
