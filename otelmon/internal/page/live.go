package page

import (
	"sync"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
)

const (
	// SampleInterval is how often [Live.Sample] is to be called. Looks are that
	// dense for the first minute.
	SampleInterval = 250 * time.Millisecond
	// longestBand is how far back a band of the live page goes.
	longestBand = 24 * time.Hour
	// After a look, sampling rests for restFactor times as long as that took,
	// which holds it to 2% of a core however many monitors there are. In the
	// first minute, when intervals move most, it may take 10%.
	restFactor, earlyRestFactor = 50, 10
)

// Live is the page of a running service. It is an [net/http.Handler], and safe
// for concurrent use.
type Live struct {
	look func() View
	// The views go by clock, which spaces the points. Rests go by now, the system's clock.
	clock, now func() time.Time
	desk       *desk // nil if nothing can be asked

	mu             sync.Mutex
	history        *History
	first, sampled time.Time // when the first and the last sample began
	rest           time.Duration
}

// NewLive returns a page that calls look for all but the bands. clock gives the times of its
// views, and is nil for the system's.
func NewLive(look func() View, clock func() time.Time) *Live {
	if clock == nil {
		clock = time.Now
	}
	return &Live{look: look, clock: clock, now: time.Now, history: NewHistory(int64(SampleInterval), int64(longestBand/maxLooks))}
}

// WithQuestions lets the page answer questions and make suggestions from some samples. Call it before the page is used.
func (l *Live) WithQuestions(samples func() []*engine.Sample) *Live {
	l.desk = &desk{samples: samples}
	return l
}

// Sample adds a point to the bands if one is due.
func (l *Live) Sample() {
	at := l.clock().UnixNano()
	l.mu.Lock()
	began := l.now()
	due := began.Sub(l.sampled) >= l.rest && l.history.due(at)
	l.mu.Unlock()
	if !due {
		return
	}
	v := l.look()

	l.mu.Lock()
	defer l.mu.Unlock()
	l.history.Add(v.Time.UnixNano(), v.Results)
	if l.first.IsZero() {
		l.first = began
	}
	factor := either[time.Duration](began.Sub(l.first) < time.Minute, earlyRestFactor, restFactor)
	l.sampled, l.rest = began, min(factor*l.now().Sub(began), longestBand/maxLooks)
}

func (l *Live) view() *View {
	v := l.look()
	l.mu.Lock()
	defer l.mu.Unlock()
	v.Bands = l.history.Bands(v.Time.UnixNano(), v.Results)
	return &v
}
