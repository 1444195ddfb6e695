package store

import (
	"context"
	"errors"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"
)

var errRaced = errors.New("the object changed since it was read")

// Put stores object under key, or removes the key if object is nil. The store
// takes the object over. A write that changes nothing makes no event.
func (s *Store) Put(key string, object runtime.Object) error {
	for {
		if _, err := s.swap(key, s.lookup(key), object); !errors.Is(err, errRaced) {
			return err
		}
	}
}

// swap replaces before with object, and returns the key's version afterwards.
func (s *Store) swap(key string, before entry, object runtime.Object) (uint64, error) {
	if object != nil {
		if err := s.versioner.UpdateObject(object, before.version); err != nil {
			return 0, err
		}
	}
	unchanged := equality.Semantic.DeepEqual(object, before.object)
	after := entry{key: key, object: object}
	if !unchanged {
		after.bytes = sizeOf(object)
		if object != nil && before.object != nil {
			shareParts(reflect.ValueOf(object).Elem(), reflect.ValueOf(before.object).Elem())
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if current, _ := s.objects.Get(entry{key: key}); current.version != before.version {
		return 0, errRaced
	}
	if unchanged {
		return before.version, nil
	}
	version, err := s.config.NextVersion()
	if err != nil {
		return 0, err
	}
	before.key, after.version = key, version
	if object != nil {
		if err := s.versioner.UpdateObject(object, version); err != nil {
			return 0, err
		}
	}
	put(s.objects, after)
	s.version = version
	s.recordLocked(change{version: version, before: before, after: after})
	return version, nil
}

func (s *Store) recordLocked(c change) {
	for len(s.history.changes) > 0 && (len(s.history.changes) >= s.config.History || s.history.bytes+c.before.bytes > s.config.HistoryBytes) {
		s.history.forget(s.history.changes[0].version)
	}
	if c.after.object != nil {
		c.shared = &eventObject{entry: c.after, shared: &s.encodings}
	}
	s.history.add(c)
	for version, p := range s.pages {
		p.note(version, c.before)
	}
	s.trimPinsLocked()
	s.announceLocked(c)
}

func put(objects *tree, e entry) {
	if e.object == nil {
		objects.Delete(e)
		return
	}
	objects.ReplaceOrInsert(e)
}

// Create implements storage.Interface. Objects do not expire, so the TTL is ignored.
func (s *Store) Create(_ context.Context, key string, object, out runtime.Object, _ uint64) error {
	key, err := storage.PrepareKey(s.config.Prefix, key, false)
	if err != nil {
		return err
	}
	if version, err := s.versioner.ObjectResourceVersion(object); err == nil && version != 0 {
		return storage.ErrResourceVersionSetOnCreate
	}
	if err := s.versioner.PrepareObjectForStorage(object); err != nil {
		return err
	}
	object = object.DeepCopyObject()
	_, err = s.swap(key, entry{}, object)
	if errors.Is(err, errRaced) {
		return storage.NewKeyExistsError(key, 0)
	}
	if err == nil && out != nil {
		CopyInto(out, object)
	}
	return err
}

// GuaranteedUpdate implements storage.Interface.
func (s *Store) GuaranteedUpdate(ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, tryUpdate storage.UpdateFunc, _ runtime.Object) error {
	return s.optimistically(ctx, key, ignoreNotFound, preconditions, func(before entry, current runtime.Object) error {
		updated, _, err := tryUpdate(current, storage.ResponseMeta{ResourceVersion: before.version})
		if err != nil {
			return err
		}
		updated = updated.DeepCopyObject()
		if err := s.versioner.PrepareObjectForStorage(updated); err != nil {
			return err
		}
		if _, err := s.swap(key, before, updated); err != nil {
			return err
		}
		CopyInto(out, updated)
		return nil
	})
}

// Delete implements storage.Interface.
func (s *Store) Delete(ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, _ runtime.Object, _ storage.DeleteOptions) error {
	return s.optimistically(ctx, key, false, preconditions, func(before entry, current runtime.Object) error {
		if err := validate(ctx, current); err != nil {
			return err
		}
		version, err := s.swap(key, before, nil)
		if err != nil {
			return err
		}
		CopyInto(out, before.object)
		return s.versioner.UpdateObject(out, version)
	})
}

// optimistically calls write with the key's entry and a copy of its object,
// again and again until no other writer gets in between.
func (s *Store) optimistically(ctx context.Context, key string, ignoreNotFound bool,
	preconditions *storage.Preconditions, write func(entry, runtime.Object) error) error {
	if _, err := storage.PrepareKey(s.config.Prefix, key, false); err != nil {
		return err
	}
	for ctx.Err() == nil {
		before, current := s.lookup(key), s.config.New()
		if before.object != nil {
			current = before.object.DeepCopyObject()
		} else if !ignoreNotFound {
			return storage.NewKeyNotFoundError(key, 0)
		}
		if err := preconditions.Check(key, current); err != nil {
			return err
		}
		if err := write(before, current); !errors.Is(err, errRaced) {
			return err
		}
	}
	return ctx.Err()
}
