package placement

import (
	"context"
	"slices"

	"github.com/headroom-dev/headroom/internal/model/resources"
)

// Work is counted in steps, and not in time, so that an answer does not depend on the machine. A step is about one look at one node.
const (
	matchSteps = 4
	bindSteps  = 8
	nodeSteps  = 64
	// lookUpSteps is for finding a claim and its volume.
	lookUpSteps = 16
	// pollEvery is how many steps pass between looks at the context.
	pollEvery = 1 << 14

	// mostBytes is the memory that caches and counters may take. Past keptBytes, the caches are dropped between questions.
	mostBytes = 96 << 20
	keptBytes = 16 << 20
)

// meter counts a simulation's work.
type meter struct {
	// ctx is nil outside Metered.
	ctx context.Context
	// taken counts all steps. Work must end at last, and ctx is next asked at nextPoll.
	taken, last, nextPoll int64
	stopped               bool
	// ceiling is the step at which all work must end, or 0.
	ceiling int64
	// held is about the bytes in the caches, and counted those in the counters.
	held, counted int
}

// Spend accounts for work.
func (m *meter) Spend(steps int) {
	m.taken += int64(steps)
	if m.taken > m.nextPoll {
		m.poll()
	}
}

func (m *meter) poll() {
	if m.ctx != nil {
		m.nextPoll = min(m.taken+pollEvery, m.last)
		m.stopped = m.stopped || m.taken > m.last || m.held+m.counted > mostBytes || m.ctx.Err() != nil
	}
}

// Exhausted reports whether the budget has run out. From then on no node has room, so every search ends, and its result means nothing.
func (m *meter) Exhausted() bool { return m.stopped }

// Metered runs work until it has taken some steps, or ctx ends. It returns the steps taken, and whether work ran to its end.
// The pods that work has placed by then break no rule.
func (c *Cluster) Metered(ctx context.Context, steps int64, work func()) (taken int64, finished bool) {
	before := c.taken
	if c.ceiling > 0 {
		steps = min(steps, c.ceiling-before)
	}
	c.ctx, c.last, c.stopped = ctx, resources.Add(before, steps), steps <= 0
	c.nextPoll = min(c.nextPoll, c.last)
	if !c.stopped {
		work()
	}
	taken, finished = c.taken-before, !c.stopped
	if c.stopped {
		c.nextPoll = 0 // The next work may have to stop for the same reason.
	}
	c.ctx, c.stopped = nil, false
	return taken, finished
}

// Capped runs work, whose calls of Metered together get some steps at most. It returns the steps taken. If those are all, the result means nothing.
func (c *Cluster) Capped(steps int64, work func()) (taken int64) {
	before := c.taken
	c.ceiling = resources.Add(before, max(steps, 1))
	work()
	c.ceiling = 0
	return c.taken - before
}

// Aside runs work, and takes back all that it did, its probes included, so that one question costs the next nothing.
// There must be no probe when it is called, and none of work's may be used afterwards.
func (c *Cluster) Aside(work func()) {
	groups, toldOrdinals := len(c.byLabel[label{}]), c.tellsOrdinals
	c.Try(func() bool {
		work()
		return false
	})
	for _, g := range c.probed {
		g.probe, g.watchers = nil, nil
	}
	for _, r := range c.heeded {
		r.holders = nil
	}
	clear(c.counters)
	c.probed, c.heeded, c.counted, c.tellsOrdinals = nil, nil, 0, toldOrdinals
	for all := c.byLabel[label{}]; len(all) > groups; all = c.byLabel[label{}] {
		g := all[len(all)-1]
		delete(c.groups, g.Pod)
		c.dropRepellent(g)
		for l := range labelsOf(g.Labels) {
			pop(c.byLabel, l)
		}
	}
	if c.held > keptBytes {
		c.dropCaches()
	}
}

func (c *Cluster) dropCaches() {
	c.topologies, c.nodeRules, c.domainSets = map[string]*topology{}, map[string]*nodeRules{}, map[domainSetKey]*domainSet{}
	c.taintSets, c.held = nil, 0
	c.storage.dropCaches()
}

// pop drops the last value under a key.
func pop[K comparable, V any](lists map[K][]*V, key K) {
	list := lists[key]
	lists[key] = slices.Delete(list, len(list)-1, len(list))
	if len(list) == 1 {
		delete(lists, key)
	}
}
