package bytejson

import (
	"encoding"
	"encoding/json"
	"reflect"
	"unsafe"
)

// A rewriter changes every string that JSON stores of a value.
type rewriter struct {
	text func(string) string

	// encoding leaves alone the types that encode themselves, and copies
	// whatever the value refers to before changing it.
	encoding bool

	// For decoding only.
	raw  func([]byte) []byte // changes each json.RawMessage
	seen map[pointer]bool    // an UnmarshalJSON may have made a cycle
}

type pointer struct {
	to      reflect.Type
	address unsafe.Pointer
}

func (r rewriter) walk(v reflect.Value) {
	t := v.Type()
	if r.encoding && EncodesItself(reflect.PointerTo(t)) {
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if !LeftOut(field) && (field.IsExported() || field.Anonymous) {
				r.walk(value)
			}
		}
	case kind == reflect.Pointer:
		r.walkPointer(v)
	case !v.CanSet() || v.IsZero():
	case kind == reflect.String:
		v.SetString(r.text(v.String()))
	case t == reflect.TypeFor[json.RawMessage]():
		v.SetBytes(r.raw(v.Bytes()))
	case kind == reflect.Interface:
		v.Set(r.rewritten(v.Elem()))
	case kind == reflect.Map:
		fresh := reflect.MakeMapWithSize(t, v.Len())
		for key, value := range v.Seq2() {
			if key.Kind() == reflect.String { // JSON takes such a key as it is, whatever its methods
				key = reflect.ValueOf(r.text(key.String())).Convert(t.Key())
			}
			fresh.SetMapIndex(key, r.rewritten(value))
		}
		v.Set(fresh)
	case (kind == reflect.Slice || kind == reflect.Array) && t.Elem().Kind() != reflect.Uint8:
		if r.encoding && kind == reflect.Slice {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(t, 0, v.Len()), v))
		}
		for i := range v.Len() {
			r.walk(v.Index(i))
		}
	}
}

func (r rewriter) walkPointer(v reflect.Value) {
	switch p := (pointer{v.Type(), v.UnsafePointer()}); {
	case v.IsNil() || r.seen[p]:
	case !r.encoding:
		r.seen[p] = true
		r.walk(v.Elem())
	case v.CanSet() && !EncodesItself(v.Type()):
		v.Set(r.rewritten(v.Elem()).Addr())
	}
}

// rewritten returns a changed copy of v.
func (r rewriter) rewritten(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	r.walk(copied)
	return copied
}

// EncodesItself reports whether t has a MarshalJSON or MarshalText method.
func EncodesItself(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}
