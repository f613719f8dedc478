package count

import (
	"math"

	"github.com/otelmon/otelmon-go/otelmon/internal/words"
)

// Say gives one of the monitor's results its sentence. Call it again after any change to the
// result. It is safe for concurrent use.
func (m *Monitor) Say(r *Result) {
	f := words.Finding{
		Group: r.Group, Pool: r.Pool, Estimate: r.Estimate, Lower: r.Lower, Upper: r.Upper, Verdict: r.Verdict.String(),
		Unbounded:  r.Lower <= m.whole.Lower && r.Upper >= m.whole.Upper,
		Confidence: r.Confidence, Posterior: r.Method == Bayes || r.Method == Credible, AssumeMarkov: m.AssumeMarkov,
		Window: r.Window, Withheld: r.Withheld != "", Silent: r.Silent, Misspelt: r.Misspelt, Worst: r.Worst, Cut: r.Cut(),
		// A chain can tell of a path that no trial has taken.
		Empty: !m.AssumeMarkov || math.IsNaN(r.Estimate),
	}
	for i := range r.Terms {
		t := &r.Terms[i]
		if f.Empty = f.Empty && t.Successes+t.Failures == 0; !m.several && !m.AssumeMarkov {
			f.Cases = t.Used.Successes + t.Used.Failures
		}
	}
	if r.Recent && r.Since.After(r.First) {
		f.Changed = r.Since
	}
	d := m.description()
	r.Sentence, r.Measures, r.Goal, r.Unit = d.Sentence(&f), d.Measures, d.Goal, string(d.Unit)
}
