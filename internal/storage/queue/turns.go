package queue

import "sync"

// turns orders the keys of a fair queue. It shows the work queue only those that may be started now.
//
// A group that falls below its limit wakes no one: the worker that has just finished asks for the next key.
type turns[K comparable] struct {
	groupOf func(K) string
	limit   int

	mu     sync.Mutex
	groups map[string]*group[K]
	// line holds each group that has keys waiting and is below the limit, once.
	line []*group[K]
}

type group[K comparable] struct {
	waiting []K
	running int
	inLine  bool
}

func (t *turns[K]) lineUp(g *group[K]) {
	if !g.inLine && len(g.waiting) > 0 && g.running < t.limit {
		g.inLine = true
		t.line = append(t.line, g)
	}
}

// Touch implements workqueue.Queue. A key that is added again keeps its place.
func (t *turns[K]) Touch(K) {}

// Push implements workqueue.Queue.
func (t *turns[K]) Push(key K) {
	t.mu.Lock()
	defer t.mu.Unlock()
	name := t.groupOf(key)
	if t.groups[name] == nil {
		t.groups[name] = &group[K]{}
	}
	g := t.groups[name]
	g.waiting = append(g.waiting, key)
	t.lineUp(g)
}

// Len implements workqueue.Queue. It is 0 if no key may be started.
func (t *turns[K]) Len() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.line)
}

// Pop implements workqueue.Queue.
func (t *turns[K]) Pop() K {
	t.mu.Lock()
	defer t.mu.Unlock()
	g := t.line[0]
	key := g.waiting[0]
	t.line, g.waiting, g.inLine = t.line[1:], g.waiting[1:], false
	g.running++
	t.lineUp(g)
	return key
}

func (t *turns[K]) finish(key K) {
	t.mu.Lock()
	defer t.mu.Unlock()
	name := t.groupOf(key)
	g := t.groups[name]
	g.running--
	t.lineUp(g)
	if g.running == 0 && len(g.waiting) == 0 {
		delete(t.groups, name)
	}
}
