// Command bench times the built quern beside its peers, in one run.
//
//	go run ./cmd/bench --peer primesieve=/path/to/primesieve --only '^primes'
//
// docs/performance.md lists the peers and holds the current figures.
package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/cmd/internal/queuetest"
)

var peerNames = []string{"primesieve", "primecount", "polyominoes", "readability", "parallel", "pueue", "tsp", "nats-server", "release"}

// A trial is one line of the report.
type trial struct {
	name string
	long bool // it takes about a minute or more
	run  func() (result string, err error)
}

// A bench is what all the trials share.
type bench struct {
	quern      string
	peers      map[string]string
	dir        string // scratch
	runtimeDir string // for the sockets of its queues
	cores      int
	budget     time.Duration // for the repeats of one comparison
	seed       uint64
	// recordings is where the everyday programs are recorded, if they are not to be timed.
	recordings string
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	b := &bench{cores: runtime.GOMAXPROCS(0)}
	pflag.StringToStringVar(&b.peers, "peer", nil, "a peer as `NAME=PATH`; the names are "+strings.Join(peerNames, ", "))
	pflag.StringVar(&b.quern, "quern", "", "the binary to time, in place of a fresh build")
	pflag.DurationVar(&b.budget, "budget", 5*time.Second, "time for the repeats of each comparison")
	pflag.Uint64Var(&b.seed, "seed", rand.Uint64N(1e6), "seed of the irregular inputs")
	pflag.StringVar(&b.recordings, "record", "", "record the everyday programs in `DIR`, for the tests of tasks/program")
	only := pflag.String("only", "", "run the trials whose names match this `REGEXP`")
	long := pflag.Bool("long", false, "include the trials that take a minute or more")
	pflag.Parse()

	chosen, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	if err := b.findPeers(); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "quern-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	b.runtimeDir = filepath.Join(b.dir, "run")
	os.Setenv("QUERN_RUNTIME_DIR", b.runtimeDir)
	if b.quern == "" {
		if b.quern, err = b.build("cmd/quern"); err != nil {
			return err
		}
	}

	fmt.Printf("%s/%s, %d cores, %s, seed %d\n", runtime.GOOS, runtime.GOARCH, b.cores, runtime.Version(), b.seed)
	// A child's peak memory counts this process's, so the trials that compute in it come last.
	trials := slices.Concat(b.primeTrials(), b.polyominoTrials(), b.releaseTrials(), b.extractTrials(), b.programTrials(), b.queueTrials(), b.eachTrials(), b.everydayTrials(), b.watchingTrials(),
		b.storeTrials(), b.etaTrials(), b.dashboardTrials(), b.workTrials(), b.libraryTrials(), b.clusterTrials())
	for _, t := range trials {
		if !chosen.MatchString(t.name) || t.long && !*long {
			continue
		}
		result, trialErr := t.run()
		if trialErr = errors.Join(trialErr, queuetest.Stop(b.runtimeDir)); trialErr != nil {
			result, err = "FAILED: "+trialErr.Error(), errors.New("a trial failed")
		}
		fmt.Printf("%-58s %s\n", t.name, result)
	}
	return err
}

func (b *bench) findPeers() error {
	for name, path := range b.peers {
		if !slices.Contains(peerNames, name) {
			return fmt.Errorf("--peer %s: the peers are %s", name, strings.Join(peerNames, ", "))
		}
		if _, err := exec.LookPath(path); err != nil {
			fmt.Printf("skipping %s: %v\n", name, err)
			delete(b.peers, name)
		}
	}
	return nil
}

// build compiles one of the module's commands as a release is, unless it has already, and returns its path.
func (b *bench) build(dir string) (string, error) {
	program := filepath.Join(b.dir, filepath.Base(dir))
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	build := exec.Command("go", "build", "-o", program, "github.com/quern-tui/quern/"+dir)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w: %s", dir, err, out)
	}
	return program, nil
}

// coreCounts are the numbers of cores to compare: one, and all.
func (b *bench) coreCounts() []int { return slices.Compact([]int{1, b.cores}) }

// random returns a separate stream for each number, so that --only does not change any trial's input.
func (b *bench) random(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(b.seed, stream)) }
