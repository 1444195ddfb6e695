package model

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// The inputs about volumes.
const (
	InputClaims         Input = "PersistentVolumeClaims"
	InputVolumes        Input = "PersistentVolumes"
	InputStorageClasses Input = "StorageClasses"
	InputCSINodes       Input = "CSINodes"
	InputCSIDrivers     Input = "CSIDrivers"
	InputCapacities     Input = "CSIStorageCapacities"
	InputAttachments    Input = "VolumeAttachments"
)

// StorageInputs bear only on pods that have volumes.
var StorageInputs = []Input{InputClaims, InputVolumes, InputStorageClasses, InputCSINodes, InputCSIDrivers, InputCapacities, InputAttachments}

// Storage is the part of the Catalog that ties pods to nodes through their volumes.
type Storage struct {
	Claims         Shelf[Claim]
	Volumes        Shelf[Volume]
	StorageClasses Shelf[StorageClass]
	CSINodes       Shelf[CSINode]
	CSIDrivers     Shelf[CSIDriver]
	Capacities     Shelf[StorageCapacity]
	Attachments    Shelf[Attachment]
}

// Supposing returns the storage as it would be once some manifests were applied. A claim or a volume that exists stays as it is.
func (s Storage) Supposing(claims []corev1.PersistentVolumeClaim, volumes []corev1.PersistentVolume, classes []storagev1.StorageClass) Storage {
	for _, pvc := range claims {
		if s.Claims.Get(pvc.Namespace, pvc.Name) == nil {
			pvc.Status = corev1.PersistentVolumeClaimStatus{}
			claim := NewClaim(&pvc)
			claim.State = ClaimSupposed
			s.Claims.Set(nil, claim)
		}
	}
	for _, pv := range volumes {
		if s.Volumes.Get("", pv.Name) == nil {
			pv.Namespace, pv.Status.Phase = "", corev1.VolumeAvailable
			s.Volumes.Set(nil, NewVolume(&pv))
		}
	}
	for i := range classes {
		class := NewStorageClass(&classes[i])
		class.Namespace, class.Created = "", newest
		if live := s.StorageClasses.Get("", class.Name); live != nil {
			class.Created = live.Created
		}
		s.StorageClasses.Set(nil, class)
	}
	return s
}

// newest is a time of creation, in Unix seconds, that is later than any real one.
const newest = 1 << 62

// DefaultStorageClass returns the class of a claim that names none, or nil. Of several, it is the newest.
func (s Storage) DefaultStorageClass() (chosen *StorageClass) {
	for class := range s.StorageClasses.All() {
		if class.Default && (chosen == nil || class.Created > chosen.Created) {
			chosen = class
		}
	}
	return chosen
}
