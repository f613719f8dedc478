package baseline

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/pfsa"
)

// takenAsExact returns b as if its reference had no sampling error.
func takenAsExact(b *Baseline) *Baseline {
	other := *b
	other.Entries = slices.Clone(b.Entries)
	for i := range other.Entries {
		takeAsExact(&other.Entries[i].reference)
	}
	takeAsExact(&other.Reference)
	return &other
}

func takeAsExact(r *reference) {
	const times = 1 << 14
	r.Transitions, r.Mean, r.Peak = slices.Clone(r.Transitions), slices.Clone(r.Mean), slices.Clone(r.Peak)
	for i := range r.Transitions {
		r.Transitions[i].Signs = slices.Clone(r.Transitions[i].Signs)
	}
	r.Units, r.Held = r.Units*times, r.Held*times
	for _, signs := range r.allSigns() {
		for i := range signs {
			signs[i].Hits, signs[i].Shift = signs[i].Hits*times, 0
		}
	}
}

// Each run has a reference of its own, so the rate covers its sampling error.
// The same runs with that error ignored show that a breach would be seen.
func TestFiguresOfFalseDrift(t *testing.T) {
	units := testenv.Sized(10_000, 100_000, 100_000)
	alarms, naiveAlarms, all := 0, 0, 0
	for _, c := range []struct {
		traffic
		reference, runs int
	}{
		{shopTraffic, 50, testenv.Sized(5, 6, 100)},
		{shopTraffic, 250, testenv.Sized(2, 5, 100)},
		{shopTraffic, 20_000, testenv.Sized(0, 1, 50)},
		{longTailTraffic, 1000, testenv.Sized(0, 1, 50)},
		{visitorTraffic, 250, testenv.Sized(0, 1, 20)},
		{burstTraffic, 40, testenv.Sized(2, 4, 100)},
		{burstTraffic, 150, testenv.Sized(0, 1, 100)},
		{burstTraffic, 500, testenv.Sized(1, 2, 200)},
		{burstTraffic, 5000, testenv.Sized(0, 2, 100)},
		{sortedTraffic, 2000, testenv.Sized(0, 1, 100)},
		{batchTraffic, 5000, testenv.Sized(0, 1, 100)},
		{mixedTraffic, 20_000, testenv.Sized(0, 0, 50)},
		{dailyTraffic, day, testenv.Sized(0, 1, 30)},
		{parityTraffic, 160, testenv.Sized(1, 1, 10)},
		{stickyTraffic, 1600, testenv.Sized(0, 1, 10)},
		{xorTraffic, 1600, testenv.Sized(0, 0, 10)},
	} {
		if c.runs == 0 {
			continue
		}
		n, naive := 0, 0
		for seed := range c.runs {
			b, next := c.train(t, seed, c.reference)
			if c.until(judgeOf(t, b, Rates{}), next, units, drifts) > 0 {
				n++
			}
			if c.until(judgeOf(t, takenAsExact(b), Rates{}), next, units/10, drifts) > 0 {
				naive++
			}
		}
		t.Logf("%s, reference of %d: false drift in %d of %d runs of %d; with the reference taken as exact, in %d within %d",
			c.name, c.reference, n, c.runs, units, naive, units/10)
		if tooMany(n, c.runs, DefaultFalseDrift) {
			t.Errorf("%s: that is above the promised rate", c.name)
		}
		alarms, naiveAlarms, all = alarms+n, naiveAlarms+naive, all+c.runs
	}
	if tooMany(alarms, all, DefaultFalseDrift) {
		t.Errorf("false drift in %d of all %d runs", alarms, all)
	}
	if !tooMany(naiveAlarms, all, DefaultFalseDrift) {
		t.Errorf("the simulation is too weak: it passes a reference taken as exact, with %d alarms in %d runs", naiveAlarms, all)
	}
}

// Symbols that occur once cost an automaton other bits if it has seen them.
func TestTrainingDataIsNotDrift(t *testing.T) {
	var sequences [][]string
	for i := range 300 {
		sequences = append(sequences, []string{"get", strconv.Itoa(i), "ok"})
	}
	if at := firstDrift(judgeOf(t, trainOn(t, false, sequences), Rates{}), slices.Repeat(sequences, 5)); at > 0 {
		t.Errorf("drift at sequence %d", at)
	}
}

