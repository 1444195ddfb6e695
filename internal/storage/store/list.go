package store

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"

	"github.com/headroom-dev/headroom/internal/storage/meter"
)

// scope is the set of keys that a list or watch covers.
type scope struct {
	key       string
	recursive bool
}

func (s *Store) scope(key string, opts storage.ListOptions) (scope, error) {
	key, err := storage.PrepareKey(s.config.Prefix, key, opts.Recursive)
	return scope{key: key, recursive: opts.Recursive}, err
}

func (s scope) contains(key string) bool {
	return key == s.key || s.recursive && strings.HasPrefix(key, s.key)
}

// each visits the entries in scope from key start on, until visit returns false.
func (s scope) each(objects *tree, start string, visit func(entry) bool) {
	objects.AscendGreaterOrEqual(entry{key: max(start, s.key)}, func(e entry) bool {
		return s.contains(e.key) && visit(e)
	})
}

// GetList implements storage.Interface.
func (s *Store) GetList(ctx context.Context, key string, opts storage.ListOptions, list runtime.Object) error {
	keys, err := s.scope(key, opts)
	if err != nil {
		return err
	}
	exact, start, err := storage.ValidateListOptions(keys.key, s.versioner, opts)
	if err != nil {
		return err
	}
	if err := s.reached(opts.ResourceVersion); err != nil {
		return err
	}
	objects, version := s.snapshot(uint64(max(exact, 0)))
	if objects == nil {
		return listExpired(keys, start)
	}

	var (
		items   []runtime.Object
		lastKey string
		rest    int64
		bytes   int
	)
	limit := opts.Predicate.Limit
	keys.each(objects, start, func(e entry) bool {
		if limit > 0 && int64(len(items)) == limit {
			rest++
			return opts.Predicate.Empty() // The remainder is only reported without a selector.
		}
		var matches bool
		matches, err = opts.Predicate.Matches(e.object)
		if matches {
			items, lastKey, bytes = append(items, e.object), e.key, bytes+e.bytes
		}
		return err == nil
	})
	if err != nil {
		return err
	}
	// Until the answer is read, it keeps its objects in memory, and a table copies them.
	if err := meter.Charge(ctx, bytes); err != nil {
		return err
	}
	token, remaining, err := storage.PrepareContinueToken(lastKey, keys.key, int64(version), limit+rest, rest > 0, opts)
	if err != nil {
		return err
	}
	if token != "" {
		s.pin(version, objects)
	}
	if err := meta.SetList(list, items); err != nil {
		return err
	}
	return s.versioner.UpdateList(list, version, token, remaining)
}

// snapshot returns the objects at version, or the current ones for version 0.
// It returns nil for a version that it cannot serve.
func (s *Store) snapshot(version uint64) (*tree, uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trimPinsLocked()
	if version == 0 {
		version = s.version
	}
	if p, ok := s.pages[version]; ok {
		return p.objects, version
	}
	if version < s.history.floor || version > s.version {
		return nil, 0
	}
	objects := s.objects.Clone()
	for _, c := range slices.Backward(s.history.since(version)) {
		put(objects, c.before)
	}
	return objects, version
}

// listExpired words its errors as kube-apiserver starts its own, since clients match on that.
func listExpired(keys scope, start string) error {
	if start == "" {
		return apierrors.NewResourceExpired("The resourceVersion for the provided list is too old. List again without it.")
	}
	expired := apierrors.NewResourceExpired("The provided continue parameter is too old to display a consistent list result. " +
		"List again without it, or go on at the current version with the token in this response.")
	token, err := storage.EncodeContinue(start, keys.key, -1)
	if err != nil {
		return err
	}
	expired.ErrStatus.Continue = token
	return expired
}
