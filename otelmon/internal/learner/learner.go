// Package learner learns a model of a service's traffic in the background,
// scores each sequence by it, and watches for drift.
//
// Requests only append to a [Batch]. One goroutine does all else, within a
// share of a core and a fixed amount of memory; what it has no time for is shed
// without regard to its content. docs/learner.md tells how the model matures
// and what is promised.
package learner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Defaults of a [Config].
const (
	DefaultBufferSymbols = 1 << 19
	DefaultCPUShare      = 0.02
	DefaultWarmup        = time.Minute
	DefaultGrowth        = baseline.Week
)

// The limits of [Config.BufferSymbols].
const (
	minBufferSymbols = 1 << 10
	maxBufferSymbols = 1 << 26
)

// Config holds the settings of a [Learner]. A zero field means its default.
type Config struct {
	// Stream says that symbols come as one endless stream. Blocks of
	// [baseline.BlockLength] symbols then count as sequences.
	Stream bool
	// Alphabet gives the text of the symbols. It is required.
	Alphabet *symbol.Alphabet
	// BufferSymbols bounds the traffic kept to learn from: 1,024 to 2^26.
	BufferSymbols int
	// CPUShare is the part of one core for scoring and learning together, up to 1.
	CPUShare float64
	// AnomalyRate is the share of normal sequences that are called anomalous.
	AnomalyRate float64
	// Tolerance is the factor by which the odds of a transition may change
	// without being drift: 1 to 1,000.
	Tolerance float64
	// Warmup is how long after the first sequence drift is not judged. The first
	// half of it is forgotten, and the second is the first reference. A negative
	// value means none: the first model is a reference.
	Warmup time.Duration
	// Growth is how long the reference goes on to be replaced by larger ones,
	// while there is no drift. Then it is frozen, unless it is still small. A
	// negative value freezes the first reference.
	Growth time.Duration
	// Operations says that traces are added too, for each operation to be learned.
	Operations bool
	// Ignored is as in [baseline.Options].
	Ignored []string
	// Model is a saved model to start from. Its symbols are matched by text.
	Model *baseline.Baseline
	// Now is the clock for Warmup, Growth and the times in a [Status].
	Now func() time.Time
}

// Check returns the error that [New] would give for all but the Alphabet.
func (c Config) Check() error {
	switch {
	case c.BufferSymbols != 0 && (c.BufferSymbols < minBufferSymbols || c.BufferSymbols > maxBufferSymbols):
		return fmt.Errorf("the learner's buffer must be between %d and %d symbols, not %d",
			minBufferSymbols, maxBufferSymbols, c.BufferSymbols)
	case !(c.CPUShare >= 0 && c.CPUShare <= 1):
		return fmt.Errorf("the learner's share of a core must be between 0 and 1, not %v", c.CPUShare)
	case c.Model != nil && c.Model.Stream() && !c.Stream:
		return errors.New("the model is of an endless stream, but the traffic comes as sequences")
	case c.Model != nil && !c.Model.Stream() && c.Stream:
		return errors.New("the model is of sequences, but the traffic is an endless stream")
	}
	return baseline.Rates{Anomaly: c.AnomalyRate, Tolerance: c.Tolerance}.Check()
}

func (c Config) withDefaults() Config {
	c.BufferSymbols = cmp.Or(c.BufferSymbols, DefaultBufferSymbols)
	c.CPUShare = cmp.Or(c.CPUShare, DefaultCPUShare)
	c.Warmup = max(0, cmp.Or(c.Warmup, DefaultWarmup))
	c.Growth = cmp.Or(c.Growth, DefaultGrowth)
	if c.Now == nil {
		c.Now = time.Now
	}
	return c
}

// falseDrift is the chance of false drift for sequences, and likewise for operations.
func (c Config) falseDrift() float64 {
	if c.Operations {
		return baseline.DefaultFalseDrift / 2
	}
	return baseline.DefaultFalseDrift
}

