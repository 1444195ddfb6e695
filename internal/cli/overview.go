package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/kinds/table"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// mostRisks is how many the text shows.
const mostRisks = 30

// overview is what "kubectl headroom" prints.
type overview struct {
	Pools []v1alpha1.NodePool `json:"pools"`
	Risks []risk              `json:"risks"`
	// Standing is empty for a caller who may not ask about the whole cluster.
	Standing []standingAnswer `json:"standing,omitempty"`
	// Unplaceable and NotReady give two of the risks in numbers.
	Unplaceable unplaceable  `json:"unplaceable,omitzero"`
	NotReady    []zoneHealth `json:"notReady,omitempty"`
	// Unknown holds the intents of which it is not known whether they fit, and Unknowns sums up all such answers.
	Unknown  []risk   `json:"unknown,omitempty"`
	Unknowns unknowns `json:"unknowns"`
	// Unread names the inputs that could not be read, each with its cause.
	Unread []string `json:"unread,omitempty"`
	// SnapshotTime is set if the answer is from a snapshot.
	SnapshotTime *metav1.Time `json:"snapshotTime,omitempty"`
}

type risk struct {
	Object  string `json:"object"`
	Message string `json:"message"`
}

func (s *session) overview(ctx context.Context) error {
	standing := s.askStanding(ctx)
	everything := labels.Everything()
	pools, poolsErr := listOf[v1alpha1.NodePoolList](ctx, s.answers, poolsResource, "", everything)
	ranges, rangesErr := listOf[v1alpha1.IPAMRangeList](ctx, s.answers, rangesResource, "", everything)
	intents, intentsErr := listOf[v1alpha1.ScaleIntentList](ctx, s.answers, intentsResource, *s.flags.Namespace, everything)
	if (apierrors.IsForbidden(intentsErr) || isUnread(intentsErr)) && *s.flags.Namespace == "" {
		intents, intentsErr = listOf[v1alpha1.ScaleIntentList](ctx, s.answers, intentsResource, s.namespace, everything)
	}
	// Someone with rights in one namespace still gets that part.
	for _, err := range []error{poolsErr, rangesErr, intentsErr} {
		partial := poolsErr == nil || intentsErr == nil
		switch {
		case isUnread(err) && partial: // It was warned of when the inputs were read.
		case apierrors.IsForbidden(err) && partial:
			s.note("Warning: %v", err)
		case err != nil:
			return err
		}
	}
	o := overview{Pools: append([]v1alpha1.NodePool{}, pools.Items...), NotReady: notReadyIn(pools.Items), Unread: s.answers.unread().Except(), SnapshotTime: s.snapshotTime}
	o.Unknown, o.Unknowns = unknownIn(intents.Items)
	o.Unplaceable, o.Unknowns.Pods = s.unplaceableIn(ctx, pools.Items)
	o.Risks = append([]risk{}, slices.Concat(o.Unplaceable.risks(), zoneRisks(o.NotReady), risksIn(pools.Items, ranges.Items, intents.Items))...)
	if answers := standing(); poolsErr == nil {
		o.Standing = answers
	}
	if o.Unread == nil {
		o.Unread = s.warnUnreadByServer(pools.Items, intents.Items)
	}
	return emit(s, o, func() { s.printOverview(o, poolsErr == nil, intentsErr == nil) })
}

// warnUnreadByServer passes on what the objects' conditions say of unread inputs, each thing once.
func (s *session) warnUnreadByServer(pools []v1alpha1.NodePool, intents []v1alpha1.ScaleIntent) (messages []string) {
	warn := func(conditions []metav1.Condition) {
		c := meta.FindStatusCondition(conditions, v1alpha1.ConditionInputsRead)
		if c != nil && c.Status == metav1.ConditionFalse && !slices.Contains(messages, c.Message) {
			messages = append(messages, c.Message)
			s.note("Warning: %s", c.Message)
		}
	}
	for _, p := range pools {
		warn(p.Status.Conditions)
	}
	for _, i := range intents {
		warn(i.Status.Conditions)
	}
	return messages
}

