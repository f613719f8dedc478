package count

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func groupCounts(results []Result) map[string][4]int64 {
	counts := map[string][4]int64{}
	for _, r := range results {
		counts[r.Group] = brief(r.Terms[0].Counts)
	}
	return counts
}

func TestMinOverTwoVariablesNamesBothValues(t *testing.T) {
	r := newRig(t, Config{}, exprs("min(P(grant | sex=$g age=$h)) >= 0.4", "min(P(.* grant | sex=$g)) >= 0.4")...)
	r.feed(epoch, 500, "sex=f age=old deny", "sex=f age=young grant", "sex=m age=old grant", "sex=m age=young grant", "sex=f other")
	r.feed(epoch, 500, "sex=f grant")
	got := r.results(epoch)
	if both := got[0]; both.Estimate != 0 || both.Verdict != Violated || !slices.Equal(both.Worst, []string{"sex=f age=old"}) || len(both.Terms) != 4 {
		t.Errorf("both: %v, attained by %q, with %d terms", both, both.Worst, len(both.Terms))
	}
	if got[0].Terms[0].Term != "P(grant | sex=f age=old)" || got[1].Verdict != Holds {
		t.Errorf("first term %s; by sex alone %v", got[0].Terms[0].Term, got[1])
	}
}

func TestCombinationsKeepTheirCountsAndOpenTrialsOverARestart(t *testing.T) {
	config, spec := Config{Key: "user", Idle: time.Hour, Groups: 2}, exprs(`P(.* b | first k=$x j=$y go)`)
	r := newRig(t, config, spec...)
	r.feed(epoch, 3, `k=/a j="1 go b k=/a j="1 go`, "k=c j=2 go", "k=d j=2 go b", "j=2 k=c go b")
	open := r.start(epoch, "k=c j=2 go")
	suspended := r.Suspend(func(yield func(Notes, *Sequence) bool) { yield(Notes{}, open) })

	again := newRig(t, config, spec...)
	again.restore(t, epoch, r.Save())
	if _, err := again.Reopen(&suspended, func(_ Notes, s *Sequence) { again.step(s, epoch, "b k=c j=2 go b") }); err != nil {
		t.Fatal(err)
	}
	got := groupCounts(again.results(epoch))
	if len(got) != 3 || got[`k="/a" j="\"1"`] != [4]int64{3, 0, 0, 0} || got["k=c j=2"] != [4]int64{1, 3, 0, 0} || got["(overflow)"] != [4]int64{3, 0, 0, 0} {
		t.Errorf("got %v", got)
	}
}

func TestAMissingValueConcernsEveryCombination(t *testing.T) {
	r := newRig(t, Config{Pools: []string{"j=unknown"}}, exprs("P(b | k=$g j=$h) > 0.5")...)
	r.feed(epoch, 100, "k=1 j=1 b", "k=2 j=unknown b")
	r.miss(epoch, Shed, "k=1 j=1 b")
	for i, got := range r.results(epoch) {
		if pool := i == 1; got.Terms[0].Lost == 0 || got.Pool != pool || (got.Verdict == Holds) == pool {
			t.Errorf("%s: %v with %d lost", got.Group, got, got.Terms[0].Lost)
		}
	}
}

func TestVariablesInTheWrongOrderGetASample(t *testing.T) {
	r := newRig(t, Config{}, exprs("P(b | k=$g j=$h)")...)
	r.feed(epoch, 5, "j=1 k=1 b")
	if got := strings.Join(r.result(epoch).Warnings, "\n"); !strings.Contains(got, "unlike in: j=1 k=1 b") {
		t.Errorf("got %q", got)
	}
}
