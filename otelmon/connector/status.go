package connector

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"

	"github.com/otelmon/otelmon-go/otelmon/internal/report"
)

// trouble is a way in which a connector fails, and from which it recovers.
type trouble int

const (
	exporting trouble = iota
	shedding
	saving
	troubles
)

// status tells the Collector whether the connector is in trouble. It is safe for concurrent use.
type status struct {
	mu sync.Mutex
	// Each signal is a component to the Collector, with a host and a status of its own.
	hosts  map[*share]component.Host
	causes [troubles]error
}

func (s *status) join(signal *share, host component.Host) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hosts == nil {
		s.hosts = map[*share]component.Host{}
	}
	s.hosts[signal] = host
	if err := errors.Join(s.causes[:]...); err != nil {
		componentstatus.ReportStatus(host, componentstatus.NewRecoverableErrorEvent(err))
	}
}

// leave ends the reports for a signal, whose status is the Collector's to set while it stops.
func (s *status) leave(signal *share) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.hosts, signal)
}

// set notes the cause of a trouble, or with nil its end. It reports only that a trouble has
// begun or ended, since health_check times a failure from the report.
func (s *status) set(t trouble, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if (cause == nil) == (s.causes[t] == nil) {
		return
	}
	s.causes[t] = cause
	event := componentstatus.NewEvent(componentstatus.StatusOK)
	if err := errors.Join(s.causes[:]...); err != nil {
		event = componentstatus.NewRecoverableErrorEvent(err)
	}
	for _, host := range s.hosts {
		componentstatus.ReportStatus(host, event)
	}
}

// calm is how long nothing must be shed for shedding to be over. It spans the pauses between
// an SDK's batches.
const calm = 15 * time.Second

// limitsMet are the reasons to drop something that lie with the connector, and not with the telemetry.
var limitsMet = [...]report.Reason{report.DropMemory, report.DropForgotten, report.DropSequences, report.DropLength, report.DropAge}

// shedWatch tells from the counts of what is dropped whether the connector is shedding.
type shedWatch struct {
	dropped report.Drops
	cause   error
	until   time.Time
}

// check returns why the connector is shedding, or nil.
func (w *shedWatch) check(dropped report.Drops, now time.Time) error {
	for _, why := range limitsMet {
		if dropped[why] > w.dropped[why] {
			w.cause, w.until = fmt.Errorf("shedding, which widens the intervals: %s", advice[why]), now.Add(calm)
			break
		}
	}
	if w.dropped = dropped; now.After(w.until) {
		return nil
	}
	return w.cause
}
