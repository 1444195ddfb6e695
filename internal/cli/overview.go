package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// overview is what "kubectl headroom" prints.
type overview struct {
	Pools []v1alpha1.NodePool `json:"pools"`
	Risks []risk              `json:"risks"`
}

type risk struct {
	Object  string `json:"object"`
	Message string `json:"message"`
}

func (s *session) overview(ctx context.Context) error {
	pools, poolsErr := s.api.NodePools().List(ctx, metav1.ListOptions{})
	ranges, rangesErr := s.api.IPAMRanges().List(ctx, metav1.ListOptions{})
	intents, intentsErr := s.api.ScaleIntents(*s.flags.Namespace).List(ctx, metav1.ListOptions{})
	if apierrors.IsForbidden(intentsErr) && *s.flags.Namespace == "" {
		intents, intentsErr = s.api.ScaleIntents(s.namespace).List(ctx, metav1.ListOptions{})
	}
	// Someone with rights in one namespace still gets that part.
	for _, err := range []error{poolsErr, rangesErr, intentsErr} {
		switch {
		case apierrors.IsForbidden(err) && (poolsErr == nil || intentsErr == nil):
			fmt.Fprintln(s.ErrOut, "Warning:", err)
		case apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err):
			return errors.New(`the cluster does not serve headroom.dev; see "kubectl headroom doctor"`)
		case err != nil:
			return err
		}
	}
	o := overview{Pools: pools.Items, Risks: risksIn(pools.Items, ranges.Items, intents.Items)}
	return emit(s, o, func() {
		rows := [][]string{{"POOL", "NODES", "CPU", "MEMORY", "PODS"}}
		for _, p := range o.Pools {
			nodes := fmt.Sprint(p.Status.Nodes.Total)
			if size := p.Status.Size; size != nil && size.Max != nil {
				nodes += fmt.Sprintf(" of %d", *size.Max)
			}
			rows = append(rows, []string{p.Name, nodes, bar(p.Status, corev1.ResourceCPU), bar(p.Status, corev1.ResourceMemory), bar(p.Status, corev1.ResourcePods)})
		}
		s.table(rows)
		s.say("")
		s.say("%s", map[bool]string{true: "Nothing is known to be at risk.", false: "At risk:"}[len(o.Risks) == 0])
		for _, r := range o.Risks {
			s.say("  %s: %s", r.Object, r.Message)
		}
	})
}

func share(status v1alpha1.NodePoolStatus, name corev1.ResourceName) float64 {
	requested, allocatable := status.Requested[name], status.Allocatable[name]
	if allocatable.IsZero() {
		return 0
	}
	return requested.AsFloat64Slow()/allocatable.AsFloat64Slow() + 1e-9
}

func bar(status v1alpha1.NodePoolStatus, name corev1.ResourceName) string {
	const width = 12
	used := share(status, name)
	filled := int(min(used, 1)*width + 0.5)
	return fmt.Sprintf("%s%s %3d%%", strings.Repeat("█", filled), strings.Repeat("░", width-filled), int(used*100))
}

func risksIn(pools []v1alpha1.NodePool, ranges []v1alpha1.IPAMRange, intents []v1alpha1.ScaleIntent) []risk {
	risks := []risk{}
	add := func(object, format string, args ...any) {
		risks = append(risks, risk{object, fmt.Sprintf(format, args...)})
	}
	for _, p := range pools {
		if up := p.Status.ScaleUp; up != nil && up.NodesNeeded > 0 {
			add("pool "+p.Name, "needs %d more nodes for %d pending pods", up.NodesNeeded, up.PendingPods)
		}
		if used := max(share(p.Status, corev1.ResourceCPU), share(p.Status, corev1.ResourceMemory), share(p.Status, corev1.ResourcePods)); used >= 0.85 {
			add("pool "+p.Name, "%d%% full", int(used*100))
		}
	}
	for _, r := range ranges {
		if nodes := r.Status.Nodes; nodes.Conflict+nodes.OutOfRange > 0 {
			add("range "+r.Name, `%d nodes have a pod range that overlaps another or is out of range; see "kubectl get ipam"`, nodes.Conflict+nodes.OutOfRange)
		}
		if left := r.Status.NodesLeft; left != nil && *left <= int64(r.Status.Nodes.Allocated)/4 && r.Status.Nodes.External == 0 {
			add("range "+r.Name, "only %d more nodes can get a pod range, and %d are waiting", *left, r.Status.Nodes.Pending)
		}
	}
	for _, i := range intents {
		for _, c := range i.Status.Conditions {
			if amiss(c) && c.Type != v1alpha1.ConditionScalingActive && c.Reason != "Expired" && (c.Type != v1alpha1.ConditionScalingLimited || c.Reason == "TooManyReplicas") {
				add("intent "+i.Namespace+"/"+i.Name, "%s", c.Message)
			}
		}
	}
	return risks
}
