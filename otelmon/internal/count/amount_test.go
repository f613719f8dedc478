package count

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// events reads events, parted by commas, a second apart. A word such as x:5 is a number.
func (r *rig) events(s *Sequence, at Instant, line string) *Sequence {
	if r.Advance(max(r.now, at)); s == nil {
		s = r.NewSequence()
		s.Seen = at
		s.Start(at)
	}
	s.Seen = at
	var steps []symbol.Step
	var m symbol.Measures
	for i, event := range strings.Split(line, ",") {
		from, first := len(steps), len(m.Numbers)
		m.End = at.Add(time.Duration(i) * time.Second)
		for word := range strings.FieldsSeq(event) {
			if name, text, ok := strings.Cut(word, ":"); ok {
				x, _ := strconv.ParseFloat(text, 64)
				m.Numbers = append(m.Numbers, symbol.Number{Name: r.alphabet.NumberName(name), Value: symbol.Amount(x)})
			} else {
				steps = append(steps, symbol.Step{Symbol: r.alphabet.Intern(word), At: m.End})
			}
		}
		for j := range m.Numbers[first:] {
			m.Numbers[first+j].From, m.Numbers[first+j].To = int32(from), int32(len(steps))
		}
	}
	s.Read(steps, m)
	s.Pause()
	return s
}

// amount reads n sequences that have the number x.
func (r *rig) amount(at Instant, n int, x float64) {
	r.Advance(max(r.now, at))
	s := r.NewSequence()
	s.Seen, s.Times = at, int64(n)
	s.Start(at)
	s.Read(nil, symbol.Measures{Numbers: []symbol.Number{{Name: r.alphabet.NumberName("x"), Value: x}}})
	s.End(at)
}

func TestWhatATrialGathers(t *testing.T) {
	for _, c := range []struct {
		expr, events string
		trials       int64
		mean         float64
	}{
		{"E(sum(x))", "x:1 y:100, a x:2, x:4", 1, 7},
		{"E(sum(x))", "a", 1, 0},
		{"E(sum(x) | a)", "x:1, x:2 a, x:4, a x:8", 1, 14},
		{"E(sum(x) until b | a)", "a x:1, x:2, b x:4, x:8, a x:3", 2, 5},
		{"E(sum(x) until b | a)", "a b x:3, x:8", 1, 3},
		{"E(sum(x) until b | first a)", "a x:1, b, a x:8", 1, 1},
		{"E(sum(x) until a | a)", "a x:1, x:2, a x:5", 2, 4},
		{"E(sum(x) until . | a)", "a c x:1, a x:2, b x:100", 2, 1.5},
		{"E(sum(x) cap 5)", "x:3, x:3", 1, 5},
		{"E(count(b))", "b, a b, b", 1, 3},
		{"E(count(b) | first b)", "b, b, b", 1, 2},
		{"E(count(b) until c | a)", "b, a, b, b, c, b, a, c", 2, 1},
		{"E(time until b | a)", "c, a, a, c, b, c", 1, 3},
		{"E(time | a)", "c, a, c, c", 1, 2},
		{"E(time until b cap 2s | a)", "a, b, a, c, c, c, b, a", 3, 5.0 / 3},
		{"E(time until b | a)", "a, c", 1, math.Inf(1)},
		{"Q(0.5, count(b) until c | a)", "a b c, a b b b c, a b b b b b c, a b b b b b b c", 4, 3},
	} {
		r := newRig(t, Config{}, exprs(c.expr)...)
		r.events(nil, epoch, c.events).End(after(time.Hour))
		got := r.result(epoch).Terms[0]
		if got.Successes+got.Failures != c.trials || got.Pending+got.Lost != 0 || got.Amounts.Value != c.mean {
			t.Errorf("%s on %s: got %v in %v, want %v in %d", c.expr, c.events, got.Amounts.Value, brief(got.Counts), c.mean, c.trials)
		}
	}
}

