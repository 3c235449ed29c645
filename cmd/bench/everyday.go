package main

import (
	"bufio"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

//go:embed everyday.py
var everydayPython []byte

// An everydayProgram runs for a few seconds among the files of writeEverydayFiles.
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
	const sources = `mkdir -p src && for i in $(seq 30); do echo "#include <string>
int f$i() { return std::to_string($i).size(); }" >src/f$i.cc; done; `
	return []everydayProgram{
		{"gzip", "gzip -c rows.txt >/dev/null", ""},
		{"gzip-redirected", "gzip < rows.txt >/dev/null", ""},
		{"cat-gzip", "cat rows.txt | gzip >/dev/null", ""},
		{"gzip-several", "gzip -c a.log b.log c.log >/dev/null", "head -c 4M rows.txt >a.log; head -c 25M rows.txt >b.log; head -c 10M rows.txt >c.log"},
		{"bzip2", "bzip2 -c rows.txt >/dev/null", "command -v bzip2"},
		{"xz", "xz -0 -T1 -c rows.txt >/dev/null", "command -v xz"},
		{"zstd", "zstd -9 --single-thread -c rows.txt >/dev/null", "command -v zstd"},
		{"sha256sum", "sha256sum disk.img", sparse + "800M disk.img"},
		{"cp", "cp large copy", "head -c 2G /dev/zero >large && sync large"},
		{"dd", "dd if=disk.img of=/dev/null", sparse + "1G disk.img"},
		{"pv", "pv -L 14M rows.txt >/dev/null", "command -v pv"},
		{"tar-file", "tar czf - rows.txt >/dev/null", ""},
		{"rsync", "rsync --progress --bwlimit 3M rows.txt synced", "rm -f synced; command -v rsync"},
		{"curl", "curl -# -o /dev/null $SERVER", "command -v curl"},
		{"wget", "wget -O /dev/null $SERVER", "command -v wget"},
		{"ffmpeg", "ffmpeg -i film.mkv -threads 1 -preset veryfast -c:v libx264 -f null -", film},
		{"ffmpeg-quiet", "ffmpeg -v error -i film.mkv -threads 1 -preset veryfast -c:v libx264 -f null -", film},
		{"shell-loop", "while read -r line; do sleep 0.03; done < list.txt", "head -n 100 rows.txt >list.txt"},
		{"ninja", "ninja -j1 -C src", sources + `rm -f src/*.o; (printf 'rule cc\n command = c++ -c $in\n'; for i in $(seq 16); do echo "build f$i.o: cc f$i.cc"; done) >src/build.ninja; command -v ninja`},
		{"pytest", "python3 -m pytest -v test_steps.py", `python3 -c 'import pytest' && for i in $(seq 40); do echo "def test_$i(): __import__('time').sleep(0.1)"; done >test_steps.py`},
		python("lines", "math"),
		python("tqdm-epochs", "tqdm"), python("tqdm-below-epochs", "tqdm"), python("tqdm-nested", "tqdm"), python("tqdm-long-label", "tqdm"),
		python("tqdm-positions", "tqdm"), python("tqdm-one-line", "tqdm"), python("rich-rows", "rich"), python("rich-nested", "rich"),
		python("click-bar", "click"), python("keras-fit", "keras"),

		// The reading of these is not their progress.
		python("load", "math"),
		{"sort", "sort -S 4M --parallel 1 rows.txt rows.txt >/dev/null", ""},
		{"make", "make -B -C src", sources + `printf 'all: zip f1.o f2.o f3.o f4.o f5.o f6.o\nzip: ; gzip -3 <../rows.txt >/dev/null\n' >src/Makefile; command -v make`},
		{"go-test", "go test -short -count 1 compress/flate compress/lzw", "go test -short -run none compress/flate compress/lzw"},
		{"tar-tree", "tar czf - tree >/dev/null", "mkdir -p tree; for name in one two; do head -c 20M rows.txt >tree/$name; done"},
	}
}

func (b *bench) everydayTrials() (trials []trial) {
	dir := filepath.Join(b.dir, "everyday")
	prepare := sync.OnceValue(func() error { return b.writeEverydayFiles(dir) })
	for _, p := range everydayPrograms() {
		trials = append(trials, trial{name: "bar of " + p.name, run: func() (string, error) {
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
		recorder := filepath.Join(b.dir, "record")
		path, err := filepath.Abs(filepath.Join(b.recordings, p.name+".json.gz"))
		if err := cmp.Or(err, exec.Command("go", "build", "-o", recorder, "./tasks/program/internal/recording/record").Run()); err != nil {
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

// serveSteadily sends a download that takes four seconds.
func serveSteadily(w http.ResponseWriter, _ *http.Request) {
	const pieces, size = 200, 64 << 10
	w.Header().Set("Content-Length", fmt.Sprint(pieces*size))
	for range pieces {
		_, _ = w.Write(make([]byte, size)) // the client says if it failed
		time.Sleep(20 * time.Millisecond)
	}
}

// judgeBar compares each figure of progress with the share of the time that had passed.
func judgeBar(output string) (string, error) {
	type event struct {
		Type     string
		Elapsed  float64
		Progress *float64
	}
	var reports []event
	var total float64
	for line := range strings.Lines(output) {
		var e event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			return "", err
		}
		if e.Type == "complete" {
			total = e.Elapsed
		} else if e.Type == "progress" && e.Progress != nil {
			reports = append(reports, e)
		}
	}
	if len(reports) == 0 {
		return fmt.Sprintf("spinner for %.1f s", total), nil
	}
	var worst float64
	for _, e := range reports {
		worst = max(worst, math.Abs(*e.Progress-e.Elapsed/total))
	}
	return fmt.Sprintf("worst %2.0f points, shown from %.1f to %.1f of %.1f s", 100*worst, reports[0].Elapsed, reports[len(reports)-1].Elapsed, total), nil
}
