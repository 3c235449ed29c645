package cluster

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/quern-tui/quern/engine/cluster/natstest"
)

// connectError returns the error of a coordinator's start.
func connectError(t *testing.T, broker Broker) error {
	c, err := Connect(t.Context(), broker, nil, func(string) {})
	if err == nil {
		c.Close()
	}
	return err
}

// serveError returns the error of a worker's start.
func serveError(t *testing.T, broker Broker) error {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	return Serve(ctx, broker, WorkerOptions{Notice: func(string) { cancel() }})
}

func says(err error, want string) bool { return err != nil && strings.Contains(err.Error(), want) }

func TestABrokerThatCannotBeUsedIsExplainedWithoutSecrets(t *testing.T) {
	onEachBuild(t, func(t *testing.T, build natstest.Build) {
		locked := build.Start(t, "authorization { token: right }")
		plain, gone := build.Start(t, "jetstream: false"), build.Start(t, "")
		tenant := build.Start(t, "accounts { A { users: [{user: me, password: s3cret}] } }")
		gone.Stop()
		for url, want := range map[string]string{
			"nats://s3cret@" + locked.Address:                         "refused the credentials",
			"me:s3cret@" + plain.Address:                              "has no JetStream; start",
			"me:s3cret@" + tenant.Address:                             "has no JetStream for this account",
			"nats://me:s3cret@" + gone.Address:                        "no NATS server answers at " + gone.URL(),
			"nats://me:s3cret%zz@" + gone.Address:                     "not of the form",
			"nats://s3cret/more@" + locked.Address:                    "not of the form",
			"nats://me:s3cret@" + gone.Address + "/x@" + gone.Address: "not of the form",
			"http://s3cret@" + locked.Address:                         "must start with nats://",
		} {
			if err := connectError(t, Broker{URL: url}); !says(err, want) || says(err, "s3cret") {
				t.Errorf("%s: got %v, want %q", url, err, want)
			}
		}
		if err := connectError(t, Broker{URL: plain.URL(), CertFile: "cert.pem"}); !says(err, "--nats-key") {
			t.Errorf("a certificate with no key: %v", err)
		}
		if err := connectError(t, Broker{URL: locked.URL(), Token: "right"}); err != nil {
			t.Error(err)
		}
	})
}

func TestAnOlderServerIsRefusedByVersion(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"2.9.9", "2.8.14", "1.14.20"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		var serving sync.WaitGroup
		serving.Go(func() {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			defer conn.Close()
			fmt.Fprintf(conn, "INFO {\"version\":%q,\"max_payload\":1024}\r\n", version)
			for lines := bufio.NewScanner(conn); lines.Scan(); {
				if lines.Text() == "PING" {
					fmt.Fprint(conn, "PONG\r\n")
				}
			}
		})
		if err := connectError(t, Broker{URL: listener.Addr().String()}); !says(err, "is version "+version+"; quern needs 2.9.10 or later") {
			t.Error(err)
		}
		listener.Close()
		serving.Wait()
	}
}

// userConfig is a user, with the password pw, who may use only the given subjects.
func userConfig(name string, publish, subscribe []string) string {
	return fmt.Sprintf(`{user: %s, password: pw, permissions: {publish: ["%s"], subscribe: ["%s"]}}`,
		name, strings.Join(publish, `", "`), strings.Join(subscribe, `", "`))
}