func TestABadNumberLosesItsTrialAndSaysSo(t *testing.T) {
	r := newRig(t, Config{}, exprs("E(sum(x) until b cap 10 | first a)", "P(.* b | a)")...)
	for _, bad := range []string{"-1", "Inf", "NaN"} {
		r.events(nil, epoch, "a x:1, x:"+bad+", b, a x:1, b").End(epoch)
	}
	r.events(nil, epoch, "a x:1 y:-1, b").End(epoch)
	got := r.results(epoch)
	if c := brief(got[0].Terms[0].Counts); c != [4]int64{1, 0, 0, 3} || !strings.Contains(strings.Join(got[0].Warnings, ""), "3 trials") {
		t.Errorf("got %v with %q", c, got[0].Warnings)
	}
	if c := brief(got[1].Terms[0].Counts); c != [4]int64{7, 0, 0, 0} {
		t.Errorf("the probability has %v", c)
	}
}

func TestAmountsThatCannotBeMeasuredAreRefused(t *testing.T) {
	for want, c := range map[string]struct {
		Config
		Spec
	}{
		"hoeffding method":        {Spec: Spec{Expr: "E(time)", Method: Hoeffding}},
		"bayes method":            {Spec: Spec{Expr: "P(a) * Q(0.5, time)", Method: Bayes}},
		"credible method":         {Spec: Spec{Expr: "E(time)", Method: Credible}},
		"cannot assume Markov":    {Spec: Spec{Expr: "E(count(a))", AssumeMarkov: true}},
		"needs until":             {Config{Stream: true}, Spec{Expr: "E(time | a)"}},
		"expected one of tokens":  {Config{Numbers: []string{"tokens"}}, Spec{Expr: "E(sum(token))"}},
		"no rule produces the ke": {Config{Keys: []string{"k"}}, Spec{Expr: "E(count(j=1))"}},
	} {
		if err := Check(c.Config, c.Spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", c.Expr, err, want)
		}
	}
}

func TestAMeanWithoutACapOrANumberSaysSo(t *testing.T) {
	r := newRig(t, Config{}, exprs("E(sum(x)) < 10", "E(sum(x)) < 1", "E(sum(y) cap 5)")...)
	r.amount(epoch, 1000, 2)
	got := r.results(epoch)
	if got[0].Verdict != Undecided || !math.IsInf(got[0].Upper, 1) || !strings.Contains(got[0].Waiting, "give it a cap") {
		t.Errorf("got %v, waiting for %q", got[0], got[0].Waiting)
	}
	if got[1].Verdict != Violated || len(got[1].Warnings) > 0 || !strings.Contains(strings.Join(got[2].Warnings, ""), "y has never been seen") {
		t.Errorf("got %v with %q, and %q", got[1], got[1].Warnings, got[2].Warnings)
	}
}

func TestALowCapHidesNoRunaway(t *testing.T) {
	r := newRig(t, Config{}, exprs("E(sum(x) cap 20) <= 8", "8 >= E(sum(x) cap 20)", "E(sum(x) cap 5) <= 8")...)
	if got := r.results(epoch)[2]; got.Verdict != Undecided {
		t.Errorf("with no trial: %v", got)
	}
	r.amount(epoch, 990, 4)
	if got := r.result(epoch); got.Verdict != Holds || got.Cut() != 0 {
		t.Errorf("without runaways: %v", got)
	}
	var open []*Sequence
	for range 10 {
		open = append(open, r.events(nil, after(time.Second), "x:1000"))
	}
	for _, when := range []string{"still running", "ended"} {
		for _, got := range r.results(after(2 * time.Second)) {
			if got.Verdict != Undecided || got.Cut() != 0.01 || !strings.Contains(got.Waiting, "raise the cap") {
				t.Errorf("%s, %s: %v, waiting for %q", got.Expr, when, got, got.Waiting)
			}
		}
		for _, s := range open {
			s.End(after(time.Second))
		}
	}
	if got := r.result(after(2 * time.Second)); got.Terms[0].Amounts.Uncut != 13.96 || got.Estimate != 4.16 {
		t.Errorf("got %v and %+v", got, got.Terms[0].Amounts)
	}
}

