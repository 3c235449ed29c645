package bytejson

import (
	"encoding/json"
	"reflect"
)

// Encode is [Marshal] that does nothing once *err is set, so that one check serves many calls.
func Encode[T any](value T, err *error) (encoded json.RawMessage) {
	if *err == nil {
		encoded, *err = Marshal(&value) // a big.Int encodes only through its address
	}
	return encoded
}

// Decode is to [Unmarshal] as [Encode] is to Marshal. It first clears all that JSON stores of value.
func Decode[T any](encoded json.RawMessage, value *T, err *error) {
	if *err == nil {
		blank(reflect.ValueOf(value).Elem())
		*err = Unmarshal(encoded, value)
	}
}

// blank zeroes all that JSON stores of v, as decoding would mix the two: a key
// that was deleted from a starting map would be back.
func blank(v reflect.Value) {
	if v.Kind() != reflect.Struct || EncodesItself(reflect.PointerTo(v.Type())) {
		if v.CanSet() {
			v.SetZero()
		}
		return
	}
	for field, value := range v.Fields() {
		if !LeftOut(field) {
			blank(value)
		}
	}
}