func (s *session) printOverview(o overview, poolsRead, intentsRead bool) {
	rows := [][]string{{"POOL", "NODES", "CPU", "MEMORY", "PODS"}}
	for _, p := range o.Pools {
		nodes := fmt.Sprint(p.Status.Nodes.Total)
		if size := p.Status.Size; size != nil && size.Max != nil {
			nodes += fmt.Sprintf(" of %d", *size.Max)
		}
		rows = append(rows, []string{p.Name, nodes, bar(p.Status, corev1.ResourceCPU), bar(p.Status, corev1.ResourceMemory), bar(p.Status, corev1.ResourcePods)})
	}
	if poolsRead {
		s.table(rows)
		s.say("")
	}
	s.printStanding(o.Standing)
	switch {
	case len(o.Risks) > 0:
		s.say("At risk:")
	case slices.ContainsFunc(o.Standing, func(a standingAnswer) bool { return a.Verdict == v1alpha1.VerdictDoesNotFit }):
		s.say("Nothing else is known to be at risk.")
	default:
		s.say("Nothing is known to be at risk.")
	}
	for _, r := range o.Risks[:min(len(o.Risks), mostRisks)] {
		s.say("  %s: %s", r.Object, r.Message)
	}
	if more := len(o.Risks) - mostRisks; more > 0 {
		s.say("  and %d more; narrow them down with --namespace, or see all with -o json", more)
	}

	if len(o.Unknown) > 0 || o.Unknowns.Pods > 0 || !poolsRead || !intentsRead {
		s.say("")
		s.say("Unknown:")
	}
	if !poolsRead {
		s.say("  pools and pod ranges: they could not be read")
	}
	if !intentsRead {
		s.say("  intents: they could not be read")
	}
	s.printUnknowns(o.Unknowns)
}

func share(status v1alpha1.NodePoolStatus, name corev1.ResourceName) float64 {
	requested, allocatable := status.Requested[name], status.Allocatable[name]
	if allocatable.IsZero() {
		return 0
	}
	return requested.AsFloat64Slow()/allocatable.AsFloat64Slow() + 1e-9
}

func bar(status v1alpha1.NodePoolStatus, name corev1.ResourceName) string {
	if status.Requested == nil && status.Nodes.Total > 0 {
		return table.Unknown
	}
	const width = 12
	used := share(status, name)
	filled := int(min(used, 1)*width + 0.5)
	return fmt.Sprintf("%s%s %3d%%", strings.Repeat("█", filled), strings.Repeat("░", width-filled), int(used*100))
}

func counted(n int32, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func risksIn(pools []v1alpha1.NodePool, ranges []v1alpha1.IPAMRange, intents []v1alpha1.ScaleIntent) (risks []risk) {
	add := func(object, format string, args ...any) {
		risks = append(risks, risk{object, fmt.Sprintf(format, args...)})
	}
	for _, p := range pools {
		if up := p.Status.ScaleUp; up != nil && up.NodesNeeded > 0 {
			add("pool "+p.Name, "needs %s for %s", counted(up.NodesNeeded, "more node"), counted(up.PendingPods, "pending pod"))
		}
		if used := max(share(p.Status, corev1.ResourceCPU), share(p.Status, corev1.ResourceMemory), share(p.Status, corev1.ResourcePods)); used >= 0.85 {
			add("pool "+p.Name, "%d%% full", int(used*100))
		}
	}
	for _, r := range ranges {
		if nodes := r.Status.Nodes; nodes.Conflict+nodes.OutOfRange > 0 {
			add("range "+r.Name, `%d nodes have a pod range that overlaps another or is out of range; see "kubectl headroom get ipam"`, nodes.Conflict+nodes.OutOfRange)
		}
		if left := r.Status.NodesLeft; left != nil && *left <= int64(r.Status.Nodes.Allocated)/4 && r.Status.Nodes.External <= r.Status.Nodes.Allocated {
			add("range "+r.Name, "only %d more nodes can get a pod range, and %d are waiting", *left, r.Status.Nodes.Pending)
		}
	}
	for _, i := range intents {
		for _, c := range i.Status.Conditions {
			if risky(c) {
				add("intent "+i.Namespace+"/"+i.Name, "%s", c.Message)
			}
		}
	}
	return risks
}

// risky reports whether a condition of an intent belongs among the risks. Unread inputs are among the unknowns.
func risky(c metav1.Condition) bool {
	switch c.Type {
	case v1alpha1.ConditionScalingActive, v1alpha1.ConditionInputsRead:
		return false
	case v1alpha1.ConditionScalingLimited:
		return amiss(c) && c.Reason == "TooManyReplicas"
	default:
		return amiss(c) && c.Reason != "Expired"
	}
}
