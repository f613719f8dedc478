package tree

import (
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Clock describes a clock that is known to be wrong. The zero Clock is one against
// which nothing speaks.
type Clock struct {
	// Slack is how much later than its step says a symbol may have happened.
	Slack markov.Instant
	// ID is the same for steps whose distance in time is exact all the same.
	ID uint64
}

// skew takes a span's timestamps to the earliest that they can truly be.
type skew struct {
	Clock
	shift markov.Instant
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
	answered := child.Kind == trace.SpanKindServer && parent.Kind == trace.SpanKindClient &&
		!parent.Failed && parent.End >= parent.Start
	if child.Start >= parent.Start && (!child.Entry || answered && child.Start <= parent.End) {
		return outer // nothing tells the two clocks apart
	}
	id := child.ID.Trace + child.ID.Span*mix[0]
	if !child.Entry {
		// It may share its parent's clock and be backdated, so it is not moved.
		return skew{Clock{outer.Slack + (1+skewFactor)*limited(parent.Start-child.Start), id}, outer.shift}
	}

	first, last := parent.Start+outer.shift, parent.End+outer.shift+outer.Slack
	switch {
	case child.Start < first:
		early := first - child.Start
		slack := skewFactor * limited(early)
		if answered {
			slack = min(slack, parent.End-parent.Start)
		}
		return skew{Clock{slack + outer.Slack, id}, early}
	case answered && child.Start > last:
		start := max(first, last-skewFactor*limited(child.Start-last))
		return skew{Clock{last - start, id}, start - child.Start}
	default:
		return skew{}
	}
}

// limited keeps a multiple of d from overflowing, as for a timestamp of zero.
func limited(d markov.Instant) markov.Instant {
	const year = 365 * 24 * 3600e9
	return min(d, year)
}
