package answer

import (
	"container/heap"
	"maps"
)

// turns is a fair queue of entries: the next comes from the namespace that has had the least work done.
type turns struct {
	waiting tenants
	// known also holds the namespaces that wait for nothing, while they are ahead of level.
	known map[string]*tenant
	// level is the work that the namespace served last had had before. One that starts to wait starts there, so it cannot save up.
	level int64
}

type tenant struct {
	work int64
	// fast holds the entries that a user has just edited. An entry can be in both lanes.
	fast, slow []*entry
	// index is its place in the heap, or -1.
	index int
}

func (t *turns) add(e *entry, hurry bool) {
	owner := t.known[e.subject.Namespace]
	if owner == nil {
		if t.known == nil {
			t.known = map[string]*tenant{}
		}
		owner = &tenant{index: -1}
		t.known[e.subject.Namespace] = owner
	}
	if hurry {
		owner.fast, e.hurried = append(owner.fast, e), true
	} else {
		owner.slow = append(owner.slow, e)
	}
	if owner.index < 0 {
		owner.work = max(owner.work, t.level)
		heap.Push(&t.waiting, owner)
	}
}

// next returns the stale entry whose turn it is, or nil.
func (t *turns) next() *entry {
	for len(t.waiting) > 0 {
		owner := t.waiting[0]
		var e *entry
		switch {
		case len(owner.fast) > 0:
			e, owner.fast = owner.fast[0], owner.fast[1:]
			e.hurried = false
		case len(owner.slow) > 0:
			e, owner.slow = owner.slow[0], owner.slow[1:]
		default:
			owner.fast, owner.slow = nil, nil
			heap.Pop(&t.waiting)
			continue
		}
		if e.stale {
			t.level = owner.work
			return e
		}
	}
	maps.DeleteFunc(t.known, func(_ string, owner *tenant) bool { return owner.work <= t.level })
	return nil
}

// charge accounts for work on the entry that next returned last.
func (t *turns) charge(e *entry, steps int64) {
	owner := t.known[e.subject.Namespace]
	owner.work += steps
	heap.Fix(&t.waiting, owner.index)
}

// tenants implements heap.Interface.
type tenants []*tenant

func (h tenants) Len() int           { return len(h) }
func (h tenants) Less(i, j int) bool { return h[i].work < h[j].work }

func (h tenants) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *tenants) Push(owner any) {
	owner.(*tenant).index = len(*h)
	*h = append(*h, owner.(*tenant))
}

func (h *tenants) Pop() any {
	last := (*h)[len(*h)-1]
	*h, last.index = (*h)[:len(*h)-1], -1
	return last
}
