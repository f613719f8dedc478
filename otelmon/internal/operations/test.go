package operations

import (
	"math"
	"slices"
)

const (
	// A run bets that odds are this many times the limit's.
	bet = 3
	// credit bounds a run's sum, in nats, so that it ends soon after its cause.
	credit = 20
	// A run with this much evidence keeps its position from learning.
	pendingEvidence = 2
	// A run is cut into slices of time, so many to its persistence. It must have
	// as many hot ones, or one for every other yes.
	timeSlices = 6
	keptTraces = 3
)

// A tally is the answers of a stretch of traces, with what tells of them in words.
type tally struct {
	count
	// logSum adds up the logarithm of the number behind each yes, by its share.
	logSum float64
	traces [keptTraces][16]byte // of the latest yeses, the newest first
	next   *operation           // behind the latest yes, where the question is of order
}

// An answer is that of one trace.
type answer struct {
	share    float64
	logValue float64
	next     *operation
}

func (t *tally) note(a answer, trace *[16]byte) {
	if t.add(a.share); a.share == 0 {
		return
	}
	t.logSum, t.next = t.logSum+a.share*a.logValue, a.next
	if *trace != [16]byte{} && *trace != t.traces[0] {
		copy(t.traces[1:], t.traces[:])
		t.traces[0] = *trace
	}
}

func (t *tally) value() float64 { return math.Exp(t.logSum / t.Yes) }

func (t *tally) traceIDs() [][16]byte {
	return slices.DeleteFunc(slices.Clone(t.traces[:]), func(id [16]byte) bool { return id == [16]byte{} })
}

// A standard is what a test compares with. It changes only with the reference.
type standard struct {
	before count
	allowance
	limit   float64 // a rate at which no evidence is likely to build up
	divisor float64
}

func newStandard(before count, a allowance, clumping float64) standard {
	limit := a.limit(before.wilson(1))
	return standard{before, a, limit, burstDivisor(clumping, a.limit(before.rate()))}
}

// hopeless reports whether the rate cannot rise much further than is allowed.
func (s *standard) hopeless() bool { return s.before.Of < fewestTraces || s.limit > 0.9 }

func (s *standard) evidence(now count) float64 {
	return evidence(s.before, now, s.allowance) / s.divisor
}

// A test watches one answer for a rise. It follows a run: the traces since a
// CUSUM sum was last zero. The sum only says where a run begins and ends. The
// promise holds for all beginnings at once, so any way to choose one is fair.
type test struct {
	standard
	changes  int64 // of the watcher, when that was made
	run      tally
	slice    count   // its latest slice of time
	sliced   int64   // when that began
	hot      int     // the earlier slices that show the change
	began    int64   // the time of its first trace
	bar      float64 // the evidence that it needs
	sum      float64
	yes, no  float64 // what each answer adds to the sum
	lasting  bool    // the run is no mere burst
	alarmed  bool
	recorded *record // nil unless suspects are wanted without drift
}

// A record is all that a test has seen, and the lasting run with the most
// evidence. Times are also counted plainly, against the reference's own levels.
type record struct {
	all, plain, best tally
	gain             float64
}

func (t *test) running() bool { return t.run.Of > 0 }

func (t *test) stake(rate float64) {
	t.yes, t.no = math.Log(rate/t.limit), math.Log((1-rate)/(1-t.limit))
}

// begin starts a run, which the next answer opens.
func (t *test) begin(now int64, bar float64) {
	t.began, t.sliced, t.bar = now, now, bar
	t.stake(scaleOdds(t.limit, bet))
}

func (t *test) end() {
	t.run, t.slice, t.hot, t.sum, t.lasting, t.alarmed = tally{}, count{}, 0, 0, false, false
}

// apart is the time between two traces, which need not come in order.
func apart(a, b int64) int64 { return max(a-b, b-a) }

// isHot returns 1 if the latest slice shows the change, and else 0.
func (t *test) isHot() int {
	if t.slice.rate() > max(t.limit, t.run.rate()/2) {
		return 1
	}
	return 0
}

// step adds to the run the answer of a trace from the given time.
func (t *test) step(a answer, trace *[16]byte, now, persistence int64) {
	if apart(now, t.sliced) >= persistence/timeSlices {
		t.hot, t.slice, t.sliced = t.hot+t.isHot(), count{}, now
	}
	t.run.note(a, trace)
	t.slice.add(a.share)
	t.sum = min(credit*t.divisor, t.sum+a.share*t.yes+(1-a.share)*t.no)
	switch {
	case t.sum <= 0:
		t.end()
	case t.alarmed:
	case a.share > 0:
		t.consider(apart(now, t.began) >= persistence)
	case t.run.Of > max(256, 2*t.before.Of) && !t.pending(): // it would dilute a later fault
		t.end()
	}
}

// consider raises the alarm if there is enough evidence, and the change has lasted.
func (t *test) consider(lasted bool) {
	if t.lasting = lasted && float64(t.hot+t.isHot()) >= min(timeSlices, t.run.Yes/2); !t.lasting {
		return
	}
	if r := t.recorded; r != nil && t.run.Yes >= 4 {
		if gain := t.run.gain(t.limit); gain > r.gain {
			r.best, r.gain = t.run, gain
		}
	}
	if t.evidence(t.run.count) < t.bar {
		return
	}
	// From now on the sum tells whether the rate is still nearer to this one than
	// to the limit.
	t.alarmed, t.sum = true, credit*t.divisor
	t.stake(max(scaleOdds(t.limit, bet), min(0.9, t.run.rate()/2)))
}

func (t *test) pending() bool {
	return t != nil && t.running() && (t.alarmed || t.evidence(t.run.count) >= pendingEvidence)
}
