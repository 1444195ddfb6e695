package coordinatorcert

import (
	"net"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// requestKey is the annotation with which a Service asks for certificates.
const requestKey = "headroom.dev/coordinator-certs"

// service is what is kept of a Service that has the annotation.
type service struct {
	ref       corev1.ObjectReference
	created   metav1.Time
	request   string
	port      int32
	hostnames []string
	addresses []net.IP
}

// newService files a Service under its namespace, if it asks for anything.
func newService(object *corev1.Service) (string, service) {
	request, annotated := object.Annotations[requestKey]
	if !annotated || request == "false" {
		return "", service{}
	}
	s := service{
		ref:     corev1.ObjectReference{APIVersion: "v1", Kind: "Service", Namespace: object.Namespace, Name: object.Name, UID: object.UID},
		created: object.CreationTimestamp, request: request, port: 443,
	}
	for i, port := range object.Spec.Ports {
		if i == 0 || port.Name == "https" {
			s.port = port.Port
		}
	}
	addresses := slices.Concat(object.Spec.ClusterIPs, object.Spec.ExternalIPs)
	for _, ingress := range object.Status.LoadBalancer.Ingress {
		if addresses = append(addresses, ingress.IP); ingress.Hostname != "" {
			s.hostnames = append(s.hostnames, ingress.Hostname)
		}
	}
	for _, text := range addresses {
		if address := net.ParseIP(text); address != nil {
			s.addresses = append(s.addresses, address)
		}
	}
	return object.Namespace, s
}

func (s service) host() string { return s.ref.Name + "." + s.ref.Namespace + ".svc" }
