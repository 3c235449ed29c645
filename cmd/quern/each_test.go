package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
)

// An item is a line of `results --json`.
type item struct {
	Item     int
	Inputs   []string
	State    string
	ExitCode *int `json:"exit_code"`
	Seconds  *float64
	Values   map[string]json.RawMessage
}

func (u *user) items(args ...string) (items []item) {
	u.Helper()
	for line := range strings.Lines(u.run(0, append([]string{"results", "--json"}, args...)...).stdout.String()) {
		var it item
		u.check(json.Unmarshal([]byte(line), &it))
		items = append(items, it)
	}
	return items
}

func TestEachSurvivesRandomKills(t *testing.T) {
	const total, lanes, kills = 400, 3, 6
	u, random := newUser(t, quernPath), rand.New(rand.NewPCG(13, 3))
	var inputs, want strings.Builder
	for i := 1; i <= total; i++ {
		fmt.Fprintln(&inputs, i)
		fmt.Fprintf(&want, "%s\nend of %d\n", strings.Repeat(" ", i*i%5000), i)
	}
	u.write("inputs", inputs.String())
	// It waits at the item named in "limit", so that each kill finds the job unfinished.
	u.write("item.sh", `echo $1 >> runs; printf "%$(($1 * $1 % 5000))s\n" ""
		until read -r limit < limit && [ $1 -lt $limit ]; do sleep 0.01; done; echo end of $1`)
	runs := func() []string { return strings.Fields(u.read("runs")) }

	mayRepeat := map[string]int{}
	args := []string{"each", fmt.Sprint("-j", lanes), "--output", "all", "sh", "item.sh", "::::", "inputs"}
	for kill := range kills {
		u.write("limit", fmt.Sprintln((kill+1)*total/(kills+1)+30))
		goal := len(runs()) + 1 + random.IntN(total/(kills+1))
		p := u.start(args...)
		u.until("more items", func() bool { return len(runs()) >= goal })
		p.signal(syscall.SIGKILL)
		p.wait()
		cut := u.items("1", "--state", "interrupted")
		for _, it := range cut {
			mayRepeat[it.Inputs[0]]++
		}
		if len(cut) > lanes {
			t.Fatalf("%d items were running", len(cut))
		}
		args = []string{"resume", "1"}
	}
	u.write("limit", "9999\n")
	u.run(0, args...)

	if u.read("all") != want.String() || len(u.items("1", "--state", "done")) != total {
		t.Errorf("the output has %d bytes, not %d", len(u.read("all")), want.Len())
	}
	for _, input := range runs() {
		if mayRepeat[input]--; mayRepeat[input] < -1 {
			t.Errorf("item %s ran again although it was not running", input)
		}
	}
}

func TestEachFailuresResultsAndLogs(t *testing.T) {
	u := newUser(t, quernPath)
	line := []string{"each", `echo '{"type":"complete","loss":0.{#}}' >&2; echo note {#} >&2; [ {#} != 2 ] || [ -e fixed ] || exit 7; echo {}`, ":::", "=1+1", "b\x1b[2J", "-3"}
	first := u.run(1, line...).says("1 of 3 items failed", "note 2", "quern results 1", "quern resume 1")
	if got := first.stdout.String(); got != "=1+1\n-3\n" {
		t.Errorf("it printed %q", got)
	}
	failed := u.items("1", "--state", "failed")
	if len(failed) != 1 || failed[0].Item != 2 || *failed[0].ExitCode != 7 || failed[0].Inputs[0] != "b\x1b[2J" || string(failed[0].Values["loss"]) != "0.2" {
		t.Errorf("%+v", failed)
	}
	rows, err := csv.NewReader(strings.NewReader(u.run(0, "results", "1", "--csv").stdout.String())).ReadAll()
	u.check(err)
	if got := strings.Join(rows[0], " ") + fmt.Sprint(rows[1][:4], rows[2][:4], rows[3][:4]); got != `item input state exit_code seconds peak_memory loss[1 '=1+1 done 0] [2 b\x1b[2J failed 7] [3 -3 done 0]` {
		t.Error(got)
	}
	u.run(0, "results", "1").prints("item  input", `b\x1b[2J  failed`, "exit status 7")
	if log := u.run(0, "log", "1", "--item", "3").stdout.String(); !strings.HasSuffix(log, "note 3\n") || strings.Contains(log, "note 1") {
		t.Errorf("item 3 logged %q", log)
	}
	u.run(2, "log", "1", "--item", "4").says("items 1 to 3")
	u.run(2, "results", "1", "--state", "broken").says("waiting, running")

	u.run(1, line...).says("'quern resume 1' runs only its items that are not done (1)")
	u.write("fixed", "")
	if got := u.run(0, "resume", "1").stdout.String(); got != "b\x1b[2J\n" {
		t.Errorf("resuming printed %q", got)
	}
}

func TestEachInTheQueueReadsAPipe(t *testing.T) {
	u := newUser(t, quernPath)
	u.launch(u.shell(`printf 'a b\nc\n' | quern add each --output all echo got && quern wait 1`)).exits(0)
	if u.read("all") != "got a b\ngot c\n" {
		t.Errorf("%q", u.read("all"))
	}
	u.run(2, "add", "each", "echo").says("no inputs")
	u.open("each", "echo").shows("no inputs").exits(2)
}

func TestEachInTheDashboard(t *testing.T) {
	u := newUser(t, quernPath)
	u.write("item.sh", `echo log of $1; [ $1 != bad ] || [ -e fixed ] || exit 1; echo 40%
		while [ $1 = slow ]; do sleep 0.05; done; echo '{"type":"complete","loss":'${#1}'}'`)
	w := u.open("run", "--cores", "2", "each sh item.sh ::: slow bad medium ok")
	w.showsRow("each", "2/4, 1 failed").showsRow("1", "slow", "40.0%").showsRow("2", "bad", "exit status 1")
	w.press("\r").shows("cancel item").press("\x1b[D").showsRow("›", "4", "done", "ok")
	w.press("\r").shows("item 4: ok", "log of ok").press("\x1b").shows("cancel item")
	u.write("fixed", "")
	w.press("s").showsRow("2", "done", "bad")
	w.press("/slow\r").shows("1 of 1 that match").press("x").showsRow("1", "cancelled", "slow").shows("1 of 4 items cancelled")
	w.press("q").exits(1)
}
