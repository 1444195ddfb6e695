package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/volume"
)

var noDrivers = new([]model.NodeDriver)

// driverOn returns a CSI driver as it runs on a node, or nil. A new node has those of the member that it copies.
func (c *Cluster) driverOn(n *Node, name string) *model.NodeDriver {
	v := n.storage()
	if v.drivers == nil {
		c.Spend(lookUpSteps)
		v.drivers = noDrivers
		if known := c.storage.CSINodes.Get("", cmp.Or(n.Copies, n.Name)); known != nil {
			v.drivers = known.Drivers
		} else if n.trial && n.Copies == "" {
			v.drivers = c.typicalDrivers()
		}
	}
	if i := slices.IndexFunc(*v.drivers, func(d model.NodeDriver) bool { return d.Name == name }); i >= 0 {
		return &(*v.drivers)[i]
	}
	return nil
}

// typicalDrivers stands in for those of a pool with no member: every driver in the cluster, at its lowest limit.
func (c *Cluster) typicalDrivers() *[]model.NodeDriver {
	s := &c.storage
	if s.typical != nil {
		return s.typical
	}
	var drivers []model.NodeDriver
	for node := range s.CSINodes.All() {
		c.Spend(1)
		for _, d := range *node.Drivers {
			if i := slices.IndexFunc(drivers, func(other model.NodeDriver) bool { return other.Name == d.Name }); i >= 0 {
				drivers[i].Limit = min(drivers[i].Limit, d.Limit)
			} else {
				drivers = append(drivers, d)
			}
		}
	}
	s.typical = &drivers
	return s.typical
}

// driverUse is what a pod asks of one driver.
type driverUse struct {
	name     string
	required bool
	// own counts the volumes that each pod adds. Those in shared count once on a node.
	own    int64
	shared []attachment
	// subject names one of them for a message.
	subject string
}

func (m *mounts) use(a attachment, own bool, subject func() string) {
	if a.driver == "" {
		return
	}
	i := slices.IndexFunc(m.drivers, func(d driverUse) bool { return d.name == a.driver })
	if i < 0 {
		driver := m.cluster.storage.CSIDrivers.Get("", a.driver)
		required := driver != nil && driver.Required && !m.cluster.storage.unread.Lacks("", model.InputCSINodes)
		i, m.drivers = len(m.drivers), append(m.drivers, driverUse{name: a.driver, required: required, subject: subject()})
	}
	m.cluster.Spend(len(m.drivers) + len(m.drivers[i].shared)/8)
	if d := &m.drivers[i]; own {
		d.own++
	} else if !slices.Contains(d.shared, a) {
		d.shared = append(d.shared, a)
	}
}

// room returns for how many pods a node can attach the volumes, and the rule that stops the next.
func (d *driverUse) room(c *Cluster, n *Node) (int64, Rule) {
	driver := c.driverOn(n, d.name)
	switch {
	case driver == nil && d.required:
		return 0, VolumeDriver
	case driver == nil || driver.Limit == model.NoAttachLimit:
		return unlimited, ""
	}
	free, added := int64(driver.Limit)-c.attachedTo(n, d.name), d.own
	for _, a := range d.shared {
		if n.volumes.find(a) < 0 {
			free, added = free-1, added+1
		}
	}
	c.Spend(len(d.shared))
	switch {
	case added == 0: // The scheduler does not look at the limit then.
		return unlimited, ""
	case free < 0:
		return 0, AttachLimit
	case d.own == 0:
		return unlimited, ""
	default:
		return free / d.own, AttachLimit
	}
}

// madeAt returns the reach of a volume that is made for a pod on a node: the nodes that agree with it in the driver's topology keys.
func (c *Cluster) madeAt(k *claim, n *Node) volume.Reach {
	c.Spend(lookUpSteps)
	if driver := c.driverOn(n, k.class.Driver); driver != nil {
		return volume.Around(n.site(), driver.Keys)
	}
	var keys []string
	for _, term := range k.class.Allowed.Terms() {
		for _, r := range term.MatchExpressions {
			keys = append(keys, r.Key)
		}
	}
	// With no node to go by, or for many to write to, a provisioner can only make a volume on the network. Another may be a node's own disk.
	if len(keys) == 0 && !k.immediate && k.modes&(volume.ReadWriteMany|volume.ReadOnlyMany) == 0 {
		c.storage.guessed = true
		if !c.storage.hopeful {
			keys = []string{corev1.LabelHostname}
		}
	}
	return volume.Around(n.site(), keys)
}
