package shape

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/volume"
)

// Mount is a volume that comes from a claim.
type Mount struct {
	Name string
	// Template is set if each pod gets a claim of its own.
	Template *volume.Request
}

// Claims names a pod's claims, in the order of its Mounts. It is a string so that a Pod stays small and comparable.
// A name is empty for a claim that a template is yet to make.
type Claims string

// anew goes before the name of a claim that no other pod will use: one that takes the pod's place gets another like it.
const anew = "+"

// ClaimName is one of a pod's Claims.
type ClaimName struct {
	Name string
	// Anew is set if the next pod gets a new claim, like the one that is named.
	Anew bool
}

// JoinClaims is the inverse of Pod.ClaimNames.
func JoinClaims(names []ClaimName) Claims {
	texts := make([]string, len(names))
	for i, claim := range names {
		texts[i] = strings.ReplaceAll(claim.Name, ",", " ") // No claim has such a name, so it stays one that is missing.
		if claim.Anew {
			texts[i] = anew + texts[i]
		}
	}
	joined := strings.TrimRight(strings.Join(texts, ","), ",")
	if len(joined) > limits.PodBytes.Max {
		// The API server does not bound these names. The claims that are cut off count as missing.
		joined = strings.Clone(joined[:limits.PodBytes.Max])
	}
	return Claims(joined)
}

// ClaimNames returns the claim of each of the pod's Mounts.
func (p Pod) ClaimNames() []ClaimName {
	names, rest := make([]ClaimName, len(p.Mounts)), string(p.Claims)
	for i := range names {
		names[i].Name, rest, _ = strings.Cut(rest, ",")
		names[i].Name, names[i].Anew = strings.CutPrefix(names[i].Name, anew)
	}
	return names
}

// HasVolumes reports whether a volume has a say in where the pod goes.
func (s *Spec) HasVolumes() bool { return len(s.Mounts)+len(s.Disks) > 0 }

func claimsOf(pod *corev1.Pod, mounts []Mount) Claims {
	if len(mounts) == 0 {
		return ""
	}
	names := make([]ClaimName, len(mounts))
	for i := range pod.Spec.Volumes {
		v := &pod.Spec.Volumes[i]
		switch at, found := findMount(mounts, v.Name); {
		case !found:
		case v.PersistentVolumeClaim != nil:
			names[at].Name = v.PersistentVolumeClaim.ClaimName
		case pod.Name != "":
			names[at] = ClaimName{Name: pod.Name + "-" + v.Name, Anew: pod.Spec.NodeName != ""}
		}
	}
	return JoinClaims(names)
}

func findMount(mounts []Mount, name string) (int, bool) {
	return slices.BinarySearchFunc(mounts, name, func(m Mount, name string) int { return strings.Compare(m.Name, name) })
}

// trimVolumes keeps the volumes that would be lost with their node, and those that can tie a pod to some nodes.
// They are sorted, since the StatefulSet controller lists them in any order.
func trimVolumes(volumes []corev1.Volume) (kept []corev1.Volume) {
	for i := range volumes {
		if source := trimVolume(&volumes[i].VolumeSource); source != nil {
			kept = append(kept, corev1.Volume{Name: volumes[i].Name, VolumeSource: *source})
		}
	}
	slices.SortStableFunc(kept, func(a, b corev1.Volume) int { return strings.Compare(a.Name, b.Name) })
	return kept
}

var (
	localVolume   = &corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	namelessClaim = &corev1.PersistentVolumeClaimVolumeSource{}
)

func trimVolume(v *corev1.VolumeSource) *corev1.VolumeSource {
	switch {
	case v.HostPath != nil, v.EmptyDir != nil && v.EmptyDir.Medium != corev1.StorageMediumMemory:
		return localVolume
	case v.PersistentVolumeClaim != nil:
		return &corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: v.PersistentVolumeClaim.ClaimName}}
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
		template := v.Ephemeral.VolumeClaimTemplate
		return &corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: volume.Trim(template.Annotations, &template.Spec)}}
	default:
		return volume.TrimDisk(v)
	}
}

// dropClaimNames takes out of trimmed volumes what would give each pod a Spec of its own.
func dropClaimNames(volumes []corev1.Volume) {
	for i := range volumes {
		if volumes[i].PersistentVolumeClaim != nil {
			volumes[i].PersistentVolumeClaim = namelessClaim
		}
	}
}

// restoreClaimNames is the inverse of dropClaimNames.
func (p Pod) restoreClaimNames(volumes []corev1.Volume) {
	names := p.ClaimNames()
	for _, v := range volumes {
		if at, found := findMount(p.Mounts, v.Name); found && v.PersistentVolumeClaim != nil {
			v.PersistentVolumeClaim.ClaimName = names[at].Name
		}
	}
}

func (s *Spec) compileVolumes(pod *corev1.Pod) {
	safe := strings.Split(pod.Annotations[SafeVolumesKey], ",")
	slices.Sort(safe)
	for i := range pod.Spec.Volumes {
		switch v := &pod.Spec.Volumes[i]; {
		case v.EmptyDir != nil:
			if _, listed := slices.BinarySearch(safe, v.Name); !listed {
				s.LocalVolumes = append(s.LocalVolumes, v.Name)
			}
		case v.PersistentVolumeClaim != nil:
			s.Mounts = append(s.Mounts, Mount{Name: v.Name})
		case v.Ephemeral != nil:
			s.Mounts = append(s.Mounts, Mount{v.Name, new(volume.RequestOf(nil, &v.Ephemeral.VolumeClaimTemplate.Spec))})
		default:
			s.Disks = append(s.Disks, volume.DisksOf(&v.VolumeSource)...)
		}
	}
}

// Set says how a StatefulSet with claim templates numbers its pods and their claims.
type Set struct {
	// Templates names the volumes whose claims outlast their pods, and are named TEMPLATE-SET-ORDINAL.
	Templates []string
	First     int64
	// Parallel is unset if a pod is made only once all before it run.
	Parallel bool
}

// NewSetTemplate trims a StatefulSet's pod template. Its claim templates become ephemeral volumes, which ask the same of a node.
func NewSetTemplate(spec *appsv1.StatefulSetSpec) Template {
	if len(spec.VolumeClaimTemplates) == 0 {
		return NewTemplate(&spec.Template)
	}
	set, template := &Set{Parallel: spec.PodManagementPolicy == appsv1.ParallelPodManagement}, spec.Template
	if spec.Ordinals != nil {
		set.First = int64(spec.Ordinals.Start)
	}
	template.Spec.Volumes = nil
	for i := range spec.VolumeClaimTemplates {
		claim := &spec.VolumeClaimTemplates[i]
		set.Templates = append(set.Templates, claim.Name)
		template.Spec.Volumes = append(template.Spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: corev1.VolumeSource{
			Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: volume.Trim(claim.Annotations, &claim.Spec)}}})
	}
	slices.Sort(set.Templates)
	for _, v := range spec.Template.Spec.Volumes {
		if _, replaced := slices.BinarySearch(set.Templates, v.Name); !replaced {
			template.Spec.Volumes = append(template.Spec.Volumes, v)
		}
	}
	t := NewTemplate(&template)
	if t.Excess == "" {
		t.Set = set
	}
	return t
}
