package store

import (
	"bytes"
	"io"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// sharedObject lets all watchers share one encoding of an event. The API server looks for this interface.
type sharedObject struct {
	object    runtime.Object
	mu        sync.Mutex
	encodings map[runtime.Identifier]func() ([]byte, error)
}

var _ runtime.CacheableObject = (*sharedObject)(nil)

func (s *sharedObject) GetObject() runtime.Object        { return s.object.DeepCopyObject() }
func (s *sharedObject) DeepCopyObject() runtime.Object   { return s.GetObject() }
func (s *sharedObject) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// GetObjectMeta lets meta.Accessor read the event's name and version. It returns a shallow copy.
func (s *sharedObject) GetObjectMeta() metav1.Object {
	return meta.AsPartialObjectMetadata(s.object.(metav1.Object))
}

func (s *sharedObject) CacheEncode(id runtime.Identifier, encode func(runtime.Object, io.Writer) error, w io.Writer) error {
	s.mu.Lock()
	if s.encodings[id] == nil {
		s.encodings[id] = sync.OnceValues(func() ([]byte, error) {
			var buffer bytes.Buffer
			err := encode(s.GetObject(), &buffer)
			return buffer.Bytes(), err
		})
	}
	encoding := s.encodings[id]
	s.mu.Unlock()
	data, err := encoding()
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// sharedEvents is how many of the newest changes keep their encodings. A watcher that is further behind makes its own.
const sharedEvents = 256

// shareLocked returns what all watchers are to be sent for a change, or nil if the change is too old.
func (s *Store) shareLocked(c change) *sharedObject {
	slot := &s.shared[c.serial%sharedEvents]
	if slot.serial < c.serial && c.after.object != nil {
		slot.serial, slot.sharedObject = c.serial, &sharedObject{object: c.after.object, encodings: map[runtime.Identifier]func() ([]byte, error){}}
	}
	if slot.serial != c.serial {
		return nil
	}
	return slot.sharedObject
}

// unshareLocked lets go of a change's object and encodings.
func (s *Store) unshareLocked(c change) {
	if slot := &s.shared[c.serial%sharedEvents]; slot.serial == c.serial {
		slot.sharedObject = nil
	}
}

// Watchers returns the number of open watches.
func (s *Store) Watchers() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.watchers)
}

// Each visits the stored objects themselves, which must not be changed.
func (s *Store) Each(visit func(runtime.Object)) {
	objects, _ := s.snapshot(0)
	objects.Ascend(func(e entry) bool {
		visit(e.object)
		return true
	})
}
