package engine

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/sampling"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// samplingSigns is what is known of whether some requests lack their spans.
//
// A middleware sees unsampled requests, but without the symbols that only spans give. A
// monitor that names such symbols therefore counts the sampled requests alone. Those are a
// fair sample while all their routes are sampled alike, and while no trial needs two of them.
type samplingSigns struct {
	// unsampled says that a request has come without spans, and partial that others have
	// theirs. recordsAll says that spans come whether or not they are sampled.
	unsampled, partial, recordsAll bool
	// Where spans come from elsewhere, partial shows in traces of log records alone beside others.
	spanless, spanned bool

	// survey is of requests, and loose of the spans that begin traces inside a middleware.
	survey, loose sampling.Survey
	// requests have come since the last review.
	requests       int64
	last, reviewed symbol.Instant
}

func (s *samplingSigns) copy() samplingSigns {
	c := *s
	c.survey, c.loose = s.survey.Copy(), s.loose.Copy()
	return c
}

// noteSample notes n requests.
func (e *Engine) noteSample(mark sampling.Mark, unsampled bool, n int64) {
	s := &e.sampling
	s.unsampled, s.requests, s.last = s.unsampled || unsampled, s.requests+n, e.now
	s.spanless, s.spanned = s.spanless || mark.Spanless, s.spanned || mark.Route != 0
	s.partial = s.partial || s.spanless && s.spanned
	s.survey.Count(mark, unsampled, n, e.surveyTime())
}

// surveyTime returns the clock of the surveys. Results about all of a recording forget nothing,
// and so it stands still.
func (e *Engine) surveyTime() symbol.Instant {
	if e.config.Recording && !e.config.Recent {
		return 0
	}
	return e.now
}

// due reports whether it is time for a review. One also comes before each look.
func (s *samplingSigns) due(now symbol.Instant, recording bool) bool {
	const batch = 4096 // a review goes through all rows
	return s.reviewed.Add(time.Second) <= now && (s.requests >= batch || s.requests > 0 && !recording)
}

// NoteSampling says that the spans of only some requests are recorded.
func (e *Engine) NoteSampling() { e.sampling.partial = true }

// NoteRecordsAll says that spans come whether or not they are sampled.
func (e *Engine) NoteRecordsAll() { e.sampling.recordsAll = true }

// Draw notes the trace id of one of the requests of AddSteps whose mark is drawn.
func (e *Engine) Draw(mark sampling.Mark, trace [16]byte) {
	if s := &e.sampling; mark.Served {
		span := sampling.Mark{Route: mark.Route, Root: true}
		s.loose.Count(span, false, 1, e.surveyTime())
		s.loose.Draw(span, trace)
	} else {
		s.survey.Draw(mark, trace)
	}
}

func stratumOf(unsampled bool, mark sampling.Mark) count.Stratum {
	switch {
	case unsampled:
		return count.Unsampled
	case mark.Leveled:
		return count.Leveled(mark.Level)
	}
	return count.Recorded
}

// sampleOf describes a request for counting. Only a sequence that is one trace has a level.
func (s *set) sampleOf(mark sampling.Mark, oneTrace bool) count.Sample {
	return count.Sample{
		Route: s.engine.sampling.survey.Place(mark.Route), Threshold: mark.Threshold,
		Unusable: mark.Impossible || mark.Threshold > 0 && !oneTrace,
	}
}

// noteRoute tells the monitors to which part of r matters where r entered.
func (k *keyed) noteRoute(r *Request, part *tree.Forest) {
	route := k.engine.sampling.survey.Place(r.Forest.Sample.Route)
	for _, m := range k.monitors {
		if route != 0 && !m.routes.Has(route) && slices.ContainsFunc(part.Symbols(), m.Heeds) {
			m.routes.Add(route)
		}
	}
}

func (e *Engine) needsSpans(m *monitor) bool {
	return e.sampling.unsampled && e.sampling.partial && !e.Rules.Unaided(m.keys)
}

// reviewSampling tells each monitor how its traffic is sampled.
func (e *Engine) reviewSampling() {
	signs := &e.sampling
	signs.requests, signs.reviewed = 0, e.now
	ratesBy := map[bool]sampling.Rates{}
	byOutcome := signs.survey.ByOutcome(e.surveyTime())
	loose, looseSampled := signs.loose.Rates(false, e.surveyTime()).Thinnest(nil)
	for _, m := range e.monitors {
		s := count.Sampling{NeedsSpans: e.needsSpans(m), ByOutcome: byOutcome, Last: signs.last}
		if ratesBy[s.NeedsSpans] == nil {
			ratesBy[s.NeedsSpans] = signs.survey.Rates(s.NeedsSpans, e.surveyTime())
		}
		rates := ratesBy[s.NeedsSpans]
		joins := m.set.Joins() && !m.set.Key.Trace
		// Where thresholds can only take a verdict away, they must first be seen to act.
		s.SeesAll = signs.recordsAll || signs.unsampled && !s.NeedsSpans || joins && !rates.SomeSampled()
		if _, _, some := rates.Unequal(nil); some {
			s.Unequal = func(routes *sampling.Routes) string { return unequalRoutes(rates, routes) }
		}
		if rate, sampled := rates.Thinnest(&m.routes); sampled && joins && m.Crosses() {
			s.Unfair = fmt.Sprintf("only about %s of some requests come with their spans, so its sequences have holes: %s",
				percent(rate.Estimate), count.SamplingRemedy)
		}
		if looseSampled && !e.Rules.Unaided(m.keys) {
			s.Unfair = fmt.Sprintf("requests have no span, so each span in them is sampled by itself, at about %s, and a missing one looks as if "+
				"it had not happened: add a tracing middleware, or make AlwaysRecord the outermost sampler", percent(loose.Estimate))
		}
		if s.Unfair == "" && m.Forgets() { // so that no later stretch reaches back to now
			s.Unfair = m.incomplete()
		}
		m.Resample(s)
	}
}

func unequalRoutes(rates sampling.Rates, routes *sampling.Routes) string {
	low, high, unequal := rates.Unequal(routes)
	if !unequal {
		return ""
	}
	return fmt.Sprintf("its trials come from routes, callers or outcomes that are sampled unequally, at about %s and %s: %s",
		percent(low.Estimate), percent(high.Estimate), count.SamplingRemedy)
}

// percent writes a share to one significant digit.
func percent(share float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(100*share, 'e', 0, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
}

// samplingWarning returns what a result of a monitor that needs spans must say of that.
func samplingWarning(kind *Sequences, lastHole symbol.Instant, r *count.Result) string {
	const cause = "it names symbols that only spans have given so far, "
	switch {
	case !kind.Joins() || kind.Key.Trace:
		return cause + "so it counts sampled requests alone"
	case lastHole >= symbol.At(r.Since):
		return cause + "and unsampled requests leave holes in its sequences: record all spans, or use Emit"
	}
	return ""
}
