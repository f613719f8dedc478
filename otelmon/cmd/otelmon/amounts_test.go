package main

import (
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

type amountResult struct {
	Group                  string
	Estimate, Lower, Upper *float64
	Terms                  []struct {
		Trials, Successes, Lost int
		Value, Cut, Uncut       float64
	}
}

func TestNumbersInATable(t *testing.T) {
	table := file(t, "t.csv", "user;step;paid\na;search;\nb;search;\na;buy;1.000,5\na;buy;2,5\nc;search;\nc;buy;-3\nd;search;0,001\n")
	out := succeed(t, "eval", "--json", "--key", "user", "--symbol", "step", "--number", "paid", "-e", "E(sum(paid) cap 300 | first step=search)", table)
	if got := objects[amountResult](t, out.stdout)[0].Terms[0]; got.Trials != 3 || got.Lost != 1 || math.Abs(got.Value-300.001/3) > 1e-9 || got.Cut != 1.0/3 {
		t.Errorf("got %+v", got)
	}
	contains(t, out.stderr, `t.csv:7: column "paid" has "-3"`)

	out = succeed(t, "eval", "--number", "paid", "-e", "E(sum(paid) cap 300)", table)
	contains(t, out.stdout, "the cap cut 17% of the amounts")
	contains(t, out.stderr, `t.csv:2: column "paid" is empty, which counts as 0 (and 2 more)`)
	contains(t, otelmon("", "eval", "--symbol", "step", "-e", "E(sum(paid))", table).stderr, "no rule gives the number paid", "--number")
	contains(t, otelmon("", "eval", "--symbol", "step", "-e", "E(time)", table).stderr, "need times")
	contains(t, otelmon("", "eval", "--method", "bayes", "--number", "paid", "-e", "E(sum(paid))", table).stderr, "the bayes method is for probabilities")
}

func TestAColumnMayNotMixBareNumbersAndDurations(t *testing.T) {
	eval := []string{"eval", "--json", "--number", "ms", "-e", "E(sum(ms) cap 10)"}
	for cells, want := range map[string]string{
		"a,4\na,900ms\n":     `t.csv:3: the cell "900ms" of column "ms" has a unit, but "4" on line 2 has no unit`,
		"a,0\na,1m\na,2.5\n": `t.csv:4: the cell "2.5" of column "ms" has no unit, but "1m" on line 3 has a unit`,
	} {
		contains(t, otelmon("", append(eval, file(t, "t.csv", "g,ms\n"+cells))...).stderr, want)
	}
	out := succeed(t, append(eval, file(t, "t.csv", "g,ms\na,0\na,500ms\na,1s\n"))...)
	if got := objects[amountResult](t, out.stdout)[0].Terms[0]; got.Value != 0.5 {
		t.Errorf("got %+v", got)
	}
}

func TestMinOverTwoAttributes(t *testing.T) {
	table := file(t, "t.csv", "sex,age,decision\nf,old,deny\nf,young,grant\nm,old,grant\nm,young,grant\n")
	out := succeed(t, "eval", "--symbol", "sex", "--symbol", "age", "--symbol", "decision", "-e", "min(P(decision=grant | sex=$g age=$h))", table)
	contains(t, out.stdout, "0.0000", "sex=f age=old")
}

func unzipped(t *testing.T, path string) io.Reader {
	t.Helper()
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	r, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// checkAmounts compares the results of a mean and a 0.95 quantile, which has the cap as its
// goal, with what sorting and adding the amounts gives.
func checkAmounts(t *testing.T, mean, quantile amountResult, xs []float64, limit float64) {
	t.Helper()
	slices.Sort(xs)
	n, within, cut, uncut := float64(len(xs)), 0, 0.0, 0.0
	for _, x := range xs {
		if cut, uncut = cut+min(x, limit)/n, uncut+x/n; x <= limit {
			within++
		}
	}
	if e := mean.Terms[0]; e.Trials != len(xs) || e.Successes != within || math.Abs(*mean.Estimate/cut-1) > 1e-9 || math.Abs(e.Uncut/uncut-1) > 1e-9 || *mean.Lower > cut || *mean.Upper < cut {
		t.Errorf("%s: got the mean %+v, want %v and uncut %v, with %d of %d within the cap", mean.Group, e, cut, uncut, within, len(xs))
	}
	want := xs[(95*len(xs)+99)/100-1]
	if q := quantile.Terms[0]; q.Successes != within || math.Abs(*quantile.Estimate/want-1) > 0.022 || *quantile.Lower > want || quantile.Upper != nil && *quantile.Upper < want {
		t.Errorf("%s: got the quantile %+v from %v, want %v", quantile.Group, q, *quantile.Lower, want)
	}
}

func TestRealSpanDurationsByOperation(t *testing.T) {
	path := testenv.Data(t, "boutique/normal.csv.gz")
	rows, err := csv.NewReader(unzipped(t, path)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	durations := map[string][]float64{}
	for _, row := range rows[1:] {
		x, _ := strconv.ParseFloat(row[7], 64)
		durations[row[4]] = append(durations[row[4]], x)
	}
	results := objects[amountResult](t, otelmon("", "eval", "--json", "--symbol", "OperationName", "--number", "Duration",
		"-e", "E(sum(Duration) cap 200000 | OperationName=$g)", "-e", "Q(0.95, sum(Duration) | OperationName=$g) <= 200000", path).stdout)
	if len(results) != 2*len(durations) {
		t.Fatalf("got %d results for %d operations", len(results), len(durations))
	}
	for i, mean := range results[:len(durations)] {
		checkAmounts(t, mean, results[len(durations)+i], durations[mean.Group], 200000)
	}
}

func TestRealDurationsOfTraces(t *testing.T) {
	path := testenv.Data(t, "faults/normal-test.otlp.jsonl.gz")
	var durations []float64
	for lines := json.NewDecoder(unzipped(t, path)); lines.More(); {
		var trace struct {
			ResourceSpans []struct {
				ScopeSpans []struct {
					Spans []struct {
						Start int64 `json:"startTimeUnixNano,string"`
						End   int64 `json:"endTimeUnixNano,string"`
					}
				}
			}
		}
		if err := lines.Decode(&trace); err != nil {
			t.Fatal(err)
		}
		var sum int64
		for _, resource := range trace.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				for _, span := range scope.Spans {
					sum += span.End - span.Start
				}
			}
		}
		durations = append(durations, float64(sum)/1e9)
	}
	const limit = 2
	config := file(t, "c.yaml", "symbols: [{read: duration}]\n")
	results := objects[amountResult](t, otelmon("", "eval", "--json", "--config", config,
		"-e", fmt.Sprintf("E(sum(duration) cap %vs)", limit), "-e", fmt.Sprintf("Q(0.95, sum(duration)) <= %vs", limit), path).stdout)
	checkAmounts(t, results[0], results[1], durations, limit)
}
