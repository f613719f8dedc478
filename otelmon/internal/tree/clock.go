package tree

import (
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// skew takes a span's timestamps to the earliest that they can truly be. It is zero for a
// clock against which nothing speaks.
type skew struct {
	// slack and clock are as in [symbol.Step].
	slack symbol.Instant
	clock uint16
	shift symbol.Instant
}

// skewFactor bounds what a trace cannot: a clock that is shown to be wrong by d is
// taken to be wrong by at most this many times d more. So rounding to milliseconds
// leaves a limit of a second alone, while an error of a second does not.
const skewFactor = 10

// skewOf returns the skew of a child, given its parent's. No span starts before its
// parent, and a server starts before the client span that got its answer ends.
func skewOf(child, parent *Node, outer skew) skew {
	if child.isEvent() {
		return outer
	}
	answered := child.is(trace.SpanKindServer) && parent.is(trace.SpanKindClient) &&
		!parent.Failed && parent.End >= parent.Start
	if child.Start >= parent.Start && (!child.Entry || answered && child.Start <= parent.End) {
		return outer // nothing tells the two clocks apart
	}
	id := uint16((child.ID.Trace*31 + child.ID.Span) * 0x9e3779b97f4a7c15 >> 48)
	if !child.Entry {
		// It may share its parent's clock and be backdated, so it is not moved.
		return skew{outer.slack + (1+skewFactor)*limited(parent.Start-child.Start), id, outer.shift}
	}

	first, last := parent.Start+outer.shift, parent.End+outer.shift+outer.slack
	switch {
	case child.Start < first:
		early := first - child.Start
		slack := skewFactor * limited(early)
		if answered {
			slack = min(slack, parent.End-parent.Start)
		}
		return skew{slack + outer.slack, id, early}
	case answered && child.Start > last:
		start := max(first, last-skewFactor*limited(child.Start-last))
		return skew{last - start, id, start - child.Start}
	default:
		return skew{}
	}
}

// limited keeps a multiple of d from overflowing, as for a timestamp of zero.
func limited(d symbol.Instant) symbol.Instant {
	const year = 365 * 24 * 3600e9
	return min(d, year)
}
