package pool

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/kinds/condition"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/karpenter"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

const sizeKnown = v1alpha1.ConditionSizeKnown

// Bounds says how far a pool can grow, and who grows it. It holds nothing that a pod changes.
type Bounds struct {
	// Size may be nil. Known is the SizeKnown condition.
	Size  *v1alpha1.PoolSize
	Known metav1.Condition
	// MaxIn says where the max is set. It reads on from "in".
	MaxIn string
	// Owner names the autoscaler that holds the pool's bounds, or is empty.
	Owner string
	// OwnerMax and OwnerMaxIn are the autoscaler's, where the spec has a max that is no higher. OwnerMax may be nil.
	OwnerMax   *int32
	OwnerMaxIn string
	// Fixed is set if nothing grows the pool, and Endless if no number of nodes stops it.
	// If neither is, and Size has no max, the ceiling is unknown.
	Fixed, Endless bool
	// Unverified is set if the max is a declared one, and the autoscaler has one too that is not known.
	Unverified bool
	// Groups is empty unless an autoscaler grows the pool by groups.
	Groups []Group

	// Karpenter is nil unless the pool is Karpenter's, and its NodePool was read. The rest is then unset too.
	Karpenter *karpenter.Pool
	// Claims are those whose node is not in service, and Used is what counts against the limits.
	Claims []*karpenter.Claim
	Used   karpenter.Amounts
	// ClaimsUnread is set if there may be claims that could not be read.
	ClaimsUnread []string
}

// MaxDeclared reports whether the max is that of the pool's spec.
func (b *Bounds) MaxDeclared() bool { return b.MaxIn == "spec.maxSize" || b.MaxIn == "spec.replicas" }

// BoundsOf returns a pool's bounds: those of its autoscaler, narrowed by its spec.
func BoundsOf(c *model.Cluster, name string, members []*model.Member, now time.Time) Bounds {
	if fault := c.Pools.Declared(types.NamespacedName{Name: name}).Fault; fault != "" {
		return Bounds{Known: condition.False(sizeKnown, condition.ReasonUnread, fault)}
	}
	b := ownersBounds(c, name, members, now)
	if unread := c.Unread().Among("", model.InputDeclarations); len(unread) > 0 && b.Size == nil {
		return Bounds{Known: condition.Unread(sizeKnown, unread)}
	}
	if spec := c.Pools.Spec(name); spec.MinSize != nil || spec.MaxSize != nil || spec.Replicas != nil {
		b.declare(spec)
	}
	return b
}

// declare lays a spec over an autoscaler's bounds. No spec makes that autoscaler go past its own max.
func (b *Bounds) declare(spec *v1alpha1.NodePoolSpec) {
	size := ptr.Deref(b.Size, v1alpha1.PoolSize{})
	b.Size, size.Min = &size, cmp.Or(spec.Replicas, spec.MinSize, size.Min, new(int32(0)))
	const message = "from the pool's spec, and from its autoscaler where that sets no bound"
	switch declared := cmp.Or(spec.Replicas, spec.MaxSize); {
	case declared == nil && size.Max == nil:
		return
	case declared == nil:
		b.Known = condition.True(sizeKnown, "Declared", message)
	case size.Max != nil && *declared > *size.Max:
		b.Known = condition.True(sizeKnown, "CappedByAutoscaler",
			fmt.Sprintf("the spec asks for up to %d nodes, but the autoscaler stops at %d; raise that in %s", *declared, *size.Max, b.MaxIn))
	default:
		b.Unverified = size.Max == nil && !b.Fixed && !b.Endless
		b.OwnerMax, b.OwnerMaxIn = size.Max, b.MaxIn
		size.Max, b.MaxIn, b.Fixed, b.Endless = declared, "spec.maxSize", false, false
		if spec.Replicas != nil {
			b.MaxIn = "spec.replicas"
		}
		if b.Unverified {
			b.Known = condition.True(sizeKnown, "Declared", "from the pool's spec, though its autoscaler may stop sooner: "+b.Known.Message)
		} else {
			b.Known = condition.True(sizeKnown, "Declared", message)
		}
	}
	if *size.Min > *size.Max {
		size.Min = size.Max
	}
}
