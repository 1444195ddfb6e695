package model

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Removal is an instance that the provider was asked to delete. Some providers list it as if it still ran, so
// this is all that says otherwise. It is stored before the call, and kept until the instance and its Node are gone.
type Removal struct {
	Time metav1.Time `json:"time"`
	// From is the group's target before the call. It is cleared once the provider reports a lower one.
	From int32 `json:"from,omitempty"`
	// Accepted is set once the provider is known to have taken the request.
	Accepted bool `json:"accepted,omitempty"`
}

// Removals returns a group's removals by instance. A group can move to another pool, so all records are searched.
func (c *Cluster) Removals(group string) map[string]Removal {
	all := map[string]Removal{}
	for _, state := range c.scalingStates {
		if state.Value != nil {
			maps.Copy(all, state.Value.Groups[group].Removals)
		}
	}
	return all
}

// RemovalOf finds an instance's removal, whether or not pool-autoscaler is on.
func (c *Cluster) RemovalOf(instance string) (Removal, bool) {
	for _, state := range c.scalingStates {
		if state.Value == nil {
			continue
		}
		for _, group := range state.Value.Groups {
			if removal, found := group.Removals[instance]; found {
				return removal, true
			}
		}
	}
	return Removal{}, false
}

// Hold says why pool-autoscaler leaves a group alone, in all but what it allows. It is blank if there is no reason to.
type Hold struct {
	Reason, Message    string
	MayGrow, MayShrink bool
}

// StopsGrowth reports whether no node may be ordered.
func (h Hold) StopsGrowth() bool { return h.Reason != "" && !h.MayGrow }

// StopsShrinking reports whether no node may be removed.
func (h Hold) StopsShrinking() bool { return h.Reason != "" && !h.MayShrink }
