package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func onlyResult(t *testing.T, args ...string) resultJSON {
	t.Helper()
	got := otelmon("", append([]string{"eval", "--json"}, args...)...)
	results := objects[resultJSON](t, got.stdout)
	if len(results) != 1 {
		t.Fatalf("%q: %s%s", args, got.stdout, got.stderr)
	}
	return results[0]
}

func TestIntervalsCoverWhatFilesLack(t *testing.T) {
	for truth, args := range map[float64][]string{
		0.020: {"testdata/sampling-threshold.jsonl", "--symbol", "status", "-e", "P(status=error) < 0.05"},
		1:     {"testdata/id-changes-at-login.csv", "--key", "anon", "--time", "time", "--symbol", "step", "-e", "P(.* step=buy | first step=search) > 0.5"},
	} {
		if got := onlyResult(t, args...); got.Verdict != "undecided" || float64(got.Lower) > truth || float64(got.Upper) < truth {
			t.Errorf("%q: %+v", args, got)
		}
	}
}

func TestLinks(t *testing.T) {
	args := []string{"testdata/span-links.jsonl", "-e", "P(.* process | publish) >= 0.9"}
	if got := onlyResult(t, args...); got.Verdict != "undecided" || !strings.Contains(got.Withheld, "--follow-links") {
		t.Errorf("got %+v", got)
	}
	if got := onlyResult(t, append(args, "--complete-sequences")...); got.Verdict != "violated" {
		t.Errorf("declared complete: %+v", got)
	}
	expectCounts(t, "12/12", append(args, "--follow-links")...)
	expectCounts(t, "12/12", append(args, "--config", file(t, "c.yaml", "sequences: {follow_links: true}"))...)
	expectCounts(t, "0/12", append(args, "--follow-links", "--idle", "1ms")...)
	contains(t, otelmon("", "eval", "--follow-links", "-e", "P(a)", file(t, "a.txt", "a")).stderr, "--follow-links is for traces")
}

func TestDecisionsWithoutAGroup(t *testing.T) {
	args := []string{
		"testdata/missing-group.csv", "--symbol", "group", "--symbol", "decision",
		"-e", "min(P(decision=grant | group=$g)) / max(P(decision=grant | group=$g)) >= 0.8",
	}
	got := onlyResult(t, args...)
	if contains(t, got.Withheld, "60 of 180 values of decision have no group", "--missing group"); got.Verdict != "undecided" {
		t.Errorf("got %+v", got)
	}
	if got := onlyResult(t, append(args, "--missing", "group")...); got.Verdict != "violated" || got.Worst[0] != "(missing)" {
		t.Errorf("as one group: %+v", got)
	}
	contains(t, otelmon("", append([]string{"eval", "--missing", "grup"}, args...)...).stderr, `"grup" names no column`)
}

func TestTableOfOneReplica(t *testing.T) {
	rows := []string{"user,step"}
	for i := range 9000 {
		if i%3 == 0 {
			rows = append(rows, fmt.Sprintf("%d,search", i))
		}
		if i/9%10 < 3 && i/3%3 == 0 {
			rows = append(rows, fmt.Sprintf("%d,buy", i))
		}
	}
	args := []string{file(t, "a.csv", strings.Join(rows, "\n")), "--key", "user", "--symbol", "step", "-e", "P(.* step=buy | first step=search) > 0.2"}
	contains(t, onlyResult(t, args...).Withheld, "spread over replicas", "--complete-sequences")
	if got := onlyResult(t, append(args, "--complete-sequences")...); got.Verdict != "violated" {
		t.Errorf("declared complete: %+v", got)
	}
}

func TestSamplerThatKeepsAllErrorsAndStatesNothing(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for errorsKept, withheld := range map[float64]bool{1: true, 0.1: false} {
		*rng = *rand.New(rand.NewPCG(1, 1)) // whatever the order of the cases
		var spans []string
		for i := range 5000 {
			low, code, kept := rng.Uint64(), 0, 0.1
			if i%50 == 0 {
				code, kept = 2, errorsKept
			}
			if float64(low)/(1<<64) < kept {
				spans = append(spans, fmt.Sprintf(`{"traceId":"%016x%016x","spanId":"0000000000000001","name":"a","status":{"code":%d}}`, rng.Uint64(), low, code))
			}
		}
		traces := file(t, "a.json", `{"resourceSpans":[{"scopeSpans":[{"spans":[`+strings.Join(spans, ",")+`]}]}]}`)
		got := onlyResult(t, traces, "--symbol", "status", "-e", "P(status=error) < 0.1")
		if strings.Contains(got.Withheld, "sampled unequally") != withheld || (got.Verdict == "holds") == withheld {
			t.Errorf("with %v of the errors: %+v", errorsKept, got)
		}
	}
}

// The sampler keeps all errors and slow traces, and one in 1,024 of the rest. One route is too quiet
// to have shown the last kind, and its own monitor knows of the sampler only from the other.
func TestQuietRouteUnderATailSampler(t *testing.T) {
	var lines []string
	spans := func(n int, route, threshold string, status int, random uint64) {
		for range n {
			i := uint64(len(lines) + 1)
			mixed := i * 0x9e3779b97f4a7c15
			lines = append(lines, fmt.Sprintf(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"%016x%016x","spanId":"0000000000000001",`+
				`"name":%q,"kind":2,"startTimeUnixNano":"%d","endTimeUnixNano":"%[4]d","traceState":"ot=th:%s","status":{"code":%d},`+
				`"attributes":[{"key":"http.route","value":{"stringValue":%[3]q}}]}]}]}]}`, mixed, mixed|random, route, 1750000000e9+i*1e6, threshold, status))
		}
	}
	spans(60, "home", "ffc", 0, 0xffc<<44)
	spans(600, "home", "0", 2, 0)
	spans(15, "quiet", "0", 2, 0)
	spans(15, "quiet", "0", 0, 0)
	got := onlyResult(t, file(t, "a.jsonl", strings.Join(lines, "\n")), "--symbol", "http.route", "--symbol", "status", "-e", "P(status=error | http.route=quiet) < 0.05")
	if got.Verdict != "undecided" {
		t.Errorf("got %+v", got)
	}
}
