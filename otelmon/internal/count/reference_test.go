package count

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// The reference counter shares nothing with the package. It spells a sequence
// as a string, with ^ for START, $ for END, and digits for the values of the
// key g, and asks package regexp about every trial.

// refOutcome gives an outcome in our syntax, as a Go pattern, and as a Go
// pattern for the words from which it can still succeed.
type refOutcome struct{ expr, success, alive string }

var refOutcomes = []refOutcome{
	{"b", `b`, ``},
	{"[a c]", `[ac]`, ``},
	{"[^a]", `[^a$]`, ``},
	{"a b", `ab`, `a`},
	{"(a b | c)", `ab|c`, `a`},
	{". . c", `[^$]{2}c`, `[^$]{1,2}`},
	{"[^b]* c", `[^b$]*c`, `[^b$]*`},
	{"a+ g=1", `a+1`, `a+`},
	{"a{2,3} b", `a{2,3}b`, `a{1,3}`},
	// Not on a stream:
	{".* c", `[^$]*c`, `[^$]*`},
	{".* a b", `[^$]*ab`, `[^$]*`},
	{"END", `\$`, ``},
	{"[^c]* END", `[^c$]*\$`, `[^c$]*`},
}

const refStreamOutcomes = 9

var refConditions = []string{"a", "b", "aa", "ab", "aba", "1", "G", "Ga", "aG", "aGb" /* not on a stream: */, "^", "^a", "^G"}

const refStreamConditions = 10

type refTerm struct {
	refOutcome
	condition string // G is g=$g
	first     bool
	within    time.Duration
}

func refWord(c rune) string {
	switch {
	case c == '^':
		return "START"
	case c == 'G':
		return "g=$g"
	case c >= '0' && c <= '9':
		return "g=" + string(c)
	}
	return string(c)
}

func (r refTerm) String() string {
	text := "P(" + r.expr
	if r.within > 0 {
		text += " within " + r.within.String()
	}
	text += " |"
	if r.first {
		text += " first"
	}
	for _, c := range r.condition {
		text += " " + refWord(c)
	}
	return text + ")"
}

type refSequence struct {
	text    string
	times   []Instant
	abandon bool
}

type refTrial struct {
	opened Instant
	result int // successes, failures, pending or lost
}

var refPatterns = map[string]*regexp.Regexp{}

func refMatch(pattern, word string) bool {
	if refPatterns[pattern] == nil {
		refPatterns[pattern] = regexp.MustCompile("^(?:" + pattern + ")$")
	}
	return refPatterns[pattern].MatchString(word)
}

func (r refTerm) trials(s refSequence, group string) []refTrial {
	condition := strings.ReplaceAll(r.condition, "G", group)
	var trials []refTrial
	for i := 0; i < len(s.text) && (!r.first || len(trials) == 0); {
		if !strings.HasSuffix(s.text[:i+1], condition) {
			i++
			continue
		}
		trial := refTrial{s.times[i], pending}
		j := i + 1
		for ; j < len(s.text); j++ {
			switch word := s.text[i+1 : j+1]; {
			case r.within > 0 && s.times[j]-trial.opened >= Instant(r.within):
				trial.result = failures
			case refMatch(r.success, word):
				trial.result = successes
			case !refMatch(r.alive, word):
				trial.result = failures
			default:
				continue
			}
			break
		}
		if trial.result == pending && s.abandon {
			trial.result = lost
		}
		if trial.result != pending || r.alive != "" {
			trials = append(trials, trial)
		}
		i = j
	}
	return trials
}

func (r refTerm) count(s refSequence, group string, in func(Instant) bool) (v [4]int64) {
	for _, trial := range r.trials(s, group) {
		if in(trial.opened) {
			v[trial.result]++
		}
	}
	return v
}

func (r refTerm) counts(sequences []refSequence, group string, stream bool, in func(Instant) bool) Counts {
	var c Counts
	for _, sequence := range sequences {
		v := r.count(sequence, group, in)
		s, n := v[successes], v[successes]+v[failures]
		c.Successes, c.Failures, c.Pending, c.Lost = c.Successes+s, c.Failures+v[failures], c.Pending+v[pending], c.Lost+v[lost]
		if stream {
			c.SumSS, c.SumSN, c.SumNN = c.SumSS+s, c.SumSN+s, c.SumNN+n
		} else {
			c.SumSS, c.SumSN, c.SumNN = c.SumSS+s*s, c.SumSN+s*n, c.SumNN+n*n
		}
	}
	return c
}

