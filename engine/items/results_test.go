package items

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/quern-tui/quern/engine"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// storeInputs makes the items of 200 named pairs, times "x", "" and a byte that is not UTF-8.
func storeInputs(t *testing.T) (dir string) {
	dir = t.TempDir()
	w, err := CreateInputs(dir)
	check(t, err)
	defer w.Close()
	w.List("n", "twice")
	for i := range 200 {
		check(t, w.Add(strconv.Itoa(i), strconv.Itoa(2*i)))
	}
	w.List("")
	for _, value := range []string{"x", "", "\xff\n"} {
		check(t, w.Add(value))
	}
	check(t, w.Commit())
	return dir
}

func openRecorder(t *testing.T, dir string) (r *Recorder, replayed []Outcome) {
	r, err := OpenRecorder(dir, func(o Outcome) error { replayed = append(replayed, o); return nil }, func() error { return nil })
	check(t, err)
	return r, replayed
}

func TestItemsAreEveryCombination(t *testing.T) {
	inputs, err := OpenInputs(storeInputs(t))
	check(t, err)
	defer inputs.Close()
	if inputs.Len() != 600 || !slices.Equal(inputs.Headings(), []string{"n", "twice", "input3"}) {
		t.Errorf("%d items under %q", inputs.Len(), inputs.Headings())
	}
	for index, want := range map[int][]string{0: {"0", "0", "x"}, 1: {"0", "0", ""}, 194: {"64", "128", "\xff\n"}, 599: {"199", "398", "\xff\n"}} {
		if got, err := inputs.At(index); err != nil || !slices.Equal(got, want) {
			t.Errorf("item %d: %q, %v", index, got, err)
		}
	}
}

func TestDamagedInputsAreNeverRun(t *testing.T) {
	dir := storeInputs(t)
	stored, err := os.ReadFile(filepath.Join(dir, inputsFile))
	check(t, err)
	stored[20]++
	check(t, os.WriteFile(filepath.Join(dir, inputsFile), stored, 0o600))
	inputs, err := OpenInputs(dir)
	check(t, err)
	defer inputs.Close()
	if values, err := inputs.At(0); !errors.Is(err, errInputsDamaged) {
		t.Errorf("%q, %v", values, err)
	}
}

func TestTooManyCombinationsAreRefusedAsTheyCome(t *testing.T) {
	w, err := CreateInputs(t.TempDir())
	check(t, err)
	defer w.Close()
	for range 7 {
		w.List("")
		for range 10 {
			check(t, w.Add("x"))
		}
	}
	if err := w.Add("x"); !errors.Is(err, ErrTooMany) {
		t.Error(err)
	}
}

func TestResultsFollowARunningJob(t *testing.T) {
	dir := storeInputs(t)
	results, err := OpenResults(dir)
	check(t, err)
	defer results.Close()
	refresh := func(alive bool) {
		_, err := results.Refresh(alive)
		check(t, err)
	}
	refresh(true)

	recorder, _ := openRecorder(t, dir)
	defer recorder.Close()
	_, err = recorder.Start(7, "")
	check(t, err)
	if refresh(true); results.State(7) != Running || results.State(8) != Waiting {
		t.Errorf("%s and %s", results.State(7), results.State(8))
	}
	if refresh(false); results.State(7) != Interrupted {
		t.Errorf("in a dead job it is %s", results.State(7))
	}

	want := Outcome{Index: 7, State: Failed, Duration: 1500 * time.Millisecond, Details: Details{
		Reason: "no good", ExitCode: 3, Exited: true, PeakMemory: 1 << 33, Host: "b", Data: []byte{0, 1},
		Values: engine.Values{engine.Float("loss", 0.25), engine.Ints("list", []uint64{1, 2})},
	}}
	check(t, recorder.End(&want))
	refresh(true)
	if got, err := results.Outcome(7); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%+v, %v", got, err)
	}
	if !slices.Equal(results.ValueNames(), []string{"loss", "list"}) || !results.HasHosts() {
		t.Errorf("columns %q", results.ValueNames())
	}
}

func TestALogHoldsEachAttemptDespiteATornFrame(t *testing.T) {
	dir := storeInputs(t)
	log := NewLog(dir, 1)
	expect := func(want string) {
		t.Helper()
		file, err := log.Open()
		check(t, err)
		defer file.Close()
		for from := range len(want) + 1 {
			if got, err := io.ReadAll(io.NewSectionReader(file, int64(from), 99)); err != nil || string(got) != want[from:] {
				t.Errorf("from %d: read %q, %v; want %q", from, got, err, want[from:])
			}
		}
	}
	write := func(r *Recorder, index int, lines ...string) {
		w, err := r.Start(index, "")
		check(t, err)
		for _, line := range lines {
			_, err := io.WriteString(w, line)
			check(t, err)
		}
	}
	expect("")

	recorder, _ := openRecorder(t, dir)
	write(recorder, 1, "one\n", "two\n")
	write(recorder, 2, "another's\n")
	expect("one\ntwo\n")
	_, err := recorder.logs.WriteAt([]byte("\x20\x00\x00\x00torn"), recorder.logSize)
	check(t, err)
	check(t, recorder.Close())

	recorder, replayed := openRecorder(t, dir)
	defer recorder.Close()
	if len(replayed) != 2 || replayed[0].State != Interrupted {
		t.Errorf("replayed %+v", replayed)
	}
	write(recorder, 1, "again\n")
	expect("one\ntwo\nagain\n")
	log = NewLog(dir, 1)
	expect("one\ntwo\nagain\n")
}
