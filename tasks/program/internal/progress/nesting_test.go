package progress

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

// drawn is a bar as tqdm draws it.
func drawn(title string, n, total int) string {
	return fmt.Sprintf("\r%s%3d%%|     | %d/%d [00:00<00:00]", title, 100*n/total, n, total)
}

// at draws text some rows below the cursor.
func at(row int, text string) string {
	return strings.Repeat("\n", row) + text + strings.Repeat("\x1b[A", row)
}

// A step is some output, a second after the last, and the fraction that follows from it.
type step struct {
	output string
	want   float64
}

const unknown = -1

func check(t *testing.T, words []string, steps []step) {
	t.Helper()
	var now time.Duration
	tracker := NewTracker(nil, func() time.Duration { return now }, words)
	s := screen.New(tracker)
	for i, step := range steps {
		s.Write([]byte(step.output))
		s.Settle(time.Unix(0, 0).Add(now / 100))
		got := tracker.Take()
		if !got.Known {
			got.Fraction = unknown
		}
		if math.Abs(got.Fraction-step.want) > 1e-9 {
			t.Errorf("step %d, %q: got %v, want %v", i, step.output, got.Fraction, step.want)
		}
		now += time.Second
	}
}

func TestCountsAndBarsCombine(t *testing.T) {
	bar := func(n, total int) string { return drawn("", n, total) }
	for name, steps := range map[string][]step{
		"nested bars": {
			{bar(0, 4), 0}, {at(1, bar(1, 4)), 1.0 / 16}, {at(1, bar(3, 4)), 3.0 / 16}, {bar(4, 4) + "\n", 0.25}, {bar(1, 4), 0.25},
			{at(1, bar(0, 4)) + at(1, bar(2, 4)), 0.375}, {"\r    \rnote\n" + bar(1, 4) + at(1, bar(3, 4)), 7.0 / 16}, {at(1, "\r    ") + bar(2, 4), 0.5},
			{at(1, bar(0, 4)) + at(1, bar(2, 4)), 0.625}, {at(1, "\r    ") + bar(3, 4), 0.75},
		},
		"epochs above bars": {
			{"Epoch 1/4\n", 0}, {bar(5, 10), 0.125}, {bar(10, 10) + "\n", 0.25}, {"Epoch 2/4\n", 0.25}, {bar(0, 10) + bar(2, 10), 0.3},
		},
		"epochs in titles": {
			{drawn("Epoch 1/2: ", 0, 10), 0}, {drawn("Epoch 1/2: ", 10, 10) + "\n", 0.5}, {drawn("Epoch 2/2: ", 0, 10), 0.5}, {drawn("Epoch 2/2: ", 4, 10), 0.7},
		},
		"epochs from zero": {{"Epoch 0/2\n" + bar(5, 10), 0.25}, {bar(10, 10) + "\nEpoch 1/2\n" + bar(0, 10) + bar(5, 10), 0.75}},
		"validation is weighed by its time": {
			{"Epoch 1/2\n" + bar(0, 10), 0}, {bar(5, 10), 0.25}, {"", 0.25}, {bar(10, 10) + "\n" + bar(0, 2), 0.5},
			{bar(2, 2) + "\nEpoch 2/2\n" + bar(0, 10), 0.5}, {bar(10, 10) + "\n" + bar(0, 2), 0.875}, {bar(1, 2), 0.9375},
		},
		"epochs that report": {
			{"step 5/10\n", 0.5}, {"Epoch 1/4 loss=2\n", 0.25}, {"step 2/10\n", 0.3}, {"Epoch 2/4 loss=1\n", 0.5},
		},
		"one bar for all epochs": {
			{drawn("Epoch 1/2: ", 0, 100), 0}, {drawn("Epoch 1/2: ", 49, 100), 0.245}, {drawn("Epoch 2/2: ", 51, 100), 0.51}, {drawn("Epoch 2/2: ", 60, 100), 0.6},
		},
		"a bar of the epochs":  {{drawn("Epoch 1/4: ", 0, 4), 0}, {drawn("Epoch 2/4: ", 1, 4), 0.25}, {drawn("Epoch 3/4: ", 2, 4), 0.5}},
		"remarks within a bar": {{bar(4, 10), 0.4}, {"\r  \rstep 1/5\n" + bar(4, 10), 0.4}, {"\r  \rstep 2/5\n" + bar(5, 10), 0.5}},
		"a figure in a remark": {{bar(4, 10), 0.4}, {"\r  \rkept 93%\n", 0.4}, {bar(5, 10), 0.5}},
		"results above nested bars": {
			{bar(0, 4) + at(1, bar(5, 10)), 0.125}, {at(1, "\r  ") + "\r  \rEpoch 1/4 loss=1\n" + bar(0, 4) + bar(1, 4), 0.25}, {at(1, bar(0, 10)) + at(1, bar(5, 10)), 0.375},
		},
		"an outer bar that gains a title": {{bar(0, 2) + drawn("Epoch 1/2: ", 0, 2) + at(1, bar(0, 10)) + at(1, bar(5, 10)), 0.25}},
		"workers below their sum": {
			{bar(0, 10) + at(1, drawn("a: ", 0, 4)) + at(2, drawn("b: ", 0, 4)), 0}, {at(1, drawn("a: ", 2, 4)) + at(2, drawn("b: ", 2, 4)), 0.0625},
		},
		"three levels": {
			{drawn("x: ", 0, 2) + at(1, drawn("y: ", 0, 2)) + at(1, drawn("y: ", 1, 2)), 0.25},
			{at(1, "\r  ") + drawn("x: ", 1, 2) + at(1, drawn("y: ", 0, 2)) + at(1, drawn("y: ", 1, 2)) + at(2, drawn("z: ", 1, 2)), 0.875},
		},
		"stages with bars":         {{"[1/2] fetch\n" + bar(5, 10), 0.25}, {bar(10, 10) + "\n[2/2] build\n" + bar(1, 10), 0.55}},
		"steps that are announced": {{"Processing 1/4\n", 0.25}, {"Processing 2/4\n", 0.25}, {"Processing 4/4\n", 0.75}},
		"steps that are reported":  {{"", unknown}, {"step 1/4\n", 0.25}, {"step 2/4\n", 0.5}},
		"side by side": {
			{drawn("a: ", 0, 10) + at(1, drawn("b: ", 0, 30)), 0}, {drawn("a: ", 2, 10) + at(1, drawn("b: ", 2, 30)), 0.1},
			{drawn("a: ", 10, 10) + "\n", 0.3}, {at(1, drawn("b: ", 10, 30)), 0.5},
		},
		"side by side and alike": {
			{bar(0, 10) + at(1, bar(0, 10)), 0}, {bar(3, 10) + at(1, bar(1, 10)), 0.2}, {bar(10, 10) + at(1, bar(2, 10)), 0.6},
		},
		"by turns on one line": {
			{drawn("a: ", 0, 10) + drawn("b: ", 0, 10), 0}, {drawn("a: ", 5, 10) + drawn("b: ", 1, 10), 0.3}, {drawn("a: ", 10, 10) + "\n", 0.55}, {drawn("b: ", 4, 10), 0.7},
		},
		"a title that changes": {{drawn("x", 0, 10), 0}, {drawn("y", 1, 10) + drawn("x", 2, 10) + drawn("z", 2, 10), 0.2}, {drawn("y", 9, 10), 0.9}},
		"a bar for the total":  {{drawn("a: ", 0, 10) + at(1, drawn("Total", 0, 50)), 0}, {drawn("a: ", 9, 10) + at(1, drawn("Total", 10, 50)), 0.2}},
		"one after another":    {{bar(5, 5) + "\n", 1}, {bar(1, 10), 0.1}, {bar(9, 10) + "\n" + drawn("a: ", 1, 4), 0.25}},
		"one of many alike": {
			{bar(2, 5), 0.4}, {bar(5, 5) + "\n" + bar(0, 5), unknown}, {bar(1, 5), unknown}, {bar(2, 5), unknown}, {bar(3, 5), 0.6},
		},
		"a count that begins again":       {{"[9/10]\n", 0.9}, {"[1/10]\n", unknown}},
		"a bar after a final count":       {{"saved [80/80]\n", 1}, {bar(1, 10), 0.1}},
		"epochs up to their total":        {{"Epoch 0/9\n" + bar(5, 10), 0.05}},
		"epochs that reach their total":   {{"Epoch 0/3\nEpoch 3/3\n", 0.75}, {bar(5, 10), 0.875}},
		"bare epochs on one bar":          {{drawn("Epoch 1: ", 4, 10), unknown}, {drawn("Epoch 2: ", 5, 10), 0.5}},
		"bare epochs inside a bar":        {{bar(1, 4) + at(1, drawn("Epoch 1: ", 5, 10)), 0.375}},
		"bare epochs that report a total": {{drawn("Epoch 1: ", 10, 10), unknown}, {"\nEpoch 1/4 loss=1\n", 0.25}, {drawn("Epoch 2: ", 5, 10), 0.375}},
		"epochs below their batches": {
			{bar(0, 4) + at(1, drawn("epochs: ", 0, 2)), 0}, {bar(4, 4), 0.5}, {at(1, drawn("epochs: ", 1, 2)), 0.5}, {bar(0, 4) + bar(2, 4), 0.75},
		},
		"a remark that rises":     {{"Copying 20%\n", unknown}, {"Copying 30%\n", 0.3}},
		"a percentage that falls": {{"\rduplicates 31%", 0.31}, {"\rduplicates 30%", unknown}, {"\rduplicates 35%", unknown}},
		"a new run":               {{"[2/2]\n", 1}, {"[1/4]\n", 0.25}, {"[2/5]\n", 0.4}},
		"work after the bar":      {{bar(5, 5) + "\n", 1}, {"", 1}, {"", 1}, {"", unknown}, {bar(1, 10), 0.1}},
	} {
		t.Run(name, func(t *testing.T) { check(t, nil, steps) })
	}
}

