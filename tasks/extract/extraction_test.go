package extract

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/tasks/extract/internal/saved"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	millPage = "<title>The Mill</title><nav>Home</nav><p>The wheel turns.<p>So does the stone."
	millText = "The wheel turns.\n\nSo does the stone.\n"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newEngine(t *testing.T) *engine.Engine {
	e := engine.New(engine.Options{Cores: 1})
	t.Cleanup(e.Close)
	return e
}

// start starts a job line, whose output goes to out unless that is nil.
func start(t *testing.T, e *engine.Engine, line string, origin jobline.Origin, out *bytes.Buffer) engine.ID {
	t.Helper()
	spec, err := jobline.Catalogue{Kind()}.Parse(line, origin)
	check(t, err)
	if out != nil {
		spec.Stdout = out
	}
	id := must(e.Add(spec))[0]
	e.Do(engine.Start, id)
	return id
}

// finish waits for the engine's first job.
func finish(t *testing.T, e *engine.Engine) engine.Status {
	t.Helper()
	check(t, e.Wait(t.Context()))
	return e.Jobs()[0]
}

func savedPage(t *testing.T, page string) jobline.Origin {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "my page.html"), []byte(page), 0o600))
	return jobline.Origin{Dir: dir}
}

func TestTextIsWrittenAndReported(t *testing.T) {
	origin := savedPage(t, millPage)
	origin.Stdin = must(os.Open(origin.Path("my page.html")))
	defer origin.Stdin.Close()
	for _, name := range []string{"'my page.html'", "file://" + origin.Dir + "/my%20page.html", "-"} {
		var out bytes.Buffer
		e := newEngine(t)
		start(t, e, "extract "+name, origin, &out)
		report := finish(t, e).Report
		got := fmt.Sprint(report.Values.Get("title"), "|", report.Values.Get("words"), "|", report.Summary)
		if out.String() != millText || report.Preview != millText || got != "The Mill|7|7 words" {
			t.Errorf("%s wrote %q and reported %+v", name, &out, report)
		}
	}
}

func TestFlagsChooseHowThePageIsReadAndWritten(t *testing.T) {
	origin := savedPage(t, `<title>Mill</title><meta name=author content=Ann><meta name=date content=2020-03-04><nav>Home</nav><p>Caf`+"\xe9 <b>noir</b>.")
	for flags, want := range map[string]string{
		"--encoding latin1":                   "Café noir.\n",
		"--encoding cp1252 --all":             "Home\n\nCafé noir.\n",
		"--encoding latin1 --format markdown": "# Mill\n\nCafé **noir**.\n",
	} {
		var out bytes.Buffer
		e := newEngine(t)
		start(t, e, "extract 'my page.html' "+flags, origin, &out)
		values := finish(t, e).Report.Values
		if got := fmt.Sprint(values.Get("author"), "|", values.Get("date")); out.String() != want || got != "Ann|2020-03-04" {
			t.Errorf("%s wrote %q, by %s", flags, &out, got)
		}
	}
}

func TestPreviewSaysThatTheTextGoesOn(t *testing.T) {
	e := newEngine(t)
	start(t, e, "extract 'my page.html'", savedPage(t, strings.Repeat("<p>The wheel turns.", 1000)), new(bytes.Buffer))
	if got := finish(t, e).Report.Preview; !strings.HasPrefix(got, "The wheel turns.\n") || !strings.HasSuffix(got, "…\n\n[16 kB more]\n") {
		t.Errorf("the preview is %q", got)
	}
}

func TestWithoutOutputTheTextGoesToTheLog(t *testing.T) {
	long := strings.Repeat("a word ", 50_000) + strings.Repeat("猫", 50_000)
	e := newEngine(t)
	events := e.Subscribe(engine.Lossless)
	start(t, e, "extract 'my page.html'", savedPage(t, "<pre>a\tb\n\n"+long+"</pre>"), nil)
	var lines []string
	for done := false; !done; {
		for _, event := range must(events.Next(t.Context())) {
			lines = append(lines, event.Lines...)
			done = done || event.Type == engine.StateChanged && event.Job.State == engine.Done
		}
	}
	if lines[0] != "a    b" || lines[1] != "" || strings.Join(lines[2:], "") != long || len(lines[2]) > longestLogLine {
		t.Errorf("logged %.40q", lines)
	}
}

func TestBadLinesNameTheirCause(t *testing.T) {
	for line, want := range map[string]string{
		"extract":                        "needs a file",
		"extract my page.html":           "one file, but got 2",
		"extract https://example.com/a":  "is a URL",
		"extract file://elsewhere/a.htm": "is a URL",
		"extract a --encoding klingon":   "klingon is not known",
		"extract a --format pdf":         "markdown",
		"extract -":                      "standard input",
	} {
		if _, err := (jobline.Catalogue{Kind()}).Parse(line, jobline.Origin{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", line, err, want)
		}
	}
}

func TestBadFilesNameTheirCause(t *testing.T) {
	origin := savedPage(t, "<script>only()</script>")
	check(t, os.WriteFile(origin.Path("binary"), make([]byte, 100), 0o600))
	check(t, os.WriteFile(origin.Path("huge"), nil, 0o600))
	check(t, os.Truncate(origin.Path("huge"), saved.MaxSize+1))
	for name, want := range map[string]string{
		"missing": "no such file", ".": "a folder", "binary": "binary data", "'my page.html'": "no readable text", "huge": "limit of 1 GiB",
	} {
		e := newEngine(t)
		start(t, e, "extract "+name, origin, nil)
		if job := finish(t, e); job.State != engine.Failed || !strings.Contains(job.Reason, want) {
			t.Errorf("%s is %s: %q, want %q", name, job.State, job.Reason, want)
		}
	}
}

func TestSilentPipeHoldsNoCoreAndCanBeCancelled(t *testing.T) {
	origin := savedPage(t, millPage)
	check(t, syscall.Mkfifo(origin.Path("pipe"), 0o600))
	e := newEngine(t)
	waiter := start(t, e, "extract pipe", origin, nil)
	start(t, e, "extract 'my page.html'", origin, nil)
	for e.Jobs()[1].State != engine.Done {
		runtime.Gosched()
	}
	e.Do(engine.Cancel, waiter)
	if job := finish(t, e); job.State != engine.Cancelled {
		t.Fatalf("it is %s: %s", job.State, job.Reason)
	}

	e.Do(engine.Start, waiter)
	check(t, os.WriteFile(origin.Path("pipe"), []byte(millPage), 0o600))
	if job := finish(t, e); job.Report.Preview != millText {
		t.Errorf("continued, it is %s with %+v", job.State, job.Report)
	}
}

func TestContinuedJobSeesAllOfStandardInput(t *testing.T) {
	in, feed, err := os.Pipe()
	check(t, err)
	defer in.Close()
	var out bytes.Buffer
	e := newEngine(t)
	id := start(t, e, "extract -", jobline.Origin{Stdin: in}, &out)

	const many = 100_000 // more than a pipe holds, so the job has read some
	must(feed.WriteString(strings.Repeat("<p>Before.", many)))
	e.Do(engine.Cancel, id)
	finish(t, e)
	e.Do(engine.Start, id)
	must(feed.WriteString("<p>After."))
	check(t, feed.Close())
	if job := finish(t, e); out.String() != strings.Repeat("Before.\n\n", many)+"After.\n" {
		t.Errorf("it is %s, and wrote %d bytes", job.State, out.Len())
	}
}
