package journal

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func open(t testing.TB, path string) (j *Journal, replayed []string) {
	t.Helper()
	j, err := Open(path, func(record []byte) error {
		replayed = append(replayed, string(record))
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return j, replayed
}

func appendAll(t *testing.T, j *Journal, records ...string) {
	t.Helper()
	for _, record := range records {
		if err := j.Append([]byte(record)); err != nil {
			t.Error(err)
		}
	}
}

func TestRecordsCanBeReadAtOnceAndAcrossWindows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	j, _ := open(t, path)
	defer j.Close()
	want := []string{"a", strings.Repeat("b", 3*windowSize), strings.Repeat("c", windowSize-3*headerSize-1), "d"}
	appendAll(t, j, want...)

	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var offsets []int64
	if _, err := Scan(file, 0, func(offset int64, _ []byte) error { offsets = append(offsets, offset); return nil }); err != nil || len(offsets) != len(want) {
		t.Fatalf("found %d records, %v", len(offsets), err)
	}
	reader := NewReader(file, 4096)
	for _, i := range []int{3, 0, 1, 2, 0, 2} {
		if record, err := reader.At(offsets[i]); err != nil || string(record) != want[i] {
			t.Errorf("record %d has %d bytes, %v", i, len(record), err)
		}
	}
}

func TestATornTailIsDroppedAndWrittenOver(t *testing.T) {
	whole := AppendFrame(AppendFrame(nil, []byte("first")), []byte("second"))
	for cut := headerSize + len("first"); cut < len(whole); cut++ {
		for _, rest := range [][]byte{nil, make([]byte, 100), bytes.Repeat([]byte{0xff}, 100)} {
			path := filepath.Join(t.TempDir(), "journal")
			if err := os.WriteFile(path, slices.Concat(whole[:cut], rest), 0o600); err != nil {
				t.Fatal(err)
			}
			j, _ := open(t, path)
			appendAll(t, j, "third")
			if err := j.Close(); err != nil {
				t.Fatal(err)
			}
			j, got := open(t, path)
			j.Close()
			if !slices.Equal(got, []string{"first", "third"}) {
				t.Fatalf("cut at %d: replayed %q", cut, got)
			}
		}
	}
}

func TestConcurrentAppendsAreAllKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	j, _ := open(t, path)
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			for i := range 2000 {
				appendAll(t, j, strconv.Itoa(writer*2000+i))
			}
		})
	}
	writers.Wait()
	if err := j.Close(); err != nil {
		t.Fatal(err)
	}
	j, got := open(t, path)
	j.Close()
	if slices.Sort(got); len(slices.Compact(got)) != 16000 {
		t.Errorf("replayed %d records", len(got))
	}
}

func TestItSyncsUnaskedAndAFailureIsFinal(t *testing.T) {
	j, _ := open(t, filepath.Join(t.TempDir(), "journal"))
	failure, synced := errors.New("write-back failed"), make(chan struct{})
	j.BeforeSync = sync.OnceValue(func() error { close(synced); return failure })
	appendAll(t, j, "a")
	<-synced
	if err := j.Close(); !errors.Is(err, failure) {
		t.Errorf("Close returned %v", err)
	}
}

func BenchmarkAppend(b *testing.B) {
	j, _ := open(b, filepath.Join(b.TempDir(), "journal"))
	defer j.Close()
	record := make([]byte, 16)
	for b.Loop() {
		_ = j.Append(record)
	}
}
