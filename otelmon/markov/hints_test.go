package markov_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// shopWarnings returns those of a monitor over visits whose steps are 20 ms apart.
func shopWarnings(t *testing.T, config markov.Config, expr string) []string {
	t.Helper()
	m, err := markov.NewMonitor(config, markov.Spec{Expr: expr})
	if err != nil {
		t.Fatal(err)
	}
	at := time.Now()
	for i := range 301 {
		visit := []string{"route=/shop status=ok search view cart checkout", "route=/shop status=error search view", "route=/help status=ok"}[i%3]
		if i == 300 {
			visit = strings.Repeat("view back ", 150)
		}
		s := m.Begin()
		for word := range strings.FieldsSeq(visit) {
			at = at.Add(20 * time.Millisecond)
			s.ObserveAt(at, word)
		}
		s.End()
	}
	return m.ResultsAt(at)[0].Warnings
}

func TestMistakesThatShowInTheDataGetTheirCorrection(t *testing.T) {
	for expr, want := range map[string]string{
		`P(checkout | search) >= 0.2`:            `P(.* checkout | search) >= 0.2`,
		`P(view | search) - P( checkout|search)`: `P(view | search) - P( .* checkout|search)`,
		`P(checkout END)`:                        `P(.* checkout END)`,
		`P(search | route=$r)`:                   `P(.* search | route=$r)`,
		`P(cart | view)`:                         `P(cart | first view)`,
		`P(.* chekout | search) / P(.* chekout)`: `P(.* checkout | search) / P(.* checkout)`,
		`P(error | route="/shop")`:               `P(status=error | route="/shop")`,
		`P(status=error | route="GET /shop")`:    `P(status=error | route="/shop")`,
		`P(view given search) > 0.5`:             `P(view | search) > 0.5`,
		`P(view | search) >= 99.9`:               `P(view | search) >= 0.999`,
		`max(P(status=error | route=$g)) < 5`:    `max(P(status=error | route=$g)) < 0.05`,
		`Q(0.5, time until view | search) < 300`: `Q(0.5, time until view | search) < 300ms`,
		`P(search | checkout)`:                   ``, // it comes earlier, which .* does not mend
		`P(.* refund | checkout)`:                ``,
	} {
		warnings, got := shopWarnings(t, markov.Config{}, expr), ""
		for _, w := range warnings {
			if _, fix := syntax.CutFix(w); got == "" {
				got = fix
			}
		}
		if got != want || len(warnings) == 0 {
			t.Errorf("%s: got %q, want %s", expr, warnings, want)
		} else if want != "" {
			if left := shopWarnings(t, markov.Config{}, want); len(left) > 0 {
				t.Errorf("%s: %q", want, left)
			}
		}
	}
}

func TestHintForAStreamCanFail(t *testing.T) {
	const want = `P(.{0,10} checkout | search)`
	got := shopWarnings(t, markov.Config{Stream: true}, `P(checkout | search)`)
	if len(got) == 0 || !strings.HasSuffix(got[0], want) {
		t.Errorf("got %q", got)
	}
	shopWarnings(t, markov.Config{Stream: true}, want)
}

func TestRightExpressionsGetNoHint(t *testing.T) {
	for _, expr := range []string{
		`P(view | search) <= 1`, `100 * P(status=error | route=$g) < 5`, `P(.* checkout | first search) / P(.* cart) < 2`,
		`Q(0.5, time until view | search) < 300s`, `Q(0.5, time until view | search) < 60`, `E(count(view) cap 1000) < 300`,
	} {
		if warnings := shopWarnings(t, markov.Config{}, expr); len(warnings) > 0 {
			t.Errorf("%s: %q", expr, warnings)
		}
	}
}

func TestOneSlowGroupShowsThatSecondsAreMeant(t *testing.T) {
	m, err := markov.NewMonitor(markov.Config{}, markov.Spec{Expr: "Q(0.5, time | job=$g) < 300"})
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	for job, took := range map[string]time.Duration{"job=ping": time.Millisecond, "job=export": time.Minute} {
		s := m.Begin()
		s.ObserveAt(now, job)
		s.ObserveAt(now.Add(took), "done")
		s.End()
	}
	if results := m.Results(); len(results) != 2 || len(results[0].Warnings)+len(results[1].Warnings) > 0 {
		t.Errorf("got %+v", results)
	}
}

func TestKeysThatNoRuleGivesGetTheirCorrection(t *testing.T) {
	for expr, want := range map[string]string{
		`P(error | "/cart")`:                 `P(status=error | route="/cart")`,
		`P(Status=error | http.route=$g)`:    `P(status=error | route=$g)`,
		`P(status=error given route=a)`:      `P(status=error | route=a)`,
		`P(staus=error | route=a AND pay=b)`: `P(status=error | route=a AND pay=b)`,
		`P(colour=red)`:                      ``,
	} {
		err := count.Check(count.Config{Keys: []string{"route", "status", "pay"}}, markov.Spec{Expr: expr})
		if fault, ok := errors.AsType[*syntax.Error](err); !ok || fault.Fix != want {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}
