package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// The methods here find what a record that decodes, but was edited by hand, can have wrong.

func checkBounds(field string, b v1alpha1.Bounds) error {
	if b.MinReplicas < 0 || b.MaxReplicas < max(b.MinReplicas, 1) {
		return fmt.Errorf("%s is %s, which no HorizontalPodAutoscaler can have", field, b)
	}
	return nil
}

// Check says why the state makes no sense, or returns nil.
func (s *IntentState) Check() error {
	var faults []error
	for i, revision := range s.History {
		faults = append(faults, checkBounds(fmt.Sprintf("history[%d].after", i), revision.After))
	}
	if o := s.Override; o != nil {
		faults = append(faults, checkBounds("override.baseline", o.Baseline))
		if o.Pending != nil {
			faults = append(faults, checkBounds("override.pending.after", o.Pending.After))
		}
		if o.Raise != nil {
			faults = append(faults, checkBounds("override.raise.from", o.Raise.From))
		}
		if o.HPA == "" {
			faults = append(faults, errors.New("override.hpa is empty"))
		}
	}
	return errors.Join(faults...)
}

// Check says why the state makes no sense, or returns nil.
func (s *ScalingState) Check() error {
	for _, id := range slices.Sorted(maps.Keys(s.Groups)) {
		if group := s.Groups[id]; group.Order < 0 || group.Failures < 0 {
			return fmt.Errorf("group %q has a negative order or number of failures", id)
		}
	}
	return nil
}
