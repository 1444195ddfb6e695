package chart

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/answer"
	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/source/apicheck"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/validation"
)

// Chart is what some manifests ask of a cluster.
type Chart struct {
	Spec v1alpha1.FitReviewSpec
	// Remarks says, for each workload of the spec, how its replicas were counted. It is empty where that is plain.
	Remarks []string
	// Unjudged holds an Unknown answer for each object that seems to make pods, but cannot be put in a review.
	Unjudged []v1alpha1.WorkloadFit
	// PassedOver names the objects that were not applied, though only their own controllers could tell that they change no pod.
	PassedOver []string
	Warnings   []string
}

// key is a namespace, and the name that a workload's ScaleIntent would have.
type key struct{ namespace, name string }

type builder struct {
	Source
	Chart
	// workloads is in the order of their first mention.
	workloads []*workload
	byKey     map[key]*workload
	supposed  []*object
	faults    []string
	// skippedPods is set once a workload has been left out on purpose.
	skippedPods bool
}

func (b *builder) refuse(o *object, faults ...error) {
	for _, fault := range faults {
		if fault != nil {
			b.faults = append(b.faults, o.where+": "+fault.Error())
		}
	}
}

func (b *builder) warn(text string) {
	if len(b.Warnings) < 3 {
		b.Warnings = append(b.Warnings, text)
	}
}

// bearing holds the known kinds that can change where pods go, and that a review does not take.
var bearing = []string{"MutatingWebhookConfiguration", "MutatingAdmissionPolicy", "ValidatingWebhookConfiguration", "ValidatingAdmissionPolicy",
	"Node", "NodePool", "IPAMRange", "CSIDriver", "DeviceClass", "ResourceSlice", "ResourceClaim", "ResourceClaimTemplate"}

func (b *builder) add(o *object) error {
	if taken, _ := answer.Supposes(o.TypeMeta); taken {
		b.supposed = append(b.supposed, o)
		return nil
	}
	kind := o.GroupVersionKind().GroupKind()
	switch read := readers[kind.String()]; {
	case read != nil:
		return read(b, o)
	case !apicheck.Known(kind):
		return b.addCustom(o)
	case slices.Contains(bearing, o.Kind):
		b.PassedOver = append(b.PassedOver, o.String())
	}
	return nil
}

func (b *builder) finish() (*Chart, error) {
	b.borrowTemplates()
	namespaces := sets.New[string]()
	for _, w := range b.workloads {
		if w.unjudged {
			continue
		}
		w.settleReplicas()
		b.refuse(w.origin, w.check()...)
		b.Spec.Workloads, b.Remarks = append(b.Spec.Workloads, w.ReviewWorkload), append(b.Remarks, strings.Join(w.remarks, "; "))
		namespaces.Insert(w.Namespace)
	}
	if more := len(b.faults) - limits.Faults.Max; more > 0 {
		b.faults = append(b.faults[:limits.Faults.Max], fmt.Sprintf("and %d more faults", more))
	}
	if len(b.faults) > 0 {
		return nil, &RefusalError{b.faults}
	}
	if len(b.Spec.Workloads)+len(b.Unjudged) == 0 && !b.skippedPods {
		return nil, errors.New("the manifests hold no workload; check that the chart was rendered")
	}
	// What is for other namespaces changes no answer, and would take rights there.
	for _, o := range b.supposed {
		_, namespaced := answer.Supposes(o.TypeMeta)
		if o.Kind == "Namespace" && !namespaces.Has(o.Name) || namespaced && !namespaces.Has(o.Namespace) {
			continue
		}
		b.Spec.Objects = append(b.Spec.Objects, runtime.RawExtension{Raw: o.placed(namespaced)})
	}
	return &b.Chart, nil
}

// placed returns the object with its namespace filled in, and with no more metadata than admission reads.
func (o *object) placed(namespaced bool) []byte {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(o.json, &fields) // It has been parsed before.
	meta := metav1.ObjectMeta{Name: cmp.Or(o.Name, o.GenerateName), Labels: o.Labels, Annotations: maps.Clone(o.Annotations)}
	delete(meta.Annotations, corev1.LastAppliedConfigAnnotation)
	if namespaced {
		meta.Namespace = o.Namespace
	}
	fields["metadata"], _ = json.Marshal(meta)
	delete(fields, "status")
	data, _ := json.Marshal(fields)
	return data
}

// check finds what a review would refuse, while the file is still known.
func (w *workload) check() (faults []error) {
	const root = "spec.workloads[0]."
	paths := strings.NewReplacer(root+"template", w.templatePath, root+"targetRef", w.targetPath, root, "", "spec.workloads", "replicas")
	for _, fault := range validation.ValidateFitReview(&v1alpha1.FitReview{Spec: v1alpha1.FitReviewSpec{Workloads: []v1alpha1.ReviewWorkload{w.ReviewWorkload}}}) {
		fault.Field = strings.TrimPrefix(paths.Replace(fault.Field), ".")
		faults = append(faults, fault)
	}
	return faults
}
