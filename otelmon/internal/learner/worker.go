package learner

import (
	"context"
	"fmt"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/pfsa"
)

const (
	// sliceSteps is about a millisecond of scoring.
	sliceSteps = 1 << 12
	// tick is how often an idle worker looks at the clock, and the least time
	// between two snapshots unless drift or the model changes.
	tick = 250 * time.Millisecond
)

// A worker is the state that only the learner's goroutine touches.
type worker struct {
	*Learner
	pacer *pacer
	now   time.Time // by the configured clock, as of this slice of work

	queue *Batch // taken from the inbox
	next  int    // its first item not yet scored

	// The stream's block so far, and whether it follows the last without a gap.
	block       []symbol.ID
	blockTraces [baseline.BlockLength][16]byte
	joined      bool

	course
	traced     traced
	judge      *baseline.Judge
	numbers    numbering // the judge's
	translated []pfsa.Symbol
	drifting   bool // sequences
	alarmed    bool // they, or operations

	observed
	waiting   []chan struct{} // calls of Flush
	published time.Time       // by the system's clock; zero to publish at once
	stale     bool
}

func newWorker(l *Learner, train trainFunc) (*worker, error) {
	w := &worker{Learner: l, pacer: newPacer(l.config.CPUShare, l.replayed), queue: new(Batch), observed: newObserved(l.config.Stream)}
	w.course = course{train: train, sample: newSample(l.config.BufferSymbols)}
	w.traced.start(w)
	if err := w.resume(l.config.Model); err != nil {
		return nil, err
	}
	w.publish()
	return w, nil
}

func (w *worker) run(ctx context.Context) {
	defer close(w.done)
	defer w.pacer.timer.Stop()
	for ctx.Err() == nil {
		if !w.survive(func() { w.round(ctx) }) {
			w.pacer.wait(ctx, tick, nil)
		}
		for _, flushed := range w.waiting {
			close(flushed)
		}
		w.waiting = nil
		if w.rest(ctx); !w.hasWork() {
			w.pacer.wait(ctx, tick, w.wake)
		}
	}
	w.mu.Lock()
	w.closed = true
	w.shed.Add(w.inbox.sequences() + countSequences(w.queue.items[w.next:]))
	w.inbox = nil
	w.mu.Unlock()
	w.survive(w.publish)
}

// survive runs f, and reports whether it did so without a panic. After one, the
// sequence in hand is skipped, and what may be half updated or could panic again
// is started afresh: the judge, the chain and the examples.
func (w *worker) survive(f func()) (ok bool) {
	defer func() {
		if cause := recover(); cause != nil {
			w.fail(fmt.Errorf("the learner recovered from a panic: %v", cause))
			w.judge, w.recent, w.surprising, w.floor = nil, [recentKept]example{}, nil, 0
			clear(w.chain.counts)
			w.cut()
			w.traced.restart()
		}
	}()
	f()
	return true
}

func (w *worker) fail(err error) {
	w.errors++
	w.lastError = err.Error()
	s := *w.latest.Load()
	s.Errors, s.LastError = w.errors, w.lastError
	w.latest.Store(&s)
}

func (w *worker) hasWork() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.next < len(w.queue.items) || len(w.inbox.items) > 0 || len(w.flushes) > 0 ||
		w.traced.waiting() || len(w.traces.ends) > 0
}

// round scores all that has arrived, and learns a model if one is due.
func (w *worker) round(ctx context.Context) {
	w.mu.Lock()
	for flushed := range w.flushes {
		w.waiting = append(w.waiting, flushed)
	}
	clear(w.flushes)
	w.mu.Unlock()

	w.attend()
	for range 2 { // what is left of the queue, and then the inbox
		for (w.next < len(w.queue.items) || w.traced.waiting()) && ctx.Err() == nil {
			w.scoreSlice()
			w.traced.readSlice(ctx)
			w.learnIfDue(ctx)
			w.rest(ctx)
			w.attend()
		}
		w.refill()
		w.traced.refill()
	}
	w.learnIfDue(ctx)
	w.traced.describe(ctx, len(w.waiting) > 0)
	if len(w.waiting) > 0 {
		w.published = time.Time{}
	}
	w.attend()
}

// refill swaps the queue, if that is used up, for the inbox.
func (w *worker) refill() {
	if w.next == len(w.queue.items) {
		w.queue.reset()
		w.mu.Lock()
		w.queue, w.inbox, w.next = w.inbox, w.queue, 0
		w.mu.Unlock()
	}
}

