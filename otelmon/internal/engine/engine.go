// Package engine gathers live telemetry into sequences, and counts them.
//
// The request path touches one shard and one request at a time, under locks that
// are held for the length of one request's symbols. A finished request is fed
// to its shard's tally at once, or, where sequences have keys, left in the
// shard's inbox. A few times a second, and before each report, a tick takes the
// tallies and inboxes away. All else happens in the tick, under a lock that no
// request takes: keyed sequences, the ledger, and handing over to the learner.
//
// Locks are taken in the order Engine.mu, shard.mu, request.mu, and none is held
// while a user's function runs.
package engine

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const (
	tickInterval = 250 * time.Millisecond
	maxShards    = 16
)

// Engine is safe for concurrent use.
type Engine struct {
	cfg      Config
	program  *markov.Program
	rules    *rules.Set
	monitors map[string]int   // places in cfg.Monitors, by name
	learner  *learner.Learner // nil if nothing is learned
	needs    rules.Needs
	clock    func() markov.Instant
	// ticked is the time of the last tick, where that is precise enough for roughly.
	ticked atomic.Int64

	keyed   bool // requests pass through the inboxes
	timed   bool // some term has a `within`
	shards  []shard
	budget  int64 // Limits.Held for one shard
	pool    sync.Pool
	scratch sync.Pool

	closed    atomic.Bool
	sawServed atomic.Bool
	// The signs of sampling: a request in a trace that is not recorded, a tracer
	// inside an HTTP middleware, where that cannot be seen, and restored state.
	sawUnsampled, sawOutside, wasSampling atomic.Bool
	provider                              atomic.Pointer[trace.TracerProvider] // of the first span
	drops                                 drops
	serial                                atomic.Uint64

	started time.Time
	// reporting is taken before mu, so that reports are finished in order.
	reporting sync.Mutex
	totals    totals

	mu       sync.Mutex
	ledgers  [classes]*markov.Ledger
	spare    buffers
	sequence *markov.Sequence // for repeats
	keys     *keyedSequences  // nil unless keyed
	untraced int64            // requests without a recorded span
	final    *view

	poke    chan struct{}
	stop    chan struct{}
	stopped chan struct{}
}

// New checks cfg and starts an engine, which runs until Close.
func New(cfg Config) (*Engine, error) {
	if err := cfg.complete(); err != nil {
		return nil, err
	}
	program, set, err := cfg.compile()
	if err != nil {
		return nil, err
	}
	e := &Engine{
		cfg: cfg, program: program, rules: set, needs: set.Needs(), clock: newClock(cfg.Now),
		keyed: cfg.Stream || cfg.Key.IsSet(), timed: program.HasWithin(),
		started: newStart(), totals: totals{},
		poke: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{}),
	}
	e.monitors = map[string]int{}
	for m, spec := range cfg.Monitors {
		e.monitors[cmp.Or(spec.Name, spec.Expr)] = m
	}
	for c := range e.ledgers {
		e.ledgers[c] = program.NewLedger()
	}
	if cfg.Learner != nil {
		lc := *cfg.Learner
		lc.Stream, lc.Alphabet, lc.Now = cfg.Stream, program.Alphabet(), cfg.Now
		if e.learner, err = learner.New(lc); err != nil {
			return nil, err
		}
	}
	e.noteTick(e.clock())
	e.makeShards()
	if e.keyed {
		e.keys = newKeyedSequences(e)
	}
	go e.run()
	return e, nil
}

// makeShards shares the limit on held items evenly, with room in each shard for
// a request of the greatest length.
func (e *Engine) makeShards() {
	n := 1
	for n < min(maxShards, 4*runtime.GOMAXPROCS(0)) && e.cfg.Limits.Held/(2*n) >= e.cfg.Limits.Length {
		n *= 2
	}
	e.budget = int64(e.cfg.Limits.Held / n)
	e.shards = make([]shard, n)
	for i := range e.shards {
		e.shards[i].init(e)
	}
	e.spare, e.sequence = e.newBuffers(), e.program.NewSequence()
	e.pool.New = func() any { return new(request) }
	e.scratch.New = func() any { return new(tree.Forest) }
}

