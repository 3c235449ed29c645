package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/quern-tui/quern/cmd/internal/ptytest"
	"github.com/quern-tui/quern/cmd/internal/queuetest"
)

func (b *bench) eachTrials() []trial {
	return []trial{
		{name: "each 5,000 of true, beside xargs", run: b.eachTrue("xargs", fmt.Sprint("-P", b.cores), "-n1", "/usr/bin/true")},
		{name: "each 5,000 of true, beside parallel --joblog", long: true,
			run: b.eachTrue(b.peers["parallel"], "--will-cite", fmt.Sprint("--jobs=", b.cores), "--joblog", filepath.Join(b.dir, "joblog"), "/usr/bin/true")},
		{name: "each extract of 1,000 pages, beside xargs", run: b.eachExtract},
		{name: "each of a million programs, to the first", run: b.eachFirstOfMillion},
		{name: "each of a million built-in items, and results", long: true, run: b.eachMillion},
		{name: "each of a million programs, key to screen", run: b.eachKeys},
		{name: "each ETA, 60 uneven items with bars", run: b.eachETA(60, `for i in 1 2 3 4 5 6 7 8 9 10; do sleep {}; echo "${i}0%"; done`, 0.1, "s")},
		{name: "each ETA, 300 uneven silent items", run: b.eachETA(300, "sleep {}", 1, "s")},
		{name: "each ETA, 60 uneven items that follow their inputs", run: b.eachETA(60, "sleep {}", 1, "")},
	}
}

// writeInputs writes a file of n lines.
func (b *bench) writeInputs(n int, line func(i int) string) (path string, err error) {
	file, err := os.Create(filepath.Join(b.dir, "inputs"))
	if err != nil {
		return "", err
	}
	for i := 0; i < n && err == nil; i++ { // unbuffered, so that this process stays small
		_, err = file.WriteString(line(i) + "\n")
	}
	return file.Name(), errors.Join(err, file.Close())
}

// reading runs a command with a file as its standard input.
func reading(path string, command func() *exec.Cmd) contender {
	return func() (measurement, error) {
		file, err := os.Open(path)
		if err != nil {
			return measurement{}, err
		}
		defer file.Close()
		cmd := command()
		cmd.Stdin = file
		return measure(cmd, keep)
	}
}

func (b *bench) eachTrue(rival string, args ...string) func() (string, error) {
	return func() (string, error) {
		inputs, err := b.writeInputs(5000, strconv.Itoa)
		if err != nil {
			return "", err
		}
		var theirs contender
		if rival != "" {
			theirs = reading(inputs, func() *exec.Cmd { return exec.Command(rival, args...) })
		}
		return b.compare(reading(inputs, func() *exec.Cmd { return b.command("each", "/usr/bin/true") }), filepath.Base(rival), theirs, nil)()
	}
}

func (b *bench) eachExtract() (string, error) {
	pages, random := make([]string, 1000), b.random(13)
	for i := range pages {
		novel, err := b.writeNovel(layouts[i%len(layouts)], 20_000+random.IntN(200_000))
		if pages[i] = filepath.Join(b.dir, fmt.Sprint("page-", i, ".html")); err == nil {
			err = os.Rename(novel, pages[i])
		}
		if err != nil {
			return "", err
		}
	}
	inputs, err := b.writeInputs(len(pages), func(i int) string { return pages[i] })
	if err != nil {
		return "", err
	}
	theirs := func() (measurement, error) {
		xargs := exec.Command("sh", "-c", `exec xargs -P"$1" -n1 "$2" extract < "$0"`, inputs, strconv.Itoa(b.cores), b.quern)
		xargs.Env = b.command().Env
		return measure(xargs, discard)
	}
	return b.compare(b.ours(discard, "each extract ::::", inputs), "xargs", theirs, nil)()
}

func framePath(i int) string {
	return fmt.Sprintf("/data/survey/2027/night-%04d/frame-%07d.fits", i/1000, i)
}

// eachKeys moves in the table while the items run, once it is sorted by their inputs. The memory is the dashboard's.
func (b *bench) eachKeys() (result string, err error) {
	home, err := os.MkdirTemp(b.dir, "keys-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, queuetest.Stop(home)) }()
	inputs, err := b.writeInputs(1_000_000, framePath)
	if err != nil {
		return "", err
	}
	delays := make([]time.Duration, keyPresses/2)
	dashboard := b.commandIn(filepath.Join(home, "store"), "run", "each true :::: "+inputs)
	dashboard.Env = append(dashboard.Env, "QUERN_RUNTIME_DIR="+home)
	state, err := onTerminal(dashboard, func(terminal *ptytest.Terminal) error {
		shows := func(text string) func(string) bool {
			return func(screen string) bool { return strings.Contains(screen, text) }
		}
		_, err := terminal.Await(shows("# ↑"))
		if err == nil {
			_, err = press(terminal, "\r\x1b[D", shows("input ↑"))
		}
		if err == nil {
			_, err = terminal.Await(shows(" 1 of 1,000,000 │"))
		}
		for i := 0; i < len(delays) && err == nil; i++ {
			time.Sleep(40 * time.Millisecond)
			delays[i], err = press(terminal, "j", shows(fmt.Sprintf(" %d of 1,000,000 │", i+2)))
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s; %d MB", spread(delays), peakMemory(state)/1e6), nil
}

func (b *bench) eachFirstOfMillion() (string, error) {
	inputs, err := b.writeInputs(1_000_000, framePath)
	if err != nil {
		return "", err
	}
	cmd := b.command("each", "echo", "::::", inputs)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return "", err
	}
	_, err = stdout.Read(make([]byte, 1))
	wall := time.Since(start)
	stdout.Close()
	_ = cmd.Wait() // it ends for want of a reader
	return measurement{wall: wall, peak: peakMemory(cmd.ProcessState)}.String(), err
}

func (b *bench) eachMillion() (string, error) {
	page := filepath.Join(b.dir, "page.html")
	if err := os.WriteFile(page, []byte("<title>A page</title><p>A few words."), 0o600); err != nil {
		return "", err
	}
	inputs, err := b.writeInputs(1_000_000, func(int) string { return page })
	if err != nil {
		return "", err
	}
	home := filepath.Join(b.dir, "million")
	m, err := measure(b.commandIn(home, "each", "extract", "::::", inputs), discard)
	text := []string{m.String()}
	for _, format := range []string{"--plain", "--csv", "--json"} {
		if err == nil {
			m, err = measure(b.commandIn(home, "results", "1", format), discard)
			text = append(text, format+" "+strings.TrimSpace(m.String()))
		}
	}
	return strings.Join(text, "; results "), err
}

// eachETA runs items that sleep for their input, times scale. Their lengths are log-normal,
// the longest twentieth five times the shortest, and with a unit an input tells quern nothing.
func (b *bench) eachETA(items int, script string, scale float64, unit string) func() (string, error) {
	return func() (string, error) {
		const lanes, seconds = 4, 12.0
		random, lengths := b.random(14), make([]string, items)
		for i := range lengths {
			lengths[i] = fmt.Sprintf("%.4f%s", scale*seconds*lanes/float64(items)*math.Exp(0.5*random.NormFloat64()-0.125), unit)
		}
		m, err := measure(b.command(append([]string{"each", "--json", "--interval=100ms", fmt.Sprint("--jobs=", lanes), script, ":::"}, lengths...)...), keep)
		if err != nil {
			return "", err
		}
		return judgeETA(m.output)
	}
}
