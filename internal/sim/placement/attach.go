package placement

import (
	"hash/maphash"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/model/volume"
)

// attachment is a volume as it counts against a node's limit. It has no driver if it counts against none.
type attachment struct {
	driver string
	// id tells a driver's volumes apart. It is 0 where each pod has one of its own.
	id uint64
}

var seed = maphash.MakeSeed()

func attachmentOf(v *model.Volume) attachment {
	if v.Handle == 0 {
		return attachment{v.Driver, maphash.String(seed, v.Name)}
	}
	return attachment{v.Driver, v.Handle}
}

func unboundAttachment(driver string, claim model.Named) attachment {
	return attachment{driver, maphash.Comparable(seed, claim)}
}

func diskAttachment(disk volume.Disk) attachment {
	return attachment{disk.Driver, maphash.String(seed, disk.ID)}
}

// nodeStorage is what a node has to do with volumes.
type nodeStorage struct {
	// users holds its pods that have volumes. One that a Try has taken off stays, with a count of 0.
	users []user
	// drivers is nil until it is needed, and attached holds only once counted is set.
	drivers  *[]model.NodeDriver
	attached []attached
	counted  bool
	// labels and disks are a new node's: its site, and its own copies of the capacity of the member that it copies.
	labels map[string]string
	disks  map[*bin]*bin
}

type user struct {
	*shape.Spec
	claims shape.Claims
	count  int64
}

func (u user) pod() shape.Pod { return shape.Pod{Spec: u.Spec, Claims: u.claims} }

type attached struct {
	attachment
	pods int64
}

func (n *Node) storage() *nodeStorage {
	if n.volumes == nil {
		n.volumes = &nodeStorage{}
	}
	return n.volumes
}

// book notes the volumes of pods that come to a node, or leave it.
func (c *Cluster) book(pod shape.Pod, n *Node, count int64) {
	v := n.storage()
	c.Spend(1 + len(v.users)/8)
	i := slices.IndexFunc(v.users, func(u user) bool { return u.Spec == pod.Spec && u.claims == pod.Claims })
	added := i < 0
	if added {
		i, v.users = len(v.users), append(v.users, user{Spec: pod.Spec, claims: pod.Claims})
	}
	shift := func(count int64) {
		v.users[i].count += count
		c.countUser(pod, count)
		if v.counted {
			c.attach(v, pod, count, nil)
		}
	}
	if c.marks == 0 {
		// Whether a volume lingers on the node depends on which pods are really there.
		v.attached, v.counted = nil, false
		shift(count)
		if v.users[i].count == 0 {
			v.users = slices.Delete(v.users, i, i+1)
		}
		return
	}
	shift(count)
	counted := v.counted
	c.OnUndo(func() {
		shift(-count)
		if added {
			v.users = slices.Delete(v.users, i, i+1)
			// The pod may have hidden a lingering volume from a count made meanwhile.
			v.counted = v.counted && (counted || !c.storage.Attachments.Any(n.Name))
		}
	})
}

// attach adds some pods' volumes to a node's. It notes the names of those that are bound, unless names is nil.
func (c *Cluster) attach(v *nodeStorage, pod shape.Pod, count int64, names sets.Set[string]) {
	for i, claim := range pod.ClaimNames() {
		a, name := c.identify(pod.Namespace, pod.Mounts[i], claim)
		v.add(a, count)
		if names != nil {
			names.Insert(name)
		}
	}
	for _, disk := range pod.Disks {
		v.add(diskAttachment(disk), count)
	}
	c.Spend((len(pod.Mounts) + len(pod.Disks)) * (lookUpSteps + len(v.attached)/8))
}

// identify returns how a bound pod's claim counts, and the name of its volume if it has one.
func (c *Cluster) identify(namespace string, mount shape.Mount, name shape.ClaimName) (a attachment, volumeName string) {
	s, request := &c.storage, mount.Template
	if live := s.Claims.Get(namespace, name.Name); live != nil {
		request, volumeName = live.Request, live.Volume
	}
	if v := s.Volumes.Get("", volumeName); v != nil {
		a = attachmentOf(v)
	} else if request != nil {
		if class := c.classOf(request); class != nil {
			a = unboundAttachment(class.Driver, model.Named{Namespace: namespace, Name: name.Name})
		}
	}
	if name.Anew || name.Name == "" {
		a.id = 0
	}
	return a, volumeName
}

func (v *nodeStorage) add(a attachment, pods int64) {
	if a.driver == "" || pods == 0 {
		return
	}
	i := v.find(a)
	if i < 0 {
		i, v.attached = len(v.attached), append(v.attached, attached{attachment: a})
	}
	if v.attached[i].pods += pods; v.attached[i].pods == 0 {
		v.attached = slices.Delete(v.attached, i, i+1)
	}
}

func (v *nodeStorage) find(a attachment) int {
	return slices.IndexFunc(v.attached, func(other attached) bool { return other.id == a.id && other.driver == a.driver })
}

// attachedTo returns how many of a driver's volumes a node has: its pods', and those that earlier pods have left attached.
func (c *Cluster) attachedTo(n *Node, driver string) (volumes int64) {
	v := n.storage()
	if !v.counted {
		names := sets.New[string]()
		v.attached, v.counted = v.attached[:0], true
		for _, u := range v.users {
			c.attach(v, u.pod(), u.count, names)
		}
		for left := range c.storage.Attachments.In(n.Name) {
			c.Spend(1)
			if names.Has(left.Name) {
				continue
			}
			if lingering := c.storage.Volumes.Get("", left.Name); lingering != nil && lingering.Handle != 0 {
				v.add(attachment{driver: lingering.Driver}, 1)
			}
		}
	}
	c.Spend(len(v.attached) / 8)
	for _, a := range v.attached {
		switch {
		case a.driver != driver:
		case a.id == 0:
			volumes += a.pods
		default:
			volumes++
		}
	}
	return volumes
}

// countUser keeps storage.users in step.
func (c *Cluster) countUser(pod shape.Pod, count int64) {
	users := c.storage.users
	if users == nil {
		return
	}
	for _, claim := range pod.ClaimNames() {
		if key := (model.Named{Namespace: pod.Namespace, Name: claim.Name}); !claim.Anew && claim.Name != "" {
			if users[key] += int32(count); users[key] == 0 {
				delete(users, key)
			}
		}
	}
}

// inUse reports whether a pod on any node has a claim.
func (c *Cluster) inUse(claim model.Named) bool {
	if c.storage.users == nil {
		c.storage.users = map[model.Named]int32{}
		for _, n := range c.nodes {
			if n.volumes != nil {
				c.Spend(len(n.volumes.users))
				for _, u := range n.volumes.users {
					c.countUser(u.pod(), u.count)
				}
			}
		}
	}
	return c.storage.users[claim] > 0
}
