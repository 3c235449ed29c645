package settings

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func load(t *testing.T, text string) (Settings, error) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	if err := os.Mkdir(filepath.Dir(Path("quern")), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(Path("quern"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load("quern")
}

func TestWithoutAFileTheDefaultsHold(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	if s, err := Load("quern"); err != nil || !reflect.DeepEqual(s, Default()) {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestPrintedSettingsReadBackTheSame(t *testing.T) {
	s, err := load(t, "\ufefftheme = 'ansi'\r\nmouse = false\r\non_end = \"echo 'it''s' \\\"over\\\"\"\r\n[keys]\r\ncancel = ['Ctrl-X', 'Delete', 'shift+c']\r\nquit = []\r\n")
	if err != nil || s.Theme != "ansi" || s.Mouse || s.OnEnd != `echo 'it''s' "over"` || s.Keys.Leave.Quit.Enabled() ||
		!slices.Equal(s.Keys.Job.Cancel.Keys(), []string{"ctrl+x", "delete", "C"}) {
		t.Fatalf("got %+v, %v", s, err)
	}
	text, err := s.TOML()
	if again, loadErr := load(t, string(text)); err != nil || loadErr != nil || !reflect.DeepEqual(again, s) {
		t.Errorf("%v, %v from\n%s", err, loadErr, text)
	}
}

func TestKeysMaySwap(t *testing.T) {
	if s, err := load(t, "[keys]\nup = ['j']\ndown = ['k']"); err != nil || s.Keys.Move.Up.Help().Key != "j" {
		t.Errorf("up is %v, with %v", s.Keys.Move.Up.Help(), err)
	}
}

func TestAFaultIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"colour = 'dark'":                        `line 2: "colour" is no setting`,
		"\n[key]\nquit = ['z']":                  `line 3: "key" is no setting`,
		"ascii = true\ntheme = 'pink'":           `line 3: "pink" is no theme`,
		"theme = dark":                           "line 2: ",
		"ascii = true\nascii = false":            "line 3: ",
		"mouse = 'no'":                           "line 2: mouse takes true or false",
		"on_end = 7":                             "line 2: on_end takes text",
		"[keys]\nquit = 'z'":                     "line 3: under [keys]",
		"[keys]\nquit = ['z']\nexplode = ['b']":  `line 4: "explode" is no action`,
		"keys.quit = ['hyper']":                  `line 2: "hyper" is no key`,
		"keys = {quit = ['']}":                   `line 2: "" is no key`,
		"[keys]\n\npause = ['x']":                `line 4: "x" is bound to both pause and cancel`,
		"[keys]\npause = ['z']\ndelete = ['z']":  `line 3: "z" is bound to both pause and delete`,
		"[keys]\npause = ['z', 'z']":             `line 3: "z" is bound twice`,
		"[keys]\nquit = ['z']\ncomplete = ['c']": "line 4: complete works while a line is being typed",
	} {
		if _, err := load(t, "# a comment\n"+text); err == nil || !strings.Contains(err.Error(), "config.toml, "+want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}
