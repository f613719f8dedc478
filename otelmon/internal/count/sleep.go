package count

import (
	"math"

	"github.com/otelmon/otelmon-go/otelmon/internal/compact"
)

// Fields lists all that a sequence keeps from one request to the next. Once it has been packed,
// another may be unpacked into it.
func (s *Sequence) Fields(c *compact.Codec) {
	accounted := s.account != nil
	c.Flags(&s.resumed, &s.gapped, &s.Sample.Unusable, &accounted)
	c.Times(&s.Seen, &s.began, &s.lastSeen, &s.latest, &s.due)
	compact.Int(c, &s.Sample.Threshold)
	compact.Int(c, &s.Sample.Route)
	compact.Int(c, &s.Edition)
	compact.Int(c, &s.Stratum)
	compact.Int(c, &s.number)
	c.Symbol(&s.last)
	c.Symbols(&s.context)
	c.Symbols(&s.trail.symbols)
	s.wake, s.trail.mask = 0, 0
	for _, id := range s.trail.symbols {
		s.trail.mask |= bit(id)
	}
	for i := range compact.Slice(c, &s.open) {
		tr := &s.open[i]
		tr.fields(c)
		s.wake |= tr.row.term.outcome.wakes[tr.state]
	}
	for i := range compact.Slice(c, &s.past) {
		s.past[i].fields(c)
	}
	if !accounted {
		s.account = nil
		return
	}
	s.needAccount().story.Fields(c)
	compact.Pointer(c, &s.nearly)
	profile := s.profile
	if !s.contrasted() {
		profile = nil // it is only spare memory
	}
	if compact.Pointer(c, &profile); c.Unpacks() {
		s.profile = profile
	}
}

// Clear makes a sequence that has been packed ready to start another. It counts nothing.
func (s *Sequence) Clear() {
	if s.contrasted() {
		s.profile = nil // it has gone with the fields
	}
	s.clear()
}

func (tr *trial) fields(c *compact.Codec) {
	compact.Pointer(c, &tr.row)
	c.Times(&tr.seen, &tr.due)
	compact.Int(c, &tr.state)
	c.Symbol(&tr.value)
	slack := math.Float32bits(tr.slack)
	compact.Int(c, &slack)
	tr.slack = math.Float32frombits(slack)
	compact.Int(c, &tr.clock)
	compact.Int(c, &tr.gathered)
	compact.Int(c, &tr.filed)
	c.Flags(&tr.passed, &tr.fresh, &tr.numbered)
}

func (k *cluster) fields(c *compact.Codec) {
	compact.Pointer(c, &k.row)
	c.Times(&k.newest)
	compact.Int(c, &k.s)
	compact.Int(c, &k.n)
	c.Symbol(&k.value)
}
