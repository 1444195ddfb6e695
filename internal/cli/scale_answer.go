package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/headroom-dev/headroom/internal/cli/moment"
	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/internal/sim/fit"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// rises reports whether a workload gets higher bounds from its event, or is about to.
func rises(w v1alpha1.EventWorkload) bool {
	return w.Before != nil && w.After != nil && *w.After != *w.Before && (w.Reason == "" || w.Reason == "Pending")
}

// unlisted counts the workloads that the event applies to, and for which its status has no room.
func (b booking) unlisted() int32 {
	count := b.Status.WorkloadsPicked - b.Status.WorkloadsSkipped
	for _, w := range b.Status.Workloads {
		if w.After != nil {
			count--
		}
	}
	return count
}

// inert reports whether the server applies no event at all.
func (b booking) inert() bool {
	reason := appliedOf(b.ScaleEvent).Reason
	return reason == "ControllerDisabled" || reason == "Uninstalling"
}

func (b booking) raises() bool {
	return !b.inert() && (b.unlisted() > 0 || slices.ContainsFunc(b.Status.Workloads, rises))
}

// whyNoRaise gives the most telling reason why none of some bookings raises a bound.
func whyNoRaise(bookings []booking) string {
	why := "no workload has a HorizontalPodAutoscaler, so there are no bounds to raise"
	for i, b := range bookings {
		c := appliedOf(b.ScaleEvent)
		switch message := strings.ReplaceAll(c.Message, "spec.selector", "the selector"); {
		case b.inert():
			return message
		case c.Reason == "Incomplete":
			return "in the namespace " + b.Namespace + ", Headroom " + message
		case c.Reason != "NoWorkloads":
			return "the workloads' bounds are that high already, and an event only ever raises them; 2x is twice as many"
		case len(bookings) == 1 && b.Status.WorkloadsPicked == 0 && len(b.Spec.Selector.MatchLabels)+len(b.Spec.Selector.MatchExpressions) == 0:
			return "the namespace " + b.Namespace + " has no workload; check --namespace"
		case len(bookings) == 1:
			return "in the namespace " + b.Namespace + ", " + message
		case i == 0 || b.Status.WorkloadsPicked > 0:
			why = message
		}
	}
	return why
}

// reportBookings says what was booked and whether it fits, and returns the exit code.
func (s *session) reportBookings(ctx context.Context, bookings []booking, o *scaleOptions) error {
	var result any = bookings[0].ScaleEvent
	if o.allNamespaces {
		list := &v1alpha1.ScaleEventList{}
		for _, b := range bookings {
			list.Items = append(list.Items, *b.ScaleEvent)
		}
		result = list
	}
	name, where := bookings[0].Name, " -n "+bookings[0].Namespace
	if o.allNamespaces {
		where = " -A"
	}
	if err := emit(s, result, func() {
		s.printBookings(bookings, o)
		s.say("")
		if err := s.printWhetherItFits(ctx, bookings, o); err != nil {
			s.say("Unknown: whether it fits could not be asked: %v.", err)
		}
		if o.dryRun == nil {
			s.say("")
			s.say("Ask again: kubectl headroom what-if --event %s%s", name, where)
			s.say("End it:    kubectl headroom undo --event %s%s", name, where)
		}
	}); err != nil {
		return err
	}
	switch {
	case !slices.ContainsFunc(bookings, booking.raises):
		s.note("The event is stored, but nothing was applied: %s.", whyNoRaise(bookings))
		return exitCode(1)
	case o.dryRun == nil && !slices.ContainsFunc(bookings, func(b booking) bool { return !underWay(appliedOf(b.ScaleEvent)) }):
		s.note(`The event is stored, but not applied yet; "kubectl get scaleevents%s" says how it stands.`, where)
		return exitUnknown
	default:
		return nil
	}
}

