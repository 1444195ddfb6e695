package model

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/share"
)

// The inputs of dynamic resource allocation.
const (
	InputDeviceSlices         Input = "ResourceSlices"
	InputDeviceClasses        Input = "DeviceClasses"
	InputDeviceTaintRules     Input = "DeviceTaintRules"
	InputDeviceClaims         Input = "ResourceClaims"
	InputDeviceClaimTemplates Input = "ResourceClaimTemplates"
)

// DeviceInputs are those on which a pod's device claims depend.
var DeviceInputs = []Input{InputDeviceSlices, InputDeviceClasses, InputDeviceTaintRules, InputDeviceClaims, InputDeviceClaimTemplates}

// Devices is the part of the Catalog that says which devices there are, and who claims them.
type Devices struct {
	// DeviceSlices has a node's name in place of a namespace. Slices that are not one node's are in "".
	DeviceSlices         Shelf[DeviceSlice]
	DeviceClasses        Shelf[DeviceClass]
	DeviceTaintRules     Shelf[DeviceTaintRule]
	DeviceClaims         Shelf[DeviceClaim]
	DeviceClaimTemplates Shelf[DeviceClaimTemplate]
}

// NoDevices reports whether there is no sign of dynamic resource allocation.
func (d Devices) NoDevices() bool {
	return d.DeviceSlices.Len()+d.DeviceClasses.Len()+d.DeviceClaims.Len()+d.DeviceClaimTemplates.Len() == 0
}

// DeviceSlice is what is kept of a ResourceSlice.
type DeviceSlice struct {
	Named
	Driver, Pool string
	// Encoded is the spec, which is far smaller as bytes.
	Encoded string
}

// NewDeviceSlice compacts a ResourceSlice.
func NewDeviceSlice(slice *resourcev1.ResourceSlice) *DeviceSlice {
	data, _ := slice.Spec.Marshal() // The generated code cannot fail on a value in memory.
	return &DeviceSlice{Named{share.String(ptr.Deref(slice.Spec.NodeName, "")), slice.Name}, share.String(slice.Spec.Driver), share.String(slice.Spec.Pool.Name), string(data)}
}

// Decode returns the slice, for the caller to change.
func (s *DeviceSlice) Decode() *resourcev1.ResourceSlice {
	slice := &resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}
	_ = slice.Spec.Unmarshal([]byte(s.Encoded)) // It rejects only bytes that it did not write.
	return slice
}

// SetDeviceSlice replaces one slice's record. A slice that was made anew under its old name may be another node's.
func (c *Cluster) SetDeviceSlice(before, after *DeviceSlice) {
	if before != nil && after != nil && before.Named != after.Named {
		c.Catalog.DeviceSlices.Set(before, nil)
	}
	c.Catalog.DeviceSlices.Set(before, after)
}

// DeviceClass is what is kept of a DeviceClass.
type DeviceClass struct {
	Named
	Selectors []resourcev1.DeviceSelector
	// Resource is the extended resource that it serves, or is empty. Of two classes for one, the newer wins.
	Resource corev1.ResourceName
	// Created is in Unix seconds.
	Created int64
}

// NewDeviceClass compacts a DeviceClass.
func NewDeviceClass(class *resourcev1.DeviceClass) *DeviceClass {
	return &DeviceClass{nameOf(class), class.Spec.Selectors, corev1.ResourceName(ptr.Deref(class.Spec.ExtendedResourceName, "")), class.CreationTimestamp.Unix()}
}

// ClassServing returns the class whose devices serve requests for an extended resource, or nil.
func (d Devices) ClassServing(name corev1.ResourceName) *DeviceClass {
	var found *DeviceClass
	for class := range d.DeviceClasses.All() {
		if string(name) == resourcev1.ResourceDeviceClassPrefix+class.Name {
			return class
		}
		if class.Resource == name && (found == nil || class.Created > found.Created) {
			found = class
		}
	}
	return found
}

// DeviceTaintRule is what is kept of a DeviceTaintRule.
type DeviceTaintRule struct {
	Named
	Selector resourcev1.DeviceTaintSelector
	Taint    resourcev1.DeviceTaint
}

// NewDeviceTaintRule compacts a DeviceTaintRule. It returns nil for one that selects nothing.
func NewDeviceTaintRule(rule *resourcev1.DeviceTaintRule) *DeviceTaintRule {
	if rule.Spec.DeviceSelector == nil {
		return nil
	}
	taint := rule.Spec.Taint
	return &DeviceTaintRule{nameOf(rule), *rule.Spec.DeviceSelector, resourcev1.DeviceTaint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect}}
}

