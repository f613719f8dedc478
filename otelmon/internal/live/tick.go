package live

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/state"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

const tickInterval = 250 * time.Millisecond

// counter is the engine, and all else that only ticks use.
type counter struct {
	learner *learner.Learner // nil if nothing is learned
	// savedModel is the restored one, which is saved again while there is no other.
	savedModel *baseline.Baseline

	mu       sync.Mutex
	engine   *engine.Engine
	teacher  teacher
	spare    *buffers
	received []*request
	waiting  int64 // what the engine holds, for each shard
	// After Close these never change.
	final      *engine.Look
	finalState engine.State

	poke, stop, stopped chan struct{}
}

func (c *counter) init(cfg *Config, now symbol.Instant) (err error) {
	c.poke, c.stop, c.stopped = make(chan struct{}, 1), make(chan struct{}), make(chan struct{})
	ec := cfg.Config
	if cfg.Learner != nil {
		ec.Follow = c.teacher.follow
	}
	if c.engine, err = engine.New(ec); err != nil {
		return err
	}
	c.engine.Advance(now)
	if saved := cfg.Saved; saved != nil {
		if err := c.engine.Restore(&saved.State); err != nil {
			return err
		}
		c.savedModel = saved.Model
	}
	if cfg.Learner == nil {
		return nil
	}
	lc := *cfg.Learner
	lc.Stream, lc.Alphabet, lc.Now = cfg.Default.Stream, c.engine.Alphabet, cfg.Now
	if lc.Operations = !cfg.RulesOnly; lc.Operations {
		lc.Ignored = rules.DurationKeys(cfg.Rules)
	}
	if lc.Model == nil && c.savedModel != nil && c.savedModel.Stream() == lc.Stream {
		lc.Model = c.savedModel
	}
	c.teacher = teacher{stream: lc.Stream, longest: cfg.Limits.Length, room: 4 * cfg.Held, dropped: &c.engine.Dropped}
	c.learner, err = learner.New(lc)
	return err
}

// Learner returns the background learner, or nil if there is none.
func (e *Source) Learner() *learner.Learner { return e.learner }

// NewSummarizer returns what makes the summaries of [engine.Late].
func (e *Source) NewSummarizer() *engine.Summarizer { return e.engine.NewSummarizer() }

func (e *Source) run() {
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
func (e *Source) hurry() {
	select {
	case e.poke <- struct{}{}:
	default:
	}
}

// Tick brings the counts up to date. The source calls it by itself.
func (e *Source) Tick() { e.afterTick(func() {}) }

// afterTick calls f with the engine locked and up to date.
func (e *Source) afterTick(f func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.final == nil {
		now := e.clock()
		e.tick(now, now.Add(-e.cfg.Age), report.DropAge)
	}
	f()
}

func (e *Source) lastTick() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.tick(e.clock(), symbol.Never, report.DropShutdown)
	e.finalState = e.engine.Close()
	e.final = e.engine.Look()
}

// tick gives up the requests that began before a time, and counts those that have finished.
// e.mu is held.
func (e *Source) tick(now, tooOld symbol.Instant, why report.Reason) {
	e.noteTick(now)
	if e.engine.Advance(now); e.sampling() {
		e.engine.NoteSampling()
	}
	if e.sawRecordOnly.Seen() {
		e.engine.NoteRecordsAll()
	}
	watermark := now + 1
	for i := range e.shards {
		s := &e.shards[i]
		s.giveUp(tooOld, why)
		watermark = min(watermark, s.swap(&e.spare))
		e.received = e.spare.drain(e.engine, e.received)
		if e.learner != nil {
			e.learner.Submit(&e.spare.lessons)
		}
	}
	slices.SortFunc(e.received, func(a, b *request) int { return cmp.Compare(a.serial, b.serial) })
	for _, r := range e.received {
		if e.engine.Add(&r.posted); r.pinned {
			e.engine.Pin(r.trace, -1)
		}
		e.recycle(r)
	}
	clear(e.received)
	e.received = e.received[:0]
	e.engine.Settle(watermark)
	if e.learner != nil {
		e.learner.Submit(&e.teacher.lessons)
	}

	waiting := e.engine.Held() / int64(len(e.shards))
	for i := 0; i < len(e.shards) && waiting != e.waiting; i++ {
		e.shards[i].held.Add(waiting - e.waiting)
	}
	e.waiting = waiting
}

// Report brings the counts up to date and computes every monitor's result, outside all locks.
func (e *Source) Report() *report.Report {
	var look *engine.Look
	e.afterTick(func() {
		if look = e.final; look == nil {
			look = e.engine.Look()
		}
	})
	r := look.Report()
	if e.cfg.File != nil {
		r.Config = e.cfg.File()
	}
	if r.Started = e.started; e.learner != nil {
		r.Learner = new(e.learner.Status())
		r.Dropped[report.DropLearner] += r.Learner.Shed
	}
	return r
}

// Save returns the state, up to date.
func (e *Source) Save() *state.State {
	s := &state.State{Model: e.savedModel}
	e.afterTick(func() {
		if s.State = e.finalState; e.final == nil {
			s.State = e.engine.Save()
		}
	})
	if e.learner != nil {
		s.Model = cmp.Or(e.learner.Model(), s.Model)
	}
	return s
}
