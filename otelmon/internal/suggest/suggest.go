// Package suggest proposes monitors that a sample of traffic supports.
//
// A quarter of the sequences, drawn by lot, is surveyed for candidates. The rest measures the
// best of those as any monitor is measured, with the chance of error divided among them. So
// all their intervals are right together, however many terms the survey looked at and whichever
// are shown. Each threshold lies beyond its interval, by a margin and a rounding.
package suggest

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/ask"
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/pfsa"
)

const (
	// wrong is the chance that some suggestion is false of the traffic that was sampled.
	wrong = 0.05
	// most is how many are given, and shortlist how many of each kind are measured.
	most, shortlist = 10, 8
)

// Kind says what sort of thing a suggestion watches.
type Kind string

// The kinds.
const (
	Retry    Kind = "retry"
	Errors   Kind = "errors"
	Latency  Kind = "latency"
	Follows  Kind = "follows"
	Funnel   Kind = "funnel"
	Amount   Kind = "amount"
	NextStep Kind = "next step"
)

// worth ranks the best of each kind. Each further one of a kind has half of it.
var worth = map[Kind]float64{Retry: 1, Errors: 0.9, Latency: 0.95, Funnel: 0.85, Follows: 0.8, Amount: 0.6, NextStep: 0.15}

// Suggestion is a monitor with the evidence for it.
type Suggestion struct {
	Kind       Kind
	Name, Expr string
	// About says in words what it measures.
	About string
	// Result is that of its term on the measured part, at the confidence that its share of the risk leaves.
	Result    count.Result
	Threshold float64
	// Spans are those whose results it names.
	Spans []string
}

// From returns about ten suggestions, the best first. The model may be nil. The same sample
// gives the same suggestions.
func From(sample *engine.Sample, model *pfsa.Automaton) []Suggestion {
	random, surveyed := rand.New(rand.NewPCG(1, 2)), make([]bool, sample.Len())
	for i := range surveyed {
		surveyed[i] = random.IntN(4) == 0
	}
	first, rest := sample.Part(func(i int) bool { return surveyed[i] }), sample.Part(func(i int) bool { return !surveyed[i] })
	if sample.Kind.Stream { // all of whose candidates are the model's
		first, rest = sample, sample
	}
	candidates := shortlisted(sample, newSurvey(first), model)
	results := measure(rest, candidates)

	var list []Suggestion
	var names []string
	counts, rank, ofKind := tally(sample), map[string]float64{}, map[Kind]float64{}
	for _, c := range candidates {
		r, measured := results[c.term]
		if !measured || r.Withheld != "" || math.IsNaN(r.Estimate) || slices.ContainsFunc(c.words, func(w *seen) bool { return !common(counts, w) }) {
			continue
		}
		comparison, threshold, ok := c.goal.comparison(&r)
		if !ok || c.goal == highShare && threshold < c.weakest || c.goal == lowShare && threshold > c.weakest {
			continue
		}
		s := Suggestion{Kind: c.kind, Name: ask.FreeName(sample, c.name, names...), Expr: c.term + " " + comparison, About: c.about, Result: r, Threshold: threshold}
		for _, w := range c.words {
			if w.source == rules.Result {
				s.Spans = append(s.Spans, w.subject())
			}
		}
		list, names, rank[s.Name] = append(list, s), append(names, s.Name), worth[c.kind]*math.Pow(0.5, ofKind[c.kind])
		ofKind[c.kind]++
	}
	slices.SortStableFunc(list, func(a, b Suggestion) int { return cmp.Compare(rank[b.Name], rank[a.Name]) })
	return list[:min(most, len(list))]
}

// claim reports whether no earlier candidate of the kind has said the same.
func (c *candidate) claim(claimed map[[2]any]bool) bool {
	if slices.ContainsFunc(c.claims, func(claim any) bool { return claimed[[2]any{c.kind, claim}] }) {
		return false
	}
	for _, claim := range c.claims {
		claimed[[2]any{c.kind, claim}] = true
	}
	return true
}

// shortlisted returns the best few candidates of each kind, the best first.
func shortlisted(sample *engine.Sample, s *survey, model *pfsa.Automaton) (list []candidate) {
	byKind := map[Kind][]candidate{}
	add := func(c candidate) { byKind[c.kind] = append(byKind[c.kind], c) }
	s.candidates(add)
	s.nextSteps(model, add)
	declared, claimed := goalsOf(sample.Declared), map[[2]any]bool{}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		slices.SortFunc(byKind[kind], func(a, b candidate) int {
			return cmp.Or(cmp.Compare(b.merit, a.merit), strings.Compare(a.term, b.term))
		})
		room := shortlist
		for _, c := range byKind[kind] {
			// One that is declared still keeps out those that would say the same.
			if room > 0 && c.claim(claimed) && !declared.cover(c.term) {
				list, room = append(list, c), room-1
			}
		}
	}
	return list
}

// measure returns the results of the candidates by term. One that the rules cannot give has none.
func measure(sample *engine.Sample, candidates []candidate) map[string]count.Result {
	var specs []count.Spec
	empty := sample.Part(func(int) bool { return false })
	for _, c := range candidates {
		spec := count.Spec{Name: c.term, Expr: c.term, Confidence: 1 - wrong/float64(len(candidates))/max(1, c.among)}
		if _, err := empty.Ask(spec); err == nil {
			specs = append(specs, spec)
		}
	}
	byTerm := map[string]count.Result{}
	results, _ := sample.Ask(specs...) // each is valid, and they are few
	for _, r := range results {
		byTerm[r.Monitor] = r
	}
	return byTerm
}
