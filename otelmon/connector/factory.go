package connector

import (
	"context"
	"sync"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"

	"github.com/otelmon/otelmon-go/otelmon/connector/internal/metadata"
)

// NewFactory returns the factory of the otelmon connector, from traces and from
// logs to metrics. Where one connector ends pipelines of both kinds, they share
// one instance: log records join their traces, and each series has one writer.
func NewFactory() connector.Factory {
	r := &registry{instances: map[instanceKey]*instance{}}
	return connector.NewFactory(metadata.Type,
		func() component.Config { return new(Config).withDefaults() },
		connector.WithTracesToMetrics(func(_ context.Context, set connector.Settings, cfg component.Config, next consumer.Metrics) (connector.Traces, error) {
			return r.share(set, cfg.(*Config), next), nil
		}, metadata.TracesToMetricsStability),
		connector.WithLogsToMetrics(func(_ context.Context, set connector.Settings, cfg component.Config, next consumer.Metrics) (connector.Logs, error) {
			return r.share(set, cfg.(*Config), next), nil
		}, metadata.LogsToMetricsStability),
	)
}

// registry holds the instances that have not been shut down.
type registry struct {
	mu        sync.Mutex
	instances map[instanceKey]*instance
}

// instanceKey names one connector of one configuration. A Collector that reloads
// its configuration makes a new Config.
type instanceKey struct {
	id  component.ID
	cfg *Config
}

// share is one signal's part in an instance. The first share to start starts the
// instance, and the last to shut down stops it, since the pipelines of the other
// signal may be flushing until then.
type share struct {
	*instance
	leave func() (last bool)
}

// share keeps the first next consumer. Both signals get the same pipelines.
func (r *registry) share(set connector.Settings, cfg *Config, next consumer.Metrics) *share {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := instanceKey{set.ID, cfg}
	in := r.instances[key]
	if in == nil {
		in = newInstance(set, cfg, next)
		r.instances[key] = in
	}
	in.shares++
	return &share{in, sync.OnceValue(func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		if in.shares--; in.shares == 0 {
			delete(r.instances, key)
		}
		return in.shares == 0
	})}
}

// Start implements [component.Component].
func (s *share) Start(ctx context.Context, host component.Host) error {
	s.status.join(s, host)
	return s.start(ctx, host)
}

// Shutdown implements [component.Component].
func (s *share) Shutdown(ctx context.Context) error {
	if s.status.leave(s); s.leave() {
		return s.stop(ctx)
	}
	return nil
}
