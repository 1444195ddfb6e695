// Package limits holds the one table of limits on what Headroom takes in. docs/limits.md repeats it, and a test compares the two.
package limits

// Limit is the most of something that Headroom accepts.
type Limit struct {
	// Of names what is counted, as a plural: "schedules in a ScaleIntent".
	Of  string
	Max int
}

// All lists every limit, in the order of the manual.
var All []Limit

func limit(most int, of string) Limit {
	All = append(All, Limit{Of: of, Max: most})
	return All[len(All)-1]
}

// The limits on a pod or a pod template.
var (
	AffinityTerms     = limit(64, "required pod affinity and anti-affinity terms in a pod")
	SpreadConstraints = limit(32, "topology spread constraints in a pod")
	PodBytes          = limit(128<<10, "bytes of scheduling rules and resources in a pod")
)

// The limits on a quantity.
var (
	QuantityDigits   = limit(64, "digits in a quantity")
	QuantityExponent = limit(30, "powers of ten, up or down, in a quantity's exponent")
)

// The limits on what is stored.
var (
	NamespaceDeclarations     = limit(1_000, "declarations in one namespace")
	NamespaceDeclarationBytes = limit(4<<20, "bytes of declarations in one namespace")
	Declarations              = limit(10_000, "declarations of one kind")
	DeclarationsBytes         = limit(32<<20, "bytes of declarations of one kind")
)

// The limits on simulations. A step is about one look at one node.
var (
	FitSteps       = limit(20_000_000, "steps for one workload's fit")
	NamespaceSteps = limit(40_000_000, "steps for one namespace's share of the pools' plan")
)
