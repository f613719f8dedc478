package count

import (
	"math"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// underAnotherGoal returns the Q whose counts were saved while it was compared with another
// number, or with none. It returns nil if sequences had several trials, as the amounts do not
// tell which of those were together.
func (m *Monitor) underAnotherGoal(s *Saved) *term {
	i := slices.IndexFunc(m.terms, func(t *term) bool {
		return t.amount != nil && t.amount.Level > 0 && (s.Of == t.text || strings.HasPrefix(s.Of, t.text+" <"))
	})
	if i < 0 || slices.ContainsFunc(s.Rows, func(r savedRow) bool { return len(r.Sums) > 0 }) {
		return nil
	}
	return m.terms[i]
}

// recount tells successes from failures anew, by the amounts. Those whose bin reaches across the
// limit become lost.
func (r *record) recount(a *amount) {
	for i := range r.trials {
		c := &r.trials[i].counts
		c.successes, c.failures, c.lost = 0, 0, c.lost+c.settled()
	}
	for _, b := range r.amounts {
		var c trials
		for i, key := range b.counts.keys {
			least, most := math.Nextafter(a.grid.Edge(key.bin()-1), math.Inf(1)), a.grid.Edge(key.bin())
			if a.Kind == syntax.Count {
				least, most = math.Ceil(least), math.Floor(most)
			}
			switch n := b.counts.bins[i].n; {
			case key.extent() == bounds.Exact && most <= a.limit:
				c.successes += n
			case key.extent() != bounds.Unfinished && key.bin() > 0 && (least > a.limit || math.IsInf(b.counts.bins[i].sum, 1)):
				c.failures += n
			}
		}
		if i := r.trials.search(b.start); i < len(r.trials) && r.trials[i].start == b.start && r.trials[i].counts.lost >= c.settled() {
			c.lost = -c.settled()
			r.trials[i].counts = r.trials[i].counts.plus(c)
		}
	}
}
