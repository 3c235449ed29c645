// Package tasks is the catalogue of quern's own kinds of job.
// A new kind is a package below this one, and a line here.
package tasks

import (
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/tasks/each"
	"github.com/quern-tui/quern/tasks/extract"
	"github.com/quern-tui/quern/tasks/polyominoes"
	"github.com/quern-tui/quern/tasks/primes"
	"github.com/quern-tui/quern/tasks/program"
)

// Catalogue returns the built-in kinds, in the order that help lists them.
func Catalogue() jobline.Catalogue {
	return jobline.Catalogue{
		primes.Kind(),
		polyominoes.Kind(),
		extract.Kind(),
		program.Kind(),
		each.Kind(),
	}
}
