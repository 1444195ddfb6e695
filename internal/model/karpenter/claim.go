package karpenter

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-dev/headroom/internal/model/constraint"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/share"
)

// Claim is what is kept of a NodeClaim whose node is on its way.
type Claim struct {
	Name, Pool string
	// Node is empty until the node has registered, and ProviderID until the machine is launched.
	Node, ProviderID string
	Labels           map[string]string
	Taints           []corev1.Taint
	// Until the machine is launched these are what its pods ask for, which is the least that it will have.
	Capacity, Allocatable resources.List
	Launched              bool
}

type claimObject struct {
	Spec struct {
		Requirements []corev1.NodeSelectorRequirement `json:"requirements"`
		Taints       []corev1.Taint                   `json:"taints"`
		Resources    struct {
			Requests map[string]any `json:"requests"`
		} `json:"resources"`
	} `json:"spec"`
	Status struct {
		NodeName    string         `json:"nodeName"`
		ProviderID  string         `json:"providerID"`
		Capacity    map[string]any `json:"capacity"`
		Allocatable map[string]any `json:"allocatable"`
		Conditions  []condition    `json:"conditions"`
	} `json:"status"`
}

// NewClaim compacts a NodeClaim. It returns nil for one that brings no more room: its node is in service, or it is going.
func NewClaim(object *unstructured.Unstructured) *Claim {
	var o claimObject
	own := object.GetLabels()
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &o)
	initialized := slices.ContainsFunc(o.Status.Conditions, func(c condition) bool { return c.Type == "Initialized" && c.Status == metav1.ConditionTrue })
	if err != nil || initialized || object.GetDeletionTimestamp() != nil || own[platform.KarpenterPool] == "" {
		return nil
	}
	for key, allowed := range constraint.Of(nil, o.Spec.Requirements) {
		if values, _ := allowed.Listed(); len(values) == 1 && own[key] == "" {
			own[key] = values[0]
		}
	}
	size := func(list map[string]any) resources.List {
		parsed, _ := quantitiesOf(list) // A claim of no known size counts as a node like the pool's others.
		return resources.From(parsed)
	}
	c := &Claim{
		Name: object.GetName(), Pool: own[platform.KarpenterPool], Node: o.Status.NodeName, ProviderID: o.Status.ProviderID,
		Labels: share.Strings(own), Taints: o.Spec.Taints, Allocatable: size(o.Status.Allocatable),
	}
	if c.Launched = c.Allocatable.CPU > 0; !c.Launched {
		c.Allocatable = size(o.Spec.Resources.Requests)
	}
	c.Capacity = Capacity(size(o.Status.Capacity), c.Allocatable)
	return c
}
