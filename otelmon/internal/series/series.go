// Package series turns a report into metric points, so that the
// library and the Collector connector export the same metrics.
package series

import (
	"math"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Point is one value of a metric. It is finite.
type Point struct {
	Metric     Metric
	Value      float64
	Attributes []attribute.KeyValue
}

// Points returns the points of a report. A value that does not exist or is
// infinite has no point, since NaN silences alerts and some exporters fail on
// infinity.
//
// No metric gets more series than the limit. A result is exported whole or not at all,
// those without a group first, and the rest are added to drops.
func Points(r *report.Report, limit int, drops *report.Counter) []Point {
	var all points
	var used [metrics]int

	results := slices.Clone(r.Results)
	slices.SortStableFunc(results, func(a, b markov.Result) int { return min(len(a.Group), 1) - min(len(b.Group), 1) })
	left := 0
	for _, part := range partsOf(r.Started, results) {
		if part.fit(&used, limit) {
			all = append(all, part...)
		} else {
			left += len(part)
		}
	}
	drops.Add(report.DropSeries, int64(left))

	dropped := r.Dropped
	dropped[report.DropSeries] += int64(left)
	for why, n := range dropped {
		all.add(Dropped, float64(n), attribute.String("reason", report.Reason(why).String()))
	}
	if r.Learner != nil {
		all.addModel(r.Learner)
	}
	return all
}

// partsOf returns the points of results, in parts that are of use only whole.
func partsOf(start time.Time, results []markov.Result) (parts []points) {
	started := float64(start.UnixMicro()) / 1e6
	byMonitor := map[string][]*markov.Result{}
	for i := range results {
		byMonitor[results[i].Monitor] = append(byMonitor[results[i].Monitor], &results[i])
	}
	for i := range results {
		r := &results[i]
		if all := byMonitor[r.Monitor]; r == all[0] {
			start := Point{Started, started, []attribute.KeyValue{attribute.String("monitor", r.Monitor), attribute.String("sequence", r.Sequences)}}
			parts = append(parts, points{start}, groupsOf(all))
		}
		parts = append(parts, summaryOf(r), trialsOf(r))
	}
	return parts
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

func summaryOf(r *markov.Result) (p points) {
	id := identity(r)
	p.add(Estimate, r.Estimate, id...)
	p.add(Lower, r.Lower, id...)
	p.add(Upper, r.Upper, id...)
	if r.Compares {
		p.add(Threshold, r.Threshold, id...)
		p.add(Verdict, float64(r.Verdict), id...)
	}
	p.add(Warnings, float64(len(r.Warnings)), id...)
	for _, t := range r.Terms {
		if t.Amounts.Capped() {
			p.add(Cut, t.Amounts.Cut, identity(r, attribute.String("term", t.Term))...)
			p.add(Uncut, t.Amounts.Uncut, identity(r, attribute.String("term", t.Term))...)
		}
	}
	return p
}

func trialsOf(r *markov.Result) (p points) {
	for _, t := range r.Terms {
		term := attribute.String("term", t.Term)
		p.add(Trials, float64(t.Total.Successes), identity(r, term, attribute.String("outcome", "success"))...)
		p.add(Trials, float64(t.Total.Failures), identity(r, term, attribute.String("outcome", "failure"))...)
		p.add(Trials, float64(t.Total.Lost), identity(r, term, attribute.String("outcome", "lost"))...)
		p.add(Pending, float64(t.Total.Pending), identity(r, term)...)
		p.add(Doubted, float64(t.Doubted), identity(r, term)...)
		p.add(TrialSums, float64(t.Total.SumSS), identity(r, term, attribute.String("sum", "ss"))...)
		p.add(TrialSums, float64(t.Total.SumSN), identity(r, term, attribute.String("sum", "sn"))...)
		p.add(TrialSums, float64(t.Total.SumNN), identity(r, term, attribute.String("sum", "nn"))...)
	}
	return p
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
