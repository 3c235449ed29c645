// Command quern runs long computations side by side in a terminal.
package main

import (
	"github.com/quern-tui/quern/tasks"
	"github.com/quern-tui/quern/tui/app"
)

// version is set by -ldflags "-X main.version=...". Without that, the build's own is used.
var version string

func main() { app.Main(config()) }

func config() app.Config {
	return app.Config{
		Name:        "quern",
		Summary:     "Run long computations side by side in a terminal",
		Version:     version,
		SharedQueue: true,
		Catalogue:   tasks.Catalogue(),
		Opening:     []string{"primes 2e12", "polyominoes 44"},
		Examples:    []string{`run "primes 1e12" "polyominoes 30"`, "run -f night.jobs --detach", "resume"},
	}
}
