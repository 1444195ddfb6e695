// Package fakekubelet plays the kubelets of some nodes, each with a real directory of static pods.
//
// It runs no container but those of Headroom's own image, as a program on that directory. Other pods go by their image's tag.
package fakekubelet

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"
)

const (
	// HeadroomImage stands for the program.
	HeadroomImage = "example.invalid/headroom"
	// Broken is the tag of a pod that never becomes ready.
	Broken = "broken"
	// Fatal is the tag of a pod that becomes ready, and then cuts its node off.
	Fatal = "fatal"

	staticPodPath = "/etc/kubernetes/manifests"
)

// Fleet is the kubelets.
type Fleet struct {
	kube          kubernetes.Interface
	program, root string

	// mu is held for a whole round, so a change takes effect before its method returns.
	mu sync.Mutex
	// nodes holds those that are in touch, and held the tags whose pods are not ready yet.
	nodes, held sets.Set[string]
	// ran holds the outcome of each run of the program, by the UID of its pod.
	ran map[string]*corev1.ContainerStateTerminated
}

// New returns kubelets that keep their files under root. program is Headroom's server.
func New(kube kubernetes.Interface, program, root string) *Fleet {
	return &Fleet{kube: kube, program: program, root: root, nodes: sets.New[string](), held: sets.New[string](), ran: map[string]*corev1.ContainerStateTerminated{}}
}

// Dir returns a node's directory of static pods. It is for the caller to make.
func (f *Fleet) Dir(node string) string { return filepath.Join(f.root, node, staticPodPath) }

// Connect has a node's kubelet do its work, or go silent.
func (f *Fleet) Connect(node string, on bool) { f.set(f.nodes, node, on) }

// Hold keeps the pods of a tag from becoming ready, or lets them.
func (f *Fleet) Hold(tag string, on bool) { f.set(f.held, tag, on) }

func (f *Fleet) set(in sets.Set[string], item string, on bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if in.Delete(item); on {
		in.Insert(item)
	}
}

// Run works until ctx ends. What fails is told to report, and tried again.
func (f *Fleet) Run(ctx context.Context, report func(error)) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if err := f.round(ctx); err != nil && ctx.Err() == nil {
			report(err)
		}
	}, 100*time.Millisecond)
}

func (f *Fleet) round(ctx context.Context) error {
	all, err := f.kube.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var faults []error
	for _, node := range sets.List(f.nodes) {
		pods := slices.DeleteFunc(slices.Clone(all.Items), func(pod corev1.Pod) bool { return pod.Spec.NodeName != node })
		faults = append(faults, f.beat(ctx, node), f.mirror(ctx, node, pods))
		for i := range pods {
			if err := f.tend(ctx, &pods[i]); !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
				faults = append(faults, err)
			}
		}
	}
	return errors.Join(faults...)
}

func (f *Fleet) beat(ctx context.Context, node string) error {
	leases := f.kube.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	lease, err := leases.Get(ctx, node, metav1.GetOptions{})
	spec := coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro())}
	if apierrors.IsNotFound(err) {
		_, err = leases.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: spec}, metav1.CreateOptions{})
	} else if err == nil && time.Since(lease.Spec.RenewTime.Time) > time.Second/2 {
		lease.Spec = spec
		_, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
	return err
}

// mirror keeps a mirror pod for each file whose name does not start with a dot.
func (f *Fleet) mirror(ctx context.Context, node string, pods []corev1.Pod) error {
	paths, err := filepath.Glob(filepath.Join(f.Dir(node), "[^.]*"))
	faults := []error{err}
	wanted := map[string]*corev1.Pod{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		pod := &corev1.Pod{}
		if err := errors.Join(err, yaml.UnmarshalStrict(content, pod)); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		hash := fmt.Sprintf("%x", sha256.Sum256(content))
		pod.Name, pod.Spec.NodeName = pod.Name+"-"+node, node
		pod.Annotations = labels.Merge(pod.Annotations, labels.Set{corev1.MirrorPodAnnotationKey: hash, "kubernetes.io/config.source": "file"})
		wanted[hash] = pod
	}
	for i, pod := range pods {
		if hash, mirrors := pod.Annotations[corev1.MirrorPodAnnotationKey]; wanted[hash] != nil {
			delete(wanted, hash)
		} else if mirrors {
			faults = append(faults, f.remove(ctx, &pods[i]))
		}
	}
	for _, pod := range wanted {
		_, err := f.kube.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

func (f *Fleet) remove(ctx context.Context, pod *corev1.Pod) error {
	return f.kube.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID}})
}

func (f *Fleet) tend(ctx context.Context, pod *corev1.Pod) (err error) {
	container := pod.Spec.Containers[0]
	_, tag, _ := strings.Cut(container.Image, ":")
	switch {
	case pod.DeletionTimestamp != nil:
		return f.remove(ctx, pod)
	case pod.Status.Phase != corev1.PodPending || f.held.Has(tag):
		return nil
	case container.Image == HeadroomImage:
		if err := f.execute(ctx, pod); err != nil {
			return err
		}
	default:
		ready := corev1.ConditionTrue
		if tag == Broken {
			ready = corev1.ConditionFalse
		}
		pod.Status.Phase = corev1.PodRunning
		for _, kind := range []corev1.PodConditionType{corev1.ContainersReady, corev1.PodReady} {
			pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: kind, Status: ready, LastTransitionTime: metav1.Now()})
		}
	}
	if _, err = f.kube.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{}); err == nil && tag == Fatal {
		f.nodes.Delete(pod.Spec.NodeName)
	}
	return err
}

// execute runs a pod's container once, with the node's directory in place of its mount, and gives the pod the outcome.
func (f *Fleet) execute(ctx context.Context, pod *corev1.Pod) error {
	container := pod.Spec.Containers[0]
	if f.ran[string(pod.UID)] == nil {
		volume, mount := pod.Spec.Volumes[0], container.VolumeMounts[0]
		at := slices.Index(container.Args, mount.MountPath)
		if at < 0 || mount.Name != volume.Name || mount.ReadOnly || volume.HostPath == nil || volume.HostPath.Path != staticPodPath {
			return fmt.Errorf("%s does not work on %s", pod.Name, staticPodPath)
		}
		command := exec.CommandContext(ctx, f.program, slices.Replace(slices.Clone(container.Args), at, at+1, f.Dir(pod.Spec.NodeName))...)
		command.Env = []string{}
		for _, variable := range container.Env {
			command.Env = append(command.Env, variable.Name+"="+variable.Value)
		}
		out, err := command.CombinedOutput()
		if command.ProcessState == nil {
			return err
		}
		f.ran[string(pod.UID)] = &corev1.ContainerStateTerminated{ExitCode: int32(command.ProcessState.ExitCode()), Message: string(out), FinishedAt: metav1.Now()}
	}
	ended := f.ran[string(pod.UID)]
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: container.Name, Image: container.Image, State: corev1.ContainerState{Terminated: ended}}}
	if pod.Status.Phase = corev1.PodSucceeded; ended.ExitCode != 0 {
		pod.Status.Phase = corev1.PodFailed
	}
	return nil
}
