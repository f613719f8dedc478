package page

import (
	"sync"
	"time"
)

const (
	// SampleInterval is how often [Live.Sample] is to be called. Looks are that
	// dense for the first minute.
	SampleInterval = 250 * time.Millisecond
	// longestBand is how far back a band of the live page goes.
	longestBand = 24 * time.Hour
	// After a look, sampling rests for restFactor times as long as that took,
	// which holds it to 2% of a core however many monitors there are.
	restFactor = 50
)

// Live is the page of a running service. It is an [net/http.Handler], and safe
// for concurrent use.
type Live struct {
	look func() View
	now  func() time.Time

	mu      sync.Mutex
	history *History
	sampled time.Time // when the last sample began
	rest    time.Duration
}

// NewLive returns a page that calls look for all but the bands.
func NewLive(look func() View) *Live {
	return &Live{look: look, now: time.Now, history: NewHistory(int64(SampleInterval), int64(longestBand/maxLooks))}
}

// Sample adds a point to the bands if one is due.
func (l *Live) Sample() {
	l.mu.Lock()
	began := l.now()
	due := began.Sub(l.sampled) >= l.rest
	l.mu.Unlock()
	if !due {
		return
	}
	v := l.look()

	l.mu.Lock()
	defer l.mu.Unlock()
	l.history.Add(v.Time.UnixNano(), v.Results)
	// Half an interval less, so that a tick which comes a little early counts.
	spacing := time.Duration(l.history.step) - SampleInterval/2
	l.sampled, l.rest = began, max(spacing, min(restFactor*l.now().Sub(began), longestBand/maxLooks))
}

func (l *Live) view() *View {
	v := l.look()
	l.mu.Lock()
	defer l.mu.Unlock()
	v.Bands = l.history.Bands(v.Time.UnixNano(), v.Results)
	return &v
}
