package count

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestMissLosesOnlyTrialsThatTheSymbolCouldOpen(t *testing.T) {
	r := newRig(t, Config{}, exprs("P(b | a)", "P(a | b)", "P(b | a c)", "P(b | k=$g)", "P(b | k=$g a)")...)
	r.feed(epoch, 1, "k=1 k=2")
	r.miss(epoch, Shed, "a k=2")
	for i, want := range []int64{1, 0, 0, 0, 1, 1, 1} {
		if got := r.results(epoch)[i].Terms[0]; got.Lost != want || got.Total.Lost != want || got.Doubted != 0 {
			t.Errorf("got %+v, want %d lost", got, want)
		}
	}
}

// One program gets whole sequences. The other lacks some of their symbols, chosen
// by the outcome, and is told of those. Its interval must still have what the
// first one estimates, under every method, and also after a save.
func TestDoubtCoversTheWholeSequences(t *testing.T) {
	specs := append(exprs("P(.* b | a)", "P([^b]* END | a)", "P(b | a) - P(c | a)", "P(.* b) / P(.* c)"),
		Spec{Expr: "P(b | a)", Window: time.Hour}, Spec{Expr: "P(a b)", AssumeMarkov: true},
		Spec{Expr: "P(c | a)", Method: Hoeffding}, Spec{Expr: "1 - P(b | a)", Method: Credible})
	rng := rand.New(rand.NewPCG(7, 7))
	for _, share := range []float64{0.01, 0.2, 1} {
		whole, holed, restored := newRig(t, Config{}, specs...), newRig(t, Config{}, specs...), newRig(t, Config{}, specs...)
		for range 5000 {
			words := []string{"a b", "a c"}[rng.IntN(2)]
			whole.feed(epoch, 1, words)
			if strings.HasSuffix(words, "b") && rng.Float64() < share {
				words = "a"
				holed.miss(epoch, Anywhere, "b")
			}
			holed.feed(epoch, 1, words)
		}
		live := holed.results(epoch)
		restored.restore(t, epoch, holed.Save())
		for i, want := range whole.results(epoch) {
			for _, got := range []Result{live[i], restored.results(epoch)[i]} {
				if !(got.Lower <= want.Estimate && want.Estimate <= got.Upper) {
					t.Errorf("%s with %v missing: %v lacks %v", got.Expr, share, got, want.Estimate)
				}
			}
		}
	}
}

func TestDoubtLeavesAWindow(t *testing.T) {
	r := newRig(t, Config{}, Spec{Expr: "P(b | a) > 0.5", Window: time.Hour})
	r.Advance(epoch)
	r.Doubt(Recorded, epoch, 1000)
	for at, want := range []Verdict{Undecided, Holds} {
		now := epoch + Instant(at)*Instant(2*time.Hour)
		r.feed(now, 1000, "a b")
		if got := r.results(now)[0]; got.Verdict != want || got.Terms[0].Doubted != 1000 {
			t.Errorf("got %v with %+v, want %v", got, got.Terms[0], want)
		}
	}
}

func TestClosedKeyWarnsOnlyUntilItOccurs(t *testing.T) {
	r := newRig(t, Config{Closed: []string{"pay"}}, exprs("P(pay=error)")...)
	for _, c := range []struct {
		words    string
		warnings int
	}{{"other=ok", 1}, {"pay=ok", 0}} {
		r.feed(epoch, 1, c.words)
		if got := r.results(epoch)[0].Warnings; len(got) != c.warnings {
			t.Errorf("after %s: %q", c.words, got)
		}
	}
}

func TestUnnamedSymbolReachesTermsByItsPlace(t *testing.T) {
	for expr, want := range map[string][2]int64{ // doubts from Anywhere, and from Last
		"P(.* b | a)": {0, 0}, "P([^c]* b)": {0, 0}, "P(.* x | a)": {1, 1},
		"P(b | a)": {1, 0}, "P(b)": {1, 0}, "P(.* b | a c)": {1, 0}, "P(.* a b)": {1, 0},
		"P(END | a)": {1, 1}, "P([^b] | a)": {1, 1}, "P(x | a)": {1, 1},
	} {
		for i, place := range []Place{Anywhere, Last} {
			r := newRig(t, Config{}, exprs(expr)...)
			r.miss(epoch, place, "x")
			if got := r.result(epoch).Terms[0].Doubted; got != want[i] {
				t.Errorf("%s, case %d: got %d doubts, want %d", expr, i, got, want[i])
			}
		}
	}
}

func TestLossConcernsOnlyTheGroupsOfItsSequence(t *testing.T) {
	for _, c := range []struct {
		late, counted string
		known         bool
		want          [2]int64 // doubts of k=1 and k=2
	}{{"k=1 b", "", true, [2]int64{2, 0}}, {"b", "k=2", true, [2]int64{0, 1}}, {"b", "", true, [2]int64{}}, {"k=1 b", "", false, [2]int64{2, 2}}} {
		r := newRig(t, Config{}, exprs("P(b | k=$g)")...)
		r.feed(epoch, 10, "k=1 b", "k=2 b")
		m := Missing{Known: c.known}
		for word := range strings.FieldsSeq(c.late) {
			m.Symbols = append(m.Symbols, r.alphabet.Intern(word))
		}
		if c.counted != "" {
			m.Counted = append(m.Counted, r.alphabet.Intern(c.counted))
		}
		r.Miss(epoch, m)
		if got := r.results(epoch); [2]int64{got[0].Terms[0].Doubted, got[1].Terms[0].Doubted} != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