func randomTerm(rng *rand.Rand, stream bool) refTerm {
	outcomes, conditions := refOutcomes, refConditions
	if stream {
		outcomes, conditions = outcomes[:refStreamOutcomes], conditions[:refStreamConditions]
	}
	r := refTerm{refOutcome: outcomes[rng.IntN(len(outcomes))], condition: conditions[rng.IntN(len(conditions))], first: rng.IntN(4) == 0}
	if rng.IntN(4) == 0 {
		r.within = time.Duration(1+rng.IntN(5)) * time.Second
	}
	return r
}

func randomSequences(rng *rand.Rand, stream bool) (sequences []refSequence, last Instant) {
	for range 30 {
		s := refSequence{abandon: rng.IntN(8) == 0}
		for range rng.IntN([]int{4, 20, 90}[rng.IntN(3)]) {
			s.text += string("aaaabbcx123"[rng.IntN(11)])
		}
		if !stream {
			if s.text = "^" + s.text; !s.abandon {
				s.text += "$"
			}
		}
		at := after(time.Duration(rng.IntN(60)) * time.Second)
		for range s.text {
			at += Instant(rng.IntN(3)) * Instant(time.Second)
			s.times = append(s.times, at)
		}
		sequences, last = append(sequences, s), max(last, at)
	}
	return sequences, last
}

// play feeds sequences through one reused Sequence.
func (r *rig) play(sequences []refSequence) *rig {
	s := r.NewSequence()
	for _, sequence := range sequences {
		r.playPart(s, sequence, 0, len(sequence.text)+1)
	}
	return r
}

// playPart feeds text[from:to], where the place after the last finishes a sequence without END.
func (r *rig) playPart(s *Sequence, sequence refSequence, from, to int) {
	for i := from; i < min(to, len(sequence.text)); i++ {
		s.Seen = sequence.times[i]
		switch r.Advance(max(r.now, s.Seen)); sequence.text[i] {
		case '^':
			s.Start(s.Seen)
		case '$':
			s.End(s.Seen)
		default:
			r.step(s, s.Seen, refWord(rune(sequence.text[i])))
		}
	}
	switch {
	case to <= len(sequence.text):
	case sequence.abandon:
		s.Abandon()
	case r.config.Stream:
		s.End(0)
	}
}

// inWindow says whether a trial is in a monitor's window, and checks that the
// window is as long as it should be, to within a step.
func inWindow(t *testing.T, v *View) func(Instant) bool {
	return func(at Instant) bool {
		in, window := at >= v.all.from, v.monitor.Window
		if age := time.Duration(v.timeline.now - at); window > 0 && (in && age > window || !in && age < window-window/50) {
			t.Errorf("a trial of age %v in a window of %v: %v", age, window, in)
		}
		return in
	}
}

func rounds(full int) int {
	if testing.Short() {
		return full / 5
	}
	return full
}

var refWindows = []time.Duration{0, 0, 45 * time.Second, 2 * time.Minute}

func TestCountsAgreeWithReference(t *testing.T) {
	var checked int64
	for seed := range uint64(rounds(500)) {
		rng := rand.New(rand.NewPCG(seed, 1))
		stream := seed%3 == 0
		terms, specs := map[string]refTerm{}, []Spec{}
		for i := range 1 + rng.IntN(8) {
			term := randomTerm(rng, stream)
			for j := range 1 + rng.IntN(2) { // often in two monitors
				name := fmt.Sprint(i, j)
				terms[name], specs = term, append(specs, Spec{Name: name, Expr: term.String(), Window: refWindows[rng.IntN(4)]})
			}
		}
		sequences, now := randomSequences(rng, stream)
		p := newRig(t, Config{Stream: stream}, specs...).play(sequences)
		for _, r := range p.results(now) {
			term, got := terms[r.Monitor], r.Terms[0]
			in := inWindow(t, p.monitors[slices.IndexFunc(specs, func(s Spec) bool { return s.Name == r.Monitor })].Look())
			// The sums for the design effect are exact only for all time.
			if want := term.counts(sequences, r.Group, stream, in); brief(got.Counts) != brief(want) || r.Window == 0 && got.Counts != want {
				t.Fatalf("seed %d: %s in a window of %v has %+v, want %+v", seed, got.Term, r.Window, got.Counts, want)
			}
			if want := term.counts(sequences, r.Group, stream, func(Instant) bool { return true }); got.Total != want {
				t.Fatalf("seed %d: %s has the total %+v, want %+v", seed, got.Term, got.Total, want)
			}
			if got.Used != got.Counts {
				t.Fatalf("seed %d: %s uses %+v of %+v, though no trial can still settle", seed, got.Term, got.Used, got.Counts)
			}
			checked += got.Successes
		}
	}
	if checked < 1000 {
		t.Errorf("only %d successes were compared", checked)
	}
}

