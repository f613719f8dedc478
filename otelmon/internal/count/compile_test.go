package count

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

func TestCompileErrors(t *testing.T) {
	stream, keys := Config{Stream: true}, Config{Keys: []string{"status", "route"}}
	for _, c := range []struct {
		config Config
		spec   Spec
		want   string
	}{
		{Config{}, Spec{Name: "n", Expr: "P(a"}, `monitor "n": expected`},
		{Config{}, Spec{Expr: "P(a*)"}, "empty word"},
		{Config{}, Spec{Expr: "P(.* END)"}, "never fail"},
		{Config{}, Spec{Expr: "P((. | END) | a)"}, "never fail"},
		{Config{}, Spec{Expr: "P(END a)"}, "never succeed"},
		{Config{}, Spec{Expr: "P(.* a .{20})"}, "too large"},
		{Config{}, Spec{Expr: "P(a|k=$g) - max(P(a|k=$g) - min(P(a|k=$g)))"}, "nested more than 2"},
		{stream, Spec{Expr: "P(a)"}, "a stream has no START"},
		{stream, Spec{Expr: "P(a | START b)"}, "a stream has no START"},
		{stream, Spec{Expr: "P([b END] | a)"}, "a stream has no END"},
		{stream, Spec{Expr: "P(.* b | a)"}, "never fail, as a stream has no END"},
		{keys, Spec{Expr: "P(staus=error)"}, "no rule produces the key staus: expected one of route, status"},
		{keys, Spec{Expr: "P(status=ok | rout=$g)"}, "no rule produces the key rout"},
		{keys, Spec{Expr: "P(error)"}, "no rule produces bare words"},
		{Config{Words: true}, Spec{Expr: "P(k=v)"}, "expected a bare word"},
		{Config{Keys: []string{}}, Spec{Expr: "P(a)"}, "no rule produces any symbol"},
		{Config{}, Spec{Expr: "P(a)", Confidence: 95}, "between 0 and 1"},
		{Config{}, Spec{Expr: "P(a)", Confidence: math.NaN()}, "between 0 and 1"},
		{Config{}, Spec{Expr: "P(a)", Window: 60}, "at least 1s"},
		{Config{}, Spec{Expr: "P(a)", Window: time.Hour, AllTime: true}, "not both"},
		{Config{}, Spec{Expr: "P(a)", Method: 9}, "unknown method"},
		{Config{}, Spec{Expr: "P(a)", Prior: &Prior{}}, "bayes or credible"},
		{Config{}, Spec{Expr: "P(a)", Method: Bayes, Prior: &Prior{Other: -1}}, "positive"},
		{Config{}, Spec{Expr: "P(a b)", Method: Hoeffding}, "Markov"},
		{Config{}, Spec{Expr: "P(a | b c)", AssumeMarkov: true}, "Markov"},
		{Config{Groups: -1}, Spec{Expr: "P(a)"}, "negative"},
	} {
		if err := Check(c.config, c.spec); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.spec, err, c.want)
		}
	}
	if err := Check(Config{}, Spec{Name: "n", Expr: "P(a)"}, Spec{Name: "n", Expr: "P(b)"}); err == nil {
		t.Error("two monitors share a name")
	}
}

func TestRepeatedTermIsOne(t *testing.T) {
	r := newRig(t, Config{}, Spec{Expr: `P(b | k=a) - P(("b") | "k=a")`})
	r.feed(epoch, 3, "k=a b", "k=a c")
	if got := r.result(epoch); len(got.Terms) != 1 || brief(got.Terms[0].Counts) != [4]int64{3, 3} || got.Upper != 0 {
		t.Errorf("got %v from %+v", got, got.Terms)
	}
}

func TestProgramDescribesMonitors(t *testing.T) {
	r := newRig(t, Config{}, exprs("P(x)", "P([^stop]* pay=ok done | cart) + P(b within 1s | k=$g)")...)
	texts := func(symbols []symbol.ID) (all []string) {
		for _, s := range symbols {
			all = append(all, r.alphabet.Text(s))
		}
		return all
	}
	for _, c := range [][2][]string{
		{r.monitors[1].Keys(), {"", "k", "pay"}},
		{texts(r.monitors[1].Symbols()), {"stop", "pay=ok", "done", "cart", "b"}},
		{texts(r.monitors[1].Eventual()), {"pay=ok"}},
		{texts(r.monitors[0].Eventual()), nil},
	} {
		if !slices.Equal(c[0], c[1]) {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
	if !r.Timed() || newRig(t, Config{}, exprs("P(x)")...).Timed() {
		t.Error("only within needs times")
	}
}

func TestMethodNames(t *testing.T) {
	for m := range Credible + 1 {
		if got, err := bounds.ParseMethod(strings.ToUpper(m.String())); got != m || err != nil {
			t.Errorf("%v parses as %v, %v", m, got, err)
		}
	}
	if _, err := bounds.ParseMethod("wald"); err == nil {
		t.Error("no error")
	}
}

// Whatever compiles must count and give a well-formed result.
func FuzzCompile(f *testing.F) {
	for i, expr := range []string{
		"P(b | a) / P(c | a) >= 0.8", "min(P(b | k=$g)) / max(P(b | k=$g))", "P(.* b within 1s | first a k=$g)",
		"abs(P([^a]+ END) - P(a{2,3} | START b)) < P(b | a b)", "P(a | k=$g) * P(a | k=1)", "1 / P(a b | a)",
	} {
		f.Add(expr, uint8(0))
		f.Add(expr, uint8(5*i))
		f.Add(expr, uint8(32))
	}
	f.Fuzz(func(t *testing.T, expr string, options uint8) {
		spec := Spec{Expr: expr, Method: Method(options % 4), AssumeMarkov: options&4 != 0, Window: time.Duration(options&8) * time.Second}
		config := Config{Stream: options&16 != 0, Recent: options&32 != 0, Groups: 1}
		if Check(config, spec) != nil {
			return
		}
		r := newRig(t, config, spec)
		results := r.results(epoch)
		r.feed(epoch, 3, "a b k=1 a", "a a k=2 b c", "", "k=3 b a c")
		r.start(epoch, "a")
		for _, result := range append(results, r.results(epoch)...) {
			if !(result.Lower <= result.Upper) || result.Estimate < result.Lower || result.Estimate > result.Upper {
				t.Errorf("%s gives %v", expr, result)
			}
		}
		if left := newRig(t, config, spec).restore(t, epoch, r.Save()); left != nil {
			t.Errorf("%s: restoring leaves %v", expr, left)
		}
	})
}
