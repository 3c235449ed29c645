package progress

import (
	"fmt"
	"slices"
	"testing"

	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

func TestPrintedPairsBecomeValues(t *testing.T) {
	for output, want := range map[string]string{
		"\rTraining:  50%|█████     | 1/2 [00:01<00:01, 1.0it/s, loss=0.31, top1=93%, lr=1e-5]": `{"loss":0.31,"top1":"93","lr":1e-5}`,
		"\r12it [00:01, 9.1it/s, loss=.5]": `{"loss":0.5}`,
		" 12/80 ━━━━━━━━━━ 1s 2ms/step - ETA: 3s - loss: 0.31 - val/acc: 0.9\n": `{"loss":0.31,"val/acc":0.9}`,
		"loss=3\nnote\nloss=2 acc=-0.5.\n":                              `{"loss":"2","acc":-0.5}`,
		"Train loss: 3, val loss: 4\nTrain loss: nan, val loss: 5\n":    `{"Train loss":"NaN","val loss":"5"}`,
		"loss=3\nloss=2\n" + `{"type":"progress","n":1}` + "\nloss=1\n": `{"n":"1"}`,

		"seed=7\nport: 8080\n":                         `{}`,
		"Progress: 10%\nProgress: 20%\n":               `{}`,
		"a.c:12: error\na.c:13: error\n":               `{}`,
		"at: 12:30:01 v=1.2.3\nat: 12:30:02 v=1.2.4\n": `{}`,
		"size: 3GB n=1,200\nsize: 4GB n=1,300\n":       `{}`,
		"GET /a?page=1\nGET /a?page=2\n":               `{}`,
		"cc --jobs=2 x=0x10\ncc --jobs=2 x=0x10\n":     `{}`,
	} {
		if got := string(after(output).Values.JSON()); got != want {
			t.Errorf("%q: got %s, want %s", output, got, want)
		}
	}
}

func TestThePairsPrintedLastAreTheResult(t *testing.T) {
	for output, want := range map[string]string{
		"seed=7\nstarting\nenergy=37.5 steps=11": `{"energy":37.5,"steps":"11"}`,
		"energy: 37.5\nsteps: 11\n\n":            `{"energy":37.5,"steps":"11"}`,
		"loss=3\nloss=2\nacc=0.5\n":              `{"loss":"2","acc":0.5}`,
		"port: 8080\nserving\n":                  `{}`,
	} {
		tracker := newTracker(nil)
		s := screen.New(tracker)
		s.Write([]byte(output))
		s.Close()
		if tracker.Succeed(); string(tracker.Take().Values.JSON()) != want {
			t.Errorf("%q: got %s, want %s", output, tracker.Take().Values.JSON(), want)
		}
	}
}

func TestValuesThatChangeAreCharted(t *testing.T) {
	for _, format := range []string{
		"step=%d loss=%d lr=0.1\n", "\r%d/9 loss=%d lr=0.1\r%[1]d/9 loss=%d lr=0.1", `{"type":"progress","current":%d,"loss":%d,"lr":0.1}` + "\n",
	} {
		var output string
		for step, loss := range []int{8, 4, 5} {
			output += fmt.Sprintf(format, step, loss)
		}
		curves := after(output + "\n").Curves
		if len(curves) != 1 || curves[0].Name != "loss" || !slices.Equal(curves[0].Points, []float32{8, 4, 5}) {
			t.Errorf("%q: got %+v", format, curves)
		}
	}
}
