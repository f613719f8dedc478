package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// visit is a row of a table, or a trace of one span.
type visit struct {
	minute     int
	user, cart string
	step       string
}

// asFiles returns the arguments that read the same visits as a table, a log and traces.
func asFiles(t *testing.T, visits []visit) [][]string {
	table, log, traces := []string{"at,user,cart,step"}, []string{}, []string{}
	for i, v := range visits {
		at := 1750000000 + 60*v.minute
		table = append(table, fmt.Sprintf("%d,%s,%s,%s", at, v.user, v.cart, v.step))
		fields := fmt.Sprintf(`"user":%q,"cart":%q,"step":%q`, v.user, v.cart, v.step)
		log = append(log, fmt.Sprintf(`{"ts":%d,%s}`, at, fields))
		traces = append(traces, fmt.Sprintf(`{"traceId":"%x","id":"1","name":"a","timestamp":%d000000,"tags":{%s}}`, i+1, at, fields))
	}
	return [][]string{
		{file(t, "a.csv", strings.Join(table, "\n")), "--time", "at"},
		{file(t, "a.log", strings.Join(log, "\n"))},
		{file(t, "a.json", strings.Join(traces, "\n"))},
	}
}

func TestIdleTimeOfAKey(t *testing.T) {
	for _, in := range asFiles(t, []visit{{0, "ann", "", "view"}, {40, "ann", "", "buy"}}) {
		args := append(in, "--symbol", "step", "-e", "P(.* step=buy | step=view)") //nolint:gocritic // in is not used again
		expectCounts(t, "1/1", append(args, "--key", "user")...)
		expectCounts(t, "0/1", append(args, "--config", file(t, "c.yaml", "sequences: {key: user}"))...)
		expectCounts(t, "1/1", append(args, "--config", file(t, "c.yaml", "sequences: {key: user}"), "--idle", "1h")...)
		expectCounts(t, "0/1", append(args, "--config", file(t, "c.yaml", "sequences: {key: cart, idle: 5m}"), "--key", "user")...)
	}
	expectCounts(t, "1/1", "--config", file(t, "c.yaml", "sequences: {key: user}"), "--symbol", "step", "-e", "P(.* step=buy | step=view)",
		file(t, "untimed.csv", "user,step\nann,view\nann,buy\n"))
}

func TestEachMonitorHasItsOwnKey(t *testing.T) {
	config := file(t, "c.yaml", `
symbols: [attribute: step]
monitors:
  - {name: rows, expr: P(step=buy)}
  - {name: users, expr: P(.* step=buy | first step=view), key: user}
  - {name: carts, expr: P(.* step=buy | first step=view), key: cart, idle: 2h}
`)
	for _, in := range asFiles(t, []visit{{0, "ann", "1", "view"}, {1, "bob", "1", "view"}, {2, "ann", "2", "buy"}, {60, "bob", "1", "buy"}}) {
		expectCounts(t, "2/4 1/2 1/1", append(in, "--config", config)...)
	}
}

func TestRequestsWithoutTheKeyCount(t *testing.T) {
	var visits []visit
	for i := range 100 {
		user := fmt.Sprint("u", i)
		visits = append(visits, visit{i, user, "", "view"}, visit{i, "", "", "buy"})
	}
	for _, in := range asFiles(t, visits) {
		got := succeed(t, append([]string{"eval", "--json", "--key", "user", "--symbol", "step", "-e", "P(step=buy)", "-e", "P(.* step=buy | first step=view) > 0.5"}, in...)...)
		results := objects[resultJSON](t, got.stdout)
		if counts(results[:1]) != "100/200" || results[1].Verdict != "undecided" || results[1].Upper < 1 {
			t.Errorf("%q: %s", in, got.stdout)
		}
		contains(t, got.stderr, "has no key, and joins no sequence (and 99 more)")
	}
}

func TestOrderOfFeedingChangesNoResult(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	var visits []visit
	for _, minute := range rng.Perm(2000) {
		visits = append(visits, visit{minute, fmt.Sprint(rng.IntN(300)), "", []string{"view", "add", "buy"}[rng.IntN(3)]})
	}
	var first string
	for _, in := range asFiles(t, visits) {
		for _, idle := range [][]string{nil, {"--idle", "100d"}} { // key by key, and by time
			results := eval(t, append(append(idle, in...), "--key", "user", "--complete-sequences", "--symbol", "step", "-e", "P(step=buy | step=add)", "-e", "P(.* step=buy | first step=view)")...)
			got := fmt.Sprintf("%s %.6f %.6f", counts(results), results[0].Lower, results[1].Upper)
			if first == "" {
				first = got
			} else if got != first {
				t.Errorf("%q %q: got %s, and before %s", in, idle, got, first)
			}
		}
	}
}

func TestRecentJudgesAsAServiceWould(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	start := time.Date(2025, 6, 1, 0, 0, 0, 0, time.UTC)
	var text strings.Builder
	text.WriteString("at,status\n")
	const healthy, broken = 30 * 1440, 300 // minutes
	for minute := range healthy + broken {
		failed := rng.Float64() < 0.01 || minute >= healthy && rng.Float64() < 0.5
		fmt.Fprintf(&text, "%d,%s\n", start.Unix()+60*int64(minute), either(failed, "error", "ok"))
	}
	args := []string{"eval", "--time", "at", "--symbol", "status", "-e", "P(status=error) < 0.05", file(t, "a.csv", text.String())}
	if r := eval(t, args[1:]...)[0]; r.Verdict != "holds" || r.Recent || !r.Since.IsZero() {
		t.Errorf("over all time: %+v", r)
	}
	got := otelmon("", append(args, "--recent", "--json", "--every", "14400")...)
	results := objects[resultJSON](t, got.stdout)
	last := results[len(results)-1]
	if change := start.Add(healthy * time.Minute); got.status != exitViolated || results[1].Verdict != "holds" || last.Since.Sub(change).Abs() > 3*time.Hour {
		t.Errorf("status %d, results %+v", got.status, results)
	}
	contains(t, otelmon("", append(args, "--recent")...).stdout, "violated", "since "+last.Since.Format(time.RFC3339))
}

func TestRecentLeavesTheLastVisitsOpen(t *testing.T) {
	for _, in := range asFiles(t, []visit{{0, "ann", "", "view"}, {50, "bob", "", "view"}, {51, "eve", "", "view"}, {52, "eve", "", "buy"}}) {
		args := append(in, "--key", "user", "--symbol", "step", "-e", "P(.* step=buy | first step=view)", "--recent") //nolint:gocritic // in is not used again
		expectCounts(t, "1/2+1", append(args, "--idle", "30m")...)
		contains(t, otelmon("", append([]string{"eval"}, args...)...).stderr, "needs --idle")
	}
}
