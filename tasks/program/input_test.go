package program

import (
	"errors"
	"io"
	"os"
	"testing"
)

func TestAFileIsFoundAgainUnlessItHasChanged(t *testing.T) {
	b := newBench(t)
	dir := t.TempDir()
	b.write("in\nput", "skipped read")
	file, err := os.Open(b.origin.Path("in\nput"))
	b.check(err)
	defer file.Close()
	_, err = file.Seek(int64(len("skipped ")), io.SeekStart)
	b.check(err)
	b.check((&standardInput{file: file}).note(dir))

	var continued standardInput
	again, err := continued.open(t.Context(), dir, dir)
	b.check(err)
	if text, _ := io.ReadAll(again); string(text) != "read" {
		t.Errorf("got %q", text)
	}
	continued.close()

	b.write("in\nput", "another text!")
	if _, err := continued.open(t.Context(), dir, dir); !errors.Is(err, errInputGone) {
		t.Errorf("a changed file gave %v", err)
	}
}

func TestAPipeThatEndsEmptyLetsTheJobBeContinued(t *testing.T) {
	b := newBench(t)
	dir := t.TempDir()
	reader, writer, err := os.Pipe()
	b.check(err)
	defer reader.Close()
	first := standardInput{file: reader}
	b.check(first.note(dir))
	if _, err := new(standardInput).open(t.Context(), dir, dir); !errors.Is(err, errInputGone) {
		t.Errorf("a pipe that might yet bring data gave %v", err)
	}

	writer.Close()
	b.until("the pipe to end, in other tests' children too", func() bool { return isEmpty(reader) })
	for _, in := range []*standardInput{&first, &first, {}} {
		if file, err := in.open(t.Context(), dir, dir); file != nil || err != nil {
			t.Errorf("got %v, %v", file, err)
		}
	}
}
