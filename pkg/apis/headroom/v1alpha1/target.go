package v1alpha1

import (
	"fmt"
	"strings"
)

// Group returns the workload's API group. Old autoscalers may name a built-in
// workload with no group or through "extensions"; both count as "apps".
func (r TargetRef) Group() string {
	group, _, grouped := strings.Cut(r.APIVersion, "/")
	if !grouped {
		group = ""
	}
	builtIn := r.Kind == "Deployment" || r.Kind == "StatefulSet" || r.Kind == "ReplicaSet"
	if builtIn && (group == "" || group == "extensions") {
		return "apps"
	}
	return group
}

// IntentName returns the name of the workload's ScaleIntent.
func (r TargetRef) IntentName() string {
	if r.Kind == "Deployment" && r.Group() == "apps" && !strings.Contains(r.Name, ":") {
		return r.Name
	}
	return strings.ToLower(r.Kind) + ":" + r.Name
}

// TargetOf returns the workload that a ScaleIntent's name stands for. For a custom
// workload the name gives no API version, and the kind only in lower case.
func TargetOf(intentName string) TargetRef {
	kind, name, qualified := strings.Cut(intentName, ":")
	switch {
	case !qualified:
		return TargetRef{APIVersion: "apps/v1", Kind: "Deployment", Name: intentName}
	case kind == "statefulset":
		return TargetRef{APIVersion: "apps/v1", Kind: "StatefulSet", Name: name}
	case kind == "replicaset":
		return TargetRef{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: name}
	case kind == "replicationcontroller":
		return TargetRef{APIVersion: "v1", Kind: "ReplicationController", Name: name}
	default:
		return TargetRef{Kind: kind, Name: name}
	}
}

// String returns the workload as Kind/name.
func (r TargetRef) String() string { return r.Kind + "/" + r.Name }

// String returns the bounds as min..max.
func (b Bounds) String() string { return fmt.Sprintf("%d..%d", b.MinReplicas, b.MaxReplicas) }
