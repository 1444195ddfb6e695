package bookkeeping

import (
	"strings"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// page is one ConfigMap.
type page struct {
	entries map[string]*entry
	// damaged holds the values that cannot be read. They are written back as they were.
	damaged map[string]string
	// salvaged holds the damaged entries whose UID has had its one life.
	salvaged sets.Set[string]
	dirty    bool
}

func newPage() *page {
	return &page{entries: map[string]*entry{}, damaged: map[string]string{}, salvaged: sets.New[string]()}
}

type shard []*page

// holder returns the page that has an entry, or nil.
func (s shard) holder(id string) *page {
	for _, p := range s {
		if p.entries[id] != nil {
			return p
		}
	}
	return nil
}

// add makes an entry in the first page that can take it. It keeps the UID of a damaged entry, if that part is whole.
func (s *shard) add(id string, created metav1.Time) *entry {
	e := &entry{Identity: Identity{types.UID(uuid.NewString()), created.Rfc3339Copy()}}
	var room *page
	for _, p := range *s {
		value, damaged := p.damaged[id]
		if uid, _, _ := strings.Cut(value, " "); uuid.Validate(uid) == nil && !p.salvaged.Has(id) {
			e.UID = types.UID(uid)
			p.salvaged.Insert(id)
		}
		if room == nil && !damaged && len(p.entries)+len(p.damaged) < pageEntries {
			room = p
		}
	}
	if room == nil {
		room = newPage()
		*s = append(*s, room)
	}
	room.entries[id], room.dirty = e, true
	return e
}

// settle leaves one entry for each object. A crash between the writes of two pages can leave two, and so can a repair by hand.
func (s shard) settle() {
	for _, p := range s {
		for id := range p.entries {
			if s.holder(id) != p {
				delete(p.entries, id)
				p.dirty = true
			}
		}
		for id := range p.damaged {
			if s.holder(id) != nil {
				p.salvaged.Insert(id)
			}
		}
	}
}
