package keymap

import (
	"slices"

	"charm.land/bubbles/v2/key"
)

// Label is how help writes a key.
func Label(name string) string {
	switch name {
	case "up":
		return "↑"
	case "down":
		return "↓"
	case "left":
		return "←"
	case "right":
		return "→"
	case "pgdown":
		return "pgdn"
	}
	return name
}

// Hint is a binding with other words for its help.
func Hint(binding key.Binding, words string) key.Binding {
	binding.SetHelp(binding.Help().Key, words)
	return binding
}

// Pair is two bindings as one entry of help. It is disabled only if both are.
func Pair(a, b key.Binding, words string) key.Binding {
	switch {
	case !a.Enabled():
		return b
	case !b.Enabled():
		return a
	}
	return key.NewBinding(key.WithKeys(slices.Concat(a.Keys(), b.Keys())...), key.WithHelp(a.Help().Key+" "+b.Help().Key, words))
}
