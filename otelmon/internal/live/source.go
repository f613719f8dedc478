// Package live feeds an engine with the requests of a running process: spans from the SDK,
// calls of a middleware, events, and traces that a caller assembles itself.
//
// The request path touches one shard and one request at a time, under locks that are held
// for the length of one request's symbols. It leaves a finished request in its shard's
// buffers. A few times a second, and before each report, a tick swaps those for empty ones
// and gives them to the engine, under a lock that no request takes.
//
// Locks are taken in the order counter.mu, shard.mu, request.mu, and none is held while a
// user's function runs.
package live

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/sign"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

const maxShards = 16

// Source is safe for concurrent use.
type Source struct {
	Dropped *report.Counter

	cfg  Config
	plan atomic.Pointer[plan]

	timekeeper
	requests
	tracing
	counter
	closed atomic.Bool
}

// requests holds the unfinished requests.
type requests struct {
	shards        []shard
	budget        int64 // Config.Held for one shard
	pool, scratch sync.Pool
	serial        atomic.Uint64
}

// tracing is what has been seen of how the service is traced.
type tracing struct {
	provider  atomic.Pointer[trace.TracerProvider] // of the first span
	services  serviceNames
	sawServed sign.Sign
	// The signs of sampling: a request in a trace that is not recorded, and a tracer
	// inside an HTTP middleware, where that cannot be seen.
	sawUnsampled, sawOutside sign.Sign
	// sawRecordOnly says that a span has come which was not sampled, as under AlwaysRecord.
	sawRecordOnly sign.Sign
}

func (t *tracing) sawSpan() bool { return t.provider.Load() != nil }

// sampling reports whether the spans of only some requests come.
func (t *tracing) sampling() bool {
	return t.sawSpan() && (t.sawUnsampled.Seen() || t.sawOutside.Seen())
}

// New checks cfg and starts a source, which runs until Close.
func New(cfg Config) (*Source, error) {
	if err := cfg.complete(); err != nil {
		return nil, err
	}
	e := &Source{cfg: cfg}
	e.timekeeper.init(cfg.Now)
	if err := e.counter.init(&cfg, e.clock()); err != nil {
		return nil, err
	}
	e.cfg.Saved = nil
	e.Dropped = &e.engine.Dropped
	e.replan(engine.Declared{Rules: cfg.Rules, Monitors: cfg.Monitors})
	e.noteTick(e.clock())
	e.makeShards()
	go e.run()
	return e, nil
}

// makeShards shares the limit on held items evenly, with room in each shard for
// a request of the greatest length.
func (e *Source) makeShards() {
	n := 1
	for n < min(maxShards, 4*runtime.GOMAXPROCS(0)) && e.cfg.Held/(2*n) >= e.cfg.Limits.Length {
		n *= 2
	}
	e.budget = int64(e.cfg.Held / n)
	e.shards = make([]shard, n)
	for i := range e.shards {
		e.shards[i].init(e)
	}
	e.spare = new(buffers)
	e.pool.New = func() any { return &request{random: *rand.NewPCG(rand.Uint64(), rand.Uint64())} }
	e.scratch.New = func() any { return new(tree.Forest) }
}

// Config returns the settings that the source started with, with the defaults filled in.
func (e *Source) Config() Config { return e.cfg }

// Close stops the source. Requests that are unfinished are lost, and later telemetry is
// ignored. Report and Save go on giving the final state.
func (e *Source) Close(ctx context.Context) error {
	if e.closed.CompareAndSwap(false, true) {
		close(e.stop)
		e.lastTick()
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