func TestATimeFailsItsGoalWhenWithinWould(t *testing.T) {
	r := newRig(t, Config{}, exprs("P(.* ack within 5s | first got) >= 0.9", "Q(0.9, time until ack | first got) < 5s", "Q(0.9, time until ack | first got) <= 5s")...)
	var open []*Sequence
	for range 50 {
		open = append(open, r.events(nil, epoch, "got"))
	}
	verdicts := func(d time.Duration) (got []Verdict) {
		for _, s := range open {
			s.Expire(after(d))
		}
		for _, result := range r.results(after(d)) {
			got = append(got, result.Verdict)
		}
		return got
	}
	got := slices.Concat(verdicts(5*time.Second-1), verdicts(5*time.Second), verdicts(5*time.Second+1))
	if !slices.Equal(got, []Verdict{0, 0, 0, -1, -1, 0, -1, -1, -1}) {
		t.Errorf("got %v", got)
	}
	for _, s := range open {
		r.events(s, after(time.Minute), "ack").End(after(time.Minute))
	}
	if got := r.results(after(time.Minute))[1]; got.Estimate != 60 || got.Upper < 60 && got.Lower > 58 || brief(got.Terms[0].Counts) != [4]int64{0, 50, 0, 0} {
		t.Errorf("once the acks have come: %v with %v", got, brief(got.Terms[0].Counts))
	}
}

func TestWhatOpenAndLostTrialsHaveGatheredRaisesTheLowerEnd(t *testing.T) {
	r := newRig(t, Config{}, exprs("E(sum(x)) < 10", "E(sum(x) cap 1000) < 10", "Q(0.5, sum(x)) + 0 < 10")...)
	for i := range 200 {
		if s := r.events(nil, epoch, "x:60, x:40"); i%2 == 0 {
			s.Abandon()
		}
	}
	for _, got := range r.results(epoch) {
		if got.Verdict != Violated || got.Lower > 100 || got.Upper < 1000 || !math.IsNaN(got.Estimate) {
			t.Errorf("%s: %v", got.Expr, got)
		}
	}
}

func TestMissingNumbersAndCountedSymbolsPutAnAmountInDoubt(t *testing.T) {
	r := newRig(t, Config{}, exprs("E(sum(x) cap 10)", "E(count(b) cap 10)", "P(.* c)")...)
	r.amount(epoch, 100, 1)
	before := r.results(epoch)
	for range 10 {
		r.Miss(epoch, Missing{Numbers: []symbol.Number{{Name: r.alphabet.NumberName("x")}}})
		r.miss(epoch, Anywhere, "b")
	}
	for i, got := range r.results(epoch) {
		if doubted := got.Terms[0].Doubted; i < 2 && (doubted != 10 || got.Upper < before[i].Upper+0.9) || i == 2 && doubted != 0 {
			t.Errorf("%s: %v with %d doubts, after %v", got.Expr, got, doubted, before[i])
		}
	}
}

func TestAmountsAreAboutNowOrTheirWindowOrAllTime(t *testing.T) {
	var specs []Spec
	for _, expr := range []string{"E(sum(x) cap 50)", "Q(0.5, sum(x))", "Q(0.5, sum(x)) < 100"} {
		specs = append(specs, Spec{Expr: expr}, Spec{Name: "w" + expr, Expr: expr, Window: 10 * time.Minute}, Spec{Name: "a" + expr, Expr: expr, AllTime: true})
	}
	r, random := newRig(t, Config{Recent: true}, specs...), rand.New(rand.NewPCG(1, 1))
	for second := range 4 * 3600 {
		size := 1.0
		if second >= 3*3600+1800 {
			size = 4
		}
		r.amount(after(time.Duration(second)*time.Second), 1, size*(0.5+random.Float64()))
	}
	for i, got := range r.results(after(4 * time.Hour)) {
		want := 4.0
		if i%3 == 2 {
			want = []float64{1.375, 0.5 + 4.0/7, 0.5 + 4.0/7}[i/3]
		}
		if got.Lower > want || got.Upper < want || math.Abs(got.Estimate/want-1) > 0.08 {
			t.Errorf("%s: got %v, want %v", got.Monitor, got, want)
		}
	}
}

