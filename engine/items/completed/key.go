package completed

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
)

// A key stands for an item's value.
type key [16]byte

// maxDepth is far more than any value has, unless it refers to itself.
const maxDepth = 1000

func keysOf[T any](items []T) ([]key, error) {
	keys, values := make([]key, len(items)), reflect.ValueOf(items)
	var e encoder
	for i := range keys {
		e.text = e.text[:0]
		if e.value(values.Index(i), 0); e.err != nil {
			return nil, fmt.Errorf("item %d cannot be known again by its value: %w", i+1, e.err)
		}
		sum := sha256.Sum256(e.text)
		keys[i] = key(sum[:len(key{})])
	}
	return keys, nil
}

// An encoder spells out values so that equal ones, in any process, give the same
// text and unequal ones do not. Unlike JSON it reads unexported fields too.
type encoder struct {
	text []byte
	err  error
}

func (e *encoder) number(n uint64) { e.text = binary.AppendUvarint(e.text, n) }

func (e *encoder) string(s string) {
	e.number(uint64(len(s)))
	e.text = append(e.text, s...)
}

func (e *encoder) flag(set bool) bool {
	if e.text = append(e.text, 0); set {
		e.text[len(e.text)-1] = 1
	}
	return set
}

// value needs v to be addressable.
func (e *encoder) value(v reflect.Value, depth int) {
	if depth++; depth > maxDepth {
		e.err = errors.New("it refers to itself")
	}
	switch kind := v.Kind(); {
	case e.err != nil:
	case kind == reflect.String:
		e.string(v.String())
	case v.CanInt():
		e.number(uint64(v.Int()))
	case v.CanUint():
		e.number(v.Uint())
	case v.CanFloat():
		e.number(math.Float64bits(v.Float()))
	case v.CanComplex():
		e.number(math.Float64bits(real(v.Complex())))
		e.number(math.Float64bits(imag(v.Complex())))
	case kind == reflect.Bool:
		e.flag(v.Bool())
	case kind == reflect.Struct:
		e.fields(v, depth)
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		e.string(string(v.Bytes()))
	case kind == reflect.Slice || kind == reflect.Array:
		e.number(uint64(v.Len()))
		for i := range v.Len() {
			e.value(v.Index(i), depth)
		}
	case kind == reflect.Map:
		e.entries(v, depth)
	case e.flag(v.IsNil()):
	case kind == reflect.Pointer:
		e.value(v.Elem(), depth)
	case kind == reflect.Interface:
		e.string(v.Elem().Type().String())
		e.value(addressable(v.Elem()), depth)
	default:
		e.err = fmt.Errorf("it holds a %s", v.Type())
	}
}

func (e *encoder) fields(v reflect.Value, depth int) {
	if v.Type() == reflect.TypeFor[time.Time]() { // it holds a clock reading and a cache, which differ in each process
		at, _ := reflect.TypeAssert[time.Time](v)
		e.string(at.Format(time.RFC3339Nano))
		return
	}
	for i := range v.NumField() {
		field := v.Field(i)
		if !field.CanInterface() {
			field = reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
		}
		e.value(field, depth)
	}
}

func (e *encoder) entries(v reflect.Value, depth int) {
	var entries [][]byte
	for name, value := range v.Seq2() {
		entry := encoder{err: e.err}
		entry.value(addressable(name), depth)
		entry.value(addressable(value), depth)
		entries, e.err = append(entries, entry.text), entry.err
	}
	slices.SortFunc(entries, bytes.Compare)
	e.number(uint64(len(entries)))
	for _, entry := range entries {
		e.text = append(e.text, entry...)
	}
}

func addressable(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}
