package apicheck

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func checkTemplate(template *corev1.PodTemplateSpec, path *field.Path) field.ErrorList {
	return slices.Concat(metav1validation.ValidateLabels(template.Labels, path.Child("metadata", "labels")),
		apivalidation.ValidateAnnotations(template.Annotations, path.Child("metadata", "annotations")), checkPodSpec(&template.Spec, path.Child("spec")))
}

func checkPodSpec(spec *corev1.PodSpec, path *field.Path) field.ErrorList {
	volumes, faults := checkVolumes(spec.Volumes, path.Child("volumes"))
	names, hostPorts := unique{}, unique{}
	for i := range spec.Containers {
		c, path := &spec.Containers[i], path.Child("containers").Index(i)
		faults = slices.Concat(faults, checkContainer(c, volumes, path), names.add(path.Child("name"), c.Name))
		for j, port := range c.Ports {
			if path := path.Child("ports").Index(j).Child("hostPort"); port.HostPort != 0 {
				faults = slices.Concat(faults, hostPorts.add(path, fmt.Sprintf("%s:%d/%s", port.HostIP, port.HostPort, cmp.Or(port.Protocol, corev1.ProtocolTCP))),
					unless(!spec.HostNetwork || port.HostPort == port.ContainerPort, path, port.HostPort, "must be the containerPort, as hostNetwork is set"))
			}
		}
	}
	for i := range spec.InitContainers {
		c, path := &spec.InitContainers[i], path.Child("initContainers").Index(i)
		sidecar := ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
		faults = slices.Concat(faults, checkContainer(c, volumes, path), names.add(path.Child("name"), c.Name),
			forbidIf(!sidecar && (c.Lifecycle != nil || cmp.Or(c.LivenessProbe, c.ReadinessProbe, c.StartupProbe) != nil), path,
				"only an init container with the restartPolicy Always may have probes or a lifecycle"))
	}
	if spec.Resources != nil {
		faults = append(faults, checkResources(spec.Resources, path.Child("resources"))...)
	}
	return slices.Concat(faults, checkScheduling(spec, path),
		requireIf(len(spec.Containers) == 0, path.Child("containers"), "a pod needs a container"),
		forbidIf(len(spec.EphemeralContainers) > 0, path.Child("ephemeralContainers"), "they can only be added to a pod that runs"),
		oneOf(path.Child("restartPolicy"), spec.RestartPolicy, corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever),
		oneOf(path.Child("dnsPolicy"), spec.DNSPolicy, corev1.DNSClusterFirst, corev1.DNSClusterFirstWithHostNet, corev1.DNSDefault, corev1.DNSNone),
		requireIf(spec.DNSPolicy == corev1.DNSNone && spec.DNSConfig == nil, path.Child("dnsConfig"), "the dnsPolicy None needs it"),
		unless(ptr.Deref(spec.ActiveDeadlineSeconds, 1) > 0, path.Child("activeDeadlineSeconds"), ptr.Deref(spec.ActiveDeadlineSeconds, 1), "must be at least 1"),
		optional(path.Child("serviceAccountName"), spec.ServiceAccountName, content.IsDNS1123Subdomain),
		optional(path.Child("priorityClassName"), spec.PriorityClassName, content.IsDNS1123Subdomain),
		optional(path.Child("runtimeClassName"), ptr.Deref(spec.RuntimeClassName, ""), content.IsDNS1123Subdomain),
		optional(path.Child("nodeName"), spec.NodeName, content.IsDNS1123Subdomain),
		optional(path.Child("hostname"), spec.Hostname, content.IsDNS1123Label),
		optional(path.Child("subdomain"), spec.Subdomain, content.IsDNS1123Label))
}

func checkVolumes(volumes []corev1.Volume, path *field.Path) (names unique, faults field.ErrorList) {
	names = unique{}
	for i, v := range volumes {
		path := path.Index(i)
		faults = slices.Concat(faults, checkLabelName(path.Child("name"), v.Name), names.add(path.Child("name"), v.Name),
			forbidIf(choices(v.VolumeSource) > 1, path, "a volume has only one source"),
			requireIf(v.ConfigMap != nil && v.ConfigMap.Name == "", path.Child("configMap", "name"), ""),
			requireIf(v.Secret != nil && v.Secret.SecretName == "", path.Child("secret", "secretName"), ""),
			requireIf(v.HostPath != nil && v.HostPath.Path == "", path.Child("hostPath", "path"), ""),
			requireIf(v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == "", path.Child("persistentVolumeClaim", "claimName"), ""))
		if path := path.Child("ephemeral", "volumeClaimTemplate"); v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate == nil {
			faults = append(faults, field.Required(path, ""))
		} else if v.Ephemeral != nil {
			faults = append(faults, checkClaim(&v.Ephemeral.VolumeClaimTemplate.Spec, path.Child("spec"))...)
		}
	}
	return names, faults
}

func checkMounts(mounts []corev1.VolumeMount, volumes unique, path *field.Path) (faults field.ErrorList) {
	places := unique{}
	for i, mount := range mounts {
		path := path.Index(i)
		faults = slices.Concat(faults, unless(volumes[mount.Name], path.Child("name"), mount.Name, "the pod has no volume of that name"),
			required(path.Child("mountPath"), mount.MountPath), places.add(path.Child("mountPath"), mount.MountPath),
			unless(!strings.HasPrefix(mount.SubPath, "/") && !slices.Contains(strings.Split(filepath.ToSlash(mount.SubPath), "/"), ".."),
				path.Child("subPath"), mount.SubPath, `must be a relative path without ".."`))
	}
	return faults
}

func checkLabelName(path *field.Path, name string) field.ErrorList {
	return append(required(path, name), optional(path, name, content.IsDNS1123Label)...)
}

// choices counts the members that are set in a union, which is a struct of pointers.
func choices(union any) (count int) {
	for _, member := range reflect.ValueOf(union).Fields() {
		if !member.IsZero() {
			count++
		}
	}
	return count
}
