package model

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// The annotations by which a namespace gives its pods a node selector and tolerations, if the admission plugins for them are on.
const (
	nodeSelectorKey          = "scheduler.alpha.kubernetes.io/node-selector"
	openShiftNodeSelectorKey = "openshift.io/node-selector"
	defaultTolerationsKey    = "scheduler.alpha.kubernetes.io/defaultTolerations"
)

// PodDefaults is what a namespace's annotations would add to its pods.
type PodDefaults struct {
	NodeSelector labels.Set
	Tolerations  []corev1.Toleration
	// Broken is set if an annotation does not parse. Its plugin then refuses every pod.
	Broken bool
}

// podDefaultsOf returns nil if they add nothing.
func podDefaultsOf(annotations map[string]string) *PodDefaults {
	var d PodDefaults
	for _, key := range []string{nodeSelectorKey, openShiftNodeSelectorKey} {
		if text := annotations[key]; text != "" {
			selector, err := labels.ConvertSelectorToLabelsMap(text)
			d.NodeSelector, d.Broken = labels.Merge(d.NodeSelector, selector), d.Broken || err != nil
		}
	}
	if text := annotations[defaultTolerationsKey]; text != "" && json.Unmarshal([]byte(text), &d.Tolerations) != nil {
		d.Tolerations, d.Broken = nil, true
	}
	if len(d.NodeSelector)+len(d.Tolerations) == 0 && !d.Broken {
		return nil
	}
	return &d
}

// AdmissionNames returns the keys and names that admission is known by in every cluster.
func AdmissionNames() []string {
	return slices.AppendSeq([]string{nodeSelectorKey, openShiftNodeSelectorKey, defaultTolerationsKey}, maps.Keys(platformWebhooks))
}
