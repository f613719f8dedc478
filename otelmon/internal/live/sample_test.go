package live

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

type sampled struct {
	*Source
	now atomic.Int64
}

func newSampled(t *testing.T, c engine.Config) *sampled {
	t.Helper()
	s := new(sampled)
	s.now.Store(1e18)
	c.Rules = []rules.Rule{{Source: rules.Attr, Attribute: "step"}, {Source: rules.Number, Attribute: "size"}}
	var err error
	if s.Source, err = New(Config{Config: c, Now: func() time.Time { return time.Unix(0, s.now.Load()) }}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close(context.Background()) })
	return s
}

func (s *sampled) request(step string, visitor int) {
	s.Serve(context.Background(), "r").Finish(Outcome{Name: "r"}, nil, []attribute.KeyValue{
		attribute.String("step", step), attribute.Int("size", 1+visitor%3), attribute.Int("visitor", visitor),
	})
	s.now.Add(int64(10 * time.Millisecond))
}

func ask(t *testing.T, s *engine.Sample, expr string) count.Result {
	t.Helper()
	results, err := s.Ask(count.Spec{Expr: expr, Confidence: 0.9999})
	if err != nil {
		t.Fatal(err)
	}
	return results[0]
}

func TestASampleThatHasAllCountsAsAMonitorDoes(t *testing.T) {
	visitors := engine.Sequences{Key: rules.KeyRule{Attribute: "visitor"}, Idle: time.Second}
	for _, kind := range []engine.Sequences{{}, visitors} {
		exprs := []string{"P(.* step=buy | first step=look)", "E(sum(size) cap 9)", "P(.* step=buy within 100ms | step=look)", "P(.* step=buy)"}
		c := engine.Config{Sample: 1000, Default: kind}
		for _, expr := range exprs {
			c.Monitors = append(c.Monitors, engine.Monitor{Spec: count.Spec{Expr: expr, AllTime: true}})
		}
		s, random := newSampled(t, c), rand.New(rand.NewPCG(1, 1))
		for i := range 900 {
			s.request([]string{"look", "look", "buy"}[random.IntN(3)], i/5+random.IntN(4))
		}
		sample, results := s.Recent()[0], s.Report().Results
		for i, expr := range exprs {
			if got, want := ask(t, sample, expr).Terms[0].Counts, results[i].Terms[0].Counts; got != want || got.Successes+got.Failures == 0 {
				t.Errorf("%+v, %s: got %+v, want %+v", kind, expr, got, want)
			}
		}
	}
}

func TestASampleOfMuchTrafficIsFair(t *testing.T) {
	for _, kind := range []engine.Sequences{{}, {Whole: true, Stream: true}} {
		s := newSampled(t, engine.Config{Sample: 1000, Default: kind})
		for i := range 20_000 { // the common sequence is mostly counted in bulk, and no monitor sums sizes
			s.request([]string{"buy", "look", "look", "look", "look"}[i%5], i)
			if i%100 == 0 {
				s.Tick()
			}
		}
		sample, questions := s.Recent()[0], map[string]float64{"P(step=buy)": 0.2, "E(sum(size) cap 3)": 2}
		if kind.Stream {
			questions = map[string]float64{"P(step=buy | step=look)": 0.25}
		}
		for expr, truth := range questions {
			if r := ask(t, sample, expr); r.Lower > truth || r.Upper < truth || r.Upper-r.Lower > truth || sample.Share > 0.5 {
				t.Errorf("%s is %v on a share of %v, want %v", expr, r, sample.Share, truth)
			}
		}
	}
}

func TestAQuestionAboutASymbolThatFoundNoPlaceGetsNoAnswer(t *testing.T) {
	s := newSampled(t, engine.Config{Sample: 1000, Limits: engine.Limits{Limits: symbol.Limits{ValuesPerKey: 2}}})
	for i := range 300 {
		s.request(strconv.Itoa(i%3), i)
	}
	if r := ask(t, s.Recent()[0], "P(step=2) < 0.1"); r.Verdict == count.Holds || r.Upper < 1.0/3 {
		t.Errorf("got %v, while a third of the requests had it", r)
	}
}

var byVisitor = engine.Sequences{Key: rules.KeyRule{Attribute: "visitor"}, Idle: time.Minute}

func wantCovered(t *testing.T, r count.Result, truth, width float64) {
	t.Helper()
	if r.Lower > truth || r.Upper < truth || r.Upper-r.Lower > width {
		t.Errorf("%s is %v, want %v", r.Expr, r, truth)
	}
}

