package scaledown

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/world"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Cluster Autoscaler's defaults.
const (
	maxUtilization = 0.5
	systemPodGrace = time.Hour
)

// notChecked is the reason of what makes a verdict unknown.
const notChecked = "NotChecked"

const markSafe = `annotate the pod ` + shape.SafeToEvictKey + `="true"`

// utilization is the larger of a node's CPU and memory requests over allocatable, but for a GPU node only its GPUs count.
func utilization(m *model.Member) float64 {
	if !m.Ready {
		// On a dead node, pods that were deleted never go.
		dead := model.Member{Node: m.Node}
		for _, pod := range m.Pods {
			if !pod.Terminating {
				dead.Requested = dead.Requested.Plus(pod.Requests)
			}
		}
		m = &dead
	}
	for _, gpu := range m.Allocatable.Other {
		if strings.HasSuffix(string(gpu.Name), "/gpu") && gpu.Value > 0 {
			for _, used := range m.Requested.Other {
				if used.Name == gpu.Name {
					return float64(used.Value) / float64(gpu.Value)
				}
			}
			return 0
		}
	}
	return max(float64(m.Requested.CPU)/float64(max(m.Allocatable.CPU, 1)), float64(m.Requested.Memory)/float64(max(m.Allocatable.Memory, 1)))
}

// nodeBlockers applies the rules about the node itself.
func (p *planner) nodeBlockers(c *candidate) []model.Blocker {
	m, pool, utilization := c.Member, c.pool, c.utilization
	var blockers []model.Blocker
	block := func(reason, message string) {
		blockers = append(blockers, model.Blocker{Reason: reason, Message: message})
	}
	if world.Leaving(m) {
		block("CurrentlyBeingDeleted", "the node is already being removed")
	}
	if _, controlPlane := m.Labels["node-role.kubernetes.io/control-plane"]; controlPlane {
		block("NotAutoscaled", "it is a control plane node, which is never removed")
	}
	if c.group != nil && c.group.Kept != "" {
		block("NotAutoscaled", "nothing is removed from its group "+c.group.Name+": "+c.group.Kept)
	}
	// Only pool-autoscaler knows of autonomy.
	if pool.Provided != nil && m.Autonomous && m.Silent && slices.ContainsFunc(m.Pods, (*model.Pod).MustBeEvicted) {
		block("NotAutoscaled", "it is autonomous and out of touch, so its pods may still be serving; end its autonomy, or delete them")
	}
	if m.Annotations[model.ScaleDownDisabled] == "true" && c.karpenter == nil {
		block("ScaleDownDisabledAnnotation", "remove the node's annotation "+model.ScaleDownDisabled)
	}
	if p.IsStarting(m) {
		block("NotUnreadyLongEnough", "the node has only just joined; wait until it is ready")
	}
	if c.karpenter != nil {
		return append(blockers, p.karpenterBlockers(c)...)
	}
	// A pool that is held at a size shrinks to it if its pods can move at all.
	if utilization > maxUtilization && pool.Spec.Replicas == nil {
		block("NotUnderutilized", p.tooFull(math.RoundToEven(100*utilization)))
	}
	return blockers
}

// tooFull words the commonest blocker, once for all the nodes that are as full.
func (p *planner) tooFull(percent float64) string {
	if p.fullness[percent] == "" {
		p.fullness[percent] = fmt.Sprintf("%.0f%% of the node is requested, which is more than %.0f%%; lower the requests or move pods away", percent, 100*maxUtilization)
	}
	return p.fullness[percent]
}

// ruling is how the pod rules judge one shape.
type ruling struct {
	// budgets are those that cover the pods. They hold under any autoscaler, and whatever the pods are annotated with.
	budgets []*model.Budget
	// untilOld is set for system pods, which block only while they are young.
	untilOld bool
	// blocker is Cluster Autoscaler's.
	blocker model.Blocker
	// doubt says what keeps the pods from being known to be movable, or is empty.
	doubt string
}

// rule returns the ruling on a pod, which is the same throughout a plan.
func (p *planner) rule(pod shape.Pod) *ruling {
	pod = p.ruled(pod)
	r := p.rulings[pod]
	if r == nil {
		r = new(p.applyRules(pod))
		p.rulings[pod] = r
	}
	return r
}

// applyRules applies Cluster Autoscaler's pod rules in its order. The first that decides wins.
func (p *planner) applyRules(pod shape.Pod) (r ruling) {
	block := func(reason, format string, args ...any) {
		r.blocker = model.Blocker{Reason: reason, Message: fmt.Sprintf(format, args...)}
	}
	if pod.Mirror || pod.Terminating {
		return r
	}
	if p.Budgets.Any(pod.Namespace) && !p.allowance.Charge(pod.Namespace, func() { r.budgets = p.budgetsOf(pod) }) {
		r.doubt = "no budget was sought for " + world.OverAllowance
		return r
	}
	r.doubt = p.doubtAbout(pod)
	replicated, exists := p.owner(pod)
	switch {
	case world.Expendable(pod):
	case !exists:
		block("ControllerNotFound", "its %s %s no longer exists, so nothing would replace it; delete the pod", pod.Owner.Kind, pod.Owner.Name)
	case pod.Daemon:
	case pod.SafeToEvict == "true", pod.Excess != "":
	case pod.SafeToEvict == "on-completion":
		block("BlockedByOnCompletionPod", "it is annotated to run to its end; wait for that")
	case !replicated:
		block("NotReplicated", "no ReplicaSet, StatefulSet or Job would replace it; run it under one, or %s", markSafe)
	case pod.Namespace == metav1.NamespaceSystem && len(r.budgets) == 0 && !p.Unread.Lacks(pod.Namespace, model.InputBudgets):
		r.untilOld = true
		block("UnmovableKubeSystemPod", "it is a system pod less than an hour old; give it a PodDisruptionBudget")
	case pod.SafeToEvict == "false":
		block("NotSafeToEvictAnnotation", "remove its annotation %s", shape.SafeToEvictKey)
	case len(pod.LocalVolumes) > 0:
		block("LocalStorageRequested", "the data in %s would be lost; if that is fine, list them in the pod's annotation %s",
			condition.List(pod.LocalVolumes), shape.SafeVolumesKey)
	}
	return r
}

