package cli

import (
	"regexp"
	"slices"

	"github.com/headroom-dev/headroom/internal/source/chart"
)

// The kinds of doubt that the gate treats specially.
const (
	growthDoubts   = "growth"
	podRangeDoubts = "pod-ranges"
	otherDoubts    = "other"
)

// doubtKinds sorts the entries of notChecked, by their words, under the names that --allow-unknown takes. The first match wins.
// The names are a promise to users' pipelines: add to them, and change none.
var doubtKinds = []struct {
	name  string
	words *regexp.Regexp
}{
	{"custom-kinds", regexp.MustCompile(`^` + chart.UnjudgedMark)},
	{"limits", regexp.MustCompile(`past the limit`)},
	{"workload", regexp.MustCompile(`^the workload's pods`)},
	{"other-namespaces", regexp.MustCompile(`^affinity to pods in other namespaces`)},
	{"order", regexp.MustCompile(`^the order of placement`)},
	{"preemption", regexp.MustCompile(`^preemption`)},
	{"scheduler", regexp.MustCompile(`^(another scheduler|scheduling gates|a fixed nodeName)`)},
	{"autoscalers", regexp.MustCompile(`^(HorizontalPodAutoscalers|Headroom's declarations) \(`)},
	{"quotas", regexp.MustCompile(`^(ResourceQuotas|LimitRanges) \(`)},
	{"cluster", regexp.MustCompile(`^(Nodes|Pods|Deployments|StatefulSets) \(`)},
	{"admission", regexp.MustCompile(`(?i)^(Namespaces|RuntimeClasses|PriorityClasses) \(|^Pod Security|webhook|admission|defaultTolerations`)},
	{podRangeDoubts, regexp.MustCompile(`pod range|^(Calico|Cilium|ServiceCIDRs|kubeadm|kube-proxy)`)},
	{growthDoubts, regexp.MustCompile(`(?i)\bpools?\b|autoscaler|karpenter|new nodes|^(Machine\w+|DaemonSets) \(`)},
	{"devices", regexp.MustCompile(`(?i)device|^Resource(Claim|Slice)`)},
	{"volumes", regexp.MustCompile(`(?i)volume|claim|storage|CSI`)},
}

// mereRemarks matches the entries that cannot change a verdict once the totals are enough.
var mereRemarks = regexp.MustCompile(`^(the order of placement|which volumes its pods get|where the volumes are made|whether the autoscaler of pool \S+ goes as far)`)

func doubtName(doubt string) string {
	for _, kind := range doubtKinds {
		if kind.words.MatchString(doubt) {
			return kind.name
		}
	}
	return otherDoubts
}

func doubtNames() []string {
	var names []string
	for _, kind := range doubtKinds {
		names = append(names, kind.name)
	}
	slices.Sort(names)
	return append(slices.Compact(names), otherDoubts)
}
