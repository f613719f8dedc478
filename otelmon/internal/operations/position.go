package operations

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/bursts"
)

const (
	maxPositions = 4096
	maxDepth     = 64
	// fewestTraces make a first reference for a position.
	fewestTraces = 8
	// A position learns until it has grownTraces, however long that takes.
	grownTraces = 256
	// A period ends when it doubles the reference, or has lasted periodLength and
	// has periodTraces. One of longPeriod can show a phase of the day.
	periodLength = int64(time.Hour)
	periodTraces = 32
	longPeriod   = int64(10 * time.Minute)
	day          = int64(24 * time.Hour)
)

// A kind is what a question is about.
type kind int

const (
	// Of a position's own calls:
	slow     kind = iota // its self time reaches a level
	fails                // it fails, though nothing that it called did
	unlisted             // it calls an operation that the reference lacks here
	opens                // its first call, or that it makes none, is new to the automaton
	idle                 // it calls nothing
	// Of the calls of its caller:
	called     // the caller calls it at least so many times
	last       // the caller calls nothing after it
	follows    // what the caller does after it is new to the automaton
	reach      // the time to reach it from another service, and back, reaches a level
	unanswered // such a call fails on the way, or has no span at its end
	kinds
)

// ofCalls reports whether questions of a kind are about which calls are made.
func (k kind) ofCalls() bool { return k >= unlisted && k <= follows }

func (k kind) ofTime() bool { return k == slow || k == reach }

// levels returns the most questions of a kind.
func (k kind) levels() int {
	switch {
	case k.ofTime():
		return timeLevels
	case k == called:
		return len(callLevels)
	}
	return 1
}

// A position is an operation, as reached from one entry through one chain of callers.
type position struct {
	index    int
	op       *operation
	parent   *position // nil for an entry
	children []*position
	depth    int
	// via is the span that carries calls to it from another service, if any.
	via    *operation
	share  share
	recent *recent // of a pool

	ladders [kinds]ladder // the questions
	// traces are those of the reference, and freshTraces those of the period.
	traces, freshTraces float64
	freshOrders         map[string]*int
	// neighbours, of an entry, has the runs of all the optional calls under it, and
	// freshRuns those of p's own in the period.
	neighbours, freshRuns bursts.Runs
	arrived               int   // how many of the recent arrivals began at it
	turnover              count // of its callees; see findTurnover

	// By the watcher's clock:
	settled int64 // when its period began
	age     int64 // the time that its reference has seen

	grown      bool         // it learns no more
	router     bool         // it only hands requests on to other services
	gone       bool         // it has given up its place
	introduced bool         // it was there before the trace in hand
	judged     [kinds]int64 // the traces that have been tested
	// logTimes adds up the traces' mean logarithms of time, for slow and reach.
	logTimes, freshLogTimes [kinds]float64
	visit
}

// A visit is what the trace in hand did at a position.
type visit struct {
	asked    [kinds]float32 // the calls that each kind of question is about
	logTime  [kinds]float32 // their sum
	largest  [kinds]float32 // time, or number of calls
	next     [kinds]*operation
	inCaller int // its calls by the span in hand
}

// timed notes a call's self time, or the time to reach it.
func (p *position) timed(k kind, nanos int64, learns bool) {
	const least = 1e3 // clocks are no finer
	t := max(least, float64(nanos))
	p.asked[k], p.logTime[k], p.largest[k] = p.asked[k]+1, p.logTime[k]+float32(math.Log(t)), max(p.largest[k], float32(t))
	level := timeLevel(t)
	if learns {
		p.ladders[k].extend(level, timeLevels)
	}
	p.ladders[k].climb(level, timeLevel((t-jitter)/slowdown))
}

func newPosition(index int, op *operation, parent *position, now int64) *position {
	p := &position{index: index, op: op, parent: parent, settled: now, share: share{index: index}}
	if op.pooled() {
		p.recent = new(recent)
	}
	for k := range p.ladders {
		p.ladders[k] = make(ladder, 1)
	}
	if parent != nil {
		p.depth, parent.children = parent.depth+1, append(parent.children, p)
	}
	return p
}

// listed reports whether the reference knows that the caller may call p.
func (p *position) listed() bool { return p.ladders[called][0].Of > 0 }

// remote reports whether p is in another service than its caller.
func (p *position) remote() bool { return p.parent != nil && p.op.Service != p.parent.op.Service }

// entry returns where the requests that reach p begin, past any gateway.
func (p *position) entry() *position {
	for p.parent != nil && !p.parent.router {
		p = p.parent
	}
	return p
}

func (p *position) child(op *operation) *position {
	for _, c := range p.children {
		if c.op == op {
			return c
		}
	}
	return nil
}

// usualTime is the reference's typical time of a kind, in nanoseconds.
func (p *position) usualTime(k kind) float64 { return typical(p.logTimes[k], p.ladders[k][0].Of) }

// typical returns a geometric mean, which a heavy tail does not carry away.
func typical(logSum, n float64) float64 { return math.Exp(logSum / max(1, n)) }

// A subject is a question, with the position that holds it.
type subject struct {
	*question
	at    *position
	kind  kind
	level int
}

