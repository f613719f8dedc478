package otelmon

import (
	"context"
	"sync"
	"time"
)

// jobs runs an observer's periodic work, each job in a goroutine of its own, so
// that a slow disk or callback delays nothing else. The zero value is ready.
type jobs struct {
	mu      sync.Mutex
	stopped bool
	cancels []context.CancelFunc
	wg      sync.WaitGroup
}

// every runs job at an interval until stop.
func (j *jobs) every(interval time.Duration, job func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stopped {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	j.cancels = append(j.cancels, cancel)
	j.wg.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				job()
			}
		}
	})
}

// stop ends all jobs, and waits for those that are running.
func (j *jobs) stop() {
	j.mu.Lock()
	j.stopped = true
	for _, cancel := range j.cancels {
		cancel()
	}
	j.mu.Unlock()
	j.wg.Wait()
}
