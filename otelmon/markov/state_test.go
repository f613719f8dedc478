package markov

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var savedSpecs = []Spec{
	{Name: "ratio", Expr: "P(b | a) / P(c | b) >= 0.8"},
	{Name: "window", Expr: "P(c | b) - P(.* b | a)", Window: time.Minute},
	{Name: "groups", Expr: "min(P(a | g=$g))"},
	{Name: "chain", Expr: "P(.* c | a)", AssumeMarkov: true},
}

func viaJSON(t *testing.T, s State) (back State) {
	t.Helper()
	data, err := json.Marshal(s)
	if err == nil {
		err = json.Unmarshal(data, &back)
	}
	if err != nil {
		t.Fatal(err)
	}
	return back
}

func TestMergedReplicasEqualOneProcess(t *testing.T) {
	for seed := range uint64(rounds(15)) {
		rng := rand.New(rand.NewPCG(seed, 4))
		sequences, now := randomSequences(rng, false)
		var states []State
		for part := range slices.Chunk(sequences, 10) {
			replica := newRig(t, Config{MaxGroups: 3}, savedSpecs...)
			states = append(states, viaJSON(t, scatter(rng, replica.Program, part).Save()))
		}
		merged, err := MergeStates(states...)
		if err != nil {
			t.Fatal(err)
		}
		whole := scatter(rng, newRig(t, Config{}, savedSpecs...).Program, sequences)

		// Another order of monitors gives other numbers to all symbols and terms.
		reversed := slices.Clone(savedSpecs)
		slices.Reverse(reversed)
		r := newRig(t, Config{}, reversed...)
		if fresh, err := r.ledger.Restore(viaJSON(t, merged)); fresh != nil || err != nil {
			t.Fatal(fresh, err)
		}
		got := r.results(now)
		slices.Reverse(got)
		if diff := cmp.Diff(whole.Results(now), got, cmpopts.EquateNaNs(), cmpopts.EquateApprox(1e-3, 0),
			cmpopts.IgnoreFields(TermResult{}, "Total"), cmpopts.IgnoreFields(Result{}, "Warnings")); diff != "" {
			t.Fatalf("seed %d (-whole +restored):\n%s", seed, diff)
		}
		if total := got[0].Terms[0].Total; total != (Counts{}) {
			t.Errorf("restored counts are in the total: %+v", total)
		}
		again := newRig(t, Config{}, savedSpecs...).ledger
		if _, err := again.Restore(r.ledger.Save()); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(got, again.Results(now), cmpopts.EquateNaNs(), cmpopts.EquateApprox(1e-3, 0)); diff != "" {
			t.Fatalf("seed %d, after a second restart:\n%s", seed, diff)
		}
	}
}

func TestRestoreAfterChanges(t *testing.T) {
	old := newRig(t, Config{}, Spec{Name: "kept", Expr: "P(b | a)"}, Spec{Name: "changed", Expr: "P(b | a)"}, Spec{Name: "gone", Expr: "P(a)"})
	old.feed(epoch, 5, "a b")
	old.start(epoch, "a")
	old.tally.Begin(epoch)
	old.ledger.Absorb(old.tally)

	r := newRig(t, Config{}, Spec{Name: "changed", Expr: "1 - P(b | a)"}, Spec{Name: "kept", Expr: `P("b"|a)`, Method: Bayes})
	r.feed(epoch, 1, "a c")
	for range 2 { // the second replaces the first
		if fresh, err := r.ledger.Restore(old.ledger.Save()); err != nil || !slices.Equal(fresh, []string{"changed"}) {
			t.Fatal(fresh, err)
		}
	}
	for i, want := range [][4]int64{{0, 1, 0, 0}, {5, 1, 0, 2}} {
		if got := r.results(epoch)[i]; brief(got.Terms[0].Used) != want || got.Warnings != nil {
			t.Errorf("%s has %+v %q, want %v", got.Monitor, got.Terms[0].Used, got.Warnings, want)
		}
	}
}

