package progress

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

// newTracker returns one for which no time passes.
func newTracker(pattern *Pattern) *Tracker {
	return NewTracker(pattern, func() time.Duration { return 0 }, nil)
}

// follow shows a tracker some pieces of output, and returns its state after each.
func follow(pattern *Pattern, pieces ...string) (states []State) {
	tracker := newTracker(pattern)
	s := screen.New(tracker)
	for _, piece := range pieces {
		s.Write([]byte(piece))
		s.Settle(time.Now())
		states = append(states, tracker.Take())
	}
	return states
}

func after(output string) State { return follow(nil, output)[0] }

var samples = map[string]float64{
	"42%\n":                    0.42,
	"42.5 %\n":                 0.425,
	"42,5%\n":                  0.425,
	"Progress: 42%\n":          0.42,
	"42% complete, 3 s left\n": 0.42,
	"Downloading... 42%\n":     0.42,
	"\rbig.iso 42% 1.2MB/s":    0.42,
	"copied 42%\r":             0.42,
	"\x1b[32m42%\x1b[0m\n":     0.42,
	"[12/80]\n":                0.15,
	"12:00:01 [ 12/ 80] a.c\n": 0.15,
	"(12/80) Installing x\n":   0.15,
	"Epoch 3/10\n":             0.2,
	"step 3 of 10\n":           0.3,
	"Processing 1,200/8,000\n": 0.15,
	"\r12/80":                  0.15,
	"\x1b]9;4;1;42\x1b\\":      0.42,
	"\x1b]9;4;1;42\a\r[1/2]":   0.42,

	"\r  0%|          | 1/800 [00:00<?, ?it/s]":                    1.0 / 800,
	"\rloss: 33%|███▎      | 1/3 [00:01<00:02, 1.00it/s, acc=93%]": 1.0 / 3,
	"\r 27%|██▋       | 1.20M/4.50M [00:01<00:02, 1.00MB/s]":       1.2 / 4.5,
	"\rEpoch 3/10:  90%|█████████ | 9/10":                          0.29,
	"Epoch 3/10 loss: 0.5\n":                                       0.3,
	"\rKeep 5% only: 42%":                                          0.42,
	"\rSorting 3/4 inch bolts:  42%|████▏     | 42/100":            0.42,
	"Epoch 0/10\n": 0,
	"Epoch [3/10], Step [50/100], Loss: 0.5\n":                                0.25,
	"\rFold 2/2 Epoch 2/5: 50%|█████     | 1/2":                               0.65,
	"\rEpoch 3/10 ━━━━━━━╸━━━━━━━ 50% 0:00:03":                                0.25,
	"\rEpoch 3/10: 12it [00:01, 9.1it/s]":                                     0.2,
	"\rTop 5% filter:  42%|████▏     | 42/100 [00:01<00:01]":                  0.42,
	"\rKeep 5% ━━━━━━━╸━━━━━━━ 42% 0:00:03":                                   0.42,
	"\rsplit 80/100:  42%|████▏     | 21/50 [00:01<00:01, top1=93%, ok=9/10]": 0.42,
	"\rstep 21/50 top1=93%":                0.42,
	"\x1b]9;4;1;90\a\x1b]9;4;0\a\r42%":     0.42,
	"\r42%\x1b]9;4;1;90\a\n\x1b]9;4;0;0\a": 0.42,
	"  Duration: 00:01:40.00, start: 0.0\nframe=  120 fps= 30 time=00:00:42.00 bitrate= 524.3kbits/s\r": 0.42,
	"Receiving objects:  33% (100/300), 1.2 MiB | 3 MiB/s\r":                                            1.0 / 3, // git
	"\r######################                                    42.0%":                                 0.42,    // curl
	"\rbig.iso    42%[=======>      ] 12.1M  1.2MB/s    eta 9s":                                         0.42,    // wget
	"\r    1,234,567  42%  1.20MB/s    0:00:01 (xfr#3, to-chk=7/10)":                                    0.42,    // rsync
	"[ 42%] Building C object CMakeFiles/a.dir/a.c.o\n":                                                 0.42,
	"\r[12/80] Building CXX object a/1/2.o\x1b[K":                                                       0.15, // ninja
	"tests/test_a.py ....                         [ 42%]\n":                                             0.42,
	"    Building [=====>          ] 12/80: syn\r":                                                      0.15, // cargo
	"12/80 [===>..........] - ETA: 3s - accuracy: 0.93\n":                                               0.15, // Keras
	"\r   ━━━━━━━╸━━━━━━━━━━━━━ 1.2/8.0 MB 3.1 MB/s eta 0:00:02":                                        0.15, // pip
	`{"type":"progress","progress":0.4}` + "\n[9/10]\n":                                                 0.4,
	`{ "progress": 40, "type": "progress" }` + "\n":                                                     0.4,
	`{"type":"progress","current":12,"total":80}` + "\n":                                                0.15,
	`{"type":"progress","id":7,"name":"a","progress":0.4,"elapsed":1.5}` + "\n":                         0.4,
}

