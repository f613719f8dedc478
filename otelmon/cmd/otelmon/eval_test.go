package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func eval(tb testing.TB, args ...string) []resultJSON {
	tb.Helper()
	return objects[resultJSON](tb, succeed(tb, append([]string{"eval", "--json"}, args...)...).stdout)
}

// counts returns successes/trials of every term, with +n for n pending.
func counts(results []resultJSON) string {
	var list []string
	for _, r := range results {
		for _, term := range r.Terms {
			list = append(list, strings.TrimSuffix(fmt.Sprintf("%d/%d+%d", term.Successes, term.Trials, term.Pending), "+0"))
		}
	}
	return strings.Join(list, " ")
}

func expectCounts(t *testing.T, want string, args ...string) {
	t.Helper()
	if got := counts(eval(t, args...)); got != want {
		t.Errorf("%q: got %s, want %s", args, got, want)
	}
}

func TestVerdictsAndExitStatus(t *testing.T) {
	data := strings.Repeat("a b\na b\na b\na c\n", 100)
	for expr, want := range map[string]struct {
		verdict string
		status  int
	}{
		"P(b | a) >= 0.5":  {"holds", exitOK},
		"P(b | a) >= 0.75": {"undecided", exitOK},
		"P(b | a) >= 0.9":  {"violated", exitViolated},
	} {
		got := otelmon(data, "eval", "--json", "--format", "lines", "-e", "P(c | a)", "-e", expr, "-")
		results := objects[resultJSON](t, got.stdout)
		if got.status != want.status || got.stderr != "" || results[1].Verdict != want.verdict || results[1].Monitor != expr {
			t.Errorf("%s: %+v", expr, got)
		}
		if r := results[1]; r.Symbols != 800 || r.Estimate != 0.75 || !(0.6 < r.Lower && r.Lower < 0.75 && 0.75 < r.Upper && r.Upper < 0.9) {
			t.Errorf("%s: %+v", expr, r)
		}
		if _, has := objects[map[string]any](t, got.stdout)[0]["verdict"]; has {
			t.Errorf("a monitor that does not compare has a verdict")
		}
		table := otelmon(data, "eval", "--format", "lines", "-e", expr, "-")
		contains(t, strings.Join(strings.Fields(table.stdout), " "), "800 0.7500 ", want.verdict+" "+expr, "300 400 0 0 P(b | a)", "95% anytime")
	}
}

func TestOnlyTheLastVerdictSetsTheStatus(t *testing.T) {
	data := file(t, "a.txt", strings.Repeat("a c\n", 100)+strings.Repeat("a b\n", 900))
	results := eval(t, "--every", "200", "-e", "P(b | a) >= 0.5", data)
	if first, last := results[0], results[len(results)-1]; first.Verdict != "violated" || last.Verdict != "holds" {
		t.Errorf("first %+v, last %+v", first, last)
	}
}

func TestMissingNumbersAreNull(t *testing.T) {
	got := succeed(t, "eval", "--json", "-e", "P(b | a) / P(b | z)", file(t, "a.txt", "a b\n"))
	contains(t, got.stdout, `"estimate":null`, `"lower":0,`, `"upper":null`)
}

func TestEvery(t *testing.T) {
	results := eval(t, "--every", "2", "-e", "P(.* c | a)", "-e", "P(b | a)", file(t, "a.txt", "a b c\na b\n"))
	var symbols []int64
	for _, r := range results {
		symbols = append(symbols, r.Symbols)
	}
	if diff := cmp.Diff([]int64{2, 2, 4, 4, 5, 5}, symbols); diff != "" {
		t.Error(diff)
	}
	if got, want := counts(results), "0/0+1 1/1 1/1+1 1/1+1 1/2 2/2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCutsOfAStream(t *testing.T) {
	data := file(t, "a.txt", "a b c a\na c a\n")
	expectCounts(t, "1/2 2/2+2", "--stream", "-e", "P(b | a)", "-e", "P(.{0,5} c | a)", data)
	expectCounts(t, "1/4 2/4", "-e", "P(b | a)", "-e", "P(.* c | a)", data)
}

func TestFlagsReachTheInterval(t *testing.T) {
	data := file(t, "a.txt", strings.Repeat("a b\na c\n", 200))
	widths := map[float64]string{}
	for _, flags := range []string{"", "--confidence=0.5", "--method=hoeffding", "--method=bayes", "--method=credible"} {
		r := eval(t, append(strings.Fields(flags), "-e", "P(b | a)", data)...)[0]
		if other, same := widths[float64(r.Upper-r.Lower)]; same {
			t.Errorf("%q gives the same interval as %q", flags, other)
		}
		widths[float64(r.Upper-r.Lower)] = flags
	}
}

