package placement

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/model/volume"
)

// claim is what one of a pod's claims asks of a node.
type claim struct {
	// Named has no name for a claim that is yet to be made. mount is the pod's name for the volume.
	model.Named
	mount string
	// own is set if each pod has such a claim to itself, and unset if all replicas share this one.
	own bool
	// fault says why no pod with the claim can be scheduled, reading on from its name. It breaks the rule broken.
	fault  string
	broken Rule
	// unread lists the inputs for want of which it asks nothing.
	unread []model.Input
	attachment
	modes volume.Modes

	// reach and zones are those of its volume, if it has one.
	reach *reach
	zones []corev1.TopologySelectorLabelRequirement

	// request is nil unless the claim waits for a volume. Its class is filled in, and class is nil if there is none of that name.
	request  *volume.Request
	selector labels.Selector
	class    *model.StorageClass
	// node is the one that the scheduler has already chosen, or empty.
	node string
	// immediate is set if it gets its volume wherever the driver likes, and tracked if the driver publishes its capacity.
	immediate, tracked bool
}

func (c *claim) String() string {
	if c.Name == "" {
		return "a new claim for volume " + limits.Excerpt(c.mount)
	}
	return "claim " + limits.Excerpt(c.Name)
}

// resolve looks a claim up.
func (c *Cluster) resolve(namespace string, mount shape.Mount, name shape.ClaimName) *claim {
	s := &c.storage
	c.Spend(lookUpSteps)
	k := &claim{Named: model.Named{Namespace: namespace, Name: name.Name}, mount: mount.Name, own: mount.Template != nil || name.Anew}
	live := s.Claims.Get(namespace, name.Name)
	switch {
	case mount.Template != nil && (name.Anew || name.Name == ""):
		k.Name = ""
		c.await(k, *mount.Template, true)
	case s.unread.Lacks(namespace, model.InputClaims):
		k.unread = []model.Input{model.InputClaims}
	case live == nil && mount.Template != nil:
		c.await(k, *mount.Template, true)
	case live == nil:
		k.refuse(VolumeClaim, "does not exist; create it, or correct the pod's claimName")
	case name.Anew:
		k.Name = ""
		c.await(k, *live.Request, true)
	default:
		c.follow(k, live)
	}
	return k
}

func (c *claim) refuse(rule Rule, format string, args ...any) {
	c.broken, c.fault = rule, fmt.Sprintf(format, args...)
}

// follow resolves a claim that exists, or is supposed to.
func (c *Cluster) follow(k *claim, live *model.Claim) {
	s := &c.storage
	k.modes = live.Modes
	switch {
	case live.State == model.ClaimLost:
		k.refuse(VolumeClaim, "has lost its volume; restore the volume, or delete the claim and create it again")
	case live.State == model.ClaimTerminating:
		k.refuse(VolumeClaim, "is being deleted; let that finish, and create it again")
	case live.Volume == "":
		k.node = live.Node
		c.await(k, *live.Request, live.State == model.ClaimSupposed)
	case live.State == model.ClaimUnbound:
		k.refuse(VolumeClaim, "is not yet bound to the volume that it names; see the claim's events")
	case s.unread.Lacks("", model.InputVolumes):
		k.unread = []model.Input{model.InputVolumes}
	default:
		v := s.Volumes.Get("", live.Volume)
		switch {
		case v == nil:
			k.refuse(VolumeClaim, "names a volume that does not exist; restore the volume, or delete the claim and create it again")
		case live.State == model.ClaimSupposed && (v.Offer == nil || v.Reserved != nil && *v.Reserved != k.Named):
			k.refuse(VolumeClaim, "names a volume that is not available; name another")
		default:
			c.tie(k, v)
		}
	}
}

func (c *Cluster) tie(k *claim, v *model.Volume) {
	k.attachment, k.reach, k.zones = attachmentOf(v), c.reachOf(v.Reach), v.Zones
}

// await resolves a claim that has no volume. future is set if it does not exist yet.
func (c *Cluster) await(k *claim, request volume.Request, future bool) {
	s := &c.storage
	k.modes = request.Modes
	if k.unread = []model.Input{model.InputStorageClasses, model.InputVolumes}; s.unread.Lacks("", k.unread...) {
		return
	}
	k.unread, k.class = nil, c.classOf(&request)
	if k.class != nil {
		request.Class = k.class.Name
	}
	if s.shoppers == nil {
		s.shoppers = sets.New[string]()
	}
	s.shoppers.Insert(k.Namespace)
	k.immediate = k.class == nil || !k.class.Waits
	if k.immediate && !future {
		k.refuse(VolumeClaim, "is not bound, and %s; see the claim's events", k.classWords(request.Class))
		return
	}
	if v := c.stock().reserved[k.Named]; v != nil && v.Offer.Holds(&request) && (k.immediate || v.Offer.Class == request.Class) {
		c.tie(k, v)
		return
	}
	k.request, k.selector = &request, request.Selector()
	if k.provisioned() {
		k.attachment = unboundAttachment(k.class.Driver, k.Named)
		driver := s.CSIDrivers.Get("", k.class.Driver)
		k.tracked = driver != nil && driver.TracksCapacity && !k.immediate && request.Bytes > 0
	} else if k.immediate && !slices.ContainsFunc(c.stock().of(request.Class).volumes.all, k.accepts) {
		k.refuse(VolumeClaim, "would find no free volume, and %s", k.classWords(request.Class))
	}
}

func (c *Cluster) classOf(request *volume.Request) *model.StorageClass {
	if request.Classless {
		return c.stock().defaultClass
	}
	return c.storage.StorageClasses.Get("", request.Class)
}

// provisioned reports whether a volume can be made for the claim.
func (c *claim) provisioned() bool { return c.class != nil && c.class.Driver != "" }

// classWords says why a claim's class does not give it a volume on the pod's node.
func (c *claim) classWords(class string) string {
	switch {
	case class == "":
		return "it has no StorageClass; name one, or mark one as the default"
	case c.class == nil:
		return "there is no StorageClass " + limits.Excerpt(class) + "; create it, or name another"
	case c.class.Driver == "":
		return "StorageClass " + class + " makes none; add a PersistentVolume"
	default:
		return "StorageClass " + class + " binds a claim before its pod is scheduled"
	}
}

// key is the same for claims that ask the same of every node.
func (c *claim) key() string {
	var name, where string
	// Which volume it is matters only if others may have it attached, or are to share the one that it gets.
	if c.fault != "" || !c.own && (c.request != nil || c.modes&(volume.ReadWriteMany|volume.ReadOnlyMany) != 0) {
		name = c.Name
	}
	if c.reach != nil {
		where = string(c.reach.Reach)
	}
	key := name + "\x00" + c.driver + "\x00" + where
	if c.request != nil || c.zones != nil {
		key += fmt.Sprint(c.zones, c.node, *cmp.Or(c.request, &volume.Request{}))
	}
	return key
}
