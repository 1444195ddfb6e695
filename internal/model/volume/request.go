package volume

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model/resources"
)

// Modes is a set of access modes.
type Modes uint8

// The access modes.
const (
	ReadWriteOnce Modes = 1 << iota
	ReadOnlyMany
	ReadWriteMany
	ReadWriteOncePod
)

var accessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce, corev1.ReadOnlyMany, corev1.ReadWriteMany, corev1.ReadWriteOncePod}

func modesOf(listed []corev1.PersistentVolumeAccessMode) (modes Modes) {
	for i, mode := range accessModes {
		if slices.Contains(listed, mode) {
			modes |= 1 << i
		}
	}
	return modes
}

// Traits are what a claim asks for, and a volume offers.
type Traits struct {
	Class string
	// Attributes names a VolumeAttributesClass.
	Attributes string
	Bytes      int64
	Modes      Modes
	Block      bool
}

// TraitsOf returns what a volume offers.
func TraitsOf(pv *corev1.PersistentVolume) Traits {
	return Traits{
		Class: storagehelpers.GetPersistentVolumeClass(pv), Attributes: ptr.Deref(pv.Spec.VolumeAttributesClassName, ""),
		Bytes: resources.Count(corev1.ResourceStorage, pv.Spec.Capacity[corev1.ResourceStorage]),
		Modes: modesOf(pv.Spec.AccessModes), Block: ptr.Deref(pv.Spec.VolumeMode, "") == corev1.PersistentVolumeBlock,
	}
}

// Request is what a claim, or a template for one, asks for.
type Request struct {
	Traits
	// Classless is set if it does not say which class it wants, so that the default one applies.
	Classless bool
	// selector is an encoded label selector for volumes.
	selector string
}

// RequestOf returns what a claim asks for.
func RequestOf(annotations map[string]string, spec *corev1.PersistentVolumeClaimSpec) Request {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}, Spec: *spec}
	r := Request{Classless: !storagehelpers.PersistentVolumeClaimHasClass(claim), Traits: Traits{
		Class: storagehelpers.GetPersistentVolumeClaimClass(claim), Attributes: ptr.Deref(spec.VolumeAttributesClassName, ""),
		Bytes: resources.Count(corev1.ResourceStorage, spec.Resources.Requests[corev1.ResourceStorage]),
		Modes: modesOf(spec.AccessModes), Block: ptr.Deref(spec.VolumeMode, "") == corev1.PersistentVolumeBlock,
	}}
	if spec.Selector != nil {
		data, _ := spec.Selector.Marshal() // The generated code cannot fail.
		r.selector = string(data)
	}
	return r
}

// Selector returns the selector for the labels of the volumes that could serve it.
func (r *Request) Selector() labels.Selector {
	var selector metav1.LabelSelector
	_ = selector.Unmarshal([]byte(r.selector)) // RequestOf wrote it.
	compiled, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return labels.Nothing()
	}
	return compiled
}

// Holds reports whether a volume can be bound to a claim that it is reserved for.
func (t *Traits) Holds(r *Request) bool {
	return t.Bytes >= r.Bytes && t.Block == r.Block && t.Attributes == r.Attributes
}

// Serves reports whether a free volume of the claim's class can be bound to it, labels aside.
func (t *Traits) Serves(r *Request) bool { return t.Holds(r) && t.Modes&r.Modes == r.Modes }

// Trim returns the part of a claim template that RequestOf reads. The result shares memory with it.
func Trim(annotations map[string]string, spec *corev1.PersistentVolumeClaimSpec) *corev1.PersistentVolumeClaimTemplate {
	t := &corev1.PersistentVolumeClaimTemplate{Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: spec.AccessModes, Selector: spec.Selector, StorageClassName: spec.StorageClassName, VolumeMode: spec.VolumeMode,
		VolumeAttributesClassName: spec.VolumeAttributesClassName,
	}}
	if size, set := spec.Resources.Requests[corev1.ResourceStorage]; set {
		t.Spec.Resources.Requests = resources.Tame(corev1.ResourceList{corev1.ResourceStorage: size})
	}
	if class, set := annotations[corev1.BetaStorageClassAnnotation]; set {
		t.Spec.StorageClassName = &class
	}
	return t
}

// QuotaInfix joins the name of a StorageClass to that of a resource, in a ResourceQuota.
const QuotaInfix = ".storageclass.storage.k8s.io/"
