package limits

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Value is one value in a JSON document, before it is decoded.
type Value struct {
	Path *field.Path
	// Type is what the value would be decoded into. It is never a pointer.
	Type reflect.Type
	// Text is a string without its escapes, or a number as written.
	Text string
	// Items is the length of a list or map.
	Items int
	// Allocated says that the value takes memory of its own, as it is in a list or map, or behind a pointer.
	Allocated bool
}

var errSyntax = errors.New("not JSON")

// Walk calls visit for each value of a JSON document that has a place in the type into, children first, and
// returns visit's first error. Paths start at root, which may be nil. It stops, with no error, where the JSON is broken.
func Walk(document []byte, into reflect.Type, root *field.Path, visit func(Value) error) error {
	w := walker{json.NewDecoder(bytes.NewReader(document)), visit}
	w.UseNumber()
	if err := w.value(into, root, true); !errors.Is(err, errSyntax) {
		return err
	}
	return nil
}

type walker struct {
	*json.Decoder
	visit func(Value) error
}

// value goes only as deep as the type does.
func (w walker) value(into reflect.Type, path *field.Path, allocated bool) error {
	if into == nil {
		if err := w.Decode(new(json.RawMessage)); err != nil {
			return errSyntax
		}
		return nil
	}
	token, err := w.Token()
	if err != nil {
		return errSyntax
	}
	v := Value{Path: path, Type: indirect(into), Allocated: allocated || into.Kind() == reflect.Pointer && token != nil}
	switch token := token.(type) {
	case string:
		v.Text = token
	case json.Number:
		v.Text = token.String()
	case json.Delim:
		if err := w.children(&v, token); err != nil {
			return err
		}
	}
	return w.visit(v)
}

func (w walker) children(parent *Value, opening json.Delim) error {
	for ; w.More(); parent.Items++ {
		var key string
		path := parent.Path.Index(parent.Items)
		if opening == '{' {
			token, err := w.Token()
			if err != nil {
				return errSyntax
			}
			key, _ = token.(string)
			path = childPath(parent, key)
		}
		if err := w.value(TypeAt(parent.Type, key), path, parent.Type.Kind() != reflect.Struct); err != nil {
			return err
		}
	}
	if _, err := w.Token(); err != nil {
		return errSyntax
	}
	return nil
}

func childPath(parent *Value, key string) *field.Path {
	if parent.Type.Kind() == reflect.Struct {
		return parent.Path.Child(Excerpt(key))
	}
	return parent.Path.Key(Excerpt(key))
}

func indirect(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}

// TypeAt returns the type of what a JSON key or index names inside parent, or nil if there is no such thing.
// It errs towards finding a field: it ignores case, as some decoders do, and a strategic merge patch's "$directive/".
func TypeAt(parent reflect.Type, key string) reflect.Type {
	if parent == nil {
		return nil
	}
	parent = indirect(parent)
	switch parent.Kind() {
	case reflect.Map, reflect.Slice, reflect.Array:
		return parent.Elem()
	case reflect.Struct:
		if strings.HasPrefix(key, "$") {
			_, key, _ = strings.Cut(key, "/")
		}
		return fieldsOf(parent)[fold(key)]
	default:
		return nil
	}
}

func fold(name string) string { return strings.ToLower(strings.ToUpper(name)) }

var structFields sync.Map

// fieldsOf returns the types of a struct's fields, by their folded names in JSON.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if fields, ok := structFields.Load(t); ok {
		return fields.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case name == "" && f.Anonymous && indirect(f.Type).Kind() == reflect.Struct:
			for name, inner := range fieldsOf(indirect(f.Type)) {
				if fields[name] == nil {
					fields[name] = inner
				}
			}
		case name == "-" || !f.IsExported():
		case name == "":
			fields[fold(f.Name)] = f.Type
		default:
			fields[fold(name)] = f.Type
		}
	}
	structFields.Store(t, fields)
	return fields
}
