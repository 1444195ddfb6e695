package model

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Withdrawal is the request to undo all that the controllers have done.
type Withdrawal struct{}

// NewWithdrawal compacts the ConfigMap that stands for that request.
func NewWithdrawal(*corev1.ConfigMap) *Withdrawal { return &Withdrawal{} }

// SetWithdrawal starts or ends a withdrawal.
func (c *Cluster) SetWithdrawal(_, after *Withdrawal) {
	c.Scaling.Withdrawn = after != nil
	for _, m := range slices.Collect(c.Members()) {
		c.SetNode(m.Node, m.Node)
	}
	c.touchScaling()
}
