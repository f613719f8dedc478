package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

type outcome struct {
	status         int
	stdout, stderr string
}

func otelmon(stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := run(args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// succeed runs the command and returns its output.
func succeed(tb testing.TB, args ...string) outcome {
	tb.Helper()
	got := otelmon("", args...)
	if got.status != exitOK {
		tb.Fatalf("otelmon %q: status %d\n%s", args, got.status, got.stderr)
	}
	return got
}

func objects[T any](tb testing.TB, text string) []T {
	tb.Helper()
	var list []T
	for line := range strings.Lines(text) {
		var object T
		if err := json.Unmarshal([]byte(line), &object); err != nil {
			tb.Fatalf("%v in %q", err, line)
		}
		list = append(list, object)
	}
	return list
}

func file(tb testing.TB, name, content string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestBadUsage(t *testing.T) {
	txt, csv := file(t, "a.txt", "a b\n"), file(t, "a.csv", "x,t\na,01/02/2024\n")
	model := filepath.Join(t.TempDir(), "model.json")
	for want, args := range map[string][]string{
		`unknown command "evl"`:             {"evl"},
		"see otelmon eval --help":           {"eval", "--nonsense"},
		"name at least one file":            {"eval", "-e", "P(a)"},
		"give a monitor":                    {"eval", txt},
		"^":                                 {"eval", "-e", "P(a | ", txt},
		"wald":                              {"eval", "-e", "P(a)", "--method", "wald", txt},
		"--confidence is 0":                 {"eval", "-e", "P(a)", "--confidence", "0", txt},
		"--every must not be negative":      {"eval", "-e", "P(a)", "--every", "-1", txt},
		"need times":                        {"eval", "-e", "P(.* b within 1s | a)", txt},
		"y=a":                               {"eval", "-e", "P(y=a)", "--symbol", "x", csv},
		"missing.txt: ":                     {"symbols", txt, "missing.txt"},
		"this is a directory":               {"symbols", "--format", "lines", t.TempDir()},
		"standard input: the name does not": {"symbols", "-"},
		"one format at a time":              {"symbols", txt, csv},
		`unknown --format "xml"`:            {"symbols", "--format", "xml", txt},
		"takes no --symbol":                 {"symbols", "--symbol", "x", txt},
		`the columns are "x", "t"`:          {"symbols", csv},
		"given twice":                       {"symbols", "--symbol", "x", "--symbol", "x", csv},
		"a.csv:2: the date":                 {"symbols", "--symbol", "x", "--time", "t", csv},
		`unknown --time-format "us-style"`:  {"symbols", "--symbol", "x", "--time", "t", "--time-format", "us-style", csv},
		"needs --key":                       {"symbols", "--symbol", "x", "--idle", "1m", csv},
		`c.yaml: line 1: the configuration`: {"symbols", "--config", file(t, "c.yaml", "rules: []"), csv},
		"a log has no spans":                {"symbols", "--config", file(t, "c.yaml", "symbols: [read: status]"), csv},
		`"--idle" flag: it is given twice`:  {"symbols", "--idle", "1m", "--idle", "2m", csv},
		`unknown --decimal "dot"`:           {"symbols", "--symbol", "x", "--decimal", "dot", csv},
		"with -o MODEL":                     {"learn", txt},
		"--epsilon is 0":                    {"learn", "--epsilon", "0", "-o", model, txt},
		"also reads or writes it":           {"learn", "-o", txt, txt},
		"cannot write":                      {"learn", "-o", filepath.Join(model, "m.json"), txt},
		"with --model MODEL":                {"score", txt},
		"a.csv: ":                           {"score", "--model", csv, txt},
	} {
		got := otelmon("a b", args...)
		if got.status != exitBad || got.stdout != "" || !strings.HasPrefix(got.stderr, "otelmon: ") || !strings.Contains(got.stderr, want) {
			t.Errorf("%q: got %+v, want status 2 and %q", args, got, want)
		}
	}
}

func TestHelp(t *testing.T) {
	contains(t, succeed(t).stdout, "eval", "symbols", "learn", "score", "Exit status")
	for _, name := range []string{"eval", "symbols", "learn", "score"} {
		contains(t, succeed(t, name, "--help").stdout, "Examples:", "--symbol NAME", "a trace is a sequence")
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestUnwritableOutputIsAnError(t *testing.T) {
	var stderr strings.Builder
	args := []string{"eval", "-e", "P(b | a) < 0.1", file(t, "a.txt", strings.Repeat("a b\n", 100))}
	if status := run(args, nil, fullDisk{}, &stderr); status != exitBad || !strings.Contains(stderr.String(), "short write") {
		t.Errorf("status %d, %q", status, stderr.String())
	}
}

func TestSymbolsStayText(t *testing.T) {
	const nasty = "\x1b]0;title\a\u009b2J\u202e\x7f<b>\"\nnext"
	quoted := `"` + strings.ReplaceAll(nasty, `"`, `""`) + `"`
	normal := file(t, "normal.csv", "k,x,y\n"+strings.Repeat("1,a,b\n", 300))
	data := file(t, "odd.csv", "k,x,y\n"+strings.Repeat(quoted+","+quoted+",b\n", 300))
	model, dot := filepath.Join(t.TempDir(), "m.json"), filepath.Join(t.TempDir(), "m.dot")
	in := []string{"--symbol", "x", "--symbol", "y"}
	succeed(t, append([]string{"learn", "-o", model, normal}, in...)...)
	for _, args := range [][]string{
		{"symbols"},
		{"symbols", "--key", "absent"},
		{"symbols", "--time", "k"},
		{"eval", "-e", "P(y=b | x=$g)", "-e", "min(P(y=b | x=$g))", "-e", "P(x=title)"},
		{"eval", "-e", "P(y=b | x=$g)", "--json"},
		{"score", "--model", model},
		{"score", "--model", model, "--key", "k"},
		{"score", "--model", model, "--key", "k", "--json"},
		{"learn", "-o", model, "--dot", dot},
	} {
		got := otelmon("", append(append(args, in...), data)...)
		drawing, _ := os.ReadFile(dot)
		text := got.stdout + got.stderr + string(drawing)
		if i := strings.IndexFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && !strconv.IsPrint(r) }); i >= 0 || strings.Contains(text, "\nnext") {
			t.Errorf("%q wrote %q", args, text)
		}
		if len(args) < 2 || args[1] != "--key" {
			contains(t, text, "title")
		}
	}
	got := objects[resultJSON](t, succeed(t, append([]string{"eval", "--json", "-e", "P(y=b | x=$g)", data}, in...)...).stdout)
	if len(got) != 1 || got[0].Group != nasty {
		t.Errorf("JSON does not give the text back: %+v", got)
	}
}

func TestProgressIsDrawnAndWiped(t *testing.T) {
	var screen bytes.Buffer
	con := newConsole(nil, &screen, &screen)
	m := &meter{con: con, name: "a-long-name.csv", r: strings.NewReader("0123456789"), read: 5, size: 10}
	con.nextProgress = time.Time{}
	_, _ = m.Read(nil)
	if screen.Len() > 0 {
		t.Fatalf("progress without a terminal: %q", screen.String())
	}
	con.width = 35
	_, _ = m.Read(nil)
	_, _ = con.out.WriteString("result\n")
	con.warn("odd")
	want := "[==========          ]  50% a-long\r" + strings.Repeat(" ", 34) + "\rresult\nwarning: odd\n"
	if screen.String() != want {
		t.Errorf("got %q\nwant %q", screen.String(), want)
	}
}

func TestAPipeGetsAnswersBeforeItEnds(t *testing.T) {
	stdin, feed := io.Pipe()
	answers, stdout := io.Pipe()
	done := make(chan int)
	go func() { done <- run([]string{"symbols", "--format", "lines", "-"}, stdin, stdout, io.Discard) }()
	_, _ = io.WriteString(feed, "a  b\n")
	if line, _ := bufio.NewReader(answers).ReadString('\n'); line != "a b\n" {
		t.Errorf("got %q", line)
	}
	_ = feed.Close()
	if status := <-done; status != exitOK {
		t.Errorf("status %d", status)
	}
}
