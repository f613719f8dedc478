package markov

import (
	"strings"
	"testing"
	"time"
)

// epoch is where the tests' clocks start.
var epoch = At(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))

func after(d time.Duration) Instant { return epoch + Instant(d) }

// rig is a program with one tally and one ledger.
type rig struct {
	*Program
	tally  *Tally
	ledger *Ledger
}

func newRig(tb testing.TB, config Config, specs ...Spec) *rig {
	tb.Helper()
	p, err := Compile(config, specs...)
	if err != nil {
		tb.Fatal(err)
	}
	return &rig{p, p.NewTally(), p.NewLedger()}
}

func exprs(texts ...string) []Spec {
	specs := make([]Spec, len(texts))
	for i, text := range texts {
		specs[i].Expr = text
	}
	return specs
}

// start starts a sequence with the words of a line, and leaves it open.
func (r *rig) start(at Instant, line string) *Sequence {
	s := r.NewSequence()
	s.Start(r.tally, at)
	r.step(s, at, line)
	return s
}

func (r *rig) step(s *Sequence, at Instant, line string) {
	for word := range strings.FieldsSeq(line) {
		s.Step(r.tally, r.alphabet.Intern(word), at)
	}
}

// feed reads each line as a whole sequence, n times.
func (r *rig) feed(at Instant, n int, lines ...string) {
	for range n {
		for _, line := range lines {
			r.start(at, line).End(r.tally, at)
		}
	}
}

func (r *rig) results(now Instant) []Result {
	r.ledger.Absorb(r.tally)
	return r.ledger.Results(now)
}

func (r *rig) result(now Instant) Result { return r.results(now)[0] }

// brief leaves out the design-effect sums.
func brief(c Counts) [4]int64 { return [4]int64{c.Successes, c.Failures, c.Pending, c.Lost} }
