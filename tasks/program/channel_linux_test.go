package program

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

func openTestTerminal(t *testing.T) *channel {
	t.Helper()
	c, err := openTerminal(false)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.close)
	return c
}

func TestAResetTerminalKeepsNothingOfItsLastProgram(t *testing.T) {
	b, c := newBench(t), openTestTerminal(t)
	changed := *c.modes
	changed.Lflag &^= unix.ICANON
	b.check(unix.IoctlSetTermios(c.theirs, setModes, &changed))
	b.check(resize(c.theirs, 3, 7))
	b.check(unix.IoctlSetInt(c.theirs, unix.TCXONC, unix.TCOOFF))
	_, err := unix.Write(c.ours, []byte("an answer\n"))
	b.check(err)
	b.until("it is reset", func() bool { // a program that another test starts has the slave for a moment
		if c.theirs < 0 {
			c.theirs, err = openSlave(c.ours, terminalFlags)
			b.check(err)
		}
		return c.resetTerminal()
	})

	modes, err := unix.IoctlGetTermios(c.theirs, getModes)
	b.check(err)
	size, err := unix.IoctlGetWinsize(c.theirs, unix.TIOCGWINSZ)
	b.check(err)
	if *modes != *c.modes || size.Row != screen.Rows || size.Col != screen.Columns {
		t.Errorf("it has modes %+v and size %+v", modes, size)
	}
	slave, err := openSlave(c.ours, terminalFlags|unix.O_NONBLOCK)
	b.check(err)
	defer unix.Close(slave)
	if n, _ := unix.Read(slave, make([]byte, 16)); n > 0 {
		t.Errorf("it has %d bytes to read", n)
	}
	if _, err := unix.Write(slave, []byte("x")); err != nil {
		t.Errorf("its output is stopped: %v", err)
	}
}

func TestATerminalThatAProcessStillHasIsNotUsedAgain(t *testing.T) {
	c := openTestTerminal(t)
	held, err := openSlave(c.ours, terminalFlags)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(held)
	if c.resetTerminal() {
		t.Error("another program could be given it")
	}
}
