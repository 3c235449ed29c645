// Package settings reads the user's config.toml.
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/quern-tui/quern/tui/keymap"
	"github.com/quern-tui/quern/tui/style"
)

// Settings are those in force: the file's, and the defaults for the rest.
type Settings struct {
	Theme style.Theme `toml:"theme" comment:"auto, dark, light, or ansi for the terminal's own sixteen colours."`
	ASCII bool        `toml:"ascii" comment:"Draw bars and boxes in ASCII."`
	Mouse bool        `toml:"mouse" comment:"Let the dashboard take clicks and the wheel."`
	OnEnd string      `toml:"on_end" comment:"The default for --on-end: a command to run when the jobs of a command have ended."`

	Keys keymap.KeyMap `toml:"-"`
}

// Default returns the settings of a user who has no file.
func Default() Settings { return Settings{Theme: style.Auto, Mouse: true, Keys: keymap.Default()} }

// Path is where a program's settings file is, or "" for a user with no home.
func Path(program string) string {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(home, ".config")
	}
	return filepath.Join(dir, program, "config.toml")
}

// Load reads a program's settings. A missing file costs one system call, and
// gives the defaults. An error names the file and the line.
func Load(program string) (Settings, error) {
	path := Path(program)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return Default(), nil
	}
	if err == nil { // some editors begin with a byte order mark
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return Default(), fmt.Errorf("reading the settings: %w", err)
	}
	s, line, err := parse(text)
	if err != nil {
		return Default(), fmt.Errorf("%s, line %d: %w", path, line, err)
	}
	return s, nil
}

func parse(text []byte) (s Settings, line int, err error) {
	file := struct {
		Settings
		Keys map[string][]string `toml:"keys"`
	}{Settings: Default()}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&file)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ = unknown.Errors[0].Position()
		return s, line, fmt.Errorf("%q is no setting; they are theme, ascii, mouse, on_end and [keys]", strings.Join(unknown.Errors[0].Key(), "."))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = malformed.Position()
		return s, line, explain(malformed)
	}
	if err != nil {
		return s, 1, err
	}

	s = file.Settings
	if !slices.Contains([]style.Theme{style.Auto, style.Dark, style.Light, style.ANSI}, s.Theme) {
		return s, lineOf(text, "theme"), fmt.Errorf("%q is no theme; choose auto, dark, light or ansi", s.Theme)
	}
	if refused, ok := errors.AsType[*keymap.BindError](s.Keys.Rebind(file.Keys)); ok {
		return s, lineOf(text, "keys", refused.Action), refused
	}
	return s, 0, nil
}

// explain rewords a value of the wrong type, which the decoder describes by Go's types.
func explain(err *toml.DecodeError) error {
	reason, name := strings.TrimPrefix(err.Error(), "toml: "), strings.Join(err.Key(), ".")
	switch {
	case !strings.HasPrefix(reason, "cannot decode"):
		return errors.New(reason)
	case name == "ascii" || name == "mouse":
		return fmt.Errorf("%s takes true or false", name)
	case strings.HasPrefix(name, "keys"):
		return errors.New(`under [keys], an action takes a list of keys, as in cancel = ["x", "delete"]`)
	}
	return fmt.Errorf("%s takes text in quotes", name)
}

// lineOf finds the line of valid TOML that sets a key, or the inline table that holds it.
func lineOf(text []byte, path ...string) int {
	var parser unstable.Parser
	var table []string
	for parser.Reset(text); parser.NextExpression(); {
		expression, name, line := parser.Expression(), slices.Clip(table), 0
		if expression.Kind != unstable.KeyValue {
			name = nil
		}
		for parts := expression.Key(); parts.Next(); {
			name, line = append(name, string(parts.Node().Data)), parser.Shape(parts.Node().Raw).Start.Line
		}
		if expression.Kind != unstable.KeyValue {
			table = name
		} else if len(name) <= len(path) && slices.EqualFunc(name, path[:len(name)], strings.EqualFold) {
			return line
		}
	}
	return 1
}

// TOML is the settings as a file that gives them.
func (s Settings) TOML() ([]byte, error) {
	var text bytes.Buffer
	encoder := toml.NewEncoder(&text)
	err := encoder.Encode(s)
	text.WriteString("\n# Each action has a list of keys. An empty list turns it off.\n[keys]\n")
	for action, keys := range s.Keys.All { // one at a time, as a map would be sorted
		err = errors.Join(err, encoder.Encode(map[string][]string{action: append([]string{}, keys...)}))
	}
	return text.Bytes(), err
}
