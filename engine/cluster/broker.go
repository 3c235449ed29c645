package cluster

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/quern-tui/quern/engine/cluster/internal/seal"
)

// A Broker says how to reach a nats-server. Only URL is required. It is plain
// data, and may hold secrets: send it to another process, but do not store it.
type Broker struct {
	// URL may hold a user and password or a token, and may be a comma-separated list.
	URL   string
	Token string
	// CredentialsFile, CAFile, CertFile and KeyFile are paths.
	CredentialsFile, CAFile, CertFile, KeyFile string
	// ItemKey seals the items of jobs, which the broker must neither read nor make up.
	ItemKey ItemKey
}

// An ItemKey is the private file that a job and the workers that run its items share.
type ItemKey struct {
	Path string
	// Create has the file made when it is first needed. Otherwise it must be there from the start.
	Create bool
}

func (k ItemKey) read() (seal.Key, error) {
	if k.Path == "" {
		return seal.Key{}, errors.New("there is no store to keep a key in; name a key with --key")
	}
	if k.Create {
		if err := seal.EnsureKey(k.Path); err != nil {
			return seal.Key{}, err
		}
	}
	return seal.ReadKey(k.Path)
}

// String is the broker's address without any secret.
func (b Broker) String() string {
	addresses, err := b.addresses()
	if err != nil {
		return "the broker"
	}
	return strings.Join(addresses, ",")
}

// addresses refuses a URL in which a secret might be taken for the host, and
// so turn up in an error.
func (b Broker) addresses() (addresses []string, err error) {
	for text := range strings.SplitSeq(b.URL, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "nats://" + text
		}
		u, err := url.Parse(text)
		if err != nil || u.Host == "" || strings.Contains(b.URL, "@") && u.User == nil ||
			strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return nil, errors.New("the NATS URL is not of the form nats://[USER:PASSWORD@]HOST:PORT; percent-encode any punctuation in a password")
		}
		if !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) {
			return nil, errors.New("the NATS URL must start with nats://, tls://, ws:// or wss://")
		}
		addresses = append(addresses, u.Scheme+"://"+u.Host)
	}
	return addresses, nil
}

// loginOptions are the client options for the broker's credentials and certificates.
func (b Broker) loginOptions() (options []nats.Option, err error) {
	if _, err := b.addresses(); err != nil {
		return nil, err
	}
	if (b.CertFile == "") != (b.KeyFile == "") {
		return nil, errors.New("a client certificate needs both --nats-cert and --nats-key")
	}
	if b.Token != "" {
		options = append(options, nats.Token(b.Token))
	}
	if b.CredentialsFile != "" {
		options = append(options, nats.UserCredentials(b.CredentialsFile))
	}
	if b.CAFile != "" {
		options = append(options, nats.RootCAs(b.CAFile))
	}
	if b.CertFile != "" {
		options = append(options, nats.ClientCert(b.CertFile, b.KeyFile))
	}
	return options, nil
}

func (b Broker) explain(err error) error {
	switch {
	case errors.Is(err, nats.ErrNoServers):
		return fmt.Errorf("no NATS server answers at %s; check the URL, or start one with nats-server -js", b)
	case errors.Is(err, nats.ErrAuthorization):
		return fmt.Errorf("the NATS server at %s refused the credentials", b)
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Errorf("the NATS server at %s has a certificate from an unknown authority; name that with --nats-ca", b)
	case errors.Is(err, nats.ErrPermissionViolation):
		action, subject := deniedAction(err)
		return fmt.Errorf("the NATS server at %s does not let this user %s %s; give it permission to %[2]s %[4]s", b, action, subject, permissionFor(subject))
	case errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return fmt.Errorf("the NATS server at %s has no JetStream for this account; enable it there", b)
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled):
		return fmt.Errorf("the NATS server at %s has no JetStream; start it with -js", b)
	}
	return fmt.Errorf("using the NATS server at %s: %w", b, err)
}

// deniedAction reads the server's text: Permissions Violation for Publish to "SUBJECT".
func deniedAction(violation error) (action, subject string) {
	before, after, _ := strings.Cut(violation.Error(), `"`)
	subject, _, _ = strings.Cut(after, `"`)
	if strings.Contains(before, "Subscription") {
		return "subscribe to", subject
	}
	return "publish to", subject
}

// permissionFor returns the wildcard that the manual asks for and that covers subject.
func permissionFor(subject string) string {
	root, _, _ := strings.Cut(subject, ".")
	return root + ".>"
}
