// Package apicheck finds, without a cluster, what the API server would refuse in a new object.
//
// Kubernetes' own validation cannot be imported, so this has the rules that manifests commonly break. It never has a rule
// that the API server lacks: where versions or feature gates differ, it takes what any of them would.
package apicheck

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"

	"github.com/headroom-dev/headroom/internal/model/limits"
)

var metadataPath, specPath = field.NewPath("metadata"), field.NewPath("spec")

// Check returns what is wrong with one object, given as JSON. Each fault names its field.
func Check(document []byte) []error {
	var head struct {
		metav1.TypeMeta
		Metadata json.RawMessage `json:"metadata"`
	}
	if err := Decode(document, &head); err != nil {
		return []error{err}
	}
	object, fault := newObject(head.TypeMeta)
	if fault != nil {
		return []error{fault}
	}
	if object == nil {
		// Of a kind whose schema only its cluster has, the metadata is all that can be told.
		object = &metav1.PartialObjectMetadata{}
		if faults := misspeltKEDAFields(head.TypeMeta, document); len(faults) > 0 {
			return errorsOf(faults)
		}
		document, _ = json.Marshal(head) // It has just been parsed.
	}
	if err := Decode(document, object); err != nil {
		return []error{err}
	}
	if unknown, _ := strictjson.UnmarshalStrict(document, reflect.New(reflect.TypeOf(object).Elem()).Interface(), strictjson.DisallowUnknownFields); len(unknown) > 0 {
		return unknownFields(unknown, reflect.TypeOf(object))
	}
	faults := checkObject(object)
	if meta, ok := object.(metav1.ObjectMetaAccessor); ok && !strings.HasSuffix(head.Kind, "Review") {
		faults = append(checkMetadata(head.GroupVersionKind().GroupKind(), meta.GetObjectMeta().(*metav1.ObjectMeta)), faults...)
	}
	return errorsOf(faults)
}

func errorsOf(faults field.ErrorList) []error {
	var all []error
	for _, fault := range limits.Brief(faults) {
		all = append(all, fault)
	}
	return all
}

// Decode reads JSON as the API server does, but passes over unknown fields. Its error names the field.
func Decode(document []byte, into any) error {
	goType := reflect.TypeOf(into).Elem()
	if err := limits.CheckQuantities(document, goType); err != nil {
		return err
	}
	err := strictjson.UnmarshalCaseSensitivePreserveInts(document, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s: must be %s, but is written as %s", mismatch.Field, describe(mismatch.Type), strings.NewReplacer("array", "a list", "object", "a map",
			"string", "text", "bool", "true or false", "number", "a number").Replace(mismatch.Value))
	}
	if err == nil {
		return nil
	}
	// A quantity's own error does not say where it is.
	located := limits.Walk(document, goType, nil, func(v limits.Value) error {
		return v.CheckQuantity(func(text string) error {
			if _, invalid := resource.ParseQuantity(text); invalid != nil && text != "" {
				return fmt.Errorf("%q is not a quantity, such as 500m, 2 or 512Mi", limits.Excerpt(text))
			}
			return nil
		})
	})
	if located != nil {
		return located
	}
	return err
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text in quotes"
	case reflect.Bool:
		return "true or false, without quotes"
	case reflect.Int32, reflect.Int64:
		return fmt.Sprintf("a whole number of %d bits, without quotes", t.Bits())
	case reflect.Slice:
		return "a list"
	default:
		return "a map"
	}
}

func unknownFields(faults []error, root reflect.Type) (described []error) {
	for _, fault := range faults {
		located, ok := errors.AsType[strictjson.FieldError](fault)
		if !ok {
			described = append(described, fault)
			continue
		}
		path, advice := located.FieldPath(), "check its spelling and indentation"
		parent, name := root, path
		for {
			step, rest, more := strings.Cut(name, ".")
			if !more {
				break
			}
			step, _, indexed := strings.Cut(step, "[")
			if parent, name = limits.TypeAt(parent, step), rest; indexed {
				parent = limits.TypeAt(parent, "")
			}
		}
		if meant := nearest(name, fieldNames(parent)); meant != "" {
			advice = "did you mean " + meant + "?"
		}
		described = append(described, fmt.Errorf("%s: unknown field; %s", limits.Shorten(path, 300), advice))
	}
	return described
}

func fieldNames(t reflect.Type) (names []string) {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	for f := range t.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		} else if f.Anonymous {
			names = append(names, fieldNames(f.Type)...)
		}
	}
	return names
}