func TestRestoreIntoSmallerLimitsPools(t *testing.T) {
	old := newRig(t, Config{}, exprs("P(grant | k=$g)")...)
	for _, group := range []string{"A", "B", "C"} {
		old.grants(epoch, group, 10, 50)
	}
	old.ledger.Absorb(old.tally)
	r := newRig(t, Config{MaxGroups: 1}, exprs("P(grant | k=$g)")...)
	if _, err := r.ledger.Restore(old.ledger.Save()); err != nil {
		t.Fatal(err)
	}
	if got := r.results(epoch); len(got) != 2 || got[1].Group != Overflow || got[1].Terms[0].Successes != 10 {
		t.Errorf("got %+v", got)
	}
}

func fixture(tb testing.TB) string {
	tb.Helper()
	data, err := os.ReadFile("testdata/state-v1.json")
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func restore(l *Ledger, text string) (fresh []string, err error) {
	var s State
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return nil, err
	}
	return l.Restore(s)
}

// The fixture has "g=1 a b c a b" three times and "g=2 b a" once, at the epoch.
func TestOpensVersion1(t *testing.T) {
	r, live := newRig(t, Config{}, savedSpecs...), newRig(t, Config{}, savedSpecs...)
	if fresh, err := restore(r.ledger, fixture(t)); fresh != nil || err != nil {
		t.Fatal(fresh, err)
	}
	live.feed(epoch, 3, "g=1 a b c a b")
	live.feed(epoch, 1, "g=2 b a")
	if diff := cmp.Diff(live.results(epoch), r.results(epoch), cmpopts.EquateNaNs(), cmpopts.EquateApprox(1e-3, 0),
		cmpopts.IgnoreFields(TermResult{}, "Total")); diff != "" {
		t.Error(diff)
	}
	if got := r.results(after(2 * time.Minute))[1].Terms[0].Counts; got != (Counts{}) {
		t.Errorf("restored counts stay in the window: %+v", got)
	}
}

func TestDamagedStateIsRefused(t *testing.T) {
	for _, c := range [][3]string{
		{`"version":1`, `"version":2,"monitors":7`, "have version 2"},
		{`"version":1`, `"v":1`, "no valid version"},
		{`[6,1,0,0]`, `[6,-1,0,0]`, "negative"},
		{`[6,1,0,0]`, `[6,9223372036854775807,0,0]`, "too large"},
		{`[6,1,0,0]`, `[6,1,4,0]`, "impossible"},
		{`[6,1,0,0]`, `[6.5,1,0,0]`, "damaged"},
		{`"kind":"row"`, `"kind":"column"`, "impossible"},
		{`"b":"END"`, `"b":"EN"`, "impossible"},
		{`"a":"P(a | g=$g)"`, `"a":"P(z)"`, "does not have"},
	} {
		l := newRig(t, Config{}, savedSpecs...).ledger
		if _, err := restore(l, strings.Replace(fixture(t), c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %q", c[1], err, c[2])
		}
		if got := l.Results(epoch)[0].Terms[0].Counts; got != (Counts{}) {
			t.Errorf("%s: the ledger was changed", c[1])
		}
	}
}

func TestMergeRefusesOverflow(t *testing.T) {
	var s State
	if err := json.Unmarshal([]byte(strings.Replace(fixture(t), `[6,1,0,0]`, `[2000000000000000000,1,0,0]`, 1)), &s); err != nil {
		t.Fatal(err)
	}
	if _, err := MergeStates(s, s); err == nil {
		t.Error("no error")
	}
}

func FuzzRestore(f *testing.F) {
	f.Add(fixture(f))
	f.Add(`{"version":1,"monitors":[{"name":"groups","expression":"min(P(a | g=$g))","records":[{"kind":"trials","a":"P(a | g=$g)","counts":[1]}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		r := newRig(t, Config{}, savedSpecs...)
		if _, err := restore(r.ledger, text); err != nil {
			return
		}
		for _, result := range r.results(epoch) {
			if !(result.Lower <= result.Upper) {
				t.Errorf("%s gives %v", result.Monitor, result)
			}
		}
		viaJSON(t, r.ledger.Save())
	})
}
