// Package otelmontest helps to test a service's monitors, on a clock that the
// test moves:
//
//	mon := otelmontest.New(t, otelmon.LatencyObjective("quick", time.Second, 0.99))
//	mux := http.NewServeMux()
//	mux.HandleFunc("GET /cart", func(http.ResponseWriter, *http.Request) { mon.Advance(2 * time.Second) })
//
//	for range 100 {
//		mon.Middleware(mux).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/cart", nil))
//	}
//	mon.WantVerdict("quick", markov.Violated, "/cart")
package otelmontest

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/metric/noop"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Observer is an [otelmon.Observer] on a fake clock. Give it traffic as the
// service does, and then check its monitors.
type Observer struct {
	*otelmon.Observer
	tb  testing.TB
	now atomic.Int64
}

// New returns an observer that is shut down when the test ends. It fails the test
// on a bad option. It exports no metrics unless an option gives a MeterProvider.
// Its clock starts at midnight UTC on 1 January 2000.
func New(tb testing.TB, opts ...otelmon.Option) *Observer {
	tb.Helper()
	o := &Observer{tb: tb}
	o.now.Store(time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC).UnixNano())
	var err error
	o.Observer, err = otelmon.New(append([]otelmon.Option{
		otelmon.WithMeterProvider(noop.NewMeterProvider()), otelmon.WithClock(o.Now),
	}, opts...)...)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := o.Shutdown(context.Background()); err != nil {
			tb.Error(err)
		}
	})
	return o
}

// Now returns the time on the fake clock.
func (o *Observer) Now() time.Time { return time.Unix(0, o.now.Load()).UTC() }

// Advance moves the clock on, and with it windows, idle times and ages. Called in
// a handler, it makes the request take that long. It is safe for concurrent use.
func (o *Observer) Advance(d time.Duration) { o.now.Add(int64(d)) }

// Result returns a monitor's result now, and ends the test if there is none. For
// a monitor with a bare $g, give the value as well.
func (o *Observer) Result(monitor string, group ...string) markov.Result {
	o.tb.Helper()
	r, ok := o.Snapshot().Result(monitor, group...)
	if !ok {
		o.tb.Fatalf("there is no result for the monitor %q and the group %q", monitor, group)
	}
	return r
}

// WantVerdict fails the test unless a monitor has this verdict.
func (o *Observer) WantVerdict(monitor string, want markov.Verdict, group ...string) {
	o.tb.Helper()
	if r := o.Result(monitor, group...); !r.Compares || r.Verdict != want {
		o.tb.Errorf("%s is %v, want %v; warnings: %q", monitor, r, want, r.Warnings)
	}
}

// WantInside fails the test unless a monitor's interval has the value.
func (o *Observer) WantInside(monitor string, value float64, group ...string) {
	o.tb.Helper()
	if r := o.Result(monitor, group...); !(r.Lower <= value && value <= r.Upper) {
		o.tb.Errorf("%s is %v, which lacks %v; warnings: %q", monitor, r, value, r.Warnings)
	}
}

// WantCounts fails the test unless a monitor's first term has these successes in
// these settled trials.
func (o *Observer) WantCounts(monitor string, successes, trials int64, group ...string) {
	o.tb.Helper()
	r := o.Result(monitor, group...)
	var c markov.Counts
	if len(r.Terms) > 0 {
		c = r.Terms[0].Counts
	}
	if c.Successes != successes || c.Successes+c.Failures != trials {
		o.tb.Errorf("%s has %d/%d, with %d open and %d lost, want %d/%d; warnings: %q",
			monitor, c.Successes, c.Successes+c.Failures, c.Pending, c.Lost, successes, trials, r.Warnings)
	}
}

// WantNoWarnings fails the test if a monitor's expression looks wrong for the
// traffic, as with a misspelt symbol, or if a limit was met.
func (o *Observer) WantNoWarnings() {
	o.tb.Helper()
	s := o.Snapshot()
	for _, w := range s.Warnings {
		o.tb.Error(w)
	}
	for _, r := range s.Results {
		for _, w := range r.Warnings {
			o.tb.Errorf("%s: %s", r.Monitor, w)
		}
	}
}