// attend does what comes between two slices of work.
func (w *worker) attend() {
	w.now = w.config.Now()
	w.advance()
	if w.published.IsZero() || w.stale && time.Since(w.published) >= tick {
		w.publish()
	}
}

// rest sleeps off any time used beyond the worker's share.
func (w *worker) rest(ctx context.Context) {
	w.pacer.account(true)
	for w.pacer.credit < -time.Millisecond && ctx.Err() == nil {
		if w.hurry.Load() > 0 {
			w.pacer.credit = 0
			return
		}
		w.pacer.wait(ctx, w.pacer.debt(), w.wake)
	}
}

// pause is called from within training. If that is slow, scoring goes on
// meanwhile, for as long as training has just run, so that neither starves.
func (w *worker) pause(ctx context.Context, slow bool) {
	for until := time.Now().Add(w.pacer.account(true)); slow && ctx.Err() == nil; {
		if w.refill(); w.next == len(w.queue.items) {
			break
		}
		if w.scoreSlice(); time.Now().After(until) {
			break
		}
	}
	w.rest(ctx)
	w.attend()
}

func (w *worker) scoreSlice() {
	for steps := 0; steps < sliceSteps && w.next < len(w.queue.items); {
		symbols, it := w.queue.piece(w.next), &w.queue.items[w.next]
		w.next++
		steps += len(symbols) + itemSize
		switch {
		case it.gap:
			w.cut()
		case w.config.Stream:
			w.chain.add(symbols)
			w.extend(symbols, it.trace)
		default:
			w.chain.add(symbols)
			w.blockTraces[0] = it.trace
			w.unit(symbols, w.blockTraces[:1])
		}
	}
	w.stale = true
}

// cut forgets where the stream was.
func (w *worker) cut() {
	w.block, w.joined = w.block[:0], false
	w.chain.cut()
}

// extend adds a piece to the stream, and judges each block that it completes.
func (w *worker) extend(symbols []symbol.ID, trace [16]byte) {
	for _, s := range symbols {
		w.blockTraces[len(w.block)] = trace
		if w.block = append(w.block, s); len(w.block) == baseline.BlockLength {
			w.unit(w.block, w.blockTraces[:])
			w.block, w.joined = w.block[:0], true
		}
	}
}

// unit takes a sequence and its trace, or a block and the trace of each symbol.
func (w *worker) unit(symbols []symbol.ID, traces [][16]byte) {
	if w.sequences == 0 {
		w.since = w.now
	}
	var score baseline.Score
	if w.judge != nil {
		score = w.score(symbols)
	}
	w.note(symbols, traces[min(score.Step, len(traces)-1)], score, w.judge != nil, w.now)

	drifting := score.Drift && w.stage != baseline.Warming
	if drifting != w.drifting {
		w.drifting = drifting
		if w.noteDrift(); drifting {
			// The change began before it was noticed, and must not become normal.
			w.sample.forget(w.judge.Drifted())
		}
	}
	if !drifting && w.stage != baseline.Frozen {
		w.sample.add(symbols, w.joined)
	}
}

// noteDrift is called when drift comes on or goes off for sequences, or for operations.
func (w *worker) noteDrift() {
	on := w.drifting || w.traced.drifts()
	if on && !w.alarmed {
		w.alarms++
	}
	w.alarmed, w.published = on, time.Time{}
}

func (w *worker) score(symbols []symbol.ID) baseline.Score {
	w.translated = w.translated[:0]
	for _, s := range symbols {
		w.translated = append(w.translated, w.numbers.of(s, w.config.Alphabet, w.judge.Symbol))
	}
	if w.joined {
		return w.judge.Continue(w.translated)
	}
	return w.judge.Score(w.translated)
}

// numbering remembers the numbers that a model gives to symbols, by their slots.
type numbering []struct {
	id     symbol.ID // Start until one is looked up
	number pfsa.Symbol
}

func (n *numbering) of(id symbol.ID, alphabet *symbol.Alphabet, lookUp func(string) pfsa.Symbol) pfsa.Symbol {
	if missing := id.Slot() + 1 - len(*n); missing > 0 {
		*n = append(*n, make(numbering, missing)...)
	}
	slot := &(*n)[id.Slot()]
	if slot.id != id {
		slot.id, slot.number = id, lookUp(alphabet.Text(id))
	}
	return slot.number
}
