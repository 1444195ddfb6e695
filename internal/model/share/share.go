// Package share keeps one copy of values that many objects have in common.
package share

import (
	"runtime"
	"slices"
	"sync"
	"unique"
	"weak"

	"k8s.io/apimachinery/pkg/labels"
)

// Pool hands out one copy of each distinct value for as long as someone holds it.
type Pool[T any] struct {
	mu     sync.Mutex
	values map[string]weak.Pointer[T]
}

// Get returns the value under key, and builds it if no one holds it.
func (s *Pool[T]) Get(key string, build func() *T) *T {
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

func (s *Pool[T]) release(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values[key].Value() == nil {
		delete(s.values, key)
	}
}

var labelSets Pool[labels.Set]

// Labels returns the one copy of a label set. Replicas of a workload all have the same.
func Labels(set map[string]string) *labels.Set {
	// Buffers of these sizes stay on the stack, and hold most sets.
	names, key := make([]string, 0, 16), make([]byte, 0, 1024)
	for name := range set {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range names {
		key = append(append(key, name...), '=')
		key = append(append(key, set[name]...), ',')
	}
	return labelSets.Get(string(key), func() *labels.Set { return new(labels.Set(Strings(set))) })
}

// String returns the one copy of a string.
func String(s string) string { return unique.Make(s).Value() }

// Strings is for maps that differ as a whole, like nodes' labels, but not in most entries.
func Strings(in map[string]string) map[string]string {
	if len(in) == 0 {
		return nil
	}
	out := make(map[string]string, len(in))
	for key, value := range in {
		out[String(key)] = String(value)
	}
	return out
}