func TestTranscodingAllowsForItsOptions(t *testing.T) {
	const output = "  Duration: 00:01:40.00, start: 0.0\nframe=  120 fps= 30 time=00:00:10.00 bitrate= 524.3kbits/s\r"
	for options, want := range map[string]float64{
		"": 0.1, "-t 20": 0.5, "-t 500": 0.1, "-ss 1:00": 0.25, "-ss 10 -to 00:00:50": 0.25, "-t $length": unknown,
		"-frames:v 50": unknown, "-vf setpts=2*PTS": unknown, "-stream_loop -1 -t 200s": 0.05,
	} {
		check(t, strings.Fields("ffmpeg -i in.mp4 "+options+" out.mp4"), []step{{output, want}})
	}
}

func TestTheCommandCompletesWhatIsPrinted(t *testing.T) {
	const film = "  Duration: 00:01:40.00, start: 0.0\nframe=  120 time=00:00:10.00 bitrate=1\r"
	for command, s := range map[string]step{
		"train --epochs 4":                        {drawn("Epoch 2: ", 5, 10), 0.375},
		"train trainer.max_epochs=4":              {drawn("Epoch 0: ", 5, 10), 0.125},
		"train --epochs=4":                        {drawn("Epoch 0/3: ", 5, 10), 0.125},
		"train --warmup-epochs 4":                 {drawn("Epoch 2: ", 5, 10), unknown},
		"ffmpeg -ss 10 -i in -to 20 out":          {film, 0.5},
		"ffmpeg -ss 10 -to 50 -i in out":          {film, 0.25},
		"for f in * ; do ffmpeg -i $f out ; done": {film, unknown},
		"wget http://a/b http://a/c":              {"\rb 42%[====>     ]", unknown},
		"rsync -aP big host:dir/":                 {"\r 1,024 42% 1MB/s", 0.42},
	} {
		t.Run(command, func(t *testing.T) { check(t, strings.Fields(command), []step{s}) })
	}
}

