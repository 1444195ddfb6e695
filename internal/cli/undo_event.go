package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// eventsNamed returns the events of one name in a namespace, or with none in all.
func (s *session) eventsNamed(ctx context.Context, namespace, name string) ([]v1alpha1.ScaleEvent, error) {
	list, err := s.api.ScaleEvents(namespace).List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// endEvent deletes an event. Unless a namespace is named, one that was booked with -A ends wherever it was booked.
func (s *session) endEvent(ctx context.Context, name string, allNamespaces bool) error {
	events, err := s.eventsNamed(ctx, "", name)
	if apierrors.IsForbidden(err) && !allNamespaces {
		events, err = s.eventsNamed(ctx, s.namespace, name)
	}
	if err != nil {
		return serverNeeded(err)
	}
	here := func(e v1alpha1.ScaleEvent) bool { return e.Namespace == s.namespace }
	everywhere := func(e v1alpha1.ScaleEvent) bool { return e.Labels[everywhereLabel] == "true" }
	meant := everywhere
	if *s.flags.Namespace != "" || slices.ContainsFunc(events, func(e v1alpha1.ScaleEvent) bool { return here(e) && !everywhere(e) }) {
		meant = here
	}

	ended := &v1alpha1.ScaleEventList{}
	var others []string
	var faults []error
	for _, event := range events {
		if !allNamespaces && !meant(event) {
			others = append(others, event.Namespace)
		} else if err := ignoreNotFound(s.api.ScaleEvents(event.Namespace).Delete(ctx, name, metav1.DeleteOptions{})); err != nil {
			faults = append(faults, fmt.Errorf("the event goes on in the namespace %s: %w", event.Namespace, err))
		} else {
			ended.Items = append(ended.Items, event)
		}
	}
	switch {
	case len(events) == 0:
		return fmt.Errorf(`there is no event %s; "kubectl headroom get events -A" lists them`, name)
	case len(others) == len(events):
		return fmt.Errorf("the namespace %s has no event %s, but there is one in %s; give --namespace or -A", s.namespace, name, condition.List(others))
	case len(others) > 0:
		s.note("An event of that name goes on in %s; -A ends it there too.", condition.List(others))
	}
	return errors.Join(append(faults, emit(s, ended, func() {
		for _, event := range ended.Items {
			outcome := map[v1alpha1.EventPhase]string{v1alpha1.EventBooked: "called off", v1alpha1.EventActive: "ended, and its raises with it"}[event.Status.Phase]
			if outcome == "" {
				outcome = "deleted"
			}
			s.say("scaleevent.headroom.dev/%s in the namespace %s: %s", name, event.Namespace, outcome)
		}
	}))...)
}
