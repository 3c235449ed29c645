package keymap

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
)

// Distance is how many lines down a key moves, given the lines of a page and of the whole.
func (m *Move) Distance(msg tea.KeyPressMsg, page, whole int) (by int, moves bool) {
	switch {
	case key.Matches(msg, m.Up):
		return -1, true
	case key.Matches(msg, m.Down):
		return 1, true
	case key.Matches(msg, m.PageUp):
		return -page, true
	case key.Matches(msg, m.PageDown):
		return page, true
	case key.Matches(msg, m.First):
		return -whole, true
	case key.Matches(msg, m.Last):
		return whole, true
	}
	return 0, false
}

// WheelDistance is 1 for a notch down, -1 for a notch up, and 0 for sideways.
func WheelDistance(msg tea.MouseWheelMsg) int {
	switch msg.Button {
	case tea.MouseWheelUp:
		return -1
	case tea.MouseWheelDown:
		return 1
	}
	return 0
}
