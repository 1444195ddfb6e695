package apicheck

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const requiredRules, preferredRules = "requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution"

func checkScheduling(spec *corev1.PodSpec, path *field.Path) field.ErrorList {
	affinity, affinityPath := cmp.Or(spec.Affinity, &corev1.Affinity{}), path.Child("affinity")
	return slices.Concat(metav1validation.ValidateLabels(spec.NodeSelector, path.Child("nodeSelector")),
		checkTolerations(spec.Tolerations, path.Child("tolerations")),
		checkSpread(spec.TopologySpreadConstraints, path.Child("topologySpreadConstraints")),
		checkNodeAffinity(affinity.NodeAffinity, affinityPath.Child("nodeAffinity")),
		checkPodAffinity(affinity.PodAffinity, affinityPath.Child("podAffinity")),
		checkPodAffinity((*corev1.PodAffinity)(affinity.PodAntiAffinity), affinityPath.Child("podAntiAffinity")))
}

func checkSelector(selector *metav1.LabelSelector, path *field.Path) field.ErrorList {
	return metav1validation.ValidateLabelSelector(selector, metav1validation.LabelSelectorValidationOptions{}, path)
}

func checkTolerations(tolerations []corev1.Toleration, path *field.Path) (faults field.ErrorList) {
	for i, t := range tolerations {
		path, exists := path.Index(i), t.Operator == corev1.TolerationOpExists
		faults = slices.Concat(faults, optional(path.Child("key"), t.Key, content.IsLabelKey),
			oneOf(path.Child("operator"), t.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists, corev1.TolerationOpLt, corev1.TolerationOpGt),
			unless(t.Key != "" || exists, path.Child("operator"), t.Operator, "must be Exists when there is no key"),
			unless(t.Value == "" || !exists, path.Child("value"), t.Value, "must be empty when the operator is Exists"),
			oneOf(path.Child("effect"), t.Effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute),
			unless(t.TolerationSeconds == nil || t.Effect == corev1.TaintEffectNoExecute, path.Child("effect"), t.Effect, "must be NoExecute when there are tolerationSeconds"))
	}
	return faults
}

func checkSpread(constraints []corev1.TopologySpreadConstraint, path *field.Path) (faults field.ErrorList) {
	seen := unique{}
	for i, c := range constraints {
		path := path.Index(i)
		faults = slices.Concat(faults, unless(c.MaxSkew > 0, path.Child("maxSkew"), c.MaxSkew, "must be at least 1"),
			required(path.Child("topologyKey"), c.TopologyKey), seen.add(path.Child("topologyKey"), c.TopologyKey+" with "+string(c.WhenUnsatisfiable)),
			requireIf(c.WhenUnsatisfiable == "", path.Child("whenUnsatisfiable"), "give DoNotSchedule or ScheduleAnyway"),
			oneOf(path.Child("whenUnsatisfiable"), c.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway),
			forbidIf(c.MinDomains != nil && (*c.MinDomains < 1 || c.WhenUnsatisfiable != corev1.DoNotSchedule), path.Child("minDomains"), "it must be at least 1, and needs DoNotSchedule"),
			checkSelector(c.LabelSelector, path.Child("labelSelector")))
	}
	return faults
}

func checkWeight(weight int32, path *field.Path) field.ErrorList {
	return unless(weight >= 1 && weight <= 100, path.Child("weight"), weight, "must be from 1 to 100")
}

func checkNodeAffinity(affinity *corev1.NodeAffinity, path *field.Path) (faults field.ErrorList) {
	if affinity == nil {
		return nil
	}
	if selector, path := affinity.RequiredDuringSchedulingIgnoredDuringExecution, path.Child(requiredRules, "nodeSelectorTerms"); selector != nil {
		faults = requireIf(len(selector.NodeSelectorTerms) == 0, path, "give at least one term")
		for i, term := range selector.NodeSelectorTerms {
			faults = append(faults, checkNodeTerm(term, path.Index(i))...)
		}
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		path := path.Child(preferredRules).Index(i)
		faults = slices.Concat(faults, checkWeight(term.Weight, path), checkNodeTerm(term.Preference, path.Child("preference")))
	}
	return faults
}

func checkNodeTerm(term corev1.NodeSelectorTerm, path *field.Path) (faults field.ErrorList) {
	for i, r := range term.MatchExpressions {
		path := path.Child("matchExpressions").Index(i)
		faults = append(faults, invalid(path.Child("key"), r.Key, content.IsLabelKey(r.Key))...)
		switch values := path.Child("values"); r.Operator {
		case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
			faults = append(faults, requireIf(len(r.Values) == 0, values, "In and NotIn need some")...)
		case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
			faults = append(faults, forbidIf(len(r.Values) > 0, values, "Exists and DoesNotExist take none")...)
		case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
			faults = append(faults, requireIf(len(r.Values) != 1, values, "Gt and Lt take exactly one")...)
		default:
			faults = append(faults, field.Invalid(path.Child("operator"), r.Operator, "must be In, NotIn, Exists, DoesNotExist, Gt or Lt"))
		}
	}
	return faults
}

func checkPodAffinity(affinity *corev1.PodAffinity, path *field.Path) (faults field.ErrorList) {
	if affinity == nil {
		return nil
	}
	checkTerm := func(term corev1.PodAffinityTerm, path *field.Path) field.ErrorList {
		return slices.Concat(required(path.Child("topologyKey"), term.TopologyKey), optional(path.Child("topologyKey"), term.TopologyKey, content.IsLabelKey),
			checkSelector(term.LabelSelector, path.Child("labelSelector")), checkSelector(term.NamespaceSelector, path.Child("namespaceSelector")))
	}
	for i, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
		faults = append(faults, checkTerm(term, path.Child(requiredRules).Index(i))...)
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		path := path.Child(preferredRules).Index(i)
		faults = slices.Concat(faults, checkWeight(term.Weight, path), checkTerm(term.PodAffinityTerm, path.Child("podAffinityTerm")))
	}
	return faults
}
