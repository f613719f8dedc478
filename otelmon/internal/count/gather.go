package count

import (
	"math"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// gathering is what an open trial of an E or Q has beside its place in the outcome.
type gathering struct {
	// gathered is the timestamp of its opening for a time, and else the bits of its amount.
	gathered int64
	// filed is the bin that counts it as having at least so much, or zero.
	filed binKey
	// passed says that it is past its limit, and has been counted as a failure.
	passed bool
	// fresh says that the span or event that is being read has opened it.
	fresh bool
	// numbered says that a sum has had a number, if only 0.
	numbered bool
}

func (g *gathering) sum() float64 { return math.Float64frombits(uint64(g.gathered)) }

func (g *gathering) add(x float64) { g.gathered = int64(math.Float64bits(g.sum() + x)) }

// take adds the numbers that are a sum's own. One that is NaN spoils it for good.
func (g *gathering) take(a *amount, numbers []symbol.Number) {
	for i := range numbers {
		if numbers[i].Name == a.number {
			g.add(numbers[i].Value)
			g.numbered = true
		}
	}
}

// Read reads the steps of a request, with the numbers that lie beside them.
func (s *Sequence) Read(steps []symbol.Step, m symbol.Measures) {
	next := 0
	if len(s.program.amounts) > 0 {
		s.foreseeDrops(steps, m)
	}
	for numbers := m.Numbers; len(numbers) > 0 && len(s.program.amounts) > 0; {
		first, n := &numbers[0], 1
		for n < len(numbers) && numbers[n].From == first.From && numbers[n].To == first.To && numbers[n].Again == first.Again {
			n++
		}
		s.steps(steps[next:first.From])
		s.program.numbers, numbers, next = numbers[:n], numbers[n:], int(first.To)
		s.steps(steps[first.From:first.To])
		s.share()
	}
	s.steps(steps[next:])
	s.latest = max(s.latest, m.End)
}

func (s *Sequence) steps(steps []symbol.Step) {
	for _, step := range steps {
		for p := s.program; len(p.pauses) > 0 && p.pauses[0] <= step.At; p.pauses = p.pauses[1:] {
			s.linger()
		}
		s.Step(step)
	}
}

// share gives the numbers of the span or event that has been read to the trials that are
// still open. So a trial has all those of what opened it, whatever the order of the rules.
func (s *Sequence) share() {
	again := s.program.numbers[0].Again
	for i := range s.open {
		tr := &s.open[i]
		if a := tr.row.term.amount; a.is(syntax.Sum) && (tr.fresh || !again) {
			tr.take(a, s.program.numbers)
		}
		tr.fresh = false
	}
	for _, t := range s.program.amounts {
		if !t.hasNumbers && t.amount.takes(s.program.numbers) {
			t.hasNumbers, t.monitor.changed = true, true
		}
	}
	s.program.numbers = nil
}

// Alone counts a request that has nothing but numbers. It is a sequence only for their sums,
// so that a rule for numbers changes no other term.
func (s *Sequence) Alone(m symbol.Measures) {
	s.openSums(m)
	s.Read(nil, m)
	s.End(m.End)
}

// openSums is Start for the sums of some numbers alone.
func (s *Sequence) openSums(m symbol.Measures) {
	s.began = s.Seen
	for _, t := range s.program.amounts {
		if len(t.condition) == 1 && t.fromStart && t.amount.takes(m.Numbers) {
			s.offer(t, nil, &symbol.Step{Symbol: symbol.Start, At: m.Start})
		}
	}
}

// begin returns what a trial starts with.
func (s *Sequence) begin(a *amount, at symbol.Instant) (g gathering) {
	if a.Kind == syntax.Time {
		g.gathered = int64(at)
	}
	g.fresh = len(s.program.numbers) > 0
	return g
}

// tally notes a symbol for the open trials of amounts.
func (s *Sequence) tally(step *symbol.Step) {
	s.latest = step.At
	for i := range s.open {
		if a := s.open[i].row.term.amount; a != nil && a.counted == step.Symbol {
			s.open[i].add(1)
		}
	}
}

// soFar returns the amount of a trial by a timestamp.
func (tr *trial) soFar(at symbol.Instant) float64 {
	if tr.row.term.amount.Kind == syntax.Time {
		return syntax.Seconds(time.Duration(max(0, at.Add(-time.Duration(tr.gathered)))))
	}
	return tr.sum()
}

// conclude ends a trial of an amount. came says that its outcome has matched, and so that
// any symbol that it awaited has come.
func (s *Sequence) conclude(tr *trial, came bool) {
	a := tr.row.term.amount
	if a.Kind == syntax.Sum && len(s.program.numbers) > 0 && (tr.fresh || !a.chains && !s.program.numbers[0].Again) {
		tr.take(a, s.program.numbers)
	}
	x := tr.soFar(s.latest)
	if a.Kind == syntax.Time && !came {
		x = math.Inf(1)
	}
	if a.Kind == syntax.Sum {
		tr.row.current().numbers.note(s.Seen, s.Times, tr.numbered || x != 0)
		tr.row.term.numbers.note(s.Seen, s.Times, tr.numbered || x != 0)
	}
	s.unfile(tr)
	if math.IsNaN(x) {
		s.spoil(tr)
		return
	}
	if tr.passed { // also if a timer ran ahead of the timestamps
		x = max(x, math.Nextafter(a.limit, math.Inf(1)))
	} else {
		s.count(tr, x <= a.limit)
	}
	s.noteAmount(tr, x, false)
	tr.row.current().addAmounts(s.Stratum, tr.seen, keyOfBin(a.grid.Bin(x), bounds.Exact), s.Times, x*float64(s.Times))
}

// spoil ends a trial that has met a bad number. Its amount is unknown.
func (s *Sequence) spoil(tr *trial) {
	t, change := tr.row.term, trials{lost: s.Times}
	t.spoilt, t.lastSpoilt = t.spoilt+s.Times, s.Seen
	if tr.passed {
		tr.row.current().add(s.Stratum, tr.seen, trials{doubted: s.Times})
		return
	}
	tr.row.current().end(s.Stratum, tr.seen, s.Times, change)
	if t.first {
		s.past = append(s.past, cluster{row: tr.row, newest: tr.seen, value: tr.value})
	}
}

// progress files what an open trial has gathered by a timestamp, as the least that it can end
// with. Past its limit it is a failure at once, so that a trial that never ends is not overlooked.
func (s *Sequence) progress(tr *trial, at symbol.Instant) {
	a := tr.row.term.amount
	if a == nil {
		return
	}
	x, key := tr.soFar(at), binKey(0)
	if !tr.passed && x > a.limit {
		tr.passed, tr.due = true, symbol.Never
		s.count(tr, false)
		s.noteAmount(tr, x, true)
	}
	switch {
	case tr.passed && math.IsNaN(x):
		key = keyOfBin(0, bounds.Passed)
	case tr.passed:
		key = max(tr.filed, keyOfBin(a.grid.Bin(x), bounds.Passed))
	case x > 0:
		key = keyOfBin(a.grid.Bin(x), bounds.Unfinished)
	}
	if key != tr.filed {
		s.unfile(tr)
		if tr.filed = key; key != 0 {
			tr.row.current().addAmounts(s.Stratum, tr.seen, key, s.Times, 0)
		}
	}
}

func (s *Sequence) unfile(tr *trial) {
	if tr.filed != 0 {
		tr.row.current().addAmounts(s.Stratum, tr.seen, tr.filed, -s.Times, 0)
		tr.filed = 0
	}
}

// expireAmounts fails the times that have passed their limits by a timestamp. They go on.
func (s *Sequence) expireAmounts(at symbol.Instant) {
	for i := range s.open {
		if tr := &s.open[i]; tr.due <= at && tr.due != symbol.Never {
			s.progress(tr, at)
		}
	}
}

func (s *Sequence) fileAmounts() {
	for i := range s.open {
		s.progress(&s.open[i], s.latest)
	}
}

// leaveAmounts files what the open trials have gathered, as they will not be read on, and
// removes those that have been counted as failures.
func (s *Sequence) leaveAmounts() {
	s.fileAmounts()
	s.open = slices.DeleteFunc(s.open, func(tr trial) bool { return tr.passed })
}
