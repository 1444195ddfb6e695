package store

import (
	"bytes"
	"io"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// An object of more than largeBytes is copied and encoded by no more than two watchers at once.
const largeBytes = 64 << 10

var largeEncodings = make(chan struct{}, 2)

// eventObject stands for a stored object in a watch event, so that a copy exists only while it is being encoded.
// The API server looks for its interface.
type eventObject struct {
	// entry has the event's version, which for a deletion is not the object's own.
	entry
	// shared is nil unless other watchers are sent the same.
	shared *encodings
}

// encoder is the API server's, for one format.
type encoder = func(runtime.Object, io.Writer) error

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

func (e *eventObject) CacheEncode(id runtime.Identifier, encode encoder, w io.Writer) error {
	var data []byte
	var err error
	switch {
	case e.shared != nil:
		data, err = e.shared.get(e, id, encode)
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

func (e *eventObject) encode(encode encoder) ([]byte, error) {
	if e.bytes > largeBytes {
		largeEncodings <- struct{}{}
		defer func() { <-largeEncodings }()
	}
	var buffer bytes.Buffer
	err := encode(e.GetObject(), &buffer)
	return buffer.Bytes(), err
}
