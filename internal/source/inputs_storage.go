package source

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/headroom-dev/headroom/internal/model"
)

// The fields that a snapshot keeps of claims and of pods' volumes.
const (
	claimFields         = `accessModes selector resources{requests{storage}} storageClassName volumeMode volumeAttributesClassName`
	claimTemplateFields = `{metadata{name annotations{` + corev1.BetaStorageClassAnnotation + `}} spec{` + claimFields + `}}`
	podVolumeFields     = `volumes{name *{medium} persistentVolumeClaim{claimName} ephemeral{volumeClaimTemplate` + claimTemplateFields + `}
		awsElasticBlockStore{volumeID} gcePersistentDisk{pdName readOnly} iscsi{iqn readOnly} rbd{monitors pool image readOnly}
		azureDisk{diskURI} cinder{volumeID} portworxVolume{volumeID}}`
	// Of an in-tree disk only the kind matters, which a field that no source has leaves standing.
	volumeFields = `metadata{labels} status{phase} spec{accessModes capacity{storage} storageClassName volumeMode volumeAttributesClassName nodeAffinity
		claimRef{namespace name} csi{driver volumeHandle} awsElasticBlockStore{-} gcePersistentDisk{-} azureDisk{-} cinder{-} portworxVolume{-}}`
)

// storageInputs tie pods to nodes through their volumes.
func storageInputs() []*input {
	storage := storagev1.SchemeGroupVersion
	return []*input{
		{name: model.InputClaims, resource: namespaced(core, "PersistentVolumeClaim", "persistentvolumeclaims"), sign: storageMayExist,
			keep:    `spec{volumeName ` + claimFields + `} status{phase}`,
			records: shelved(model.NewClaim, func(c *model.Catalog) *model.Shelf[model.Claim] { return &c.Claims })},
		{name: model.InputVolumes, resource: global(core, "PersistentVolume", "persistentvolumes"), sign: storageMayExist, keep: volumeFields,
			records: shelved(model.NewVolume, func(c *model.Catalog) *model.Shelf[model.Volume] { return &c.Volumes })},
		{name: model.InputStorageClasses, resource: global(storage, "StorageClass", "storageclasses"), sign: storageMayExist,
			keep:    `provisioner volumeBindingMode allowedTopologies`,
			records: shelved(model.NewStorageClass, func(c *model.Catalog) *model.Shelf[model.StorageClass] { return &c.StorageClasses })},
		{name: model.InputCSINodes, resource: global(storage, "CSINode", "csinodes"), sign: driversRun, keep: `spec{drivers{name topologyKeys allocatable}}`,
			records: shelved(model.NewCSINode, func(c *model.Catalog) *model.Shelf[model.CSINode] { return &c.CSINodes })},
		{name: model.InputCSIDrivers, resource: global(storage, "CSIDriver", "csidrivers"), sign: driversRun, keep: `spec{storageCapacity preventPodSchedulingIfMissing}`,
			records: shelved(model.NewCSIDriver, func(c *model.Catalog) *model.Shelf[model.CSIDriver] { return &c.CSIDrivers })},
		{name: model.InputCapacities, resource: namespaced(storage, "CSIStorageCapacity", "csistoragecapacities"), sign: capacityIsTracked,
			keep:    `nodeTopology storageClassName capacity maximumVolumeSize`,
			records: shelved(model.NewStorageCapacity, func(c *model.Catalog) *model.Shelf[model.StorageCapacity] { return &c.Capacities })},
		// These add only the volumes that pods have left behind, which are soon detached.
		{name: model.InputAttachments, resource: global(storage, "VolumeAttachment", "volumeattachments"), sign: never, keep: `spec{nodeName source{persistentVolumeName}}`,
			records: shelved(model.NewAttachment, func(c *model.Catalog) *model.Shelf[model.Attachment] { return &c.Attachments })},
	}
}

// storageMayExist holds for any cloud's nodes, since a cloud brings its classes, and for anything that has a claim.
func storageMayExist(s *signs) bool {
	for pod := range s.pods.groups {
		if len(pod.Mounts) > 0 {
			return true
		}
	}
	claims := func(template *corev1.PodTemplateSpec) bool {
		return slices.ContainsFunc(template.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil })
	}
	for _, o := range s.objects[model.InputDeployments] {
		if claims(&o.(*appsv1.Deployment).Spec.Template) {
			return true
		}
	}
	for _, o := range s.objects[model.InputStatefulSets] {
		if spec := &o.(*appsv1.StatefulSet).Spec; len(spec.VolumeClaimTemplates) > 0 || claims(&spec.Template) {
			return true
		}
	}
	return len(s.objects[model.InputClaims]) > 0 || driversRun(s) || s.anyNode(func(node *corev1.Node) bool { return node.Spec.ProviderID != "" })
}

// driversRun looks for the annotation in which a kubelet lists its CSI drivers.
func driversRun(s *signs) bool {
	return len(s.objects[model.InputCapacities]) > 0 ||
		s.anyNode(func(node *corev1.Node) bool { return node.Annotations["csi.volume.kubernetes.io/nodeid"] != "" })
}

func capacityIsTracked(s *signs) bool {
	for _, o := range s.objects[model.InputCSIDrivers] {
		if model.NewCSIDriver(o.(*storagev1.CSIDriver)).TracksCapacity {
			return true
		}
	}
	return false
}
