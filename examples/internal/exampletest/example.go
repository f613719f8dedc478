package exampletest

import (
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

// Build compiles an example, such as "loans", and returns the program's path.
func Build(t *testing.T, name string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), name+".exe") // Windows needs the suffix, and the others do not mind
	dir := filepath.Join(testenv.Root(), "examples", name)
	if out, err := exec.Command("go", "build", "-C", dir, "-buildvcs=false", "-ldflags=-s -w", "-o", program).CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", name, err, out)
	}
	return program
}

// Example is a running example that uses package demo.
type Example struct {
	*Process
	// Addr is the host and port that it serves.
	Addr string
}

// Run starts an example on a free port. It runs until Interrupt, unless args
// give a -duration.
func Run(t *testing.T, env []string, program string, args ...string) *Example {
	t.Helper()
	p := Start(t, env, program, append([]string{"-addr", "127.0.0.1:0", "-duration", "0"}, args...)...)
	return &Example{p, p.Await(`http://(\S+)/metrics\n`)}
}

// Get returns a page of the example, and fails the test unless it is 200 OK.
func (e *Example) Get(path string) string {
	e.t.Helper()
	response, err := http.Get("http://" + e.Addr + path)
	if err != nil {
		e.t.Fatal(err)
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		e.t.Fatalf("GET %s: %s, %v", path, response.Status, err)
	}
	return string(body)
}

// Row is a printed interval with its truth.
type Row struct {
	// Label is the progress in a row of the running table, and the monitor in
	// one of the final table.
	Label               string
	TruthLow, TruthHigh float64
	Lower, Upper        float64
	Verdict             string
}

var rowPattern = regexp.MustCompile(`(?m)^(?: *(\d+s) +)?(\S+(?: \S+)?) +(\d+\.\d+|\+Inf)(?:\.\.(\S+))? +\S+ +\[(\S+), (\S+)\] +(\w+) `)

// Rows returns the running table so far, and the final one by monitor. It fails
// the test for each interval that misses the truth beside it.
func (e *Example) Rows() (running []Row, final map[string]Row) {
	e.t.Helper()
	final = map[string]Row{}
	for _, m := range rowPattern.FindAllStringSubmatch(e.Output(), -1) {
		r := Row{Label: m[2], TruthLow: e.number(m[3]), Lower: e.number(m[5]), Upper: e.number(m[6]), Verdict: m[7]}
		if r.TruthHigh = r.TruthLow; m[4] != "" {
			r.TruthHigh = e.number(m[4])
		}
		if !(r.Lower <= r.TruthHigh && r.TruthLow <= r.Upper) {
			e.t.Errorf("the interval misses the truth: %s", m[0])
		}
		if m[1] == "" {
			final[r.Label] = r
		} else {
			running = append(running, r)
		}
	}
	return running, final
}

func (e *Example) number(text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		e.t.Fatal(err)
	}
	return x
}

// Want is what a row of the final table should say.
type Want struct {
	Truth   float64
	Verdict string
	// Width is the most that the interval may span.
	Width float64
}

// WantFinal fails the test unless the final table is as wanted, with no warning.
func (e *Example) WantFinal(want map[string]Want) {
	e.t.Helper()
	_, final := e.Rows()
	if len(final) != len(want) {
		e.t.Errorf("the final table has %d rows, want %d", len(final), len(want))
	}
	for monitor, w := range want {
		if r := final[monitor]; r.TruthLow != w.Truth || r.TruthHigh != w.Truth || r.Verdict != w.Verdict || r.Upper-r.Lower > w.Width {
			e.t.Errorf("%s is %+v, want %+v", monitor, r, w)
		}
	}
	if strings.Contains(e.Output(), "warning") {
		e.t.Error("there is a warning")
	}
}
