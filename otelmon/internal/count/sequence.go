package count

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/outcome"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Sequence follows one sequence of symbols, and counts its trials. After End or
// Abandon it is ready for the next, and it allocates only to grow.
//
// It goes by two times. A trial is filed under Seen, which is on the program's clock,
// and within goes by the timestamps of the steps.
type Sequence struct {
	// Seen is when the next steps were seen.
	Seen symbol.Instant
	// Sample is how they were sampled.
	Sample Sample
	// Times is how many equal sequences this one stands for, Edition that of their first
	// requests, and Stratum where they are counted. Set them before Start.
	Times   int64
	Edition Edition
	Stratum Stratum
	// Scope is the monitors that count it.
	Scope Scope

	resumed bool          // it began in another process
	gapped  bool          // it opens no trial with first
	unsure  symbol.Unsure // which trials of the current request may have ended otherwise
	last    symbol.ID     // the symbol whose transition is pending, or nothing
	number  uint32        // among those that the program has started
	program *Program
	began   symbol.Instant
	open    []trial
	wake    uint64         // the bits of the symbols that may move an open trial
	due     symbol.Instant // no open trial reaches its age before this
	past    []cluster

	context  []symbol.ID // the last symbols, the newest last
	lastSeen symbol.Instant
	trail    trail
	*account

	latest symbol.Instant // the timestamp that it has reached, for times
}

// trial is an open trial.
type trial struct {
	row       *row
	seen, due symbol.Instant
	state     int32
	value     symbol.ID // the mark of its variables' values
	// slack and clock are those of the step that opened it. due includes the slack.
	slack float32
	clock uint16
	gathering
}

// NewSequence returns a sequence that has not started.
func (p *Program) NewSequence() *Sequence {
	s := &Sequence{program: p, Times: 1, context: make([]symbol.ID, p.context)}
	s.forget()
	return s
}

// forget drops the open trials and the context.
func (s *Sequence) forget() {
	s.open, s.wake, s.due, s.last = s.open[:0], 0, symbol.Never, nothing
	for i := range s.context {
		s.context[i] = nothing
	}
}

// Start reads START, which a stream does not have.
func (s *Sequence) Start(at symbol.Instant) {
	s.program.started++
	s.number = s.program.started
	if s.began, s.latest = s.Seen, at; !s.program.config.Stream {
		s.read(symbol.Step{Symbol: symbol.Start, At: at}, s.program.named[symbol.Start])
	}
}

// Step reads a symbol other than Start and End, or a gap. Trials that have reached
// their age fail before a symbol.
func (s *Sequence) Step(step symbol.Step) {
	var u *use
	if step.Symbol != symbol.Gap {
		u = s.program.use(step.Symbol)
	}
	if step.Unsure != 0 {
		s.next()
		s.beUnsure(step.Unsure, int64(step.Dropped))
		return
	}
	if u == nil {
		s.next()
		s.gap(int64(step.Dropped))
		return
	}
	s.Expire(step.At)
	s.next()
	if len(s.program.deciding) > 0 {
		s.noteUngrouped(step.Symbol)
	}
	if s.program.uses[step.Symbol.Slot()].times < often {
		s.program.sight(step.Symbol, s.Times)
	}
	s.trail.add(step.Symbol)
	if len(s.program.amounts) > 0 {
		s.tally(&step)
	}
	s.read(step, u)
}

func (s *Sequence) read(step symbol.Step, u *use) {
	id := step.Symbol
	if s.wake&bit(id) != 0 {
		s.advance(&step)
	}
	for _, t := range u.opens {
		s.offer(t, nil, &step)
	}
	for _, gs := range u.groupings {
		if !s.Scope.has(gs.monitor) {
			continue
		}
		g := gs.see(combination{id}, s.Seen, s.Times)
		for _, t := range gs.terms {
			if t.condition[len(t.condition)-1] == anyGroup {
				s.offer(t, g, &step)
			}
		}
	}
	if len(s.program.chains) > 0 {
		s.visit(id)
	}
	if n := len(s.context); n > 0 {
		copy(s.context, s.context[1:])
		s.context[n-1] = id
	}
}

// gap goes on after unknown symbols. Open trials are lost, and every term loses one
// more, which may have opened in the gap. No condition spans a gap, and a term with
// first opens no trial after one. No trial expires here, since a missing symbol may
// have settled it in time.
func (s *Sequence) gap(events int64) {
	if events > 0 {
		s.overrun()
	}
	s.loseOpen()
	s.forget()
	s.gapped = true
	s.program.lose(s.Stratum, s.Seen, s.Times, events*s.Times)
}

// Pause says that a request has been read, and that the sequence goes on.
func (s *Sequence) Pause() {
	s.file()
	s.pause()
	s.program.pauses = nil
	s.linger()
	for i := range s.open {
		if s.unsure != 0 {
			s.doubt(&s.open[i])
		}
		s.progress(&s.open[i], s.latest)
	}
	s.unsure = 0
}

