// Package expander chooses which pool grows when several could take the pending pods.
package expander

import (
	"fmt"
	"hash/maphash"
	"maps"
	"math"
	"slices"
	"strings"
)

// Option is what one pool would do.
type Option struct {
	Pool     string
	Priority int32
	// Nodes new nodes would take Pods pending pods.
	Nodes, Pods int64
	// Waste is the fraction of the new nodes' CPU capacity that those pods leave unused, plus that of their memory.
	Waste float64
	// Price is that of one node, or nil.
	Price *float64
}

// Expander narrows down options.
type Expander interface {
	// Best returns the options that are equally good, and at least one. It must give the same answer to the same question.
	Best(options []Option) []Option
}

// Lowest is an Expander that keeps the options with the lowest cost.
type Lowest func(Option) float64

// Best implements Expander.
func (cost Lowest) Best(options []Option) []Option {
	lowest := math.Inf(1)
	for _, option := range options {
		lowest = min(lowest, cost(option))
	}
	return slices.DeleteFunc(slices.Clone(options), func(o Option) bool { return cost(o) > lowest })
}

// seed makes "random" differ between processes, but not from one plan to the next.
var seed = maphash.MakeSeed()

var registry = map[string]Expander{
	"least-waste": Lowest(func(o Option) float64 { return o.Waste }),
	"most-pods":   Lowest(func(o Option) float64 { return -float64(o.Pods) }),
	"least-nodes": Lowest(func(o Option) float64 { return float64(o.Nodes) }),
	"priority":    Lowest(func(o Option) float64 { return -float64(o.Priority) }),
	"random":      Lowest(func(o Option) float64 { return float64(maphash.String(seed, fmt.Sprint(o.Pool, o.Nodes, o.Pods))) }),
	"price": Lowest(func(o Option) float64 {
		if o.Price == nil {
			return math.Inf(1)
		}
		return *o.Price * float64(o.Nodes) / float64(o.Pods)
	}),
}

// Register adds an expander for --expander to name. Call it from an init function.
func Register(name string, expander Expander) {
	if registry[name] != nil {
		panic("expander " + name + " is registered twice")
	}
	registry[name] = expander
}

// Names returns the names of all expanders, sorted.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }

// Chain is a list of expanders, in which each breaks the ties of those before it.
type Chain []Expander

// NewChain looks expanders up by name.
func NewChain(names []string) (Chain, error) {
	var chain Chain
	seen := map[string]bool{}
	for _, name := range names {
		name = strings.TrimSpace(name)
		switch {
		case registry[name] == nil:
			return nil, fmt.Errorf("there is no expander %q: the known ones are %s", name, strings.Join(Names(), ", "))
		case seen[name]:
			return nil, fmt.Errorf("%s is named twice: keep one", name)
		}
		chain, seen[name] = append(chain, registry[name]), true
	}
	return chain, nil
}

// Choose returns the best of at least one option. A tie that is left goes to the pool whose name sorts first.
func (c Chain) Choose(options []Option) Option {
	for _, expander := range c {
		options = expander.Best(options)
	}
	return slices.MinFunc(options, func(a, b Option) int { return strings.Compare(a.Pool, b.Pool) })
}
