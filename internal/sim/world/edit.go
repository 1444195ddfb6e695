package world

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// Edit supposes something about a snapshot. It is given a shallow copy, and must copy whatever else it changes.
type Edit func(*Snapshot)

// With returns the snapshot as it would be after some edits. It shares all that they leave alone.
func (s *Snapshot) With(edits ...Edit) *Snapshot {
	edited := *s
	for _, edit := range edits {
		edit(&edited)
	}
	return &edited
}

// Declare supposes that a ScaleIntent is declared.
func Declare(intent *v1alpha1.ScaleIntent) Edit {
	return func(s *Snapshot) { s.Scaling = s.Declaring(intent) }
}

// Untaint supposes that a node lacks the taints with some key.
func Untaint(name, key string) Edit {
	return func(s *Snapshot) {
		before, i := s.Locate(name)
		if before == nil {
			return
		}
		pool, member, node := *before, *before.Members[i], *before.Members[i].Node
		node.Taints = slices.DeleteFunc(slices.Clone(node.Taints), func(t corev1.Taint) bool { return t.Key == key })
		member.Node, pool.Members, s.Pools = &node, slices.Clone(pool.Members), slices.Clone(s.Pools)
		pool.Members[i], s.Pools[slices.Index(s.Pools, before)] = &member, &pool
	}
}

// At supposes that it is another time.
func At(now time.Time) Edit { return func(s *Snapshot) { s.Now = now } }