func TestAMissingPermissionIsNamedAtTheStart(t *testing.T) {
	all := []string{"quern.>", "$JS.>", "_INBOX.>"}
	without := func(i int) []string { return slices.Delete(slices.Clone(all), i, i+1) }
	users := []string{
		userConfig("a", without(0), all), userConfig("b", all, without(0)),
		userConfig("c", without(1), all), userConfig("d", all, without(2)), userConfig("full", all, all),
	}
	onEachBuild(t, func(t *testing.T, build natstest.Build) {
		server := build.Start(t, "authorization { users: ["+strings.Join(users, ", ")+"] }")
		for _, start := range []func(*testing.T, Broker) error{connectError, serveError} {
			for user, want := range map[string]string{"a": "publish to quern.>", "b": "subscribe to quern.>", "c": "publish to $JS.>", "d": "subscribe to _INBOX.>"} {
				if err := start(t, Broker{URL: user + ":pw@" + server.Address}); !says(err, "permission to "+want) {
					t.Errorf("got %v, want %q", err, want)
				}
			}
			if err := start(t, Broker{URL: "full:pw@" + server.Address}); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestAWorkerThatCannotFetchSaysWhyAndIsShownWithoutWork(t *testing.T) {
	config := `authorization { users: [{user: full, password: pw},
		{user: limited, password: pw, permissions: {publish: {deny: "$JS.API.CONSUMER.MSG.>"}}}] }`
	onEachBuild(t, func(t *testing.T, build natstest.Build) {
		server := build.Start(t, config)
		w, j := startWorker(t, "limited:pw@"+server.Address, 0), startJob(t, "full:pw@"+server.Address)
		eventually(t, "the worker names the permission", w.have("permission to publish to $JS.>"))
		eventually(t, "it is shown", j.shows("gets no work"))
		eventually(t, "the coordinator says so", j.have("is present but gets no work"))
		j.finish(t)
	})
}

func TestAccountsWithLimitsWork(t *testing.T) {
	t.Parallel()
	account := func(limits string) string {
		return "accounts { A { jetstream {" + limits + "}, users: [{user: me, password: pw}] } }"
	}
	for name, config := range map[string]string{
		"max_bytes_required":  account("max_bytes_required: true"),
		"no memory":           account("max_mem: 0, max_file: 1G"),
		"small streams":       account("max_bytes_required: true, max_mem: 0, max_file: 4M, max_ack_pending: 100"),
		"no memory in server": "jetstream { store_dir: STORE, max_memory_store: 0, max_file_store: 1G }",
	} {
		t.Run(name, func(t *testing.T) {
			onEachBuild(t, func(t *testing.T, build natstest.Build) {
				url := "me:pw@" + build.Start(t, config).Address
				w, j := startWorker(t, url, 0), startJob(t, url)
				w.gate.Store(true)
				eventually(t, "the worker has done all but the local unit", atLeast(&w.won, 39))
				j.finish(t)
			})
		})
	}
}

// awaitThreeReplicas returns once all the servers of a new cluster can hold a stream.
func awaitThreeReplicas(t *testing.T, url string) {
	conn, err := Broker{URL: url}.connect("test", func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	eventually(t, "the cluster is whole", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := conn.queue.js.CreateStream(ctx, jetstream.StreamConfig{Name: "probe", Replicas: 3})
		return err == nil
	})
}

func TestWorkGoesOnWhenTheStreamsServerOfThreeIsLost(t *testing.T) {
	if testing.Short() {
		t.Skip("elections take seconds")
	}
	onEachBuild(t, func(t *testing.T, build natstest.Build) {
		servers := build.StartCluster(t, 3)
		url := servers[0].URL() + "," + servers[1].URL() + "," + servers[2].URL()
		awaitThreeReplicas(t, url)
		w, j := startWorker(t, url, 0), startJob(t, url)
		eventually(t, "the worker has units", atLeast(&w.begun, 2))
		var leader int
		eventually(t, "the stream has a leader", func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			stream, err := j.conn.queue.js.Stream(ctx, streamName)
			if err != nil {
				return false
			}
			leader = slices.IndexFunc(servers, func(s *natstest.Server) bool { return s.Name == stream.CachedInfo().Cluster.Leader })
			return leader >= 0
		})
		servers[leader].Stop()

		later := startJob(t, url) // during the election
		w.gate.Store(true)
		eventually(t, "the worker has done all but the local units", atLeast(&w.won, 78))
		j.awaitSum(t)
		later.awaitSum(t)
	})
}
