package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatTheTelemetrySays(t *testing.T) {
	for _, c := range []struct {
		file, flags, expr, counts string
		truth                     float64
	}{
		{"span-kind", "--symbol span.kind --symbol status", "P(status=error | span.kind=client)", "12/12", 1},
		{"log-severity", "--symbol log.severity", "P(log.severity=error)", "2/4", 0.5},
		{"log-severity", "--symbol service.name", "P(service.name=shop)", "4/4", 1},
		{"log-severity", "--symbol service.name --symbol log.severity", "P(log.severity=error | service.name=shop)", "2/4", 0.5},
		{"key-on-resource", "--symbol name --symbol events --key session.id", "P(.* checkout | first search)", "12/12", 1},
		{"shared-span-id", "--symbol status", "P(.* status=error)", "12/12", 1},
		{"dropped-events", "--symbol events", "P(.* done | start)", "30/30", 1},
		{"missing-root", "--symbol status", "P(.* status=error)", "0/100", 0.2},
		{"missing-root", "--symbol name --symbol status", "P(status=error | cart)", "0/80", 0.2},
		{"clock-skew", "", "P(.* stock within 1s | order)", "12/12", 1},
		// The call took 50 ms, and the callee ran at some time in those.
		{"clock-skew", "", "P(.* stock within 5ms | order)", "0/12", 0},
		{"clock-skew", "", "P(.* stock within 30ms | order)", "0/0", 1},
		// Half the jobs take 5 s, and how long the others waited is not known.
		{"slow-worker", "--symbol name --symbol events", "P(.* done within 1s | enqueue)", "0/12", 0.5},
		{"slow-worker", "--symbol name --symbol events", "P(.* done within 1s | work)", "12/24", 0.5},
		{"slow-worker", "--symbol name --symbol events", "P(.* done within 1h | enqueue)", "24/24", 1},
	} {
		results := eval(t, append(strings.Fields(c.flags), "-e", c.expr, filepath.Join("testdata", c.file+".jsonl"))...)
		if r := results[0]; counts(results) != c.counts || float64(r.Lower) > c.truth || float64(r.Upper) < c.truth {
			t.Errorf("%s in %s: got %s in [%v, %v], want %s around %v", c.expr, c.file, counts(results), r.Lower, r.Upper, c.counts, c.truth)
		}
	}
}

func TestTrialsLostToAClockSaySo(t *testing.T) {
	got := succeed(t, "eval", "--symbol", "name", "--symbol", "events", "-e", "P(.* done within 1s | enqueue)", "testdata/slow-worker.jsonl")
	contains(t, got.stdout+got.stderr, "synchronise the hosts' clocks")
}
