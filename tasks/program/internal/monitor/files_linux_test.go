package monitor

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnInputIsTheFilesThatAreNamedTogether(t *testing.T) {
	dir := t.TempDir()
	for name, size := range map[string]int{"a.log": 100, "b.log": 200, "c.log": 400, "model.bin": 5000, "out": 50, "part-1": 30, "part-2": 30, "tree/x": 70} {
		path := filepath.Join(dir, name)
		if _ = os.MkdirAll(filepath.Dir(path), 0o700); os.WriteFile(path, []byte("123456789\n"+strings.Repeat("x", size-10)), 0o600) != nil {
			t.Fatal("writing", name)
		}
	}
	// The reader reads ten bytes of one file, and has another open for writing.
	for _, c := range []struct {
		command, arguments, reads string
		offset, size              int64
	}{
		{"tool b.log", "", "b.log", 10, 200},
		{"tool", "", "b.log", 10, 200},
		{"tool a.log b.log c.log", "", "b.log", 110, 700},
		{"tool *.log", "", "c.log", 310, 700},
		{"./wrapper", "a.log b.log", "b.log", 110, 300},
		{"tool -x a.log ; other b.log", "", "a.log", 10, 300},
		{"tool --model model.bin --input=b.log", "", "b.log", 10, 200},
		{"tool b.log out", "", "b.log", 10, 200},
		{"tool part-1", "", "part-1", 10, 30},
		{"tool", "", "part-1", 0, 0},
		{"tool tree", "tree", "tree/x", 0, 0},
		{"for f in $list", "b.log", "b.log", 0, 0},
		{"tool b.log b.log", "", "b.log", 0, 0},
		{"tool b.log ; other ./b.log", "", "b.log", 0, 0},
		{"tool a.log b.log ; other b.log", "", "a.log", 0, 0},
		{"./wrapper a.log", "a.log a.log", "a.log", 0, 0},
		{"./wrapper b.log", "--epochs 3", "b.log", 0, 0},
		{"for i in 1 2 ; do tool b.log ; done", "", "b.log", 0, 0},
		{"while read ; do tool a.log ; done < b.log", "", "b.log", 10, 200},
		{"ls b.log ; tool b.log & & rm b.log c.log", "", "b.log", 10, 200},
	} {
		cmd := exec.Command("bash", append([]string{"-c", `exec 3<"$0" 4>>out; read -r _ <&3; echo; read -r _`, c.reads}, strings.Fields(c.arguments)...)...)
		if c.arguments != "b.log" { // its own file is then no argument
			cmd.Args[2], cmd.Args[3] = strings.Replace(cmd.Args[2], `"$0"`, c.reads, 1), "reader"
		}
		cmd.Dir = dir
		hold, _ := cmd.StdinPipe()
		ready, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Skip(err)
		}
		_, _ = bufio.NewReader(ready).ReadString('\n')
		open := newOpenFiles(dir, strings.Fields(c.command)).snapshot([]process{{id: cmd.Process.Pid}}, 0).Open
		hold.Close()
		_ = cmd.Wait()
		if got := append(open, Position{})[0]; got.Offset != c.offset || got.Size != c.size {
			t.Errorf("%+v: got %+v", c, open)
		}
	}
}
