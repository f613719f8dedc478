package operations

import (
	"fmt"
	"math"
	"strconv"
	"time"
)

// A finding is one way in which the calls at a position differ from the reference.
type finding struct {
	subject
	of       *position // whose calls
	fall     bool
	now      tally
	before   float64 // the rate
	evidence float64
	// pooled adds the evidence for the same change of the operation elsewhere.
	pooled  float64
	alarmed bool
	// blamed is the position that is held to be the cause, and weight how strongly.
	blamed *position
	weight float64
}

// leastEvidence makes a finding. Below it, chance gives many.
const leastEvidence = 1

// findings returns, for each position, the strongest finding on its time, on its
// failures, and on each way in which its calls can differ.
func (w *Watcher) findings() (all []*finding) {
	for _, p := range w.positions {
		type topic struct {
			at   *position
			kind kind
			fall bool
		}
		var best map[topic]*finding
		for s := range p.subjects() {
			for direction, t := range [...]*test{s.rise, s.fall} {
				f := t.finding(s, p, direction == 1)
				if f == nil {
					continue
				}
				if best == nil {
					best = map[topic]*finding{}
				}
				key := topic{s.at, s.kind, f.fall}
				if old := best[key]; old == nil {
					best[key], all = f, append(all, f)
				} else if alarmed := old.alarmed || f.alarmed; f.evidence > old.evidence || f.evidence == old.evidence && !f.fall {
					*old, old.alarmed = *f, alarmed
				} else {
					old.alarmed = alarmed
				}
			}
		}
	}
	return all
}

// finding returns what a test has seen, if that is anything. To rank a change,
// less is allowed for than to raise an alarm.
func (t *test) finding(s subject, of *position, fall bool) *finding {
	if t == nil || t.before.Of < fewestTraces {
		return nil
	}
	a, divisor := allowance{math.Sqrt(t.factor), t.floor / 2}, math.Sqrt(t.divisor)
	f := finding{subject: s, of: of, fall: fall, before: s.rate(), alarmed: t.alarmed}
	consider := func(now *tally, weight, cost float64) {
		if e := weight*evidence(t.before, now.count, a)/divisor - cost; e > f.evidence && now.Yes >= min(1.5, now.Of/2) && now.Of >= 2 {
			f.now, f.evidence = *now, e
		}
	}
	// A run was picked from many for its yeses.
	picked := math.Log1p(float64(s.at.judged[s.kind]))
	if t.alarmed {
		picked = 0
	}
	if r := t.recorded; r != nil {
		consider(&r.all, 1, 0)
		consider(&r.plain, 0.5, 0)
		consider(&r.best, 1, picked)
	}
	// While there is drift, a run may be part of it though it has only just begun.
	if t.lasting || t.recorded == nil {
		consider(&t.run, 1, picked)
	}
	if f.evidence < leastEvidence {
		return nil
	}
	if fall {
		f.before = 1 - f.before
	}
	return new(f)
}

// between reports whether a finding is about the way from one service to another.
func (f *finding) between() bool { return f.kind >= reach }

// givesUp reports whether a finding is that a caller stops after calling another service.
func (f *finding) givesUp() bool {
	return (f.kind == last || f.kind == follows && f.now.next == nil) && f.at.remote()
}

// words tells the change from the side of the position that is blamed.
func (f *finding) words() string {
	share := " in " + percent(f.now.rate()) + " of calls"
	rates := share + ", from " + percent(f.before)
	callee, next := quote(f.at.op), f.now.next
	times := duration(f.at.usualTime(f.kind)) + " → " + duration(f.now.value())
	switch {
	case f.kind == slow:
		return "self time " + times + share
	case f.kind == reach && f.blamed == f.of:
		return "time to reach " + f.at.op.Service + " " + times + share
	case f.kind == reach:
		return "time to reach it from " + f.of.op.Service + " " + times + share
	case f.kind == unanswered && f.blamed == f.of:
		return "gets no answer from " + f.at.op.Service + rates
	case f.kind == unanswered:
		return "no answer reaches " + f.of.op.Service + rates
	case f.blamed != f.of:
		return "its callers give up after it, as " + f.of.op.Service + " does" + share
	case f.kind == idle:
		return "calls nothing" + rates
	case f.kind == fails:
		return "fails" + rates
	case f.kind == unlisted && next == nil:
		return "makes a new call" + share
	case f.kind == unlisted:
		return "now calls " + quote(next) + share
	case f.kind == opens && next == nil:
		return "no longer calls anything" + share
	case f.kind == opens:
		return "now begins with " + quote(next) + share
	case f.kind == last:
		return "stops after " + callee + rates
	case f.kind == follows && next == nil:
		return "stops after " + callee + share
	case f.kind == follows:
		return "now calls " + quote(next) + " after " + callee + share
	}
	switch level := strconv.Itoa(callLevels[f.level]); {
	case f.fall && f.level == 0 && f.now.rate() > 0.995:
		return "no longer calls " + callee
	case f.fall && f.level == 0:
		return "leaves out " + callee + rates
	case f.fall:
		return "calls " + callee + " fewer than " + level + " times" + rates
	case f.level == 0:
		return "calls " + callee + rates
	default:
		return "calls " + callee + " " + level + " times or more (typically " + strconv.Itoa(int(f.now.value()+0.5)) + ")" + rates
	}
}

func quote(op *operation) string { return "`" + op.Operation + "`" }

func percent(share float64) string {
	if share > 0 && share < 0.01 {
		return "under 1%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// duration writes nanoseconds with two digits.
func duration(nanos float64) string {
	value, unit := nanos/float64(time.Millisecond), " ms"
	if value >= 995 {
		value, unit = nanos/float64(time.Second), " s"
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', 1, 64), 64) // just written
	return strconv.FormatFloat(rounded, 'f', -1, 64) + unit
}
