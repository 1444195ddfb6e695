package volume

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	csitranslation "k8s.io/csi-translation-lib"
	"k8s.io/csi-translation-lib/plugins"
)

// The volumes that Kubernetes once mounted by itself now go through CSI drivers, and count against those drivers' limits.

var (
	translator = csitranslation.New()
	// migrated are the plugins that the scheduler translates.
	migrated = []string{plugins.AWSEBSInTreePluginName, plugins.GCEPDInTreePluginName, plugins.AzureDiskInTreePluginName,
		plugins.CinderInTreePluginName, plugins.PortworxVolumePluginName}
)

// ZoneKeys are the labels in which CSI drivers repeat a node's zone.
var ZoneKeys = []string{plugins.AWSEBSTopologyKey, plugins.GCEPDTopologyKey, plugins.AzureDiskTopologyKey, plugins.CinderTopologyKey}

// WellKnown returns the names of plugins, drivers and labels whose spelling has a meaning here.
func WellKnown() []string {
	names := slices.Concat(migrated, ZoneKeys)
	for _, plugin := range migrated {
		names = append(names, DriverOf(plugin))
	}
	return names
}

// DriverOf returns the CSI driver that does a provisioner's work.
func DriverOf(provisioner string) string {
	if !slices.Contains(migrated, provisioner) {
		return provisioner
	}
	driver, _ := translator.GetCSINameFromInTreeName(provisioner) // It knows those.
	return driver
}

// Locate returns a volume's CSI driver, if it has one, and the nodes that its affinity allows.
func Locate(pv *corev1.PersistentVolume) (driver string, reach Reach) {
	terms := termsOf(pv)
	if pv.Spec.CSI != nil {
		return pv.Spec.CSI.Driver, ReachOf(terms)
	}
	source := &pv.Spec.PersistentVolumeSource
	disk := &corev1.PersistentVolume{ObjectMeta: pv.ObjectMeta, Spec: corev1.PersistentVolumeSpec{NodeAffinity: pv.Spec.NodeAffinity}}
	// Only a disk's kind bears on its topology, and blank ones translate the same in a snapshot, which keeps no more.
	switch {
	case source.AWSElasticBlockStore != nil:
		driver, disk.Spec.AWSElasticBlockStore = plugins.AWSEBSDriverName, &corev1.AWSElasticBlockStoreVolumeSource{}
	case source.GCEPersistentDisk != nil:
		driver, disk.Spec.GCEPersistentDisk = plugins.GCEPDDriverName, &corev1.GCEPersistentDiskVolumeSource{}
	case source.Cinder != nil:
		driver, disk.Spec.Cinder = plugins.CinderDriverName, &corev1.CinderPersistentVolumeSource{}
	case source.AzureDisk != nil:
		return plugins.AzureDiskDriverName, ReachOf(terms)
	case source.PortworxVolume != nil:
		return plugins.PortworxDriverName, ReachOf(terms)
	default:
		return "", ReachOf(terms)
	}
	// A node that runs the driver goes by the driver's own zone label, and another by the label in the volume.
	if translated, err := translator.TranslateInTreePVToCSI(logr.Discard(), disk); err == nil && len(terms) > 0 {
		terms = slices.Concat(terms, termsOf(translated))
	}
	return driver, ReachOf(terms)
}

func termsOf(pv *corev1.PersistentVolume) []corev1.NodeSelectorTerm {
	if a := pv.Spec.NodeAffinity; a != nil && a.Required != nil {
		return a.Required.NodeSelectorTerms
	}
	return nil
}

// Disk is a volume that a pod names by itself, with no claim.
type Disk struct {
	// ID is the same for pods that mount the same disk.
	ID string
	// Driver is empty if the disk counts against no limit.
	Driver string
	// Exclusive is set if no other pod on the node may mount the disk.
	Exclusive bool
}

// TrimDisk returns the part of a volume that DisksOf reads, or nil if it is no disk.
func TrimDisk(v *corev1.VolumeSource) *corev1.VolumeSource {
	switch {
	case v.AWSElasticBlockStore != nil:
		return &corev1.VolumeSource{AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: v.AWSElasticBlockStore.VolumeID}}
	case v.GCEPersistentDisk != nil:
		return &corev1.VolumeSource{GCEPersistentDisk: &corev1.GCEPersistentDiskVolumeSource{PDName: v.GCEPersistentDisk.PDName, ReadOnly: v.GCEPersistentDisk.ReadOnly}}
	case v.ISCSI != nil:
		return &corev1.VolumeSource{ISCSI: &corev1.ISCSIVolumeSource{IQN: v.ISCSI.IQN, ReadOnly: v.ISCSI.ReadOnly}}
	case v.RBD != nil:
		return &corev1.VolumeSource{RBD: &corev1.RBDVolumeSource{CephMonitors: v.RBD.CephMonitors, RBDPool: cmp.Or(v.RBD.RBDPool, "rbd"), RBDImage: v.RBD.RBDImage, ReadOnly: v.RBD.ReadOnly}}
	case v.AzureDisk != nil:
		return &corev1.VolumeSource{AzureDisk: &corev1.AzureDiskVolumeSource{DataDiskURI: v.AzureDisk.DataDiskURI}}
	case v.Cinder != nil:
		return &corev1.VolumeSource{Cinder: &corev1.CinderVolumeSource{VolumeID: v.Cinder.VolumeID}}
	case v.PortworxVolume != nil:
		return &corev1.VolumeSource{PortworxVolume: &corev1.PortworxVolumeSource{VolumeID: v.PortworxVolume.VolumeID}}
	default:
		return nil
	}
}

// DisksOf returns the disk in a trimmed volume, if it is one. A Ceph image comes once for each monitor, as any one in common makes a conflict.
func DisksOf(v *corev1.VolumeSource) (disks []Disk) {
	switch {
	case v.AWSElasticBlockStore != nil:
		return []Disk{{"EBS volume " + v.AWSElasticBlockStore.VolumeID, plugins.AWSEBSDriverName, true}}
	case v.GCEPersistentDisk != nil:
		return []Disk{{"GCE disk " + v.GCEPersistentDisk.PDName, plugins.GCEPDDriverName, !v.GCEPersistentDisk.ReadOnly}}
	case v.ISCSI != nil:
		return []Disk{{"iSCSI target " + v.ISCSI.IQN, "", !v.ISCSI.ReadOnly}}
	case v.AzureDisk != nil:
		return []Disk{{"Azure disk " + v.AzureDisk.DataDiskURI, plugins.AzureDiskDriverName, false}}
	case v.Cinder != nil:
		return []Disk{{"Cinder volume " + v.Cinder.VolumeID, plugins.CinderDriverName, false}}
	case v.PortworxVolume != nil:
		return []Disk{{"Portworx volume " + v.PortworxVolume.VolumeID, plugins.PortworxDriverName, false}}
	case v.RBD != nil:
		for _, monitor := range v.RBD.CephMonitors {
			disks = append(disks, Disk{"Ceph image " + v.RBD.RBDPool + "/" + v.RBD.RBDImage + " at " + strconv.Quote(monitor), "", !v.RBD.ReadOnly})
		}
	}
	return disks
}
