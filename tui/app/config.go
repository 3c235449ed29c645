package app

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/settings"
)

func (p *program) configCommand() *cobra.Command {
	return &cobra.Command{
		Use: "config", Short: "Print the settings in force, as a config.toml", Example: p.examples("config"), Args: noArgs,
		RunE: func(*cobra.Command, []string) error {
			inForce, err := settings.Load(p.Name)
			if err != nil {
				return refused(err)
			}
			text, err := inForce.TOML()
			if err == nil {
				_, err = fmt.Fprintf(os.Stdout, "# The settings are read from %s\n\n%s", printable.Text(settings.Path(p.Name)), text)
			}
			return failed(err)
		},
	}
}
