package suggest

import (
	"fmt"
	"math"

	"github.com/otelmon/otelmon-go/otelmon/internal/ask"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/pfsa"
)

// A path is up to three symbols in a row.
type path [3]*seen

// nextSteps proposes what a model is nearly sure comes next: after two symbols where the last
// alone leaves it open, and in a stream, which has no other candidates, after one too.
func (s *survey) nextSteps(model *pfsa.Automaton, yield func(candidate)) {
	if model == nil {
		return
	}
	counts := s.paths(model)
	for p, n := range counts {
		condition, next := p[:1], p[1]
		if p[2] != nil {
			condition, next = p[:2], p[2]
		}
		last := condition[len(condition)-1]
		if next == nil || next.isCall() && next.short() == last.short() || next.ending == bad || s.pairOf(last, next).together > 0 && s.pairOf(last, next).together == last.in {
			continue
		}
		afterLast := counts[path{last, next}] / counts[path{last}]
		if p[2] == nil && (!s.stream || afterLast < sure) || p[2] != nil && (n/counts[path{p[0], p[1]}] < sure || afterLast > 0.8) {
			continue
		}
		yield(candidate{
			kind: NextStep, name: ask.Name(texts(condition, word.short), "next", next.short()), goal: highShare, weakest: 0.75,
			term:  fmt.Sprintf("P(%s | %s)", next, texts(condition, word.String)),
			about: fmt.Sprintf("how often %s comes right after %s", next.text, texts(condition, func(w word) string { return w.text })),
			merit: math.Log1p(n), claims: []any{next}, words: append([]*seen{next}, condition...),
			// The model has seen the measured part, so allow for every path that it could have offered.
			among: math.Pow(float64(len(s.words)+1), 3),
		})
	}
}

// paths returns how often a model expects each path of surveyed symbols in what it learned from.
func (s *survey) paths(model *pfsa.Automaton) map[path]float64 {
	const rare, mostSteps = 0.02, 200_000
	words := map[pfsa.Symbol]*seen{}
	for _, w := range s.words {
		// In a trace, a route stands before the span that it names, so it adds no step.
		if id := model.Symbol(w.text); !w.measures() && (s.joins || w.source != rules.Route) && id >= 0 {
			words[id] = w
		}
	}
	arcs, from := model.Arcs(), make([][]pfsa.Arc, model.States())
	for _, arc := range arcs {
		if words[arc.Symbol] != nil && arc.Probability >= rare {
			from[arc.From] = append(from[arc.From], arc)
		}
	}
	counts, steps := map[path]float64{}, 0
	for _, a := range arcs {
		if words[a.Symbol] == nil || a.Count == 0 || steps > mostSteps {
			continue
		}
		counts[path{words[a.Symbol]}] += float64(a.Count)
		for _, b := range from[a.To] {
			n := float64(a.Count) * b.Probability
			counts[path{words[a.Symbol], words[b.Symbol]}] += n
			for _, c := range from[b.To] {
				counts[path{words[a.Symbol], words[b.Symbol], words[c.Symbol]}] += n * c.Probability
			}
			steps += 1 + len(from[b.To])
		}
	}
	return counts
}
