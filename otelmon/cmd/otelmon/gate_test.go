package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestRequireHolds(t *testing.T) {
	// A holds, B is violated, and too little is known of C.
	a, b, c := strings.Repeat("k=A success\n", 500), strings.Repeat("k=B failure\n", 500), "k=C success\n"
	const each = "P(success | k=$g) >= 0.9"
	for _, test := range []struct {
		data   string
		exprs  []string
		status int
		said   string
	}{
		{a, []string{each}, exitOK, ""},
		{a + c, []string{each}, exitUndecided, "undecided: C: " + each + ": "},
		{a + b + c, []string{each}, exitViolated, "undecided: C: "},
		{a + c, []string{"P(success | k=A) >= 0.9", "P(success | k=$g)"}, exitOK, ""},
		{a + c, []string{"min(P(success | k=$g)) >= 0.9"}, exitUndecided, "the group C"},
		{"other\n", []string{each}, exitUndecided, "no trial has come yet"},
		{a + b, []string{"P(failur | k=B) <= 0.1"}, exitUndecided, ": failur has never been seen"},
		{a + b, []string{"P(failure | k=B) <= 5"}, exitUndecided, "try: P(failure | k=B) <= 0.05"},
		{a, []string{"P(success | k=A)"}, exitBad, "needs a monitor that compares"},
		{a, nil, exitBad, "give a monitor"},
		{a, []string{"P(success | k=A) >= 90%"}, exitBad, "try: P(success | k=A) >= 0.9"},
	} {
		args := []string{"eval", "--require-holds", file(t, "a.txt", test.data)}
		for _, expr := range test.exprs {
			args = append(args, "-e", expr)
		}
		got := otelmon("", args...)
		if got.status != test.status || !strings.Contains(got.stderr, test.said) || test.said == "" && got.stderr != "" {
			t.Errorf("%q: status %d, want %d with %q\n%s", test.exprs, got.status, test.status, test.said, got.stderr)
		}
	}
	succeed(t, "eval", "-e", each, file(t, "a.txt", a+c))
	if got := otelmon("", "eval", "--require-holds", "-e", each, file(t, "empty.txt", "")); got.status == exitOK {
		t.Error("an empty file passes")
	}
}

// requests returns traces of n requests for each route, of which every tenth of /pay fails.
func requests(n int, routes ...string) string {
	var lines strings.Builder
	for i := range n * len(routes) {
		route, code, attribute := routes[i%len(routes)], 0, "http.route"
		if route == "/pay" && i/len(routes)%10 == 0 {
			code = 2
		} else if route == "" {
			route, attribute = "/nowhere", "url.path"
		}
		fmt.Fprintf(&lines, `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]},"scopeSpans":[{"spans":[`+
			`{"traceId":"%016x%016[1]x","spanId":"%016[1]x","name":"GET","kind":2,"startTimeUnixNano":"%d","endTimeUnixNano":"%d","status":{"code":%d},`+
			`"attributes":[{"key":"http.request.method","value":{"stringValue":"GET"}},{"key":%q,"value":{"stringValue":%q}}]}]}]}]}`+"\n",
			uint64(i+1)*0x9e3779b97f4a7c15, 17e17+int64(i)*1e9, 17e17+int64(i)*1e9+2e7, code, attribute, route)
	}
	return lines.String()
}

func TestPoolKeepsTheGateShut(t *testing.T) {
	got := otelmon("", "eval", "--require-holds", "-e", "P(status=error | route=$g) <= 0.1", file(t, "a.jsonl", requests(300, "/cart", "")))
	if contains(t, got.stderr, "undecided: unknown: ", "name the groups"); got.status != exitUndecided {
		t.Errorf("status %d", got.status)
	}
}

func TestSpansWithoutARouteAreSaidToLackIt(t *testing.T) {
	traces := file(t, "a.jsonl", requests(300, ""))
	for _, expr := range []string{"P(status=error | route=$g) <= 0.01", "P(status=error | route=$g) <= 0.1", "max(P(status=error | route=$g)) <= 0.01"} {
		got := otelmon("", "eval", "--require-holds", "-e", expr, traces)
		if contains(t, got.stderr, "the spans lack http.route", "set http.route", "pool"); strings.Contains(got.stdout+got.stderr, "as much data") {
			t.Errorf("%s waits for data that cannot help: %s", expr, got.stdout)
		}
	}
	contains(t, succeed(t, "suggest", traces).stderr, "the spans lack http.route")
	// More data can show that a pool is violated.
	contains(t, succeed(t, "eval", "-e", "P(status=error | route=$g) >= 0.01", traces).stdout, "as much data")
	if got := succeed(t, "eval", file(t, "a.jsonl", requests(300, "/cart", ""))); got.stderr != "" {
		t.Errorf("requests that matched no route gave %s", got.stderr)
	}
}

func TestRefusedMonitorHasItsLine(t *testing.T) {
	const monitors = "symbols: [{read: result, spans: [charge], as: pay}],\n monitors: [\n {name: a, expr: P(pay=ok)},\n {name: b, expr: P(pay=eror)}]"
	for _, text := range []string{"{" + monitors + "}", "connectors: {otelmon: {" + monitors + "}}"} {
		got := otelmon("", "eval", "--config", file(t, "a.yaml", text), file(t, "a.jsonl", requests(1, "/")))
		contains(t, got.stderr, `a.yaml: line 4: monitor "b": `, "try: P(pay=error)")
	}
}

func TestTracesNeedNoRuleOrMonitor(t *testing.T) {
	traces := file(t, "a.jsonl", requests(300, "/cart", "/pay"))
	got := succeed(t, "eval", "--window", "7d", traces)
	contains(t, got.stdout, ": errors\n", ": latency\n",
		`The share of requests with route="/pay" that have status=error is about 10% (between `, "from 300 cases in the last 7 days).\n",
		`The 99th percentile of the duration of requests with route="/cart" is about 20 ms (at least `)
	if got.stderr != "" {
		t.Error(got.stderr)
	}
	contains(t, succeed(t, "eval", "--json", "-e", "P(GET)", traces).stdout, `"sentence":"The share of sequences that begin with GET is about 100% (`)
	contains(t, otelmon("", "eval", "--symbol", "name", traces).stderr, "give a monitor")
}