// PauseAt gives the timestamps, in order, at which the steps up to the next Pause pass from
// one request to another.
func (s *Sequence) PauseAt(pauses []symbol.Instant) { s.program.pauses = pauses }

// linger notes that the open trials have outlasted a request.
func (s *Sequence) linger() {
	for i := range s.open {
		if t := s.open[i].row.term; !t.lingers {
			for _, b := range t.ifLingers {
				t.shared.add(Recorded, b.start, b.counts)
			}
			t.lingers, t.ifLingers = true, nil
		}
	}
}

// End reads END, which settles every open trial. In a stream it ends a recording: a
// trial whose outcome is a single step is discarded, and any other stays open for good.
func (s *Sequence) End(at symbol.Instant) {
	s.Expire(at)
	if s.program.config.Stream {
		s.leaveAmounts()
		for _, tr := range s.open {
			if tr.row.term.outcome.oneStep {
				tr.row.current().end(s.Stratum, tr.seen, s.Times, trials{})
			}
		}
		s.leave(trials{})
	} else {
		s.advance(&symbol.Step{Symbol: symbol.End, At: at})
		s.visit(symbol.End)
	}
	s.finish()
}

// Stop is End where a recording stops before the sequence is known to have ended. Trials
// whose within has not run out stay open for good.
func (s *Sequence) Stop(at symbol.Instant) {
	s.Expire(at)
	s.fileAmounts()
	s.open = slices.DeleteFunc(s.open, func(tr trial) bool { return tr.due != symbol.Never })
	s.End(at)
}

// Suspend finishes the sequence without END. Trials that have not expired by a timestamp
// stay open for good.
func (s *Sequence) Suspend(at symbol.Instant) {
	s.Expire(at)
	s.leaveAmounts()
	s.leave(trials{})
	s.finish()
}

// Abandon finishes the sequence without END, as at a limit. Its open trials are lost.
func (s *Sequence) Abandon() {
	s.loseOpen()
	s.finish()
}

func (s *Sequence) loseOpen() {
	s.leaveAmounts()
	for _, tr := range s.open {
		tr.row.current().end(s.Stratum, tr.seen, s.Times, trials{lost: s.Times})
	}
	s.leave(trials{lost: s.Times})
}

func (s *Sequence) finish() {
	s.file()
	s.review()
	s.clear()
}

func (s *Sequence) clear() {
	s.reset()
	s.unsure = 0
	s.past, s.trail, s.gapped, s.resumed = s.past[:0], trail{symbols: s.trail.symbols[:0]}, false, false
	s.forget()
}

// Expire fails the trials that have reached the age of their within by a timestamp.
func (s *Sequence) Expire(at symbol.Instant) {
	if at < s.due || s.due == symbol.Never {
		return
	}
	s.expireAmounts(at)
	s.open = slices.DeleteFunc(s.open, func(tr trial) bool {
		expired := tr.due <= at && tr.due != symbol.Never
		if expired {
			s.settle(&tr, false)
		}
		return expired
	})
	if !s.reading() {
		s.file()
	}
	s.Due()
}

// Due returns the timestamp at which [Sequence.Expire] will next fail a trial, or Never.
func (s *Sequence) Due() symbol.Instant {
	s.due = symbol.Never
	for i := range s.open {
		s.due = min(s.due, s.open[i].due)
	}
	return s.due
}

// advance moves the open trials by a symbol.
func (s *Sequence) advance(step *symbol.Step) {
	kept, wake := 0, uint64(0)
	for i := range s.open {
		tr := &s.open[i]
		m := tr.row.term.outcome
		if tr.row.term.place.wanted != nil {
			tr.row.term.notePlace(tr.state, step.Symbol)
		}
		if tr.state = m.next(tr.state, step.Symbol); tr.state < 0 {
			if tr.state == outcome.Accept && (tr.slack != 0 || step.Slack != 0) {
				s.settleSkewed(tr, step)
			} else {
				s.settle(tr, tr.state == outcome.Accept)
			}
			continue
		}
		wake |= m.wakes[tr.state]
		s.open[kept] = *tr
		kept++
	}
	s.open, s.wake = s.open[:kept], wake
}

// settle ends a trial whose outcome has matched or no longer can.
func (s *Sequence) settle(tr *trial, matched bool) {
	if tr.row.term.amount != nil {
		s.conclude(tr, matched)
	} else {
		s.count(tr, matched)
	}
	s.check(tr.row.term, matched)
}

// count turns an open trial into a success or a failure.
func (s *Sequence) count(tr *trial, success bool) {
	r, change := tr.row.current(), trials{failures: s.Times}
	if success {
		change = trials{successes: s.Times}
	}
	r.end(s.Stratum, tr.seen, s.Times, change)
	r.noteSample(s)
	if s.unsure != 0 {
		s.doubt(tr)
	}
	if r.term.amount == nil {
		s.note(r, tr, success)
	}
	if r.term.remembered {
		s.remember(tr, success)
	}
}
