package shape

import (
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	psapi "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/share"
)

// Template is a pod template, trimmed. It is not yet a pod: admission has still to change it.
type Template struct {
	Labels *labels.Set
	// NotBaseline and NotRestricted say why the Pod Security level refuses it. They are empty where it does not.
	NotBaseline, NotRestricted string
	// Excess names the limit that it is past, or is empty. Nothing else is kept of such a template.
	Excess string
	// Set is nil unless it is that of a StatefulSet with claim templates.
	Set     *Set
	encoded string
}

var podSecurity = sync.OnceValue(func() policy.Evaluator {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	utilruntime.Must(err)
	return evaluator
})

// NewTemplate trims a pod template.
func NewTemplate(template *corev1.PodTemplateSpec) Template {
	given := &corev1.Pod{Spec: trim(&template.Spec)}
	given.Spec.NodeName = template.Spec.NodeName
	if _, limit := resources.TamePod(given); limit != nil {
		return Template{Labels: share.Labels(nil), Excess: past(*limit)}
	}
	if over := excess(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: template.Labels}, Spec: given.Spec}); over != "" {
		return Template{Labels: share.Labels(nil), Excess: over}
	}
	refusal := func(level psapi.Level) string {
		results := podSecurity().EvaluatePod(psapi.LevelVersion{Level: level, Version: psapi.LatestVersion()}, &template.ObjectMeta, &template.Spec)
		return share.String(new(policy.AggregateCheckResults(results)).ForbiddenReason())
	}
	return Template{Labels: share.Labels(template.Labels), NotBaseline: refusal(psapi.LevelBaseline), NotRestricted: refusal(psapi.LevelRestricted), encoded: encode(given)}
}

// Size returns the bytes that the trimmed pod takes.
func (s *Spec) Size() int { return len(s.encoded) }

// Pod returns a pod, for the caller to change, with the template's spec and labels and with extra labels.
func (t Template) Pod(namespace string, extra labels.Set) *corev1.Pod {
	pod := decode(t.encoded)
	pod.Namespace, pod.Labels = namespace, labels.Merge(extra, *t.Labels)
	mergeLabelKeys(&pod.Spec, pod.Labels)
	return pod
}

// Decode returns the trimmed pod that has this shape, for the caller to change.
func (p Pod) Decode() *corev1.Pod {
	pod := decode(p.encoded)
	pod.Labels = maps.Clone(p.AllLabels())
	p.restoreClaimNames(pod.Spec.Volumes)
	return pod
}
