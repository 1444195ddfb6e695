package cli

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/headroom-dev/headroom/internal/release/install"
)

// installSigns holds what shows why Headroom does not run, or cannot be reached. Any of it may be missing.
type installSigns struct {
	// available is the APIService's condition.
	available  metav1.Condition
	deployment appsv1.Deployment
	pods       []corev1.Pod
	// refusal is the API server's latest reason for not creating a pod that is still missing.
	refusal string
	// node is any node, which tells the platform.
	node corev1.Node
}

// gather reads the rest of the signs, given the APIService's condition and the Deployment. It goes on past errors.
func (s *installSigns) gather(ctx context.Context, kube kubernetes.Interface, namespace string) (failures []error) {
	// A healthy installation needs no explanation, nor the rights to look for one.
	if s.available.Status == metav1.ConditionTrue && s.rolledOut() {
		return nil
	}
	core := kube.CoreV1()
	if selector := s.deployment.Spec.Selector; selector != nil {
		pods, err := core.Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(selector)})
		if err != nil {
			failures = append(failures, err)
		} else {
			s.pods = slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
				return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
			})
		}
	}

	for _, c := range s.deployment.Status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue && c.Reason == "FailedCreate" {
			s.refusal = c.Message
		}
	}
	// The condition keeps its first message for as long as creation fails, so an event may know a newer reason.
	if s.refusal != "" || s.deployment.Status.Replicas < s.wanted() {
		events, err := core.Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: "reason=FailedCreate"})
		if err != nil {
			failures = append(failures, err)
		} else if latest := latestRefusal(events.Items); latest != "" {
			s.refusal = latest
		}
	}

	if s.available.Reason == failedDiscoveryCheck {
		nodes, err := core.Nodes().List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			failures = append(failures, err)
		} else if len(nodes.Items) > 0 {
			s.node = nodes.Items[0]
		}
	}
	return failures
}

// wanted returns the Deployment's replicas, or 0 if it was not read.
func (s *installSigns) wanted() int32 {
	if s.deployment.Spec.Replicas == nil {
		return 0
	}
	return *s.deployment.Spec.Replicas
}

func (s *installSigns) rolledOut() bool {
	status, wanted := s.deployment.Status, s.wanted()
	return status.Replicas == wanted && status.UpdatedReplicas == wanted && status.ReadyReplicas == wanted
}

// latestRefusal returns the message of the newest of the events that are about Headroom's ReplicaSets.
func latestRefusal(events []corev1.Event) string {
	var latest corev1.Event
	for _, event := range events {
		// A ReplicaSet's name is its Deployment's, a hyphen and a hash.
		hash, ours := strings.CutPrefix(event.InvolvedObject.Name, install.Name+"-")
		if ours && !strings.Contains(hash, "-") && event.InvolvedObject.Kind == "ReplicaSet" && !event.LastTimestamp.Before(&latest.LastTimestamp) {
			latest = event
		}
	}
	return latest.Message
}

// installCause is one reason why Headroom does not run or cannot be reached, with its remedy.
type installCause struct{ check, message string }

// causes explains the signs. Pods that share a cause have one entry.
func (s *installSigns) causes() []installCause {
	var found []installCause
	add := func(check, message string) {
		if cause := (installCause{check, message}); message != "" && !slices.Contains(found, cause) {
			found = append(found, cause)
		}
	}
	add("Admission", s.whyRefused())
	for i := range s.pods {
		pod := &s.pods[i]
		add("Scheduling", whyUnscheduled(pod))
		add("Image", whyNoImage(pod))
		add("Port", whyNoPort(pod))
	}
	add("Network", s.whyUnreachable())
	return found
}

func containsAnyOf(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
