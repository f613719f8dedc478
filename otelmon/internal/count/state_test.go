package count

import (
	"maps"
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

// alike compares results but for what belongs to one process.
var alike = cmp.Options{
	cmpopts.EquateNaNs(), cmpopts.EquateApprox(1e-3, 0),
	cmpopts.IgnoreFields(TermResult{}, "Total", "Settled"), cmpopts.IgnoreFields(Result{}, "Warnings"),
}

func TestMergedReplicasEqualOneProcess(t *testing.T) {
	for seed := range uint64(rounds(15)) {
		sequences, now := randomSequences(rand.New(rand.NewPCG(seed, 4)), false)
		var saved []Saved
		for part := range slices.Chunk(sequences, 10) {
			saved = append(saved, newRig(t, Config{Groups: 3}, savedSpecs...).play(part).Save()...)
		}
		merged, err := Merge(saved)
		if err != nil {
			t.Fatal(err)
		}
		want := newRig(t, Config{}, savedSpecs...).play(sequences).results(now)

		// Another order of monitors gives other numbers to all symbols and terms.
		reversed := slices.Clone(savedSpecs)
		slices.Reverse(reversed)
		r := newRig(t, Config{}, reversed...)
		if left := r.restore(t, now, merged); left != nil {
			t.Fatal(left)
		}
		got := r.results(now)
		slices.Reverse(got)
		if diff := cmp.Diff(want, got, alike); diff != "" {
			t.Fatalf("seed %d (-whole +restored):\n%s", seed, diff)
		}
		if total := got[0].Terms[0].Total; total != (Counts{}) {
			t.Errorf("restored counts are in the total: %+v", total)
		}
		again := newRig(t, Config{}, savedSpecs...)
		again.restore(t, now, r.Save())
		if diff := cmp.Diff(got, again.results(now), alike); diff != "" {
			t.Fatalf("seed %d, after a second restart:\n%s", seed, diff)
		}
	}
}

func TestMonitorKeepsTheTermsThatAreUnchanged(t *testing.T) {
	old := newRig(t, Config{}, Spec{Name: "kept", Expr: "P(b | a) > 0.5"}, Spec{Name: "grown", Expr: "P(b | a)"}, Spec{Name: "old name", Expr: "P(b | a)"})
	old.feed(epoch, 5, "a b")
	old.start(epoch, "a")
	old.InFlight(epoch, 1)

	specs := []Spec{
		{Name: "kept", Expr: `P("b"|a) > 0.9`, Method: Bayes, Window: time.Hour},
		{Name: "grown", Expr: "P(b | a) - P(c | a)"}, {Name: "new name", Expr: "P(b | a)"},
	}
	r := newRig(t, Config{}, specs...)
	if left := r.restore(t, epoch, old.Save()); len(left) != 1 || left[0].Monitor != "old name" {
		t.Errorf("unclaimed: %+v", left)
	}
	r.feed(epoch, 1, "a c")
	var got [][4]int64
	for _, result := range r.results(epoch) {
		for _, term := range result.Terms {
			got = append(got, brief(term.Used))
		}
	}
	if want := [][4]int64{{5, 1, 0, 2}, {5, 1, 0, 2}, {1}, {0, 1}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for _, config := range []Config{{Key: "attribute user", Idle: time.Minute}, {Stream: true}} {
		if left := newRig(t, config, specs...).restore(t, epoch, old.Save()); len(left) != 3 {
			t.Errorf("%+v claims the counts of requests", config)
		}
	}
}

func TestRestoreIntoSmallerLimitsPools(t *testing.T) {
	old := newRig(t, Config{}, exprs("P(grant | k=$g)")...)
	for _, group := range []string{"A", "B", "C"} {
		old.grants(epoch, group, 10, 50)
	}
	r := newRig(t, Config{Groups: 1}, exprs("P(grant | k=$g)")...)
	r.restore(t, epoch, old.Save())
	if got := r.results(epoch); len(got) != 2 || !got[1].Pool || got[1].Terms[0].Successes != 10 {
		t.Errorf("got %+v", got)
	}
}

// A restart at any point of any sequence changes no count.
func TestSequencesGoOnAfterARestart(t *testing.T) {
	config := Config{Key: "attribute user", Idle: time.Hour}
	for seed := range uint64(rounds(100)) {
		rng := rand.New(rand.NewPCG(seed, 5))
		specs := []Spec{{Name: "one", Expr: randomTerm(rng, false).String()}, {Name: "two", Expr: randomTerm(rng, false).String()}}
		sequences, now := randomSequences(rng, false)
		before, open := newRig(t, config, specs...), map[Notes]*Sequence{}
		for i, s := range sequences {
			state, part := before.NewSequence(), 1+rng.IntN(max(1, len(s.text)-1))
			before.playPart(state, s, 0, part)
			open[Notes{int64(i), int64(part)}] = state
		}
		slices.Reverse(specs)
		r := newRig(t, config, specs...)
		r.restore(t, now, before.Save())
		suspended := before.Suspend(maps.All(open))
		if claimed, err := r.Reopen(&suspended, func(n Notes, state *Sequence) {
			r.playPart(state, sequences[n[0]], int(n[1]), len(sequences[n[0]].text)+1)
		}); !claimed || err != nil {
			t.Fatal(claimed, err)
		}
		if diff := cmp.Diff(newRig(t, config, specs...).play(sequences).results(now), r.results(now), alike); diff != "" {
			t.Fatalf("seed %d (-whole +restarted):\n%s", seed, diff)
		}
	}
}

func TestNewTermWithFirstSkipsSequencesThatBeganWithoutIt(t *testing.T) {
	config := Config{Key: "attribute user", Idle: time.Hour}
	old := newRig(t, config, Spec{Name: "m", Expr: "P(.* c | first a)"})
	suspended := old.Suspend(maps.All(map[Notes]*Sequence{{}: old.start(epoch, "a b")}))
	r := newRig(t, config, Spec{Name: "m", Expr: "P(.* c | first a) - P(c | first b)"})
	r.restore(t, after(time.Minute), old.Save())
	if _, err := r.Reopen(&suspended, func(_ Notes, s *Sequence) { r.step(s, after(time.Minute), "b c") }); err != nil {
		t.Fatal(err)
	}
	if got := r.result(after(time.Minute)).Terms; brief(got[0].Counts) != [4]int64{1} || got[1].Counts != (Counts{}) {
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

// The fixture has "g=1 a b c a b" three times and "g=2 b a" once, at the epoch.
func TestOpensVersion1(t *testing.T) {
	saved, err := ReadVersion1([]byte(fixture(t)), Recorded)
	if err != nil {
		t.Fatal(err)
	}
	for _, config := range []Config{{}, {Recent: true, Key: "attribute user", Idle: time.Hour}} {
		r, live, now := newRig(t, config, savedSpecs...), newRig(t, config, savedSpecs...), after(time.Second)
		if left := r.restore(t, now, saved); left != nil {
			t.Fatal(left)
		}
		live.feed(epoch, 3, "g=1 a b c a b")
		live.feed(epoch, 1, "g=2 b a")
		ignored := []string{"Sentence", "Since", "First", "Waiting"}
		if config.Recent { // an older start has more of δ
			ignored = append(ignored, "Lower", "Upper", "MoreTrials")
		}
		if diff := cmp.Diff(live.results(now), r.results(now), alike, cmpopts.IgnoreFields(Result{}, ignored...)); diff != "" {
			t.Error(diff)
		}
		if got := r.results(after(2 * time.Minute))[1].Terms[0].Counts; got != (Counts{}) {
			t.Errorf("restored counts stay in the window: %+v", got)
		}
	}
}

func TestVersion1LossesReachTheSameTerms(t *testing.T) {
	saved, err := ReadVersion1([]byte(`{"version":1,"monitors":[{"name":"m","expression":"P(b | a) + P(.* b)","records":[
		{"kind":"trials","a":"P(b | a)","counts":[100,100,0,1]}, {"kind":"trials","a":"P(.* b)","counts":[100,100,0,0]},
		{"kind":"requests","counts":[0,0,0,2]}, {"kind":"term","counts":[0,4,0,8]},
		{"kind":"term","b":"between","counts":[0,16,0,0]}, {"kind":"term","a":"P(.* b)","counts":[0,32,0,64]}]}]}`), Recorded)
	if err != nil {
		t.Fatal(err)
	}
	r := newRig(t, Config{}, Spec{Name: "m", Expr: "P(b | a) + P(.* b)"})
	r.restore(t, epoch, saved)
	v := r.monitors[0].Look()
	for i, want := range [][2]int64{{1 + 2 + 8, 4 + 16}, {2 + 64, 4 + 32}} {
		if got := [2]int64{v.Results()[0].Terms[i].Lost, v.doubts(v.allInstances()[i], v.all)}; got != want {
			t.Errorf("term %d has %v lost and doubted, want %v", i, got, want)
		}
	}
}

func TestDamagedVersion1IsRefused(t *testing.T) {
	for _, c := range [][3]string{
		{`"version":1`, `"v":1`, "no valid version"},
		{`[6,1,0,0]`, `[6,-1,0,0]`, "impossible"},
		{`[6,1,0,0]`, `[6,9223372036854775807,0,0]`, "too large"},
		{`[6,1,0,0]`, `[6,1,4,0]`, "impossible"},
		{`[6,1,0,0]`, `[6.5,1,0,0]`, "6.5"},
		{`"kind":"row"`, `"kind":"column"`, "impossible"},
		{`"b":"END"`, `"b":"EN"`, "impossible"},
		{`"a":"P(a | g=$g)"`, `"a":"P(z)"`, "does not have"},
	} {
		if _, err := ReadVersion1([]byte(strings.Replace(fixture(t), c[0], c[1], 1)), Recorded); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %q", c[1], err, c[2])
		}
	}
}

func TestMergeRefusesOverflow(t *testing.T) {
	saved, err := ReadVersion1([]byte(strings.Replace(fixture(t), `[6,1,0,0]`, `[2000000000000000000,1,0,0]`, 1)), Recorded)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Merge(append(saved, saved...)); err == nil {
		t.Error("no error")
	}
}

// Whatever passes validation must restore, give well-formed results, and save again.
func FuzzRestore(f *testing.F) {
	config := Config{Recent: true, Key: "attribute user", Idle: time.Hour}
	old := newRig(f, config, savedSpecs...)
	old.feed(epoch, 3, "g=1 a b c a b")
	suspended := old.Suspend(maps.All(map[Notes]*Sequence{{}: old.start(epoch, "a b g=2 a")}))
	saved := old.Save()
	f.Add(saved[0].Rows[0].Trials, saved[0].Rows[0].Sums, suspended.Packed)
	f.Fuzz(func(t *testing.T, trials, sums, packed []byte) {
		changed, sequences := slices.Clone(saved), suspended
		changed[0].Rows, sequences.Packed = []savedRow{{rowName: rowName{Kind: kindTrials}, Trials: trials, Sums: sums}}, packed
		if changed[0].Validate() != nil {
			return
		}
		r := newRig(t, config, savedSpecs...)
		r.restore(t, epoch, changed)
		if _, err := r.Reopen(&sequences, func(_ Notes, s *Sequence) { r.step(s, epoch, "b c a") }); err != nil {
			return
		}
		for _, result := range r.results(epoch) {
			if !(result.Lower <= result.Upper) {
				t.Errorf("%s gives %v", result.Monitor, result)
			}
		}
		if len(r.Save()) != len(saved) {
			t.Error("a term was not saved again")
		}
	})
}