func TestAnyJumbleOfBarsGivesAFractionInBoundedMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 4))
	for range 60 {
		var now time.Duration
		tracker := NewTracker(nil, func() time.Duration { return now }, nil)
		s := screen.New(tracker)
		for range 500 {
			total := 1 + random.IntN(4)
			count := fmt.Sprintf("%d/%d", random.IntN(total+1), total)
			title := []string{"", "a: ", "Total: ", "Epoch " + count + ": ", fmt.Sprint(random.Int(), ": ")}[random.IntN(5)]
			pieces := []string{
				at(random.IntN(4), drawn(title, random.IntN(total+1), total)), drawn(title, random.IntN(total+1), total),
				"Epoch " + count + "\n", "step " + count + " loss=1\n", "Fold " + count + " Epoch " + count + "\r", "\r ", "\n", "\x1b[2A", "\x1b[H", "\x1b7", "\x1b8",
			}
			s.Write([]byte(pieces[random.IntN(len(pieces))]))
			if now += time.Duration(random.IntN(3)) * 400 * time.Millisecond; random.IntN(2) == 0 {
				s.Settle(time.Unix(0, 0).Add(now))
			}
			if got := tracker.Take().Fraction; !(0 <= got && got <= 1) || len(tracker.nesting.bars.list) > maxBars || len(tracker.nesting.counts) > maxCounts {
				t.Fatalf("got %v from %+v", got, tracker.nesting)
			}
		}
	}
}
