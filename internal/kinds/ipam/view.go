package ipam

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/cidr"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// View is the cluster with its ranges resolved. It lasts until the model changes.
type View struct {
	*model.Cluster
	// pods is the cluster's own range.
	pods, services []netip.Prefix
	// declared is in order of precedence.
	declared []Part
}

// Part is one family of one range.
type Part struct {
	cidr.Range
	Name string
	// Pools is empty if it serves every pool.
	Pools []string
	// Closed is set while the range is being deleted.
	Closed bool
}

// Serves reports whether a pool's nodes may get their blocks here.
func (p Part) Serves(pool string) bool {
	return !p.Closed && (len(p.Pools) == 0 || slices.Contains(p.Pools, pool))
}

// PartsOf returns the families of a declared range, IPv4 first. It leaves out one that is not valid.
func PartsOf(r *v1alpha1.IPAMRange) []Part {
	var parts []Part
	for _, family := range []*v1alpha1.FamilySpec{r.Spec.IPv4, r.Spec.IPv6} {
		if family == nil {
			continue
		}
		prefix, parseErr := cidr.Parse(family.CIDR)
		if divided, err := cidr.Divide(prefix, family.NodeMaskSize); parseErr == nil && err == nil {
			parts = append(parts, Part{divided, r.Name, r.Spec.Pools, r.DeletionTimestamp != nil})
		}
	}
	return parts
}

// NewView resolves the cluster's ranges.
func NewView(c *model.Cluster) View {
	source, _ := podSource(c)
	v := View{Cluster: c, pods: source.Pods, services: serviceRanges(c)}
	for _, name := range c.Network.DeclaredRanges() {
		if declaration := c.Network.DeclaredRange(types.NamespacedName{Name: name}).Value; declaration != nil {
			v.declared = append(v.declared, PartsOf(&declaration.Object)...)
		}
	}
	slices.SortStableFunc(v.declared, func(a, b Part) int { return cmp.Compare(min(len(b.Pools), 1), min(len(a.Pools), 1)) })
	return v
}

// own returns the families of the cluster's own range, where it was read, and what was wrong with the sources passed over.
func (v View) own() (parts []Part, from string, faults []string) {
	source, faults := podSource(v.Cluster)
	ranges, err := cut(v.Cluster, source)
	if err != nil {
		faults = append(faults, fmt.Sprintf("the range from %s cannot be used: %v", source.Source, err))
	}
	for _, r := range ranges {
		parts = append(parts, Part{Range: r, Name: v1alpha1.DefaultRange})
	}
	return parts, source.Source, faults
}

// Prefixes returns the addresses of the cluster's own range, and those of the declared ones.
func (v View) Prefixes() (own, declared []netip.Prefix) {
	for _, part := range v.declared {
		declared = append(declared, part.Prefix)
	}
	return slices.Clone(v.pods), declared
}

// Sources returns, for each family that a node needs and in the order of its podCIDRs, the parts that blocks come from, best first.
func (v View) Sources() [][]Part {
	own, _, _ := v.own()
	if v.Settings().Network.IPv6First {
		slices.Reverse(own)
	}
	sources := make([][]Part, len(own))
	for i, last := range own {
		for _, part := range v.declared {
			if v.Network.Allocator().On && part.family() == last.family() {
				sources[i] = append(sources[i], part)
			}
		}
		sources[i] = append(sources[i], last)
	}
	return sources
}

func (p Part) family() corev1.IPFamily { return cidr.Family(p.Prefix) }

// InTheWay returns a node's range or a service range that overlaps a block, or an invalid prefix if the block is free.
func (v View) InTheWay(block netip.Prefix) netip.Prefix {
	if i := slices.IndexFunc(v.services, block.Overlaps); i >= 0 {
		return v.services[i]
	}
	if held := v.Network.Overlapping(block); len(held) > 0 {
		return held[0].Prefix
	}
	return netip.Prefix{}
}

// rangeOf returns the name of the range that holds a block, or "".
func (v View) rangeOf(block netip.Prefix) string {
	if i := slices.IndexFunc(v.declared, func(p Part) bool { return cidr.Contains(p.Prefix, block) }); i >= 0 {
		return v.declared[i].Name
	}
	if slices.ContainsFunc(v.pods, func(outer netip.Prefix) bool { return cidr.Contains(outer, block) }) {
		return v1alpha1.DefaultRange
	}
	return ""
}

// Overlap returns the name and addresses of a range, other than the part's own, that overlaps it. The name is empty if none does.
func (v View) Overlap(part Part) (string, netip.Prefix) {
	if i := slices.IndexFunc(v.pods, part.Prefix.Overlaps); i >= 0 {
		return v1alpha1.DefaultRange, v.pods[i]
	}
	for _, other := range v.declared {
		if other.Name != part.Name && other.Prefix.Overlaps(part.Prefix) {
			return other.Name, other.Prefix
		}
	}
	return "", netip.Prefix{}
}

// Holders returns the nodes that hold a part's blocks, sorted.
func (v View) Holders(part Part) []string { return slices.Compact(v.sharers("", part.Prefix)) }
