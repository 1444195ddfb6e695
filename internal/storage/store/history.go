package store

import "sort"

// change is one write. An absent side has a nil object.
type change struct {
	version       uint64
	before, after entry
	// shared is after, as all watchers are sent it. It is nil for a deletion.
	shared *eventObject
}

// history holds every change after version floor, oldest first.
type history struct {
	floor   uint64
	changes []change
	// bytes is the size of the replaced objects, which only the history keeps in memory.
	bytes int
}

func (h *history) add(c change) {
	h.changes, h.bytes = append(h.changes, c), h.bytes+c.before.bytes
}

// since returns the changes after version, which must not be below the floor.
// The result is only valid while the store's lock is held.
func (h *history) since(version uint64) []change {
	return h.changes[sort.Search(len(h.changes), func(i int) bool { return h.changes[i].version > version }):]
}

// forget drops the changes up to and including version.
func (h *history) forget(version uint64) {
	kept := h.since(version)
	dropped := h.changes[:len(h.changes)-len(kept)]
	for _, c := range dropped {
		h.bytes -= c.before.bytes
	}
	clear(dropped)
	h.floor, h.changes = version, kept
}
