package apicheck

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func checkService(spec *corev1.ServiceSpec) field.ErrorList {
	external, headless := spec.Type == corev1.ServiceTypeExternalName, spec.ClusterIP == corev1.ClusterIPNone || slices.Contains(spec.ClusterIPs, corev1.ClusterIPNone)
	faults := slices.Concat(metav1validation.ValidateLabels(spec.Selector, specPath.Child("selector")),
		oneOf(specPath.Child("type"), spec.Type, corev1.ServiceTypeClusterIP, corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeExternalName),
		requireIf(len(spec.Ports) == 0 && !external && !headless, specPath.Child("ports"), "only a headless Service may have none"),
		requireIf(external && spec.ExternalName == "", specPath.Child("externalName"), ""))
	names, numbers := unique{}, unique{}
	for i, port := range spec.Ports {
		path := specPath.Child("ports").Index(i)
		faults = slices.Concat(faults, requireIf(len(spec.Ports) > 1 && port.Name == "", path.Child("name"), "each of several ports needs one"),
			optional(path.Child("name"), port.Name, content.IsDNS1123Label), names.add(path.Child("name"), port.Name),
			checkPort(path.Child("port"), intstr.FromInt32(port.Port)), checkProtocol(path, port.Protocol),
			numbers.add(path.Child("port"), fmt.Sprintf("%d/%s", port.Port, cmp.Or(port.Protocol, corev1.ProtocolTCP))),
			forbidIf(port.NodePort != 0 && cmp.Or(spec.Type, corev1.ServiceTypeClusterIP) == corev1.ServiceTypeClusterIP, path.Child("nodePort"), "it needs the type NodePort or LoadBalancer"))
		if port.TargetPort.IntVal != 0 || port.TargetPort.StrVal != "" {
			faults = append(faults, checkPort(path.Child("targetPort"), port.TargetPort)...)
		}
	}
	return faults
}

func checkIngress(spec *networkingv1.IngressSpec) field.ErrorList {
	faults := requireIf(len(spec.Rules) == 0 && spec.DefaultBackend == nil, specPath.Child("rules"), "give rules or a defaultBackend")
	for i, rule := range spec.Rules {
		for j, route := range cmp.Or(rule.HTTP, &networkingv1.HTTPIngressRuleValue{}).Paths {
			path := specPath.Child("rules").Index(i).Child("http", "paths").Index(j)
			faults = slices.Concat(faults, requireIf(route.PathType == nil, path.Child("pathType"), "give Prefix, Exact or ImplementationSpecific"),
				oneOfIfSet(path.Child("pathType"), route.PathType, networkingv1.PathTypePrefix, networkingv1.PathTypeExact, networkingv1.PathTypeImplementationSpecific),
				requireIf(choices(route.Backend) != 1, path.Child("backend"), "give one of service and resource"))
		}
	}
	return faults
}

// checkKeys checks those of a ConfigMap or a Secret.
func checkKeys[V any](name string, data map[string]V) (faults field.ErrorList) {
	for _, key := range slices.Sorted(maps.Keys(data)) {
		faults = append(faults, invalid(field.NewPath(name).Key(key), key, validation.IsConfigMapKey(key))...)
	}
	return faults
}
