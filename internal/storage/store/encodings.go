package store

import (
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
)

// sharedBytes holds about ten seconds of a large cluster's events.
const sharedBytes = 4 << 20

// encodings keeps the events that were last encoded, which need not be the newest. Many watchers
// fall behind together, and would never catch up if each then had to encode for itself.
type encodings struct {
	mu    sync.Mutex
	byKey map[encodingKey]func() ([]byte, error)
	// done lists the finished encodings, oldest first, and bytes is their size.
	done  []sizedKey
	bytes int
}

type encodingKey struct {
	version uint64
	format  runtime.Identifier
}

type sizedKey struct {
	encodingKey
	bytes int
}

// get returns an event in a format, and calls encode only if no one else has.
func (e *encodings) get(event *eventObject, format runtime.Identifier, encode encoder) ([]byte, error) {
	key := encodingKey{event.version, format}
	e.mu.Lock()
	encoding := e.byKey[key]
	if encoding == nil {
		encoding = e.addLocked(key, event, encode)
	}
	e.mu.Unlock()
	return encoding()
}

func (e *encodings) addLocked(key encodingKey, event *eventObject, encode encoder) func() ([]byte, error) {
	if e.byKey == nil {
		e.byKey = map[encodingKey]func() ([]byte, error){}
	}
	e.byKey[key] = sync.OnceValues(func() ([]byte, error) {
		data, err := event.encode(encode)
		e.keep(sizedKey{key, cap(data) + len(key.format)})
		return data, err
	})
	return e.byKey[key]
}

// keep counts a finished encoding, and lets go of the oldest to make room.
func (e *encodings) keep(added sizedKey) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.done, e.bytes = append(e.done, added), e.bytes+added.bytes
	for len(e.done) > 1 && e.bytes > sharedBytes {
		delete(e.byKey, e.done[0].encodingKey)
		e.done, e.bytes = e.done[1:], e.bytes-e.done[0].bytes
	}
}
