package model

import "github.com/google/btree"

// rack is a Shelf without its type. Go compiles a generic tree again for each type of record
// in every package that imports the model, which would take most of the time of a build.
type rack struct {
	tree *btree.BTreeG[slot]
	// batching is set while no one copies the rack, and own once its tree has been detached meanwhile.
	batching, own bool
}

type slot struct {
	Named
	// record points to the Shelf's type.
	record any
}

// rackDegree is small because each change copies a path of nodes.
const rackDegree = 8

// detach leaves the tree as it is to the copies that share it.
func (r *rack) detach() {
	if r.own {
		return
	}
	r.own = r.batching
	if r.tree == nil {
		r.tree = btree.NewG(rackDegree, func(a, b slot) bool { return a.before(b.Named) })
		return
	}
	// Clone writes to its receiver, which snapshots may be reading.
	r.tree = new(*r.tree).Clone()
}

func (r *rack) put(name Named, record any) {
	r.detach()
	r.tree.ReplaceOrInsert(slot{name, record})
}

func (r *rack) remove(name Named) {
	r.detach()
	r.tree.Delete(slot{Named: name})
}

func (r rack) get(name Named) any {
	if r.tree == nil {
		return nil
	}
	found, _ := r.tree.Get(slot{Named: name})
	return found.record
}

func (r rack) ascend(from Named, visit func(slot) bool) {
	if r.tree != nil {
		r.tree.AscendGreaterOrEqual(slot{Named: from}, visit)
	}
}

func (r rack) len() int {
	if r.tree == nil {
		return 0
	}
	return r.tree.Len()
}
