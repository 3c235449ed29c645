package bytejson_test

import (
	"bytes"
	"encoding/json"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/quern-tui/quern/engine/internal/bytejson"
)

type name string

type embedded struct{ Inner string }

type sample struct {
	embedded
	Text   string
	Quoted string `json:",string"`
	List   []string
	Pair   [2]name
	ByName map[name][]string
	Next   *sample
	Bytes  []byte
	Number *big.Int
	Raw    json.RawMessage
}

func newSample(s string) sample {
	leaf := sample{
		embedded: embedded{s}, Text: s, Quoted: s, List: []string{s, "plain"}, Pair: [2]name{"", name(s)},
		ByName: map[name][]string{name(s + "\xfe"): {s}, name(s + "\xff"): {}},
		Bytes:  []byte(s), Number: big.NewInt(7), Raw: json.RawMessage(`["\udc80","\uDCfF","\ufffd"]`),
	}
	root := leaf
	root.Next = &leaf
	return root
}

func TestAnyBytesComeBack(t *testing.T) {
	parts := []string{"\x80", "\xff", "\xe9", "\xed\xb2\x80", "é", "\uFFFD", "📀", "\U0010FFFD", `\`, `\udc80`, `\ufffd`, `"`, "<", "\x00", "dc80"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var text strings.Builder
		for range random.IntN(6) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		given, want := newSample(text.String()), newSample(text.String())
		data, err := bytejson.Marshal(&given)
		if err != nil || !reflect.DeepEqual(given, want) {
			t.Fatalf("Marshal changed its argument to %#v, or failed: %v", given, err)
		}
		var got sample
		if err := bytejson.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q came back from %s as %#v, %v", text.String(), data, got, err)
		}
	}
}

func TestValidTextIsAsInEncodingJSON(t *testing.T) {
	value := map[string][]string{"é<\uFFFD": {`\ufffd`, `\udc80`, "📀"}, "empty": {}, "nil": nil}
	want, _ := json.Marshal(value)
	if got, err := bytejson.Marshal(value); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	for _, data := range []string{`"\ud83d\udcc0"`, `"\\udc80"`, `"\ufffd\udc7f"`, `"\udc8`, `"\udcxx"`, `"\udc80\`} {
		var got, want string
		err, wantErr := bytejson.Unmarshal([]byte(data), &got), json.Unmarshal([]byte(data), &want)
		if got != want || (err == nil) != (wantErr == nil) {
			t.Errorf("%s: got %q, %v; want %q, %v", data, got, err, want, wantErr)
		}
	}
}

func TestStoredForm(t *testing.T) {
	if got, _ := bytejson.Marshal("caf\xe9"); string(got) != `"caf\udce9"` {
		t.Errorf("got %s", got)
	}
}
