package v1alpha1

import "strings"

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
