package app

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/cluster"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/engine/store"
)

func defineBroker(flags *pflag.FlagSet, broker *cluster.Broker) {
	flags.StringVar(&broker.URL, "nats", "", "share the work with the workers on the NATS server at `URL`")
	flags.StringVar(&broker.CredentialsFile, "nats-creds", "", "log in to it with a credentials `FILE` (or set NATS_TOKEN)")
	flags.StringVar(&broker.CAFile, "nats-ca", "", "trust the certificate authority in `FILE`")
	flags.StringVar(&broker.CertFile, "nats-cert", "", "show it the client certificate in `FILE`")
	flags.StringVar(&broker.KeyFile, "nats-key", "", "the `FILE` with that certificate's key")
	flags.StringVar(&broker.ItemKey.Path, "key", "", "seal the items that go to workers with the key in `FILE`, not the store's")
}

// keyFile is the name, in the store, of the key that is used without --key.
const keyFile = "worker.key"

// completeBroker completes the broker, so that any process can use it. Its token
// has no flag, as other users can see those.
func (p *program) completeBroker() cluster.Broker {
	broker := p.broker
	broker.Token = os.Getenv("NATS_TOKEN")
	if home, err := store.Home(p.Name); err == nil && broker.ItemKey.Path == "" {
		broker.ItemKey = cluster.ItemKey{Path: filepath.Join(home, keyFile), Create: true}
	}
	for _, path := range []*string{&broker.CredentialsFile, &broker.CAFile, &broker.CertFile, &broker.KeyFile, &broker.ItemKey.Path} {
		if absolute, err := filepath.Abs(*path); err == nil && *path != "" {
			*path = absolute
		}
	}
	return broker
}

// clusterOptions is the broker for connectCluster, which may be called in the queue; nil without --nats.
func (p *program) clusterOptions() ([]byte, error) {
	if p.broker.URL == "" {
		return nil, nil
	}
	return json.Marshal(p.completeBroker())
}

func (p *program) connectCluster(options []byte, notice func(string)) (manager.Cluster, error) {
	var broker cluster.Broker
	if err := json.Unmarshal(options, &broker); err != nil {
		return nil, err
	}
	return cluster.Connect(context.Background(), broker, p.kernels(), notice)
}

func (p *program) kernels() (kernels []engine.Portable) {
	for _, kind := range p.Catalogue {
		kernels = append(kernels, kind.Kernels...)
	}
	return kernels
}

// receiver is how the catalogue runs items on a worker, or nil if it has none.
func (p *program) receiver() *items.Receiver {
	for _, kind := range p.Catalogue {
		if kind.Receiver != nil {
			return kind.Receiver
		}
	}
	return nil
}
