package learner

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/pfsa"
)

func expect(t *testing.T, when string, s Status, stage baseline.Stage, drift bool, alarms int64) {
	t.Helper()
	if s.Stage != stage || s.Drift.On != drift || s.Drift.Alarms != alarms || s.Errors > 0 {
		t.Fatalf("%s: %s with drift %+v and error %q, want %s, %v and %d alarms", when, s.Stage, s.Drift, s.LastError, stage, drift, alarms)
	}
}

func TestModelMatures(t *testing.T) {
	s := newService(t, Config{Growth: time.Hour}, nil)
	if status := s.serve(normal, 100, time.Second); status.Automaton != nil || s.Model() != nil || !math.IsNaN(status.Surprise) ||
		status.Sequences != 100 || len(status.Recent) != recentKept || len(status.Chain) != 8 {
		t.Fatalf("before the first model: %+v", status)
	}
	status := s.serve(normal, 400, time.Second)
	expect(t, "after two seconds", status, baseline.Warming, false, 0)
	if status.States == 0 || status.Scored == 0 || status.AnomalyRate <= baseline.DefaultAnomalyRate {
		t.Fatalf("the first model: %+v", status)
	}
	young := s.serve(normal, 1500, 70*time.Second)
	expect(t, "after the warm-up", young, baseline.Growing, false, 0)
	older := s.serve(normal, 25_000, 30*time.Minute)
	if older.ModelSymbols < 8*young.ModelSymbols || older.AnomalyRate != baseline.DefaultAnomalyRate {
		t.Errorf("the model grew from %d to %d symbols, rate %v", young.ModelSymbols, older.ModelSymbols, older.AnomalyRate)
	}
	frozen := s.serve(normal, 1000, 40*time.Minute)
	expect(t, "after an hour", frozen, baseline.Frozen, false, 0)
	status = s.serve(normal, 60_000, 24*time.Hour)
	if status.Automaton != frozen.Automaton || status.ModelAge-frozen.ModelAge != 24*time.Hour {
		t.Errorf("the frozen model changed, or its age %v is wrong", status.ModelAge)
	}
	// (1 + H(0.05)/2) bits over 4 steps
	if want := 1.143 / 4; !(math.Abs(status.EntropyRate-want) <= 0.01) || !(math.Abs(status.Surprise-want) <= 0.02) || !(math.Abs(status.Gain) <= 0.005) {
		t.Errorf("entropy rate %v and surprise %v, want %v; gain %v", status.EntropyRate, status.Surprise, want, status.Gain)
	}
	if status.Anomalies > status.Scored/250 || status.Shed > 0 {
		t.Errorf("%d anomalies in %d, %d shed", status.Anomalies, status.Scored, status.Shed)
	}
}

func TestUntypicalStartIsForgotten(t *testing.T) {
	s := newService(t, Config{}, nil)
	s.serve(always("health"), 1000, 10*time.Second)
	s.serve(always("home miss item"), 3000, 15*time.Second)
	s.serve(normal, 4000, 40*time.Second)
	expect(t, "later", s.serve(normal, 4000, time.Minute), baseline.Growing, false, 0)
	if s.Model().Automaton().Symbol("miss") != pfsa.Unknown {
		t.Error("the reference has learned the cold start")
	}
}

