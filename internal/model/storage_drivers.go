package model

import (
	"fmt"
	"math"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/share"
	"github.com/headroom-dev/headroom/internal/model/volume"
)

// The annotations that make a StorageClass the default.
const (
	DefaultClassKey     = "storageclass.kubernetes.io/is-default-class"
	BetaDefaultClassKey = "storageclass.beta.kubernetes.io/is-default-class"
)

// StorageClass is what is kept of a StorageClass.
type StorageClass struct {
	Named
	// Driver makes its volumes. It is empty if they are made by hand.
	Driver  string
	Allowed volume.Reach
	// Waits is set if a claim is bound only once its first pod has a node.
	Waits   bool
	Default bool
	// Created is in Unix seconds.
	Created int64
}

// NewStorageClass compacts a StorageClass.
func NewStorageClass(class *storagev1.StorageClass) *StorageClass {
	c := &StorageClass{
		Named: nameOf(class), Allowed: volume.Allowed(class.AllowedTopologies), Created: class.CreationTimestamp.Unix(),
		Waits:   ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer,
		Default: class.Annotations[DefaultClassKey] == "true" || class.Annotations[BetaDefaultClassKey] == "true",
	}
	if class.Provisioner != storagehelpers.NotSupportedProvisioner {
		c.Driver = volume.DriverOf(class.Provisioner)
	}
	return c
}

// CSINode is what is kept of a CSINode.
type CSINode struct {
	Named
	// Drivers is shared among the nodes that have the same.
	Drivers *[]NodeDriver
}

// NodeDriver is a CSI driver that runs on a node.
type NodeDriver struct {
	Name string
	// Limit is how many volumes it can attach there, or NoAttachLimit.
	Limit int32
	// Keys are the node labels that say where its volumes can be used.
	Keys []string
}

// NoAttachLimit is the limit of a driver that has none.
const NoAttachLimit = math.MaxInt32

var nodeDrivers share.Pool[[]NodeDriver]

// NewCSINode compacts a CSINode. It returns nil for one with no drivers, which every node has.
func NewCSINode(node *storagev1.CSINode) *CSINode {
	if len(node.Spec.Drivers) == 0 {
		return nil
	}
	var drivers []NodeDriver
	for _, d := range node.Spec.Drivers {
		limit := ptr.Deref(ptr.Deref(d.Allocatable, storagev1.VolumeNodeResources{}).Count, NoAttachLimit)
		drivers = append(drivers, NodeDriver{d.Name, limit, append([]string(nil), d.TopologyKeys...)})
	}
	return &CSINode{Named{Name: share.String(node.Name)}, nodeDrivers.Get(fmt.Sprintf("%#v", drivers), func() *[]NodeDriver { return &drivers })}
}

// CSIDriver is what is kept of a CSIDriver.
type CSIDriver struct {
	Named
	// TracksCapacity is set if it publishes CSIStorageCapacities, and Required if its pods must keep off nodes that lack it.
	TracksCapacity, Required bool
}

// NewCSIDriver compacts a CSIDriver.
func NewCSIDriver(driver *storagev1.CSIDriver) *CSIDriver {
	return &CSIDriver{nameOf(driver), ptr.Deref(driver.Spec.StorageCapacity, false), ptr.Deref(driver.Spec.PreventPodSchedulingIfMissing, false)}
}

// StorageCapacity is what is kept of a CSIStorageCapacity.
type StorageCapacity struct {
	Named
	Class string
	Reach volume.Reach
	// Largest is the size of the largest volume that can be made, and Bytes the room for all.
	Largest, Bytes int64
}

// NewStorageCapacity compacts a CSIStorageCapacity.
func NewStorageCapacity(capacity *storagev1.CSIStorageCapacity) *StorageCapacity {
	c := &StorageCapacity{Named: nameOf(capacity), Class: share.String(capacity.StorageClassName), Reach: volume.Selected(capacity.NodeTopology), Bytes: math.MaxInt64}
	if capacity.Capacity != nil {
		c.Bytes = resources.Count(corev1.ResourceStorage, *capacity.Capacity)
		c.Largest = c.Bytes
	}
	if capacity.MaximumVolumeSize != nil {
		c.Largest = resources.Count(corev1.ResourceStorage, *capacity.MaximumVolumeSize)
	}
	return c
}

// Attachment records that a volume is attached to a node. The node stands in for a namespace, and the name is the volume's.
type Attachment struct{ Named }

// NewAttachment compacts a VolumeAttachment. It returns nil for one of an inline volume, which the scheduler does not count.
func NewAttachment(attachment *storagev1.VolumeAttachment) *Attachment {
	if name := attachment.Spec.Source.PersistentVolumeName; name != nil {
		return &Attachment{Named{share.String(attachment.Spec.NodeName), *name}}
	}
	return nil
}