func (s *session) printBookings(bookings []booking, o *scaleOptions) {
	var raised, picked int32
	var rising, staying [][]string
	for _, b := range bookings {
		raised, picked = raised+b.unlisted(), picked+b.Status.WorkloadsPicked
		for _, w := range b.Status.Workloads {
			row := []string{b.Namespace, w.Name, boundsOrNone(w.Before), boundsOrNone(w.After)}
			switch {
			case rises(w):
				raised, rising = raised+1, append(rising, row)
			case w.Reason != "":
				row[3] = "not raised: " + w.Message
				staying = append(staying, row)
			default:
				rising = append(rising, row)
			}
		}
	}
	verb, where := "booked", "the namespace "+bookings[0].Namespace
	if slices.ContainsFunc(bookings, func(b booking) bool { return b.replaced != nil }) {
		verb = "replaced"
	}
	if len(bookings) > 1 {
		where = fmt.Sprint(len(bookings), " namespaces")
	}
	s.say("scaleevent.headroom.dev/%s %s in %s%s: it raises %d of %s.", bookings[0].Name, verb, where, o.dryRunMark(), raised, counted(picked, "workload"))
	switch {
	case o.start.After(s.now):
		s.say("From  %s", moment.Show(o.start))
	case o.start.Before(s.now) && !o.start.IsZero():
		s.say("From  now, since %s has passed", moment.Show(o.start))
	default:
		s.say("From  now")
	}
	s.say("Until %s", moment.Show(o.end))
	// What is left out goes first, since the table may be cut short.
	s.section(slices.Concat([][]string{{"NAMESPACE", "WORKLOAD", "WITHOUT IT", "WITH IT"}}, staying, rising), int(picked))
}

func boundsOrNone(b *v1alpha1.Bounds) string {
	if b == nil {
		return table.None
	}
	return b.String()
}

// printWhetherItFits asks about all the bookings together.
func (s *session) printWhetherItFits(ctx context.Context, bookings []booking, o *scaleOptions) (err error) {
	if s.answers, err = s.answerFromServer(); err != nil {
		return err
	}
	// A CapacityReview knows only events that are stored, and takes a right that a tenant lacks.
	if o.dryRun == nil {
		event := v1alpha1.EventRef{Name: bookings[0].Name}
		if !o.allNamespaces {
			event.Namespace = s.namespace
		}
		review, err := s.answers.capacity(ctx, v1alpha1.CapacityReviewSpec{Events: []v1alpha1.EventRef{event}})
		if err == nil {
			s.printCapacity(review)
		}
		if !apierrors.IsForbidden(err) {
			return err
		}
	}
	return s.printFitOfWorkloads(ctx, bookings)
}

func (s *session) printFitOfWorkloads(ctx context.Context, bookings []booking) error {
	var workloads []v1alpha1.ReviewWorkload
	var unlisted int32
	for _, b := range bookings {
		unlisted += b.unlisted()
		for _, w := range b.Status.Workloads {
			if w.After != nil {
				most := max(w.After.MaxReplicas, cmp.Or(w.Fit, &v1alpha1.Fit{}).Replicas)
				workloads = append(workloads, v1alpha1.ReviewWorkload{Namespace: b.Namespace, TargetRef: &w.TargetRef, Replicas: &most})
			}
		}
	}
	if len(workloads) == 0 {
		return errors.New("the event lists no workload that it raises")
	}
	review, err := s.answers.review(ctx, workloads)
	if err != nil {
		return err
	}
	status := &review.Status
	short := slices.DeleteFunc(slices.Clone(status.Workloads), func(w v1alpha1.WorkloadFit) bool { return fit.Passes(w.Verdict) })
	verdict, message := status.Verdict, fmt.Sprintf("%d of %s reach their max together", len(workloads)-len(short), counted(int32(len(workloads)), "workload"))
	if verdict == v1alpha1.VerdictFitsWithGrowth {
		message += ", once pools have grown"
	}
	if unlisted > 0 {
		message += fmt.Sprintf("; %d more were not asked about, but the stored event's status.verdict covers them", unlisted)
		if fit.Passes(verdict) {
			verdict = v1alpha1.VerdictUnknown
		}
	}
	s.say("%s: %s.", verdict, message)
	s.section(shortRows(short), len(short))
	s.printRemediesOf(status)
	return nil
}
