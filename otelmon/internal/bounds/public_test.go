package bounds_test

import (
	"compress/gzip"
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// These tests come through package markov, and so check how it feeds this one.

var methods = []markov.Method{markov.Anytime, markov.Hoeffding, markov.Bayes, markov.Credible}

func result(t *testing.T, spec markov.Spec, sequences [][]string) markov.Result {
	t.Helper()
	m, err := markov.NewMonitor(markov.Config{}, spec)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range sequences {
		m.Observe(s...)
	}
	return m.Result()
}

// repeated returns n times each line's words.
func repeated(n int, lines ...string) (sequences [][]string) {
	for _, line := range lines {
		sequences = append(sequences, slices.Repeat([][]string{strings.Fields(line)}, n)...)
	}
	return sequences
}

func TestOutcomesUnderAssumeMarkov(t *testing.T) {
	// From a: b 1/2, c 1/4, END 1/4. From b: x and y 1/2 each. From c: x.
	sequences := repeated(2000, "a b x", "a b y", "a c x", "a")
	for _, tc := range []struct {
		expr       string
		want       float64
		polynomial bool
	}{
		{"P(END | a)", 0.25, true},
		{"P([^b] | a)", 0.25, true},
		{"P(a b x END)", 0.25, true},
		{"P((b x | [b c] x | b y) | a)", 0.75, true},
		{"P(b? c? x | a) / P(b . | a)", 1, true},
		{"P(. x | a)", 0.5, false},
		{"P(.* y) + P([^c]* x | a)", 0.5, false},
	} {
		for _, method := range methods {
			spec := markov.Spec{Expr: tc.expr, Method: method, AssumeMarkov: true}
			if method == markov.Bayes && !tc.polynomial {
				if _, err := markov.NewMonitor(markov.Config{}, spec); err == nil || !strings.Contains(err.Error(), "use credible") {
					t.Errorf("%s by bayes gives the error %v", tc.expr, err)
				}
				continue
			}
			r := result(t, spec, sequences)
			if !(math.Abs(r.Estimate-tc.want) < 0.003) || r.Lower > tc.want || r.Upper < tc.want || r.Upper-r.Lower > 0.5 {
				t.Errorf("%s by %s is %v, want %g", tc.expr, method, r, tc.want)
			}
		}
	}
}

func TestUsersPrior(t *testing.T) {
	prior := &markov.Prior{Other: 2, Weights: map[string]map[string]float64{"a": {"x": 10, "END": 4}}}
	for _, assume := range []bool{false, true} {
		r := result(t, markov.Spec{Expr: "P(x | a)", Method: markov.Bayes, Prior: prior, AssumeMarkov: assume}, repeated(2, "a x", "a y"))
		if want := (10.0 + 2) / (10 + 4 + 2 + 4); !(math.Abs(r.Estimate-want) <= 1e-12) {
			t.Errorf("assume Markov %v: the mean is %g, want %g", assume, r.Estimate, want)
		}
	}
}

func TestPairSumsReachTheInterval(t *testing.T) {
	width := func(expr string, lines ...string) float64 {
		r := result(t, markov.Spec{Expr: expr}, repeated(6000/len(lines), lines...))
		return r.Upper - r.Lower
	}
	for _, expr := range []string{"P(x | a) - P(x | b)", "P(x | b) - P(x | a)"} {
		opposed := width(expr, "a x b y", "b x a y", "a y b x")
		independent := width(expr, "a x b x", "a x b x", "a x b y", "a y b x", "a y b x", "a y b x", "a y b x", "a y b y", "a y b y")
		if got := opposed / independent; !(math.Abs(got-math.Sqrt2) <= 0.03) {
			t.Errorf("%s: opposed trials widen it %.3f times, want √2", expr, got)
		}
	}
}

func TestSepsisPathIsNotItsProduct(t *testing.T) {
	const expr = `P(CRP Leucocytes | "Admission NC")`
	cases, product := sepsisCases(t), 369.0/1182*1445/3262
	if r := result(t, markov.Spec{Expr: expr}, cases); r.Estimate != 295.0/1182 || r.Lower < product {
		t.Errorf("measured directly: %v", r)
	}
	for _, method := range methods {
		tolerance := 1e-12
		if method == markov.Bayes || method == markov.Credible {
			tolerance = 1e-3 // the prior's pull
		}
		r := result(t, markov.Spec{Expr: expr, Method: method, AssumeMarkov: true}, cases)
		if !(math.Abs(r.Estimate-product) < tolerance) || r.Upper > 295.0/1182 {
			t.Errorf("assuming Markov, by %s: %v, want %g", method, r, product)
		}
	}
}

func sepsisCases(t *testing.T) (cases [][]string) {
	t.Helper()
	file, err := os.ReadFile(testenv.Data(t, "event-logs/sepsis.csv.gz"))
	if err != nil {
		t.Fatal(err)
	}
	text, err := gzip.NewReader(strings.NewReader(string(file)))
	if err != nil {
		t.Fatal(err)
	}
	reader := csv.NewReader(text)
	reader.Comma = ';'
	rows, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	id, at, activity := slices.Index(rows[0], "Case ID"), slices.Index(rows[0], "Complete Timestamp"), slices.Index(rows[0], "Activity")
	rows = rows[1:]
	slices.SortStableFunc(rows, func(a, b []string) int { return strings.Compare(a[at], b[at]) })
	index := map[string]int{}
	for _, row := range rows {
		if _, ok := index[row[id]]; !ok {
			index[row[id]], cases = len(cases), append(cases, nil)
		}
		cases[index[row[id]]] = append(cases[index[row[id]]], row[activity])
	}
	return cases
}