// newClock returns Unix time that, by default, does not jump when the system's
// clock is set.
func newClock(now func() time.Time) func() markov.Instant {
	if now != nil {
		return func() markov.Instant { return markov.Instant(now().UnixNano()) }
	}
	start := time.Now()
	base := markov.Instant(start.UnixNano())
	return func() markov.Instant { return base + markov.Instant(time.Since(start)) }
}

// roughly returns the time at which to file a request. Reading the clock is a
// large part of a span's cost, and unless requests must be put in order, the time
// of the last tick will do.
func (e *Engine) roughly() markov.Instant {
	if t := e.ticked.Load(); t != 0 {
		return markov.Instant(t)
	}
	return e.clock()
}

func (e *Engine) noteTick(now markov.Instant) {
	if !e.keyed && e.cfg.Now == nil && e.cfg.Limits.Age > 100*tickInterval {
		e.ticked.Store(int64(now))
	}
}

// note sets a flag without writing to a cache line that all cores read.
func note(flag *atomic.Bool) {
	if !flag.Load() {
		flag.Store(true)
	}
}

func (e *Engine) sawSpan() bool { return e.provider.Load() != nil }

// Config returns the settings, with the defaults filled in.
func (e *Engine) Config() Config { return e.cfg }

// Rules returns the compiled rules.
func (e *Engine) Rules() *rules.Set { return e.rules }

// Learner returns the background learner, or nil if there is none.
func (e *Engine) Learner() *learner.Learner { return e.learner }

func (e *Engine) run() {
	defer close(e.stopped)
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for {
		select {
		case <-e.stop:
			return
		case <-ticker.C:
		case <-e.poke:
		}
		e.Tick()
	}
}

// hurry asks for a tick now.
func (e *Engine) hurry() {
	select {
	case e.poke <- struct{}{}:
	default:
	}
}

// Tick brings the counts up to date. The engine calls it by itself.
func (e *Engine) Tick() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.final == nil {
		e.tick(e.clock(), false)
	}
}

// tick is Tick under e.mu. The last tick gives up all that is open.
func (e *Engine) tick(now markov.Instant, last bool) {
	e.noteTick(now)
	// Every request that began before the watermark has finished.
	watermark := now + 1
	for i := range e.shards {
		s := &e.shards[i]
		if last {
			s.giveUp(forever, DropShutdown)
		} else {
			s.giveUp(now-markov.Instant(e.cfg.Limits.Age), DropAge)
		}
		watermark = min(watermark, s.swap(&e.spare))
		e.absorb(&e.spare)
	}
	if e.keyed {
		e.keys.advance(now, watermark, last)
		e.absorb(&e.keys.buffers)
	}
}

// absorb empties b.
func (e *Engine) absorb(b *buffers) {
	for c, t := range b.tallies {
		e.ledgers[c].Absorb(t)
		b.repeats[c].drain(e.ledgers[c], e.sequence, t)
	}
	e.untraced += b.untraced
	b.untraced = 0
	if e.learner != nil {
		e.learner.Submit(b.batch)
	}
	for _, m := range b.inbox {
		e.keys.receive(m)
	}
	clear(b.inbox)
	b.inbox = b.inbox[:0]
}

// Close stops the engine. Trials that are open are lost, and later telemetry is
// ignored. Report goes on returning the final state.
func (e *Engine) Close(ctx context.Context) error {
	if e.closed.CompareAndSwap(false, true) {
		close(e.stop)
		e.mu.Lock()
		now := e.clock()
		e.tick(now, true)
		e.final = e.view(now)
		e.mu.Unlock()
	}
	if e.learner != nil {
		if err := e.learner.Close(ctx); err != nil {
			return err
		}
	}
	select {
	case <-e.stopped:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
