package model

import (
	"regexp"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-dev/headroom/internal/model/shape"
)

// The inputs that tell who may change a new pod.
const (
	InputWebhooks       Input = "MutatingWebhookConfigurations"
	InputPolicies       Input = "MutatingAdmissionPolicies"
	InputPolicyBindings Input = "MutatingAdmissionPolicyBindings"
)

// Match says which new pods a webhook or a policy is shown.
type Match struct {
	// Namespaces and Pods select by label. Nil selects all.
	Namespaces, Pods *metav1.LabelSelector
	// Conditional is set if expressions, which are not evaluated, narrow that down.
	Conditional bool
	// Created is in Unix seconds. It has not seen a pod that is older.
	Created int64

	namespaces, pods labels.Selector
}

func newMatch(object metav1.Object, namespaces, pods *metav1.LabelSelector, conditions []admissionv1.MatchCondition) Match {
	compile := func(selector *metav1.LabelSelector) labels.Selector {
		if selector == nil {
			return labels.Everything()
		}
		return shape.Selector(selector)
	}
	return Match{namespaces, pods, len(conditions) > 0, object.GetCreationTimestamp().Unix(), compile(namespaces), compile(pods)}
}

// SelectsNamespace reports whether the pods of a namespace with these labels may be shown.
func (m *Match) SelectsNamespace(set labels.Set) bool { return m.namespaces.Matches(set) }

// SelectsPod is the same for a pod's own labels.
func (m *Match) SelectsPod(set labels.Set) bool { return m.pods.Matches(set) }

// OptIn reports whether it takes a label, on the pod or on its namespace, to be shown.
func (m *Match) OptIn() bool { return !m.SelectsNamespace(nil) || !m.SelectsPod(nil) }

// Webhooks is what is kept of a MutatingWebhookConfiguration: those that are called for new pods.
type Webhooks struct {
	Named
	Items []Webhook
}

// Webhook is one mutating webhook.
type Webhook struct {
	Name string
	Match
}

// NewWebhooks compacts a MutatingWebhookConfiguration. It returns nil for one that never sees a new pod.
func NewWebhooks(config *admissionv1.MutatingWebhookConfiguration) *Webhooks {
	record := &Webhooks{Named: nameOf(config)}
	for _, hook := range config.Webhooks {
		if slices.ContainsFunc(hook.Rules, coversNewPods) {
			record.Items = append(record.Items, Webhook{hook.Name, newMatch(config, hook.NamespaceSelector, hook.ObjectSelector, hook.MatchConditions)})
		}
	}
	if len(record.Items) == 0 {
		return nil
	}
	return record
}

// platformWebhooks come with a managed cluster or its usual add-ons, see nearly every pod, and leave an ordinary one's place and size alone.
// The value is set for one that does rewrite pods in some clusters, as GKE's does under Autopilot.
var platformWebhooks = map[string]bool{
	"iam-for-pods.amazonaws.com": false, "pod-identity-webhook.amazonaws.com": false, "mpod.vpc.k8s.aws": false, "mpod.elbv2.k8s.aws": false,
	"pod-ready.common-webhooks.networking.gke.io": false, "warden-mutating.common-webhooks.networking.gke.io": true,
}

// Platform reports whether the webhook is known to leave ordinary pods alone, and if so whether it ever rewrites one.
func (w *Webhook) Platform() (known, rewrites bool) {
	rewrites, known = platformWebhooks[w.Name]
	return known, rewrites
}

// Policy is what is kept of a MutatingAdmissionPolicy that may change where a new pod can run.
type Policy struct {
	Named
	Match
}

// placementFields finds the fields of a pod that bear on its place or its size, in an expression.
var placementFields = regexp.MustCompile(
	`(?i)containers|resource|overhead|node(Selector|Name)|affinity|tolerations|topologySpread|priority|preemption|runtimeClass|schedul|volumes|hostNetwork`)

// NewPolicy compacts a MutatingAdmissionPolicy. It returns nil for one that never sees a new pod, or whose expressions name none of those fields.
func NewPolicy(policy *admissionv1.MutatingAdmissionPolicy) *Policy {
	spec := &policy.Spec
	if spec.MatchConstraints == nil || len(spec.MatchConstraints.ResourceRules) == 0 || !admitsNewPods(spec.MatchConstraints) {
		return nil
	}
	// Parameters can hold any path, and a snapshot keeps no expressions.
	matters := spec.ParamKind != nil || len(spec.Mutations) == 0 ||
		slices.ContainsFunc(spec.Variables, func(v admissionv1.Variable) bool { return placementFields.MatchString(v.Expression) }) ||
		slices.ContainsFunc(spec.Mutations, func(m admissionv1.Mutation) bool {
			return m.ApplyConfiguration != nil && placementFields.MatchString(m.ApplyConfiguration.Expression) ||
				m.JSONPatch != nil && placementFields.MatchString(m.JSONPatch.Expression)
		})
	if !matters {
		return nil
	}
	return &Policy{nameOf(policy), newMatch(policy, spec.MatchConstraints.NamespaceSelector, spec.MatchConstraints.ObjectSelector, spec.MatchConditions)}
}

// PolicyBinding is what is kept of a MutatingAdmissionPolicyBinding. It narrows its policy's Match.
type PolicyBinding struct {
	Named
	Policy string
	Match
}

// NewPolicyBinding compacts a MutatingAdmissionPolicyBinding. It returns nil for one that leaves new pods out.
func NewPolicyBinding(binding *admissionv1.MutatingAdmissionPolicyBinding) *PolicyBinding {
	match := binding.Spec.MatchResources
	if match == nil {
		match = &admissionv1.MatchResources{}
	}
	if !admitsNewPods(match) {
		return nil
	}
	return &PolicyBinding{nameOf(binding), binding.Spec.PolicyName, newMatch(binding, match.NamespaceSelector, match.ObjectSelector, nil)}
}

// admitsNewPods leaves out rules that list names: a workload's pods get theirs at random.
func admitsNewPods(match *admissionv1.MatchResources) bool {
	covers := func(rule admissionv1.NamedRuleWithOperations) bool {
		return len(rule.ResourceNames) == 0 && coversNewPods(rule.RuleWithOperations)
	}
	return (len(match.ResourceRules) == 0 || slices.ContainsFunc(match.ResourceRules, covers)) && !slices.ContainsFunc(match.ExcludeResourceRules, covers)
}

func coversNewPods(rule admissionv1.RuleWithOperations) bool {
	return (rule.Scope == nil || *rule.Scope != admissionv1.ClusterScope) &&
		hasAny(rule.Operations, admissionv1.Create, admissionv1.OperationAll) && hasAny(rule.APIGroups, "", "*") && hasAny(rule.APIVersions, "v1", "*") &&
		hasAny(rule.Resources, "pods", "pods/*", "*", "*/*")
}

func hasAny[T comparable](list []T, wanted ...T) bool {
	return slices.ContainsFunc(wanted, func(item T) bool { return slices.Contains(list, item) })
}