// DeviceWish is what a claim asks for. Claims that ask for the same share one. It is immutable.
type DeviceWish struct{ encoded string }

var wishes share.Pool[DeviceWish]

func wishOf(claim *resourcev1.DeviceClaim) *DeviceWish {
	wanted := (&resourcev1.DeviceClaim{Requests: claim.Requests, Constraints: claim.Constraints}).DeepCopy()
	for _, request := range wanted.Requests {
		if r := request.Exactly; r != nil {
			settleRequest(&r.AllocationMode, &r.Count, r.Capacity)
		}
		for i := range request.FirstAvailable {
			r := &request.FirstAvailable[i]
			settleRequest(&r.AllocationMode, &r.Count, r.Capacity)
		}
	}
	data, _ := wanted.Marshal() // As in NewDeviceSlice.
	encoded := string(data)
	return wishes.Get(encoded, func() *DeviceWish { return &DeviceWish{encoded} })
}

// settleRequest fills in the API server's defaults, which a file may lack, and tames the quantities.
func settleRequest(mode *resourcev1.DeviceAllocationMode, count *int64, capacity *resourcev1.CapacityRequirements) {
	*mode = cmp.Or(*mode, resourcev1.DeviceAllocationModeExactCount)
	if *mode == resourcev1.DeviceAllocationModeExactCount {
		*count = cmp.Or(*count, 1)
	}
	if capacity != nil {
		resources.Tame(capacity.Requests)
	}
}

// Size returns the bytes that it takes.
func (w *DeviceWish) Size() int { return len(w.encoded) }

// Decode returns the requests and constraints, for the caller to change.
func (w *DeviceWish) Decode() (claim resourcev1.DeviceClaim) {
	_ = claim.Unmarshal([]byte(w.encoded)) // As for a DeviceSlice.
	return claim
}

// DeviceClaimTemplate is what is kept of a ResourceClaimTemplate.
type DeviceClaimTemplate struct {
	Named
	Wish *DeviceWish
}

// NewDeviceClaimTemplate compacts a ResourceClaimTemplate.
func NewDeviceClaimTemplate(template *resourcev1.ResourceClaimTemplate) *DeviceClaimTemplate {
	return &DeviceClaimTemplate{nameOf(template), wishOf(&template.Spec.Spec.Devices)}
}

// DeviceClaim is what is kept of a ResourceClaim.
type DeviceClaim struct {
	Named
	Wish *DeviceWish
	// Pod is the one that it was made for, and goes with. It is empty for a claim that pods share by name.
	Pod string
	// Users counts the pods that it is reserved for.
	Users       int64
	Terminating bool
	// Allocation is nil until it has devices.
	Allocation *DeviceAllocation
}

// DeviceAllocation is the devices that a claim has, and where they can be used. It is immutable.
type DeviceAllocation struct {
	// Held leaves out what an administrator only looks at.
	Held []HeldDevice
	// Nodes is nil if any will do.
	Nodes *corev1.NodeSelector
}

// HeldDevice is a device or, if Share is set, some of one.
type HeldDevice struct {
	Driver, Pool, Device, Share string
	Consumed                    map[resourcev1.QualifiedName]resource.Quantity
}

// NewDeviceAllocation compacts an allocation.
func NewDeviceAllocation(result *resourcev1.AllocationResult) *DeviceAllocation {
	allocation := &DeviceAllocation{Nodes: result.NodeSelector}
	for _, r := range result.Devices.Results {
		if !ptr.Deref(r.AdminAccess, false) {
			allocation.Held = append(allocation.Held, HeldDevice{share.String(r.Driver), share.String(r.Pool), share.String(r.Device), string(ptr.Deref(r.ShareID, "")), r.ConsumedCapacity})
		}
	}
	return allocation
}

// NewDeviceClaim compacts a ResourceClaim.
func NewDeviceClaim(claim *resourcev1.ResourceClaim) *DeviceClaim {
	record := &DeviceClaim{Named: nameOf(claim), Wish: wishOf(&claim.Spec.Devices), Users: int64(len(claim.Status.ReservedFor)), Terminating: claim.DeletionTimestamp != nil}
	if owner := metav1.GetControllerOfNoCopy(claim); owner != nil && owner.Kind == "Pod" {
		record.Pod = owner.Name
	}
	if claim.Status.Allocation != nil {
		record.Allocation = NewDeviceAllocation(claim.Status.Allocation)
	}
	return record
}
