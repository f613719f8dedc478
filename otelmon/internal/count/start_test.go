package count

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

var live = Config{Recent: true}

// serve feeds n requests at each of some steps after r.now, of which some fail.
func (r *rig) serve(steps int, step time.Duration, n, failed int, prefix string) {
	for range steps {
		r.feed(r.now.Add(step), failed, prefix+" error")
		r.feed(r.now+Instant(step)*Instant(1-min(failed, 1)), n-failed, prefix+" ok")
	}
}

func newLiveRig(t *testing.T, specs ...Spec) *rig {
	r := newRig(t, live, specs...)
	r.Advance(epoch)
	return r
}

// The yearly promise rests on these shares of δ.
func TestEachStartHasTheShareOfItsAge(t *testing.T) {
	r := newLiveRig(t, Spec{Expr: "P(error)"}, Spec{Expr: "P(error)", Window: time.Hour}, Spec{Expr: "P(error)", AllTime: true})
	r.serve(100, time.Hour, 10, 1, "")
	for i, want := range []func(stretch) float64{
		func(s stretch) float64 {
			return 0.05 / 48 * max(8, time.Duration(r.now-max(s.from, after(time.Hour))).Seconds()) / year.Seconds()
		},
		func(stretch) float64 { return 0.05 / (365 * 24 * 60) },
		func(stretch) float64 { return 0.05 },
	} {
		v := r.monitors[i].Look()
		for _, s := range v.newBasis(v.allInstances()).stretches {
			if math.Abs(s.delta/want(s)-1) > 1e-3 {
				t.Errorf("monitor %d: %+v, want δ = %v", i, s, want(s))
			}
		}
	}
}

func TestStartMovesPastAnOverload(t *testing.T) {
	r := newLiveRig(t, Spec{Expr: "P(error) < 0.001"}, Spec{Expr: "P(error) < 0.001", AllTime: true})
	r.serve(720, time.Hour, 36_000, 7, "")
	r.Lose(r.now, 100_000)
	if got := r.result(r.now); got.Verdict != Undecided || !strings.Contains(got.Waiting, "lost (100000)") {
		t.Errorf("during the overload: %v, %q", got, got.Waiting)
	}
	r.serve(24, 10*time.Minute, 6000, 1, "")
	if got := r.results(r.now); got[0].Verdict != Holds || got[0].Terms[0].Used.Lost != 0 || got[0].Terms[0].Lost != 100_000 || got[1].Verdict != Undecided {
		t.Errorf("four hours later: %+v", got)
	}
}

// One key sends a seventh of the requests.
func TestCrawlerWidensOnlyQuestionsAboutAPopulation(t *testing.T) {
	const expr = "P(error | request)"
	crawled, plain := newLiveRig(t, Spec{Expr: expr}, Spec{Expr: expr, AllTime: true}), newLiveRig(t, Spec{Expr: expr})
	crawled.serve(1, time.Second, 60_000, 300, "request")
	crawled.feed(crawled.now, 1, strings.Repeat("request ok ", 10_000))
	plain.serve(1, time.Second, 70_000, 300, "request")
	got, want := crawled.results(crawled.now), plain.result(plain.now)
	if got[0].Lower != want.Lower || got[0].Upper != want.Upper || got[0].Warnings != nil {
		t.Errorf("got %v %q, want %v", got[0], got[0].Warnings, want)
	}
	if got[1].Upper < 5*want.Upper || !strings.Contains(fmt.Sprint(got[1].Warnings), "one sequence has 10000 trials") {
		t.Errorf("for all time: %v %q", got[1], got[1].Warnings)
	}
}

func TestHangIsAChangeAndSlowRequestsAreNot(t *testing.T) {
	for took, want := range map[time.Duration]Verdict{time.Second: Undecided, 5 * time.Minute: Holds} {
		r := newLiveRig(t, Spec{Expr: "P(error) < 0.01"})
		r.serve(720, time.Hour, 3600, 3, "")
		r.Took(took)
		for range 240 {
			r.Advance(r.now.Add(time.Second))
			r.InFlight(r.now, 1)
		}
		if got := r.result(r.now); got.Verdict != want {
			t.Errorf("where requests have taken %v: %v", took, got)
		}
	}
}

