package keymap

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
)

// Default returns the keys that quern starts with.
func Default() KeyMap {
	var k KeyMap
	for _, a := range k.actions() {
		k.bind(a, strings.Fields(a.keys))
	}
	return k
}

// bind labels an action with its first key, or with the range of the jobs' own keys.
func (k *KeyMap) bind(a action, keys []string) {
	if len(keys) == 0 {
		*a.binding = key.NewBinding(key.WithDisabled())
		return
	}
	label := Label(keys[0])
	if a.binding == &k.Job.Toggle && len(keys) > 1 {
		label += "-" + Label(keys[len(keys)-1])
	}
	*a.binding = key.NewBinding(key.WithKeys(keys...), key.WithHelp(label, a.help))
}

// All yields each action's name and keys, in the order that the settings list them.
func (k *KeyMap) All(yield func(action string, keys []string) bool) {
	for _, a := range k.actions() {
		if !yield(a.name, a.binding.Keys()) {
			return
		}
	}
}

// A BindError says what is wrong with the keys given for an action.
type BindError struct{ Action, Reason string }

func (e *BindError) Error() string { return e.Reason }

// Rebind replaces the keys of the named actions; an empty list turns one off.
// It fails with a [*BindError], and changes nothing, for an unknown action or
// key, and for a key that would do two things in one place.
func (k *KeyMap) Rebind(changes map[string][]string) error {
	rebound := *k
	actions := rebound.actions()
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		i := slices.IndexFunc(actions, func(a action) bool { return a.name == name })
		if i < 0 {
			return &BindError{name, fmt.Sprintf("%q is no action", name)}
		}
		keys, err := parseKeys(actions[i], changes[name])
		if err != nil {
			return err
		}
		rebound.bind(actions[i], keys)
	}
	for _, a := range actions {
		if _, changed := changes[a.name]; !changed {
			continue
		}
		for _, other := range actions {
			for _, name := range a.binding.Keys() {
				if other.name != a.name && other.scope&a.scope != 0 && slices.Contains(other.binding.Keys(), name) {
					return &BindError{a.name, fmt.Sprintf("%q is bound to both %s and %s; give %[3]s another key, or []", name, a.name, other.name)}
				}
			}
		}
	}
	*k = rebound
	return nil
}

func parseKeys(a action, written []string) (keys []string, err error) {
	for _, text := range written {
		name, known := keyName(text)
		switch {
		case !known:
			return nil, &BindError{a.name, fmt.Sprintf(`%q is no key; write one such as "x", "X", "enter", "f5" or "ctrl+x"`, text)}
		case slices.Contains(keys, name):
			return nil, &BindError{a.name, fmt.Sprintf("%q is bound twice to %s", text, a.name)}
		case a.scope&inInput != 0 && (name == "space" || utf8.RuneCountInString(name) == 1):
			return nil, &BindError{a.name, fmt.Sprintf("%s works while a line is being typed, so it cannot take %q", a.name, text)}
		}
		keys = append(keys, name)
	}
	return keys, nil
}

// keyName turns a key as people write it, such as "Ctrl-X", into Bubble Tea's name for it.
func keyName(text string) (name string, known bool) {
	var pressed tea.Key
	for more := true; more; {
		more = false
		for prefix, mod := range map[string]tea.KeyMod{"ctrl": tea.ModCtrl, "alt": tea.ModAlt, "shift": tea.ModShift} {
			if n := len(prefix); len(text) > n+1 && strings.EqualFold(text[:n], prefix) && (text[n] == '+' || text[n] == '-') {
				pressed.Mod, text, more = pressed.Mod|mod, text[n+1:], true
			}
		}
	}
	if r, size := utf8.DecodeRuneInString(text); size == len(text) && size > 0 {
		pressed.Code = r
		switch {
		case pressed.Mod == tea.ModShift:
			return string(unicode.ToUpper(r)), unicode.IsLetter(r)
		case pressed.Mod&tea.ModCtrl != 0:
			pressed.Code = unicode.ToLower(r)
		case pressed.Mod != 0 && unicode.IsUpper(r):
			pressed.Code, pressed.Mod = unicode.ToLower(r), pressed.Mod|tea.ModShift
		}
		return pressed.Keystroke(), unicode.IsPrint(r)
	}
	text = strings.NewReplacer("escape", "esc", "return", "enter", "pgdn", "pgdown", "pagedown", "pgdown", "pageup", "pgup").Replace(strings.ToLower(text))
	codes := []rune{tea.KeyEnter, tea.KeyTab, tea.KeyEscape, tea.KeySpace, tea.KeyBackspace}
	for code := tea.KeyUp; code <= tea.KeyF63; code++ {
		codes = append(codes, code)
	}
	for _, pressed.Code = range codes {
		if (tea.Key{Code: pressed.Code}).Keystroke() == text {
			return pressed.Keystroke(), true
		}
	}
	return "", false
}
