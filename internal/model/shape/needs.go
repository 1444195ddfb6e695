package shape

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/component-helpers/nodedeclaredfeatures"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model/resources"
)

// DeviceClaim names a ResourceClaim, or the template from which each pod gets its own.
type DeviceClaim struct {
	Name         string
	FromTemplate bool
}

func deviceClaims(spec *corev1.PodSpec) (claims []DeviceClaim) {
	for _, claim := range spec.ResourceClaims {
		if claim.ResourceClaimTemplateName != nil {
			claims = append(claims, DeviceClaim{*claim.ResourceClaimTemplateName, true})
		} else {
			claims = append(claims, DeviceClaim{Name: ptr.Deref(claim.ResourceClaimName, "")})
		}
	}
	return claims
}

// MayClaimDevices reports whether the pod has a claim, or asks for an extended resource, which a DeviceClass could serve.
func (s *Spec) MayClaimDevices() bool {
	return len(s.DeviceClaims) > 0 || s.AsksForExtendedResource()
}

// AsksForExtendedResource reports whether the pod requests a resource that is not Kubernetes' own.
func (s *Spec) AsksForExtendedResource() bool {
	return slices.ContainsFunc(s.Requests.Other, func(a resources.Amount) bool { return a.Value > 0 && strings.Contains(string(a.Name), "/") })
}

// schedulerVersion is that of the library. Past a feature's last version, the scheduler takes every node to have it.
var schedulerVersion = version.MajorMinor(1, 37)

// neededFeatures returns what a node must list in status.declaredFeatures.
func neededFeatures(spec *corev1.PodSpec) []string {
	// Neither call can fail: the version is given, and the set is the framework's own.
	framework := nodedeclaredfeatures.DefaultFramework
	needed, _ := framework.InferForPodScheduling(&nodedeclaredfeatures.PodInfo{Spec: spec}, schedulerVersion)
	names, _ := framework.Unmap(needed)
	return names
}

// keepFeatureSigns copies the parts of a container from which neededFeatures is inferred.
func keepFeatureSigns(out, c *corev1.Container) {
	restartsAll := corev1.ContainerRestartRule{Action: corev1.ContainerRestartRuleActionRestartAllContainers}
	if slices.ContainsFunc(c.RestartPolicyRules, func(rule corev1.ContainerRestartRule) bool { return rule.Action == restartsAll.Action }) {
		out.RestartPolicyRules = []corev1.ContainerRestartRule{restartsAll}
	}
	if i := slices.IndexFunc(c.VolumeMounts, func(mount corev1.VolumeMount) bool { return len(mount.BindMountOptions) > 0 }); i >= 0 {
		out.VolumeMounts = []corev1.VolumeMount{{BindMountOptions: c.VolumeMounts[i].BindMountOptions}}
	}
}
