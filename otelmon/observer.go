package otelmon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/live"
)

// sampleSize is how many sequences of a kind are kept for questions on the page, from each of two periods.
const sampleSize = 2000

// Observer watches a service's telemetry for a set of monitors. Its methods are
// safe for concurrent use. It has goroutines, which run until [Observer.Shutdown].
type Observer struct {
	source   *live.Source
	isEntry  func(sdktrace.ReadOnlySpan) bool
	denials  map[Fairness]*atomic.Bool
	exporter *exporter
	verdicts *verdicts // nil without OnVerdict
	warnings warningLog
	state    stateConfig

	pageOnce sync.Once
	page     http.Handler

	jobs     jobs
	reloads  jobs // which stop before the source does
	shutdown sync.Once
	closed   chan struct{}
	closeErr error
}

// New returns a running observer. Without any rule it reads [Entry]. With no monitor
// either, it has these two, which measure each request and compare nothing:
//
//	errors   P(status=error | route=$g)
//	latency  Q(0.99, sum(duration) | route=$g)
//
// Other options, such as [WithStateFile], leave these in place. The error for a bad
// expression points at the place, and says what was expected.
func New(opts ...Option) (*Observer, error) {
	o, err := start(opts)
	if err != nil {
		return nil, fmt.Errorf("otelmon: %w", err)
	}
	return o, nil
}

func start(opts []Option) (o *Observer, err error) {
	c := config{denials: map[Fairness]*atomic.Bool{}}
	for _, opt := range opts {
		opt(&c)
	}
	if c.err != nil {
		return nil, c.err
	}
	c.source.Learner, c.source.OneEntry, c.source.Sample = c.learning.resolve(), true, sampleSize
	checkFile, err := c.declare()
	if err != nil {
		return nil, err
	}
	o = &Observer{isEntry: c.isEntry, denials: c.denials, state: c.state, closed: make(chan struct{})}
	defer func() {
		if err != nil {
			err = errors.Join(err, o.state.unlock())
		}
	}()
	if c.source.Saved, err = o.state.load(); err != nil {
		return o, err
	}
	if o.source, err = live.New(c.source); err != nil {
		return o, err
	}
	if o.state.path != "" && c.source.Saved == nil {
		err = o.saveFile() // so that a wrong path shows now, not at the restart
	}
	if err == nil {
		o.exporter, err = export(o, c.meters)
	}
	if err != nil {
		return o, errors.Join(err, o.source.Close(context.Background()))
	}
	if c.onVerdict != nil {
		o.verdicts = newVerdicts(c.onVerdict)
		o.jobs.every(verdictInterval, o.CheckVerdicts)
	}
	if o.state.path != "" {
		o.jobs.every(o.state.interval, o.autosave)
	}
	if checkFile != nil {
		o.reloads.every(fileInterval, func() { o.contain("reloading the configuration", func() { checkFile(o.source) }) })
	}
	running.add(o.source)
	return o, nil
}

// ForceFlush brings the counts up to date. It ends no request or sequence, and
// exports nothing: the MeterProvider does that.
func (o *Observer) ForceFlush(ctx context.Context) error {
	o.source.Tick()
	return ctx.Err()
}

// Shutdown stops the observer and saves its state if [WithStateFile] asks for
// that. Open keyed sequences are in that state, and all else that is open is lost.
// Later telemetry is ignored. It returns
// when all goroutines have ended, or ctx is done. A TracerProvider calls it for
// its span processors, and calling it again is harmless.
//
// Metrics keep the final values for a minute, or for one collection if a newer
// observer exists, so shut down the MeterProvider after the observer. Snapshot
// goes on working.
func (o *Observer) Shutdown(ctx context.Context) error {
	o.shutdown.Do(func() {
		running.remove(o.source)
		go func() {
			defer close(o.closed)
			o.reloads.stop()
			o.closeErr = o.source.Close(context.Background())
			o.exporter.finish()
			o.jobs.stop()
			if o.state.path != "" {
				o.closeErr = errors.Join(o.closeErr, o.saveFile(), o.state.unlock())
			}
		}()
	})
	select {
	case <-o.closed:
		return o.closeErr
	case <-ctx.Done():
		return ctx.Err()
	}
}
