package model

import (
	"math"
	"time"

	"k8s.io/utils/ptr"
)

// The annotations by which OpenYurt marks a node as autonomous. It has deprecated the first two.
const (
	yurtBinding  = "apps.openyurt.io/binding"
	yurtAutonomy = "node.beta.openyurt.io/autonomy"
	yurtDuration = "node.openyurt.io/autonomy-duration"
)

// AutonomyAnnotations lists them.
var AutonomyAnnotations = []string{yurtBinding, yurtAutonomy, yurtDuration}

// autonomy reports whether a node's annotations make it autonomous, and for how many seconds
// its pods then stay once it has lost touch. 0 is for ever. A duration that does not parse counts for nothing.
func (n *Node) autonomy() (autonomous bool, seconds int64) {
	if n.Annotations[yurtBinding] == "true" || n.Annotations[yurtAutonomy] == "true" {
		return true, 0
	}
	text, set := n.Annotations[yurtDuration]
	if !set {
		return false, 0
	}
	duration, err := time.ParseDuration(text)
	return err == nil, int64(math.Ceil(max(duration, 0).Seconds()))
}

// AutonomyLimit returns for how many seconds an autonomous member keeps its pods once it has lost touch. It is nil for ever.
func (c *Cluster) AutonomyLimit(m *Member) *int64 {
	if _, seconds := m.autonomy(); seconds > 0 && !ptr.Deref(c.Pools.Spec(m.Pool).Autonomy, false) {
		return &seconds
	}
	return nil
}
