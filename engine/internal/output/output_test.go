package output

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func contents(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

// begin opens a target and writes text to it.
func begin(t *testing.T, target Target, from *Mark, text string) Sink {
	t.Helper()
	sink, err := target.Open(t.Context(), from)
	check(t, err)
	must(io.WriteString(sink, text))
	return sink
}

// storedJob is the target of a job that is stored for as long as its marker exists.
func storedJob(t *testing.T, id int, path string) Target {
	marker := filepath.Join(t.TempDir(), "marker")
	check(t, os.WriteFile(marker, nil, 0o600))
	return Target{Path: path, Kind: Repeatable, Owner: Owner{ID: id, Created: int64(id), Marker: marker}}
}

func TestAFailedSyncIsFinal(t *testing.T) {
	for _, joins := range []bool{false, true} {
		path := filepath.Join(t.TempDir(), "out")
		sink := begin(t, Target{Path: path, Kind: Unrepeatable, Append: joins}, nil, "safe ")
		check(t, sink.Sync())
		must(io.WriteString(sink, "lost"))
		Fsync = func(*os.File) error { Fsync = (*os.File).Sync; return unix.EIO } // once, as Linux does
		for _, err := range []error{sink.Sync(), sink.Sync(), sink.Commit()} {
			if !errors.Is(err, unix.EIO) {
				t.Errorf("got %v", err)
			}
		}
		check(t, sink.Close())
		left := path + ".partial"
		if joins { // the next attempt must not be joined across the gap
			left = path + ".job0.part1"
		}
		if contents(left) != "safe " || contents(path) != "" {
			t.Errorf("%s holds %q", left, contents(left))
		}
	}
}

func TestAStoppedJobKeepsItsPartialFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	first, second := storedJob(t, 1, path), storedJob(t, 2, path)
	sink := begin(t, first, nil, "one ")
	mark := sink.Mark()
	second.Force = true
	if _, err := second.Open(t.Context(), nil); !errors.Is(err, errLocked) {
		t.Errorf("beside a live job: %v", err)
	}
	check(t, sink.Close())

	second.Force = false
	if err := second.Check(0); err == nil || !strings.Contains(err.Error(), "job 1") {
		t.Errorf("unforced: %v", err)
	}
	second.Discard()
	second.Force = true
	check(t, begin(t, second, nil, "two").Close())
	second.Force = false
	sink = begin(t, second, &Mark{}, "two")
	check(t, sink.Commit(), sink.Close())
	if contents(path) != "two" {
		t.Errorf("the forced job wrote %q", contents(path))
	}

	first.Force = true
	sink = begin(t, first, &mark, "more")
	check(t, sink.Commit(), sink.Close())
	if files := must(os.ReadDir(dir)); contents(path) != "one more" || len(files) != 1 {
		t.Errorf("the first job wrote %q, and left %v", contents(path), files)
	}
}

func TestAJobThatIsGoneBlocksNoOther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	first, second := storedJob(t, 1, path), storedJob(t, 2, path)
	check(t, begin(t, first, nil, "abandoned").Close(), os.Remove(first.Owner.Marker), second.Check(0))
	sink := begin(t, second, nil, "new")
	if check(t, sink.Commit(), sink.Close()); contents(path) != "new" {
		t.Errorf("got %q", contents(path))
	}
}

func TestAPartialFileThatWasReplacedIsNotCommitted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	sink := begin(t, Target{Path: path}, nil, "mine")
	defer sink.Close()
	check(t, os.Remove(path+".partial"), os.WriteFile(path+".partial", []byte("else"), 0o600))
	if err := sink.Commit(); err == nil || contents(path) != "" {
		t.Errorf("got %v and %q", err, contents(path))
	}
}

func TestAPartialFileThatWasCutOrExtendedIsNotCommitted(t *testing.T) {
	for _, size := range []int64{0, 2, 7} {
		for _, kind := range []Kind{Repeatable, Unrepeatable} {
			path := filepath.Join(t.TempDir(), "out")
			sink := begin(t, Target{Path: path, Kind: kind}, nil, "first")
			check(t, os.Truncate(path+".partial", size))
			must(io.WriteString(sink, "second"))
			if err := sink.Commit(); err == nil || !strings.Contains(err.Error(), "has changed") || contents(path) != "" {
				t.Errorf("at %d bytes it gave %q, and %v", size, contents(path), err)
			}
			if check(t, sink.Close()); !strings.HasSuffix(contents(path+".partial"), "second") {
				t.Errorf("at %d bytes it left %q", size, contents(path+".partial"))
			}
		}
	}
}

func TestModes(t *testing.T) {
	for name, c := range map[string]struct{ old, umask, partial, final fs.FileMode }{
		"a private file is replaced": {0o600, 0, 0o600, 0o600},
		"a shared file is replaced":  {0o664, 0o077, 0o600, 0o664},
		"a strict submitter":         {0, 0o077, 0o600, 0o600},
		"a lax submitter":            {0, 0o002, 0o664, 0o664},
	} {
		path := filepath.Join(t.TempDir(), "out")
		if c.old != 0 {
			check(t, os.WriteFile(path, nil, 0o600), os.Chmod(path, c.old))
		}
		sink := begin(t, Target{Path: path, Force: true, Umask: &c.umask}, nil, "secret")
		partial := must(os.Stat(path + ".partial")).Mode()
		check(t, sink.Commit(), sink.Close())
		if final := must(os.Stat(path)).Mode(); partial != c.partial || final != c.final {
			t.Errorf("%s: %v, then %v", name, partial, final)
		}
	}
}

func TestOutputGoesThroughDanglingLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.MkdirAll("disk/deep", 0o700), os.Symlink("disk/deep", "short"), os.Symlink("short/../data", "next"), os.Symlink("next", "out"))
	sink := begin(t, Target{Path: "out"}, nil, "text")
	check(t, sink.Commit(), sink.Close())
	if contents("disk/data") != "text" || must(os.Readlink("out")) != "next" {
		t.Errorf("got %q", contents("disk/data"))
	}
	check(t, os.Symlink("/dev/stdout", "standard"), os.Symlink("loop", "loop"))
	if (Target{Path: "standard"}).IsFile() || (Target{Path: "loop", Force: true}).Check(0) == nil {
		t.Error("a link to a descriptor, or to itself, is taken for a file")
	}
}

func TestOnlyAFileSystemThatHasASizeCanBeFull(t *testing.T) {
	if checkRoom(&unix.Statfs_t{Bsize: 512}, 1) != nil || checkRoom(&unix.Statfs_t{Bsize: 512, Blocks: 9}, 1) == nil {
		t.Error("wrong")
	}
}

func TestAClosedFileIsFreeThoughAChildStillHasItOpen(t *testing.T) {
	target := Target{Path: filepath.Join(t.TempDir(), "out"), Owner: Owner{ID: 1}}
	sink := begin(t, target, nil, "text")
	childsCopy := must(unix.Dup(int(sink.(*file).file.Fd()))) // as between fork and exec
	defer unix.Close(childsCopy)
	mark := sink.Mark()
	check(t, sink.Close())
	check(t, begin(t, target, &mark, "more").Close())
}
