package count

import (
	"fmt"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/sampling"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// A sampler with thresholds keeps a trace whose randomness is at least the threshold that it
// chose for that trace. However it chose, the traces whose randomness passes the largest
// threshold are a fair sample. So trials are filed by the level of their randomness, and a row
// with unequal thresholds uses only the levels that pass all. docs/intervals.md has the argument.

// Sample says how the request that a sequence is reading was sampled.
type Sample struct {
	Threshold sampling.Threshold
	Route     sampling.Route
	// Unusable says that its trials are not filed by a level that passes its threshold.
	Unusable bool
}

// Leveled returns the stratum for a level of randomness.
func Leveled(level uint8) Stratum { return strata + Stratum(level) }

// Sampling is what is known of how a monitor's traffic is sampled.
type Sampling struct {
	// NeedsSpans says that sequences without their spans would bias the monitor. It then
	// counts those of sampled requests alone.
	NeedsSpans bool
	// SeesAll says that requests come whatever their thresholds.
	SeesAll bool
	// ByOutcome is the largest threshold of a sampler that chooses by what happened, on any route.
	ByOutcome sampling.Threshold
	// Unequal, if set, returns why the trials of some routes together are no fair sample.
	Unequal func(*sampling.Routes) string
	// Unfair, unless empty, says why no trial of the monitor is.
	Unfair string
	// Last is when the latest request came.
	Last symbol.Instant
}

// SamplingRemedy is what to do about any sampling that takes a verdict away.
const SamplingRemedy = "make AlwaysRecord the outermost sampler, or give the symbols through the middleware and Emit; " +
	"in a Collector, put the connector before any sampler"

// thresholds is what a row's trials have stated.
type thresholds struct {
	Known    bool               `json:"known"`
	Lowest   sampling.Threshold `json:"lowest"`
	Highest  sampling.Threshold `json:"highest"`
	Unusable bool               `json:"unusable,omitempty"`
	// Elsewhere is the largest threshold that other trials have had meanwhile.
	Elsewhere sampling.Threshold `json:"elsewhere,omitempty"`
	Sequences int64              `json:"sequences,omitempty"`
	First     symbol.Instant     `json:"first"`
}

func (a *thresholds) merge(b thresholds) {
	if !a.Known {
		*a = b
	} else if b.Known {
		a.First = min(a.First, b.First)
		a.Lowest, a.Highest, a.Unusable = min(a.Lowest, b.Lowest), max(a.Highest, b.Highest), a.Unusable || b.Unusable
		a.Elsewhere, a.Sequences = max(a.Elsewhere, b.Elsewhere), a.Sequences+b.Sequences
	}
}

func (a *thresholds) unequal() bool { return a.Lowest != a.Highest }

// taint says that a row's trials were not seen fairly until some time.
type taint struct {
	Why   string         `json:"why"`
	Until symbol.Instant `json:"until"`
	lasts bool
}

func (t *taint) merge(other taint) {
	if other.Why != "" && (t.Why == "" || other.lasts && !t.lasts || other.lasts == t.lasts && other.Until > t.Until) {
		*t = other
	}
}

// sampled is how a row's trials were sampled.
type sampled struct {
	// Newer has the thresholds of the latest day or window, and Older of the one before.
	Newer  thresholds `json:"newer,omitzero"`
	Older  thresholds `json:"older,omitzero"`
	Taint  taint      `json:"taint,omitzero"`
	routes sampling.Routes
	// sequence is the number of the last one that it counted.
	sequence uint32
	// level is the lowest that the row uses, or zero if it uses all its trials.
	level int
}

func (s *sampled) merge(other *sampled) {
	s.Newer.merge(other.Newer)
	s.Older.merge(other.Older)
	s.Taint.merge(other.Taint)
	s.routes.Merge(&other.routes)
}

func (s *sampled) thresholds() thresholds {
	both := s.Older
	both.merge(s.Newer)
	return both
}

// savedSample returns what outlives the process. Until some span states a threshold, trials
// have no levels and need no record.
func (r *row) savedSample() sampled {
	s := &r.sampled
	kept := sampled{Taint: taint{Why: s.Taint.Why, Until: s.Taint.Until}}
	if len(r.levels) > 0 {
		kept.Newer, kept.Older = s.Newer, s.Older
	}
	return kept
}

// age forgets the older thresholds, so that a sampler which is gone stops costing width. No
// stretch may then reach back to the trials that needed them.
func (s *sampled) age() {
	if both := s.thresholds(); s.Newer.level() < both.level() {
		s.Taint.merge(taint{Why: "traces were sampled by other thresholds", Until: s.Newer.First})
	}
	s.Older, s.Newer = s.Newer, thresholds{}
}

// noteSample notes how a trial that has just settled was sampled.
func (r *row) noteSample(s *Sequence) {
	r.sampled.routes.Add(s.Sample.Route)
	if s.Stratum == Unsampled {
		return
	}
	th := s.Sample.Threshold
	own := thresholds{Known: true, Lowest: th, Highest: th, Unusable: s.Sample.Unusable, First: s.Seen}
	if r.sampled.sequence != s.number {
		r.sampled.sequence, own.Sequences = s.number, s.Times
	}
	r.sampled.Newer.merge(own)
}

// Resample tells the monitor how its traffic is sampled now.
func (m *Monitor) Resample(s Sampling) {
	m.changed, m.needsSpans = m.changed || s.NeedsSpans != m.needsSpans, s.NeedsSpans
	all, highest := m.levels(s)
	m.level = 0
	if m.several || m.AssumeMarkov || len(m.groupings) == 0 || m.terms[0].amount != nil {
		m.level = min(highest, sampling.Levels+1) // terms that are judged together share their traces
	}
	for _, t := range m.terms {
		t.shared.distrust(s.Unfair, s.Last)
		for r := range t.rows {
			why, level := "", 0
			if own := r.sampled.thresholds(); !s.SeesAll {
				level = max(m.level, own.level())
			}
			if level > sampling.Levels || level > 0 && all.Unusable {
				level, why = 0, "traces are sampled by unequal thresholds, and no fair sample can be drawn from them, "+
					"since they are joined by a key, or their ids do not fit their thresholds: "+SamplingRemedy
			} else if s.Unequal != nil {
				why = s.Unequal(&r.sampled.routes)
			}
			m.changed, r.sampled.level = m.changed || level != r.sampled.level, level
			r.distrust(why, s.Last)
			if newer := &r.sampled.Newer; m.Forgets() && newer.Known && newer.First.Add(max(day, m.Window)) < m.timeline.now {
				r.sampled.age()
			}
		}
	}
}

// levels tells each row of the largest threshold elsewhere. It returns the thresholds of all rows,
// and the highest level that one of them needs.
func (m *Monitor) levels(s Sampling) (all thresholds, highest int) {
	if s.SeesAll {
		return all, 0
	}
	for r := range m.rows {
		all.merge(r.sampled.thresholds())
	}
	for r := range m.rows {
		latest := &r.sampled.Newer
		if !latest.Known {
			latest = &r.sampled.Older
		}
		if latest.Known {
			latest.Elsewhere = max(latest.Elsewhere, all.Highest, s.ByOutcome)
		}
		own := r.sampled.thresholds()
		highest = max(highest, own.level())
	}
	return all, highest
}

// level returns the lowest level that a row may use. Its own thresholds depend on its outcomes:
// the requests with a larger one may just not have been kept. So it takes the largest from
// elsewhere, until that would have kept enough of as many requests as it has seen.
func (a *thresholds) level() int {
	const enough = 20
	switch {
	case a.Elsewhere > a.Highest && float64(a.Sequences)*a.Elsewhere.Kept() < enough:
		return a.Elsewhere.Level()
	case a.unequal():
		return a.Highest.Level()
	}
	return 0
}

// distrust says why the row's trials are not seen fairly now, or with "" that they are.
func (r *row) distrust(why string, last symbol.Instant) {
	m, t := r.monitor, &r.sampled.Taint
	if why == "" && !t.lasts {
		return
	}
	m.changed = m.changed || why != t.Why || !t.lasts
	if t.lasts = why != ""; t.lasts {
		t.Why, t.Until = why, last
	}
}

// uses reports whether the row's totals have a stratum, which is so while its interval does.
func (r *row) uses(st Stratum) bool {
	if st >= strata {
		return st >= Leveled(uint8(r.level()))
	}
	return r.monitor.uses(st)
}

func (r *row) level() int {
	if r.term == nil {
		return r.monitor.level
	}
	return r.sampled.level
}

// record returns the counts of a stratum.
func (r *row) record(st Stratum) *record {
	if st < strata {
		return &r.records[st]
	}
	if missing := int(st-strata) + 1 - len(r.levels); missing > 0 {
		r.levels = append(r.levels, make([]record, missing)...)
	}
	return &r.levels[st-strata]
}

// strata returns how many strata the row has.
func (r *row) strata() Stratum { return strata + Stratum(len(r.levels)) }

// copy returns the counts that the row's interval rests on.
func (r *row) copy() record { return r.copyFrom(r.level()) }

// copyFrom returns the counts from a level on. Above zero, it has of the trials without a level
// only what widens an interval.
func (r *row) copyFrom(level int) (sum record) {
	for st := range r.strata() {
		from := r.record(st)
		if st < strata && !r.monitor.uses(st) || st >= strata && st < Leveled(uint8(level)) || len(from.trials)+len(from.sums) == 0 {
			continue
		}
		from.compact(&r.monitor.timeline)
		if level == 0 || st >= strata {
			sum.merge(from)
			continue
		}
		unsettled := record{trials: slices.Clone(from.trials)}
		for i := range unsettled.trials {
			unsettled.trials[i].counts.successes, unsettled.trials[i].counts.failures = 0, 0
		}
		sum.merge(&unsettled)
	}
	return sum
}

// unthinned returns the instance with all its trials, whatever their levels.
func (in instance) unthinned() instance {
	if in.row.every != nil {
		in.row = &rowView{record: *in.row.every}
	}
	return in
}

// levelShare returns the share of δ for an interval of some instances.
func levelShare(instances []instance) float64 {
	if slices.ContainsFunc(instances, func(in instance) bool { return in.row != nil && in.row.every != nil }) {
		return 1.0 / sampling.Levels
	}
	return 1
}

// taint returns the worst among some instances.
func (v *View) taint(instances []instance) (worst taint) {
	for _, t := range v.terms {
		worst.merge(t.shared.taint)
	}
	for _, in := range instances {
		worst.merge(in.row.taint)
	}
	return worst
}

// unfair returns why a stretch is no fair sample, or "".
func (t taint) unfair(s stretch, m *Monitor) string {
	switch {
	case t.lasts || t.Why == "":
		return t.Why
	case s.from > t.Until:
		return ""
	case m.Forgets():
		return fmt.Sprintf("its trials reach back to a time when this was so, which will pass: %s", t.Why)
	}
	return fmt.Sprintf("its trials reach back to a time when this was so, so rename the monitor to start afresh: %s", t.Why)
}
