// Package shape reduces a pod to what decides where it can run. Replicas of a
// workload share one shape, so shapes can be compared and grouped with ==.
package shape

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/share"
	"github.com/headroom-dev/headroom/internal/model/volume"
)

// The annotations by which a pod speaks to a node autoscaler.
const (
	SafeToEvictKey     = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	SafeVolumesKey     = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
	DoNotDisruptKey    = "karpenter.sh/do-not-disrupt"
	daemonSetMarkerKey = "cluster-autoscaler.kubernetes.io/daemonset-pod"
)

// The scheduling rules that can apply to a pod but are not modelled.
const (
	OtherScheduler  = "another scheduler"
	SchedulingGates = "scheduling gates"
)

// VPAUpdatesKey marks a pod whose requests the Vertical Pod Autoscaler has rewritten.
const VPAUpdatesKey = "vpaUpdates"

// defaultSchedulers have kube-scheduler's default filters. GKE's second profile differs only in how it scores nodes.
var defaultSchedulers = []string{"", corev1.DefaultSchedulerName, "gke.io/optimize-utilization-scheduler"}

// Pod is a pod's shape. Labels are apart because they differ more often than the rest. Claims and Ordinal can differ in each replica: see Alike.
type Pod struct {
	*Spec
	// Labels lacks those that Ordinal stands for.
	Labels *labels.Set
	Claims Claims
	// Ordinal is one more than the index of a StatefulSet's pod, and else 0.
	Ordinal int32
	// Terminating pods keep their room, but do not count for topology spread.
	Terminating bool
}

// Spec is the part of a shape that comes from a pod's spec. It is immutable.
type Spec struct {
	Namespace string
	Requests  resources.List
	Priority  int32
	Preempts  bool
	Nodes     NodeRules
	Ports     []Port
	Affinity  []Term
	Avoids    []Term
	Spread    []Spread
	// TellsOrdinals is set if one of those selects by the labels that a Pod's Ordinal stands for.
	TellsOrdinals bool
	// Mounts is in order of name.
	Mounts       []Mount
	Disks        []volume.Disk
	DeviceClaims []DeviceClaim
	HostNetwork  bool
	// NotChecked lists the rules that apply but are not modelled.
	NotChecked []string
	// Excess names the limit that the pod is past, or is empty. Such a pod keeps only its requests, host ports and
	// anti-affinity, and Incomplete is set if even those of its rules had to be cut short.
	Excess     string
	Incomplete bool

	// Owner is the pod's controller. Its Kind is empty if it has none.
	Owner          Owner
	Mirror, Daemon bool
	// SafeToEvict and DoNotDisrupt are the values of those annotations.
	SafeToEvict, DoNotDisrupt string
	// LocalVolumes names the volumes that would be lost with the node and are not marked as safe to lose.
	LocalVolumes []string

	// encoded is the trimmed pod, which is far smaller as bytes.
	encoded string
}

// Owner names a pod's controller.
type Owner struct{ Group, Kind, Name string }

// NodeRules are the rules that depend only on a node's name, labels, taints and declared features.
type NodeRules struct {
	// Key is the same for equal rules.
	Key         string
	Affinity    nodeaffinity.RequiredNodeAffinity
	Tolerations []corev1.Toleration
	Features    []string
	// Anchor is one entry of the node selector, and is blank if that is empty.
	Anchor struct{ Key, Value string }
}

// Port is a host port. An empty IP stands for every address.
type Port struct {
	IP       string
	Protocol corev1.Protocol
	Number   int32
}

// Conflicts reports whether two pods with these ports cannot share a node.
func (p Port) Conflicts(other Port) bool {
	return p.Number == other.Number && p.Protocol == other.Protocol && (p.IP == "" || other.IP == "" || p.IP == other.IP)
}

// Term is a required pod affinity or anti-affinity term.
type Term struct {
	Key        string
	Selector   labels.Selector
	Namespaces []string
	// NamespaceSelector adds to Namespaces. It may be nil.
	NamespaceSelector labels.Selector
	// Weight is about how many comparisons it takes to match a pod.
	Weight int
}

// Spread is a topology spread constraint that keeps a pod from being scheduled.
type Spread struct {
	Key                        string
	Selector                   labels.Selector
	MaxSkew, MinDomains        int32
	HonorAffinity, HonorTaints bool
	// Weight is as in a Term.
	Weight int
}

// encode and decode cannot fail: the generated code rejects only bytes that it did not write.
func encode(pod *corev1.Pod) string {
	data, _ := pod.Marshal()
	return string(data)
}

func decode(encoded string) *corev1.Pod {
	pod := &corev1.Pod{}
	_ = pod.Unmarshal([]byte(encoded))
	return pod
}

