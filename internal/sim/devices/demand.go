package devices

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/placement"
)

// mostDemands bounds what is remembered between questions.
const mostDemands = 256

// demand is the devices that each pod of a shape claims.
type demand struct {
	*Inventory
	spec *shape.Spec
	// fault says why no such pod can be scheduled, or is empty.
	fault string
	// own holds the claims that are made for each pod, and named those that all share.
	own   []*wish
	named []*sharedClaim
	// extended holds the requests for resources that a class serves, on a node where no device plugin does.
	extended map[corev1.ResourceName]*wish
	// rooms is by the name of a node that is as the snapshot has it, or of one that a new node copies.
	rooms map[nodeKey]knownRoom
}

type nodeKey struct {
	name  string
	isNew bool
}

// knownRoom is how many pods got devices, of so many that tried.
type knownRoom struct{ got, tried int64 }

// sharedClaim is a claim that pods use by name.
type sharedClaim struct {
	wish *wish
	claimState
}

type claimState struct {
	users int64
	// allocation is nil while it has no devices.
	allocation *model.DeviceAllocation
}

// Demand implements placement.Devices.
func (v *Inventory) Demand(spec *shape.Spec) placement.DeviceDemand {
	served := func(request resources.Amount) bool { return request.Value > 0 && v.ClassServing(request.Name) != nil }
	if d := v.demands[spec]; d != nil {
		return d
	}
	if len(spec.DeviceClaims) == 0 && !slices.ContainsFunc(spec.Requests.Other, served) {
		return nil
	}
	v.load()
	d := &demand{Inventory: v, spec: spec, extended: map[corev1.ResourceName]*wish{}, rooms: map[nodeKey]knownRoom{}}
	for _, request := range spec.Requests.Other {
		if served(request) {
			d.extended[request.Name] = d.wishFor(exactly(v.ClassServing(request.Name).Name, request.Value))
		}
	}
	for _, claim := range spec.DeviceClaims {
		d.add(claim)
	}
	if len(v.demands) == mostDemands {
		clear(v.demands)
	}
	if !v.cluster.Exhausted() {
		v.demands[spec] = d
	}
	return d
}

func exactly(class string, count int64) resourcev1.DeviceClaim {
	return resourcev1.DeviceClaim{Requests: []resourcev1.DeviceRequest{{Name: "devices",
		Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: class, AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: count}}}}
}

func (d *demand) add(claim shape.DeviceClaim) {
	if d.cluster.Exhausted() {
		return
	}
	if claim.FromTemplate {
		template := d.DeviceClaimTemplates.Get(d.spec.Namespace, claim.Name)
		if template == nil {
			d.refuse("ResourceClaimTemplate %s does not exist", claim.Name)
			return
		}
		d.own = append(d.own, d.decode(template.Wish))
		d.requireClasses(d.own[len(d.own)-1])
		return
	}
	record := d.DeviceClaims.Get(d.spec.Namespace, claim.Name)
	switch {
	case record == nil:
		d.refuse("ResourceClaim %s does not exist", claim.Name)
		return
	case record.Terminating:
		d.refuse("ResourceClaim %s is being deleted", claim.Name)
	}
	shared := d.shared[record.Named]
	if shared == nil {
		shared = &sharedClaim{claimState: claimState{record.Users, record.Allocation}}
		d.shared[record.Named] = shared
	}
	shared.wish = d.decode(record.Wish)
	if record.Allocation == nil {
		d.requireClasses(shared.wish)
	}
	if !slices.Contains(d.named, shared) {
		d.named = append(d.named, shared)
	}
}

func (d *demand) requireClasses(w *wish) {
	if w.missingClass != "" {
		d.refuse("DeviceClass %s does not exist", w.missingClass)
	}
}

func (d *demand) refuse(format, name string) {
	if d.fault == "" {
		d.fault = fmt.Sprintf(format, name)
	}
}

// Fault implements placement.DeviceDemand.
func (d *demand) Fault() string { return d.fault }

// Serves implements placement.DeviceDemand.
func (d *demand) Serves(name corev1.ResourceName, n *placement.Node) bool {
	return d.extended[name] != nil && !slices.ContainsFunc(n.Allocatable.Other, func(a resources.Amount) bool { return a.Name == name && a.Value > 0 })
}

