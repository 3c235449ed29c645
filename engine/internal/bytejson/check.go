package bytejson

import (
	"fmt"
	"reflect"
)

// Check refuses a type whose values JSON would silently change.
func Check[T any]() error { return checkType(reflect.TypeFor[T](), true, map[use]bool{}) }

type use struct {
	reflect.Type
	addressable bool
}

func checkType(t reflect.Type, addressable bool, seen map[use]bool) error {
	if t.Kind() == reflect.Interface {
		return fmt.Errorf("JSON cannot bring back an interface value (%s); use a concrete type", t)
	}
	if seen[use{t, addressable}] || EncodesItself(t) || addressable && EncodesItself(reflect.PointerTo(t)) {
		return nil
	}
	seen[use{t, addressable}] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return checkType(t.Elem(), true, seen)
	case reflect.Array:
		return checkType(t.Elem(), addressable, seen)
	case reflect.Map:
		return checkType(t.Elem(), false, seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if LeftOut(field) {
				continue
			}
			if !field.IsExported() && (!field.Anonymous || field.Type.Kind() != reflect.Struct) {
				return fmt.Errorf("JSON would drop the unexported field %s.%s; export it, or tag it `json:\"-\"`", t, field.Name)
			}
			if err := checkType(field.Type, addressable, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

// LeftOut reports whether JSON stores nothing of a field, by its author's choice.
func LeftOut(field reflect.StructField) bool {
	return field.Tag.Get("json") == "-" || field.Name == "_"
}
