package kinds

import (
	"encoding/json"
	"errors"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/limits"
)

// Declarable describes how users write a kind.
type Declarable[T any, P Pointer[T]] struct {
	// Set replaces a declaration in the model, and Draft returns a copy of the model in which that can be tried.
	Set   func(*model.Cluster, Key, model.Stored[model.Declaration[T]])
	Draft func(*model.Cluster, Key) *model.Cluster
	// Validate finds what makes no sense in a stored object. It must pass all that an earlier release rightly stored.
	Validate func(P) field.ErrorList
	// ClearStatus removes what is computed from an object.
	ClearStatus func(P)
	// Warn lists what is surprising about a spec that has just been declared.
	Warn func(*model.Cluster, Key, time.Time) []string
	// Serial orders all writes, for a kind whose objects are validated against each other.
	Serial bool
}

// Writable is a Declarable with the types left out.
type Writable struct {
	// Decode reads a stored object strictly, and checks that it makes sense under its key.
	Decode func(Key, []byte) (Object, error)
	// Declare puts in the model an object that Decode would pass, and Forget takes one out. fault is empty unless it could not be read.
	Declare     func(c *model.Cluster, object Object, user string)
	Forget      func(c *model.Cluster, key Key, fault string)
	Draft       func(*model.Cluster, Key) *model.Cluster
	ClearStatus func(Object)
	Warn        func(*model.Cluster, Key, time.Time) []string
	Serial      bool
}

func (d *Declarable[T, P]) untyped() *Writable {
	if d == nil {
		return nil
	}
	return &Writable{
		Decode: d.decode, Draft: d.Draft, Warn: d.Warn, Serial: d.Serial,
		ClearStatus: func(o Object) { d.ClearStatus(o.(P)) },
		Declare: func(c *model.Cluster, o Object, user string) {
			d.Set(c, KeyOf(o), model.Stored[model.Declaration[T]]{Value: &model.Declaration[T]{Object: *o.(P), User: user}})
		},
		Forget: func(c *model.Cluster, key Key, fault string) {
			d.Set(c, key, model.Stored[model.Declaration[T]]{Fault: fault})
		},
	}
}

// decode is strict: to drop a field from a newer release would lose it at the next write.
func (d *Declarable[T, P]) decode(key Key, data []byte) (Object, error) {
	if err := limits.CheckStoredQuantities(data, reflect.TypeFor[T]()); err != nil {
		return nil, err
	}
	object := P(new(T))
	strictFaults, err := strictjson.UnmarshalStrict(data, object)
	if err := errors.Join(append(strictFaults, err)...); err != nil {
		return nil, err
	}
	if KeyOf(object) != key {
		return nil, errors.New("the object's name or namespace is not that of its key")
	}
	if faults := d.Validate(object); len(faults) > 0 {
		return nil, faults.ToAggregate()
	}
	// A time near the year 10000 can be read with its offset, and yet be written in a form that no client reads.
	served, err := json.Marshal(object)
	if err == nil {
		err = json.Unmarshal(served, new(T))
	}
	return object, err
}

// Suppose returns a draft of the model in which an object is declared.
func (w *Writable) Suppose(c *model.Cluster, object Object) *model.Cluster {
	draft := w.Draft(c, KeyOf(object))
	w.Declare(draft, object, "")
	return draft
}
