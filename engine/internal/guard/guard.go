// Package guard runs a task's code so that a panic fails one job, not the process.
package guard

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// A PanicError is a panic that [Run] has recovered.
type PanicError struct {
	Message string
	Stack   string
}

func (p *PanicError) Error() string { return "panic: " + p.Message }

// Run calls code and passes its error to ended, however code ends: by returning,
// by a panic or by runtime.Goexit. After a Goexit, Run does not return.
func Run(code func() error, ended func(error)) {
	err := errGoexit
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Message: fmt.Sprint(value), Stack: string(debug.Stack())}
		}
		ended(err)
	}()
	err = code()
}

var errGoexit = errors.New("the task ended its goroutine without returning")
