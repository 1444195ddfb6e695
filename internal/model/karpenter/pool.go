// Package karpenter reads Karpenter's NodePools and NodeClaims.
package karpenter

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-dev/headroom/internal/model/constraint"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/model/resources"
)

// Nodes is the key of a limit on the number of nodes.
const Nodes corev1.ResourceName = "nodes"

// Amounts holds sums over machines, in the units of package resources.
type Amounts map[corev1.ResourceName]int64

// Pool is what is kept of a NodePool.
type Pool struct {
	Name string
	// Replicas is set for a static pool, which does not grow for pods.
	Replicas *int32
	Weight   int32
	// Limits is spec.limits, and Used is status.resources for the same keys and for Nodes.
	Limits, Used Amounts
	// Labels are on every node, and Requirements holds them too.
	Labels                map[string]string
	Requirements          constraint.Set
	Taints, StartupTaints []corev1.Taint
	// Class names the node class, which decides a machine's reserve and the zones that it can be in.
	Class      string
	Disruption Disruption
	// Stopped says why Karpenter launches nothing for the pool, and Trouble why that may fail. Each reads on from the pool's name.
	Stopped, Trouble string
	// Fault says why the object could not be read. Only Name is then set.
	Fault string
}

// launch is the part that a NodePool's template and a NodeClaim have in common.
type launch struct {
	Requirements  []corev1.NodeSelectorRequirement `json:"requirements"`
	Taints        []corev1.Taint                   `json:"taints"`
	StartupTaints []corev1.Taint                   `json:"startupTaints"`
	NodeClassRef  struct {
		Group string `json:"group"`
		Kind  string `json:"kind"`
		Name  string `json:"name"`
	} `json:"nodeClassRef"`
}

type condition struct {
	Type   string                 `json:"type"`
	Status metav1.ConditionStatus `json:"status"`
	Reason string                 `json:"reason"`
}

type poolObject struct {
	Spec struct {
		Replicas *int64         `json:"replicas"`
		Weight   int32          `json:"weight"`
		Limits   map[string]any `json:"limits"`
		Template struct {
			Metadata struct {
				Labels map[string]string `json:"labels"`
			} `json:"metadata"`
			Spec launch `json:"spec"`
		} `json:"template"`
		Disruption disruptionObject `json:"disruption"`
	} `json:"spec"`
	Status struct {
		Resources  map[string]any `json:"resources"`
		Conditions []condition    `json:"conditions"`
	} `json:"status"`
}

// NewPool compacts a NodePool.
func NewPool(object *unstructured.Unstructured) *Pool {
	var o poolObject
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &o); err != nil {
		return &Pool{Name: object.GetName(), Fault: err.Error()}
	}
	bounds, err := amountsOf(o.Spec.Limits)
	if err != nil {
		return &Pool{Name: object.GetName(), Fault: "spec.limits." + err.Error()}
	}
	template := o.Spec.Template.Spec
	p := &Pool{
		Name: object.GetName(), Weight: o.Spec.Weight, Limits: bounds, Used: Amounts{}, Taints: template.Taints, StartupTaints: template.StartupTaints,
		Labels: labels.Merge(o.Spec.Template.Metadata.Labels, labels.Set{platform.KarpenterPool: object.GetName()}), Disruption: o.Spec.Disruption.compact(),
	}
	class := template.NodeClassRef
	p.Class = class.Group + "/" + class.Kind + "/" + class.Name
	if class.Group != "" && class.Kind != "" {
		p.Labels[class.Group+"/"+strings.ToLower(class.Kind)] = class.Name
	}
	p.Requirements = constraint.Of(p.Labels, template.Requirements)
	if o.Spec.Replicas != nil {
		p.Replicas = new(int32(max(min(*o.Spec.Replicas, math.MaxInt32), 0)))
	}
	used, _ := amountsOf(o.Status.Resources) // What the nodes add up to stands in.
	for name, amount := range used {
		if _, limited := bounds[name]; limited || name == Nodes {
			p.Used[name] = amount
		}
	}
	p.readConditions(o.Status.Conditions)
	if object.GetDeletionTimestamp() != nil {
		p.Stopped = "is being deleted in Karpenter"
	}
	return p
}

func (p *Pool) readConditions(conditions []condition) {
	for _, c := range conditions {
		switch reason := fmt.Sprintf("%.100s", cmp.Or(c.Reason, "no reason given")); {
		case c.Type == "Ready" && c.Status == metav1.ConditionFalse:
			p.Stopped = "is not Ready in Karpenter (" + reason + "); see the conditions of its NodePool and node class"
		case c.Type == "Ready" && c.Status != metav1.ConditionTrue:
			p.Trouble = "is not Ready in Karpenter yet (" + reason + ")"
		case c.Type == "NodeRegistrationHealthy" && c.Status == metav1.ConditionFalse:
			p.Trouble = "has had Karpenter's nodes fail to register (" + reason + ")"
		}
	}
}

// amountsOf reads quantities, which may be numbers or text.
func amountsOf(list map[string]any) (Amounts, error) {
	parsed, err := quantitiesOf(list)
	amounts := Amounts{}
	for name, quantity := range parsed {
		amounts[name] = resources.Count(name, quantity)
	}
	return amounts, err
}

func quantitiesOf(list map[string]any) (corev1.ResourceList, error) {
	parsed := corev1.ResourceList{}
	for name, value := range list {
		text := fmt.Sprint(value)
		if limits.CheckQuantity(text) != nil {
			return nil, fmt.Errorf("%s is too long for a quantity", name)
		}
		quantity, err := resource.ParseQuantity(text)
		if err != nil {
			return nil, fmt.Errorf("%s is not a quantity", name)
		}
		parsed[corev1.ResourceName(name)] = quantity
	}
	return parsed, nil
}

// MaxNodes returns spec.limits.nodes, or nil.
func (p *Pool) MaxNodes() *int32 {
	if most, limited := p.Limits[Nodes]; limited {
		return new(int32(min(most, math.MaxInt32)))
	}
	return nil
}

// Count adds a machine to a sum: to its Nodes, and to the resources that the pool has limits on.
func (p *Pool) Count(sum Amounts, capacity, allocatable resources.List) {
	sum[Nodes]++
	cores := Capacity(resources.List{CPU: capacity.CPU}, resources.List{CPU: allocatable.CPU})
	for name := range p.Limits {
		sum[name] = resources.Add(sum[name], max(cores.Of(name), capacity.Of(name), allocatable.Of(name)))
	}
}

// Capacity returns what a machine counts for against the limits. A node may leave out its capacity, or understate it.
func Capacity(capacity, allocatable resources.List) resources.List {
	if capacity.CPU < allocatable.CPU {
		capacity.CPU = resources.Add(allocatable.CPU, 999) / 1000 * 1000
	}
	return capacity.Plus(allocatable.Minus(capacity))
}
