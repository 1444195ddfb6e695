package poolset

import (
	"cmp"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-dev/headroom/internal/kinds/poolset"
	"github.com/headroom-dev/headroom/pkg/apis/headroom/v1alpha1"
)

// fate says what becomes of a set's copies in one pool.
type fate int

const (
	// fateNone: the pool is not chosen, and has none.
	fateNone fate = iota
	// fateRun: they are made, and kept up to date.
	fateRun
	// fateEmptied: the pool went with its last node, and may come back. They are kept up to date.
	fateEmptied
	// fateLost: the pool's declaration went, and no one was seen to delete it. They are left as they are.
	fateLost
	// fateDelete: the set's author, or the pool's, has ended the choice.
	fateDelete
)

// decide returns the fate of a pool's copies, and the site to make them for. site is nil if there is no such pool,
// and was if the pool has no copy. deleted is the UID of the pool's declaration, if a user is known to have deleted that.
func decide(choice poolset.Choice, site *poolset.Site, was *record, deleted types.UID) (fate, *poolset.Site) {
	if was == nil {
		if site != nil && choice.Has(site.Name, site.Labels) {
			return fateRun, site
		}
		return fateNone, nil
	}
	if site != nil && site.Empty {
		// Only its nodes told these.
		filled := *site
		filled.Pin, site = cmp.Or(site.Pin, was.Pin), &filled
		if platform := was.PoolLabels[v1alpha1.LabelPlatform]; platform != "" {
			filled.Labels = labels.Merge(labels.Set{v1alpha1.LabelPlatform: platform}, filled.Labels)
		}
	}
	chosen, wouldBeChosen := site != nil && choice.Has(site.Name, site.Labels), choice.Has(was.Pool, was.PoolLabels)
	lost := was.PoolUID != "" && was.PoolUID != deleted && (site == nil || site.UID != was.PoolUID)
	switch {
	case chosen && (!lost || site.UID != ""):
		return fateRun, site
	case lost && (chosen || wouldBeChosen):
		return fateLost, nil
	case site == nil && wouldBeChosen && was.PoolUID == "":
		return fateEmptied, &poolset.Site{Name: was.Pool, Labels: was.PoolLabels, Pin: was.Pin, Empty: true}
	default:
		return fateDelete, nil
	}
}