func TestFaultIsNotAbsorbed(t *testing.T) {
	s := newService(t, Config{Warmup: -1, Growth: day}, nil)
	before := s.serve(normal, 3000, time.Minute)
	expect(t, "in the fault", s.serve(faulty, 300, time.Second), baseline.Growing, true, 1)
	status := s.serve(faulty, 50_000, 48*time.Hour)
	expect(t, "days into the fault", status, baseline.Growing, true, 1)
	if status.Automaton != before.Automaton || !slices.ContainsFunc(status.Drift.Changes[:2], func(c baseline.Change) bool {
		return c.String() == "pay → error" && math.Abs(c.Before-0.05) < 0.03 && math.Abs(c.Now-0.8) < 0.02
	}) {
		t.Errorf("the model changed, or the changes are wrong: %+v", status.Drift)
	}
	expect(t, "after the fault", s.serve(normal, 1500, time.Minute), baseline.Growing, false, 1)
	expect(t, "grown further", s.serve(normal, 20_000, time.Minute), baseline.Frozen, false, 1)
	status = s.serve(faulty, 200, time.Second)
	expect(t, "in the next fault", status, baseline.Frozen, true, 2)
	if c := status.Drift.Changes[0]; !(math.Abs(min(c.Before, 1-c.Before)-0.05) <= 0.006) {
		t.Errorf("the reference has taken in some of the fault: %+v", c)
	}
}

// funnel is a shop in which the given share of carts is bought. Its visits end
// in batches, each in the order of their lengths.
func funnel(bought float64, size int) mix {
	var batch []string
	return func(r *rand.Rand) (visit string) {
		if len(batch) == 0 {
			for range size {
				visit = "search"
				if r.Float64() < 0.3 {
					visit += " search"
				}
				if r.Float64() < 0.4 {
					if visit += " cart"; r.Float64() < bought {
						visit += " purchase"
					}
				}
				batch = append(batch, visit)
			}
			slices.SortStableFunc(batch, func(a, b string) int { return len(b) - len(a) })
		}
		visit, batch = batch[0], batch[1:]
		return visit
	}
}

// The fault takes hundreds of visits to prove, so a new model often falls due first.
func TestFaultIsNotAbsorbedWhileEvidenceBuilds(t *testing.T) {
	for _, size := range []int{1, 30} {
		for healthy := 2100; healthy < 4500; healthy += 300 {
			if testing.Short() && healthy != 3600 {
				continue
			}
			s := newService(t, Config{Warmup: -1}, nil)
			s.serve(funnel(0.5, size), healthy, time.Minute)
			status := s.serve(funnel(0.125, size), 9000, time.Minute)
			if !status.Drift.On || s.Model().Sequences > int64(healthy+healthy/10) {
				t.Errorf("batches of %d, a fault after %d: drift is %v, with a model of %d", size, healthy, status.Drift.On, s.Model().Sequences)
			}
		}
	}
}

// What a growing reference takes in depends on the evidence, so the promise for
// one fixed reference does not cover it by itself.
func TestFiguresOfFalseDriftWhileGrowing(t *testing.T) {
	runs, alarms := testenv.Sized(0, 1, 50), 0
	for seed := range runs {
		for _, size := range []int{1, 30} {
			s := newService(t, Config{Warmup: -1, Growth: time.Hour}, nil)
			s.random = rand.New(rand.NewPCG(uint64(seed), uint64(size)))
			visits := funnel(0.5, size)
			s.serve(visits, 3000, time.Minute)
			s.serve(visits, 27_000, 2*time.Hour)
			if status := s.serve(visits, 70_000, time.Hour); status.Drift.Alarms > 0 {
				alarms++
			} else if status.Stage != baseline.Frozen || status.Shed > 0 {
				t.Errorf("seed %d, batches of %d: %s, with %d shed", seed, size, status.Stage, status.Shed)
			}
			check(t, s.Close(t.Context()))
		}
	}
	t.Logf("false drift in %d of %d runs of 100,000", alarms, 2*runs)
	if alarms > runs/10 { // 6 of 100 refute 1% at the level 0.001
		t.Error("that is above the promised rate")
	}
}