// moves reports whether a pod needs a new place for a node to go.
func (p *planner) moves(c *candidate, pod shape.Pod) bool {
	return reschedules(pod) && (c.karpenter != nil || !world.Expendable(pod))
}

func (p *planner) budgetsOf(pod shape.Pod) (budgets []*model.Budget) {
	if pod.Daemon || p.Unread.Lacks(pod.Namespace, model.InputBudgets) {
		return nil
	}
	for budget := range p.Budgets.In(pod.Namespace) {
		p.Spend(budget.Weight)
		if p.Exhausted() {
			return nil
		}
		if budget.Selector.Matches(pod.AllLabels()) {
			budgets = append(budgets, budget)
		}
	}
	return budgets
}

// doubtAbout says why it is not known whether a pod could leave its node, or returns "".
func (p *planner) doubtAbout(pod shape.Pod) string {
	if pod.Daemon {
		return ""
	}
	if unread := p.Unread.Among(pod.Namespace, model.InputBudgets, ownerInput(pod)); len(unread) > 0 {
		return "whether it may be evicted depends on what could not be read: " + strings.Join(unread, "; ")
	}
	if len(pod.NotChecked) > 0 {
		return "where it can go depends on " + condition.List(pod.NotChecked) + ", which Headroom does not model; check that by hand"
	}
	return ""
}

// ownerInput returns the input that holds a pod's controller, or "". Other products have kinds of the same names, such as OpenKruise's StatefulSet.
func ownerInput(pod shape.Pod) model.Input {
	if !slices.Contains([]string{corev1.GroupName, appsv1.GroupName, batchv1.GroupName}, pod.Owner.Group) {
		return ""
	}
	return model.OwnerInputs[pod.Owner.Kind]
}

// owner reports whether a built-in controller would replace a pod, and whether its owner, if built in, exists.
func (p *planner) owner(pod shape.Pod) (replicated, exists bool) {
	// Cluster Autoscaler goes by the kind alone, and looks up only its own.
	if input := ownerInput(pod); input == "" || p.Unread.Lacks(pod.Namespace, input) {
		return model.OwnerInputs[pod.Owner.Kind] != "" && pod.Owner.Kind != "DaemonSet", true
	}
	switch owner := pod.Owner; owner.Kind {
	case "ReplicaSet", "ReplicationController", "Job":
		return true, p.Controllers.Get(pod.Namespace, owner.Kind+"/"+owner.Name) != nil
	case "StatefulSet":
		return true, p.Workload(pod.Namespace, v1alpha1.TargetRef{Kind: owner.Kind, Name: owner.Name}) != nil
	case "DaemonSet":
		return false, p.DaemonSets.Get(pod.Namespace, owner.Name) != nil
	default:
		return false, true
	}
}

// podBlocker returns what keeps one pod from being evicted. budgeted counts its node's pods under each budget.
func (p *planner) podBlocker(c *candidate, pod *model.Pod, r *ruling, budgeted map[*model.Budget]int32) (model.Blocker, bool) {
	blocker := r.blocker
	blocker.Pod = pod
	blocks := blocker.Reason != "" && (!r.untilOld || p.Now.Sub(time.Unix(pod.Created, 0)) < systemPodGrace)
	if c.karpenter != nil {
		blocker, blocks = p.protection(pod)
	}
	if len(r.budgets) > 1 {
		var names []string
		for _, budget := range r.budgets {
			names = append(names, budget.Name)
		}
		return model.Blocker{Reason: "MultiplePdbs", Pod: pod,
			Message: "the PodDisruptionBudgets " + condition.List(names) + " all cover it, so the eviction API refuses it; narrow their selectors"}, true
	}
	if blocks || len(r.budgets) == 0 {
		return blocker, blocks
	}
	// One node's pods can be evicted in turn, as the budget refills. Those of several nodes must be within it together.
	budget := r.budgets[0]
	switch used := p.spent[budget]; {
	case budget.Allowed <= 0:
		blocker.Message = "PodDisruptionBudget " + budget.Name + " allows no disruption; add replicas or loosen it"
	case used.pods > 0 && used.pods+budgeted[budget] > budget.Allowed:
		blocker.Message = fmt.Sprintf("PodDisruptionBudget %s allows %s, and removing %s used that budget; wait until those pods have moved",
			budget.Name, world.Count(int64(budget.Allowed), "disruption"), condition.List(used.nodes))
	default:
		return blocker, false
	}
	blocker.Reason = "NotEnoughPdb"
	return blocker, true
}
