package jobline

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
)

// An echo is a task that only holds what it was given.
type echo struct {
	engine.Task
	Input
	Every Number
	List  bool
	Shape string
}

func defineEcho(flags *pflag.FlagSet) Builder {
	var task echo
	flags.Var(&task.Every, "every", "")
	flags.BoolVar(&task.List, "list", false, "")
	shape := Choice(flags, "shape", "round", "", "round", "square")
	return func(input Input) (engine.Task, error) {
		input.Catalogue = nil // its functions would never compare equal
		task.Input, task.Shape = input, *shape
		return task, nil
	}
}

var (
	catalogue = Catalogue{{Name: "count", Define: defineEcho}, {Name: "exec", Define: defineEcho, Verbatim: true}}
	here      = Origin{Dir: "/work"}
)

func mustParse(t *testing.T, line string) engine.Spec {
	t.Helper()
	spec, err := catalogue.Parse(line, here)
	if err != nil {
		t.Fatalf("%q: %v", line, err)
	}
	return spec
}

func checkParsesBack(t *testing.T, spec engine.Spec) {
	t.Helper()
	spec.Force = false
	if again := mustParse(t, spec.Line); !reflect.DeepEqual(again, spec) {
		t.Fatalf("%+v\nparses back as\n%+v", spec, again)
	}
}

func TestCommonFlagsFillTheSpec(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	got := mustParse(t, `big: count --timeout=1h30m 1 "a b" ~/c --force -o out --after x --list --after y --priority 3 --retries 2 --delay 2d --shape SQUARE`)
	want := engine.Spec{
		Name: "big", Dir: "/work", Output: "/work/out", Force: true, Priority: 3, Retries: 2,
		Delay: 48 * time.Hour, Timeout: 90 * time.Minute, After: []string{"x", "y"}, SettingNames: settingNames(),
		Task: echo{Input: Input{Args: []string{"1", "a b", "/home/me/c"}, Origin: here, Output: "out"}, List: true, Shape: "square"},
		Line: `big: count 1 'a b' /home/me/c --after x --after y --delay 2d --list --output out --priority 3 --retries 2 --shape SQUARE --timeout 1h30m`,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestAScriptIsKeptAsTyped(t *testing.T) {
	for line, want := range map[string]string{
		`exec make  -j2 | tee "a: b" --list  `:  `make  -j2 | tee "a: b" --list`,
		`a:exec --every 5 -- -x $HOME ~/f`:      `-x $HOME ~/f`,
		`exec --name 'a b' echo hi # isn't odd`: `echo hi # isn't odd`,
	} {
		spec := mustParse(t, line)
		if task := spec.Task.(echo); task.Script != want || task.Args != nil {
			t.Errorf("%q gives %+v", line, task.Input)
		}
		checkParsesBack(t, spec)
	}
}

func FuzzExactWordsStayExact(f *testing.F) {
	for _, text := range []string{"", "a b", "$HOME; rm *", "it's", "~/x", "--list", ":x", "\x1b[2J\n\xff\\'", "語"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range catalogue {
			spec, err := kind.NewForm().Spec([]string{text, text}, here)
			if err != nil || printable.Text(spec.Line) != spec.Line {
				t.Fatalf("%q, %v", spec.Line, err)
			}
			checkParsesBack(t, spec)
		}
	})
}

func FuzzLinesParseBack(f *testing.F) {
	for _, line := range []string{
		"count 1e9", "a: count --list=false -- -5", `count --name "a: b" $'\t' x\ y`, "exec --no-shell ls '*'", "exec -- '-x'", "exec -- : a", `exec echo \ `,
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		for _, completed := range catalogue.Complete(line, "job") {
			if !strings.HasPrefix(completed, line) {
				t.Fatalf("%q completes to %q", line, completed)
			}
		}
		if spec, err := catalogue.Parse(line, here); err == nil {
			checkParsesBack(t, spec)
		}
	})
}

func TestBadLinesNameTheCause(t *testing.T) {
	for line, want := range map[string]string{
		"a:":                  "no job; begin with count or exec",
		"cuont 5":             `"cuont" is no kind of job`,
		"count -5":            `"-5" is negative`,
		"count --every 1.5":   `--every: "1.5" is not a whole number`,
		"count --shape oval":  `"oval" is not round or square`,
		"count --priority 0":  "not between 1 and 100",
		"count --nope":        "unknown flag in a job line: --nope",
		"count 'a":            "never closed",
		"exec --name 'a b":    "never closed",
		"exec --list":         "needs a command",
		"a: count --name b":   "two names",
		"count --output ''":   "empty",
		"count --output \xe9": "not UTF-8",
	} {
		if _, err := catalogue.Parse(line, here); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v; want %q", line, err, want)
		}
	}
}

func TestUntidyFilesReadLikeCleanOnes(t *testing.T) {
	const clean = "# tonight\na: count 5\n\né: exec echo hi\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := []Entry{{mustParse(t, "a: count 5"), "f:2"}, {mustParse(t, "é: exec echo hi"), "f:4"}}
	for _, file := range []string{
		clean, utf16, "\ufeff" + clean, strings.TrimSpace(clean),
		strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), strings.ReplaceAll(clean, "\n", " \t\n  "),
		"# caf\xe9\na\t:\tcount\u00a05\n \né:exec\techo hi",
	} {
		if got, err := catalogue.ParseFile("f", strings.NewReader(file), here); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v, %v", file, got, err)
		}
	}
}

func TestFileErrorsNameTheirLines(t *testing.T) {
	_, err := catalogue.ParseFile("f", strings.NewReader("count\nnope\n\ncount -1\n"+strings.Repeat("x", maxFileLine+1)), here)
	for _, want := range []string{`f:2: "nope"`, `f:4: "-1"`, "f:5: the line is longer"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v lacks %q", err, want)
		}
	}
}

func TestCompletionFinishesTheLastWord(t *testing.T) {
	for line, want := range map[string][]string{
		"":                 {"count", "exec"},
		"a: c":             {"a: count"},
		"count 5 --l":      {"count 5 --list"},
		"count --shape ":   {"count --shape round", "count --shape square"},
		"count --shape=s":  {"count --shape=square"},
		"count --after ":   {"count --after one", "count --after 'a b'"},
		"count --list --e": {"count --list --every"},
		"exec ls --l":      nil,
		"count 5":          nil,
	} {
		if got := catalogue.Complete(line, "one", "a b", "one"); !slices.Equal(got, want) {
			t.Errorf("%q: %q, want %q", line, got, want)
		}
	}
}

func TestCompletionFinishesPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("HOME", "pages")
	if err := errors.Join(os.Mkdir("pages", 0o700), os.WriteFile("pages/a b;c", nil, 0o600), os.WriteFile(".hidden", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	kinds := Catalogue{catalogue[0], {Name: "read", Define: defineEcho, Files: true}, {Name: "exec", Define: defineEcho, Files: true, Verbatim: true}}
	for line, want := range map[string][]string{
		"read ":          {"read pages/"},
		"read .h":        {"read .hidden"},
		"read pages/a":   {"read pages/a' b;c'"},
		"read ~/":        {"read ~/'a b;c'"},
		"exec ./p":       {"exec ./pages/"},
		"exec ls -l p":   {"exec ls -l pages/"},
		"exec p":         nil,
		"count p":        nil,
		"read --every p": nil,
	} {
		if got := kinds.Complete(line); !slices.Equal(got, want) {
			t.Errorf("%q: %q, want %q", line, got, want)
		}
	}
}
