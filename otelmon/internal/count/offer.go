package count

import (
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Scope parts the monitors, so that requests which differ only in their numbers can be counted
// all at once for those that sum none. It is for sequences without gaps.
type Scope uint8

// The scopes.
const (
	AllMonitors Scope = iota
	WithoutSums
	WithSums
)

func (s Scope) has(m *Monitor) bool { return s == AllMonitors || s == m.scope }

// offer opens a trial of a term whose condition's last symbol has just come, if the
// rest of the condition came before it and the term may have one now. g is the group
// of that symbol, if it is the condition's $g.
func (s *Sequence) offer(t *term, g *group, step *symbol.Step) {
	whole := s.isFor(t)
	if !whole && !s.outlives(t) {
		return
	}
	value := step.Symbol
	if len(t.condition) > 1 {
		values, ok := s.meets(t, value)
		if !ok {
			s.nearlyMet(t)
			return
		}
		if t.met = true; t.grouping != nil && g == nil {
			sightings := s.Times
			if t.grouping.single() {
				sightings = 0 // they are counted, but a stretch with the trial must have its group
			}
			g, value = t.grouping.see(values, s.Seen, sightings), values.mark()
		}
	}
	r := t.plain
	if g != nil {
		r = g.row(t)
	}
	same := func(other *row, its symbol.ID) bool {
		return other.term == t && (other.current() == r || its == value)
	}
	mayBeOpen := !t.outcome.oneStep && (step.Symbol != symbol.Start || t.amount != nil)
	if t.first && (s.gapped || slices.ContainsFunc(s.past, func(c cluster) bool { return same(c.row, c.value) })) ||
		mayBeOpen && slices.ContainsFunc(s.open, func(tr trial) bool { return same(tr.row, tr.value) }) {
		return
	}
	if !whole && !s.inStep(t, value) {
		r.add(s.Stratum, s.Seen, trials{lost: s.Times})
		r = t.unjudged
	}
	tr := trial{row: r, seen: s.Seen, due: symbol.Never, value: value}
	if t.within > 0 {
		tr.due, tr.slack, tr.clock = step.At.Add(t.within).Add(time.Duration(step.Slack)), step.Slack, step.Clock
	}
	if t.amount != nil {
		tr.gathering = s.begin(t.amount, step.At)
	}
	s.await(tr)
	r.add(s.Stratum, s.Seen, trials{open: s.Times})
	r.opened.note(s.Seen)
	t.opened.note(s.Seen)
}

// isFor reports whether the sequence counts for a term, which must have seen its start.
func (s *Sequence) isFor(t *term) bool {
	return s.Scope.has(t.monitor) && t.edition <= s.Edition && (!s.resumed || s.began >= t.since)
}

// outlives reports whether a sequence that began before a term has trials of it all the same. A
// term with first or START is about the sequences that begin. Any other is about all traffic, much
// of which may be of keys that are never idle.
func (s *Sequence) outlives(t *term) bool {
	return s.program.config.Sequences == "key" && s.Scope.has(t.monitor) && !t.first && !t.fromStart && s.Seen >= t.since
}

// inStep reports whether the next trial of such a sequence counts. If not it is lost, and is only
// followed to see when it ends. That is so for one idle time, which most older sequences do not
// outlive, and until one trial has ended: the first may be the rest of one that opened earlier.
func (s *Sequence) inStep(t *term, value symbol.ID) bool {
	// A trial that fails by its age or length ends at another place than an older one would.
	ageless := t.within == 0 && len(t.outcome.wakes) == 1
	return s.Seen > t.since.Add(s.program.config.Idle) && (t.outcome.oneStep || slices.ContainsFunc(s.past, func(c cluster) bool {
		return c.row == t.unjudged && c.value == value && (ageless || c.s > 0)
	}))
}

func (s *Sequence) await(tr trial) {
	s.open, s.due = append(s.open, tr), min(s.due, tr.due)
	s.wake |= tr.row.term.outcome.wakes[tr.state]
}
