package resources

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Of returns the amount of one resource.
func (l List) Of(name corev1.ResourceName) int64 {
	for listed, amount := range l.All() {
		if listed == name {
			return amount
		}
	}
	return 0
}

// DevicesNotIn returns the resources of l that a device plugin has to announce, such as GPUs, of which other has none.
func (l List) DevicesNotIn(other List) (devices List) {
	for _, amount := range l.Other {
		if amount.Value > 0 && strings.Contains(string(amount.Name), "/") && other.Of(amount.Name) == 0 {
			devices.Other = append(devices.Other, amount)
		}
	}
	return devices
}