func TestTimes(t *testing.T) {
	data := file(t, "a.csv", `id,at,step
1,01/02/2024 10:00,order
2,01/02/2024 11:00,order
2,01/02/2024 11:30,pay
1,02/02/2024 09:00,pay
3,02/03/2024 09:00,order
`)
	args := []string{"--key", "id", "--time", "at", "--symbol", "step", data, "-e", "P(.* step=pay within 24h | step=order)"}
	// The last order is not due when the file ends.
	expectCounts(t, "2/2+1", append(args, "--time-format", "dmy")...)
	expectCounts(t, "1/2+1", append(args, "--time-format", "mdy")...)
	expectCounts(t, "1/2+1", append(args, "--time-format", "dmy", "--idle", "1h")...)
	expectCounts(t, "0/0+1", append(args, "--time-format", "dmy", "--window", "2d")...)
}

func TestAccentsInExpressionsAndFilesMeet(t *testing.T) {
	expectCounts(t, "2/2", "-e", "P(\"cafe\u0301\")", file(t, "a.txt", "café\ncafe\u0301\n"))
}

func TestWrongExpressionShows(t *testing.T) {
	got := succeed(t, "eval", "-e", "P(chekout | search)", file(t, "a.txt", strings.Repeat("search checkout\n", 500)))
	contains(t, got.stderr, "warning: P(chekout | search): ", "checkout")
}

func TestForgottenKeyShows(t *testing.T) {
	data := file(t, "a.csv", "id,step\n1,search\n1,buy\n")
	contains(t, succeed(t, "eval", "--symbol", "step", "-e", "P(step=buy | step=search)", data).stderr, "group rows with --key")
	if got := succeed(t, "eval", "--symbol", "step", "-e", "P(step=buy)", data); got.stderr != "" {
		t.Errorf("a share of rows got %q", got.stderr)
	}
}

const orders = `{"resourceSpans":[{"resource":{"attributes":[{"key":"zone","value":{"stringValue":"eu"}}]},"scopeSpans":[{"spans":[
{"traceId":"00000000000000000000000000000001","spanId":"0000000000000003","parentSpanId":"0000000000000001","name":"ship","startTimeUnixNano":"30"},
{"traceId":"00000000000000000000000000000001","spanId":"0000000000000002","parentSpanId":"0000000000000001","name":"pay","startTimeUnixNano":"20",
 "status":{"code":2},"events":[{"name":"declined"}]},
{"traceId":"00000000000000000000000000000001","spanId":"0000000000000001","name":"POST /order","startTimeUnixNano":"10","endTimeUnixNano":"2000000000"},
{"traceId":"00000000000000000000000000000002","spanId":"0000000000000001","name":"pay","attributes":[{"key":"zone","value":{"stringValue":"us"}}]}
]}]}]}`

func TestSymbolsOfSpans(t *testing.T) {
	data := file(t, "a.json", orders)
	for flags, want := range map[string]string{
		"":                              "\"POST /order\" pay ship\npay\n",
		"--symbol status --symbol name": "status=ok \"POST /order\" status=error pay status=ok ship\nstatus=ok pay\n",
		"--symbol result":               "\"POST /order\"=ok pay=error ship=ok\npay=ok\n",
		"--symbol events":               "declined\n\n",
		"--symbol zone":                 "zone=eu\nzone=us\n",
	} {
		if got := succeed(t, append([]string{"symbols", data}, strings.Fields(flags)...)...); got.stdout != want || got.stderr != "" {
			t.Errorf("%s: got %+v, want %q", flags, got, want)
		}
	}
	got := succeed(t, "eval", "--symbol", "status", "-e", "P(.* status=ok | status=error)", data)
	contains(t, got.stderr, "spans of several names")
	contains(t, succeed(t, "symbols", "--symbol", "zon", data).stderr, `has the attribute "zon"`)
}

func TestConfig(t *testing.T) {
	config := file(t, "c.yaml", `
symbols:
  - {read: request, buckets: [1s]}
  - {read: result, spans: [pay]}
monitors:
  - {name: slow, expr: P(.* duration=over-1s)}
`)
	data := file(t, "a.json", orders)
	const want = "route=\"POST /order\" status=ok duration=over-1s pay=error\nroute=pay status=ok duration=upto-1s pay=ok\n"
	if got := succeed(t, "symbols", "--config", config, data).stdout; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	results := eval(t, "--config", config, "-e", "P(pay=error | duration=over-1s)", data)
	if results[0].Monitor != "slow" || counts(results) != "1/2 1/1" {
		t.Errorf("%+v", results)
	}

	config = file(t, "c.yaml", "symbols: [{attribute: ms, buckets: [100]}]\nsequences: {stream: true}")
	expectCounts(t, "1/2", "--config", config, "-e", "P(ms=over-100 | ms=over-100)", file(t, "a.csv", "ms\n200\n300\n5\n400\n"))
}

func TestOverflowIsReported(t *testing.T) {
	got := succeed(t, "symbols", "--config", file(t, "c.yaml", "limits: {values_per_key: 2}"), file(t, "a.txt", "a b c d c\n"))
	contains(t, got.stdout, `a b "(overflow)" "(overflow)" "(overflow)"`)
	contains(t, got.stderr, "too many or too long for the alphabet (3)")
}