// Among many rare transitions, some always seem a little out of line.
func TestRarePathsDoNotHoldUpGrowth(t *testing.T) {
	s := newService(t, Config{Warmup: -1}, nil)
	zipf := rand.NewZipf(s.random, 1.5, 1, 100)
	tail := func(*rand.Rand) string { return fmt.Sprint("get ", zipf.Uint64(), zipf.Uint64()) }
	for served := 1000; served <= testenv.Sized(2000, 4000, 4000); served += 1000 {
		if expect(t, "growing", s.serve(tail, 1000, time.Minute), baseline.Growing, false, 0); s.Model().Sequences < int64(served/3) {
			t.Fatalf("a model of %d sequences after %d", s.Model().Sequences, served)
		}
	}
}

func TestStartOfAFaultIsTakenBack(t *testing.T) {
	s := newService(t, Config{Warmup: -1}, nil)
	s.serve(normal, 1500, time.Minute)
	s.serve(always("home crash"), 100, time.Second)
	expect(t, "afterwards", s.serve(normal, 8000, time.Minute), baseline.Growing, false, 1)
	if m := s.Model(); m.Sequences < 3000 || m.Automaton().Symbol("crash") != pfsa.Unknown {
		t.Errorf("a model of %d sequences has the symbols %q", m.Sequences, m.Automaton().Alphabet())
	}
}

func TestModelInTrainingIsDroppedOnDrift(t *testing.T) {
	hold, holding := make(chan bool, 1), make(chan struct{})
	s := newService(t, Config{Warmup: -1, CPUShare: 1}, func(ctx context.Context, c *pfsa.Corpus, o baseline.Options) (*baseline.Baseline, error) {
		if len(hold) > 0 {
			close(holding)
			for <-hold; ctx.Err() == nil; time.Sleep(time.Millisecond) {
				o.Pause()
			}
		}
		return baseline.Train(ctx, c, o)
	})
	before := s.serve(normal, 300, time.Second)
	hold <- true
	for _, m := range []mix{normal, always("home crash")} {
		for range 400 {
			s.batch.Add(s.symbols(m(s.random)), [16]byte{})
		}
		s.Submit(&s.batch)
		<-holding
	}
	status := s.flush()
	if expect(t, "while training", status, baseline.Growing, true, 1); status.Automaton != before.Automaton {
		t.Error("the model was replaced")
	}
}

// A first model that is slow to learn outlasts the traffic that it came from.
func TestSlowFirstModelIsKeptForScores(t *testing.T) {
	var s *service
	s = newService(t, Config{}, func(ctx context.Context, c *pfsa.Corpus, o baseline.Options) (*baseline.Baseline, error) {
		s.clock.Add(int64(DefaultWarmup))
		return baseline.Train(ctx, c, o)
	})
	status := s.serve(always("health"), 300, 0)
	if expect(t, "at first", status, baseline.Warming, false, 0); status.Automaton == nil {
		t.Fatal("there is no model")
	}
	expect(t, "later", s.serve(normal, 1000, time.Minute), baseline.Growing, false, 0)
}

func TestBusyServiceGetsAQuickReferenceFirst(t *testing.T) {
	var sizes []int
	s := newService(t, Config{}, func(ctx context.Context, c *pfsa.Corpus, o baseline.Options) (*baseline.Baseline, error) {
		if o.Stage == baseline.Growing {
			sizes = append(sizes, c.Sequences())
		}
		return baseline.Train(ctx, c, o)
	})
	s.serve(normal, 10, 31*time.Second)
	s.serve(normal, 20_000, 31*time.Second)
	if s.flush(); len(sizes) != 2 || sizes[0] > 2*quickSequences || sizes[1] != 20_000 {
		t.Errorf("references of %v sequences", sizes)
	}
}

func TestAccept(t *testing.T) {
	s := newService(t, Config{Growth: -1}, nil)
	s.serve(normal, 4000, 80*time.Second)
	expect(t, "in the change", s.serve(faulty, 500, time.Second), baseline.Frozen, true, 1)
	s.Accept()
	if expect(t, "at once", s.Status(), baseline.Warming, false, 1); s.Model().Stage != baseline.Warming {
		t.Error("a model saved now would bring the old normal back")
	}
	expect(t, "soon after", s.serve(faulty, 1000, 10*time.Second), baseline.Warming, false, 1)
	expect(t, "in the new normal", s.serve(faulty, 5000, time.Minute), baseline.Frozen, false, 1)
	expect(t, "back in the old", s.serve(normal, 500, time.Second), baseline.Frozen, true, 2)
}