// subjects yields the questions about p's calls. Those of the kinds from called
// on are held by its children.
func (p *position) subjects() iter.Seq[subject] {
	return func(yield func(subject) bool) {
		each := func(at *position, from, to kind) bool {
			for k := from; k < to; k++ {
				for level := range at.ladders[k] {
					if !yield(subject{&at.ladders[k][level], at, k, level}) {
						return false
					}
				}
			}
			return true
		}
		if !each(p, slow, called) {
			return
		}
		for _, c := range p.children {
			if !each(c, called, kinds) {
				return
			}
		}
	}
}

// describe returns the answer of the trace in hand, with what lies behind a yes.
func (s subject) describe(share float64) answer {
	return answer{share, math.Log(max(1, float64(s.at.largest[s.kind]))), s.at.next[s.kind]}
}

// due reports whether the period has ended.
func (p *position) due(now int64) bool {
	return p.freshTraces >= max(fewestTraces, p.traces) || p.freshTraces >= periodTraces && now-p.settled >= periodLength
}

// pending reports whether there is evidence of a change that has neither raised
// an alarm nor died away. A reference that took that in would lose it.
func (p *position) pending() bool {
	for s := range p.subjects() {
		if s.rise.pending() || s.fall.pending() {
			return true
		}
	}
	return false
}

// endPeriod forgets the period, after the reference has taken it in if it is normal.
func (p *position) endPeriod(now int64, normal bool) {
	for s := range p.subjects() {
		if normal {
			s.takeIn(&s.fresh, now-p.settled >= longPeriod)
			s.at.logTimes[s.kind] += s.at.freshLogTimes[s.kind]
			s.rise, s.fall = nil, nil
		}
		s.fresh, s.at.freshLogTimes[s.kind] = period{}, 0
	}
	if normal {
		p.traces, p.age = p.traces+p.freshTraces, p.age+now-p.settled
		p.router, p.turnover = p.routes(), p.findTurnover()
	}
	p.freshTraces, p.freshOrders, p.freshRuns, p.settled = 0, nil, bursts.Runs{}, now
}

// routes reports whether p is part of a gateway: its callers and itself make one
// call each, and that leads to one of several operations of other services. Which
// one is then the mix of requests, and not how they are served.
func (p *position) routes() bool {
	single := func(p *position) bool {
		calls := 0.0
		for _, c := range p.children {
			for _, q := range c.ladders[called] {
				if !c.op.pooled() {
					calls += q.rate()
				}
			}
		}
		return calls < 1.05
	}
	for at := p; at != nil; at = at.parent {
		if !single(at) {
			return false
		}
	}
	local := func(c *position) bool { return !c.op.pooled() && !c.way() && c.ladders[called][0].rate() > rare }
	return p.ways() >= fewestWays && !slices.ContainsFunc(p.children, local)
}

// fewestWays make a router.
const fewestWays = 2

// way reports whether p is a known operation of another service than its caller's.
func (p *position) way() bool { return !p.gone && !p.op.pooled() && p.listed() && p.remote() }

func (p *position) ways() (n int) {
	for _, c := range p.children {
		if c.way() {
			n++
		}
	}
	return n
}

// rare is the rate below which an answer is an exception, and not one of the
// ways in which requests differ.
const rare = 0.02

// standard returns what the answers to a question about p's calls are tested by.
// The burstiness is that of the requests that reach p.
//
// An answer that the reference has seen depends on the request, or on the hour.
// Its odds may move further than the tolerance: more so before the reference has
// seen a day, and most at an entry, whose name may cover requests of many kinds.
func (p *position) standard(s subject, fall bool, tolerance, burstiness float64) standard {
	before, clumping := s.highest(fall), s.clumping()
	a := allowance{tolerance, 0.01}
	if s.kind.ofTime() {
		a.floor = 0.05
	} else {
		clumping = max(clumping, burstiness)
	}
	chosen := s.kind == called || s.kind == last || s.kind == idle
	switch {
	case before.Yes < 2:
	case s.kind == idle && p.parent == nil: // requests that are turned away look like this
		a.factor = max(tolerance, 4)
	case (chosen || s.kind == slow) && p.parent == nil && p.age < 7*day:
		a.factor = max(tolerance, 32)
	case chosen && p.age < day:
		a.factor = max(tolerance, 8)
	case chosen:
		a.factor = max(tolerance, 3)
	case before.rate() >= rare:
		a.factor = max(tolerance, 2)
	}
	if t := p.turnover; t.Of > 0 && s.upsetByTurnover() {
		before, a.factor = count{min(t.Of, t.Yes+before.rate()*t.Of), t.Of}, max(tolerance, turnoverFactor)
	}
	// A level that is seldom reached cannot show its bursts. Those below it do.
	for level := range s.level {
		if q := &s.at.ladders[s.kind][level]; !fall && q.rate() < 0.1 {
			clumping = max(clumping, q.clumping())
		}
	}
	standard := newStandard(before, a, clumping)
	// Times are less alike than calls are, but a burst of requests is one witness.
	standard.divisor = max(standard.divisor, 1+burstiness/2)
	return standard
}
