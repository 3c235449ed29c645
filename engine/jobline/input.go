package jobline

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Input is what a job was given, apart from its flags.
type Input struct {
	// Args are the words that are not flags.
	Args []string
	// Script is the rest of a Verbatim kind's line, as typed. Such a kind gets
	// either Script or Args, and never neither.
	Script string
	Origin

	// Item holds the flags that a PerItem kind applies to each of its items.
	Item ItemFlags
	// Output is the job's --output as it was typed, for the kind to check.
	Output string
	// Catalogue is all the program's kinds, or nil if they are not known.
	Catalogue Catalogue
}

// ItemFlags are --retries, --timeout, --memory, --uses and --append.
type ItemFlags struct {
	Retries int
	Timeout time.Duration
	Memory  uint64
	Uses    []string
	Append  bool
}

// An Origin is where a line was typed.
type Origin struct {
	// Dir is the working directory, which need not be this process's.
	Dir string
	// Stdin is nil unless the job is alone on the command line. It may be a terminal.
	Stdin *os.File
	// Env and Umask are the submitter's, since the job may run in another
	// process. Nil means this process's own.
	Env   []string
	Umask *fs.FileMode
	// PID is the submitter's process, or zero if that is this one.
	PID int
}

// Environ returns the job's environment, which must not be changed.
func (o Origin) Environ() []string {
	if o.Env == nil {
		return os.Environ()
	}
	return o.Env
}

// Getenv is [os.Getenv] in the job's environment.
func (o Origin) Getenv(name string) string {
	if o.Env == nil {
		return os.Getenv(name)
	}
	for _, variable := range o.Env {
		if len(variable) > len(name) && variable[len(name)] == '=' && strings.HasPrefix(variable, name) {
			return variable[len(name)+1:]
		}
	}
	return ""
}

// Path is the file that name means in o.Dir. A name for one of the submitter's
// descriptors, such as a shell gives for <(...), is never taken for this process's.
// It can be opened only on Linux, and only while the submitter lives.
func (o Origin) Path(name string) string {
	if number, found := Descriptor(name); found && o.PID != 0 {
		return fmt.Sprint("/proc/", o.PID, "/fd/", number)
	}
	if filepath.IsAbs(name) || o.Dir == "" {
		return name
	}
	// Join would resolve ".." without regard to symbolic links.
	return strings.TrimSuffix(o.Dir, "/") + "/" + strings.TrimPrefix(name, "./")
}

// Descriptor returns the number of the file descriptor that a path names, if it names one.
func Descriptor(path string) (number string, found bool) {
	if i := slices.Index([]string{"/dev/stdin", "/dev/stdout", "/dev/stderr"}, path); i >= 0 {
		return strconv.Itoa(i), true
	}
	if number, found = strings.CutPrefix(path, "/dev/fd/"); !found {
		number, found = strings.CutPrefix(path, "/proc/self/fd/")
	}
	return number, found
}
