package placement

import (
	"cmp"
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/model/volume"
)

// mounts is what a pod's volumes ask of a node. It holds the scheduler's filters VolumeBinding, VolumeZone, NodeVolumeLimits and VolumeRestrictions.
type mounts struct {
	cluster *Cluster
	claims  []*claim
	// waiting holds the claims that have no volume, the smallest first.
	waiting []*claim
	disks   []volume.Disk
	drivers []driverUse
	// faulty is a claim that keeps the pod off every node, and single one that no two pods may have. Either may be nil.
	faulty, single *claim
	// stocked is set if each pod draws on free volumes or on capacity, and coupled if one pod can take from the next in any way but on its own node.
	stocked, coupled bool
}

// objection is why volumes let a node take no more pods. It is about a claim, a driver or a disk.
type objection struct {
	rule   Rule
	claim  *claim
	driver *driverUse
	disk   string
}

// mountsOf returns nil for a pod with no volumes.
func (c *Cluster) mountsOf(pod shape.Pod) *mounts {
	if !pod.HasVolumes() {
		return nil
	}
	m := &mounts{cluster: c, disks: pod.Disks}
	for i, name := range pod.ClaimNames() {
		// A pod can mount a claim twice.
		if name.Name == "" || !slices.ContainsFunc(m.claims, func(k *claim) bool { return k.Name == name.Name }) {
			m.add(c.resolve(pod.Namespace, pod.Mounts[i], name))
		}
		c.Spend(len(m.claims) / 8)
	}
	for _, disk := range pod.Disks {
		m.use(diskAttachment(disk), false, func() string { return disk.ID })
	}
	slices.SortStableFunc(m.waiting, func(a, b *claim) int { return cmp.Compare(a.request.Bytes, b.request.Bytes) })
	return m
}

func (m *mounts) add(k *claim) {
	c := m.cluster
	if k.modes&volume.ReadWriteOncePod != 0 && k.Name != "" && k.fault == "" {
		if !k.own {
			m.single, m.coupled = k, true
		} else if c.inUse(k.Named) {
			k.refuse(VolumeInUse, inUse)
		}
	}
	m.claims = append(m.claims, k)
	if k.fault != "" {
		m.faulty = cmp.Or(m.faulty, k)
		return
	}
	m.use(k.attachment, k.own, k.String)
	if k.request != nil {
		m.waiting = append(m.waiting, k)
		m.stocked = m.stocked || k.own && (k.tracked || len(c.stock().of(k.request.Class).volumes.all) > 0)
		m.coupled = m.coupled || m.stocked || !k.own || k.immediate || k.node != ""
	}
}

// key is the same for pods whose volumes ask the same of every node.
func (m *mounts) key() string {
	if m == nil {
		return ""
	}
	keys := make([]string, len(m.claims))
	for i, k := range m.claims {
		keys[i] = k.key()
	}
	return strings.Join(keys, "\x01")
}

// where returns the reach of a claim's volume, as far as that is settled.
func (m *mounts) where(k *claim) *reach {
	if k.request != nil && !k.own {
		return cmp.Or(m.cluster.storage.pins[k.Named], k.reach)
	}
	return k.reach
}

// refuses returns what keeps the pod off a node with some labels, whatever runs there.
func (m *mounts) refuses(labels map[string]string) objection {
	if m.faulty != nil {
		return objection{rule: m.faulty.broken, claim: m.faulty}
	}
	m.cluster.Spend(len(m.claims))
	for _, k := range m.claims {
		if !m.where(k).includes(labels) || !inZones(k.zones, labels) {
			return objection{rule: VolumeAffinity, claim: k}
		}
	}
	return objection{}
}

// room returns how many pods, up to most, the volumes let a node take. If that is fewer, it says what stops the next.
func (m *mounts) room(n *Node, most int64) (int64, objection) {
	c := m.cluster
	stop := m.refuses(n.site())
	if stop.rule != "" {
		return 0, stop
	}
	limit := func(pods int64, o objection) {
		if pods < most {
			most, stop = pods, o
		}
	}
	if m.single != nil && c.inUse(m.single.Named) {
		return 0, objection{rule: VolumeInUse, claim: m.single}
	} else if m.single != nil {
		limit(1, objection{rule: VolumeInUse, claim: m.single})
	}
	for _, disk := range m.disks {
		if c.conflicts(disk, n) {
			return 0, objection{rule: VolumeInUse, disk: disk.ID}
		} else if disk.Exclusive {
			limit(1, objection{rule: VolumeInUse, disk: disk.ID})
		}
	}
	if len(m.waiting) > 0 {
		pods, draws, o := m.serve(n, most)
		giveBack(draws)
		limit(pods, o)
	}
	for i := 0; i < len(m.drivers) && most > 0; i++ {
		pods, rule := m.drivers[i].room(c, n)
		limit(pods, objection{rule: rule, driver: &m.drivers[i]})
	}
	return most, stop
}

// conflicts reports whether a pod on a node has a disk in a way that keeps another from it.
func (c *Cluster) conflicts(disk volume.Disk, n *Node) bool {
	return n.volumes != nil && slices.ContainsFunc(n.volumes.users, func(u user) bool {
		c.Spend(1 + len(u.Disks))
		return u.count > 0 && slices.ContainsFunc(u.Disks, func(other volume.Disk) bool { return other.ID == disk.ID && (other.Exclusive || disk.Exclusive) })
	})
}

// narrowest returns the claim whose volume the fewest real nodes can reach, or nil if none has a reach.
func (m *mounts) narrowest() (found *claim) {
	for _, k := range m.claims {
		if r := m.where(k); r != nil && (found == nil || len(r.nodes()) < len(m.where(found).nodes())) {
			found = k
		}
	}
	return found
}

// reachable returns the nodes that a probe's node rules select and that can reach one of its volumes.
func (p *Probe) reachable(r *reach) (nodes []*Node) {
	c := p.cluster
	// A zone holds far more nodes than a pool, so the shorter list is the one to go through. Both are in order of index.
	if members := r.nodes(); len(members) > fewNodes && 8*len(p.selected()) < len(members) {
		nodes = slices.DeleteFunc(slices.Clone(p.selected()), func(n *Node) bool { return !r.lists(n) })
	} else {
		for _, n := range members {
			if !c.Exhausted() && p.rules.on(n)&wrongLabels == 0 {
				nodes = append(nodes, n)
			}
		}
	}
	c.Spend(1 + len(r.members)/4)
	for _, n := range c.nodes[c.settled:] {
		if r.includes(n.site()) && p.rules.on(n)&wrongLabels == 0 {
			nodes = append(nodes, n)
		}
	}
	return nodes
}
