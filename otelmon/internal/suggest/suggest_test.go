package suggest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/pfsa"
)

func sampleOf(t *testing.T, format input.Format, c engine.Config, n int, line func(i int) string) *engine.Sample {
	t.Helper()
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	c.Sample, c.AnySymbol = 10_000, c.Rules == nil
	reader, err := input.NewReader(input.Options{Format: format, Engine: c})
	if err != nil {
		t.Fatal(err)
	}
	file, err := input.Open("test", strings.NewReader(text.String()), format, "")
	if err == nil {
		err = reader.Read(file, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return reader.Engine.Samples()[0]
}

func lines(t *testing.T, n int, line func(i int) string) *engine.Sample {
	t.Helper()
	return sampleOf(t, input.Lines, engine.Config{}, n, line)
}

func exprs(list []Suggestion) string {
	var all []string
	for _, s := range list {
		all = append(all, s.Expr)
	}
	return strings.Join(all, "\n")
}

// Each of many steps comes by chance, so the survey has hundreds of terms to be misled by.
func TestAllSuggestionsAreTrueTogether(t *testing.T) {
	runs, wrongRuns, given, flattered := testenv.Sized(20, 40, 1000), 0, 0, 0
	for run := range runs {
		random, chance := rand.New(rand.NewPCG(7, uint64(run))), map[string]float64{}
		var steps []string
		for i := range 30 {
			step := fmt.Sprintf("%c%c%s", 'a'+i/10, 'a'+i%10, []string{"", "", "_failed"}[i%3])
			steps, chance[step] = append(steps, step), []float64{0.95, 0.5, 0.07}[i%3]
		}
		list := From(lines(t, 600, func(int) string {
			return "go " + strings.Join(slices.DeleteFunc(slices.Clone(steps), func(s string) bool { return random.Float64() > chance[s] }), " ")
		}), nil)
		isWrong, risk := false, 0.0
		for _, s := range list {
			tree, err := syntax.Parse(s.Expr)
			if err != nil {
				t.Fatal(err)
			}
			truth, r := chance[tree.Terms()[0].Symbols()[0].Text()], s.Result
			isWrong, risk = isWrong || truth < r.Lower || truth > r.Upper, risk+1-r.Confidence
			if tree.Op == ">=" && s.Threshold > r.Lower || tree.Op == "<=" && s.Threshold < r.Upper {
				t.Fatalf("%s has the interval %v", s.Expr, r)
			}
			if s.Kind == Follows {
				given, flattered = given+1, flattered+oneIf(r.Estimate > truth)
			}
		}
		if wrongRuns += oneIf(isWrong); risk > wrong || len(list) < 5 {
			t.Fatalf("%d suggestions have the risk %v", len(list), risk)
		}
	}
	t.Logf("%d of %d runs had a wrong interval; %d of %d steps that follow were overestimated", wrongRuns, runs, flattered, given)
	if float64(wrongRuns) > wrong*float64(runs) {
		t.Errorf("%d of %d runs had a wrong interval", wrongRuns, runs)
	}
	// Measured on the sequences that they were picked from, nearly all would be.
	if float64(flattered) > 0.65*float64(given) {
		t.Errorf("%d of %d steps that follow were overestimated", flattered, given)
	}
}

func shop(random *rand.Rand) func(int) string {
	return func(i int) string {
		line := fmt.Sprintf("search user=u%c order-%d tenant=%s", 'a'+i%3, 1000+i%2, "3f2a9c1e77b04d55")
		if random.IntN(2) == 0 {
			return line + " call=error call=ok"
		}
		line += " call=ok call=ok checkout"
		for random.IntN(4) == 0 {
			line += " pay=error"
		}
		return line + " pay=ok ship"
	}
}

func TestSuggestionsAreVariedAndHaveNoIDs(t *testing.T) {
	sample := lines(t, 3000, shop(rand.New(rand.NewPCG(1, 1))))
	got := exprs(From(sample, nil))
	for _, want := range []string{"P(.* pay=ok | first pay=error) >= 0.9", "P(.* pay=error) <= 0.2", "P(.* ship | first checkout) >= 0.9", "| first search) >= 0.3"} {
		if !strings.Contains(got, want) {
			t.Errorf("want %s in:\n%s", want, got)
		}
	}
	for _, unwanted := range []string{"user=", "order-", "tenant=", "P(.* call=ok | first call=error)"} {
		if strings.Contains(got, unwanted) {
			t.Errorf("%s is in:\n%s", unwanted, got)
		}
	}
	if again := exprs(From(sample, nil)); again != got {
		t.Errorf("a second time it gives:\n%s", again)
	}

	for _, expr := range []string{"P([^pay=error]* pay=ok | pay=error) > 0.5", "P(.* ship | checkout) > 0.5", "P(.* pay=error)"} {
		sample.Monitors = append(sample.Monitors, engine.Monitor{Spec: count.Spec{Name: "pay_errors", Expr: expr}})
	}
	list := From(sample, nil)
	if got = exprs(list); strings.Contains(got, "pay=error) >=") || strings.Contains(got, "first checkout") ||
		!slices.ContainsFunc(list, func(s Suggestion) bool { return s.Name == "pay_errors_2" }) {
		t.Errorf("beside two goals and a measurement, it gives:\n%s", got)
	}
}

func TestOneFactToldTwiceIsNoSuggestion(t *testing.T) {
	c := engine.Config{Rules: []rules.Rule{{Source: rules.Attr, Attribute: "city"}, {Source: rules.Attr, Attribute: "country"}}}
	sample := sampleOf(t, input.CSV, c, 1000, func(i int) string {
		return []string{"city,country", "Paris,FR", "Rome,IT"}[min(i, 1+i%2)]
	})
	if got := exprs(From(sample, nil)); got != "" {
		t.Error(got)
	}
}

func TestTheModelTellsWhereMemoryMatters(t *testing.T) {
	random, corpus := rand.New(rand.NewPCG(1, 1)), pfsa.NewCorpus(false)
	sample := lines(t, 2000, func(int) string {
		line := []string{"gold review grant", "basic review deny"}[random.IntN(2)]
		corpus.Add(strings.Fields(line))
		return line
	})
	model, err := pfsa.Learn(t.Context(), corpus)
	if err != nil {
		t.Fatal(err)
	}
	if got := exprs(From(sample, model)); !strings.Contains(got, "P(grant | gold review) >= 0.9") {
		t.Error(got)
	}
}

func TestIDs(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {
			"route=/orders/17", "route=/orders/17/items", "route=/product/OLJCESPC7Z", "GET /u/550e8400-e29b-41d4-a716-446655440000", "job 4711=ok",
			"user.id=a", "orderId=a", "to=ann@example.com", "peer=10.0.0.7", "blk_38865049064139660", "pod=cart-7d9f8b6c5d-x2k4q", "route=/a?q=b", "v=${HOME}",
		},
		false: {"route=/v1/orders/{id}", "http.response.status_code=500", "event=11", "GetOrderV2=ok", "Base64Decode", "version=v350.10", "paid=yes", "valid=no", "GET /user=ok"},
	} {
		for _, text := range texts {
			if got := wordOf(text, []rules.Rule{{Source: rules.Result, Spans: []string{"GET /user", "job 4711"}}}).hasID(); got != want {
				t.Errorf("%s has an id: got %v", text, got)
			}
		}
	}
}

func TestThresholdsAreRoundAndBeyondTheInterval(t *testing.T) {
	for _, c := range []struct {
		goal goal
		end  float64
		want string
	}{
		{highShare, 0.9993, ">= 0.999"}, {highShare, 0.89, ">= 0.85"}, {highShare, 0.3, ">= 0.2"}, {highShare, 0.03, ">= 0.02"}, {highShare, 0.001, ""},
		{lowShare, 0.0007, "<= 0.001"}, {lowShare, 0.1, "<= 0.15"}, {lowShare, 1, ""},
		{fewSeconds, 1e-5, "<= 100ms"}, {fewSeconds, 0.06, "<= 100ms"}, {fewSeconds, 0.07, "<= 200ms"}, {fewSeconds, 0.15, "<= 300ms"}, {fewSeconds, 0.5, "<= 1s"}, {fewSeconds, 35, "<= 1m"}, {fewSeconds, 4e5, "<= 10d"}, {fewSeconds, math.Inf(1), ""},
		{smallAmount, 1400, "<= 3000"}, {smallAmount, 0, ""}, {smallAmount, math.Inf(1), ""},
	} {
		if got, _, ok := c.goal.comparison(&count.Result{Lower: c.end, Upper: c.end}); ok != (c.want != "") || ok && got != c.want {
			t.Errorf("%+v: got %q, %v", c, got, ok)
		}
	}
}