func TestChangeWithinToleranceIsNormal(t *testing.T) {
	b, _ := shopTraffic.train(t, 1, testenv.Sized(10_000, 50_000, 50_000))
	slight := usualShop
	slight.buy = scaleOdds(slight.buy, 1.15)
	if at := shopTraffic.until(judgeOf(t, b, Rates{}), slight.start(random(2)), testenv.Sized(20_000, 300_000, 1e7), drifts); at > 0 {
		t.Errorf("drift came on at sequence %d", at)
	}
	slight.buy = scaleOdds(usualShop.buy, 2)
	for tolerance, want := range map[float64]bool{DefaultTolerance: true, 2: false} {
		if at := shopTraffic.until(judgeOf(t, b, Rates{Tolerance: tolerance}), slight.start(random(2)), 20_000, drifts); at > 0 != want {
			t.Errorf("twice the odds with the tolerance %v: drift at sequence %d", tolerance, at)
		}
	}
}

func TestLargerSortedBatchesAreNotDrift(t *testing.T) {
	b, _ := sortedTraffic.train(t, 1, 5000)
	if at := sortedTraffic.until(judgeOf(t, b, Rates{}), sorted(120, 120, usualShop.start)(random(2)), testenv.Sized(5000, 50_000, 1e6), drifts); at > 0 {
		t.Errorf("drift came on at sequence %d", at)
	}
}

// oneIn replaces one sequence in n.
func oneIn(n int, next source, odd ...pfsa.Symbol) source {
	r := random(n)
	return func(to []pfsa.Symbol) []pfsa.Symbol {
		if r.IntN(n) == 0 {
			return append(to, odd...)
		}
		return next(to)
	}
}

// A fault is found soon, also after a long normal stretch; it is named; drift
// stays on while it lasts; and drift clears when it is over.
func TestFiguresOfFaults(t *testing.T) {
	with := func(change func(*shop)) source {
		s := usualShop
		change(&s)
		return s.start(random(7))
	}
	for _, c := range []struct {
		traffic
		fault     string
		reference int
		source    source
		within    int
		names     string
	}{
		{shopTraffic, "half the payments fail", 5000, with(func(s *shop) { s.fail = 0.5 }), 200, "pay → fail"},
		{shopTraffic, "half the payments fail", 500, with(func(s *shop) { s.fail = 0.5 }), 600, "pay → fail"},
		{shopTraffic, "nobody buys (less surprising)", 5000, with(func(s *shop) { s.buy = 0 }), 120, "item → cart"},
		{shopTraffic, "purchases fall from 40% to 25%", 20_000, with(func(s *shop) { s.buy = 0.25 }), 3000, "item → cart"},
		{shopTraffic, "retries double", 20_000, with(func(s *shop) { s.retry = 0.4 }), 3000, "pay → retry"},
		{shopTraffic, "1% take a new path", 20_000, oneIn(100, usualShop.start(random(7)), home, fail), 6000, "home → fail"},
		{dailyTraffic, "1% take a new path", day, oneIn(100, daily(random(7)), home, fail), 6000, "home → fail"},
		{burstTraffic, "nobody buys", 20_000, inBursts(shop{health: 0.1})(random(7)), 4000, "item → cart"},
		{sortedTraffic, "purchases fall from 40% to 25%", 20_000, sorted(30, 30, shop{0.1, 0.25, 0.2, 0.02}.start)(random(7)), 3000, "item → cart"},
		{batchTraffic, "nobody buys", 20_000, sorted(1, 400, shop{health: 0.1}.start)(random(7)), 4000, "item → cart"},
		{visitorTraffic, "tastes narrow", 1000, visitors(0.4)(random(7)), 400, "search → search"},
		{parityTraffic, "it becomes a fair coin", 1600, coin.start(random(7)), 50, "home → search"},
		{xorTraffic, "it becomes a fair coin", 1600, coin.start(random(7)), 50, ""},
	} {
		if testing.Short() && (c.name != shopTraffic.name || c.reference > 5000) {
			continue
		}
		b, normal := c.train(t, 3, c.reference)
		stretch := testenv.Sized(1000, 10_000, 1_000_000)
		fresh := c.until(judgeOf(t, b, Rates{}), c.source, c.within, drifts)
		j := judgeOf(t, b, Rates{})
		if at := c.until(j, normal, stretch, drifts); at > 0 {
			t.Fatalf("%s: false drift at %d", c.name, at)
		}
		late := c.until(j, c.source, c.within, drifts)
		if fresh == 0 || late == 0 {
			t.Errorf("%s, %s: drift after %d and %d, want 1 to %d", c.name, c.fault, fresh, late, c.within)
			continue
		}
		if at := c.until(j, c.source, testenv.Sized(1000, 5000, 100_000), settles); at > 0 {
			t.Errorf("%s, %s: drift went off %d into the fault", c.name, c.fault, at)
		}
		changes := j.Drift().Changes
		top := changes[:min(3, len(changes))]
		if c.names != "" && !slices.ContainsFunc(top, func(change Change) bool { return change.String() == c.names }) {
			t.Errorf("%s, %s: %q is not among the first changes of %v", c.name, c.fault, c.names, changes)
		}
		cleared := c.until(j, normal, max(2*quietUnits, 2*quietGaps*c.within), settles)
		if cleared == 0 || c.until(j, normal, 2000, drifts) > 0 || j.Drift().Alarms != 1 {
			t.Errorf("%s, %s: drift did not clear for good: %+v", c.name, c.fault, j.Drift())
		}
		t.Logf("%s, reference of %d, %s: drift after %d, or after %d following %d normal; clears after %d",
			c.name, c.reference, c.fault, fresh, late, stretch, cleared)
	}
}