func TestBarsAreRead(t *testing.T) {
	for output, want := range samples {
		if got := after(output); !got.Known || math.Abs(got.Fraction-want) > 1e-9 {
			t.Errorf("%q: got %+v, want %v", output, got, want)
		}
	}
}

func TestOrdinaryOutputMovesNoBar(t *testing.T) {
	for _, line := range []string{
		"accuracy 93%", "\raccuracy 93%", "\rval_acc=93.1%", "93% accuracy", "Test set: Accuracy: 9300/10000 (93%)", "\rAccuracy: 93/100 (93%)",
		"12/25", "12/25/2024", "[01/02/2024 10:00]", "\r2024/01/02", "due 3/4", "[10/Oct/2024:13:55:36]", "Starting 1/2",
		"/data/12/80/a.txt", "runs/12/80", "\r12/80.txt", "10.0.0.0/24", "\r10.0.0.0/24", "a%20b 5%2F", "HTTP/1.1 200", "\rload 1/4",
		"3 packets, 0% packet loss", "/dev/sda1  50G  20G  30G  40% /", "100% tests passed", "coverage: 87.5% of statements",
		"TOTAL   120   12   90%", "| model | 93% | 12/80 |", "|a|93%|b|", "===== 93% of them =====", "CPU: 42%", "up +5%", "\r150%", "[81/80]", "[0/0]", "[1/1]",
		"Remaining: 30%", "warning: 90%", `{"note":"[12/80]"}`, `{"type":"progress","progress":-1}`, `{"type":"progress","progress":NaN}`,
		`{"type":"progress","progress":0.4`, `{"a":{"type":"progress","progress":0.4}}`, "\x1b]9;4;3;0\a", "\x1b]9;4;0\a",
		"\rframe=  120 fps= 30 q=28.0 size=  256kB time=00:00:04.00 bitrate= 524.3kbits/s speed=1.0x",
		"\rtop1=93%", "\rtop1: 93%", "\rAcc@5 93%", "\rkept=93%", "\rTop 5% filter", "\rKeep 5% only: 12it [00:01, 9.1it/s, good: 93%]",
		"\x1b]9;4;1;42\a\x1b]9;4;0\a",
		"video:12kB audio:0kB muxing overhead: 3.5%",
	} {
		if got := after(line + "\n"); got.Known {
			t.Errorf("%q moved the bar to %v", line, got.Fraction)
		}
	}
}

func TestAPatternReplacesTheUsualBars(t *testing.T) {
	for expression, want := range map[string]float64{`row (\S+) out of (\S+)`: 0.15, `at (\d+)`: 0.07} {
		pattern, err := Compile(expression)
		if err != nil {
			t.Fatal(err)
		}
		if got := follow(pattern, "[1/2]\n", "row 1,200 out of 8k at 7\nrow x out of 9 at 700\n"); got[0].Known || got[1].Fraction != want {
			t.Errorf("%s: got %+v, want %v", expression, got, want)
		}
		data := newTracker(pattern)
		data.Data([]byte("[1/2]\nrow 1,2"))
		if data.Data([]byte("00 out of 8k at 7\n")); data.Take().Fraction != want {
			t.Errorf("%s: got %+v from data, want %v", expression, data.Take(), want)
		}
	}
	for _, expression := range []string{"", `\d+`, "(", "(a)(b)(c)"} {
		if _, err := Compile(expression); err == nil {
			t.Errorf("%q was accepted", expression)
		}
	}
}

