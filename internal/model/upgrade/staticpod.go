package upgrade

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// RevisionAnnotation is on the pod in a file that a StaticPodSet has written, and so on its mirror pod. The key is OpenYurt's.
const RevisionAnnotation = "openyurt.io/static-pod-hash"

// StaticPod returns the name that a set's pod has in its file.
func StaticPod(set *v1alpha1.StaticPodSet) types.NamespacedName {
	return types.NamespacedName{Namespace: set.Spec.Template.Namespace, Name: cmp.Or(set.Spec.Template.Name, set.Name)}
}

// podOf returns the pod of a set's file, without its revision.
func podOf(set *v1alpha1.StaticPodSet) *corev1.Pod {
	name, template := StaticPod(set), &set.Spec.Template
	return &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name, Labels: template.Labels, Annotations: template.Annotations},
		Spec:       template.Spec,
	}
}

// Revision hashes a set's template. A release that hashed it otherwise would restart every static pod.
func Revision(set *v1alpha1.StaticPodSet) string {
	pod := podOf(set)
	text, _ := json.Marshal(corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}) // It was decoded from JSON.
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:5])
}

// Manifest returns the file that a set puts on its nodes.
func Manifest(set *v1alpha1.StaticPodSet) ([]byte, error) {
	pod := podOf(set)
	pod.Annotations = labels.Merge(pod.Annotations, labels.Set{RevisionAnnotation: Revision(set)})
	return yaml.Marshal(pod)
}

// Timing says how a static pod's upgrade is judged.
type Timing struct{ MinReady, Deadline time.Duration }

// TimingOf fills in a spec's defaults.
func TimingOf(spec *v1alpha1.StaticPodSetSpec) Timing {
	return Timing{
		MinReady: time.Duration(ptr.Deref(spec.MinReadySeconds, 10)) * time.Second,
		Deadline: time.Duration(ptr.Deref(spec.ProgressDeadlineSeconds, 300)) * time.Second,
	}
}

// StrategyOf reads a spec that is valid.
func StrategyOf(spec *v1alpha1.StaticPodSetSpec) Strategy {
	strategy := Strategy{OTA: spec.UpgradeStrategy.Type == v1alpha1.UpgradeOTA}
	if most := spec.UpgradeStrategy.MaxUnavailable; most != nil {
		strategy.Budget, _ = ParseBudget(*most)
	}
	return strategy
}
