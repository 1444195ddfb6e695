package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	headroomclient "github.com/headroom-dev/headroom/pkg/generated/clientset/versioned/typed/headroom/v1alpha1"
)

const (
	eventsResource = "scaleevents"
	// everywhereLabel is "true" on the events that one "scale -A" booked, so that one "undo" ends them all.
	everywhereLabel = "headroom.dev/all-namespaces"
)

// booking is an event as it was written in one namespace.
type booking struct {
	*v1alpha1.ScaleEvent
	// replaced is the event that had its name before, or nil.
	replaced *v1alpha1.ScaleEvent
}

func (s *session) bookEvent(ctx context.Context, o *scaleOptions) error {
	event := &v1alpha1.ScaleEvent{
		ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(o.name, cmp.Or(o.start, s.now).Format("event-20060102-")+rand.String(5))},
		Spec:       v1alpha1.ScaleEventSpec{Selector: o.selector, End: metav1.NewTime(o.end), MinReplicas: o.min.value, MaxReplicas: o.max.value},
	}
	if !o.start.IsZero() {
		event.Spec.Start = new(metav1.NewTime(o.start))
	}
	namespaces := []string{s.namespace}
	if o.allNamespaces {
		event.Labels = map[string]string{everywhereLabel: "true"}
		var err error
		if namespaces, err = s.scaledNamespaces(ctx, event.Name); err != nil {
			return serverNeeded(err)
		}
	}
	trials, err := s.tryEvent(ctx, event, namespaces)
	if err != nil {
		return fmt.Errorf("nothing was booked: %w", serverNeeded(err))
	}
	bookings, err := s.writeEvents(ctx, event, trials, o.dryRun)
	if err != nil {
		return err
	}
	if o.dryRun == nil {
		ctx, cancel := context.WithTimeout(ctx, applyPatience)
		defer cancel()
		for i, b := range bookings {
			bookings[i].ScaleEvent = settled(ctx, b.ScaleEvent, s.api.ScaleEvents(b.Namespace).Get, func(e *v1alpha1.ScaleEvent) []metav1.Condition { return e.Status.Conditions })
		}
	}
	return s.reportBookings(ctx, bookings, o)
}

// scaledNamespaces returns those that have an autoscaler or an intent, or already an event of this name.
func (s *session) scaledNamespaces(ctx context.Context, name string) ([]string, error) {
	intents, err := s.api.ScaleIntents("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	events, err := s.eventsNamed(ctx, "", name)
	namespaces := sets.New[string]()
	for _, intent := range intents.Items {
		namespaces.Insert(intent.Namespace)
	}
	for _, event := range events {
		namespaces.Insert(event.Namespace)
	}
	return sets.List(namespaces), err
}

// tryEvent makes a dry run in each namespace, and returns those where the event is to be booked. It fails if any refuses it, or if it would raise nothing.
func (s *session) tryEvent(ctx context.Context, event *v1alpha1.ScaleEvent, namespaces []string) (trials []booking, _ error) {
	// The real write repeats the warnings that matter.
	config := rest.CopyConfig(s.config)
	config.WarningHandler = rest.NoWarnings{}
	quiet, err := headroomclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	for _, namespace := range namespaces {
		var trial booking
		// A busy server may answer before it has looked at the workloads.
		err := wait.PollUntilContextTimeout(ctx, time.Second, applyPatience, true, func(context.Context) (_ bool, err error) {
			trial, err = writeEvent(ctx, quiet.ScaleEvents(namespace), event, []string{metav1.DryRunAll})
			return err == nil && (trial.Status.WorkloadsPicked > 0 || !underWay(appliedOf(trial.ScaleEvent))), err
		})
		switch {
		case len(namespaces) > 1 && apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		case wait.Interrupted(err):
			return nil, fmt.Errorf("the server is too busy to say what the event would do in the namespace %s; try again", namespace)
		case err != nil:
			return nil, fmt.Errorf("in the namespace %s: %w", namespace, err)
		default:
			trials = append(trials, trial)
		}
	}
	if !slices.ContainsFunc(trials, booking.raises) {
		return nil, errors.New(whyNoRaise(trials))
	}
	// Where an earlier event has the name, it must not live on with the old times. Where a workload cannot be raised, the answer must say so.
	return slices.DeleteFunc(trials, func(b booking) bool {
		return b.replaced == nil && !b.raises() && appliedOf(b.ScaleEvent).Reason != "Incomplete"
	}), nil
}

// writeEvents books the event in the namespace of each trial, or else in none.
func (s *session) writeEvents(ctx context.Context, event *v1alpha1.ScaleEvent, trials []booking, dryRun []string) (done []booking, _ error) {
	for _, trial := range trials {
		b, err := writeEvent(ctx, s.api.ScaleEvents(trial.Namespace), event, dryRun)
		if err == nil {
			done = append(done, b)
			continue
		}
		err = fmt.Errorf("in the namespace %s: %w", trial.Namespace, err)
		if status, answered := errors.AsType[*apierrors.StatusError](err); !answered || status.ErrStatus.Code >= 500 {
			done = append(done, trial) // It may have been stored all the same.
		}
		if dryRun == nil {
			if left := s.takeBack(ctx, done); len(left) > 0 {
				return nil, fmt.Errorf("%w\nthe event may be left booked in %s, where it could not be taken back; to end it, run: kubectl headroom undo --event %s", err, condition.List(left), event.Name)
			}
		}
		return nil, fmt.Errorf("nothing was booked: %w", err)
	}
	return done, nil
}

// takeBack undoes bookings, and returns the namespaces where that failed.
func (s *session) takeBack(ctx context.Context, bookings []booking) (left []string) {
	for _, b := range bookings {
		var err error
		if client := s.api.ScaleEvents(b.Namespace); b.replaced == nil {
			err = ignoreNotFound(client.Delete(ctx, b.Name, metav1.DeleteOptions{}))
		} else {
			_, err = writeEvent(ctx, client, b.replaced, nil)
		}
		if err != nil {
			left = append(left, b.Namespace)
		}
	}
	return left
}

// writeEvent creates an event, or gives its spec to the one that has its name.
func writeEvent(ctx context.Context, client headroomclient.ScaleEventInterface, event *v1alpha1.ScaleEvent, dryRun []string) (b booking, _ error) {
	err := retry.OnError(retry.DefaultBackoff, raced, func() error {
		old, err := client.Get(ctx, event.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			fresh := &v1alpha1.ScaleEvent{ObjectMeta: metav1.ObjectMeta{Name: event.Name, Labels: event.Labels}, Spec: event.Spec}
			b.replaced = nil
			b.ScaleEvent, err = client.Create(ctx, fresh, metav1.CreateOptions{FieldManager: fieldManager, DryRun: dryRun})
			return err
		} else if err != nil {
			return err
		}
		next := old.DeepCopy()
		next.Spec, b.replaced = event.Spec, old
		if event.Labels[everywhereLabel] != "" {
			metav1.SetMetaDataLabel(&next.ObjectMeta, everywhereLabel, "true")
		}
		b.ScaleEvent, err = client.Update(ctx, next, metav1.UpdateOptions{FieldManager: fieldManager, DryRun: dryRun})
		return err
	})
	return b, err
}

func appliedOf(event *v1alpha1.ScaleEvent) *metav1.Condition {
	return cmp.Or(meta.FindStatusCondition(event.Status.Conditions, v1alpha1.ConditionApplied), &metav1.Condition{})
}
