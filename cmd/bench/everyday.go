package main

import (
	"bufio"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

//go:embed everyday.py
var everydayPython []byte

// An everydayProgram runs among the files of writeEverydayFiles. No bar can
// account for the time before it is first drawn or between its updates, so each
// run is meant to last more than ten times as long as either.
type everydayProgram struct {
	name, script string
	setUp        string // if it fails, the program is taken not to be installed
}

// A sparse file is read at the speed of memory, and takes no room.
const sparse = "truncate -s "

func everydayPrograms() []everydayProgram {
	python := func(name, module string) everydayProgram {
		return everydayProgram{name, "python3 everyday.py " + strings.ReplaceAll(name, "-", "_"), "python3 -c 'import " + module + "'"}
	}
	const film = "test -e film.mkv || ffmpeg -v error -f lavfi -i testsrc2=d=25:s=640x360 -c:v mjpeg -q:v 9 film.mkv"
	const longFilm = film + "; ffmpeg -y -stream_loop 4 -i film.mkv -c copy long.mkv"
	const tree = "mkdir -p tree; for name in one two; do head -c 20M rows.txt >tree/$name; done"
	const sources = `mkdir -p src && for i in $(seq 30); do echo "#include <string>
int f$i() { return std::to_string($i).size(); }" >src/f$i.cc; done; `
	return []everydayProgram{
		{"gzip", "gzip -c rows.txt >/dev/null", ""},
		{"gzip-redirected", "gzip < rows.txt >/dev/null", ""},
		{"cat-gzip", "cat rows.txt | gzip >/dev/null", ""},
		{"cat-twice", "cat rows.txt rows.txt | gzip >/dev/null", ""},
		{"gzip-several", "gzip -c a.log b.log c.log >/dev/null", "head -c 4M rows.txt >a.log; head -c 25M rows.txt >b.log; head -c 10M rows.txt >c.log"},
		{"bzip2", "bzip2 -c rows.txt >/dev/null", "command -v bzip2"},
		{"xz", "xz -0 -T1 -c rows.txt >/dev/null", "command -v xz"},
		{"zstd", "zstd -9 --single-thread -c rows.txt >/dev/null", "command -v zstd"},
		{"sha256sum", "sha256sum disk.img", sparse + "800M disk.img"},
		{"cp", "cp large copy", "head -c 2G /dev/zero >large && sync large"},
		{"cp-steady", "cp rows.txt /dev/stdout | pv -qL 4M >/dev/null", "command -v pv"},
		{"dd", "dd if=disk.img of=/dev/null", sparse + "1G disk.img"},
		{"pv", "pv -L 4M rows.txt >/dev/null", "command -v pv"},
		{"tar-file", "tar czf - rows.txt >/dev/null", ""},
		{"rsync", "rsync --progress --bwlimit 2M rows.txt synced", "rm -f synced; command -v rsync"},
		{"curl", "curl -# -o /dev/null $SERVER", "command -v curl"},
		{"curl-table", "curl -o /dev/null $SERVER", "command -v curl"},
		{"wget", "wget -O /dev/null $SERVER", "command -v wget"},
		{"ffmpeg", "ffmpeg -i long.mkv -threads 1 -preset veryfast -c:v libx264 -f null -", longFilm},
		{"ffmpeg-quiet", "ffmpeg -v error -i long.mkv -threads 1 -preset veryfast -c:v libx264 -f null -", longFilm},
		{"ffmpeg-part", "ffmpeg -re -ss 5 -i film.mkv -to 15 -c copy -f null -", film},
		{"7z", "7z a -mx1 -mmt1 rows.7z long.txt", "cat rows.txt rows.txt rows.txt >long.txt; rm -f rows.7z; command -v 7z"},
		{"pip", "python3 -m pip download --isolated --no-index --no-cache-dir --no-deps $SERVER/a-1-py3-none-any.whl || true", "python3 -m pip -V"},
		{"shell-loop", "while read -r line; do sleep 0.1; done < list.txt", "head -n 100 rows.txt >list.txt"},
		{"ninja", "ninja -j1 -C src", sources + `rm -f src/*.o; (printf 'rule cc\n command = c++ -c $in\n'; for i in $(seq 30); do echo "build f$i.o: cc f$i.cc"; done) >src/build.ninja; command -v ninja`},
		{"pytest", "python3 -m pytest -v test_steps.py", `python3 -c 'import pytest' && for i in $(seq 40); do echo "def test_$i(): __import__('time').sleep(0.3)"; done >test_steps.py`},
		python("lines", "math"),
		python("tqdm-epochs", "tqdm"), python("tqdm-below-epochs", "tqdm"), python("tqdm-nested", "tqdm"), python("tqdm-long-label", "tqdm"),
		python("tqdm-positions", "tqdm"), python("tqdm-one-line", "tqdm"), python("rich-rows", "rich"), python("rich-nested", "rich"),
		python("tqdm-bytes", "tqdm"), python("tqdm-no-cells", "tqdm"), python("tqdm-headings", "tqdm"), python("tqdm-columns", "tqdm"),
		python("tqdm-remarks", "tqdm"), python("rich-inner-first", "rich"), python("click-bar", "click"), python("bracketed-counts", "math"),
		{"tqdm-epochs-option", "python3 everyday.py tqdm_bare_epochs --epochs 3", "python3 -c 'import tqdm'"},
		{"keras2-fit", "python3 everyday.py keras2_fit", `python3 -c 'import keras as keras2; assert keras2.__version__ < "3"'`},
		python("keras-fit", "keras"), python("lightning-fit", "lightning"), python("transformers-fit", "transformers"),

		// What these read or print is not their progress.
		python("tqdm-bare-epochs", "tqdm"), python("counts-in-bare-epochs", "math"), python("rich-table", "rich"), python("rich-status", "rich"),
		{"lightning-tqdm-fit", "python3 everyday.py lightning_tqdm_fit", "python3 -c 'import lightning'"},
		{"read-twice", "pv -qL 20M rows.txt >/dev/null; pv -qL 20M rows.txt >/dev/null", "command -v pv"},
		{"read-in-a-loop", "for i in 1 2; do pv -qL 20M rows.txt >/dev/null; done", "command -v pv"},
		{"ffmpeg-twice", "for i in 1 2; do ffmpeg -readrate 10 -i film.mkv -c copy -f null -; done", film},
		{"zstd-ratio", "zstd -17 -f -v part.txt", "head -c 6M rows.txt >part.txt; command -v zstd"},
		{"rsync-tree", "rsync -aP --bwlimit 10M tree/ synced-tree", tree + "; rm -rf synced-tree; command -v rsync"},
		python("load", "math"),
		{"sort", "sort -S 4M --parallel 1 rows.txt rows.txt >/dev/null", ""},
		{"make", "make -B -C src", sources + `printf 'all: zip f1.o f2.o f3.o f4.o f5.o f6.o\nzip: ; gzip -3 <../rows.txt >/dev/null\n' >src/Makefile; command -v make`},
		{"go-test", "go test -short -count 1 compress/flate compress/lzw", "go test -short -run none compress/flate compress/lzw"},
		{"tar-tree", "tar czf - tree >/dev/null", tree},
	}
}

func (b *bench) everydayTrials() (trials []trial) {
	dir := filepath.Join(b.dir, "everyday")
	prepare := sync.OnceValue(func() error { return b.writeEverydayFiles(dir) })
	for _, p := range everydayPrograms() {
		trials = append(trials, trial{name: "bar of " + p.name, long: strings.HasSuffix(p.name, "-fit"), run: func() (string, error) {
			if err := prepare(); err != nil {
				return "", err
			}
			setUp := exec.Command("sh", "-c", p.setUp)
			if setUp.Dir = dir; setUp.Run() != nil {
				return "not installed", nil
			}
			return b.runEveryday(p, dir)
		}})
	}
	return trials
}

func (b *bench) writeEverydayFiles(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, "rows.txt"))
	if err != nil {
		return err
	}
	rows, random := bufio.NewWriter(file), b.random(14)
	for range 400_000 {
		for range 12 {
			fmt.Fprint(rows, random.IntN(10_000_000), " ")
		}
		fmt.Fprintln(rows)
	}
	return errors.Join(rows.Flush(), file.Close(), os.WriteFile(filepath.Join(dir, "everyday.py"), everydayPython, 0o600))
}

