package karpenter

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model/constraint"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/internal/model/resources"
)

// Keys that Karpenter puts on nodes.
const (
	CapacityType   = "karpenter.sh/capacity-type"
	Initialized    = "karpenter.sh/initialized"
	Registered     = "karpenter.sh/registered"
	DisruptedTaint = "karpenter.sh/disrupted"
)

// ProviderDomains holds the domains of the labels by which Karpenter's cloud providers describe an instance type.
var ProviderDomains = []string{
	"karpenter.k8s.aws", "eks.amazonaws.com", "karpenter.azure.com", "kubernetes.azure.com", "karpenter.k8s.gcp", "karpenter.k8s.alibabacloud",
	"karpenter.k8s.oracle", "karpenter.kwok.sh",
}

// The labels that give an instance type's cores, and its memory in MiB.
var (
	CoreLabels = []string{"karpenter.k8s.aws/instance-cpu", "eks.amazonaws.com/instance-cpu", "karpenter.azure.com/sku-cpu",
		"karpenter.k8s.gcp/instance-cpu", "karpenter.kwok.sh/instance-cpu"}
	MemoryLabels = []string{"karpenter.k8s.aws/instance-memory", "eks.amazonaws.com/instance-memory", "karpenter.azure.com/sku-memory"}
)

// AWSCategory is the label that gives an instance type's category on AWS.
const AWSCategory = "karpenter.k8s.aws/instance-category"

const nvidiaGPU corev1.ResourceName = "nvidia.com/gpu"

// PlainCategories are the commonest of AWS's instance categories that have no GPU.
var PlainCategories = []string{"c", "m", "r", "t"}

// OfType reports whether a label follows from a machine's instance type or image.
func OfType(key string) bool {
	domain, name, _ := strings.Cut(key, "/")
	switch {
	case strings.HasSuffix(name, "nodeclass"), key == platform.AKSPool:
		return false
	case domain == "eks.amazonaws.com":
		// The others are those of managed node groups.
		return strings.HasPrefix(name, "instance-") || name == "compute-type"
	}
	return slices.Contains(ProviderDomains, domain) ||
		slices.Contains([]string{corev1.LabelInstanceTypeStable, corev1.LabelArchStable, corev1.LabelOSStable, corev1.LabelWindowsBuild}, constraint.Key(key))
}

// OfPlace reports whether a label follows from where a machine is.
func OfPlace(key string) bool { return strings.HasPrefix(constraint.Key(key), "topology.") }

// WellKnown reports whether a pod may ask for a label that a NodePool does not mention.
func WellKnown(key string) bool {
	return OfType(key) || OfPlace(key) || key == CapacityType || key == Initialized || key == Registered
}

// TooSmall returns a resource of which no machine that meets some requirements has enough for a pod, or "".
func TooSmall(requirements constraint.Set, requests resources.List) corev1.ResourceName {
	most := func(keys []string) int64 {
		least := int64(math.MaxInt32)
		for _, key := range keys {
			least = min(least, requirements[key].Most())
		}
		return max(least, 0)
	}
	switch {
	case requests.CPU > most(CoreLabels)*1000:
		return corev1.ResourceCPU
	case requests.Memory > most(MemoryLabels)<<20:
		return corev1.ResourceMemory
	}
	categories, listed := requirements[AWSCategory].Listed()
	if listed && requests.Of(nvidiaGPU) > 0 && !slices.ContainsFunc(categories, func(c string) bool { return !slices.Contains(PlainCategories, c) }) {
		return nvidiaGPU
	}
	return ""
}