// Coupled implements placement.DeviceDemand.
func (d *demand) Coupled() bool { return len(d.named) > 0 || d.DeviceSlices.Any("") }

// Leads implements placement.DeviceDemand.
func (d *demand) Leads() bool {
	return slices.ContainsFunc(d.named, func(c *sharedClaim) bool { return c.allocation == nil })
}

// Room implements placement.DeviceDemand.
func (d *demand) Room(n *placement.Node, most int64) (room int64) {
	if d.fault != "" {
		return 0
	}
	key := nodeKey{n.Name, n.Copies != ""}
	if key.isNew {
		key.name = n.Copies
	}
	// What new nodes copy says nothing of their labels, by which shared devices pick nodes.
	untouched := d.changes[n] == 0 && (!d.Coupled() || d.changes[nil] == 0 && !key.isNew)
	if known, ok := d.rooms[key]; ok && untouched && (known.got < known.tried || most <= known.got) {
		return min(known.got, most)
	}
	d.cluster.Try(func() bool {
		for room < most && d.takeOne(n) {
			room++
		}
		return false
	})
	if untouched && !d.cluster.Exhausted() {
		d.rooms[key] = knownRoom{room, most}
	}
	return room
}

// Take implements placement.DeviceDemand.
func (d *demand) Take(n *placement.Node, count int64) {
	at := seat{n, d.spec}
	for range count {
		if d.fault != "" || !d.takeOne(n) {
			d.setHoldings(at, append(slices.Clip(d.holdings(at)), nil))
		}
	}
	for range -count {
		d.giveUpOne(at)
	}
}

// takeOne gives one more pod on a node its devices, if it can.
func (d *demand) takeOne(n *placement.Node) bool {
	var wishes []*wish
	var unallocated []*sharedClaim
	for _, claim := range d.named {
		switch {
		case claim.users >= resourcev1.ResourceClaimReservedForMaxSize, claim.allocation != nil && !d.reaches(claim.allocation, n):
			return false
		case claim.allocation == nil:
			wishes, unallocated = append(wishes, claim.wish), append(unallocated, claim)
		}
	}
	wishes = append(wishes, d.own...)
	for _, request := range d.spec.Requests.Other {
		if d.Serves(request.Name, n) {
			wishes = append(wishes, d.extended[request.Name])
		}
	}
	allocations, ok := d.allocate(n, wishes)
	if !ok {
		return false
	}
	for _, allocation := range allocations {
		d.change(n, allocation, true)
	}
	for i, claim := range unallocated {
		d.setClaim(n, claim, claimState{claim.users, allocations[i]})
	}
	for _, claim := range d.named {
		d.setClaim(n, claim, claimState{claim.users + 1, claim.allocation})
	}
	at := seat{n, d.spec}
	d.setHoldings(at, append(slices.Clip(d.holdings(at)), allocations[len(unallocated):]))
	return true
}

func (d *demand) giveUpOne(at seat) {
	pods := d.holdings(at)
	if len(pods) == 0 {
		return
	}
	d.setHoldings(at, pods[:len(pods)-1])
	for _, allocation := range pods[len(pods)-1] {
		d.change(at.node, allocation, false)
	}
	for _, claim := range d.named {
		left := claimState{max(claim.users-1, 0), claim.allocation}
		if left.users == 0 && left.allocation != nil {
			d.change(at.node, left.allocation, false)
			left.allocation = nil
		}
		d.setClaim(at.node, claim, left)
	}
}

func (v *Inventory) setClaim(n *placement.Node, claim *sharedClaim, now claimState) {
	before := claim.claimState
	claim.claimState = now
	v.note(n)
	v.cluster.OnUndo(func() { claim.claimState = before })
}

func (v *Inventory) reaches(allocation *model.DeviceAllocation, n *placement.Node) bool {
	if allocation.Nodes == nil {
		return true
	}
	v.cluster.Spend(selectorSteps)
	matches, _ := nodeaffinity.NewLazyErrorNodeSelector(allocation.Nodes).Match(asNode(n)) // A term that does not parse matches nothing.
	return matches
}

func asNode(n *placement.Node) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.Labels}}
}
