package engine

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/quern-tui/quern/engine/internal/bytejson"
)

// encode and decode do nothing once *err is set, so that one check serves many calls.

func encode[T any](value T, err *error) (encoded json.RawMessage) {
	if *err == nil {
		encoded, *err = bytejson.Marshal(&value) // a big.Int encodes only through its address
	}
	return encoded
}

func decode[T any](encoded json.RawMessage, value *T, err *error) {
	if *err == nil {
		blank(reflect.ValueOf(value).Elem())
		*err = bytejson.Unmarshal(encoded, value)
	}
}

// blank zeroes all that JSON stores of v, as decoding would mix the two: a key
// that was deleted from a starting map would be back.
func blank(v reflect.Value) {
	if v.Kind() != reflect.Struct || bytejson.EncodesItself(reflect.PointerTo(v.Type())) {
		if v.CanSet() {
			v.SetZero()
		}
		return
	}
	for field, value := range v.Fields() {
		if !leftOut(field) {
			blank(value)
		}
	}
}

// checkPlain refuses a type whose values JSON would silently change.
func checkPlain[T any]() error { return checkType(reflect.TypeFor[T](), true, map[use]bool{}) }

type use struct {
	reflect.Type
	addressable bool
}

func checkType(t reflect.Type, addressable bool, seen map[use]bool) error {
	if t.Kind() == reflect.Interface {
		return fmt.Errorf("JSON cannot bring back an interface value (%s); use a concrete type", t)
	}
	if seen[use{t, addressable}] || bytejson.EncodesItself(t) || addressable && bytejson.EncodesItself(reflect.PointerTo(t)) {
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
			if leftOut(field) {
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

func leftOut(field reflect.StructField) bool {
	return field.Tag.Get("json") == "-" || field.Name == "_"
}