// Two groups share some steps and then swap their outcomes' odds, so that no
// pair of symbols changes its frequency.
func TestDriftBehindSharedSteps(t *testing.T) {
	loans := func(shared []string, grant float64, n int) (sequences [][]string) {
		r := random(n)
		for i := range n {
			group, p, outcome := "A", grant, "deny"
			if i%2 == 1 {
				group, p = "B", 1-grant
			}
			if r.Float64() < p {
				outcome = "grant"
			}
			sequences = append(sequences, slices.Concat([]string{group}, shared, []string{outcome}))
		}
		return sequences
	}
	one, two := []string{"review"}, []string{"check", "review"}

	j := judgeOf(t, trainOn(t, false, loans(one, 0.5, 4000)), Rates{})
	if firstDrift(j, loans(one, 0.9, 500)) == 0 {
		t.Fatal("no drift behind one shared step")
	}
	if changes := j.Drift().Changes; len(changes) == 0 || len(changes[0].From) != 2 || changes[0].From[1] != "review" {
		t.Errorf("the changes %v do not begin with a group and its review", changes)
	}

	j = judgeOf(t, trainOn(t, false, loans(two, 0.9, 4000)), Rates{})
	if firstDrift(j, loans(two, 0.5, 500)) == 0 {
		t.Fatal("no drift behind two shared steps")
	}
	countAnomalies(j, loans(two, 0.5, 300))
	if d := j.Drift(); d.BitsNow < d.BitsBefore+0.1 {
		t.Errorf("surprise went from %.2f to %.2f bits a step, want a rise", d.BitsBefore, d.BitsNow)
	}
}

func TestChangesNameNewSymbols(t *testing.T) {
	j := judgeOf(t, trainOn(t, false, slices.Repeat([][]string{{"a", "b"}}, 500)), Rates{})
	if firstDrift(j, slices.Repeat([][]string{{"a", "END"}}, 50)) == 0 {
		t.Fatal("no drift")
	}
	var got []string
	for _, c := range j.Drift().Changes {
		got = append(got, describe(c))
	}
	if want := []string{`a → "END": 0.00 to 1.00`, "a → b: 1.00 to 0.00"}; !slices.Equal(got, want) {
		t.Errorf("changes %q, want %q", got, want)
	}
}

// Which request comes is the mix. What follows its first symbol is how it is served.
func TestMixOfEntriesIsNotJudged(t *testing.T) {
	requests := func(n int, errors float64, routes ...string) (sequences [][]string) {
		r := random(n)
		for range n {
			route, cache, status := routes[r.IntN(len(routes))], "miss", "status=200"
			if r.Float64() < map[string]float64{"route=/item": 0.9, "route=/report": 0.1}[route] {
				cache = "hit"
			}
			if r.Float64() < errors {
				status = "status=500"
			}
			sequences = append(sequences, []string{route, "lookup", cache, status})
		}
		return sequences
	}
	day := append(slices.Repeat([]string{"route=/item"}, 19), "route=/report")
	night := append(slices.Repeat([]string{"route=/report", "route=/backup"}, 10), "route=/item")
	b := trainOn(t, false, requests(5000, 0.01, day...))
	j := judgeOf(t, b, Rates{})
	if at := firstDrift(j, requests(20_000, 0.01, night...)); at > 0 || j.Unjudged() < 9000 || j.Unjudged() > 10_000 {
		t.Errorf("drift at %d of the night, with %d unjudged", at, j.Unjudged())
	}
	if firstDrift(j, requests(500, 0.5, night...)) == 0 {
		t.Error("errors at night are no drift")
	}
	for _, words := range [][]string{{"lookup", "hit", "status=200"}, {"status=503"}, nil} {
		j := judgeOf(t, b, Rates{})
		if firstDrift(j, slices.Repeat([][]string{words}, 20)) == 0 || j.Drift().Changes[0].From[0] != "START" {
			t.Errorf("%q, which lacks its entry: %+v", words, j.Drift())
		}
	}
}

