package source

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
			keep: `spec{volumeName ` + claimFields + `} status{phase}`, own: claimsOwn,
			records: shelved(model.NewClaim, func(c *model.Catalog) *model.Shelf[model.Claim] { return &c.Claims }).restated(dropOrigin)},
		{name: model.InputVolumes, resource: global(core, "PersistentVolume", "persistentvolumes"), sign: storageMayExist, keep: volumeFields, own: volumesOwn,
			records: shelved(model.NewVolume, func(c *model.Catalog) *model.Shelf[model.Volume] { return &c.Volumes }).restated(restateVolume)},
		{name: model.InputStorageClasses, resource: global(storage, "StorageClass", "storageclasses"), sign: storageMayExist,
			keep:    `provisioner volumeBindingMode allowedTopologies`,
			records: shelved(model.NewStorageClass, func(c *model.Catalog) *model.Shelf[model.StorageClass] { return &c.StorageClasses })},
		{name: model.InputCSINodes, resource: global(storage, "CSINode", "csinodes"), sign: driversRun, keep: `spec{drivers{name topologyKeys allocatable}}`,
			own:     func(o object) []*string { return []*string{&o.(*storagev1.CSINode).Name} },
			records: shelved(model.NewCSINode, func(c *model.Catalog) *model.Shelf[model.CSINode] { return &c.CSINodes }).restated(dropOrigin)},
		{name: model.InputCSIDrivers, resource: global(storage, "CSIDriver", "csidrivers"), sign: driversRun, keep: `spec{storageCapacity preventPodSchedulingIfMissing}`,
			records: shelved(model.NewCSIDriver, func(c *model.Catalog) *model.Shelf[model.CSIDriver] { return &c.CSIDrivers })},
		{name: model.InputCapacities, resource: namespaced(storage, "CSIStorageCapacity", "csistoragecapacities"), sign: capacityIsTracked,
			keep:    `nodeTopology storageClassName capacity maximumVolumeSize`,
			records: shelved(model.NewStorageCapacity, func(c *model.Catalog) *model.Shelf[model.StorageCapacity] { return &c.Capacities })},
		// These add only the volumes that pods have left behind, which are soon detached.
		{name: model.InputAttachments, resource: global(storage, "VolumeAttachment", "volumeattachments"), sign: never, keep: `spec{nodeName source{persistentVolumeName}}`,
			own:     attachmentsOwn,
			records: shelved(model.NewAttachment, func(c *model.Catalog) *model.Shelf[model.Attachment] { return &c.Attachments }).restated(dropOrigin)},
	}
}

func claimsOwn(o object) []*string {
	claim := o.(*corev1.PersistentVolumeClaim)
	return []*string{&claim.Name, &claim.Spec.VolumeName}
}

func volumesOwn(o object) []*string {
	volume := o.(*corev1.PersistentVolume)
	if volume.Spec.CSI == nil {
		return []*string{&volume.Name}
	}
	return []*string{&volume.Name, &volume.Spec.CSI.VolumeHandle}
}

func attachmentsOwn(o object) []*string {
	attachment := o.(*storagev1.VolumeAttachment)
	if attachment.Spec.Source.PersistentVolumeName == nil {
		return []*string{&attachment.Name, &attachment.Spec.NodeName}
	}
	return []*string{&attachment.Name, &attachment.Spec.NodeName, attachment.Spec.Source.PersistentVolumeName}
}

// dropOrigin drops when and by whom an object was made, which would keep it from being saved together with others.
func dropOrigin[O object, R any](o O, _ *R) {
	o.SetCreationTimestamp(metav1.Time{})
	o.SetOwnerReferences(nil)
	o.SetManagedFields(nil)
}

func restateVolume(volume *corev1.PersistentVolume, record *model.Volume) {
	dropOrigin(volume, record)
	if record.Reserved == nil {
		volume.Spec.ClaimRef = nil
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
