package report

import (
	"sync/atomic"
)

// Reason says why something was left out of the counts.
type Reason int

// The reasons. Their texts are values of a metric's attribute.
const (
	DropAge        Reason = iota // a request outlived Limits.Age
	DropLength                   // a request or trace outgrew Limits.Length
	DropMemory                   // a request met Limits.Held
	DropSequences                // a keyed sequence made room under Limits.Sequences
	DropShutdown                 // a request or sequence was open at Close
	DropLate                     // spans or an event came after their request
	DropIncomplete               // a sequence has a gap: see symbol.Gap
	DropPanic                    // a user's function panicked
	DropNoKey                    // a request with symbols lacks a key
	DropNoRequest                // an event with symbols belongs to no request
	DropSymbols                  // a value became its key's overflow symbol
	DropLearner                  // the learner had no time or room for a sequence
	DropSeries                   // a metric point had no room
	DropForgotten                // the connector had no room to remember whether a trace had come before
	Reasons                      // is how many there are
)

var reasonTexts = [Reasons]string{
	"age", "length", "memory", "sequences", "shutdown", "late", "incomplete", "panic",
	"no_key", "no_request", "symbols", "learner", "series", "forgotten",
}

func (r Reason) String() string { return reasonTexts[r] }

// Drops holds a count for each Reason.
type Drops [Reasons]int64

// ByReason returns the counts under the texts of their reasons.
func (d *Drops) ByReason() map[string]int64 {
	counts := make(map[string]int64, len(d))
	for why, n := range d {
		counts[Reason(why).String()] = n
	}
	return counts
}

// Counter counts what is left out. It is safe for concurrent use.
type Counter [Reasons]atomic.Int64

// Add counts n things.
func (c *Counter) Add(why Reason, n int64) { c[why].Add(n) }

// Load returns the counts so far.
func (c *Counter) Load() (d Drops) {
	for why := range d {
		d[why] = c[why].Load()
	}
	return d
}

// advice is what a warning says of each reason that needs a person.
var advice = [Reasons]string{
	DropAge:       "requests outlived the age limit; a long-lived span should not be the entry span of the work under it",
	DropLength:    "requests or traces were longer than the length limit",
	DropMemory:    "unfinished requests held more than the limit",
	DropSequences: "more keys were open than the limit on sequences",
	DropLate:      "spans or events came after their request had finished or been shed; start a span before the goroutine that ends it",
	DropIncomplete: "requests were not seen whole: a span's parent never came, the SDK dropped events or attributes at its span limits, a rule panicked, " +
		"or a server span does not tell its route after a panic or its outcome after a deadline, which the middleware would",
	DropPanic:   "a rule, key or callback function panicked",
	DropSymbols: "values were too many or too long, and became their key's overflow symbol; bucket or map them",
	DropSeries:  "metric points were past the limit on series",
}
