package baseline

import "github.com/otelmon/otelmon-go/pfsa"

// While a change lasts, alarms keep coming at about even gaps. Drift clears
// when none has come for quietGaps usual gaps, and for at least quietUnits.
const (
	quietGaps  = 6
	quietUnits = 256
)

// A detector tests units against a reference, and keeps the state of drift.
type detector struct {
	ref     *reference
	counter *counter
	first   []int // by transition: the test of its first sign
	novel   int   // the test of the first sign of novelty
	// A stream's units of surprise begin later in each cut than its units of
	// transitions, so the two have a bank each.
	transitions, surprises *bank
	surpriseUnits          surpriseUnits

	on      bool
	alarms  int64   // how often drift came on
	began   int64   // the last unit before the present drift
	gap     float64 // the usual units from one alarm to the next
	last    int64   // the unit of the last alarm
	witness witness
}

// newDetector spends the chance of a false alarm. Half of it covers the
// reference: that the true rate of some sign lies outside its normal range.
// The other half covers the tests, given that none does.
func newDetector(b *Baseline, falseAlarm, tolerance float64) *detector {
	r := &b.Reference
	d := &detector{
		ref: r, counter: newCounter(b.Stream(), len(b.Alphabet)),
		transitions: newBank(falseAlarm*3/8, tolerance), surprises: newBank(falseAlarm/8, tolerance),
		surpriseUnits: surpriseUnits{stream: b.Stream()},
	}
	for _, t := range r.Transitions {
		d.counter.insert(d.counter.contextOf(t.Path), t.Path)
		d.first = append(d.first, len(d.transitions.tests))
		for _, s := range t.Signs {
			d.transitions.add(s, r.Units, falseAlarm*3/8/(2*r.Candidates), false)
		}
	}
	d.novel = len(d.transitions.tests)
	for _, s := range r.Novel {
		d.transitions.add(s, r.Units-r.Units/2, falseAlarm/16/2, true)
	}
	// A held-out unit puts forward four signs: that the mean, or the peak,
	// reaches its own, or exceeds it.
	for _, signs := range [][]sign{r.Mean, r.Peak} {
		for _, s := range signs {
			d.surprises.add(s, r.Held, falseAlarm/16/(2*4*float64(r.Held)), false)
		}
	}
	d.restart()
	return d
}

// restart goes to the start of a new cut from a stream.
func (d *detector) restart() {
	d.counter.restart()
	d.surpriseUnits.restart()
}

// read takes a sequence or up to a block of a stream, and the probe's bits.
func (d *detector) read(symbols []pfsa.Symbol, bits []float64) {
	d.witness.addBits(bits)
	d.counter.read(symbols, d.stepped, d.testTransitions)
	d.surpriseUnits.read(bits, d.testSurprise)
}

func (d *detector) stepped(p path) { d.witness.add(p, d.transitions.now+1) }

func (d *detector) testTransitions() {
	b := d.transitions
	b.begin()
	for _, entry := range d.counter.taken {
		hitLevels(b, d.first[entry], d.ref.Transitions[entry].Signs, d.counter.share(entry))
	}
	for order, is := range d.counter.novel {
		if is {
			b.hit(d.novel + order)
		}
	}
	d.conclude(b.end())
}

func (d *detector) testSurprise(mean, peak float32) {
	b := d.surprises
	b.begin()
	hitLevels(b, 0, d.ref.Mean, mean)
	hitLevels(b, len(d.ref.Mean), d.ref.Peak, peak)
	d.conclude(b.end())
}

func hitLevels(b *bank, first int, signs []sign, value float32) {
	for i := range signs {
		if value >= signs[i].Level {
			b.hit(first + i)
		}
	}
}

// conclude turns drift on or off, given how many units an alarm took, if any.
func (d *detector) conclude(took int64) {
	now := d.transitions.now
	switch {
	case took > 0 && !d.on:
		d.on, d.began, d.gap = true, max(0, now-took), float64(took)
		d.alarms++
		d.witness.open(d.began)
	case took > 0:
		gap := float64(now - d.last)
		d.gap = max(gap, d.gap+(gap-d.gap)/8)
	case d.on && float64(now-d.last) > max(quietUnits, quietGaps*d.gap):
		d.on = false
		d.witness.close()
	default:
		return
	}
	d.last = now
	d.transitions.restart()
	d.surprises.restart()
}
