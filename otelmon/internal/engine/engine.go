// Package engine puts finished requests together into sequences, and counts those for a
// set of monitors.
//
// It has no clock, goroutine or lock of its own. A source reads its telemetry through
// [Engine.Rules], and then does three things in turn, as often as it likes:
//
//	e.Advance(now)      // sets the clock
//	e.Add(&request)     // for each request that has finished
//	e.Settle(watermark) // says that all requests that began before this have been added
//
// So the SDK, the Collector and a file give the same counts for the same telemetry.
package engine

import (
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/contrast"
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/example"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/sampling"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// Engine is not safe for concurrent use, but for its Alphabet, Rules and Dropped.
type Engine struct {
	Alphabet *symbol.Alphabet
	Rules    *rules.Set
	Dropped  report.Counter

	config   Config
	sets     []*set
	monitors []monitor // as in config.Monitors
	// started is the first time on the clock, and saved that of the last save.
	started, saved, now symbol.Instant
	sampling            samplingSigns
	intake              report.Intake
	// unclaimed are the saved counts that no monitor has.
	unclaimed []count.Saved
	// readsAll says that every request has its traits.
	readsAll   bool
	allowances []*contrast.Allowance
}

type monitor struct {
	*count.Monitor
	set     *set
	keys    []string
	premise func(*count.Result) string
	// routes are those whose requests have mattered to its sequences, if they join requests.
	routes   sampling.Routes
	complete bool
	signs    incompleteSigns
}

// Request is a finished request, a trace, or a row of a table.
type Request struct {
	// Forest has what the rules read. The engine keeps nothing of it.
	Forest *tree.Forest
	Origin
	// Began and Ended are on the engine's clock. Trials are filed under Began, whatever the
	// timestamps in Forest, which only within goes by.
	Began, Ended symbol.Instant
	// Times is how many equal requests this stands for. Zero means one.
	Times int64
	// Unsampled says that the request lacks its spans, because they were not sampled.
	Unsampled bool
	Part      Part
	// Late is set if the rest of the request has been added before.
	Late *Late
}

// Origin says where a request came from.
type Origin = example.Origin

// Part says how a request relates to sequences.
type Part uint8

// The parts.
const (
	// Usual is a request with all its spans and events.
	Usual Part = iota
	// Complete is a whole sequence for every monitor, whatever keys it has.
	Complete
	// Fragment is all that will be seen of a request. It counts only where it can join a
	// longer sequence.
	Fragment
)

// Follower takes the steps of one sequence as they are counted.
type Follower interface {
	// Steps gives the next steps, which are valid during the call.
	Steps([]symbol.Step)
	// End says that the sequence has ended, or else that it was given up.
	End(ended bool)
}

// New checks a configuration, and returns an engine with no counts.
func New(c Config) (*Engine, error) {
	if err := checkNames(c.Monitors); err != nil {
		return nil, err
	}
	if err := c.Limits.complete(); err != nil {
		return nil, err
	}
	if err := c.checkContrast(); err != nil {
		return nil, err
	}
	alphabet, err := symbol.NewAlphabet(c.Limits.Limits)
	if err != nil {
		return nil, err
	}
	e := &Engine{Alphabet: alphabet, config: c, now: -symbol.Never, monitors: make([]monitor, len(c.Monitors))}
	if c.Follow != nil || len(c.Monitors) == 0 {
		s, err := e.setOf(&c.Default)
		if err != nil {
			return nil, err
		}
		s.follow = c.Follow
	}
	for i, m := range c.Monitors {
		if e.monitors[i].set, err = e.setOf(m.Per); err != nil {
			return nil, err
		}
	}
	return e, e.compile()
}

// setOf returns the set that has a kind of sequence.
func (e *Engine) setOf(per *Sequences) (*set, error) {
	if per == nil {
		per = &e.config.Default
	}
	kind, err := per.complete()
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(e.sets, func(s *set) bool { return s.Sequences == kind }); i >= 0 {
		return e.sets[i], nil
	}
	e.sets = append(e.sets, &set{Sequences: kind, engine: e})
	return e.sets[len(e.sets)-1], nil
}

func (e *Engine) compile() (err error) {
	var keys []rules.KeyRule
	compiled := make([]*count.Monitor, len(e.monitors))
	for _, s := range e.sets {
		var specs []count.Spec
		var places []int
		for i, m := range e.config.Monitors {
			if e.monitors[i].set == s {
				specs, places = append(specs, m.Spec), append(places, i)
			}
		}
		if s.program, err = count.Compile(e.Alphabet, e.config.counting(s.Sequences), specs...); err != nil {
			return err
		}
		for j, m := range s.program.Monitors() {
			i := places[j]
			compiled[i], e.monitors[i] = m, monitor{Monitor: m, set: s, keys: m.Keys(), premise: e.config.Monitors[i].Premise, complete: e.config.Monitors[i].Complete}
			s.monitors = append(s.monitors, &e.monitors[i])
		}
		if s.Key.IsRead() && !slices.Contains(keys, s.Key) {
			keys = append(keys, s.Key)
		}
		s.init(slices.Index(keys, s.Key))
	}
	if e.Rules, err = rules.Compile(e.Alphabet, compiled, e.config.Rules, keys); err != nil {
		return err
	}
	e.startContrast()
	for i := 0; i < len(e.monitors) && err == nil && !e.config.AnySymbol; i++ {
		m := &e.monitors[i]
		err = rules.CheckOrder(e.config.Rules, m.Terms(), e.config.OneEntry && !m.set.Joins())
	}
	return err
}

// Joins reports whether some sequences have several requests.
func (e *Engine) Joins() bool { return slices.ContainsFunc(e.sets, (*set).Joins) }

// JoinsTraces reports whether some sequences are traces, which needs [Engine.Pin].
func (e *Engine) JoinsTraces() bool {
	return slices.ContainsFunc(e.sets, func(s *set) bool { return s.Key.Trace })
}

// Timed reports whether a term has within or is a time, and so needs timestamps.
func (e *Engine) Timed() bool {
	return slices.ContainsFunc(e.sets, func(s *set) bool { return s.program.Timed() })
}

// Advance sets the clock.
func (e *Engine) Advance(now symbol.Instant) {
	if e.config.Recording && now <= e.now {
		return
	}
	if e.now == -symbol.Never {
		e.started = now
	}
	if e.now = now; !e.config.Recording { // a file's symbols are read before they are counted
		e.Alphabet.Advance(now)
		for _, a := range e.allowances {
			a.Refill(now)
		}
	}
	for _, s := range e.sets {
		s.program.Advance(now)
	}
}

// Add counts a request, or lets it wait for those that began before it.
func (e *Engine) Add(r *Request) {
	if r.Late == nil {
		r.Unsampled = r.Unsampled || r.Forest.Sample.Spanless
		if e.noteSample(r.Forest.Sample, r.Unsampled, max(1, r.Times)); r.Forest.Sample.Drawn() {
			e.Draw(r.Forest.Sample, r.Trace)
		}
	}
	e.arrived(1, r.Forest.Size() > r.Forest.Len())
	var dropped [report.Reasons]bool
	for _, s := range e.sets {
		if why, ok := s.add(r); !ok && !dropped[why] {
			dropped[why] = true
			e.Dropped.Add(why, max(1, r.Times))
		}
	}
}

// AddSteps is a quicker Add for n requests that are in order already.
// It is for an engine whose sequences do not join, and calls no Follower.
func (e *Engine) AddSteps(r *count.Request, steps []symbol.Step, m symbol.Measures, seen symbol.Instant, n int64, mark sampling.Mark) {
	r.NoSpans = r.NoSpans || mark.Spanless
	e.noteSample(mark, r.NoSpans, n)
	e.arrived(n, len(steps)+len(m.Numbers) > 0)
	for _, s := range e.sets {
		s.countWhole(r, steps, m, seen, n, mark)
	}
	if hasGap(steps) {
		e.Dropped.Add(report.DropIncomplete, n)
	}
}

// Settle counts what no longer has to wait, fails trials whose within has run out, and ends
// idle sequences. Every request that began before the watermark has been added.
func (e *Engine) Settle(watermark symbol.Instant) {
	horizon := watermark
	if !e.config.Recording {
		horizon = max(watermark, e.now.Add(-e.config.Limits.ReorderWait))
	}
	for _, s := range e.sets {
		if s.Joins() {
			s.keyed.settle(watermark, horizon)
		}
	}
	if e.sampling.due(e.now, e.config.Recording) {
		e.reviewSampling()
	}
}

// Drain ends all sequences, as at the end of a recording that ran until a time. Where a
// sequence was not idle by then, trials whose within has not run out stay open.
func (e *Engine) Drain(until symbol.Instant) {
	for _, s := range e.sets {
		if s.Joins() {
			s.keyed.drain(until)
		}
	}
}

// InFlight adds n requests that began at a time and have not been added, or takes them away
// if n is negative. Each is an open trial of every term.
func (e *Engine) InFlight(began symbol.Instant, n int64) {
	for _, s := range e.sets {
		s.program.InFlight(began, n)
	}
}

// Took notes how long a finished request was in flight.
func (e *Engine) Took(d time.Duration) {
	for _, s := range e.sets {
		s.program.Took(d)
	}
}

// Pin changes the number of unfinished requests of a trace, which its sequence waits for.
func (e *Engine) Pin(trace [16]byte, n int) {
	for _, s := range e.sets {
		if s.Key.Trace {
			s.keyed.pin(tree.TraceKey(trace), n)
		}
	}
}

// Held returns how many spans, events and symbols wait in sequences.
func (e *Engine) Held() (n int64) {
	for _, s := range e.sets {
		n += s.keyed.held
	}
	return n
}