func (b *bench) runEveryday(p everydayProgram, dir string) (string, error) {
	server := httptest.NewServer(http.HandlerFunc(serveSteadily))
	defer server.Close()
	cmd := b.command("run", "--json", "--interval=100ms", "exec "+p.script)
	if b.recordings != "" {
		recorder, buildErr := b.build("tasks/program/internal/recording/record")
		path, err := filepath.Abs(filepath.Join(b.recordings, p.name+".json.gz"))
		if err := cmp.Or(buildErr, err); err != nil {
			return "", err
		}
		cmd.Path, cmd.Args = recorder, []string{recorder, path, p.script}
	}
	cmd.Dir, cmd.Env = dir, append(cmd.Env, "SERVER="+server.URL)
	m, err := measure(cmd, keep)
	if err != nil || b.recordings != "" {
		return "recorded", err
	}
	return judgeBar(m.output)
}

// serveSteadily sends a download that takes 16 seconds.
func serveSteadily(w http.ResponseWriter, _ *http.Request) {
	const pieces, size = 800, 16 << 10
	w.Header().Set("Content-Length", fmt.Sprint(pieces*size))
	for range pieces {
		_, _ = w.Write(make([]byte, size)) // the client says if it failed
		time.Sleep(20 * time.Millisecond)
	}
}

// judgeBar compares each figure of progress with the share of the time that had passed.
func judgeBar(output string) (string, error) {
	reports, total, err := progressEvents(output)
	if err != nil {
		return "", err
	}
	reports = slices.DeleteFunc(reports, func(e progressEvent) bool { return e.Progress == nil })
	if len(reports) == 0 {
		return fmt.Sprintf("spinner for %.1f s", total), nil
	}
	var worst float64
	for _, e := range reports {
		worst = max(worst, math.Abs(*e.Progress-e.Elapsed/total))
	}
	return fmt.Sprintf("worst %2.0f points, shown from %.1f to %.1f of %.1f s", 100*worst, reports[0].Elapsed, reports[len(reports)-1].Elapsed, total), nil
}