// emit makes a request with an event for each step, of the visitor that a function gives.
func (s *sampled) emit(visitor func(i int) int, steps ...string) {
	call := s.Serve(context.Background(), "r")
	for i, step := range steps {
		s.Emit(call, "e", []attribute.KeyValue{attribute.String("step", step), attribute.Int("visitor", visitor(i))})
	}
	call.Finish(Outcome{Name: "r"}, nil, nil)
}

func TestASampleHasKeysThatAreNeverIdle(t *testing.T) {
	s := newSampled(t, engine.Config{Sample: 1000, Default: byVisitor})
	for round := range 60 {
		for i := range 300 {
			s.emit(func(int) int { return -1 - i }, "call", "fail")
			s.emit(func(int) int { return 300*round + i }, "call", "ok")
		}
		s.now.Add(int64(30 * time.Second))
		if s.Tick(); round%7 == 6 {
			wantCovered(t, ask(t, s.Recent()[0], "P(step=fail | step=call)"), 0.5, 0.6)
		}
	}
	// The sample has not seen the start of the steady keys, so first is about the others.
	wantCovered(t, ask(t, s.Recent()[0], "P(step=fail | first step=call)"), 0, 0.05)
}

func TestTheRestOfALongSequenceWidensAnAnswer(t *testing.T) {
	s := newSampled(t, engine.Config{Sample: 2000})
	for i := range 1000 {
		if s.emit(func(int) int { return 0 }, "call", "ok"); i%500 == 0 {
			s.emit(func(int) int { return 0 }, slices.Repeat([]string{"call", "fail"}, 1500)...)
		}
	}
	wantCovered(t, ask(t, s.Recent()[0], "P(step=fail | step=call)"), 0.75, 1)
}

func TestEachKeyOfABatchDrawsItsOwnLot(t *testing.T) {
	s := newSampled(t, engine.Config{Sample: 1000, Default: byVisitor})
	for batch := range 200 {
		s.emit(func(i int) int { return 100*batch + i }, slices.Repeat([]string{[]string{"ok", "fail"}[batch%2]}, 100)...)
	}
	s.now.Add(int64(2 * time.Minute))
	wantCovered(t, ask(t, s.Recent()[0], "P(step=fail)"), 0.5, 0.2)
}

func TestAMonitorStartsAfreshWhenItsRuleMeansSomethingElse(t *testing.T) {
	s := newSampled(t, engine.Config{Monitors: []engine.Monitor{{Spec: count.Spec{Expr: "P(.* step=buy)"}}}})
	for _, c := range []struct {
		edit func(*engine.Declared)
		want int64
	}{
		{func(d *engine.Declared) { d.Rules = append(d.Rules, rules.Rule{Source: rules.EventName}) }, 1},
		{func(d *engine.Declared) { d.Rules = append(d.Rules, rules.Rule{Source: rules.Result}) }, 2},
		{func(d *engine.Declared) { d.Rules[0].EntryOnly = true }, 0},
		{func(d *engine.Declared) {
			d.Rules = append(d.Rules, rules.Rule{Source: rules.Attr, Attribute: "action", Key: "step"})
		}, 0},
	} {
		s.request("buy", 1)
		if err := s.Change(func(d *engine.Declared) error { c.edit(d); return nil }); err != nil {
			t.Fatal(err)
		}
		if got := s.Report().Results[0].Terms[0].Successes; got != c.want {
			t.Errorf("%v: %d successes, want %d", s.Declared().Rules, got, c.want)
		}
	}
}

// Of ten visitors four search for 40 minutes and then buy, and six search once. Far more of the
// four are under way at any time, and must not each pass for a new trial.
func TestVisitsThatAreUnderWayAreNoNewTrials(t *testing.T) {
	const expr = "P(.* step=buy | step=search)"
	kind := engine.Sequences{Key: byVisitor.Key, Idle: 5 * time.Minute}
	s := newSampled(t, engine.Config{Sample: 2000, Default: kind})
	for round := range 80 {
		for age := range min(round+1, 21) {
			for i := range 50 {
				if step := map[bool]string{false: "search", true: "buy"}[age == 20]; i < 20 || age == 0 {
					s.emit(func(int) int { return 50*(round-age) + i }, step)
				}
			}
		}
		s.now.Add(int64(2 * time.Minute))
		if round == 30 {
			_ = s.Change(func(d *engine.Declared) error {
				d.Monitors = []engine.Monitor{{Spec: count.Spec{Expr: expr, Window: time.Hour}}}
				return nil
			})
		}
		if s.Tick(); round > 30 {
			wantCovered(t, s.Report().Results[0], 0.4, 1)
		}
		if round > 30 && round%10 == 0 {
			wantCovered(t, ask(t, s.Recent()[0], expr), 0.4, 1)
		}
	}
}
