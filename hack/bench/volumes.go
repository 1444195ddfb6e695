package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-dev/headroom/internal/testing/fixture"
	"github.com/headroom-dev/headroom/internal/testing/harness"
)

const (
	volumesPerNode = 4
	storageClass   = "disks"
	storageDriver  = "disks.example.com"
)

// volumes compares the peak memory before and after some of the fleet gets volumes. The fleet keeps them.
func (b *bench) volumes(ctx context.Context) (err error) {
	if b.plainPeak == 0 {
		if b.plainPeak, err = b.freshPeak(ctx, "with no volumes"); err != nil {
			return err
		}
		if err := b.addVolumes(ctx); err != nil {
			return err
		}
		if err := b.restartHost(ctx); err != nil {
			return err
		}
	}
	peak, err := b.freshPeak(ctx, "with volumes")
	if err == nil {
		report(fmt.Sprintf("Peak resident memory through a start and churn, with %d volumes", b.statefulSets()*replicas),
			"%d MiB; with none %d MiB; ratio %.2f", peak, b.plainPeak, float64(peak)/float64(b.plainPeak))
	}
	return err
}

func (b *bench) freshPeak(ctx context.Context, run string) (uint64, error) {
	b.stop()
	defer b.stop()
	if err := b.serve(ctx); err != nil {
		return 0, err
	}
	if err := b.watched(ctx, many, run, ""); err != nil {
		return 0, err
	}
	return peakMemory(b.server.PID())
}

func (b *bench) statefulSets() int { return (b.nodes*volumesPerNode + replicas - 1) / replicas }

// addVolumes replaces the first Deployments by StatefulSets, each of whose pods has a disk in its node's zone.
func (b *bench) addVolumes(ctx context.Context) error {
	log.Printf("Loading %d volumes", b.statefulSets()*replicas)
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: storageClass}, Provisioner: storageDriver, VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer)}
	return errors.Join(b.Create(ctx, class), parallel(ctx, b.nodes, func(ctx context.Context, i int) error {
		return b.Create(ctx, &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: nodeName(i)}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{
			Name: storageDriver, NodeID: instanceID(i), TopologyKeys: []string{corev1.LabelTopologyZone}, Allocatable: &storagev1.VolumeNodeResources{Count: new(int32(100))}}}}})
	}), parallel(ctx, b.statefulSets(), b.makeStateful))
}

func (b *bench) makeStateful(ctx context.Context, i int) error {
	d := newDeployment(i)
	set := &appsv1.StatefulSet{ObjectMeta: d.ObjectMeta, Spec: appsv1.StatefulSetSpec{
		Replicas: d.Spec.Replicas, Selector: d.Spec.Selector, Template: d.Spec.Template,
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: claimSpec("")}},
	}}
	hpa := fixture.HPA(d.Namespace, d.Name, "StatefulSet/"+d.Name, replicas, 2*replicas)
	if err := errors.Join(b.Delete(ctx, d, newReplicaSet(d), hpa), b.Create(ctx, set, hpa)); err != nil {
		return err
	}
	for ordinal := range replicas {
		n := i*replicas + ordinal
		if err := b.Kube.CoreV1().Pods(d.Namespace).Delete(ctx, podName(n), metav1.DeleteOptions{}); err != nil {
			return err
		}
		if err := b.Create(ctx, member(set, ordinal, b.nodeOf(n))...); err != nil {
			return err
		}
	}
	return nil
}

func claimSpec(volume string) corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		StorageClassName: new(storageClass), VolumeName: volume, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources: corev1.VolumeResourceRequirements{Requests: fixture.Resources("storage=10Gi")},
	}
}

// member returns a pod, its claim and its volume, as their controllers would make them.
func member(set *appsv1.StatefulSet, ordinal, node int) []harness.Object {
	name := fmt.Sprint(set.Name, "-", ordinal)
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: set.Namespace, Name: "data-" + name, Labels: set.Spec.Selector.MatchLabels,
			Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}},
		Spec: claimSpec(fmt.Sprintf("pvc-%08d-0000-4000-8000-%012d", node, ordinal) + set.Name),
	}
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: claim.Spec.VolumeName}, Spec: corev1.PersistentVolumeSpec{
		StorageClassName: storageClass, AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests,
		ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name},
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: storageDriver, VolumeHandle: "disk-" + name}},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zoneOf(node)}}}}}}},
	}}
	template := set.Spec.Template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.Name, pod.Spec.NodeName = set.Namespace, name, nodeName(node)
	pod.Labels[appsv1.StatefulSetRevisionLabel], pod.Labels[appsv1.StatefulSetPodNameLabel], pod.Labels[appsv1.PodIndexLabel] = set.Name+"-1", name, strconv.Itoa(ordinal)
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: set.Name, UID: "1", Controller: new(true)}}
	pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}}}}
	return []harness.Object{volume, claim, pod}
}
