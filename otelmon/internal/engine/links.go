package engine

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// chains remembers for an idle time or two which sequences the traces with links have
// continued, so that a link to one of those leads on to the same.
type chains struct {
	newer, older map[tree.Key][]tree.Key
	began        symbol.Instant
}

// of returns the keys of the sequences that a trace is in.
func (c *chains) of(trace tree.Key) []tree.Key {
	if keys := c.newer[trace]; keys != nil {
		return keys
	}
	return c.older[trace]
}

// maxContinued bounds the sequences that one trace continues.
const maxContinued = 1024

// addLinked puts r in the sequence of each trace that it links to, and else in that of its own.
func (k *keyed) addLinked(r *Request) (why report.Reason, ok bool) {
	c, own := &k.chains, tree.TraceKey(r.Trace)
	var keys []tree.Key
	follow := func(trace tree.Key) {
		if chain := c.of(trace); chain != nil {
			keys = append(keys, chain...)
		} else {
			keys = append(keys, trace)
		}
	}
	for _, link := range r.Forest.Links {
		follow(link)
	}
	if len(keys) == 0 || !r.Forest.RootLinks {
		follow(own)
	}
	slices.SortFunc(keys, func(a, b tree.Key) int { return slices.Compare(a[:], b[:]) })
	if keys = slices.Compact(keys); len(keys) > maxContinued {
		k.program.Doubt(count.Recorded, r.Began, int64(len(keys)-maxContinued))
		keys = keys[:maxContinued]
	}
	if len(r.Forest.Links) > 0 {
		if c.newer == nil || c.began.Add(k.Idle) < k.engine.now || len(c.newer) >= k.engine.config.Limits.Sequences {
			*c = chains{newer: map[tree.Key][]tree.Key{}, older: c.newer, began: k.engine.now}
		}
		c.newer[own] = slices.Clone(keys)
	}
	links := r.Forest.Links
	ok, r.Forest.Links = true, nil // or each sequence would hold a copy
	for _, key := range keys {
		if itsWhy, placed := k.place(r, key, r.Forest); !placed {
			why, ok = itsWhy, false
		}
	}
	r.Forest.Links = links
	return why, ok
}

// linkSigns is what the traces with links have had of a monitor that does not follow them.
type linkSigns struct {
	alone     int64 // had the outcome without the condition
	condition bool
}

// noteLinked notes n sequences whose entry span links to another trace.
func (s *set) noteLinked(steps []symbol.Step, n int64) {
	for _, m := range s.monitors {
		var role count.Role
		for _, step := range steps {
			if step.Symbol != symbol.Gap {
				role |= m.Role([]symbol.ID{step.Symbol})
			}
		}
		if signs := &m.signs.links; role == count.Outcome && !m.complete && !m.IsSafety() {
			signs.alone += n
		} else if role&count.Condition != 0 {
			signs.condition = true
		}
	}
}

// unfollowed returns why a result's failures may be successes in linked traces, or "".
func (l linkSigns) unfollowed(r *count.Result) string {
	var successes, failures int64
	for _, t := range r.Terms {
		successes, failures = successes+t.Total.Successes, failures+t.Total.Failures
	}
	// Where linked traces have the condition too, the outcome may just be their usual end.
	if l.condition && (successes > 0 || l.alone > 2*failures) || failures == 0 || successes > failures || 4*successes > l.alone || 10*l.alone < failures {
		return ""
	}
	return "its outcome comes in traces of their own, which only link to others, as a message's consumer does: " +
		"follow the links, with LinkKey (follow_links, --follow-links); " + completeRemedy
}
