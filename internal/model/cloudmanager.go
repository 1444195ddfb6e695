package model

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/internal/model/noderecord"
	"github.com/headroom-dev/headroom/internal/model/platform"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// CloudState is a reason of the condition CloudReady.
type CloudState string

// The states of a cloud. All but the first two are faults.
const (
	CloudWorking CloudState = "Working"
	CloudOpening CloudState = "Opening"
	// CloudCannotOpen is a cloud whose configuration cannot be read, or that its provider cannot set up.
	CloudCannotOpen CloudState = "CannotOpen"
	// CloudCannotRun is a controller that lacks something: an interface of the cloud's, a pod range, or a right.
	CloudCannotRun    CloudState = "CannotRun"
	CloudCallsFailing CloudState = "CallsFailing"
	CloudSlow         CloudState = "Slow"
	// CloudBalancersFailing is apart from CloudCallsFailing because one tenant's Service can cause it.
	CloudBalancersFailing CloudState = "BalancersFailing"
)

// CloudFaults lists the faults, the gravest first.
var CloudFaults = []CloudState{CloudCannotOpen, CloudCannotRun, CloudCallsFailing, CloudSlow, CloudBalancersFailing}

// CloudHealth is how the cloud's controllers fare. It is blank while none uses a cloud.
type CloudHealth struct {
	State   CloudState
	Message string
}

// SetCloudHealth replaces it.
func (c *Cluster) SetCloudHealth(health CloudHealth) {
	c.cloudHealth = health
	c.changes.Pools = c.changes.Pools.Union(c.PoolKeys())
	c.changes.Ranges.Insert(v1alpha1.DefaultRange).Insert(c.Network.DeclaredRanges()...)
}

// CloudHealth returns how the cloud's controllers fare.
func (c *Cluster) CloudHealth() CloudHealth { return c.cloudHealth }

// CloudKeys returns, sorted, the labels and taints in a pool's spec that cloud-node-controller manages. There are none while it is off.
func (s Settings) CloudKeys(spec *v1alpha1.NodePoolSpec) (keys []string) {
	if !s.Controllers.Has(CloudNodeController) {
		return nil
	}
	for key := range spec.Labels {
		if platform.CloudLabel(key) {
			keys = append(keys, key)
		}
	}
	for _, taint := range spec.Taints {
		if platform.CloudTaint(taint) {
			keys = append(keys, taint.Key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Marks returns what a pool puts on its members: all that it declares, but for its CloudKeys.
func (s Settings) Marks(spec *v1alpha1.NodePoolSpec) noderecord.Marks {
	marks := noderecord.Wanted(spec)
	if len(s.CloudKeys(spec)) > 0 {
		marks.Labels, marks.Taints = maps.Clone(marks.Labels), slices.DeleteFunc(slices.Clone(marks.Taints), platform.CloudTaint)
		maps.DeleteFunc(marks.Labels, func(key, _ string) bool { return platform.CloudLabel(key) })
	}
	return marks
}

// HasTaint reports whether a node has a taint with this key.
func (n *Node) HasTaint(key string) bool {
	return slices.ContainsFunc(n.Taints, func(t corev1.Taint) bool { return t.Key == key })
}
