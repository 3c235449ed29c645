package app

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine/cluster"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
)

const maxCores = 4096

// options are the flags that every command takes.
type options struct {
	cores               jobline.Number
	coresFlag           *pflag.Flag
	interval            jobline.Duration
	plain, json, detach bool
	broker              cluster.Broker
}

func defaultOptions() options {
	return options{cores: jobline.Number(manager.MachineCores()), interval: jobline.Duration(time.Second)}
}

func (o *options) define(flags *pflag.FlagSet) {
	o.coresFlag = flags.VarPF(&o.cores, "cores", "", "give this command's jobs at most `N` cores")
	flags.BoolVar(&o.plain, "plain", false, "print plain lines, even on a terminal")
	flags.BoolVar(&o.json, "json", false, "print one JSON object a line")
	flags.Var(&o.interval, "interval", "the `TIME` between plain or JSON progress reports")
	flags.BoolVar(&o.detach, "detach", false, "hand the jobs to the queue, and return")
	defineBroker(flags, &o.broker)
}

func (o *options) check() error {
	switch {
	case o.cores < 1 || o.cores > maxCores:
		return fmt.Errorf("--cores: %d is not between 1 and %d", o.cores, maxCores)
	case o.broker.URL == "" && o.broker != (cluster.Broker{}):
		return errors.New("--key and the --nats-... flags need --nats URL")
	case o.plain && o.json:
		return errors.New("choose --plain or --json, not both")
	}
	return nil
}
