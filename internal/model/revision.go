package model

import appsv1 "k8s.io/api/apps/v1"

// RevisionKey is the annotation that a Deployment shares with the ReplicaSet of its present template.
const RevisionKey = "deployment.kubernetes.io/revision"

// RevisionOf returns the revision of a Deployment's template, or "" if that is not known.
// While it is paused, its template can be newer than all of its ReplicaSets.
func RevisionOf(d *appsv1.Deployment) string {
	if d.Spec.Paused {
		return ""
	}
	return d.Annotations[RevisionKey]
}
