package operations

import (
	"cmp"
	"slices"
)

// Names with ids that recur pass the gate, are called for a while, and give way to
// others. The list of a caller's callees then goes out of date, however often it
// was right while it grew. A reference shows that by its newcomers: the callees
// that were first called in its later half.

// turnoverFactor is by how much the odds of a new call may exceed those of a call
// of a newcomer, as ids may live longer than the reference has seen.
const turnoverFactor = 32

// known returns in how many traces of its caller's reference p could have been called.
func (p *position) known() float64 { return p.ladders[called][0].Of + 1 }

func (p *position) newcomer() bool { return !p.op.pooled() && 2*p.known() <= p.parent.traces }

// findTurnover returns the latest stretch of p's reference whose calls most surely
// went to callees that were unknown before it. It is empty if such calls are rare.
func (p *position) findTurnover() (most count) {
	newcomers := slices.DeleteFunc(slices.Clone(p.children), func(c *position) bool { return !c.newcomer() })
	slices.SortFunc(newcomers, func(a, b *position) int { return cmp.Compare(a.known(), b.known()) })
	calls, surest := 0.0, rare
	for _, c := range newcomers {
		calls += c.ladders[called][0].Yes + 1
		traces := max(fewestTraces, c.known())
		if stretch := (count{min(calls, traces), traces}); stretch.wilson(-periodErrors) > surest {
			most, surest = stretch, stretch.wilson(-periodErrors)
		}
	}
	return most
}

// passing reports whether p may be a name that has its time and goes.
func (p *position) passing() bool {
	const steady = 0.9
	return p.parent.turnover.Of > 0 && (p.newcomer() || p.ladders[called][0].rate() < steady)
}

// upsetByTurnover reports whether more traces say yes once callees have given way
// to others. Those are new calls, which go to the pool and are missing from the order.
func (s subject) upsetByTurnover() bool {
	return s.kind == unlisted || s.kind == opens || s.kind == last || s.kind == follows || s.kind == called && s.at.op.pooled()
}
