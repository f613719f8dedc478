package main

import (
	"net"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/examples/internal/demo"
	"github.com/otelmon/otelmon-go/examples/internal/exampletest"
)

// The traffic is seeded and the releases come between rounds. Tests wait for an amount of
// traffic, never for a time.
const afterTenSeconds = 10 * demo.RoundsPerSecond * applicantsPerRound

func TestLoans(t *testing.T) {
	program := exampletest.Build(t, "loans")

	// All run at once, whatever the limit on parallel tests.
	plain := exampletest.Run(t, nil, program, "-healthy", "1h")
	story := exampletest.Run(t, nil, program, "-healthy", "10s", "-broken", "10s")
	changed := exampletest.Run(t, nil, program, "-healthy", "1h", "-change", "1s")

	plain.Await(`http://` + regexp.QuoteMeta(plain.Addr) + `/debug/otelmon/\n`)
	for path, want := range map[string]string{"/debug/otelmon/": "<html", "/debug/otelmon/?format=json": `"parity"`, "/metrics": "otelmon_verdict{"} {
		if !strings.Contains(plain.Get(path), want) {
			t.Errorf("%s lacks %s", path, want)
		}
	}

	checkDrift(t, changed)
	checkNoDrift(t, plain)
	checkVerdicts(t, story)

	t.Run("ends by itself", func(t *testing.T) {
		e := exampletest.Run(t, nil, program, "-duration", "300ms")
		e.Wait(0)
		if _, final := e.Rows(); len(final) != 3 {
			t.Errorf("the final table is %v", final)
		}
	})
	t.Run("says what is wrong", func(t *testing.T) { checkMistakes(t, program) })
}

func checkDrift(t *testing.T, e *exampletest.Example) {
	e.Await(`(?s)stops its manual checks.*Drift is on.*START -> check=manual.*\n +\d+s `)
	e.Interrupt()
	if before, _, _ := strings.Cut(e.Output(), "stops its manual checks"); strings.Contains(before, "Drift is on") {
		t.Error("drift came before the change")
	}
	e.Await(`(?s)Drift is on:\n.*START -> check=manual +was 0\.[12]\d, now 0\.0\d`)
	e.Rows() // the change moves no truth
}

// checkNoDrift waits until drift has been judged on far more traffic than it
// takes to find the change.
func checkNoDrift(t *testing.T, e *exampletest.Example) {
	exampletest.Eventually(t, func() (bool, string) {
		return strings.Contains(e.Get("/metrics"), "otelmon_model_drift{"), "drift is not judged"
	})
	rows, _ := e.Rows()
	more := (len(rows) + 4) * demo.RoundsPerSecond * applicantsPerRound
	e.Await(`s +` + strconv.Itoa(max(more, afterTenSeconds)) + ` .*\n`)
	e.Interrupt()
	e.Await(`There is no drift`)
	if strings.Contains(e.Output(), "Drift is") {
		t.Error("drift came on without a change")
	}
}

func checkVerdicts(t *testing.T, e *exampletest.Example) {
	e.Await(`(?s)parity: holds.*unfair to group A.*parity: violated.*mends it.*parity: holds.*\n +\d+s +\d+ +1\.000 .* holds `)
	e.Interrupt()
	if rows, _ := e.Rows(); rows[0].Verdict != "undecided" {
		t.Errorf("the first row is %+v", rows[0])
	}
	if _, final := e.Rows(); final["parity"].Verdict != "holds" || final["grants B"].Verdict != "holds" || strings.Contains(e.Output(), "warning") {
		t.Errorf("the final table is %+v, or there is a warning", final)
	}
}

func checkMistakes(t *testing.T, program string) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close() //nolint:errcheck // nothing was sent

	for _, c := range []struct {
		env, args []string
		status    int
		want      string
	}{
		{args: []string{"-addr", taken.Addr().String()}, status: 1, want: "choose another -addr"},
		{args: []string{"-duration", "-1s"}, status: 2, want: "-duration must not be negative"},
		{args: []string{"-change", "-1s"}, status: 2, want: "must not be negative"},
		{args: []string{"10s"}, status: 2, want: `unexpected argument "10s"`},
		{env: []string{"OTEL_EXPORTER_OTLP_PROTOCOL=pigeon"}, status: 1, want: "OTLP protocol"},
	} {
		p := exampletest.Start(t, c.env, program, append([]string{"-addr", "127.0.0.1:0"}, c.args...)...)
		p.Wait(c.status)
		p.Await(c.want)
	}
}

// TestTruth checks the printed truths against the bank, score by score.
func TestTruth(t *testing.T) {
	for _, c := range []struct {
		group  string
		unfair bool
		want   float64
	}{{"A", false, 0.8}, {"A", true, 0.4}, {"B", true, fairRate}} {
		b, granted := new(bank), 0.0
		b.unfair.Store(c.unfair)
		for score := range scores {
			if _, decision := b.decide(application{Group: c.group, Score: score}); decision == "grant" {
				granted++
			}
		}
		if granted/scores != c.want || c.group == "A" && b.rateA() != c.want {
			t.Errorf("%+v: the rate is %v", c, granted/scores)
		}
	}
}
