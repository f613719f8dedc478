// Package otelmon monitors probabilities in a running service, with intervals
// that hold at every look, and exports them as OpenTelemetry metrics.
//
// [New] takes rules, which turn spans and events into symbols, and monitors,
// which are expressions over those symbols:
//
//	mon, err := otelmon.New(
//		otelmon.WithSymbols(otelmon.Attr("group"), otelmon.Attr("decision")),
//		otelmon.WithMonitor("parity",
//			"P(decision=grant | group=A) / P(decision=grant | group=B) >= 0.8"),
//	)
//
// Telemetry comes in by any of these ways. A request that several of them see
// counts once.
//
//   - The [Observer] is a span processor. It sees the spans that are recorded.
//   - [Observer.Middleware] and [Observer.StartRequest] see every request, with
//     or without a tracer, and [Emit] adds events to it.
//   - [Observer.LogProcessor] adds log records as events.
//   - [Observer.Record] takes a whole sequence in one call.
//
// Results go to the global MeterProvider, and [Observer.Snapshot] returns them.
// In the background the observer also learns an automaton of the service, and
// reports when its behaviour changes.
//
// A request only advances small automata and adds to counts. It never waits for
// statistics, learning or I/O, and a panic in a rule or callback does not reach
// it. Memory is bounded by [Limits]; what is shed at a limit widens the intervals.
//
// Package [github.com/otelmon/otelmon-go/otelmon/markov] describes the
// expressions and what their intervals promise.
package otelmon
