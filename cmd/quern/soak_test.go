package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/cmd/internal/queuetest"
	"github.com/quern-tui/quern/tui/app"
)

var (
	soakTime = flag.Duration("soak.time", 0, "how long the soak test goes on, beyond its few rounds")
	soakSeed = flag.Uint64("soak.seed", 1, "the seed of the soak test's input")
)

const (
	soakRounds = 2   // at the least
	soakActs   = 150 // in a round
	soakPace   = 20 * time.Millisecond

	// cacheSlack is the bytes that later rounds may add to caches that the first did not fill.
	cacheSlack = 1 << 20
	// churnJobs come and go at the end, and each may leave jobSlack bytes behind.
	churnJobs = 100
	jobSlack  = 500

	// escape is that key in the one spelling that cannot merge with the key after it.
	escape = "\x1b[27u"
	// backOut leads from anywhere to the list of jobs.
	backOut = escape + escape + escape + escape + escape + escape
)

// soakKeys lack those that quit, and n: the prompt is opened and closed within
// one act, so only soakLines are ever submitted.
var soakKeys = append(strings.Split("123456789jjkkgGss  xrSX+-dyyyhe?/fNz素\r\r\t\x7f"+ctrlZ, ""), escape, escape, escape,
	"\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\x1b[5~", "\x1b[6~", "\x1b[H", "\x1b[F", "\x1b[Z", "\x1b[15~", "\x1b[I", "\x1b[O")

// soakLines are light on cores and disk. The last few are refused.
var soakLines = []string{
	"primes 1e6", "a: primes 2e9 --every 1e7", "primes 1e15 1e15+1e7", "primes 1e12 --count-only",
	"primes 1e7 --list --output primes.txt --force", "primes 1e10 --timeout 50ms --retries 2", "primes 1e5 --delay 1s",
	"polyominoes 24", "素数🎉: polyominoes 12 --priority 9", "polyominoes 10 --list --format art --output shapes.txt --force",
	"polyominoes 8 --after a", "extract page.html", "extract page.html --output page.txt --force",
	"exec sleep 1000", "exec --weight 0 sh bar", "exec --weight 0 seq 20000", "exec --retries 1 false", "exec absent",
	`exec --weight 0 --grace 100ms trap '' INT TERM; sleep 1000 | cat`, `exec printf '\033[2J\033]0;x\007\377\n'`,
	"each echo {} ::: {1..200}", "each --weight 0 sleep {} ::: 0.01 1000 x", "each primes {} ::: 1e5 1e6 nine",
	"primes 1.000", "polyominoes 1000", "extract absent.html", "prims 5", "primes '",
}

// A soak is a user who hammers on the dashboard.
type soak struct {
	window
	random *rand.Rand
	marks  int
}

func TestRandomInputLeavesTheDashboardSoundAndNoLarger(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	u := newUser(t, rigPath)
	u.env = []string{footprintVariable + "=" + u.dir}
	u.write("bar", `for i in $(seq 40); do printf '\r[%d/40]' $i; sleep 0.05; done`)
	u.write("page.html", "<title>A page</title>"+strings.Repeat("<p>Some words, and then some more of them.", 2000))
	w := u.open("run", "--cores", "1", "primes 1e6").shows("quit")
	s := soak{window: w, random: rand.New(rand.NewPCG(*soakSeed, 0))}

	pids := []int{w.Process().Pid, u.queue()}

	u.check(s.Resize(240, 70)) // the screen's buffers keep their largest size
	s.catchUp()
	u.check(s.Resize(100, 30))

	var before []footprint
	var stored int
	for round, end := 0, time.Now().Add(*soakTime); round < soakRounds || time.Now().Before(end); round++ {
		for range soakActs {
			s.act()
			time.Sleep(time.Duration(s.random.Int64N(int64(soakPace))))
		}
		stored += len(u.jobs())
		s.deleteAll()
		if raw := s.TakeRaw(); strings.Contains(raw, "panic") {
			t.Fatalf("round %d shows a panic:\n%s", round, ansi.Strip(raw))
		}
		for i, pid := range pids {
			if round == 0 { // which has filled the caches
				before = append(before, u.footprint(pid))
			} else {
				u.shrinksTo(pid, before[i], cacheSlack)
			}
		}
	}
	s.churn()
	for i, pid := range pids {
		before[i] = u.footprint(pid)
	}
	s.churn()
	for i, pid := range pids {
		u.shrinksTo(pid, before[i], churnJobs*jobSlack)
	}
	s.submit("exec sleep 1000")
	s.showsRow("sleep 1000", "running").press("qq").exits(1)
	u.until("the queue to end", func() bool { return queuetest.HasEnded(pids[1]) })
	if left := u.processes(); len(left) > 0 {
		t.Errorf("these processes are left: %v", left)
	}

	if stored == 0 {
		t.Error("no job ran")
	}
}