func TestFieldsBecomeExactValues(t *testing.T) {
	for output, want := range map[string]string{
		`{"type":"progress","progress":0.4,"n":18446744073709551617,"x":1.50,"s":"007","no":null,"o":{"a": [true]},"l":[1, -2]}`: `{"n":"18446744073709551617","x":1.50,"s":"007","o":{"a":[true]},"l":["1","-2"]}`,
		`{"type":"progress","a":1,"b":2}` + "\n" + `{"type":"progress","a":3}`:                                                   `{"a":"3","b":"2"}`,
		`{"type":"progress","current":1}` + "\n" + `{"type":"complete","count":2}`:                                               `{"count":"2"}`,
		`{"type":"progress","loss":NaN,"low":[-Infinity]}`:                                                                       `{"loss":"NaN","low":["-Infinity"]}`,
		`{"type":"complete","id":7,"name":"p","elapsed":4.5,"values":{"count":"37607912018","last":["2","3"]}}`:                  `{"count":"37607912018","last":["2","3"]}`,
		`{"type":"complete","s":"` + strings.Repeat(`\u00e9\"`, 9000) + `","n":1}`:                                               `{"s":"` + strings.Repeat(`é\"`, maxString/8) + `…","n":"1"}`,
	} {
		if got := string(after(output + "\n").Values.JSON()); got != want {
			t.Errorf("%.200s:\ngot  %s\nwant %s", output, got, want)
		}
	}
}

func TestOfAHugeArrayTheTailIsKept(t *testing.T) {
	var numbers []string
	for n := range 100_050 {
		numbers = append(numbers, fmt.Sprint(n))
	}
	line := `{"primes": [` + strings.Join(numbers, ", ") + `], "type": "complete", "count": 5}` + "\n"
	data := newTracker(nil)
	for piece := range slices.Chunk([]byte("a {\n\x00\nb\n"+line+"c\n"), 1000) {
		data.Data(piece)
	}
	for _, state := range []State{after(line), data.Take()} {
		if !slices.Equal(state.Values.Get("primes").List, numbers[len(numbers)-maxItems:]) || state.Values.Get("count").Text != "5" {
			t.Errorf("got %v", state.Values)
		}
	}
}

func TestANestedQuernCountsAllItsJobs(t *testing.T) {
	got := after(`{"type":"state","id":1,"name":"a","state":"running"}
{"type":"state","id":2,"name":"b","state":"waiting"}
{"type":"milestone","id":1,"name":"a","elapsed":1,"values":{"n":"5"}}
{"type":"complete","id":1,"name":"a","elapsed":2,"values":{}}
{"type":"progress","id":2,"name":"b","progress":0.5,"elapsed":1,"values":{}}
`)
	if got.Fraction != 0.75 || len(got.Milestones) != 1 || got.Milestones[0].String() != "n=5" {
		t.Errorf("got %+v", got)
	}
}

func FuzzTheStateIsAlwaysSound(f *testing.F) {
	for output := range samples {
		f.Add(output)
	}
	f.Add(`{"type":"complete","id":7,"name":"p","values":{"a":["1",2],"b":[NaN,{"c":"\u00e9"}]}}` + "\n")
	f.Fuzz(func(t *testing.T, output string) {
		data := newTracker(nil)
		data.Data([]byte(output))
		for _, state := range []State{after(output), data.Take()} {
			if !(0 <= state.Fraction && state.Fraction <= 1) || !json.Valid(state.Values.JSON()) {
				t.Fatalf("got %+v", state)
			}
		}
	})
}

func FuzzAbridgingKeepsJSONValid(f *testing.F) {
	f.Add(`{"a": [1, "]\\", {"b": [[], "\u00e9"]}], "c": 1E5}`, uint8(250))
	f.Fuzz(func(t *testing.T, item string, copies uint8) {
		line := []byte(`{"a":[` + strings.Repeat(item+",", int(copies)) + item + "]}")
		if !json.Valid(line) || len(item) > 1000 || strings.Contains(item, "\n") || strings.Count(item, "[")+strings.Count(item, "{") > maxDepth-2 {
			t.Skip()
		}
		var a abridger
		if a.write(line); !json.Valid(a.object()) {
			t.Fatalf("got %q", a.object())
		}
	})
}
