package jobline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
)

func TestALineWithNoKindIsACommand(t *testing.T) {
	bin := t.TempDir()
	for _, name := range []string{"python3", "rm"} {
		if err := os.WriteFile(filepath.Join(bin, name), nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	origin := Origin{Dir: bin, Env: []string{"PATH=" + bin}}
	for line, want := range map[string]string{
		"web: python3 app.py":       "web: exec python3 app.py",
		"web:python3 app.py":        "web: exec python3 app.py",
		"--retries 2 ./sim > out":   "exec --retries 2 ./sim > out",
		"cd src && make":            "exec cd src && make",
		"PATH=/a:/b sim":            "exec PATH=/a:/b sim",
		"lr=0.1: python3 train.py":  "lr=0.1: exec python3 train.py",
		"for i in 1 2; do :; done":  "exec for i in 1 2; do :; done",
		"rm 3":                      "rm is a command and not a job",
		"cuont 5":                   "did you mean count?",
		"frobnicate":                "begin with a program, or with count or exec",
		"exec --uses cores python3": "--weight",
	} {
		spec, err := catalogue.Parse(line, origin)
		if err == nil && spec.Line != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %q, %v; want %q", line, spec.Line, err, want)
		}
	}
	if _, err := catalogue[:1].Parse("python3 app.py", origin); err == nil {
		t.Error("a catalogue without exec took a command")
	}

	spec, err := catalogue.ParseWords([]string{"--priority", "3"}, []string{"python3", "-c", "a b"}, nil, origin)
	if want := "exec --priority 3 --no-shell python3 -c 'a b'"; err != nil || spec.Line != want {
		t.Errorf("words give %q, %v; want %q", spec.Line, err, want)
	}
}

func TestAKindsOwnFlagWins(t *testing.T) {
	var own *string
	mine := Catalogue{{Name: "mine", Define: func(flags *pflag.FlagSet) Builder {
		own = flags.String("memory", "", "")
		return func(Input) (engine.Task, error) { return nil, nil }
	}}}
	spec, err := mine.Parse("mine --memory lots --uses b --uses a --uses b", here)
	if err != nil || *own != "lots" || spec.Memory != 0 || !slices.Equal(spec.Uses, []string{"a", "b"}) {
		t.Errorf("%+v, %v", spec, err)
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]Size{"8G": 8e9, "8gb": 8e9, "512 MiB": 512 << 20, "1.5Gi": 3 << 29, "2e9": 2e9, "100B": 100} {
		var size Size
		if err := size.Set(text); err != nil || size != want {
			t.Errorf("%q is %d, %v; want %d", text, size, err, want)
		}
	}
	for _, text := range []string{"", "512", "1,5G", "-1G", "lots"} {
		if err := new(Size).Set(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func TestStartTimes(t *testing.T) {
	now := time.Date(2027, 1, 31, 12, 0, 0, 0, time.FixedZone("here", 3600))
	for text, want := range map[string]string{
		"22:30": "2027-01-31 22:30:00", "6:00": "2027-02-01 06:00:00", "12:00": "2027-02-01 12:00:00", "9pm": "2027-01-31 21:00:00",
		"2027-03-01 06:00": "2027-03-01 06:00:00", "2027-03-01T06:00:30": "2027-03-01 06:00:30",
	} {
		if at, err := parseStartTime(text, now); err != nil || at.Format(time.DateTime) != want || at.Location() != now.Location() {
			t.Errorf("%q is %v, %v; want %s", text, at, err, want)
		}
	}
	for _, text := range []string{"25:00", "22", "01/02/2027 06:00", "2027-02-30 06:00"} {
		if _, err := parseStartTime(text, now); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}
