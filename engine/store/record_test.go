package store

import (
	"testing"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/checkpoint"
)

func sampleRecord(tb testing.TB) []byte {
	file, err := encodeRecord(&record{
		ID: 7, Name: "primes", State: engine.Running, Progress: 0.5,
		Checkpoint: &checkpoint.Checkpoint{Plan: &checkpoint.Plan{State: []byte(`{"count":25}`), Open: []checkpoint.OpenUnit{{Offered: &checkpoint.UnitState{}}}}},
	})
	if err != nil {
		tb.Fatal(err)
	}
	return file
}

func TestEveryFlippedBitIsNoticed(t *testing.T) {
	file := sampleRecord(t)
	for bit := range 8 * len(file) {
		file[bit/8] ^= 1 << (bit % 8)
		if _, err := decodeRecord(file); err == nil {
			t.Errorf("bit %d went unnoticed", bit)
		}
		file[bit/8] ^= 1 << (bit % 8)
	}
}

// FuzzRecord tries each input as a whole file, and as a body with a true checksum.
func FuzzRecord(f *testing.F) {
	file := sampleRecord(f)
	f.Add(file)
	f.Add(file[len(recordHeader(format, nil))+1:])
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, file := range [][]byte{input, append([]byte(recordHeader(format, input)+"\n"), input...)} {
			record, err := decodeRecord(file)
			if err != nil {
				continue
			}
			encoded, err := encodeRecord(&record)
			if err != nil {
				continue // such as a year that JSON reads and will not write
			}
			again, err := decodeRecord(encoded)
			if err != nil || len(again.Checkpoint.Blobs()) != len(record.Checkpoint.Blobs()) || again.State != record.State {
				t.Errorf("%q came back as %+v, %v", file, again, err)
			}
		}
	})
}
