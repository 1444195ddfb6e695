package source

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/headroom-dev/headroom/internal/model"
)

// admissionInputs change or refuse new pods.
func admissionInputs() []*input {
	admission := admissionv1.SchemeGroupVersion
	return []*input{
		{name: model.InputLimitRanges, resource: namespaced(core, "LimitRange", "limitranges"), keep: `spec`,
			records: shelved(model.NewLimitRange, func(c *model.Catalog) *model.Shelf[model.LimitRange] { return &c.LimitRanges })},
		{name: model.InputQuotas, resource: namespaced(core, "ResourceQuota", "resourcequotas"), keep: `spec status`,
			records: shelved(model.NewQuota, func(c *model.Catalog) *model.Shelf[model.Quota] { return &c.Quotas })},
		{name: model.InputRuntimeClasses, resource: global(nodev1.SchemeGroupVersion, "RuntimeClass", "runtimeclasses"), keep: `overhead scheduling`,
			records: shelved(model.NewRuntimeClass, func(c *model.Catalog) *model.Shelf[model.RuntimeClass] { return &c.RuntimeClasses })},
		{name: model.InputPriorityClasses, resource: global(schedulingv1.SchemeGroupVersion, "PriorityClass", "priorityclasses"), keep: `value globalDefault preemptionPolicy`,
			records: shelved(model.NewPriorityClass, func(c *model.Catalog) *model.Shelf[model.PriorityClass] { return &c.PriorityClasses })},
		{name: model.InputWebhooks, resource: global(admission, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations"), sign: injectorMayRun,
			keep:    `webhooks{name rules namespaceSelector objectSelector matchConditions{name}}`,
			records: shelved(model.NewWebhooks, func(c *model.Catalog) *model.Shelf[model.Webhooks] { return &c.Webhooks }).restated(restateWebhooks)},
		{name: model.InputPolicies, resource: global(admission, "MutatingAdmissionPolicy", "mutatingadmissionpolicies"), optional: true, sign: holds(model.InputPolicyBindings),
			keep:    `spec{matchConstraints matchConditions{name} paramKind variables mutations}`,
			records: shelved(model.NewPolicy, func(c *model.Catalog) *model.Shelf[model.Policy] { return &c.Policies }).restated(restatePolicy)},
		{name: model.InputPolicyBindings, resource: global(admission, "MutatingAdmissionPolicyBinding", "mutatingadmissionpolicybindings"), optional: true,
			sign: holds(model.InputPolicies), keep: `spec{policyName matchResources}`,
			records: shelved(model.NewPolicyBinding, func(c *model.Catalog) *model.Shelf[model.PolicyBinding] { return &c.PolicyBindings }).restated(restatePolicyBinding)},
	}
}

// injectors are parts of the names of products that change pods, and of the labels that ask for them.
var injectors = []string{"inject", "webhook", "istio", "linkerd", "kyverno", "gatekeeper", "admission-controller"}

// injectorMayRun looks for such a product, or for a namespace that asks for one.
func injectorMayRun(s *signs) bool {
	for _, namespace := range s.objects[model.InputNamespaces] {
		for key := range namespace.GetLabels() {
			if slices.ContainsFunc(injectors, func(name string) bool { return strings.Contains(key, name) }) {
				return true
			}
		}
	}
	return slices.ContainsFunc(injectors, func(name string) bool { return product(name)(s) })
}

// holds looks for an object of another input.
func holds(other model.Input) func(*signs) bool {
	return func(s *signs) bool { return len(s.objects[other]) > 0 }
}

// anyCreation is a rule that covers new pods in words that --anonymize leaves alone.
func anyCreation() admissionv1.RuleWithOperations {
	return admissionv1.RuleWithOperations{Operations: []admissionv1.OperationType{admissionv1.Create},
		Rule: admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"*"}}}
}

func conditionsOf(match model.Match) []admissionv1.MatchCondition {
	if match.Conditional {
		return []admissionv1.MatchCondition{{Name: "some"}}
	}
	return nil
}

func resourcesOf(match model.Match) *admissionv1.MatchResources {
	return &admissionv1.MatchResources{NamespaceSelector: match.Namespaces, ObjectSelector: match.Pods,
		ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: anyCreation()}}}
}

func restateWebhooks(config *admissionv1.MutatingWebhookConfiguration, record *model.Webhooks) {
	config.Webhooks = nil
	if record == nil {
		return
	}
	for _, hook := range record.Items {
		config.Webhooks = append(config.Webhooks, admissionv1.MutatingWebhook{Name: hook.Name, Rules: []admissionv1.RuleWithOperations{anyCreation()},
			NamespaceSelector: hook.Namespaces, ObjectSelector: hook.Pods, MatchConditions: conditionsOf(hook.Match)})
	}
}

// restatePolicy leaves the expressions out, which can hold anything.
func restatePolicy(policy *admissionv1.MutatingAdmissionPolicy, record *model.Policy) {
	policy.Spec = admissionv1.MutatingAdmissionPolicySpec{}
	if record != nil {
		policy.Spec.MatchConstraints, policy.Spec.MatchConditions = resourcesOf(record.Match), conditionsOf(record.Match)
	}
}

func restatePolicyBinding(binding *admissionv1.MutatingAdmissionPolicyBinding, record *model.PolicyBinding) {
	binding.Spec = admissionv1.MutatingAdmissionPolicyBindingSpec{}
	if record != nil {
		binding.Spec.PolicyName, binding.Spec.MatchResources = record.Policy, resourcesOf(record.Match)
	}
}
