package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon/internal/config"
)

type verdictLine struct{ Monitor, Verdict string }

// judged returns the monitors of a configuration by their verdicts on some files.
func judged(t *testing.T, yaml string, args ...string) map[string][]string {
	t.Helper()
	got := otelmon("", append([]string{"eval", "--json", "--config", file(t, "monitors.yaml", yaml)}, args...)...)
	if got.status == exitBad {
		t.Fatalf("%s\n%s", got.stderr, yaml)
	}
	by := map[string][]string{}
	for _, r := range objects[verdictLine](t, got.stdout) {
		by[r.Verdict] = append(by[r.Verdict], r.Monitor)
	}
	return by
}

func TestSuggestedYAMLHoldsOnItsOwnData(t *testing.T) {
	var table, text, stream strings.Builder
	table.WriteString("who,at,the page,cost\n")
	for i := range 1000 {
		steps := []string{"it's #1: \"home\"", "cart\x1b", "done"}[:1+2*min(1, i%3)]
		for j, step := range steps {
			fmt.Fprintf(&table, "v%d,%d,\"%s\",%d\n", i, 1700000000+i+10*j, strings.ReplaceAll(step, `"`, `""`), i%50)
		}
		text.WriteString([]string{"a b c\n", "a d\n"}[i%2])
		stream.WriteString([]string{"a b ", "a b c ", "c "}[i*i%7%3])
	}
	for _, c := range []struct {
		file         string
		flags, again []string
		want         string
	}{
		{file(t, "a.csv", table.String()), []string{"--key", "who", "--symbol", "the page", "--number", "cost"}, []string{"--time", "at"}, "eval needs the same --time"},
		{file(t, "a.txt", text.String()), nil, nil, "P(.* c | first b) >="},
		{file(t, "b.txt", stream.String()), []string{"--stream"}, nil, "P(b | a) >="},
	} {
		args := slices.Concat(c.flags, c.again, []string{c.file})
		yaml, plain := succeed(t, append([]string{"suggest", "--yaml"}, args...)...).stdout, succeed(t, append([]string{"suggest"}, args...)...).stdout
		contains(t, yaml, c.want)
		n := len(objects[verdictLine](t, succeed(t, append([]string{"suggest", "--json"}, args...)...).stdout))
		if by := judged(t, yaml, append(c.again, c.file)...); len(by["holds"]) != n || len(by) != 1 || strings.Contains(yaml+plain, "\x1b") {
			t.Errorf("of %d suggestions: %v\n%s", n, by, yaml)
		}
		// With those declared, none is suggested again.
		more := succeed(t, slices.Concat([]string{"suggest", "--json", "--config", file(t, "m.yaml", yaml)}, c.again, []string{c.file})...).stdout
		for _, s := range objects[struct{ Expr string }](t, more) {
			if strings.Contains(plain, s.Expr) {
				t.Errorf("%s is suggested again", s.Expr)
			}
		}
	}
	contains(t, succeed(t, "suggest", file(t, "few.txt", "a b\n")).stderr, "support no new monitor")
}

func TestSuggestKeepsTheRulesOfAConfiguration(t *testing.T) {
	given := "symbols:\n- {attribute: page, map: {noise: '', 'no': 'false'}, as: p}\n- {attribute: size, buckets: [0, 10], other: ''}\nsequences: {key: who, idle: 7d}\n"
	table := "who,at,page,size\n"
	for i := range 300 {
		table += fmt.Sprintf("v%d,1700000000,a,1\nv%[1]d,1700000001,noise,1\nv%[1]d,1700000002,b,1\n", i)
	}
	got, err := config.Read(strings.NewReader(succeed(t, "suggest", "--yaml", "--time", "at", "--config", file(t, "c.yaml", given), file(t, "a.csv", table)).stdout))
	if err != nil {
		t.Fatal(err)
	}
	if want, _ := config.Read(strings.NewReader(given)); !reflect.DeepEqual(got.Symbols, want.Symbols) || got.Sequences != want.Sequences {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestPaymentRetriesAreSuggested(t *testing.T) {
	traces := testenv.Data(t, "otlp/hipstershop.otlp.jsonl.gz")
	yaml := succeed(t, "suggest", "--yaml", traces).stdout
	contains(t, yaml, `PaymentService/Charge"=ok | first "grpc.hipstershop.PaymentService/Charge"=error) >= `)
	if by := judged(t, yaml, traces); len(by["holds"]) != 10 {
		t.Errorf("the verdicts are %v", by)
	}
	inCollector := "connectors:\n  otelmon:\n    " + strings.ReplaceAll(yaml, "\n", "\n    ")
	if c, err := config.Read(strings.NewReader(inCollector)); err != nil || len(c.Monitors) != 10 {
		t.Errorf("as a connector's: %v", err)
	}
}

func TestSuggestionsFromHalfOfNormalTrafficAreNotViolatedByTheRest(t *testing.T) {
	var traces []string
	for _, name := range []string{"train", "test"} {
		f, err := os.Open(testenv.Data(t, "faults/normal-"+name+".otlp.jsonl.gz"))
		if err != nil {
			t.Fatal(err)
		}
		defer f.Close() //nolint:errcheck // only read
		unpacked, err := gzip.NewReader(f)
		if err != nil {
			t.Fatal(err)
		}
		text, err := io.ReadAll(unpacked)
		if err != nil {
			t.Fatal(err)
		}
		traces = slices.AppendSeq(traces, strings.Lines(string(text)))
	}
	faults, _ := filepath.Glob(filepath.Join(testenv.Data(t, "faults"), "fault-*")) // the pattern is valid
	// The first split is by time, and the others by lot.
	for split := range testenv.Sized(1, 1, 10) {
		halves := []string{file(t, "a.jsonl", strings.Join(traces[:len(traces)/2], "")), file(t, "b.jsonl", strings.Join(traces[len(traces)/2:], ""))}
		for i, half := range halves {
			yaml := succeed(t, "suggest", "--yaml", half).stdout
			by := judged(t, yaml, halves[1-i])
			if len(by["violated"]) > 0 || len(by["holds"]) < 5 {
				t.Errorf("split %d, half %d: %v", split, i, by)
			}
			var caught []string
			for _, fault := range faults[:testenv.Sized(0, 0, len(faults))] {
				if violated := judged(t, yaml, fault)["violated"]; violated != nil {
					caught = append(caught, fmt.Sprint(filepath.Base(fault), violated))
				}
			}
			t.Logf("split %d, half %d: %d hold, %d undecided; faults that violate one: %d %s", split, i, len(by["holds"]), len(by["undecided"]), len(caught), caught)
		}
		rand.New(rand.NewPCG(1, uint64(split))).Shuffle(len(traces), func(i, j int) { traces[i], traces[j] = traces[j], traces[i] })
	}
}
