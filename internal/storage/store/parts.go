package store

import "reflect"

// shareParts makes an object use the maps, slices and pointers of the one that it replaces, wherever the two are equal.
// Most changes are to a few numbers, so the history then takes far less memory. Both are structs of one type, and never change.
func shareParts(object, before reflect.Value) {
	for i := range object.NumField() {
		field := object.Field(i)
		if !field.CanSet() {
			continue
		}
		switch old := before.Field(i); field.Kind() {
		case reflect.Struct:
			shareParts(field, old)
		case reflect.Map, reflect.Slice, reflect.Pointer:
			if !field.IsNil() && reflect.DeepEqual(field.Interface(), old.Interface()) {
				field.Set(old)
			}
		default:
		}
	}
}