func TestPairSumsAgreeWithReference(t *testing.T) {
	var checked int64
	for seed := range uint64(rounds(200)) {
		rng := rand.New(rand.NewPCG(seed, 2))
		a, b := randomTerm(rng, false), randomTerm(rng, false)
		p := newRig(t, Config{}, Spec{Expr: fmt.Sprint(a, " - ", b)})
		if len(p.monitors[0].pairs) == 0 {
			continue
		}
		sequences, now := randomSequences(rng, false)
		p.play(sequences).Advance(now)
		v := p.monitors[0].Look()
		if p.monitors[0].pairs[0].a.index == 1 {
			a, b = b, a
		}
		var want sums
		for _, s := range sequences {
			x, y := a.count(s, "", inWindow(t, v)), b.count(s, "", inWindow(t, v))
			nx, ny := x[successes]+x[failures], y[successes]+y[failures]
			want = want.plus(sums{ss: x[successes] * y[successes], sn: x[successes] * ny, ns: nx * y[successes], nn: nx * ny})
		}
		if got := v.pairs[0].sums.sum(v.all.from, v.all.end); got != want {
			t.Fatalf("seed %d: %v and %v have the pair sums %v, want %v", seed, a, b, got, want)
		}
		checked += want.ss
	}
	if checked == 0 {
		t.Error("no pair was compared")
	}
}

func TestTransitionsAgreeWithReference(t *testing.T) {
	for seed := range uint64(rounds(40)) {
		rng := rand.New(rand.NewPCG(seed, 3))
		stream, wanders := seed%2 == 0, seed%4 < 2
		expr := map[bool]string{true: "P([^b]* c | a)", false: "P(b c | a)"}[wanders]
		p := newRig(t, Config{Stream: stream}, Spec{Expr: expr, AssumeMarkov: true, Window: refWindows[rng.IntN(4)]})
		sequences, now := randomSequences(rng, stream)
		p.play(sequences).Advance(now)
		v := p.monitors[0].Look()
		idOf := func(c byte) symbol.ID {
			switch {
			case c == '$':
				return symbol.End
			case c == '^':
				return symbol.Start
			case !wanders && (c < 'a' || c > 'c'):
				return unnamed
			}
			return p.alphabet.Intern(refWord(rune(c)))
		}
		want, got := map[[2]symbol.ID]int64{}, map[[2]symbol.ID]int64{}
		for _, s := range sequences {
			for i := range len(s.text) {
				switch from := idOf(s.text[i]); {
				case !inWindow(t, v)(s.times[i]), !wanders && (from == symbol.Start || from == unnamed):
				case i+1 < len(s.text):
					want[[2]symbol.ID{from, idOf(s.text[i+1])}]++
				case s.abandon:
					want[[2]symbol.ID{from, unknown}]++
				}
			}
		}
		for from, row := range v.expand(v.all).transitions().Rows {
			for _, next := range append(row.Next, bounds.Transition{To: uint32(unknown), Count: row.Open}) {
				got[[2]symbol.ID{symbol.ID(from), symbol.ID(next.To)}] = next.Count
			}
		}
		maps.DeleteFunc(got, func(_ [2]symbol.ID, n int64) bool { return n == 0 })
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("seed %d (-want +got):\n%s", seed, diff)
		}
	}
}