func TestFirstSymbolThatIsNoEntry(t *testing.T) {
	for _, pair := range [][2]string{{"heads", "tails"}, {"status=200 route=/a", "status=500 route=/a"}, {"INFO saved", "ERROR saved"}} {
		usual, other := strings.Fields(pair[0]), strings.Fields(pair[1])
		normal := slices.Repeat(append(slices.Repeat([][]string{usual}, 19), other), 100)
		if firstDrift(judgeOf(t, trainOn(t, false, normal), Rates{}), slices.Repeat([][]string{usual, other}, 200)) == 0 {
			t.Errorf("no drift when %q goes from 5%% to 50%%", other)
		}
	}
}

func TestOnlyAttributesThatNameARequestAreEntries(t *testing.T) {
	for key, want := range map[string]bool{"check=": true, "http.route=": false, "": false} {
		one, other := []string{key + "a", "group=A"}, []string{key + "b", "group=A"}
		b, err := Train(t.Context(), corpusOf(false, slices.Repeat([][]string{one, other}, 500)), Options{Telemetry: true})
		check(t, err)
		if at := firstDrift(judgeOf(t, b, Rates{}), slices.Repeat([][]string{one}, 500)); at > 0 != want {
			t.Errorf("%q: drift at %d", key, at)
		}
	}
}

func TestIgnoredSymbolsAreScoredButNoDrift(t *testing.T) {
	requests := func(status, duration string) [][]string {
		return slices.Repeat([][]string{{"route=/a", status, duration}}, 1000)
	}
	b, err := Train(t.Context(), corpusOf(false, requests("status=ok", "duration=upto-100ms")), Options{Ignored: []string{"duration="}})
	check(t, err)
	j, slower := judgeOf(t, b, Rates{}), requests("status=ok", "duration=upto-1s")
	if firstDrift(j, slower) > 0 || !j.Words(slower[0]).Anomalous || firstDrift(j, requests("status=error", "duration=upto-1s")) == 0 {
		t.Errorf("drift is %+v", j.Drift())
	}
}

// A short night is little of the reference, but each of them is long enough to prove a change.
func TestPhaseOfTheReferenceIsNormal(t *testing.T) {
	night := usualShop
	night.retry = 0.8
	phase := func(n int) source {
		usual, other, at := usualShop.start(random(n)), night.start(random(n)), 0
		return func(to []pfsa.Symbol) []pfsa.Symbol {
			if at++; at%n < n/50 {
				return other(to)
			}
			return usual(to)
		}
	}
	b, err := Train(t.Context(), shopTraffic.corpus(phase(40_000), 40_000), Options{})
	check(t, err)
	if at := shopTraffic.until(judgeOf(t, b, Rates{}), night.start(random(1)), 10_000, drifts); at > 0 {
		t.Errorf("drift at %d", at)
	}
}

// Three hours of a log, without their times, have only the afternoon's share of
// cached answers. That its mix moves shows that the rest of the day may differ.
func TestPartOfADayAllowsForTheRest(t *testing.T) {
	r := random(1)
	hours := func(from, to, errors float64) (sequences [][]string) {
		for hour := from; hour < to; hour += 1.0 / 4000 {
			noon := (1 - math.Cos(2*math.Pi*hour/24)) / 2
			route, status := "/feed", "200"
			if r.Float64() < 0.1+0.8*noon {
				route = "/page"
			}
			if x := r.Float64(); x < errors {
				status = "500"
			} else if x < 0.08+0.17*noon {
				status = "304"
			}
			sequences = append(sequences, []string{route, status})
		}
		return sequences
	}
	j := judgeOf(t, trainOn(t, false, hours(14, 17, 0.002)), Rates{})
	if at := firstDrift(j, hours(17, 48, 0.002)); at > 0 {
		t.Errorf("drift after %d hours: %v", at/4000, j.Drift().Changes)
	}
	if firstDrift(j, hours(48, 48.5, 0.1)) == 0 {
		t.Error("errors are no drift")
	}
}

// Few sequences are not taken for bursts unless they show some.
func TestShortReferenceWithoutRunsFindsDrift(t *testing.T) {
	usual := slices.Repeat([][]string{{"a", "b", "c"}}, 25)
	for _, odd := range [][][]string{nil, {{"a", "c"}}} {
		j := judgeOf(t, trainOn(t, false, slices.Concat(usual, odd, usual)), Rates{})
		if firstDrift(j, slices.Repeat([][]string{{"a", "x"}}, 100)) == 0 || j.AnomalyRate() > 0.05 {
			t.Errorf("with %v among them: no drift, or the anomaly rate %v", odd, j.AnomalyRate())
		}
	}
}
