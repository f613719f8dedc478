package count

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// funnel simulates ten visits a second. A buyer checks out at once, and anyone
// else is known to have left only after the idle time.
type funnel struct {
	*rig
	rng     *rand.Rand
	now     Instant
	idle    time.Duration
	waiting []visit
}

type visit struct {
	sequence *Sequence
	since    Instant
}

func (f *funnel) second(conversion float64) {
	for range 10 {
		f.now += Instant(100 * time.Millisecond)
		s := f.start(f.now, "search")
		if f.rng.Float64() < conversion {
			f.step(s, f.now, "cart checkout")
		}
		f.waiting = append(f.waiting, visit{s, f.now})
		for ; f.now-f.waiting[0].since >= Instant(f.idle); f.waiting = f.waiting[1:] {
			f.waiting[0].sequence.End(f.now)
		}
	}
}

func TestFunnel(t *testing.T) {
	looks, inside := 0, 0 // from the second hour on
	for seed := range uint64(rounds(10)) {
		spec := Spec{Expr: "P(.* checkout | first search) >= 0.03", Window: time.Hour}
		allTime := Spec{Expr: "P(.* checkout | first search)"}
		f := &funnel{rig: newRig(t, Config{}, spec, allTime), rng: rand.New(rand.NewPCG(seed, 1)), now: epoch, idle: 30 * time.Minute}
		for second := range 2 * 3600 {
			if f.second(0.05); second > 120 && second%60 != 0 {
				continue
			}
			for _, r := range f.results(f.now) {
				if r.Estimate > 0.15 || r.Verdict == Violated || second > 60 && r.Warnings != nil {
					t.Fatalf("seed %d, second %d, window %v: %v %q", seed, second, r.Window, r, r.Warnings)
				}
				if second >= 3600 {
					looks++
					if r.Lower >= 0.04 && r.Upper <= 0.06 && (r.Verdict == Holds || !r.Compares) {
						inside++
					}
				}
			}
		}
		settled := f.result(f.now)
		minutes := 0
		for ; f.result(f.now).Verdict != Violated && minutes <= 90; minutes++ {
			for range 60 {
				f.second(0)
			}
		}
		t.Logf("seed %d: %v; violated %d minutes after the checkout broke", seed, settled, minutes)
		if minutes > 90 {
			t.Errorf("seed %d: 90 minutes after the checkout broke: %v", seed, f.result(f.now))
		}
	}
	// The window has 18,000 settled trials, whose own rate is sometimes far
	// enough from 5% to take an end of the interval outside.
	t.Logf("inside [0.04, 0.06] at %d of %d looks", inside, looks)
	if inside < looks*97/100 {
		t.Error("the interval has not settled")
	}
}

func TestTrialsThatOutliveTheWindow(t *testing.T) {
	spec := Spec{Expr: "P(.* checkout | search) >= 0.5", Window: time.Minute}
	f := &funnel{rig: newRig(t, Config{}, spec), rng: rand.New(rand.NewPCG(1, 1)), now: epoch, idle: 10 * time.Minute}
	for range 1200 {
		f.second(0.05)
	}
	r := f.result(f.now)
	if !math.IsNaN(r.Estimate) || r.Verdict != Undecided || r.Lower > 0.05 || !strings.Contains(fmt.Sprint(r.Warnings), "longer than the window") {
		t.Errorf("got %v %q", r, r.Warnings)
	}
	if got := r.Terms[0]; got.Failures != 0 || got.Pending > 600 || got.Total.Failures < 5000 {
		t.Errorf("got %+v", got)
	}
}

// A tenth of the requests hang for 30 seconds and then fail, so those that have
// finished look better than the truth.
func TestHangingRequestsAreCovered(t *testing.T) {
	const truth, hang = 0.9 * 0.9, 30 * time.Second
	runs, wrong := rounds(60), 0
	for seed := range uint64(runs) {
		rng := rand.New(rand.NewPCG(seed, 2))
		r := newRig(t, Config{}, Spec{Expr: "P(ok)"})
		var hung []Instant
		var last Result
		missed := false
		for i := range 12_000 {
			now := after(time.Duration(i) * 10 * time.Millisecond)
			if r.Advance(now); rng.IntN(10) == 0 {
				r.InFlight(now, 1)
				hung = append(hung, now)
			} else {
				r.feed(now, 1, map[bool]string{true: "ok", false: "error"}[rng.IntN(10) > 0])
			}
			for ; len(hung) > 0 && now-hung[0] >= Instant(hang); hung = hung[1:] {
				r.feed(hung[0], 1, "error")
				r.InFlight(hung[0], -1)
			}
			if i%200 == 0 {
				last = r.result(now)
				missed = missed || last.Lower > truth || last.Upper < truth
			}
		}
		if missed {
			wrong++
		}
		if last.Upper-last.Lower > 0.04 {
			t.Fatalf("seed %d: %v is as wide as if the hung requests were in it", seed, last)
		}
	}
	if wrong > 1+runs/20 {
		t.Errorf("%d of %d runs were wrong at some look", wrong, runs)
	}
}

func TestOnlyAnytimeLeavesOutTheNewest(t *testing.T) {
	r := newRig(t, Config{}, Spec{Expr: "P(b | a)"}, Spec{Expr: "P(b | a)", AssumeMarkov: true}, Spec{Expr: "P(b | a)", Method: Hoeffding})
	r.feed(epoch, 500, "a b", "a c")
	now := after(time.Second)
	r.feed(now, 10, "a b")
	for range 300 {
		r.InFlight(now, 1)
	}
	for i, result := range r.results(now) {
		want, width := [4]int64{500, 500}, 0.12
		if i == 2 {
			want, width = [4]int64{510, 500, 300}, 0.35
		}
		if got := result.Terms[0]; brief(got.Used) != want || got.Pending != 300 || result.Upper-result.Lower > width {
			t.Errorf("monitor %d: %v from %+v", i, result, got)
		}
	}
}

func TestLossesAndBadNewsAreNeverLeftOut(t *testing.T) {
	r := newRig(t, Config{}, exprs("P(ok)")...)
	r.feed(epoch, 10_000, "ok")
	now := after(time.Minute)
	r.feed(now, 500, "error")
	for range 5000 {
		r.Lose(now, 1)
	}
	if got := r.result(now); got.Terms[0].Used != got.Terms[0].Counts || got.Lower > 10_000.0/15_500 {
		t.Errorf("%v from %+v", got, got.Terms[0])
	}
}
