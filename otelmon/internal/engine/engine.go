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
	"math/rand/v2"
	"slices"
	"sync/atomic"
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

// Engine is not safe for concurrent use, but for its Alphabet and Dropped. So are its Rules, which
// [Engine.Change] replaces.
type Engine struct {
	Alphabet *symbol.Alphabet
	Rules    *rules.Set
	Dropped  report.Counter

	config   Config
	sets     []*set
	monitors []*monitor // as in config.Monitors
	edition  count.Edition
	// started is the first time on the clock, and saved that of the last save.
	started, saved, now symbol.Instant
	sampling            samplingSigns
	intake              report.Intake
	// flights counts the requests in flight by when they began, and pins by their trace.
	flights map[symbol.Instant]int64
	pins    map[tree.Key]int
	// unclaimed are the saved counts that no monitor has, and unclaimedSigns those of their keys.
	unclaimed      []count.Saved
	unclaimedSigns map[string]KeyCounts
	// readsAll says that every request has its traits.
	readsAll   bool
	allowances []*contrast.Allowance
	random     *rand.Rand // for lots
	bar        atomic.Uint64
}

type monitor struct {
	*count.Monitor
	set     *set
	edition count.Edition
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
	// Edition is the engine's as the request began.
	Edition count.Edition
	// Lot decides whether it is in the sample; see package recent. If zero, the engine draws it.
	Lot float64

	// In the sample, it has its set's key or lacked it, and continues says that it did not begin its sequence.
	key                tree.Key
	keyless, continues bool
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
	if err := c.Limits.complete(); err != nil {
		return nil, err
	}
	alphabet, err := symbol.NewAlphabet(c.Limits.Limits)
	if err != nil {
		return nil, err
	}
	e := newEngine(alphabet)
	first, err := e.compile(c)
	if err != nil {
		return nil, err
	}
	e.adopt(first)
	return e, nil
}

func newEngine(alphabet *symbol.Alphabet) *Engine {
	return &Engine{
		Alphabet: alphabet, now: -symbol.Never, random: rand.New(rand.NewPCG(1, 2)),
		flights: map[symbol.Instant]int64{}, pins: map[tree.Key]int{},
	}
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

// Sums reports whether a term needs numbers.
func (e *Engine) Sums() bool {
	return slices.ContainsFunc(e.sets, func(s *set) bool { return s.program.Sums() })
}

// Advance sets the clock.
func (e *Engine) Advance(now symbol.Instant) {
	if e.config.Recording && now <= e.now {
		return
	}
	if e.now == -symbol.Never {
		e.started = now
	}
	for i := 0; i < len(e.sets) && now < e.now; i++ {
		e.sets[i].keyed.rewind(now)
	}
	if e.now = now; !e.config.Recording { // a file's symbols are read before they are counted
		e.Alphabet.Advance(now)
		for _, a := range e.allowances {
			a.Refill(now)
		}
	}
	for _, s := range e.sets {
		s.program.Advance(now)
		s.advanceSample()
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

// Ordered is equal requests whose steps are in order. Its fields are as in a [Request].
type Ordered struct {
	count.Request
	Steps    []symbol.Step
	Measures symbol.Measures
	Mark     sampling.Mark
	Began    symbol.Instant
	Times    int64
	Edition  count.Edition
	// Scope is [count.AllMonitors], or the requests are added twice, once for each of the others.
	Scope count.Scope
}

// AddSteps is a quicker Add.
// It is for those that finished while no sequences joined, calls no Follower, and leaves the
// sample to [Engine.Offer].
func (e *Engine) AddSteps(r *Ordered) {
	r.NoSpans = r.NoSpans || r.Mark.Spanless
	if r.Scope != count.WithSums {
		e.noteSample(r.Mark, r.NoSpans, r.Times)
		e.arrived(r.Times, len(r.Steps)+len(r.Measures.Numbers) > 0)
	}
	for _, s := range e.sets {
		if r.Edition < s.edition {
			s.missed(e.now)
		} else {
			s.countWhole(r)
		}
	}
	if hasGap(r.Steps) {
		e.Dropped.Add(report.DropIncomplete, r.Times)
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
	if e.noteBar(); e.sampling.due(e.now, e.config.Recording) {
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
	addTo(e.flights, count.Cell(began), n)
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
func (e *Engine) Pin(trace [16]byte, n int) { addTo(e.pins, tree.TraceKey(trace), n) }

// addTo changes a count in a map that keeps no zeros.
func addTo[K comparable, N int | int64](counts map[K]N, key K, n N) {
	if counts[key] += n; counts[key] == 0 {
		delete(counts, key)
	}
}

// Held returns how many spans, events and symbols wait in sequences.
func (e *Engine) Held() (n int64) {
	for _, s := range e.sets {
		n += s.keyed.held
	}
	return n
}
