package admit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model"
)

// mutator is a webhook or a bound policy that sees the new pods of some namespace.
type mutator struct {
	// name is as it stands in notChecked.
	name string
	// matches must all hold. It is empty for a mutator that stands for those which could not be read.
	matches []*model.Match
	// harmless is set for a platform's own, which raises no doubt, and rewrites if it may change what a template says.
	harmless, rewrites bool
}

// mutatorsIn returns those that select a namespace. Where its labels were not read, any may.
func (a Admission) mutatorsIn(namespace string) (found []mutator) {
	set, unlabelled := a.LabelsOf(namespace), a.Unread.Lacks(namespace, model.InputNamespaces)
	if set == nil {
		set = map[string]string{corev1.LabelMetadataName: namespace}
	}
	add := func(m mutator) {
		if unlabelled || !slices.ContainsFunc(m.matches, func(match *model.Match) bool { return !match.SelectsNamespace(set) }) {
			found = append(found, m)
		}
	}
	for config := range a.Webhooks.All() {
		for i := range config.Items {
			hook := &config.Items[i]
			known, rewrites := hook.Platform()
			add(mutator{"the mutating webhook " + hook.Name, []*model.Match{&hook.Match}, known, rewrites || !known})
		}
	}
	for binding := range a.PolicyBindings.All() {
		if policy := a.Policies.Get("", binding.Policy); policy != nil {
			add(mutator{name: "the MutatingAdmissionPolicy " + policy.Name, matches: []*model.Match{&policy.Match, &binding.Match}, rewrites: true})
		}
	}
	for _, unread := range a.unreadMutators() {
		found = append(found, mutator{name: unread})
	}
	return found
}

// unreadMutators leaves out policies that are known to have no binding, and bindings that are known to have no policy.
func (a Admission) unreadMutators() []string {
	inputs := []model.Input{model.InputWebhooks}
	if a.PolicyBindings.Any("") || a.Unread.Lacks("", model.InputPolicyBindings) {
		inputs = append(inputs, model.InputPolicies)
	}
	if a.Policies.Any("") {
		inputs = append(inputs, model.InputPolicyBindings)
	}
	return a.Unread.Among("", inputs...)
}

func (m mutator) selects(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(m.matches, func(match *model.Match) bool { return !match.SelectsPod(pod.Labels) })
}

// saw reports whether a replica was shown to the mutator, as far as its age and its template's labels tell.
func (m mutator) saw(l lesson) bool {
	return m.selects(l.before) && !slices.ContainsFunc(m.matches, func(match *model.Match) bool {
		return !l.after.CreationTimestamp.IsZero() && l.after.CreationTimestamp.Unix() < match.Created
	})
}

// optIn reports whether someone has asked for the mutator, by a label on the pod or on its namespace.
func (m mutator) optIn() bool { return slices.ContainsFunc(m.matches, (*model.Match).OptIn) }

// conditional reports whether it may treat two pods differently that its selectors do not tell apart.
func (m mutator) conditional() bool {
	return slices.ContainsFunc(m.matches, func(match *model.Match) bool { return match.Conditional })
}
