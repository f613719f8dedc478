package connector

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.uber.org/zap"

	"github.com/otelmon/otelmon-go/otelmon/internal/live"
	"github.com/otelmon/otelmon-go/otelmon/internal/series"
)

// sweepInterval is how often traces are checked for the end of their wait.
const sweepInterval = 100 * time.Millisecond

var errNotRunning = errors.New("the otelmon connector is not running")

// instance is one configured connector. It has no goroutine before it starts.
type instance struct {
	settings connector.Settings
	cfg      *Config
	next     consumer.Metrics
	shares   int // under registry.mu
	status   status

	// traces is nil unless the instance is running.
	traces atomic.Pointer[assembler]

	mu        sync.Mutex // held by start and stop
	source    *live.Source
	telemetry *telemetry
	collector *series.Collector
	writer    *writer
	journal   *journal
	keeper    *keeper
	cancel    context.CancelFunc
	workers   sync.WaitGroup
	exported  chan struct{} // closed after the last periodic export
}

func newInstance(set connector.Settings, cfg *Config, next consumer.Metrics) *instance {
	return &instance{settings: set, cfg: cfg.withDefaults(), next: next}
}

// Capabilities implements [consumer.Traces] and [consumer.Logs].
func (*instance) Capabilities() consumer.Capabilities {
	return consumer.Capabilities{MutatesData: false}
}

// start does something at the first call only.
func (in *instance) start(ctx context.Context, host component.Host) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.source != nil {
		return nil
	}
	in.keeper = &keeper{cfg: in.cfg, logger: in.settings.Logger}
	traces, err := in.assemble(ctx, host)
	if err != nil {
		return errors.Join(err, in.keeper.release(ctx))
	}
	in.source, in.writer, in.journal = traces.source, newWriter(in.settings, time.Now()), newJournal(in.settings.Logger)
	in.collector = series.NewCollector(in.source)
	in.traces.Store(traces)

	// The context of Start may end when it returns.
	running, cancel := context.WithCancel(context.Background())
	in.cancel, in.exported = cancel, make(chan struct{})
	in.workers.Go(func() {
		var watch shedWatch
		every(running, sweepInterval, func() {
			traces.sweep()
			in.status.set(shedding, watch.check(in.source.Dropped.Load(), time.Now()))
		})
	})
	in.workers.Go(func() {
		every(running, renewal, func() { in.status.set(saving, in.storageError(in.keeper.keep(running, traces))) })
	})
	go func() {
		defer close(in.exported)
		// The first export comes at once, so that counters are seen at zero.
		every(running, in.cfg.MetricsFlushInterval.Std(), func() { in.export(running) })
	}()
	return nil
}

// assemble starts a source and its assembler from what is stored. It writes to the storage
// only once nothing else can fail.
func (in *instance) assemble(ctx context.Context, host component.Host) (_ *assembler, err error) {
	k, found := in.keeper, new(stored)
	if in.cfg.Storage != "" {
		if k.store, err = openStore(ctx, host, in.cfg.Storage, in.settings.ID); err == nil {
			found, err = k.store.load(ctx)
		}
		if err != nil {
			return nil, in.storageError(err)
		}
	}
	e, err := in.cfg.startSource(k.resume(found, time.Now()))
	if err != nil {
		return nil, err
	}
	traces := newAssembler(in.cfg, e)
	traces.restore(found, time.Now())
	if in.telemetry, err = newTelemetry(in.settings, traces); err == nil && k.store != nil {
		if err = k.store.claim(ctx, k.run); err != nil {
			in.telemetry.Shutdown()
			err = in.storageError(err)
		}
	}
	if err != nil {
		return nil, errors.Join(err, e.Close(ctx))
	}
	return traces, nil
}

func (in *instance) storageError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the state of %s in storage %q: %w", in.settings.ID, in.cfg.Storage, err)
}

// every runs job now, and then at an interval until ctx is done.
func every(ctx context.Context, interval time.Duration, job func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		job()
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}

// ConsumeTraces implements [consumer.Traces]. It sheds what it has no room for and
// returns no error for that, since the sender would repeat the batch to every
// other pipeline of its receiver.
func (in *instance) ConsumeTraces(_ context.Context, batch ptrace.Traces) error {
	if a := in.traces.Load(); a != nil {
		return a.addSpans(batch)
	}
	return errNotRunning
}

// ConsumeLogs implements [consumer.Logs], as ConsumeTraces does.
func (in *instance) ConsumeLogs(_ context.Context, batch plog.Logs) error {
	if a := in.traces.Load(); a != nil {
		return a.addRecords(batch)
	}
	return errNotRunning
}

// export computes and sends all metrics. They are cumulative, so the next export
// makes up for one that fails.
func (in *instance) export(ctx context.Context) {
	r, points := in.collector.Collect(in.traces.Load() == nil)
	in.journal.note(r)
	switch err := in.next.ConsumeMetrics(ctx, in.writer.metrics(*in.keeper.instance.Load(), r, points, in.source.Config().Series)); {
	case err == nil:
		in.status.set(exporting, nil)
	case !errors.Is(err, context.Canceled):
		in.telemetry.failedExports.Add(1)
		in.settings.Logger.Error("Exporting metrics failed", zap.Error(err))
		in.status.set(exporting, fmt.Errorf("exporting metrics failed: %w", err))
	}
}

// stop loses the traces that are still open, and saves and exports the final counts.
func (in *instance) stop(ctx context.Context) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	traces := in.traces.Swap(nil)
	if traces == nil {
		return nil
	}
	in.cancel()
	in.workers.Wait()
	traces.shutdown()
	err := errors.Join(in.source.Close(ctx), in.storageError(in.keeper.close(ctx, traces)))
	in.telemetry.Shutdown()
	select {
	case <-in.exported:
		in.export(ctx)
		return err
	case <-ctx.Done():
		return errors.Join(err, ctx.Err())
	}
}
