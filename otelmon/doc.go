// Package otelmon tells whether what must be true of a service is true now, with intervals
// that hold at every look, and exports the answers as OpenTelemetry metrics.
//
// One line gives the errors and the latency of each route:
//
//	mon, err := otelmon.New()
//	...
//	handler = mon.Middleware(handler)
//
// A monitor with a goal gets a verdict, on which an alert can fire:
//
//	mon, err := otelmon.New(otelmon.WithMonitor("errors", "P(status=error | route=$g) < 0.01"))
//
// Monitors are expressions over symbols, such as status=error, and can ask about their order.
// Rules say which symbols spans and events give:
//
//	mon, err := otelmon.New(
//		otelmon.WithSymbols(otelmon.Entry(), otelmon.Result("Charge").As("pay")),
//		otelmon.WithMonitor("recovers", "P(.* pay=ok | first pay=error) >= 0.9"),
//	)
//
// Package [github.com/otelmon/otelmon-go/otelmon/markov] describes the expressions and what
// their intervals promise. [Observer.SetMonitor] changes monitors while the service runs, and
// package [github.com/otelmon/otelmon-go/otelmon/otelmonconfig] takes them from a file.
//
// Telemetry comes in by any of these ways. A request that several of them see
// counts once.
//
//   - [Observer.Middleware] and [Observer.StartRequest] see every request, with
//     or without a tracer, and [Emit] adds events to it.
//   - The [Observer] is a span processor. It sees the spans that are recorded.
//   - [Observer.LogProcessor] adds log records as events.
//   - [Observer.Record] takes a whole sequence in one call.
//
// Results go to the global MeterProvider. [Observer.Handler] shows them as a page, and
// [Observer.Snapshot] returns them. In the background the observer also learns an automaton
// of the service, and reports when its behaviour changes.
//
// A request never waits for statistics, learning or I/O, and a panic in a rule or callback
// does not reach it. Memory is bounded by [Limits]; what is shed at a limit widens the intervals.
package otelmon
