package model

import (
	"slices"
	"strings"
)

// roster holds each pool's members, in order of name. It holds no empty lists.
// A pool is read whole at each change to one of its pods, so that must take no look-ups.
type roster map[string][]*Member

// replace swaps one node's member. before is nil for a new node, and after for one that is gone.
func (r roster) replace(before, after *Member) {
	if before != nil {
		i := r.find(before)
		if after != nil && after.Pool == before.Pool {
			r[before.Pool][i] = after
			return
		}
		if r[before.Pool] = slices.Delete(r[before.Pool], i, i+1); len(r[before.Pool]) == 0 {
			delete(r, before.Pool)
		}
	}
	if after != nil {
		r[after.Pool] = slices.Insert(r[after.Pool], r.find(after), after)
	}
}

// find returns where a member is, or belongs, in its pool's list.
func (r roster) find(m *Member) int {
	i, _ := slices.BinarySearchFunc(r[m.Pool], m.Name, func(other *Member, name string) int { return strings.Compare(other.Name, name) })
	return i
}

func (r roster) clone() roster {
	clone := make(roster, len(r))
	for pool, members := range r {
		clone[pool] = slices.Clone(members)
	}
	return clone
}
