package series

import (
	"cmp"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// A life is a time through which a term's counts only grow. Another begins when a
// group that gave up its place comes back. The series for rules carry their life
// in their attributes, so they never reset, and a window's count is a difference.
type life struct {
	// name is empty for the terms of the first collection.
	name string
	// born is a time at which the counts were zero.
	born time.Time
	// zeroUntil is when the counters begin to show the counts.
	zeroUntil time.Time
	// inherited is what the term had counted before, for another monitor.
	inherited markov.TermResult
	// total is the last sum of the counters.
	total int64
	// shown has the counts that have been above zero.
	shown map[string]bool
}

type monitorID struct{ name, expr, sequences string }

type termID struct {
	monitorID
	term string
}

func idOf(r *markov.Result) monitorID { return monitorID{r.Monitor, r.Expr, r.Sequences} }

// lives follows terms from one collection to the next.
type lives struct {
	terms    map[termID]*life
	monitors map[monitorID]bool

	collections int
	// last is the time of the last collection by the engine's clock, and lastReal by
	// the system's, which is Prometheus's too.
	last, lastReal time.Time
	gaps           [2]time.Duration // between the last three
}

// follow begins a collection. It forgets the terms that have gone.
func (ls *lives) follow(results []markov.Result, now, started time.Time) {
	fresh := life{born: started}
	if ls.collections > 0 {
		ls.gaps = [2]time.Duration{now.Sub(ls.last), ls.gaps[0]}
		fresh = life{name: strconv.Itoa(ls.collections), born: ls.lastReal, zeroUntil: now.Add(ls.zeroFor())}
	}
	terms, monitors := make(map[termID]*life, len(ls.terms)), map[monitorID]bool{}
	for i := range results {
		r := &results[i]
		monitors[idOf(r)] = true
		for _, t := range r.Terms {
			id, total := termID{idOf(r), t.Term}, t.Total.Successes+t.Total.Failures+t.Total.Lost
			l := cmp.Or(terms[id], ls.terms[id]) // several groups may list one term
			if l == nil || total < l.total {
				l = new(fresh)
				if ls.collections > 0 && !ls.monitors[idOf(r)] {
					l.inherited = t
				}
			}
			terms[id], l.total = l, total
		}
	}
	ls.terms, ls.monitors, ls.last, ls.lastReal = terms, monitors, now, time.Now()
	ls.collections++
}

// zeroFor returns how long new counters stay at zero, so that increase and rate see
// their first trials. One collection is not enough where there are several readers,
// or where a Collector is scraped less often than it is pushed to.
func (ls *lives) zeroFor() time.Duration {
	return min(4*max(ls.gaps[0], ls.gaps[1], 0).Truncate(time.Second), time.Minute)
}

func (ls *lives) of(r *markov.Result, t *markov.TermResult) *life {
	return ls.terms[termID{idOf(r), t.Term}]
}

// identify adds the attributes that tell a life from all others.
func (l *life) identify(run string, attrs ...attribute.KeyValue) []attribute.KeyValue {
	attrs = append(attrs, attribute.String("run", run))
	if l.name != "" {
		attrs = append(attrs, attribute.String("life", l.name))
	}
	return attrs
}

// shows reports whether a count that is usually zero has a series: from when it
// first is not. That saves most series of most terms.
func (l *life) shows(count string, n int64) bool {
	if n != 0 {
		if l.shown == nil {
			l.shown = map[string]bool{}
		}
		l.shown[count] = true
	}
	return l.shown[count]
}