func TestAmountsInArithmeticAndGroups(t *testing.T) {
	r := newRig(t, Config{}, exprs("E(sum(x) cap 8 | k=B) - E(sum(x) cap 8 | k=A) > 0", "max(Q(0.9, sum(x) | k=$g)) < 3",
		"E(sum(x) cap 8) / P(k=B) < 8", "E(sum(x) cap 8 | k=A) / (E(sum(x) cap 8 | k=A) + E(sum(x) cap 8 | k=B)) < 0.3", "min(E(sum(x) | k=$g)) > 0.5")...)
	for range 500 {
		r.events(nil, epoch, "k=A x:1").End(epoch)
		r.events(nil, epoch, "k=B x:4").End(epoch)
	}
	got := r.results(epoch)
	for i, want := range []float64{3, 4, 5, 0.2, 1} {
		if got[i].Estimate != want || (got[i].Verdict == Holds) == (i == 1) || got[i].Verdict == Undecided {
			t.Errorf("%s: got %v, want %v", got[i].Expr, got[i], want)
		}
	}
	if !slices.Equal(got[1].Worst, []string{"B"}) {
		t.Errorf("the worst is %q", got[1].Worst)
	}
}

func TestAmountsAreSavedMergedAndGoOn(t *testing.T) {
	config := Config{Key: "user", Idle: time.Hour}
	specs := exprs("E(sum(x) cap 10 | k=$g)", "Q(0.5, sum(x)) < 5", "Q(0.9, time until b | first k=A) < 30s", "E(time)")
	replicas, whole := []*rig{newRig(t, config, specs...), newRig(t, config, specs...)}, newRig(t, config, specs...)
	var open, goesOn []*Sequence
	for i := range 200 {
		line := "k=A x:" + strconv.Itoa(i%13) + ", b"
		replicas[i%2].events(nil, epoch, line).End(epoch)
		whole.events(nil, epoch, line).End(epoch)
	}
	for _, line := range []string{"k=A x:2", "k=A x:20", "k=A x:20, x:-1", "k=A"} {
		open, goesOn = append(open, replicas[0].events(nil, epoch, line)), append(goesOn, whole.events(nil, epoch, line))
	}
	open[0].Expire(after(time.Minute))
	goesOn[0].Expire(after(time.Minute))
	suspended := replicas[0].Suspend(func(yield func(Notes, *Sequence) bool) {
		for _, s := range open {
			yield(Notes{}, s)
		}
	})
	merged, err := Merge(append(replicas[0].Save(), replicas[1].Save()...))
	if err != nil {
		t.Fatal(err)
	}
	again, later := newRig(t, config, specs...), after(2*time.Minute)
	again.restore(t, later, merged)
	if _, err := again.Reopen(&suspended, func(_ Notes, s *Sequence) { again.events(s, later, "b x:1").End(later) }); err != nil {
		t.Fatal(err)
	}
	for _, s := range goesOn {
		whole.events(s, later, "b x:1").End(later)
	}
	want := whole.results(later)
	for i, got := range again.results(later) {
		if got.String() != want[i].String() || got.Terms[0].Counts != want[i].Terms[0].Counts || got.Terms[0].Amounts != want[i].Terms[0].Amounts {
			t.Errorf("%s: got %v %+v\nwant %v %+v", got.Expr, got, got.Terms[0], want[i], want[i].Terms[0])
		}
	}
}

func TestAQuantileKeepsItsAmountsUnderAnotherGoal(t *testing.T) {
	r := newRig(t, Config{}, Spec{Name: "sum", Expr: "Q(0.5, sum(x)) < 5"}, Spec{Name: "count", Expr: "Q(0.5, count(a))"})
	for i := range 1000 {
		r.events(nil, after(time.Duration(i)*time.Minute), strings.Repeat("a ", i%10)+"x:"+strconv.Itoa(i%10)).End(r.now)
	}
	for _, c := range []struct {
		name, expr string
		want       [4]int64
	}{
		{"sum", "Q(0.5, sum(x)) < 7.5", [4]int64{800, 200, 0, 0}},
		{"sum", "Q(0.5, sum(x)) <= 7", [4]int64{700, 200, 0, 100}},
		{"sum", "Q(0.5, sum(x))", [4]int64{1000, 0, 0, 0}},
		{"count", "Q(0.5, count(a)) <= 7", [4]int64{800, 200, 0, 0}},
	} {
		again := newRig(t, Config{}, Spec{Name: c.name, Expr: c.expr})
		again.restore(t, r.now, r.Save())
		if got := again.result(r.now); brief(got.Terms[0].Counts) != c.want || got.Estimate != 4 || got.Compares && got.Verdict != Holds {
			t.Errorf("%s: got %v with %v, want %v", c.expr, got, brief(got.Terms[0].Counts), c.want)
		}
	}
}