func TestSilenceIsNotHealth(t *testing.T) {
	r := newLiveRig(t, Spec{Expr: "P(error | k=$g) < 0.1"}, Spec{Expr: "P(error | k=shop) < 0.1", AllTime: true})
	silent := func() (all []bool) {
		for _, got := range r.results(r.now) {
			if all = append(all, got.Silent); got.Silent != (got.Verdict != Holds) || got.Silent != strings.Contains(got.Waiting, "silence") {
				t.Fatalf("got %+v", got)
			}
		}
		return all
	}
	// Health checks never stop, and the shop is quiet every night.
	for night := range 4 {
		for minute := range 24 * 60 {
			r.serve(1, time.Minute, 1000, 0, "k=health")
			if minute < 16*60 {
				r.serve(1, 0, 1000, 0, "k=shop")
			}
			if want := fmt.Sprint([]bool{false, night == 0 && minute > 16*60+8, false}); minute%10 == 0 && fmt.Sprint(silent()) != want {
				t.Fatalf("night %d, minute %d: %v are silent, want %v", night, minute, silent(), want)
			}
		}
	}
	if r.Advance(r.now.Add(4 * day)); fmt.Sprint(silent()) != "[true true false]" {
		t.Errorf("after four days %v are silent", silent())
	}
}

func TestUndecidedSaysWhatItWaitsFor(t *testing.T) {
	for _, c := range []struct {
		spec    Spec
		traffic func(*rig)
		want    string
	}{
		{Spec{Expr: "P(error) < 0.1"}, func(*rig) {}, "no trial has come yet"},
		{Spec{Expr: "P(error) < 0.1"}, func(r *rig) { r.serve(10, time.Hour, 20, 1, "") }, " more at the present rate"},
		{Spec{Expr: "P(error) < 0.1"}, func(r *rig) { r.serve(10, time.Hour, 1000, 100, "") }, "too near the threshold"},
		{Spec{Expr: "P(error) < 0.1", Window: time.Hour}, func(r *rig) { r.serve(100, time.Minute, 20, 1, ""); r.serve(1, 0, 40, 40, "") }, "window is too short"},
		{Spec{Expr: "P(.* b | a) > 0.5"}, func(r *rig) { r.startTimes(r.now, 500, "a") }, "open (500)"},
		{Spec{Expr: impact}, func(r *rig) {
			for group, n := range map[string]int{"A": 50_000, "B": 50_000, "C": 50_000, "rare": 10, "rarer": 2} {
				r.grants(r.now, group, n, 50)
			}
		}, "the groups rarer, rare"},
	} {
		r := newLiveRig(t, c.spec)
		if c.traffic(r); !strings.Contains(r.result(r.now).Waiting, c.want) || r.result(r.now).Verdict != Undecided {
			t.Errorf("%s is %v and waits as %q, want %q", c.spec.Expr, r.result(r.now), r.result(r.now).Waiting, c.want)
		}
	}
}

func TestRatioToTheBestGroup(t *testing.T) {
	r := newLiveRig(t, Spec{Expr: "P(grant | k=$g) / max(P(grant | k=$g)) >= 0.8"})
	for group, percent := range map[string]int{"A": 60, "B": 58, "C": 30} {
		r.grants(r.now, group, 20_000, percent)
	}
	for i, want := range []Verdict{Holds, Holds, Violated} {
		got := r.results(r.now)[i]
		if truth := []float64{1, 58.0 / 60, 0.5}[i]; got.Verdict != want || math.Abs(got.Estimate-truth) > 1e-9 || got.Upper > 1 || len(got.Terms) != 1 || got.Worst[0] != "A" {
			t.Errorf("got %+v", got)
		}
	}
}

// A small group is treated badly throughout, and then the large ones change.
func TestMinAndMaxKeepASmallGroupWhenALargeOneChanges(t *testing.T) {
	r := newLiveRig(t, Spec{Expr: impact}, Spec{Expr: "max(P(deny | k=$g)) < 0.5"})
	hour := func(percent, looks int) {
		for i := range looks {
			now := r.now.Add(time.Hour / time.Duration(looks))
			r.grants(now, "A", 6000/looks, percent)
			r.grants(now, "B", 6000/looks, 70)
			if i == 0 {
				r.grants(now, "C", 1, 0)
			}
			for _, got := range r.results(now) {
				if looks > 1 && got.Verdict != Violated {
					t.Fatalf("%v after the start, %s is %v", time.Duration(now-epoch), got.Expr, got)
				}
			}
		}
	}
	for range 240 {
		hour(70, 1)
	}
	for range 12 {
		hour(85, 12)
	}
}

