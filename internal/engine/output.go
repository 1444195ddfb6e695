package engine

import (
	"cmp"
	"path"
	"strings"
	"time"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"

	"github.com/headroom-dev/headroom/internal/kinds"
	"github.com/headroom-dev/headroom/internal/kinds/declared"
	"github.com/headroom-dev/headroom/internal/storage/bookkeeping"
	"github.com/headroom-dev/headroom/internal/storage/store"
)

const (
	// history covers a change to every node of the largest supported cluster, twice over.
	history = 10_000
	// historyBytes keeps one large declaration that changes often from using up the memory.
	historyBytes = 16 << 20
)

// output is one kind's objects on their way to its store.
type output struct {
	*kinds.Kind
	store      *store.Store
	identities *bookkeeping.Identities

	// stale holds the keys whose published object may be out of date. Of those, unidentified wait for their identity to be stored.
	stale, unidentified sets.Set[kinds.Key]
	// reverted holds the derived objects that took the place of a deleted declaration, each with the UID of that.
	reverted map[kinds.Key]types.UID
	// resting holds until when an object is not derived again, and deadlines when one changes by itself.
	resting, deadlines map[kinds.Key]time.Time
}

func newOutput(kind *kinds.Kind, identities *bookkeeping.Identities, nextVersion func() (uint64, error), clock clock.Clock) *output {
	return &output{
		Kind: kind, identities: identities, stale: sets.New[kinds.Key](), unidentified: sets.New[kinds.Key](), reverted: map[kinds.Key]types.UID{},
		resting: map[kinds.Key]time.Time{}, deadlines: map[kinds.Key]time.Time{},
		store: store.New(store.Config{
			Prefix: "/" + kind.Plural, New: func() runtime.Object { return kind.New() },
			NextVersion: nextVersion, History: history, HistoryBytes: historyBytes, Clock: clock,
		}),
	}
}

func (o *output) storeKey(key kinds.Key) string {
	return path.Join("/", o.Plural, key.Namespace, key.Name)
}

func (o *output) objectKey(storeKey string) kinds.Key {
	dir, name := path.Split(strings.TrimPrefix(storeKey, "/"+o.Plural+"/"))
	return kinds.Key{Namespace: strings.TrimSuffix(dir, "/"), Name: name}
}

// publish puts object in the store, or takes the key out if object is nil. If
// the object's identity is not stored yet, the key stays stale.
func (o *output) publish(key kinds.Key, object kinds.Object, now time.Time) error {
	storeKey := o.storeKey(key)
	// A declaration carries its own identity.
	identified := object != nil && declared.Is(object)
	if object == nil || identified {
		o.identities.Release(storeKey)
	} else {
		identified = o.identify(storeKey, object, now)
	}
	o.noteDeadline(key, object, now)

	previous, _ := o.store.Peek(storeKey).(kinds.Object)
	if object == nil || declared.Is(object) {
		delete(o.reverted, key)
	} else if previous != nil && declared.Is(previous) {
		o.reverted[key] = previous.GetUID()
	}
	if previous != nil && (object == nil || previous.GetUID() != object.GetUID()) {
		if err := o.store.Put(storeKey, nil); err != nil {
			return err
		}
		previous = nil
	}
	if object != nil && !identified {
		o.unidentified.Insert(key)
		return nil
	}
	if object != nil {
		o.Stamp(object, previous, now)
		if err := o.store.Put(storeKey, object); err != nil {
			return err
		}
	}
	o.stale.Delete(key)
	o.unidentified.Delete(key)
	return nil
}

// noteDeadline leaves one that has passed for keepTime to find, since that tells the controllers.
func (o *output) noteDeadline(key kinds.Key, object kinds.Object, now time.Time) {
	if deadline, set := o.deadlines[key]; set && !now.Before(deadline) {
		return
	}
	delete(o.deadlines, key)
	if object != nil && o.NextChange(object) != nil {
		o.deadlines[key] = o.NextChange(object).Time
	}
}

// identify gives a derived object its UID and creation time, and reports whether they will last.
func (o *output) identify(storeKey string, object kinds.Object, now time.Time) bool {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{bookkeeping.ExcludeFromBackup: "true"}))
	object.SetGeneration(1)
	if source := object.GetUID(); source != "" {
		// The object lives exactly as long as one source, whose UID it arrives with.
		object.SetUID(types.UID(uuid.NewSHA1(uuid.NameSpaceURL, []byte("headroom.dev"+storeKey+"/"+string(source))).String()))
		return true
	}
	identity, stored := o.identities.Claim(storeKey, cmp.Or(object.GetCreationTimestamp(), metav1.NewTime(now)))
	object.SetUID(identity.UID)
	object.SetCreationTimestamp(identity.Created)
	return stored
}
