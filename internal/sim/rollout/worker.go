package rollout

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/model/limits"
	"github.com/headroom-dev/headroom/internal/model/upgrade"
)

const (
	// TaskAnnotation on a worker holds its Task as JSON. Workers are the only record of upgrades that are under way or have failed.
	TaskAnnotation = "headroom.dev/worker-record"
	taskFormat     = 1
	// ExitUntouched is the exit code of a worker that gave up before it changed the file.
	ExitUntouched = 3
)

// Step is what a worker does.
type Step string

// The steps.
const (
	Install  Step = "install"
	Rollback Step = "rollback"
)

// Task is one worker's job. It is stored, so every later release must read it.
type Task struct {
	Format int  `json:"format"`
	Step   Step `json:"step"`
	// Namespace and Name are the static pod's.
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Revision is the one to install, or to take away.
	Revision string `json:"revision"`
	// File is what the pod's file must be called, or is empty.
	File string `json:"file,omitempty"`
	// Reason says why it is taken away.
	Reason string `json:"reason,omitempty"`
}

// StaticPod returns the name of the pod that the task is for.
func (t Task) StaticPod() types.NamespacedName {
	return types.NamespacedName{Namespace: t.Namespace, Name: t.Name}
}

// Worker is a pod that changes one file on one node.
type Worker struct {
	Task
	Pod Pod
	// Ended is zero until it has. Untouched is set if it is known to have changed nothing.
	Ended             time.Time
	Failed, Untouched bool
	// Problem says why it has failed, or has not started.
	Problem string
}

// NewWorker compacts a pod in the workers' namespace. It returns nil for one that has no task which this release can read.
func NewWorker(pod *corev1.Pod) *Worker {
	w := &Worker{Pod: newPod(pod, ""), Failed: pod.Status.Phase == corev1.PodFailed, Problem: pod.Status.Message}
	if json.Unmarshal([]byte(pod.Annotations[TaskAnnotation]), &w.Task) != nil || w.Format != taskFormat || w.Step != Install && w.Step != Rollback {
		return nil
	}
	var finished time.Time
	for _, container := range pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil {
			w.Problem = cmp.Or(w.Problem, waiting.Message, waiting.Reason)
		}
		if ended := container.State.Terminated; ended != nil {
			finished, w.Untouched, w.Problem = ended.FinishedAt.Time, ended.ExitCode == ExitUntouched, cmp.Or(ended.Message, w.Problem, ended.Reason)
		}
	}
	if w.Failed || pod.Status.Phase == corev1.PodSucceeded {
		// The node's clock may be behind.
		w.Ended = later(w.Pod.Created, finished)
	}
	w.Problem = limits.Shorten(strings.Join(strings.Fields(w.Problem), " "), 300)
	return w
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Mirror is the kubelet's copy of a static pod.
type Mirror struct {
	Pod
	// Of is the name that the pod has in its file.
	Of types.NamespacedName
}

// NewMirror compacts a pod. It returns nil for one that mirrors no file.
func NewMirror(pod *corev1.Pod) *Mirror {
	_, mirrors := pod.Annotations[corev1.MirrorPodAnnotationKey]
	name, suffixed := strings.CutSuffix(pod.Name, "-"+pod.Spec.NodeName)
	if !mirrors || !suffixed || cmp.Or(pod.Annotations["kubernetes.io/config.source"], "file") != "file" {
		return nil
	}
	return &Mirror{newPod(pod, pod.Annotations[upgrade.RevisionAnnotation]), types.NamespacedName{Namespace: pod.Namespace, Name: name}}
}