func TestSilentGroupKeepsMaxFromHolding(t *testing.T) {
	r := newLiveRig(t, Spec{Expr: "max(P(error | k=$g)) < 0.05"})
	r.serve(60, time.Minute, 1000, 0, "k=pay")
	r.serve(5, time.Minute, 1000, 0, "k=health")
	before := r.result(r.now)
	r.serve(10, time.Minute, 1000, 0, "k=health")
	if got := r.result(r.now); before.Verdict != Holds || got.Verdict != Undecided || !strings.Contains(got.Waiting, "of the group pay") {
		t.Errorf("it went from %v to %v, %q", before, got, got.Waiting)
	}
}

func TestOldGapsAndDowntimeExcuseNoSilence(t *testing.T) {
	spec := Spec{Expr: "P(error) < 0.1"}
	silentAfterAnHour := func(r *rig) bool { return r.result(r.now.Add(time.Hour)).Silent }
	old, restarted := newLiveRig(t, spec), newRig(t, live, spec)
	old.serve(100, time.Minute, 10, 0, "")
	restarted.restore(t, old.now.Add(12*time.Hour), old.Save())
	if restarted.serve(10, time.Minute, 10, 0, ""); !silentAfterAnHour(restarted) {
		t.Error("the time between two processes counts as a gap")
	}
	if old.serve(1, 12*time.Hour, 10, 0, ""); silentAfterAnHour(old) {
		t.Error("a gap of 12 hours was not learned")
	}
	if old.serve(75*24*12, 5*time.Minute, 10, 0, ""); !silentAfterAnHour(old) {
		t.Error("the gap is still remembered after 75 days")
	}
}

// A restart loses the requests in flight, which are more than a day's trials of these monitors.
func TestFewLossesTakeNoVerdict(t *testing.T) {
	r := newLiveRig(t, Spec{Expr: "P(error | a) < 0.1"}, Spec{Expr: "P(error | a) < 0.5"})
	r.serve(300, 5*time.Hour, 4, 1, "a")
	r.Lose(r.now, 10)
	if got := r.results(r.now); got[0].Verdict != Violated || got[1].Verdict != Holds {
		t.Errorf("got %v", got)
	}
	// Nor does one good trial after them end the violation.
	if r.serve(1, time.Minute, 1, 0, "a"); r.result(r.now).Verdict != Violated {
		t.Errorf("a minute later: %v", r.result(r.now))
	}
	// But losses that go on are a change.
	r.serve(100, 5*time.Hour, 4, 1, "a")
	for range 9 {
		r.Advance(r.now.Add(5 * time.Minute))
		r.Lose(r.now, 1)
	}
	if got := r.results(r.now); got[0].Verdict != Violated || got[1].Verdict != Undecided {
		t.Errorf("while every request is lost: %v", got)
	}
}

func TestPlacesGoFromSilentGroupsToSlowOnes(t *testing.T) {
	r := newRig(t, Config{Recent: true, Groups: 3}, Spec{Expr: "P(error | k=$g)", AllTime: true})
	r.feed(epoch, 1, "k=rare error", "k=junk1 ok", "k=junk2 ok")
	for range 48 {
		r.serve(1, 30*time.Minute, 1, 1, "k=rare")
	}
	began := r.now
	r.serve(10, 6*time.Minute, 1, 1, "k=slow")
	var groups []string
	for _, got := range r.results(r.now) {
		if groups = append(groups, got.Group); got.Group == "slow" && got.Since.Before(began.Time()) {
			t.Errorf("the new group counts since %v", got.Since)
		}
	}
	if got := fmt.Sprint(groups); got != "[junk2 rare slow (overflow)]" {
		t.Errorf("the groups are %s", got)
	}
}

func TestWaitIsForetoldNearZero(t *testing.T) {
	r := newLiveRig(t, Spec{Expr: "P(error) < 0.01"})
	r.serve(1, time.Hour, 57, 0, "")
	factor, times := r.result(r.now).MoreTrials, 1.0
	for ; r.result(r.now).Verdict == Undecided; times++ {
		r.serve(1, time.Hour, 57, 0, "")
	}
	if !(times > factor/2 && times < factor*2) {
		t.Errorf("it foretold %.1f times the traffic, and took %v", factor, times)
	}
}
