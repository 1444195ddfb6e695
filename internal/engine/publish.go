package engine

import (
	"cmp"
	"path"
	"strings"
	"time"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/kinds/declared"
	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/storage/bookkeeping"
	"github.com/headroom-dev/headroom/internal/storage/store"
)

// output is one resource: how its objects are derived, and where they go.
type output struct {
	resource   string
	store      *store.Store
	identities *bookkeeping.Identities
	touched    func(model.Changes) []types.NamespacedName
	// derive returns nil for an object that does not exist.
	derive     func(*model.Cluster, types.NamespacedName, time.Time) Object
	conditions func(Object) []metav1.Condition
	// stale holds the keys whose published object may be out of date. Engine.publishing guards it.
	stale sets.Set[types.NamespacedName]
}

func (o *output) storeKey(key types.NamespacedName) string {
	return path.Join("/", o.resource, key.Namespace, key.Name)
}

func (o *output) objectKey(storeKey string) types.NamespacedName {
	dir, name := path.Split(strings.TrimPrefix(storeKey, "/"+o.resource+"/"))
	return types.NamespacedName{Namespace: strings.TrimSuffix(dir, "/"), Name: name}
}

// publish puts object in the store, or takes the key out if object is nil. If
// the object's identity is not stored yet, the key stays stale.
func (o *output) publish(key types.NamespacedName, object Object, now time.Time) error {
	storeKey := o.storeKey(key)
	// A declaration carries its own identity.
	identified := object != nil && declared.Is(object)
	if object == nil || identified {
		o.identities.Release(storeKey)
	} else {
		identified = o.identify(storeKey, object, now)
	}

	previous, _ := o.store.Peek(storeKey).(Object)
	if previous != nil && (object == nil || previous.GetUID() != object.GetUID()) {
		if err := o.store.Put(storeKey, nil); err != nil {
			return err
		}
		previous = nil
	}
	if identified {
		o.stampConditions(object, previous, now)
		if err := o.store.Put(storeKey, object); err != nil {
			return err
		}
	}
	if identified || object == nil {
		o.stale.Delete(key)
	}
	return nil
}

// identify gives a derived object its UID and creation time, and reports whether they will last.
func (o *output) identify(storeKey string, object Object, now time.Time) bool {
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

// stampConditions keeps a condition's transition time for as long as its status holds.
func (o *output) stampConditions(object, previous Object, now time.Time) {
	var before []metav1.Condition
	if previous != nil {
		before = o.conditions(previous)
	}
	conditions := o.conditions(object)
	for i := range conditions {
		c := &conditions[i]
		c.ObservedGeneration = object.GetGeneration()
		if old := meta.FindStatusCondition(before, c.Type); old != nil && old.Status == c.Status {
			c.LastTransitionTime = old.LastTransitionTime
		}
		c.LastTransitionTime = cmp.Or(c.LastTransitionTime, metav1.NewTime(now).Rfc3339Copy())
	}
}
