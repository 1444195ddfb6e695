package placement

import (
	"cmp"
	"math"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model/shape"
)

// Devices allocates the devices that pods claim.
type Devices interface {
	// Demand returns nil for pods that claim none.
	Demand(*shape.Spec) DeviceDemand
}

// DeviceDemand is the devices that each pod of a shape claims.
type DeviceDemand interface {
	// Fault says why no such pod can be scheduled anywhere, or is empty.
	Fault() string
	// Serves reports whether a request for an extended resource is met by claims on this node, and not from its allocatable.
	Serves(corev1.ResourceName, *Node) bool
	// Room returns how many pods, up to most, could get their devices on a node.
	Room(n *Node, most int64) int64
	// Take gives pods on a node their devices, until the Try under way is taken back. A negative count frees those of pods that leave.
	Take(n *Node, count int64)
	// Coupled reports whether a pod on one node can take away room on another.
	Coupled() bool
	// Leads reports whether the next pod decides where a claim that they share is allocated.
	Leads() bool
}

// UseDevices sets what allocates devices. With none, claims are not heeded. There must be no probe.
func (c *Cluster) UseDevices(devices Devices) { c.devices = devices }

func (c *Cluster) demandOf(spec *shape.Spec) DeviceDemand {
	if c.devices == nil || !spec.MayClaimDevices() {
		return nil
	}
	return c.devices.Demand(spec)
}

// claimDevices serves pods that come or go in a Try. What other pods hold is in their claims.
func (c *Cluster) claimDevices(spec *shape.Spec, n *Node, count int64) {
	if c.marks == 0 {
		return
	}
	if demand := c.demandOf(spec); demand != nil {
		demand.Take(n, count)
	}
}

// DeviceFault says why the pods' device claims can be met nowhere, or is empty.
func (p *Probe) DeviceFault() string {
	if p.devices == nil {
		return ""
	}
	return p.devices.Fault()
}

// ClaimsDevices reports whether the pods need devices from claims.
func (p *Probe) ClaimsDevices() bool { return p.devices != nil }

// countWithDevices allows for devices that several nodes can reach, and for claims that the replicas share.
func (p *Probe) countWithDevices(want int64) Count {
	switch {
	case p.devices.Fault() != "":
		return Count{LimitedBy: DeviceClaims, Because: p.devices.Fault()}
	case !p.devices.Coupled() || want == 1:
		return p.countRooms(want)
	case p.devices.Leads():
		return p.countAfterFirst(want)
	}
	count := p.countRooms(want)
	var served, placed int64
	p.cluster.Try(func() bool {
		for _, n := range p.WithRoom(p.Nodes()) {
			room, _ := p.Room(n)
			room = min(room, want-served)
			p.devices.Take(n, room)
			served += room
		}
		return false
	})
	p.cluster.Try(func() bool {
		placed = p.Pack(p.Nodes(), want)
		return false
	})
	if least := min(served, placed); least < count.AtLeast {
		count.AtLeast, count.LimitedBy = least, DeviceClaims
	}
	count.AtMost = min(count.AtMost, max(served, placed))
	return count
}

// countAfterFirst tries each node for the first pod.
func (p *Probe) countAfterFirst(want int64) Count {
	count := Count{AtLeast: math.MaxInt64}
	for _, n := range p.WithRoom(p.Nodes()) {
		p.cluster.Try(func() bool {
			if p.Place(n, 1) == 0 {
				return false
			}
			rest := p.count(want - 1)
			if 1+rest.AtLeast < count.AtLeast {
				count.AtLeast, count.LimitedBy = 1+rest.AtLeast, rest.LimitedBy
			}
			count.AtMost = max(count.AtMost, 1+rest.AtMost)
			return false
		})
	}
	if count.AtMost == 0 {
		return Count{LimitedBy: cmp.Or(p.countRooms(1).LimitedBy, TopologySpread)}
	}
	return count
}
