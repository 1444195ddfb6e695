package model

import (
	"bytes"
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/headroom-dev/headroom/internal/model/share"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// HPA is what is kept of a HorizontalPodAutoscaler, or of a KEDA ScaledObject.
type HPA struct {
	Namespace, Name  string
	Created          metav1.Time
	Target           v1alpha1.TargetRef
	Bounds           v1alpha1.Bounds
	Current, Desired int32
	Conditions       []autoscalingv2.HorizontalPodAutoscalerCondition
	// Labels is nil if the target is a workload whose own labels are known.
	Labels *labels.Set
	// Owner is the object that controls it, such as a KEDA ScaledObject.
	Owner *metav1.OwnerReference
	// DeployedBy is the GitOps tool that manages it, if one does.
	DeployedBy DeployTool
	// ScalesToZero is set if it has a metric that exists without pods.
	ScalesToZero bool
}

// NewHPA compacts a HorizontalPodAutoscaler.
func NewHPA(hpa *autoscalingv2.HorizontalPodAutoscaler) *HPA {
	target := v1alpha1.TargetRef{APIVersion: hpa.Spec.ScaleTargetRef.APIVersion, Kind: hpa.Spec.ScaleTargetRef.Kind, Name: hpa.Spec.ScaleTargetRef.Name}
	return &HPA{
		Namespace:  share.String(hpa.Namespace),
		Name:       hpa.Name,
		Created:    hpa.CreationTimestamp,
		Target:     target,
		Labels:     labelsFor(target, hpa),
		Bounds:     v1alpha1.Bounds{MinReplicas: ptr.Deref(hpa.Spec.MinReplicas, 1), MaxReplicas: hpa.Spec.MaxReplicas},
		Current:    hpa.Status.CurrentReplicas,
		Desired:    hpa.Status.DesiredReplicas,
		Conditions: hpa.Status.Conditions,
		Owner:      metav1.GetControllerOf(hpa),
		DeployedBy: DeployedBy(hpa, "HorizontalPodAutoscaler"),
		ScalesToZero: slices.ContainsFunc(hpa.Spec.Metrics, func(m autoscalingv2.MetricSpec) bool {
			return m.Type == autoscalingv2.ObjectMetricSourceType || m.Type == autoscalingv2.ExternalMetricSourceType
		}),
	}
}

// watched reports whether the model has the workloads of a target's kind.
func watched(target v1alpha1.TargetRef) bool {
	return WorkloadInputs[target.Kind] != "" && target.Group() == "apps"
}

func labelsFor(target v1alpha1.TargetRef, autoscaler metav1.Object) *labels.Set {
	if watched(target) {
		return nil
	}
	return share.Labels(autoscaler.GetLabels())
}

// Intent returns the key of the ScaleIntent for the autoscaler's target.
func (h *HPA) Intent() types.NamespacedName {
	return types.NamespacedName{Namespace: h.Namespace, Name: h.Target.IntentName()}
}

// DeployTool is a tool that writes objects from a source of its own.
type DeployTool string

// The tools that are recognized.
const (
	Helm   DeployTool = "Helm"
	ArgoCD DeployTool = "Argo CD"
	Flux   DeployTool = "Flux"
)

// DeployedBy returns the tool that manages an object of some kind, or "".
func DeployedBy(object metav1.Object, kind string) DeployTool {
	set, annotations := object.GetLabels(), object.GetAnnotations()
	switch {
	// A tracking ID that names another object was copied from it.
	case strings.HasSuffix(annotations["argocd.argoproj.io/tracking-id"], "/"+kind+":"+object.GetNamespace()+"/"+object.GetName()):
		return ArgoCD
	case set["kustomize.toolkit.fluxcd.io/name"] != "", set["helm.toolkit.fluxcd.io/name"] != "":
		return Flux
	case set["app.kubernetes.io/managed-by"] == "Helm", annotations["meta.helm.sh/release-name"] != "":
		return Helm
	default:
		return ""
	}
}

// FieldsOf returns the fields in an entry of managedFields. The API server has checked that they parse.
func FieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	fields := &fieldpath.Set{}
	if entry.FieldsV1 == nil || fields.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil {
		return &fieldpath.Set{}
	}
	return fields
}

// OwnersOf returns the managers of one of an object's fields.
func OwnersOf(object metav1.Object, path fieldpath.Path) []FieldOwner {
	var owners []FieldOwner
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource == "" && FieldsOf(entry).Has(path) {
			owners = append(owners, FieldOwner{entry.Manager, entry.Operation, entry.APIVersion})
		}
	}
	return owners
}
