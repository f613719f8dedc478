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

// The traffic is seeded and rows come between rounds, so the intervals are the
// same in every run. Tests wait for an amount of traffic, never for a time.
const afterTenSeconds = 10 * demo.RoundsPerSecond * applicantsPerRound

func TestLoans(t *testing.T) {
	program := exampletest.Build(t, "loans")

	// Both run at once, whatever the limit on parallel tests.
	plain := exampletest.Run(t, nil, program)
	changed := exampletest.Run(t, nil, program, "-change", "1s")

	plain.Await(`http://` + regexp.QuoteMeta(plain.Addr) + `/debug/otelmon/\n`)
	for path, want := range map[string]string{"/debug/otelmon/": "<html", "/debug/otelmon/?format=json": `"parity"`, "/metrics": "otelmon_verdict{"} {
		if !strings.Contains(plain.Get(path), want) {
			t.Errorf("%s lacks %s", path, want)
		}
	}

	checkDrift(t, changed)
	checkNoDrift(t, plain)
	checkVerdicts(t, plain)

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
	rows, _ := e.Rows()
	first, tenth := rows[0], rows[9]
	if first.Verdict != "undecided" || tenth.Verdict != "violated" || tenth.Label != strconv.Itoa(afterTenSeconds) {
		t.Errorf("parity goes from %+v to %+v", first, tenth)
	}
	if tenth.Upper-tenth.Lower > (first.Upper-first.Lower)/2 {
		t.Errorf("the interval hardly narrows from %+v to %+v", first, tenth)
	}
	e.WantFinal(map[string]exampletest.Want{
		"parity":   {Truth: 0.7, Verdict: "violated", Width: 0.15},
		"grants A": {Truth: 0.56, Verdict: "holds", Width: 0.1},
		"grants B": {Truth: 0.8, Verdict: "holds", Width: 0.1},
	})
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
		{args: []string{"-change", "-1s"}, status: 2, want: "-change must not be negative"},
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
	for group, want := range map[string]float64{"A": grantRateA, "B": grantRateB} {
		granted := 0.0
		for score := range scores {
			if _, decision := new(bank).decide(application{Group: group, Score: score}); decision == "grant" {
				granted++
			}
		}
		if granted/scores != want {
			t.Errorf("group %s has the rate %v, want %v", group, granted/scores, want)
		}
	}
}