func (s *soak) pick(from []string) string { return from[s.random.IntN(len(from))] }

func (s *soak) act() {
	switch r := s.random; r.IntN(12) {
	case 0, 1:
		s.submit(s.pick(soakLines))
	case 2: // toy with the prompt, and submit nothing
		line := []rune(s.pick(soakLines))
		s.press(backOut + "n" + string(line[:r.IntN(len(line))]))
		for range r.IntN(6) {
			s.press(strings.Trim(s.pick(soakKeys), "\r") + s.pick([]string{"", "\t"}))
		}
		s.press(backOut)
	case 3:
		button, x, y := s.pick([]string{"0", "0", "2", "32", "64", "65"}), 1+r.IntN(120), 1+r.IntN(40)
		s.press(fmt.Sprintf("\x1b[<%s;%d;%dM\x1b[<%[1]s;%d;%dm", button, x, y))
	case 4:
		s.press(ansi.BracketedPasteStart + strings.Repeat(s.pick([]string{"q", "dy\n", "素\t\xff"}), r.IntN(200)) + ansi.BracketedPasteEnd)
	case 5:
		s.user.check(s.Resize(1+r.IntN(1+r.IntN(240)), 1+r.IntN(1+r.IntN(70))))
	default:
		var keys strings.Builder
		for range 1 + r.IntN(5) {
			keys.WriteString(s.pick(soakKeys))
		}
		s.press(keys.String())
	}
}

func (s *soak) submit(line string) { s.press(backOut + "n" + line + "\r" + escape) }

// catchUp waits until the dashboard has taken every key so far.
func (s *soak) catchUp() {
	s.marks++
	mark := fmt.Sprintf("mark%d.", s.marks)
	s.press(backOut + "/" + mark).shows(mark).press(escape)
	s.satisfies("the filter to close", func(screen string) bool { return !strings.Contains(screen, mark) })
}

// churn has many jobs come and go.
func (s *soak) churn() {
	for i := range churnJobs {
		line := fmt.Sprint([]string{"primes ", "exec echo "}[i%2], 100+i)
		s.press("n" + ansi.BracketedPasteStart + line + ansi.BracketedPasteEnd + "\r")
	}
	s.user.until("every job to be done", func() bool { return len(s.user.run(0, "jobs", "--json", "--state", "done").objects()) == churnJobs })
	s.deleteAll()
}

// deleteAll leaves no job, in the dashboard or the store, and no program.
func (s *soak) deleteAll() {
	s.user.check(s.Resize(100, 30))
	s.user.until("every job to be deleted", func() bool {
		s.press(backOut + "g" + strings.Repeat("dyj", 20))
		s.catchUp()
		return !strings.Contains(s.Screen(), "›") && len(s.user.jobs()) == 0
	})
	s.user.until("every program to end", func() bool { return len(s.user.processes()) == 1 })
}

// processes lists those that work in the user's directory.
func (u *user) processes() (commands []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd") // the pattern is sound
	for _, link := range links {
		if dir, _ := os.Readlink(link); dir == u.dir {
			command, _ := os.ReadFile(filepath.Join(filepath.Dir(link), "cmdline"))
			commands = append(commands, string(command))
		}
	}
	return commands
}

// A footprint is what a process holds once its garbage is collected.
type footprint struct{ Heap, Goroutines, Files int }

// footprintVariable names a directory. With it the rig is quern itself, and
// answers SIGUSR2 by writing its footprint there, under its process ID.
const footprintVariable = "RIG_FOOTPRINTS"

func runMeasuredQuern(dir string) int {
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGUSR2)
	go func() {
		for range asked {
			runtime.GC()
			runtime.GC() // pools keep their items through the first
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			files, _ := os.ReadDir("/proc/self/fd")
			text, _ := json.Marshal(footprint{int(memory.HeapAlloc), runtime.NumGoroutine(), len(files)})
			_ = os.WriteFile(filepath.Join(dir, strconv.Itoa(os.Getpid())), text, 0o600) // the test gives up waiting
		}
	}()
	return app.Execute(config(), os.Args[1:])
}

func (u *user) footprint(pid int) (size footprint) {
	name := strconv.Itoa(pid)
	u.check(os.RemoveAll(u.path(name)))
	u.check(syscall.Kill(pid, syscall.SIGUSR2))
	u.until("a footprint", func() bool { return json.Unmarshal([]byte(u.read(name)), &size) == nil })
	return size
}

// shrinksTo waits for a process to hold no more than it did, apart from slack
// bytes and what it opens on first use.
func (u *user) shrinksTo(pid int, before footprint, slack int) {
	u.Helper()
	u.until("a process to shrink back", func() bool {
		now := u.footprint(pid)
		u.Logf("process %d held %+v, and holds %+v", pid, before, now)
		return now.Heap <= before.Heap+slack && now.Goroutines <= before.Goroutines+2 && now.Files <= before.Files+2
	})
}
