package count

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

type Instant = symbol.Instant

// epoch is where the tests' clocks start.
var epoch = symbol.At(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))

func after(d time.Duration) Instant { return epoch + Instant(d) }

// rig is a program whose clock follows the latest time that it is given.
type rig struct{ *Program }

func newRig(tb testing.TB, config Config, specs ...Spec) *rig {
	tb.Helper()
	return newLimitedRig(tb, symbol.Limits{}, config, specs...)
}

func newLimitedRig(tb testing.TB, limits symbol.Limits, config Config, specs ...Spec) *rig {
	tb.Helper()
	alphabet, err := symbol.NewAlphabet(limits)
	if err != nil {
		tb.Fatal(err)
	}
	p, err := Compile(alphabet, config, specs...)
	if err != nil {
		tb.Fatal(err)
	}
	return &rig{p}
}

func exprs(texts ...string) []Spec {
	specs := make([]Spec, len(texts))
	for i, text := range texts {
		specs[i].Expr = text
	}
	return specs
}

// start starts a sequence with the words of a line, and leaves it open.
func (r *rig) start(at Instant, line string) *Sequence { return r.startTimes(at, 1, line) }

func (r *rig) startTimes(at Instant, n int, line string) *Sequence {
	r.Advance(max(r.now, at))
	s := r.NewSequence()
	s.Seen, s.Times = at, int64(n)
	s.Start(at)
	r.step(s, at, line)
	return s
}

func (r *rig) step(s *Sequence, at Instant, line string) {
	r.Advance(max(r.now, at))
	s.Seen = at
	for word := range strings.FieldsSeq(line) {
		s.Step(symbol.Step{Symbol: r.alphabet.Intern(word), At: at})
	}
}

// feed reads each line as a whole sequence, n times.
func (r *rig) feed(at Instant, n int, lines ...string) {
	for _, line := range lines {
		if n > 0 {
			r.startTimes(at, n, line).End(at)
		}
	}
}

func (r *rig) miss(at Instant, place Place, line string) {
	m := Missing{Place: place}
	for word := range strings.FieldsSeq(line) {
		m.Symbols = append(m.Symbols, r.alphabet.Intern(word))
	}
	r.Miss(at, m)
}

func (r *rig) results(now Instant) (results []Result) {
	r.Advance(now)
	for _, m := range r.monitors {
		own := m.Look().Results()
		if len(own) == 0 { // or a loop over them would check nothing
			panic(m.Expr + " has no result")
		}
		results = append(results, own...)
	}
	return results
}

func (r *rig) result(now Instant) Result { return r.results(now)[0] }

// restore takes counts by way of JSON, and returns those that no monitor claims.
func (r *rig) restore(tb testing.TB, now Instant, saved []Saved) []Saved {
	tb.Helper()
	var back []Saved
	data, err := json.Marshal(saved)
	if err == nil {
		err = json.Unmarshal(data, &back)
	}
	for i := 0; i < len(back) && err == nil; i++ {
		err = back[i].Validate()
	}
	if err != nil {
		tb.Fatal(err)
	}
	r.Advance(now)
	return r.Restore(back, r.now)
}

// The places in what brief returns.
const (
	successes = iota
	failures
	pending
	lost
)

// brief leaves out the design-effect sums.
func brief(c Counts) [4]int64 { return [4]int64{c.Successes, c.Failures, c.Pending, c.Lost} }