func compile(encoded string, requests resources.List) *Spec {
	pod := decode(encoded)
	spec := &pod.Spec
	s := &Spec{
		Namespace: share.String(pod.Namespace), Requests: requests, encoded: encoded,
		Priority: ptr.Deref(spec.Priority, 0), Preempts: ptr.Deref(spec.PreemptionPolicy, "") != corev1.PreemptNever,
		Nodes: nodeRules(pod), Ports: hostPorts(spec), DeviceClaims: deviceClaims(spec), HostNetwork: spec.HostNetwork,
		SafeToEvict: pod.Annotations[SafeToEvictKey], DoNotDisrupt: pod.Annotations[DoNotDisruptKey],
	}
	for _, owner := range pod.OwnerReferences {
		s.Owner = Owner{share.String(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group), share.String(owner.Kind), owner.Name}
	}
	_, s.Mirror = pod.Annotations[corev1.MirrorPodAnnotationKey]
	s.Daemon = s.Owner.Kind == "DaemonSet" || pod.Annotations[daemonSetMarkerKey] == "true"

	affinity, antiAffinity := RequiredTerms(spec)
	s.Affinity, s.Avoids = compileTerms(affinity, s.Namespace), compileTerms(antiAffinity, s.Namespace)
	for _, c := range spec.TopologySpreadConstraints {
		s.Spread = append(s.Spread, Spread{
			Key: c.TopologyKey, Selector: Selector(c.LabelSelector), MaxSkew: max(c.MaxSkew, 1), MinDomains: ptr.Deref(c.MinDomains, 1),
			Weight:        Weight(c.Size()),
			HonorAffinity: ptr.Deref(c.NodeAffinityPolicy, "") != corev1.NodeInclusionPolicyIgnore,
			HonorTaints:   ptr.Deref(c.NodeTaintsPolicy, "") == corev1.NodeInclusionPolicyHonor,
		})
	}

	s.TellsOrdinals = s.tellsOrdinals()
	s.compileVolumes(pod)
	for rule, applies := range map[string]bool{
		SchedulingGates: len(spec.SchedulingGates) > 0,
		OtherScheduler:  !slices.Contains(defaultSchedulers, spec.SchedulerName),
	} {
		if applies {
			s.NotChecked = append(s.NotChecked, rule)
		}
	}
	slices.Sort(s.NotChecked)
	return s
}

func nodeRules(pod *corev1.Pod) NodeRules {
	only := corev1.Pod{Spec: corev1.PodSpec{NodeSelector: pod.Spec.NodeSelector, Tolerations: pod.Spec.Tolerations}}
	if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		only.Spec.Affinity = &corev1.Affinity{NodeAffinity: a.NodeAffinity}
	}
	features := neededFeatures(&pod.Spec)
	rules := NodeRules{Key: share.String(encode(&only) + strings.Join(features, " ")), Affinity: nodeaffinity.GetRequiredNodeAffinity(&only),
		Tolerations: pod.Spec.Tolerations, Features: features}
	if selector := pod.Spec.NodeSelector; len(selector) > 0 {
		rules.Anchor.Key = slices.Min(slices.Collect(maps.Keys(selector)))
		rules.Anchor.Value = selector[rules.Anchor.Key]
	}
	return rules
}

func hostPorts(spec *corev1.PodSpec) []Port {
	sidecars := slices.DeleteFunc(slices.Clone(spec.InitContainers), func(c corev1.Container) bool {
		return ptr.Deref(c.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways
	})
	var ports []Port
	for _, c := range slices.Concat(sidecars, spec.Containers) {
		for _, port := range c.Ports {
			if port.HostIP == "0.0.0.0" {
				port.HostIP = ""
			}
			ports = append(ports, Port{port.HostIP, cmp.Or(port.Protocol, corev1.ProtocolTCP), port.HostPort})
		}
	}
	return ports
}

func compileTerms(terms []corev1.PodAffinityTerm, namespace string) []Term {
	var out []Term
	for _, t := range terms {
		term := Term{Key: t.TopologyKey, Selector: Selector(t.LabelSelector), Namespaces: t.Namespaces, Weight: Weight(t.Size())}
		if t.NamespaceSelector != nil {
			term.NamespaceSelector = Selector(t.NamespaceSelector)
		} else if len(t.Namespaces) == 0 {
			term.Namespaces = []string{namespace}
		}
		out = append(out, term)
	}
	return out
}

// Weight returns about how many comparisons it takes to apply a rule of so many bytes.
func Weight(bytes int) int { return 1 + bytes/32 }

// Selector compiles a label selector. One that is absent or invalid matches nothing.
func Selector(selector *metav1.LabelSelector) labels.Selector {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return compiled
}
