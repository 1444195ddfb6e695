package autoscaler

import (
	"path"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model/platform"
)

// The status names a group by its cloud ID and lists no nodes, so the two sides
// are joined through clues: a node gives some, and a group's name gives some.
// A clue is always a whole name in its platform's pattern, never a substring.

// Clue ties nodes to groups.
type Clue struct{ key, value string }

const (
	exactName = "name"
	gkeStem   = "gke-stem"
)

var groupPatterns = []struct {
	key     string
	pattern *regexp.Regexp
}{
	{platform.EKSGroup, regexp.MustCompile(`^eks-(.+)-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)},
	{platform.EksctlGroup, regexp.MustCompile(`^eksctl-.+?-nodegroup-(.+)-NodeGroup-[0-9A-Za-z]+$`)},
	{platform.AKSPool, regexp.MustCompile(`^aks-([a-z][a-z0-9]*)-\d+-vmss$`)},
	{platform.AKSLegacyPool, regexp.MustCompile(`^aks-([a-z][a-z0-9]*)-\d+-vmss$`)},
	{platform.KopsGroup, regexp.MustCompile(`^([^./]+)\.[^/]+$`)},
	{platform.GardenerPool, regexp.MustCompile(`^(?:[^./]+\.)?shoot--.+?--[^-]+-(.+)-z\d+$`)},
	{platform.ClusterAPIOwnerName, regexp.MustCompile(`^Machine(?:Deployment|Set|Pool)/(?:[^/]+)/([^/]+)$`)},
	{gkeStem, regexp.MustCompile(`/instanceGroups/(.+)-[0-9a-z]+-grp$`)},
}

// GKE names a node as it names the group, with a random ending in place of "grp".
var gkeNode = regexp.MustCompile(`^(gke-.+)-[0-9a-z]{8}-[0-9a-z]{4}$`)

// NodeClues returns the clues that a node gives about its group.
func NodeClues(name, pool string, source *platform.Source, labels, annotations map[string]string) []Clue {
	var clues []Clue
	add := func(key, value string) {
		if value != "" {
			clues = append(clues, Clue{key, value})
		}
	}
	add(exactName, labels[platform.DigitalOceanPoolID])
	add(exactName, labels[platform.ScalewayPoolID])
	add(exactName, labels[platform.HetznerGroup])
	add(exactName, annotations[platform.OKEPoolID])
	for _, key := range []string{platform.EKSGroup, platform.EksctlGroup, platform.AKSPool, platform.AKSLegacyPool,
		platform.KopsGroup, platform.GardenerPool} {
		add(key, labels[key])
	}
	if stem := gkeNode.FindStringSubmatch(name); stem != nil {
		add(gkeStem, stem[1])
	} else {
		add(platform.GKEPool, labels[platform.GKEPool])
	}
	if source != nil && (source.Platform == platform.ClusterAPI || source.Platform == platform.OpenShift) {
		add(platform.ClusterAPIOwnerName, pool)
	}
	return clues
}

// Match assigns groups to pools, given the clues from each pool's nodes and the
// operator's own mapping from group to pool. A group that fits several pools
// goes to none, and those pools are returned as ambiguous.
func Match(groups []Group, clues map[Clue]sets.Set[string], explicit map[string]string) (byPool map[string][]Group, ambiguous sets.Set[string]) {
	byPool, ambiguous = map[string][]Group{}, sets.New[string]()
	for _, group := range groups {
		pools := poolsOf(group, groups, clues)
		for _, name := range []string{path.Base(group.Name), group.Name} {
			if pool, ok := explicit[name]; ok {
				pools = sets.New(pool)
			}
		}
		if len(pools) > 1 {
			ambiguous = ambiguous.Union(pools)
		} else if pool, ok := pools.PopAny(); ok {
			byPool[pool] = append(byPool[pool], group)
		}
	}
	return byPool, ambiguous
}

// PoolClue is the clue that a pool's own name gives: a group of exactly that name is its.
func PoolClue(pool string) Clue { return Clue{exactName, pool} }

// EmptyPoolClues stands in for the nodes of a pool that has none: its name could be in any platform's pattern.
func EmptyPoolClues(pool string) []Clue {
	clues := []Clue{PoolClue(pool), {platform.GKEPool, pool}}
	for _, p := range groupPatterns {
		clues = append(clues, Clue{p.key, pool})
	}
	return clues
}

func poolsOf(group Group, all []Group, clues map[Clue]sets.Set[string]) sets.Set[string] {
	pools := clues[Clue{exactName, group.Name}].Clone()
	for _, p := range groupPatterns {
		if match := p.pattern.FindStringSubmatch(group.Name); match != nil {
			pools = pools.Union(clues[Clue{p.key, match[1]}])
			if p.key == gkeStem && len(pools) == 0 {
				pools = gkePoolsBySuffix(match[1], all, clues)
			}
		}
	}
	return pools
}

// gkePoolsBySuffix serves nodes that are not named after their group. The stem
// is gke-CLUSTER-POOL, and either part may hold dashes, so it takes the longest
// pool name that leaves a cluster part common to all groups.
func gkePoolsBySuffix(stem string, all []Group, clues map[Clue]sets.Set[string]) sets.Set[string] {
	for i := range stem {
		if stem[i] != '-' {
			continue
		}
		for _, other := range all {
			if !strings.HasPrefix(path.Base(other.Name), stem[:i+1]) {
				return nil
			}
		}
		if pools := clues[Clue{platform.GKEPool, stem[i+1:]}]; len(pools) > 0 {
			return pools.Clone()
		}
	}
	return nil
}

// Implied returns the pool that a group's nodes would be in, going by its name alone, and the label that would say so.
// The label is empty if the name does not tell, and the pool is then only named after the group.
func Implied(group string) (pool, label string) {
	for _, p := range groupPatterns {
		switch match := p.pattern.FindStringSubmatch(group); {
		case match == nil:
		case p.key == gkeStem, p.key == platform.ClusterAPIOwnerName, p.key == platform.KopsGroup:
			return match[1], ""
		default:
			return match[1], p.key
		}
	}
	return path.Base(group), ""
}

var gceZone = regexp.MustCompile(`/zones/([^/]+)/instanceGroups/`)

// Zone returns the zone that a group's name tells, or "". zones holds those that its pool's nodes are in.
func Zone(group string, zones []string) string {
	if match := gceZone.FindStringSubmatch(group); match != nil {
		return match[1]
	}
	words := func(name string) string {
		return "-" + strings.NewReplacer("/", "-", ".", "-", "_", "-").Replace(name) + "-"
	}
	for _, zone := range zones {
		// A zone such as "1" could be any part of a name.
		if strings.Contains(zone, "-") && strings.Contains(words(group), words(zone)) {
			return zone
		}
	}
	return ""
}

// NamedAfter reports whether a node's name starts with its group's.
func NamedAfter(node, group string) bool {
	// Gardener puts a namespace and a dot before the group's name.
	rest, found := strings.CutPrefix(node, group[strings.LastIndexAny(group, "./")+1:])
	return found && strings.HasPrefix(rest, "-")
}
