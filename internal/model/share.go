package model

import (
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unique"
	"weak"

	"k8s.io/apimachinery/pkg/labels"
)

// shared hands out one copy of each distinct value for as long as someone holds it.
type shared[T any] struct {
	mu     sync.Mutex
	values map[string]weak.Pointer[T]
}

func (s *shared[T]) get(key string, build func() *T) *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value := s.values[key].Value(); value != nil {
		return value
	}
	if s.values == nil {
		s.values = map[string]weak.Pointer[T]{}
	}
	value := build()
	s.values[key] = weak.Make(value)
	runtime.AddCleanup(value, s.release, key)
	return value
}

func (s *shared[T]) release(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values[key].Value() == nil {
		delete(s.values, key)
	}
}

var labelSets shared[labels.Set]

// shareLabels returns the one copy of a label set. Replicas of a workload all have the same.
func shareLabels(set map[string]string) *labels.Set {
	var key strings.Builder
	for _, name := range slices.Sorted(maps.Keys(set)) {
		key.WriteString(name + "=" + set[name] + ",")
	}
	return labelSets.get(key.String(), func() *labels.Set { return new(labels.Set(shareStrings(set))) })
}

func shareString(s string) string { return unique.Make(s).Value() }

// shareStrings is for maps that differ as a whole, like nodes' labels, but not in most entries.
func shareStrings(in map[string]string) map[string]string {
	if len(in) == 0 {
		return nil
	}
	out := make(map[string]string, len(in))
	for key, value := range in {
		out[shareString(key)] = shareString(value)
	}
	return out
}

// pick returns the entries of in that have one of the keys.
func pick(in map[string]string, keys []string) map[string]string {
	out := map[string]string{}
	for _, key := range keys {
		if value, ok := in[key]; ok {
			out[key] = value
		}
	}
	return shareStrings(out)
}