// ErrClosed is the error of [Learner.Flush] after [Learner.Close].
var ErrClosed = errors.New("the learner is closed")

// Learner is the background worker. Its methods are safe for concurrent use.
type Learner struct {
	config Config
	stop   context.CancelFunc
	done   chan struct{}
	wake   chan struct{}

	mu      sync.Mutex // held only to copy or swap what follows
	inbox   *Batch
	traces  *traceQueue
	flushes map[chan struct{}]struct{}
	closed  bool

	hurry   atomic.Int64 // calls of Flush that are waiting
	accepts atomic.Int64
	shed    atomic.Int64
	// replayed says that the clock is not the system's.
	replayed bool
	// skipped is the share of traces not to read, as the bits of a float64.
	skipped atomic.Uint64
	latest  atomic.Pointer[snapshot]
}

// New checks the settings and starts the learner's one goroutine, which runs
// until [Learner.Close].
func New(config Config) (*Learner, error) { return start(config, baseline.Train) }

func start(config Config, train trainFunc) (*Learner, error) {
	if config.Alphabet == nil {
		return nil, errors.New("the learner needs an alphabet")
	}
	if err := config.Check(); err != nil {
		return nil, err
	}
	l := &Learner{
		config: config.withDefaults(), replayed: config.Now != nil, done: make(chan struct{}), wake: make(chan struct{}, 1),
		inbox: new(Batch), traces: new(traceQueue), flushes: map[chan struct{}]struct{}{},
	}
	w, err := newWorker(l, train)
	if err != nil {
		return nil, err
	}
	var ctx context.Context
	ctx, l.stop = context.WithCancel(context.Background())
	go w.run(ctx)
	return l, nil
}

// Submit hands over a batch and empties it for reuse. It never waits for the
// worker: if that is behind, the whole batch is shed, and takes less next time.
// The batches of a stream must be submitted in order.
func (l *Learner) Submit(b *Batch) {
	if b == nil {
		return
	}
	l.mu.Lock()
	taken := !l.closed && l.inbox.size() < inboxSize
	if taken {
		l.inbox.append(b)
	} else if !l.closed && b.size() > 0 {
		l.inbox.Gap()
	}
	l.mu.Unlock()
	if !taken {
		b.shed += b.sequences()
	} else if b.size() > 0 {
		l.nudge()
	}
	l.shed.Add(b.shed)
	b.adapt(taken)
	b.reset()
}

func (l *Learner) nudge() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// Flush waits until all that was submitted has been scored, any model that is
// due has been learned, and Status shows it. Meanwhile the worker is not held to
// its share of a core, so Flush is for tests and tools, not for every export.
func (l *Learner) Flush(ctx context.Context) error {
	flushed := make(chan struct{})
	l.hurry.Add(1)
	l.mu.Lock()
	l.flushes[flushed] = struct{}{}
	l.mu.Unlock()
	defer func() {
		l.hurry.Add(-1)
		l.mu.Lock()
		delete(l.flushes, flushed)
		l.mu.Unlock()
	}()
	l.nudge()
	select {
	case <-flushed:
		return nil
	case <-l.done:
		return ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Accept declares that traffic from now on is normal. Drift goes off at once,
// and is judged again when half the Warmup of new traffic has given a new
// reference. Until then the old model gives the scores. Accept does not wait.
func (l *Learner) Accept() {
	l.accepts.Add(1)
	l.nudge()
}

// Close stops the worker, within a millisecond or so of its work, and waits for
// that or for ctx. What it has not yet scored counts as shed. Status and Model
// keep their last values.
func (l *Learner) Close(ctx context.Context) error {
	l.stop()
	select {
	case <-l.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Model returns the current model, or nil before the first. A learner that
// starts from it goes on at the same stage.
func (l *Learner) Model() *baseline.Baseline {
	s := l.latest.Load()
	if s.model != nil && s.accepts != l.accepts.Load() {
		return s.model.AtStage(baseline.Warming).WithOperations(nil)
	}
	return s.model
}
