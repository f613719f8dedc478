package engine

import (
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// sampling is what is known of whether some requests lack their spans.
//
// A middleware sees unsampled requests, but without the symbols that only spans give. A
// monitor that names such symbols therefore counts the sampled requests alone, which are a
// fair sample. In a keyed sequence the two kinds mix, and its trials are in doubt.
type sampling struct {
	// unsampled says that a request has come without spans, and partial that others have
	// theirs.
	unsampled, partial bool
}

func (s *sampling) note(unsampled bool) { s.unsampled = s.unsampled || unsampled }

// NoteSampling says that the spans of only some requests are recorded.
func (e *Engine) NoteSampling() { e.sampling.partial = true }

func (e *Engine) needsSpans(m *monitor) bool {
	return e.sampling.unsampled && e.sampling.partial && !e.Rules.Unaided(m.keys)
}

func (e *Engine) reviewSampling() {
	for i := 0; i < len(e.monitors) && e.sampling.partial; i++ {
		e.monitors[i].NeedSpans(e.needsSpans(&e.monitors[i]))
	}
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
