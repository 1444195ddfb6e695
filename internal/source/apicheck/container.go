package apicheck

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func checkContainer(c *corev1.Container, volumes unique, path *field.Path) field.ErrorList {
	faults := slices.Concat(checkLabelName(path.Child("name"), c.Name), required(path.Child("image"), c.Image),
		oneOf(path.Child("imagePullPolicy"), c.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever),
		oneOfIfSet(path.Child("restartPolicy"), c.RestartPolicy, corev1.ContainerRestartPolicyAlways, corev1.ContainerRestartPolicyOnFailure, corev1.ContainerRestartPolicyNever),
		checkResources(&c.Resources, path.Child("resources")), checkPorts(c.Ports, path.Child("ports")), checkEnv(c.Env, path.Child("env")),
		checkMounts(c.VolumeMounts, volumes, path.Child("volumeMounts")),
		checkProbe(c.LivenessProbe, path.Child("livenessProbe"), true), checkProbe(c.StartupProbe, path.Child("startupProbe"), true),
		checkProbe(c.ReadinessProbe, path.Child("readinessProbe"), false))
	for i, source := range c.EnvFrom {
		faults = append(faults, requireIf((source.ConfigMapRef == nil) == (source.SecretRef == nil), path.Child("envFrom").Index(i), "give one of configMapRef and secretRef")...)
	}
	if s, path := c.SecurityContext, path.Child("securityContext"); s != nil {
		faults = slices.Concat(faults, notNegative(path.Child("runAsUser"), s.RunAsUser),
			forbidIf(ptr.Deref(s.Privileged, false) && !ptr.Deref(s.AllowPrivilegeEscalation, true), path.Child("allowPrivilegeEscalation"), "it cannot be false in a privileged container"))
	}
	return faults
}

func sortedNames(list corev1.ResourceList) []corev1.ResourceName {
	return slices.Sorted(maps.Keys(list))
}

func extended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

func hugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

// standard reports whether a container can ask for a resource that has no domain.
func standard(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage || hugePages(name)
}

func checkResources(r *corev1.ResourceRequirements, path *field.Path) field.ErrorList {
	faults := append(checkAmounts(r.Requests, path.Child("requests")), checkAmounts(r.Limits, path.Child("limits"))...)
	for _, name := range sortedNames(r.Requests) {
		request, requestPath := r.Requests[name], path.Child("requests").Key(string(name))
		switch limit, limited := r.Limits[name]; {
		case (extended(name) || hugePages(name)) && (!limited || request.Cmp(limit) != 0):
			faults = append(faults, field.Invalid(requestPath, request.String(), "needs a limit of the same amount, since this resource cannot be overcommitted"))
		case limited && request.Cmp(limit) > 0:
			faults = append(faults, field.Invalid(requestPath, request.String(), "must not be above its limit of "+limit.String()))
		}
	}
	return faults
}

func checkAmounts(list corev1.ResourceList, path *field.Path) (faults field.ErrorList) {
	for _, name := range sortedNames(list) {
		amount, path := list[name], path.Key(string(name))
		faults = slices.Concat(faults, invalid(path, string(name), content.IsLabelKey(string(name))),
			unless(standard(name) || strings.Contains(string(name), "/"), path, string(name),
				"must be cpu, memory, ephemeral-storage, hugepages-SIZE, or have a domain as nvidia.com/gpu does"),
			unless(amount.Sign() >= 0, path, amount.String(), "must not be negative"),
			unless(!extended(name) || amount.MilliValue()%1000 == 0, path, amount.String(), "must be a whole number"))
	}
	return faults
}

func checkProtocol(path *field.Path, protocol corev1.Protocol) field.ErrorList {
	return oneOf(path.Child("protocol"), protocol, corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP)
}

func checkPort(path *field.Path, port intstr.IntOrString) field.ErrorList {
	if port.Type == intstr.String {
		return invalid(path, port.StrVal, validation.IsValidPortName(port.StrVal))
	}
	return invalid(path, port.IntVal, validation.IsValidPortNum(int(port.IntVal)))
}

func checkPorts(ports []corev1.ContainerPort, path *field.Path) (faults field.ErrorList) {
	names := unique{}
	for i, port := range ports {
		path := path.Index(i)
		faults = slices.Concat(faults, optional(path.Child("name"), port.Name, validation.IsValidPortName), names.add(path.Child("name"), port.Name),
			checkPort(path.Child("containerPort"), intstr.FromInt32(port.ContainerPort)), checkProtocol(path, port.Protocol))
		if port.HostPort != 0 {
			faults = append(faults, checkPort(path.Child("hostPort"), intstr.FromInt32(port.HostPort))...)
		}
	}
	return faults
}

func checkEnv(variables []corev1.EnvVar, path *field.Path) (faults field.ErrorList) {
	for i, v := range variables {
		path := path.Index(i)
		faults = slices.Concat(faults, required(path.Child("name"), v.Name), optional(path.Child("name"), v.Name, validation.IsRelaxedEnvVarName))
		if from, path := v.ValueFrom, path.Child("valueFrom"); from != nil {
			faults = slices.Concat(faults, forbidIf(v.Value != "", path, "give only one of value and valueFrom"), requireIf(choices(*from) != 1, path, "give exactly one source"),
				requireIf(from.SecretKeyRef != nil && (from.SecretKeyRef.Name == "" || from.SecretKeyRef.Key == ""), path.Child("secretKeyRef"), "give a name and a key"),
				requireIf(from.ConfigMapKeyRef != nil && (from.ConfigMapKeyRef.Name == "" || from.ConfigMapKeyRef.Key == ""), path.Child("configMapKeyRef"), "give a name and a key"))
		}
	}
	return faults
}

// checkProbe takes once for the probes that need only one success.
func checkProbe(probe *corev1.Probe, path *field.Path, once bool) field.ErrorList {
	if probe == nil {
		return nil
	}
	faults := slices.Concat(requireIf(choices(probe.ProbeHandler) != 1, path, "give exactly one of exec, httpGet, tcpSocket and grpc"),
		notNegative(path.Child("initialDelaySeconds"), &probe.InitialDelaySeconds), notNegative(path.Child("periodSeconds"), &probe.PeriodSeconds),
		unless(!once || probe.SuccessThreshold <= 1, path.Child("successThreshold"), probe.SuccessThreshold, "must be 1"))
	if get := probe.HTTPGet; get != nil {
		faults = slices.Concat(faults, checkPort(path.Child("httpGet", "port"), get.Port), oneOf(path.Child("httpGet", "scheme"), get.Scheme, corev1.URISchemeHTTP, corev1.URISchemeHTTPS))
	}
	if probe.TCPSocket != nil {
		faults = append(faults, checkPort(path.Child("tcpSocket", "port"), probe.TCPSocket.Port)...)
	}
	return faults
}
