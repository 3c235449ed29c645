package display

import (
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/quern-tui/quern/tui/internal/terminal"
)

var (
	catchSuspensions sync.Once
	onTerminal       atomic.Pointer[Display]
)

// onSuspend has Ctrl-Z hide d's footer before it stops the process, until the
// function that it returns is called. Go cannot give SIGTSTP its default action
// back, so from the first call on, one goroutine answers it for good.
func onSuspend(d *Display) (forget func()) {
	catchSuspensions.Do(func() {
		suspensions := make(chan os.Signal, 1)
		signal.Notify(suspensions, syscall.SIGTSTP)
		go func() {
			for range suspensions {
				suspend(onTerminal.Load())
			}
		}()
	})
	onTerminal.Store(d)
	return func() { onTerminal.Store(nil) }
}

func suspend(d *Display) {
	if !terminal.HasJobControl() {
		return
	}
	if d != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.footer.hide()
	}
	terminal.StopProcess()
}
