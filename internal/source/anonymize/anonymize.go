// Package anonymize replaces the names in Kubernetes objects, so that a snapshot can go in a bug report.
//
// It replaces word by word, the same way everywhere, so selectors still match and a name that is built
// from another still is. It goes by types: a plain string is taken for a name unless it is listed in
// public.go, and a string of a named type for one of a few fixed values.
package anonymize

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-dev/headroom/internal/model"
	"github.com/headroom-dev/headroom/internal/model/noderecord"
)

// Names changes what the pointers point at. No two parts of that may share memory.
func Names(pointers ...any) {
	r := &replacer{public: publicNames().Insert(autoscalerNames()...), words: map[string]string{}, instanceTypes: map[string]string{}, collecting: true}
	r.walk(reflect.ValueOf(pointers), "")
	r.choose()
	r.walk(reflect.ValueOf(pointers), "")
}

// replacer goes over its values twice. While it is collecting, each word stands for itself.
type replacer struct {
	public     sets.Set[string]
	words      map[string]string
	collecting bool
	// instanceTypes holds the values of that label, by their lower case.
	instanceTypes map[string]string
}

// walk replaces the names in a value. field is the name, in lower case, of the field that holds it.
func (r *replacer) walk(v reflect.Value, field string) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		r.walk(v.Elem(), field)
	case reflect.Slice:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			r.walk(v.Index(i), field)
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[intstr.IntOrString]() || v.Type() == reflect.TypeFor[corev1.Sysctl]() {
			return
		}
		for f, value := range v.Fields() {
			if f.IsExported() {
				r.walk(value, strings.ToLower(f.Name))
			}
		}
	case reflect.Map:
		r.walkMap(v, field)
	case reflect.String:
		switch v.Type() {
		case reflect.TypeFor[string](), reflect.TypeFor[types.UID]():
			v.SetString(r.text(v.String(), field))
		case reflect.TypeFor[corev1.ResourceName]():
			v.SetString(r.resource(v.String()))
		case reflect.TypeFor[resourcev1.QualifiedName](), reflect.TypeFor[resourcev1.FullyQualifiedName]():
			v.SetString(r.attribute(v.String()))
		}
	}
}

func (r *replacer) walkMap(v reflect.Value, field string) {
	if v.IsNil() {
		return
	}
	if object, ok := reflect.TypeAssert[map[string]any](v); ok {
		v.Set(reflect.ValueOf(r.json(object, field)))
		return
	}
	replaced := reflect.MakeMapWithSize(v.Type(), v.Len())
	for oldKey, oldValue := range v.Seq2() {
		if field == "labels" && publicLabel(oldKey.String(), oldValue.String()) {
			r.public.Insert(oldKey.String(), oldValue.String())
		}
		if field == "labels" {
			r.noteInstanceType(oldKey.String(), oldValue.String())
		}
		key, value := reflect.New(oldKey.Type()).Elem(), reflect.New(oldValue.Type()).Elem()
		key.Set(oldKey)
		value.Set(oldValue)
		// A ConfigMap's keys are its format's.
		if field != "data" {
			r.walk(key, "")
		}
		if field == "data" && oldKey.String() == model.PricesKey {
			value.SetString(r.prices(value.String()))
		} else if value.Kind() != reflect.String || !keepsValue(field, oldKey.String(), value.String()) {
			r.walk(value, "")
		}
		if key.String() == noderecord.Key {
			value.SetString(asHeadroomWrites(value.String()))
		}
		replaced.SetMapIndex(key, value)
	}
	v.Set(replaced)
}

// asHeadroomWrites puts the fields of a node's record back in order. With any other text, the node would count as outdated.
func asHeadroomWrites(text string) string {
	record, err := noderecord.Read(map[string]string{noderecord.Key: text})
	if err != nil {
		return text
	}
	data, _ := json.Marshal(record) // It holds only strings.
	return string(data)
}

var (
	builtInVersion = regexp.MustCompile(`^((apps|batch|autoscaling|headroom\.dev|.*\.(x-)?k8s\.io)/)?v\d\w*$`)
	fieldName      = regexp.MustCompile(`^([a-z][A-Za-z]*|node-cidr-mask-size.*)$`)
)

func (r *replacer) text(text, field string) string {
	if field == "kind" {
		// A ScaleIntent's name starts with its workload's kind.
		r.public.Insert(strings.ToLower(text))
	}
	switch {
	case text == "" || fixedFields.Has(field) && !strings.Contains(text, " ") || publicKey(text) || field == "apiversion" && builtInVersion.MatchString(text):
		return text
	case field == "expression":
		return r.expression(text)
	case proseFields.Has(field):
		return "(removed)"
	case strings.HasPrefix(strings.TrimLeft(text, "[ \t\r\n"), "{") && json.Valid([]byte(text)):
		var document any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		_ = decoder.Decode(&document) // It is valid, so neither step can fail.
		data, _ := json.Marshal(r.json(document, ""))
		return string(data)
	default:
		return r.name(text)
	}
}

// json replaces the names in a value that has no Go type: a custom resource, or a document inside a string.
func (r *replacer) json(value any, field string) any {
	switch value := value.(type) {
	case string:
		return r.text(value, field)
	case []any:
		for i, item := range value {
			value[i] = r.json(item, field)
		}
	case map[string]any:
		if plainCategories(value) {
			return value
		}
		replaced := make(map[string]any, len(value))
		for key, item := range value {
			switch _, nested := item.(map[string]any); {
			case keepsValue(field, key, item):
				replaced[key] = item
			case amountFields.Has(field) && !nested:
				replaced[r.resource(key)] = item
			case keyedByUsers.Has(field) || !fieldName.MatchString(key):
				replaced[r.text(key, "")] = r.json(item, "")
			default:
				replaced[key] = r.json(item, strings.ToLower(key))
			}
		}
		return replaced
	}
	return value
}
