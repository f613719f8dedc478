// Package series turns a report into metric points, so that the
// library and the Collector connector export the same metrics.
package series

import (
	"cmp"
	"crypto/rand"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/internal/live"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Point is one value of a metric. It is finite.
type Point struct {
	Metric     Metric
	Value      float64
	Attributes []attribute.KeyValue
}

// Collector makes the points of one source, collection after collection. It is
// safe for concurrent use.
type Collector struct {
	source *live.Source
	// run tells this source's series from those of every other.
	run string

	mu    sync.Mutex
	lives lives
	// causes are the last texts of withheld results, by their words.
	causes map[string]string
}

// NewCollector returns the collector of a source.
func NewCollector(source *live.Source) *Collector {
	return &Collector{source: source, run: strings.ToLower(rand.Text()[:10])}
}

// collection is one call of Collect.
type collection struct {
	*Collector
	now, started time.Time
	final        bool
	born         map[string]bool // the lives that have a point of Born
	settled      map[*life]bool  // and those that have points of Settled
	newCauses    map[string]string
}

// newest names the lives that began with this collection.
func (c *collection) newest() string { return strconv.Itoa(c.lives.collections - 1) }

// Collect returns a report and its points; final says that the source has stopped.
// A value that does not exist or is infinite has no point, since NaN silences alerts
// and some exporters fail on infinity.
//
// No metric gets more series than the limit. A result is exported whole
// or not at all, those without a group first, and the rest are counted as dropped.
func (x *Collector) Collect(final bool) (*report.Report, []Point) {
	x.mu.Lock() // so that counts are never seen to fall
	defer x.mu.Unlock()
	r, limit := x.source.Report(), x.source.Config().Series
	x.lives.follow(r.Results, r.Time, r.Started)
	c := &collection{x, r.Time, r.Started, final, map[string]bool{}, map[*life]bool{}, map[string]string{}}

	var all points
	var used [metrics]int

	results := slices.Clone(r.Results)
	slices.SortStableFunc(results, func(a, b markov.Result) int { return min(len(a.Group), 1) - min(len(b.Group), 1) })
	left := 0
	for _, part := range c.partsOf(results) {
		if part.fit(&used, limit) {
			all = append(all, part...)
		} else {
			left += len(part)
		}
	}
	x.source.Dropped.Add(report.DropSeries, int64(left))
	x.causes = c.newCauses
	all.add(Running, oneIf(!final), attribute.String("run", x.run))

	dropped := r.Dropped
	dropped[report.DropSeries] += int64(left)
	for why, n := range dropped {
		all.add(Dropped, float64(n), attribute.String("reason", report.Reason(why).String()))
	}
	if r.Config != nil {
		all.add(ConfigOK, oneIf(r.Config.Error == ""))
	}
	if r.Learner != nil {
		all.addModel(r.Learner)
	}
	return r, all
}

// partsOf returns the points of results, in parts that are of use only whole.
func (c *collection) partsOf(results []markov.Result) (parts []points) {
	byMonitor := map[string][]*markov.Result{}
	for i := range results {
		byMonitor[results[i].Monitor] = append(byMonitor[results[i].Monitor], &results[i])
	}
	for i := range results {
		r := &results[i]
		if all := byMonitor[r.Monitor]; r == all[0] {
			start := Point{Started, seconds(c.started), []attribute.KeyValue{attribute.String("monitor", r.Monitor), attribute.String("sequence", r.Sequences)}}
			parts = append(parts, points{start, infoOf(r)}, groupsOf(all))
		}
		parts = append(parts, append(c.summaryOf(r), c.objectiveOf(r)...), c.countersOf(r), c.settledOf(r), c.birthsOf(r))
	}
	return parts
}

// infoOf returns the words from which alerts make a sentence. They change only with the expression.
func infoOf(r *markov.Result) Point {
	attrs := []attribute.KeyValue{
		attribute.String("monitor", r.Monitor), attribute.String("measures", r.Measures), attribute.String("goal", r.Goal), attribute.String("unit", r.Unit),
	}
	return Point{Info, 1, slices.DeleteFunc(attrs, func(kv attribute.KeyValue) bool { return kv.Value.AsString() == "" })}
}

type points []Point

func (p *points) add(m Metric, value float64, attrs ...attribute.KeyValue) {
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		*p = append(*p, Point{m, value, attrs})
	}
}

// fit adds the points to used, if no metric then passes the limit.
func (p points) fit(used *[metrics]int, limit int) bool {
	after := *used
	for _, point := range p {
		if after[point.Metric]++; after[point.Metric] > limit {
			return false
		}
	}
	*used = after
	return true
}

func identity(r *markov.Result, more ...attribute.KeyValue) []attribute.KeyValue {
	attrs := append(make([]attribute.KeyValue, 0, 2+len(more)), attribute.String("monitor", r.Monitor))
	if r.Group != "" {
		attrs = append(attrs, attribute.String("group", r.Group))
	}
	return append(attrs, more...)
}

func (c *collection) summaryOf(r *markov.Result) (p points) {
	id := identity(r)
	p.add(Estimate, r.Estimate, id...)
	p.add(Lower, r.Lower, id...)
	p.add(Upper, r.Upper, id...)
	if r.Compares {
		p.add(Threshold, r.Threshold, id...)
		p.add(Verdict, float64(r.Verdict), id...)
	}
	p.add(Warnings, float64(len(r.Warnings)), id...)
	if !r.Since.IsZero() {
		p.add(Span, max(c.now.Sub(r.Since), 0).Seconds(), id...)
		if r.Recent {
			p.add(Silent, oneIf(r.Silent), id...)
		}
	}
	if r.Withheld != "" {
		p.add(Withheld, 1, identity(r, attribute.String("cause", c.steady(r.Withheld)))...)
	}
	for _, t := range r.Terms {
		if t.Amounts.Capped() {
			p.add(Cut, t.Amounts.Cut, identity(r, attribute.String("term", t.Term))...)
			p.add(Uncut, t.Amounts.Uncut, identity(r, attribute.String("term", t.Term))...)
		}
	}
	return p
}

// steady returns a cause with the numbers that it first had, so that it stays one series.
func (c *collection) steady(cause string) string {
	words := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}, cause)
	c.newCauses[words] = cmp.Or(c.causes[words], c.newCauses[words], cause)
	return c.newCauses[words]
}

func seconds(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// maxSuspects bounds the span names that reach metrics at one time.
const maxSuspects = 3

func (p *points) addModel(s *learner.Status) {
	p.add(ModelScored, float64(s.Scored))
	p.add(ModelAnomalies, float64(s.Anomalies))
	switch {
	case s.Drift.On:
		p.add(ModelDrift, 1)
	case s.Watching:
		p.add(ModelDrift, 0)
	}
	for i, suspect := range s.Suspects[:min(len(s.Suspects), maxSuspects)] {
		p.add(ModelSuspect, float64(i+1), attribute.String("suspect_service", suspect.Service), attribute.String("suspect_operation", suspect.Operation))
	}
	if s.Automaton == nil {
		return
	}
	p.add(ModelStates, float64(s.States))
	p.add(ModelEntropyRate, s.EntropyRate)
	p.add(ModelGain, s.Gain)
	p.add(ModelAge, s.ModelAge.Seconds())
	p.add(ModelSurprise, s.Surprise)
}
