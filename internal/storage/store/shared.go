package store

import (
	"bytes"
	"io"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The newest changes keep their encodings, up to these bounds. A watcher that is further behind makes its own.
const (
	sharedEvents    = 256
	sharedBytes     = 4 << 20
	sharedEncodings = 4
)

// An object of more than largeBytes is copied and encoded by no more than two watchers at once.
const largeBytes = 64 << 10

var largeEncodings = make(chan struct{}, 2)

// eventObject stands for a stored object in a watch event, so that a copy exists only while it is being encoded.
// The API server looks for its interface.
type eventObject struct {
	// entry has the event's version, which for a deletion is not the object's own.
	entry
	mu sync.Mutex
	// encodings is nil unless all watchers share the event.
	encodings map[runtime.Identifier]func() ([]byte, error)
}

var _ runtime.CacheableObject = (*eventObject)(nil)

func (e *eventObject) DeepCopyObject() runtime.Object   { return e.GetObject() }
func (e *eventObject) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

func (e *eventObject) GetObject() runtime.Object {
	object := e.object.DeepCopyObject()
	object.(metav1.Object).SetResourceVersion(strconv.FormatUint(e.version, 10))
	return object
}

// GetObjectMeta lets meta.Accessor read the event's name and version. It returns a shallow copy.
func (e *eventObject) GetObjectMeta() metav1.Object {
	metadata := meta.AsPartialObjectMetadata(e.object.(metav1.Object))
	metadata.ResourceVersion = strconv.FormatUint(e.version, 10)
	return metadata
}

func (e *eventObject) CacheEncode(id runtime.Identifier, encode func(runtime.Object, io.Writer) error, w io.Writer) error {
	e.mu.Lock()
	encoding := e.encodings[id]
	if encoding == nil && e.encodings != nil && len(e.encodings) < sharedEncodings {
		encoding = sync.OnceValues(func() ([]byte, error) { return e.encode(encode) })
		e.encodings[id] = encoding
	}
	e.mu.Unlock()

	var data []byte
	var err error
	switch {
	case encoding != nil:
		data, err = encoding()
	case e.bytes <= largeBytes:
		return encode(e.GetObject(), w)
	default:
		data, err = e.encode(encode)
	}
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

func (e *eventObject) encode(encode func(runtime.Object, io.Writer) error) ([]byte, error) {
	if e.bytes > largeBytes {
		largeEncodings <- struct{}{}
		defer func() { <-largeEncodings }()
	}
	var buffer bytes.Buffer
	err := encode(e.GetObject(), &buffer)
	return buffer.Bytes(), err
}

// sharing holds what all watchers are sent for the newest changes, oldest first.
type sharing struct {
	objects []*eventObject
	bytes   int
}

// add returns the object for a new change. It lets go of those that are too many, or that the history has forgotten.
func (s *sharing) add(after entry, floor uint64) *eventObject {
	added := &eventObject{entry: after, encodings: map[runtime.Identifier]func() ([]byte, error){}}
	s.objects, s.bytes = append(s.objects, added), s.bytes+after.bytes
	for len(s.objects) > 1 && (len(s.objects) > sharedEvents || s.bytes > sharedBytes || s.objects[0].version <= floor) {
		oldest := s.objects[0]
		oldest.mu.Lock()
		oldest.encodings = nil
		oldest.mu.Unlock()
		s.objects[0] = nil
		s.objects, s.bytes = s.objects[1:], s.bytes-oldest.bytes
	}
	return added
}
