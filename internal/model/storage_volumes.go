package model

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/headroom-dev/headroom/internal/model/share"
	"github.com/headroom-dev/headroom/internal/model/volume"
)

// ClaimState is how far a claim has come.
type ClaimState uint8

// The states of a claim.
const (
	ClaimUnbound ClaimState = iota
	ClaimBound
	ClaimLost
	ClaimTerminating
	// ClaimSupposed is that of a claim which is yet to be created.
	ClaimSupposed
)

// Claim is what is kept of a PersistentVolumeClaim.
type Claim struct {
	Named
	*volume.Request
	// Volume can be set before the claim is bound.
	Volume string
	// Node is the one that the scheduler has chosen for a volume that is being made.
	Node  string
	State ClaimState
}

var (
	claimRequests share.Pool[volume.Request]
	volumeKinds   share.Pool[VolumeKind]
)

// NewClaim compacts a PersistentVolumeClaim.
func NewClaim(pvc *corev1.PersistentVolumeClaim) *Claim {
	request := volume.RequestOf(pvc.Annotations, &pvc.Spec)
	c := &Claim{Named: nameOf(pvc), Volume: pvc.Spec.VolumeName,
		Request: claimRequests.Get(fmt.Sprintf("%#v", request), func() *volume.Request { return &request })}
	switch {
	case pvc.Status.Phase == corev1.ClaimLost:
		c.State = ClaimLost
	case pvc.DeletionTimestamp != nil:
		c.State = ClaimTerminating
	// The controller writes the annotation, which the scheduler goes by, just ahead of the phase.
	case c.Volume != "" && (pvc.Status.Phase == corev1.ClaimBound || metav1.HasAnnotation(pvc.ObjectMeta, storagehelpers.AnnBindCompleted)):
		c.State = ClaimBound
	default:
		c.Node = pvc.Annotations[storagehelpers.AnnSelectedNode]
	}
	return c
}

// Volume is what is kept of a PersistentVolume.
type Volume struct {
	Named
	*VolumeKind
	// Handle is a digest of the driver's name for it, which two volumes can share. It is 0 if there is none.
	Handle uint64
	// Reserved names the claim for which a volume waits, and is nil once the two are bound.
	Reserved *Named
}

// VolumeKind is the part of a Volume that many have in common.
type VolumeKind struct {
	// Driver is empty if it counts against no attach limit.
	Driver string
	Reach  volume.Reach
	// Zones holds what its labels say about its zone and region.
	Zones []corev1.TopologySelectorLabelRequirement
	// Offer is nil unless it is waiting for a claim.
	Offer *Offer
}

// Offer is what a volume that is not bound has to offer.
type Offer struct {
	volume.Traits
	Labels labels.Set
}

// ZoneLabels are those by which a volume says where it is.
var ZoneLabels = []string{corev1.LabelFailureDomainBetaZone, corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyZone, corev1.LabelTopologyRegion}

// NewVolume compacts a PersistentVolume.
func NewVolume(pv *corev1.PersistentVolume) *Volume {
	v, kind := &Volume{Named: Named{Name: pv.Name}}, VolumeKind{}
	kind.Driver, kind.Reach = volume.Locate(pv)
	for _, key := range ZoneLabels {
		// The scheduler ignores a list with a blank in it.
		if values := strings.Split(pv.Labels[key], "__"); !slices.Contains(values, "") {
			kind.Zones = append(kind.Zones, corev1.TopologySelectorLabelRequirement{Key: key, Values: values})
		}
	}
	if pv.Spec.CSI != nil && pv.Spec.CSI.VolumeHandle != "" {
		digest := fnv.New64a()
		digest.Write([]byte(pv.Spec.CSI.VolumeHandle))
		v.Handle = digest.Sum64()
	}
	key := fmt.Sprintf("%q %q %q", kind.Driver, kind.Reach, kind.Zones)
	if claim := pv.Spec.ClaimRef; pv.DeletionTimestamp == nil && pv.Status.Phase == corev1.VolumeAvailable {
		kind.Offer = &Offer{volume.TraitsOf(pv), share.Strings(pv.Labels)}
		key += fmt.Sprintf(" %#v", *kind.Offer)
		if claim != nil {
			v.Reserved = &Named{claim.Namespace, claim.Name}
		}
	}
	v.VolumeKind = volumeKinds.Get(key, func() *VolumeKind { return &kind })
	return v
}
