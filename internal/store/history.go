package store

import "sort"

// change is one write. An absent side has a nil object.
type change struct {
	// serial counts the store's own changes. Versions have gaps, since stores share them.
	version, serial uint64
	before, after   entry
	// shared is set only in the copy that a watcher takes.
	shared *sharedObject
}

// history holds every change after version floor, oldest first.
type history struct {
	floor   uint64
	changes []change
}

// since returns the changes after version, which must not be below the floor.
// The result is only valid while the store's lock is held.
func (h *history) since(version uint64) []change {
	return h.changes[sort.Search(len(h.changes), func(i int) bool { return h.changes[i].version > version }):]
}

// forget drops the changes up to and including version.
func (h *history) forget(version uint64) {
	kept := h.since(version)
	clear(h.changes[:len(h.changes)-len(kept)])
	h.floor, h.changes = version, kept
}
