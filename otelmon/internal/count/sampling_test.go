package count

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/sampling"
)

// offer reads a sequence if its randomness passes a threshold.
func (r *rig) offer(rng *rand.Rand, at Instant, threshold, line string) {
	var id [16]byte
	binary.BigEndian.PutUint64(id[8:], rng.Uint64())
	mark, _ := sampling.Read("th:"+threshold, id)
	if mark.Impossible {
		return
	}
	r.Advance(at)
	s := r.NewSequence()
	s.Seen, s.Stratum, s.Sample = at, Leveled(mark.Level), Sample{Threshold: mark.Threshold}
	s.Start(at)
	r.step(s, at, line)
	s.End(at)
}

// keepErrors offers n requests to a sampler that keeps all errors, and a tenth of the rest.
func (r *rig) keepErrors(rng *rand.Rand, at Instant, n int, prefix string, rate float64) {
	for range n {
		if rng.Float64() < rate {
			r.offer(rng, at, "0", prefix+" error")
		} else {
			r.offer(rng, at, "e666", prefix+" ok")
		}
	}
}

func (r *rig) resampled(now Instant) []Result {
	r.Advance(now)
	for _, m := range r.monitors {
		m.Resample(Sampling{})
	}
	return r.results(now)
}

func TestIntervalsUnderUnequalThresholdsCoverAtEveryLook(t *testing.T) {
	const runs, rate = 100, 0.04
	missed := 0
	for run := range uint64(runs) {
		rng, r := rand.New(rand.NewPCG(run, 1)), newRig(t, Config{}, exprs("P(error) < 0.1")...)
		var got Result
		wrong := false
		for range 20 {
			r.keepErrors(rng, epoch, 1000, "", rate)
			got = r.resampled(epoch)[0]
			wrong = wrong || got.Lower > rate || got.Upper < rate
		}
		if wrong {
			missed++
		}
		if term := got.Terms[0]; got.Verdict != Holds || term.Successes < 600 || term.Used.Successes > 100 {
			t.Fatalf("run %d: %v, from %+v of %+v", run, got, term.Used, term.Counts)
		}
	}
	if missed > runs/20 {
		t.Errorf("%d of %d runs missed the rate", missed, runs)
	}
}

func TestEqualThresholdsCostNothing(t *testing.T) {
	rng, r := rand.New(rand.NewPCG(1, 2)), newRig(t, Config{}, exprs("P(ok) > 0.9")...)
	for range 5000 {
		r.offer(rng, epoch, "e666", "ok")
	}
	got, plain := r.resampled(epoch)[0], newRig(t, Config{}, exprs("P(ok) > 0.9")...)
	if plain.feed(epoch, int(got.Terms[0].Successes), "ok"); got.Lower != plain.result(epoch).Lower {
		t.Errorf("got %v, and without thresholds %v", got, plain.result(epoch))
	}
}

func TestEachGroupUsesItsOwnThresholds(t *testing.T) {
	spec := exprs("P(error | route=$g) < 0.1")
	rng, r := rand.New(rand.NewPCG(1, 3)), newRig(t, Config{}, spec...)
	r.keepErrors(rng, epoch, 20_000, "route=a", 0.04)
	for range 300 {
		r.offer(rng, epoch, "0", "route=b ok")
	}
	for range 5 { // its other requests were not kept
		r.offer(rng, epoch, "0", "route=c error")
	}
	restored := newRig(t, Config{}, spec...)
	restored.restore(t, epoch, r.Save())
	restored.offer(rng, epoch, "0", "route=c error")
	for _, r := range []*rig{r, restored} {
		if got := r.resampled(epoch); got[0].Verdict != Holds || got[1].Verdict != Holds || got[2].Verdict != Undecided {
			t.Errorf("got %v", got)
		}
	}
}

// The sampler keeps errors and slow traces, and one in 1,024 of the rest.
func TestQuietGroupsUnderATailSampler(t *testing.T) {
	const rate = 0.01
	for seed := range uint64(5) {
		rng, r := rand.New(rand.NewPCG(seed, 5)), newRig(t, Config{}, exprs("P(error | route=$g) < 0.05")...)
		for i := range 30_000 {
			route := "route=home"
			if i%3 == 0 {
				route = "route=" + string(rune('a'+i%10))
			}
			switch x := rng.Float64(); {
			case x < rate:
				r.offer(rng, epoch, "0", route+" error")
			case x < 2*rate:
				r.offer(rng, epoch, "0", route+" ok")
			default:
				r.offer(rng, epoch, "ffc", route+" ok")
			}
		}
		for _, got := range r.resampled(epoch) {
			if got.Lower > rate || got.Upper < rate {
				t.Errorf("seed %d, %s: %v", seed, got.Group, got)
			}
		}
	}
}

func TestASamplerThatIsGoneStopsCostingWidth(t *testing.T) {
	rng, r := rand.New(rand.NewPCG(1, 4)), newRig(t, Config{Recent: true}, exprs("P(error) < 0.1")...)
	var got Result
	for hour := range 24 * 6 {
		now := after(time.Duration(hour) * time.Hour)
		if hour < 24 {
			r.keepErrors(rng, now, 500, "", 0.04)
		}
		for i := 0; i < 50 && hour >= 24; i++ {
			r.offer(rng, now, "0", map[bool]string{true: "error", false: "ok"}[i < 2])
		}
		if got = r.resampled(now)[0]; got.Lower > 0.04 || got.Upper < 0.04 || got.Withheld != "" {
			t.Fatalf("hour %d: %v, %s", hour, got, got.Withheld)
		}
	}
	if used := got.Terms[0].Used; got.Verdict != Holds || used.Failures != 24*used.Successes {
		t.Errorf("got %v from %+v", got, used)
	}
}
