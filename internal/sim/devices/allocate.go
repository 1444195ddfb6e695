package devices

import (
	"context"
	"fmt"
	"sync"

	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/sim/placement"
)

// What the allocator's work costs, in the steps of package placement.
const (
	callSteps     = 400
	deviceSteps   = 40
	selectorSteps = 100
	// searchSteps is for each turn of its search, and compileSteps for each byte of an expression.
	searchSteps  = 100
	compileSteps = 400
)

// features are those that the scheduler has on by default. Where one is off, the API server drops its fields.
var (
	features = structured.Features{
		AdminAccess: true, PrioritizedList: true, PartitionableDevices: true, DeviceTaints: true,
		DeviceBindingAndStatus: true, ConsumableCapacity: true, FractionalCapacityRange: true,
	}
	celFeatures = cel.Features{EnableConsumableCapacity: true}
	// programs is made on demand, so that a cluster with no device claims does not pay for CEL's environment.
	programs = sync.OnceValue(func() *cel.Cache { return cel.NewCache(100, celFeatures) })
)

// wish is a claim that is ready for the allocator.
type wish struct {
	claim *resourcev1.ResourceClaim
	// steps is the most that its selectors cost for one device.
	steps int
	// missingClass names a class that it asks for and that does not exist, or is empty.
	missingClass string
}

func (v *Inventory) decode(record *model.DeviceWish) *wish {
	v.cluster.Spend(record.Size())
	return v.wishFor(record.Decode())
}

func (v *Inventory) wishFor(claim resourcev1.DeviceClaim) *wish {
	w := &wish{claim: &resourcev1.ResourceClaim{Spec: resourcev1.ResourceClaimSpec{Devices: claim}}}
	add := func(className string, selectors []resourcev1.DeviceSelector) {
		w.steps += v.costOf(selectors)
		if class := v.DeviceClasses.Get("", className); class != nil {
			w.steps += v.costOf(class.Selectors)
		} else {
			w.missingClass = className
		}
	}
	for _, request := range claim.Requests {
		if request.Exactly != nil {
			add(request.Exactly.DeviceClassName, request.Exactly.Selectors)
		}
		for _, choice := range request.FirstAvailable {
			add(choice.DeviceClassName, choice.Selectors)
		}
	}
	return w
}

// costOf goes by CEL's own estimate, since a tenant's expression may be thousands of times as costly as the usual one.
func (v *Inventory) costOf(selectors []resourcev1.DeviceSelector) (steps int) {
	for _, selector := range selectors {
		if selector.CEL == nil {
			continue
		}
		v.cluster.Spend(compileSteps * len(selector.CEL.Expression))
		if v.cluster.Exhausted() {
			return resourcev1.CELSelectorExpressionMaxCost
		}
		compiled := cel.GetCompiler(celFeatures).CompileCELExpression(selector.CEL.Expression, cel.Options{})
		steps += selectorSteps
		if compiled.Error == nil {
			steps += 4 * int(min(compiled.MaxCost, resourcev1.CELSelectorExpressionMaxCost))
		}
	}
	return steps
}

// allocate finds devices on a node for each of some claims, or for none. As in the scheduler, a selector that fails gives none.
func (v *Inventory) allocate(n *placement.Node, wishes []*wish) (_ []*model.DeviceAllocation, ok bool) {
	if len(wishes) == 0 {
		return nil, true
	}
	slices := v.slicesFor(n)
	var all, free int
	for _, slice := range slices {
		for _, device := range slice.Spec.Devices {
			all++
			if !v.taken.AllocatedDevices.Has(structured.MakeDeviceID(slice.Spec.Driver, slice.Spec.Pool.Name, device.Name)) {
				free++
			}
		}
	}
	claims := make([]*resourcev1.ResourceClaim, len(wishes))
	for i, w := range wishes {
		if all == 0 && len(w.claim.Spec.Devices.Requests) > 0 {
			return nil, false
		}
		// Two of a pod's claims can come from one template, and the allocator tells claims apart by their place.
		claims[i] = w.claim
		v.cluster.Spend(w.steps * max(free, 1))
	}
	v.cluster.Spend(callSteps + deviceSteps*all)
	if v.cluster.Exhausted() {
		return nil, false
	}
	ctx := metered{context.Background(), v.cluster}
	allocator, err := structured.NewAllocator(ctx, features, v.taken, classLister{v.DeviceClasses}, slices, programs())
	if err != nil {
		panic(err) // It fails only for features that it lacks.
	}
	results, err := allocator.Allocate(ctx, asNode(n), claims)
	if err != nil || len(results) != len(claims) {
		return nil, false
	}
	allocations := make([]*model.DeviceAllocation, len(results))
	for i := range results {
		allocations[i] = model.NewDeviceAllocation(&results[i])
	}
	return allocations, true
}

// metered charges the allocator's search, which asks for Err at every turn, and ends it with the budget.
type metered struct {
	context.Context
	cluster *placement.Cluster
}

func (m metered) Err() error {
	m.cluster.Spend(searchSteps)
	if m.cluster.Exhausted() {
		return context.Canceled
	}
	return nil
}

type classLister struct {
	classes model.Shelf[model.DeviceClass]
}

func (l classLister) Get(name string) (*resourcev1.DeviceClass, error) {
	class := l.classes.Get("", name)
	if class == nil {
		return nil, fmt.Errorf("DeviceClass %s does not exist", name)
	}
	return asClass(class), nil
}

func (l classLister) List() (all []*resourcev1.DeviceClass, _ error) {
	for class := range l.classes.All() {
		all = append(all, asClass(class))
	}
	return all, nil
}

func asClass(class *model.DeviceClass) *resourcev1.DeviceClass {
	return &resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: class.Name}, Spec: resourcev1.DeviceClassSpec{Selectors: class.Selectors}}
}
