package program

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// keyWait is how long one wait for a key lasts, and so how late the end of a program may be noticed.
	keyWait = 20 * time.Millisecond
	// keepTime is how long the terminal is kept after a question, in case there is another.
	keepTime = 500 * time.Millisecond
)

// A userTerminal is the one in whose foreground quern runs. It is read only
// while the program is asking, so that what is typed ahead for the shell stays there.
type userTerminal struct {
	file *os.File

	mu    sync.Mutex
	saved *unix.Termios // its own modes, while it is taken
}

// isForeground reports whether file is this process's terminal, and this process may read it.
func isForeground(file *os.File) bool {
	group, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
	return err == nil && int32(group) == int32(unix.Getpgrp())
}

// forward copies keys to the program until ctx ends or the terminal is lost.
func (t *userTerminal) forward(ctx context.Context, program io.Writer, asking, paused func() bool) {
	defer t.release()
	var askedAt time.Time
	keys := make([]byte, 4096)
	for ctx.Err() == nil {
		if asking() {
			askedAt = time.Now()
		}
		if time.Since(askedAt) > keepTime || !t.take(paused) {
			t.release()
			select {
			case <-ctx.Done():
			case <-time.After(askPeriod):
			}
		} else if isReadable(t.file, keyWait) && isForeground(t.file) {
			n, err := t.file.Read(keys)
			if _, _ = program.Write(keys[:n]); err != nil {
				return
			}
		}
	}
}

// take has the terminal hand over each key as it is typed, and leaves the echo
// to the program's. Ctrl-C and Ctrl-Z keep their meaning.
func (t *userTerminal) take(paused func() bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if paused() || !isForeground(t.file) {
		return false
	}
	if t.saved == nil {
		saved, err := unix.IoctlGetTermios(int(t.file.Fd()), getModes)
		if err != nil {
			return false
		}
		modes := *saved
		modes.Lflag &^= unix.ICANON | unix.ECHO
		modes.Iflag &^= unix.ICRNL
		modes.Cc[unix.VMIN], modes.Cc[unix.VTIME] = 1, 0
		if unix.IoctlSetTermios(int(t.file.Fd()), setModes, &modes) == nil {
			t.saved = saved
		}
	}
	return t.saved != nil
}

func (t *userTerminal) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.saved != nil && isForeground(t.file) { // otherwise the shell has set its own modes
		_ = unix.IoctlSetTermios(int(t.file.Fd()), setModes, t.saved)
	}
	t.saved = nil
}
