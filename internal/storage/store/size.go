package store

import (
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
)

// sizeOf estimates the memory that an object takes. For a map of short strings, that is several times its JSON.
func sizeOf(object runtime.Object) int {
	if object == nil {
		return 0
	}
	return sizeBehind(reflect.ValueOf(object))
}

// sizeBehind counts what v points to, and not v itself. It leaves out unexported fields, such as a time's zone.
func sizeBehind(v reflect.Value) (bytes int) {
	if !v.CanInterface() {
		return 0
	}
	switch v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			return int(v.Elem().Type().Size()) + sizeBehind(v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() {
			bytes += sizeBehind(v.Field(i))
		}
	case reflect.Slice:
		bytes = v.Len() * int(v.Type().Elem().Size())
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return bytes
		}
		for i := range v.Len() {
			bytes += sizeBehind(v.Index(i))
		}
	case reflect.Map:
		if v.IsNil() {
			return 0
		}
		// A map has at least eight slots, and about a third of them are free.
		bytes = max(8, v.Len()*3/2) * int(v.Type().Key().Size()+v.Type().Elem().Size())
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		for entries := v.MapRange(); entries.Next(); {
			key.SetIterKey(entries)
			value.SetIterValue(entries)
			bytes += sizeBehind(key) + sizeBehind(value)
		}
	}
	return bytes
}
