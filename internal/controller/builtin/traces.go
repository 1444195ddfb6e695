package builtin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/noderecord"
)

// AllocatorLabel is what node-ipam-controller puts on the nodes that are waiting for a pod range when its term begins.
const AllocatorLabel = "headroom.dev/allocator-term"

// trace finds what one controller has changed and not yet restored.
type trace struct {
	inputs []model.Input
	find   func(*model.Cluster) []string
}

// traces is by controller. It is apart from them because their changes outlast their being turned off.
var traces = map[string]trace{
	model.ScaleIntentController: {nil, overriddenIntents},
	model.NodePoolController:    nodesWith(func(m *model.Member) string { return m.Annotations[noderecord.Key] }),
	model.PoolAutoscaler:        nodesWith(func(m *model.Member) string { return m.Annotations[model.Draining] }),
	model.NodeIPAMController:    nodesWith(func(m *model.Member) string { return m.Labels[AllocatorLabel] }),
	model.PodBindingController:  podsWith(func(p *model.Pod) bool { return p.Tethered }),

	model.PodReadinessController:  podsWith(func(p *model.Pod) bool { return p.Readiness.Held }),
	model.DelegateLeaseController: nodesWith(func(m *model.Member) string { return m.Annotations[model.Delegated] }),
}

// Traced returns the names of the controllers that Left knows.
func Traced() []string { return slices.Sorted(maps.Keys(traces)) }

// Left returns the objects that a built-in controller has changed and not yet restored, sorted.
func Left(e *engine.Engine, name string) (left []string, err error) {
	e.Read(func(c *model.Cluster) {
		if unread := c.Unread().Among("", traces[name].inputs...); len(unread) > 0 {
			err = fmt.Errorf("cannot read %s", strings.Join(unread, " and "))
			return
		}
		left = traces[name].find(c)
	})
	slices.Sort(left)
	return left, err
}

func overriddenIntents(c *model.Cluster) (left []string) {
	for key := range c.Scaling.Keys() {
		switch state := c.Scaling.Subject(key).State; {
		case state.Fault != "":
			left = append(left, "intent "+key.String()+" (its baseline cannot be read)")
		case state.Value != nil && state.Value.Override != nil:
			left = append(left, "intent "+key.String())
		}
	}
	return left
}

func nodesWith(mark func(*model.Member) string) trace {
	return trace{[]model.Input{model.InputNodes}, func(c *model.Cluster) (left []string) {
		for m := range c.Members() {
			if mark(m) != "" && !m.Terminating {
				left = append(left, "nodes/"+m.Name)
			}
		}
		return left
	}}
}

func podsWith(marked func(*model.Pod) bool) trace {
	return trace{[]model.Input{model.InputNodes, model.InputPods}, func(c *model.Cluster) (left []string) {
		for m := range c.Members() {
			for _, pod := range m.Pods {
				if marked(pod) && !pod.Terminating {
					left = append(left, "pods/"+pod.Key())
				}
			}
		}
		return left
	}}
}
