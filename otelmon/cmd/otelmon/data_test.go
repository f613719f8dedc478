package main

import (
	"math"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

// The input flags of the public data sets.
var dataFlags = map[string][]string{
	"compas/compas.csv":              {"--symbol", "race", "--symbol", "two_year_recid", "--symbol", "score_text"},
	"otlp/hipstershop.otlp.jsonl.gz": {"--symbol", "version", "--symbol", "status"},
	"otlp/astronomy.otlp.jsonl.gz":   {"--symbol", "name", "--symbol", "status"},
	"event-logs/sepsis.csv.gz":       {"--key", "Case ID", "--time", "Complete Timestamp", "--symbol", "Activity"},
	"event-logs/fines.csv.gz":        {"--key", "case_id", "--time", "timestamp", "--symbol", "activity"},
	"hdfs/events.csv.gz":             {"--key", "block", "--time", "time", "--symbol", "event"},
	"streams/snoqualmie.txt":         {"--stream"},
	"streams/old-faithful.txt":       {"--stream"},
	"streams/onegin.txt":             {"--stream"},
}

const sepsisPath = `P(Activity=CRP Activity=Leucocytes | Activity="Admission NC")`

// dataCounts were made by a separate implementation.
var dataCounts = map[string][]struct{ term, want string }{
	"compas/compas.csv": {
		{`P([score_text=Medium score_text=High] | race="African-American" two_year_recid=0)`, "805/1795"},
		{`P([score_text=Medium score_text=High] | race=Caucasian two_year_recid=0)`, "349/1488"},
	},
	"otlp/hipstershop.otlp.jsonl.gz": {
		{`P(status=error | version=v350.10)`, "347/347"},
		{`P(status=error | version=v350.9)`, "0/116"},
		{`P(.* version=v350.9 | version=v350.10)`, "76/130"},
	},
	"otlp/astronomy.otlp.jsonl.gz": {{`P(.* status=error)`, "1254/13211"}},
	"event-logs/sepsis.csv.gz": {
		{sepsisPath, "295/1182"},
		{`P(.* Activity="Return ER" | Activity="Release A")`, "277/671"},
		{`P(Activity=CRP | Activity="Admission NC")`, "369/1182"},
		{`P(Activity=Leucocytes | Activity=CRP)`, "1445/3262"},
	},
	"event-logs/fines.csv.gz":  {{`P([^activity="Add penalty"]* activity=Payment | activity="Create Fine")`, "3500/10000"}},
	"hdfs/events.csv.gz":       {{`P(event=9 | event=11)`, "33680/34109"}},
	"streams/snoqualmie.txt":   {{`P(1 | 0)`, "123/309"}, {`P(1 | 1)`, "643/771"}},
	"streams/old-faithful.txt": {{`P(S | L L)`, "35/89"}, {`P(S | S L)`, "69/104"}},
	"streams/onegin.txt":       {{`P(V | V)`, "1107/8639"}, {`P(V | C)`, "7532/11360"}},
}

// dataArgs returns the flags that measure the known terms of a data set.
func dataArgs(name string) (args []string, want string) {
	var wants []string
	for _, c := range dataCounts[name] {
		args, wants = append(args, "-e", c.term), append(wants, c.want)
	}
	return append(args, dataFlags[name]...), strings.Join(wants, " ")
}

func TestPublicData(t *testing.T) {
	for name := range dataCounts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			args, want := dataArgs(name)
			expectCounts(t, want, append(args, testenv.Data(t, name))...)
		})
	}
}

func TestPublicDataAssumingMarkov(t *testing.T) {
	const name = "event-logs/sepsis.csv.gz"
	got := eval(t, append([]string{"--assume-markov", "-e", sepsisPath, testenv.Data(t, name)}, dataFlags[name]...)...)[0]
	const want = 369.0 / 1182 * 1445 / 3262
	if !(math.Abs(float64(got.Estimate)-want) <= 1e-9) || got.Lower > want || got.Upper < want || got.Upper > 295.0/1182 {
		t.Errorf("got %+v, want %v, and the direct measurement outside the interval", got, want)
	}
}

func TestPrintedSequencesGiveTheSameCounts(t *testing.T) {
	const name = "event-logs/sepsis.csv.gz"
	printed := succeed(t, append([]string{"symbols", testenv.Data(t, name)}, dataFlags[name]...)...).stdout
	if n := strings.Count(printed, "\n"); n != 1050 {
		t.Errorf("%d cases", n)
	}
	expectCounts(t, "295/1182", "-e", sepsisPath, file(t, "sepsis.txt", printed))
}

func TestOTLPExamples(t *testing.T) {
	for name, c := range map[string]struct{ flags, want string }{
		"trace":  {"--symbol name --symbol service.name --symbol my.span.attr", `"I'm a server span" service.name=my.service my.span.attr="some value"`},
		"logs":   {"--symbol int.attribute --symbol array.attribute", "int.attribute=10 array.attribute=many array.attribute=values"},
		"events": {"--symbol events", "browser.page_view"},
	} {
		got := succeed(t, append(strings.Fields("symbols "+c.flags), testenv.Data(t, "otlp/example-"+name+".json"))...)
		if got.stdout != c.want+"\n" || got.stderr != "" {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}
