package baseline

import "github.com/otelmon/otelmon-go/pfsa"

// While a change lasts, alarms keep coming at about even gaps. Drift clears
// when none has come for quietGaps usual gaps, and for at least quietUnits.
const (
	quietGaps  = 6
	quietUnits = 256
)

// A detector gives each unit to the watch of its entry, and keeps the state of drift.
type detector struct {
	baseline *Baseline
	watches  []*watch
	byEntry  map[pfsa.Symbol]*watch // nil if one watch takes all units
	starts   *bank                  // tests whether sequences are headless
	now      int64                  // the units so far
	unjudged int64

	on      bool
	alarms  int64   // how often drift came on
	began   int64   // the last unit before the present drift
	gap     float64 // the usual units from one alarm to the next
	last    int64   // the unit of the last alarm
	witness witness
}

// newDetector shares the chance of a false alarm among the entries, by their size.
func newDetector(b *Baseline, falseAlarm float64, t tolerances) *detector {
	d := &detector{baseline: b}
	if len(b.Entries) == 0 {
		d.addWatch(&b.Reference, falseAlarm, t)
		return d
	}
	const forStarts = 1.0 / 16
	d.byEntry, d.starts = map[pfsa.Symbol]*watch{}, newBank(falseAlarm*forStarts/2, t)
	d.starts.add(b.Headless, b.Reference.Units, falseAlarm*forStarts/2, true)
	for i := range b.Entries {
		e := &b.Entries[i]
		d.byEntry[e.Symbol] = d.addWatch(&e.reference, falseAlarm*(1-forStarts)*float64(e.Units)/float64(b.Reference.Units), t)
	}
	return d
}

// restart goes to the start of a new cut from a stream.
func (d *detector) restart() {
	d.watches[0].counter.restart()
	d.watches[0].surpriseUnits.restart()
}

// read takes a sequence or up to a block of a stream, with the probe's bits, and
// the role of its first symbol.
func (d *detector) read(piece scored, first role) {
	d.witness.addBits(piece.bits)
	if d.byEntry == nil {
		d.watches[0].read(piece)
		return
	}
	w := d.byEntry[firstOf(piece.symbols)]
	if d.starts.begin(); w == nil && first == headless {
		d.starts.hit(0)
		d.witness.add(step{path{nothing, boundary, firstOf(piece.symbols)}, noWatch}, d.now+1)
	}
	took := d.starts.end()
	if w != nil {
		w.read(piece)
		return
	}
	d.now++
	d.unjudged++
	d.conclude(took)
}

// conclude turns drift on or off, given how many units an alarm took, if any.
func (d *detector) conclude(took int64) {
	switch {
	case took > 0 && !d.on:
		d.on, d.began, d.gap = true, max(0, d.now-took), float64(took)
		d.alarms++
		d.witness.open(d.began)
	case took > 0:
		gap := float64(d.now - d.last)
		d.gap = max(gap, d.gap+(gap-d.gap)/8)
	case d.on && float64(d.now-d.last) > max(quietUnits, quietGaps*d.gap):
		d.on = false
		d.witness.close()
	default:
		return
	}
	if d.last = d.now; d.starts != nil {
		d.starts.restart()
	}
	for _, w := range d.watches {
		w.transitions.restart()
		w.surprises.restart()
	}
}

// pending returns how many of the latest units hold evidence of a change.
func (d *detector) pending() (units int64) {
	if d.starts != nil {
		units = d.starts.pending()
	}
	for _, w := range d.watches {
		units = max(units, w.among(max(w.transitions.pending(), w.surprises.pending())))
	}
	return units
}

// A watch tests units against one reference.
type watch struct {
	*detector
	index   int32
	ref     *reference
	counter *counter
	first   []int // by transition: the test of its first sign
	novel   int   // the test of the first sign of novelty
	// A stream's units of surprise begin later in each cut than its units of
	// transitions, so the two have a bank each.
	transitions, surprises *bank
	surpriseUnits          surpriseUnits
	// stamps has the detector's number of each of its latest units.
	stamps [512]int64
}

// addWatch spends a chance of a false alarm. Half of it covers the reference:
// that the true rate of some sign lies outside its normal range. The other half
// covers the tests, given that none does.
func (d *detector) addWatch(r *reference, falseAlarm float64, t tolerances) *watch {
	b := d.baseline
	w := &watch{
		detector: d, index: int32(len(d.watches)), ref: r, counter: newCounter(b.Stream(), len(b.Alphabet)),
		transitions: newBank(falseAlarm*3/8, t), surprises: newBank(falseAlarm/8, t),
		surpriseUnits: surpriseUnits{stream: b.Stream()},
	}
	for _, t := range r.Transitions {
		w.counter.insert(t.Path)
		w.first = append(w.first, len(w.transitions.tests))
		for _, s := range t.Signs {
			w.transitions.add(s, r.Units, falseAlarm*3/8/(2*r.Candidates), false)
		}
	}
	w.novel = len(w.transitions.tests)
	for _, s := range r.Novel {
		w.transitions.add(s, r.Units-r.Units/2, falseAlarm/16/2, true)
	}
	// A held-out unit puts forward four signs: that the mean, or the peak,
	// reaches its own, or exceeds it.
	for _, signs := range [][]sign{r.Mean, r.Peak} {
		for _, s := range signs {
			w.surprises.add(s, r.Held, falseAlarm/16/(2*4*float64(r.Held)), false)
		}
	}
	w.surpriseUnits.restart()
	d.watches = append(d.watches, w)
	return w
}

func (w *watch) read(piece scored) {
	w.counter.read(piece.symbols, w.stepped, w.testTransitions)
	w.surpriseUnits.read(piece.bits, w.testSurprise)
}

func (w *watch) stepped(p path) { w.witness.add(step{p, w.index}, w.now+1) }

// among returns over how many units of all entries its last n are spread. Beyond
// its stamps, that is an estimate.
func (w *watch) among(n int64) int64 {
	if n == 0 || w.byEntry == nil {
		return n
	}
	known := min(n, int64(len(w.stamps)))
	spread := w.now - w.stamps[(w.transitions.now-known+1)%int64(len(w.stamps))] + 1
	return min(w.now, int64(float64(spread)*float64(n)/float64(known)))
}

func (w *watch) testTransitions() {
	b := w.transitions
	b.begin()
	w.now++
	w.stamps[b.now%int64(len(w.stamps))] = w.now
	for _, entry := range w.counter.taken {
		hitLevels(b, w.first[entry], w.ref.Transitions[entry].Signs, w.counter.share(entry))
	}
	for order, is := range w.counter.novel {
		if is {
			b.hit(w.novel + order)
		}
	}
	w.conclude(w.among(b.end()))
}

func (w *watch) testSurprise(mean, peak float32) {
	b := w.surprises
	b.begin()
	hitLevels(b, 0, w.ref.Mean, mean)
	hitLevels(b, len(w.ref.Mean), w.ref.Peak, peak)
	w.conclude(w.among(b.end()))
}

func hitLevels(b *bank, first int, signs []sign, value float32) {
	for i := range signs {
		if value >= signs[i].Level {
			b.hit(first + i)
		}
	}
}
