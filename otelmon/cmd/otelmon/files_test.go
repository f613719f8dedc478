package main

import (
	"os"
	"strings"
	"testing"
)

func TestFilesAsPeopleHaveThem(t *testing.T) {
	t.Chdir("testdata")
	for args, want := range map[string]string{
		"jaeger.json zipkin.json tempo.json stdouttrace.json":                "order charge\norder charge\norder charge\norder charge\n",
		"json-log.jsonl --key user --symbol msg":                             "msg=search msg=buy\nmsg=search\n",
		"json-log.jsonl --key user --symbol msg --idle 1s":                   "msg=search\nmsg=buy\nmsg=search\n",
		"access.log --symbol status":                                         "status=200\nstatus=200\nstatus=500\nstatus=200\n",
		"date-and-time.csv --key user --symbol step --time date --time time": "step=search step=buy\n",
		"windows-1252.csv --symbol ort --encoding windows-1252":              "ort=Köln\nort=Bonn\n",
		"twin-columns.csv --symbol score":                                    "score=1\nscore=2\n",
	} {
		if got := succeed(t, strings.Fields("symbols "+args)...); got.stdout != want || got.stderr != "" {
			t.Errorf("%s: got %+v, want %q", args, got, want)
		}
	}
	expectCounts(t, "3/4", "decimal-comma.csv", "--config", "decimal-comma.yaml", "-e", "P(betrag=over-10)")
	expectCounts(t, "300/1000 900/1000", "count-column.csv", "--symbol", "group", "--symbol", "decision", "--count", "count",
		"-e", "P(decision=grant | group=B) / P(decision=grant | group=A)")
	expectCounts(t, "12/12", "newest-first.csv", "--key", "user", "--time", "time", "--symbol", "step", "-e", "P(.* step=search | first step=land)")
	expectCounts(t, "63/69+51", "not-yet-due.csv", "--key", "loan", "--time", "time", "--symbol", "event", "-e", "P(.* event=repaid within 30d | first event=granted)")
	expectCounts(t, "3000000000000/4000000000000", file(t, "a.csv", "x,n\na,3e12\nb,1e12\n"), "--symbol", "x", "--count", "n", "-e", "P(x=a)")
	for args, want := range map[string]string{
		"windows-1252.csv --symbol ort":                     "--encoding",
		"count-column.csv --symbol group --symbol decision": "--count",
		"access.log json-log.jsonl --symbol status":         "one format at a time",
	} {
		if got := otelmon("", strings.Fields("eval -e P(END) "+args)...); got.status != exitBad || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: got %+v, want %q", args, got, want)
		}
	}
}

func TestAPipeIsKnownByItsContent(t *testing.T) {
	text, err := os.ReadFile("testdata/zipkin.json")
	if err != nil {
		t.Fatal(err)
	}
	if got := otelmon(string(text), "symbols", "-", "testdata/jaeger.json"); got.stdout != "order charge\norder charge\n" {
		t.Errorf("got %+v", got)
	}
}
