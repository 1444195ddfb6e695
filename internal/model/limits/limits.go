// Package limits holds the one table of limits on what Headroom takes in. docs/limits.md repeats it, and a test compares the two.
package limits

import "fmt"

// Limit is the most of something that Headroom accepts.
type Limit struct {
	// Of names what is counted, as a plural: "schedules in a ScaleIntent".
	Of  string
	Max int
}

// String words the limit for a message: "the limit is 32 schedules in a ScaleIntent".
func (l Limit) String() string { return fmt.Sprintf("the limit is %d %s", l.Max, l.Of) }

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
	PodResourceNames  = limit(64, "kinds of resource, beside CPU and memory, in a pod")
	PodBytes          = limit(128<<10, "bytes of scheduling rules and resources in a pod")
)

// The limits on a FitReview, beside those on a pod.
var (
	ReviewWorkloads      = limit(MaxReviewWorkloads, "workloads in a FitReview")
	ReviewReplicas       = limit(MaxReviewReplicas, "replicas in a FitReview")
	Containers           = limit(25_000, "containers in a FitReview's pod")
	Tolerations          = limit(50_000, "tolerations in a FitReview's pod")
	SelectorRequirements = limit(1_000, "requirements in a FitReview's selector")
	SelectorValues       = limit(10_000, "values in a FitReview's selector")
	ReviewObjects        = limit(2_000, "objects in a FitReview")
	ReviewObjectBytes    = limit(8<<20, "bytes of memory for a FitReview's objects, once decoded")
	ReviewLimitRanges    = limit(100, "items and amounts in a FitReview's LimitRanges for one namespace")
	ReviewQuotas         = limit(500, "amounts and scopes in a FitReview's quotas for one namespace")
)

// The limits on a CapacityReview, beside those on a FitReview.
var (
	WhatIfItems    = limit(1_000, "sets of nodes, pools, events or namespaces in a CapacityReview")
	WhatIfReplicas = limit(2_000_000, "replicas that grow or wait in a CapacityReview, over all its cases")
)

// The limits that package validation or records also gives out as constants.
const (
	MaxReviewWorkloads = 5_000
	MaxReviewReplicas  = 500_000
	MaxRecordBytes     = 512 << 10
)

// The limits on a ScaleIntent and a NodePool.
var (
	Schedules       = limit(32, "schedules in a ScaleIntent")
	AnnotationBytes = limit(16<<10, "bytes in an hpa-scale annotation")
	NameBytes       = limit(253, "bytes in a workload's name, kind or API version")
	SparePods       = limit(10_000, "spare pods in a pool")
	// PoolAnnotationBytes leaves room on a node for Headroom's record, which repeats the values.
	PoolAnnotationBytes = limit(32<<10, "bytes of annotations that a pool sets")
)

// The limits on ScaleEvents.
var (
	NamespaceEvents    = limit(50, "ScaleEvents in one namespace")
	EventSelectorTerms = limit(100, "labels and values in a ScaleEvent's selector")
	EventPercent       = limit(100_000, "percent in a ScaleEvent's bound")
	EventListed        = limit(200, "workloads listed in a ScaleEvent's status")
	EventSteps         = limit(200_000_000, "steps for one ScaleEvent's verdict")
)

// The limits on PoolSets.
var (
	NamespacePoolSets = limit(100, "PoolSets in one namespace")
	SetPools          = limit(1_000, "pools in a PoolSet")
	PoolOverrides     = limit(1_000, "overrides in a PoolSet")
	PoolSelectorTerms = limit(100, "labels and values in a PoolSet's selector")
	PoolPatchBytes    = limit(16<<10, "bytes in an override's patch")
	PoolSetSteps      = limit(200_000_000, "steps for one PoolSet's verdict")
)

// The limits on a StaticPodSet.
var (
	// StaticPodBytes fits, as base64, in one variable of a worker's environment.
	StaticPodBytes = limit(64<<10, "bytes in a static pod's file")
	UpgradeListed  = limit(200, "nodes listed in a StaticPodSet's status")
)

// The limits on a quantity.
var (
	QuantityDigits   = limit(64, "digits in a quantity")
	QuantityExponent = limit(30, "powers of ten, up or down, in a quantity's exponent")
	// StoredQuantity is for what was stored before there were the other two. Past it, arithmetic gets slow.
	StoredQuantity = limit(1_000, "digits, or powers of ten, in a quantity that is already stored")
)

// The limits on what is stored.
var (
	// RecordBytes is half of what a ConfigMap can hold.
	RecordBytes               = limit(MaxRecordBytes, "bytes of JSON in one declaration")
	NamespaceDeclarations     = limit(1_000, "declarations in one namespace")
	NamespaceDeclarationBytes = limit(12<<20, "bytes of declarations in one namespace")
	Declarations              = limit(10_000, "declarations of one kind")
	DeclarationsBytes         = limit(48<<20, "bytes of declarations of one kind")
)

// The limits on simulations. A step is about one look at one node.
var (
	FitSteps       = limit(10_000_000, "steps for one workload's fit")
	NamespaceSteps = limit(30_000_000, "steps for one namespace's share of the pools' plan")
)

// The limits on one request.
var (
	BodyBytes       = limit(3<<20, "bytes in a request's body, with YAML aliases written out")
	DecodedBytes    = limit(32<<20, "bytes of memory for a request's body, once decoded")
	MetadataItems   = limit(1_000, "owner references, finalizers, field managers or conditions in a request")
	PatchOperations = limit(1_000, "operations in a JSON patch")
	Faults          = limit(20, "faults named in one refusal")
)

// The limits on one caller: a user, or all the service accounts of a namespace.
var (
	CallerRequests   = limit(50, "requests at once from one caller")
	CallerBytes      = limit(64<<20, "bytes of memory for one caller's requests and unread lists")
	CallerWatches    = limit(1_000, "watches by one caller")
	CallerWatchBytes = limit(128<<20, "bytes of memory for one caller's watches")
)
