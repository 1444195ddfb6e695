package world

import (
	"slices"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/resources"
	"github.com/headroom-dev/headroom/internal/model/shape"
	"github.com/headroom-dev/headroom/internal/sim/devices"
)

// stockDevices has the simulation heed the snapshot's device claims, if those can be known.
func (s *Simulation) stockDevices() {
	if len(s.deviceGaps()) > 0 {
		s.UseDevices(nil)
		return
	}
	s.UseDevices(devices.New(s.Devices, s.Cluster, func(node string) []*model.Pod {
		if pool, i := s.Locate(node); pool != nil {
			return pool.Members[i].Pods
		}
		return nil
	}))
}

// deviceGaps lists what keeps claims from being heeded.
func (s *Snapshot) deviceGaps() []string {
	gaps := s.Unread.Among("", model.DeviceInputs...)
	if len(gaps) == 0 && s.NoDevices() {
		// Before Kubernetes 1.34 these had versions that Headroom does not read.
		return []string{"device claims, as the cluster has nothing in resource.k8s.io/v1"}
	}
	return gaps
}

// DeviceDoubts lists what could leave a pod less room than was counted.
func (s *Snapshot) DeviceDoubts(pod shape.Pod) []string {
	if len(pod.DeviceClaims) == 0 {
		return nil
	}
	return s.deviceGaps()
}

// DeviceHopes lists what could give it more: an extended resource was sought only in the nodes' allocatable, though a DeviceClass may serve it.
func (s *Snapshot) DeviceHopes(pod shape.Pod) []string {
	served := func(request resources.Amount) bool { return s.ClassServing(request.Name) != nil }
	switch {
	case !pod.AsksForExtendedResource():
		return nil
	case slices.ContainsFunc(pod.Requests.Other, served):
		return s.Unread.Among("", model.DeviceInputs...)
	default:
		return s.Unread.Among("", model.InputDeviceClasses)
	}
}