func TestDamagedAmountsAreRefused(t *testing.T) {
	r := newRig(t, Config{}, exprs("Q(0.5, sum(x))")...)
	r.amount(epoch, 3, 1.5)
	r.amount(epoch, 2, 70)
	saved := r.Save()[0]
	packed := saved.Rows[0].Amounts
	for n := 1; n < len(packed); n++ {
		if saved.Rows[0].Amounts = packed[:n]; saved.Validate() == nil {
			t.Errorf("%d of %d bytes passed", n, len(packed))
		}
	}
}

func TestAViewKeepsItsAmountsAndCountingAllocatesNothing(t *testing.T) {
	r := newRig(t, Config{}, exprs("E(sum(x) cap 10)", "Q(0.5, sum(x)) < 3")...)
	r.amount(epoch, 1, 1)
	view := r.monitors[0].Look()
	s, m := r.NewSequence(), symbol.Measures{Numbers: []symbol.Number{{Name: r.alphabet.NumberName("x"), Value: 1.01}}}
	s.Seen = epoch
	allocations := testing.AllocsPerRun(100, func() {
		s.Start(epoch)
		s.Read(nil, m)
		s.End(epoch)
	})
	if got := view.Results()[0].Estimate; got != 1 || allocations != 0 {
		t.Errorf("the earlier view has %v, and a sequence allocates %v times", got, allocations)
	}
}

func TestAQuantileGetsItsUpperEndAndAMeanItsVerdictAsDocumented(t *testing.T) {
	for recent, want := range map[bool][2]int{false: {1500, 700}, true: {3000, 2100}} {
		r := newRig(t, Config{Recent: recent}, exprs("Q(0.99, sum(x))", "E(sum(x) cap 100) < 1")...)
		var got [2]int
		for n := 50; n < 10000 && min(got[0], got[1]) == 0; n += 50 {
			now := after(time.Duration(n) * time.Second)
			r.amount(now, 50, 0.001)
			for i, result := range r.results(now) {
				if got[i] == 0 && !math.IsInf(result.Upper, 1) && (i == 0 || result.Verdict == Holds) {
					got[i] = n
				}
			}
		}
		for i := range got {
			if math.Abs(float64(got[i])/float64(want[i])-1) > 0.15 {
				t.Errorf("recent %v: after %v trials, want about %v", recent, got, want)
			}
		}
	}
}

// BenchmarkAmounts counts a busy route's latencies for a time, and reports what one term then holds.
func BenchmarkAmounts(b *testing.B) {
	for name, expr := range map[string]string{"P": "P(END)", "E": "E(sum(x) cap 10s)", "Q": "Q(0.99, sum(x)) < 1s"} {
		r, random := newRig(b, Config{Recent: true}, exprs(expr)...), rand.New(rand.NewPCG(1, 1))
		s, m := r.NewSequence(), symbol.Measures{Numbers: []symbol.Number{{Name: r.alphabet.NumberName("x")}}}
		request := func() {
			m.Numbers[0].Value = 0.05 * math.Exp(random.NormFloat64())
			s.Start(s.Seen)
			s.Read(nil, m)
			s.End(s.Seen)
		}
		for age := 30 * day; age > time.Second; age -= age / 100 {
			s.Seen = after(-age)
			r.Advance(s.Seen)
			for range 500 {
				request()
			}
		}
		b.Run(name+"/trial", func(b *testing.B) {
			for b.Loop() {
				request()
			}
		})
		b.Run(name+"/result", func(b *testing.B) {
			for b.Loop() {
				request()
				r.result(s.Seen)
			}
			bytes := 0
			for _, bucket := range r.terms[0].plain.record(Recorded).amounts {
				bytes += 2*cap(bucket.counts.keys) + 16*cap(bucket.counts.bins)
			}
			b.ReportMetric(float64(bytes)/1000, "kB-of-bins")
		})
	}
}
