package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/release/install"
)

const (
	kubeletPort = 10250
	// flaglessPort is the one that the server takes without --secure-port.
	flaglessPort = 8443
)

// whyRefused explains why no pod is created. The texts are those of Kubernetes' and OpenShift's admission plugins.
func (s *installSigns) whyRefused() string {
	var advice string
	spec := s.deployment.Spec.Template.Spec
	switch refusal := s.refusal; {
	case refusal == "":
		return ""
	case strings.Contains(refusal, "insufficient quota to match these scopes"):
		advice = fmt.Sprintf("this cluster, like GKE, admits the priority class %s only where a ResourceQuota has that scope; "+
			`set resourceQuota.enabled=true or apply artifacts/deploy/quota.yaml, or set priorityClassName=""`, spec.PriorityClassName)
	case strings.Contains(refusal, "exceeded quota: "+install.Name+","):
		advice = "the ResourceQuota headroom is full; set the value replicas, which sizes it, or raise its pods to twice the replicas and two more. " +
			"If other pods in the namespace have the same priority class, set resourceQuota.enabled=false"
	case containsAnyOf(refusal, "exceeded quota", "failed quota"):
		advice = "a ResourceQuota refuses the pods; raise it, or set resources to suit it"
	case strings.Contains(refusal, "security context constraint") && spec.HostNetwork:
		advice = "OpenShift's security context constraints refuse the pods; set hostNetwork=false, or let the ServiceAccount headroom use hostnetwork-v2"
	case strings.Contains(refusal, "security context constraint"):
		advice = "OpenShift's security context constraints refuse the pods; take runAsUser, runAsGroup and fsGroup out of podSecurityContext and securityContext"
	case strings.Contains(refusal, "violates PodSecurity") && spec.HostNetwork:
		advice = "Pod Security refuses the pods; set hostNetwork=false, or label the namespace pod-security.kubernetes.io/enforce=privileged"
	case strings.Contains(refusal, "violates PodSecurity"):
		advice = "Pod Security refuses the pods; go back to the defaults of podSecurityContext and securityContext"
	case strings.Contains(refusal, "no PriorityClass with name"):
		advice = `set priorityClassName to a class that exists, or to ""`
	default:
		advice = "no pod can be created"
	}
	return advice + ". The API server says: " + s.refusal
}

func whyUnscheduled(pod *corev1.Pod) string {
	for _, c := range pod.Status.Conditions {
		if c.Type != corev1.PodScheduled || c.Status != corev1.ConditionFalse || c.Reason != corev1.PodReasonUnschedulable {
			continue
		}
		// The scheduler gives each node's first objection, so there may be several.
		var remedies []string
		for _, known := range []struct{ sign, remedy string }{
			{"didn't have free ports", "set containerPort to a free port, or replicas to no more than the nodes, since with hostNetwork each needs its own"},
			{"untolerated taint", "set tolerations"},
			{"affinity", "loosen nodeSelector or affinity"},
			{"Insufficient ", "lower resources.requests"},
		} {
			if strings.Contains(c.Message, known.sign) {
				remedies = append(remedies, known.remedy)
			}
		}
		return fmt.Sprintf("no node takes a pod; %s. The scheduler says: %s", strings.Join(append(remedies, "add a node"), "; or "), c.Message)
	}
	return ""
}

func whyNoImage(pod *corev1.Pod) string {
	for _, status := range pod.Status.ContainerStatuses {
		switch waiting := status.State.Waiting; {
		case waiting == nil:
		case slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "RegistryUnavailable"}, waiting.Reason):
			return fmt.Sprintf(`the image %s cannot be pulled; push the one that "make image" builds, and set image.repository and image.tag, `+
				"and imagePullSecrets if the registry is private. The kubelet says: %s: %s", status.Image, waiting.Reason, waiting.Message)
		case strings.Contains(waiting.Message, "has runAsNonRoot and image"):
			return fmt.Sprintf("the image %s does not run as a numeric user other than root; set podSecurityContext.runAsUser=65532", status.Image)
		}
	}
	return ""
}

func whyNoPort(pod *corev1.Pod) string {
	declared, listening := serverPorts(&pod.Spec)
	onKubeletPort := declared == kubeletPort || listening == kubeletPort
	switch {
	case onKubeletPort && pod.Labels["eks.amazonaws.com/fargate-profile"] != "":
		return "on EKS Fargate, port 10250 is the kubelet's; set containerPort to another, such as 10251"
	case podIsReady(pod):
		return ""
	case onKubeletPort && pod.Spec.HostNetwork:
		return "with hostNetwork, port 10250 is the kubelet's; set containerPort to another, such as 8443"
	case slices.ContainsFunc(pod.Status.ContainerStatuses, endedOnBusyPort):
		return fmt.Sprintf("port %d is already in use where the pod runs; set containerPort to a free one", listening)
	case declared != 0 && listening != 0 && declared != listening:
		return fmt.Sprintf("the server listens on port %d, but the probes and the Service use containerPort %d; add --secure-port=%[2]d to the end of its args",
			listening, declared)
	default:
		return ""
	}
}

func podIsReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func endedOnBusyPort(status corev1.ContainerStatus) bool {
	return slices.ContainsFunc([]*corev1.ContainerStateTerminated{status.State.Terminated, status.LastTerminationState.Terminated},
		func(end *corev1.ContainerStateTerminated) bool {
			return end != nil && strings.Contains(end.Message, "address already in use")
		})
}

// serverPorts returns the port that Headroom's container declares, and the one that its flags have it listen on. Each is 0 if it cannot be told.
func serverPorts(spec *corev1.PodSpec) (declared, listening int) {
	i := slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == install.Name })
	if i < 0 {
		return 0, 0
	}
	container := spec.Containers[i]
	for _, port := range container.Ports {
		if port.Name == "https" {
			declared = int(port.ContainerPort)
		}
	}
	listening = flaglessPort
	args := slices.Concat(container.Command, container.Args)
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if name != "--secure-port" {
			continue
		}
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		listening, _ = strconv.Atoi(value) // A reference to a variable gives 0.
	}
	return declared, listening
}