func TestSavedModel(t *testing.T) {
	for _, c := range []struct {
		age   time.Duration
		stage baseline.Stage
	}{{time.Second, baseline.Warming}, {2 * time.Minute, baseline.Growing}, {2 * time.Hour, baseline.Frozen}} {
		if testing.Short() && c.stage != baseline.Growing {
			continue
		}
		first := newService(t, Config{BufferSymbols: 1 << 13, Growth: time.Hour}, nil)
		first.serve(normal, 6000, c.age)
		var file bytes.Buffer
		check(t, first.Model().Write(&file))
		model, err := baseline.Read(&file)
		check(t, err)

		// The new process numbers its symbols in another order.
		alphabet := newAlphabet(t)
		for _, word := range []string{"other", "error", "ok", "pay", "item"} {
			alphabet.Intern(word)
		}
		s := newService(t, Config{Model: model, Alphabet: alphabet}, nil)
		if s.Status().Automaton != model.Automaton() {
			t.Fatalf("%s: the model is not there from the start", c.stage)
		}
		status := s.serve(normal, 200, time.Second)
		if expect(t, "restored", status, c.stage, false, 0); status.Scored != 200 || status.Anomalies > 1 {
			t.Errorf("%s: %d anomalies in %d", c.stage, status.Anomalies, status.Scored)
		}
		if s.serve(faulty, 500, time.Second).Drift.On == (c.stage == baseline.Warming) {
			t.Errorf("%s: drift is wrong", c.stage)
		}
		if s.serve(normal, 12_000, 3*time.Minute); (s.Model() == model) != (c.stage == baseline.Frozen) || s.Status().Drift.On {
			t.Errorf("%s: the model was replaced, or should have been", c.stage)
		}
	}
}

func TestStream(t *testing.T) {
	s := newService(t, Config{Stream: true, Warmup: -1}, nil)
	// The pieces are cut anywhere from a stream in which "b" never comes twice.
	last := "a"
	goldenMean := func(p float64) mix {
		return func(r *rand.Rand) (words string) {
			for range r.IntN(20) {
				if last == "a" && r.Float64() < p {
					last = "b"
				} else {
					last = "a"
				}
				words += last + " "
			}
			return words
		}
	}
	status := s.serve(goldenMean(0.5), 12_000, time.Minute)
	expect(t, "normal", status, baseline.Growing, false, 0)
	if !status.Automaton.Stream() || !(math.Abs(status.EntropyRate-2.0/3) <= 0.01) || len(status.Chain) != 3 {
		t.Errorf("entropy rate %v, chain %v", status.EntropyRate, status.Chain)
	}
	// Nothing is joined across a gap.
	for range 3 {
		s.batch.Add(s.symbols("a b"), [16]byte{})
		s.batch.Gap()
		s.batch.Add(s.symbols("b a"), [16]byte{})
	}
	if status = s.flush(); len(status.Chain) != 3 {
		t.Errorf("chain %v", status.Chain)
	}
	s.batch.Add(s.symbols("b"), [16]byte{1})
	s.batch.Add(s.symbols("b"), [16]byte{2})
	s.batch.Add(s.symbols("a"), [16]byte{3})
	last = "a"
	if top := s.serve(goldenMean(0.5), 50, time.Second).Surprising[0]; !top.Anomalous || top.Trace != [16]byte{2} || top.Step != 3 {
		t.Errorf("the most surprising block: %+v", top)
	}
	expect(t, "changed", s.serve(goldenMean(0.2), 500, time.Second), baseline.Growing, true, 1)
}
