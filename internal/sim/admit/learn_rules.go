package admit

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model/shape"
)

// steer carries over what decides the pod's nodes, its priority and its scheduler.
func (l lesson) steer(spec *corev1.PodSpec) {
	was, is := &l.before.Spec, &l.after.Spec
	spec.NodeSelector = l.withEntries(spec.NodeSelector, was.NodeSelector, is.NodeSelector)
	for key := range was.NodeSelector {
		if _, kept := is.NodeSelector[key]; !kept && l.rewrites && l.owned() {
			delete(spec.NodeSelector, key)
		}
	}
	// A DaemonSet's controller ties each of its pods to one node.
	if !slices.ContainsFunc(l.after.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == "DaemonSet" }) {
		l.narrow(spec)
	}
	scheduler := func(spec *corev1.PodSpec) string { return cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName) }
	if l.replaces(scheduler(spec), scheduler(was), scheduler(is), corev1.DefaultSchedulerName) {
		spec.SchedulerName = is.SchedulerName
	}
	if l.replaces(spec.PriorityClassName, was.PriorityClassName, is.PriorityClassName, "") {
		spec.PriorityClassName = is.PriorityClassName
	}
	runtime := func(spec *corev1.PodSpec) string { return ptr.Deref(spec.RuntimeClassName, "") }
	if l.replaces(runtime(spec), runtime(was), runtime(is), "") {
		spec.RuntimeClassName = is.RuntimeClassName
	}
	if was.ActiveDeadlineSeconds == nil {
		spec.ActiveDeadlineSeconds = cmp.Or(spec.ActiveDeadlineSeconds, is.ActiveDeadlineSeconds)
	}
	spec.HostNetwork = spec.HostNetwork || is.HostNetwork && !was.HostNetwork
}

// replaces reports whether a field takes the replica's value: as a default where both templates leave it unset, or by a rewrite.
func (l lesson) replaces(wanted, was, is, unset string) bool {
	if was == unset {
		return is != unset && wanted == unset
	}
	return is != was && l.rewrites
}

func nodeTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

func affinityOf(spec *corev1.PodSpec) *corev1.Affinity {
	if spec.Affinity == nil {
		spec.Affinity = &corev1.Affinity{}
	}
	return spec.Affinity
}

// narrow carries over node affinity. Its terms are alternatives, so a requirement that admission adds goes into each.
func (l lesson) narrow(spec *corev1.PodSpec) {
	wanted, was, is := nodeTerms(spec), nodeTerms(&l.before.Spec), nodeTerms(&l.after.Spec)
	if len(is) == 0 || equality.Semantic.DeepEqual(was, is) {
		return
	}
	var old []corev1.NodeSelectorRequirement
	for _, term := range was {
		old = append(old, term.MatchExpressions...)
	}
	added := withGained(nil, old, is[0].MatchExpressions, (*corev1.NodeSelectorRequirement).String)
	terms := is
	if len(wanted) > 0 && (!l.rewrites || !equality.Semantic.DeepEqual(wanted, was)) {
		terms = slices.Clone(wanted)
		for i := range terms {
			terms[i].MatchExpressions = slices.Concat(terms[i].MatchExpressions, added)
		}
	} else if len(wanted) == 0 && len(was) > 0 {
		if len(added) == 0 {
			return
		}
		terms = []corev1.NodeSelectorTerm{{MatchExpressions: added}}
	}
	affinityOf(spec).NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms}}
}

// tolerate adds the tolerations that the replica gained, other than those that every pod gets.
func (l lesson) tolerate(spec *corev1.PodSpec) {
	spec.Tolerations = withGained(spec.Tolerations, slices.Concat(l.before.Spec.Tolerations, lostTouch), l.after.Spec.Tolerations, tolerationKey)
}

func tolerationKey(t *corev1.Toleration) corev1.Toleration {
	return corev1.Toleration{Key: t.Key, Operator: cmp.Or(t.Operator, corev1.TolerationOpEqual), Value: t.Value, Effect: t.Effect}
}

// relate adds the rules about other pods that the replica gained, and reports whether there were any.
func (l lesson) relate(spec *corev1.PodSpec) bool {
	affinity, avoids := shape.RequiredTerms(spec)
	wasAffinity, wasAvoids := shape.RequiredTerms(&l.before.Spec)
	isAffinity, isAvoids := shape.RequiredTerms(&l.after.Spec)
	moreAffinity, moreAvoids := withGained(affinity, wasAffinity, isAffinity, termKey), withGained(avoids, wasAvoids, isAvoids, termKey)
	if len(moreAffinity) > len(affinity) {
		affinityOf(spec).PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: moreAffinity}
	}
	if len(moreAvoids) > len(avoids) {
		affinityOf(spec).PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: moreAvoids}
	}
	spread := spec.TopologySpreadConstraints
	// A pod has one hard constraint for a key at most.
	spec.TopologySpreadConstraints = withGained(spread, l.before.Spec.TopologySpreadConstraints, l.after.Spec.TopologySpreadConstraints,
		func(c *corev1.TopologySpreadConstraint) string { return c.TopologyKey })
	return len(moreAffinity)+len(moreAvoids)+len(spec.TopologySpreadConstraints) > len(affinity)+len(avoids)+len(spread)
}

// termKey leaves out what the API server has merged into a term from the pod's own labels.
func termKey(term *corev1.PodAffinityTerm) string {
	plain := term.DeepCopy()
	if selector := plain.LabelSelector; selector != nil {
		selector.MatchExpressions = slices.DeleteFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
			return slices.Contains(term.MatchLabelKeys, r.Key) || slices.Contains(term.MismatchLabelKeys, r.Key)
		})
	}
	return plain.String()
}
