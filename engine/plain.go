package engine

import (
	"encoding/json"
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
		if !bytejson.LeftOut(field) {
			blank(value)
		}
	}
}
