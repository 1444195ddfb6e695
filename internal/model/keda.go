package model

import (
	"cmp"
	"math"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/headroom-dev/headroom/internal/model/share"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// A KEDA ScaledObject holds a workload's bounds as an HPA does, so it has the same record. A prefix that no HPA's name can have tells them apart.

// InputScaledObjects is KEDA's.
const InputScaledObjects Input = "KEDA's ScaledObjects"

const scaledObjectPrefix = "scaledobject/"

// KEDADefaults are the bounds of a ScaledObject that sets none.
var KEDADefaults = v1alpha1.Bounds{MinReplicas: 0, MaxReplicas: 100}

// ScaledObjectRecord returns the name of a ScaledObject's record.
func ScaledObjectRecord(name string) string { return scaledObjectPrefix + name }

// ScaledObjectName returns the name of the ScaledObject that an autoscaler's record is of, or "" for an HPA.
func ScaledObjectName(record string) string {
	if name, found := strings.CutPrefix(record, scaledObjectPrefix); found {
		return name
	}
	return ""
}

// DescribeAutoscaler returns the kind and name of the object that an autoscaler's record is of.
func DescribeAutoscaler(record string) string {
	if name := ScaledObjectName(record); name != "" {
		return "ScaledObject " + name
	}
	return "HorizontalPodAutoscaler " + record
}

// NewScaledObject compacts a ScaledObject.
func NewScaledObject(o *unstructured.Unstructured) *HPA {
	text := func(field string) string {
		value, _, _ := unstructured.NestedString(o.Object, "spec", "scaleTargetRef", field)
		return value
	}
	bound := func(field string, absent int32) int32 {
		if value, found, _ := unstructured.NestedInt64(o.Object, "spec", field); found {
			return int32(min(max(value, 0), math.MaxInt32))
		}
		return absent
	}
	if text("name") == "" {
		return nil
	}
	target := v1alpha1.TargetRef{APIVersion: cmp.Or(text("apiVersion"), "apps/v1"), Kind: cmp.Or(text("kind"), "Deployment"), Name: text("name")}
	return &HPA{
		Namespace: share.String(o.GetNamespace()), Name: ScaledObjectRecord(o.GetName()), Created: o.GetCreationTimestamp(),
		Target: target, Labels: labelsFor(target, o), Owner: metav1.GetControllerOf(o), DeployedBy: DeployedBy(o, "ScaledObject"), ScalesToZero: true,
		Bounds: v1alpha1.Bounds{MinReplicas: bound("minReplicaCount", KEDADefaults.MinReplicas), MaxReplicas: bound("maxReplicaCount", KEDADefaults.MaxReplicas)},
	}
}

// SetScaledObject replaces one ScaledObject's record.
func (c *Cluster) SetScaledObject(before, after *HPA) {
	c.setAutoscaler(before, after, func(s *Subject) *[]*HPA { return &s.ScaledObjects })
}

// SetKEDAForbidden says whether the server lacks the right to write ScaledObjects.
func (c *Cluster) SetKEDAForbidden(forbidden bool) {
	c.Scaling.KEDAForbidden = forbidden
	for subject := range c.Scaling.Subjects.All() {
		if len(subject.ScaledObjects) > 0 {
			c.editSubject(subject.Key(), func(*Subject) {})
		}
	}
}
