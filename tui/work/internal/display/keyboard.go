package display

import (
	"bytes"
	"errors"
	"os"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/tui/internal/terminal"
)

// A keyboard reads single keys from the controlling terminal. It leaves line
// mode only for the instant of each read, so the terminal is in its usual state
// however the program ends. A nil keyboard has no keys.
type keyboard struct {
	tty      *os.File
	fd       int
	lineMode bool // as the terminal was found
	echo     bool // likewise
}

func openKeyboard() *keyboard {
	fd, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	k := &keyboard{tty: os.NewFile(uintptr(fd), "/dev/tty"), fd: fd, lineMode: true, echo: true}
	if modes, err := unix.IoctlGetTermios(fd, getModes); err == nil && !terminal.InBackground(k.tty) {
		k.lineMode, k.echo = modes.Lflag&unix.ICANON != 0, modes.Lflag&unix.ECHO != 0
	}
	return k
}

// usedByOther reports whether something that reads single keys, such as a pager or an editor, has the terminal.
func (k *keyboard) usedByOther() bool {
	if k == nil {
		return false
	}
	modes, err := unix.IoctlGetTermios(k.fd, getModes)
	return err == nil && k.lineMode && modes.Lflag&unix.ICANON == 0
}

// read returns the keys typed since the last call, and how many cells their echo
// takes. It leaves them alone if they may be meant for someone else.
func (k *keyboard) read() (keys []byte, echoed int) {
	if k == nil || terminal.InBackground(k.tty) || k.usedByOther() {
		return nil, 0
	}
	modes, err := unix.IoctlGetTermios(k.fd, getModes)
	if err != nil || k.echo && modes.Lflag&unix.ECHO == 0 { // a password is being asked for
		return nil, 0
	}
	if _, err := unix.Read(k.fd, nil); errors.Is(err, unix.EAGAIN) { // Linux's way to say that another is reading
		return nil, 0
	}
	single := *modes
	single.Lflag &^= unix.ICANON
	if unix.IoctlSetTermios(k.fd, setModes, &single) != nil {
		return nil, 0
	}
	keys = make([]byte, 256)
	n, _ := unix.Read(k.fd, keys)
	_ = unix.IoctlSetTermios(k.fd, setModes, modes) // it fails only if the terminal is gone

	keys = keys[:max(n, 0)]
	if bytes.Contains(keys, []byte{ansi.ESC}) { // the digits in a function key's sequence mean nothing
		return nil, 0
	}
	if k.echo && !bytes.ContainsFunc(keys, func(r rune) bool { return r < ' ' || r > '~' }) {
		echoed = len(keys)
	}
	return keys, echoed
}

func (k *keyboard) close() {
	if k != nil {
		k.tty.Close()
	}
}
