package contrast

import (
	"cmp"
	"maps"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/example"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// How many features are named in each role, how many that say the same as one, and how many exits.
var mostNamed = [restatement]int{circumstance: 3, step: 2, symptom: 2, absence: 1}

const mostSame, mostExits = 4, 4

// Question says which of a table's sequences to contrast, and how to name what is found.
type Question struct {
	Since symbol.Instant
	Term  string
	// Outcome has the symbols that the term's outcome names.
	Outcome []string
	// Wanted says that a sequence fails by lacking the outcome, as in a funnel.
	Wanted bool
	UI     example.TraceURL
}

// candidate is a feature with enough evidence.
type candidate struct {
	*feature
	role        role
	evidence    float64
	these, rest counts
	in          [maxFailures]bool // which of the remembered failures are among these
	same        []string
}

// Explain returns the few features that best tell a table's failing sequences from the
// others, and where failing sequences left.
func (b *Book) Explain(t *Table, q Question) (differences []Difference, exits []Exit) {
	b.mu.Lock()
	defer b.mu.Unlock()
	sum := t.since(q.Since)
	var failures []*failure // the oldest first
	for i := range t.failures {
		if f := &t.failures[(t.next+i)%len(t.failures)]; f.at >= sum.start {
			failures = append(failures, f)
		}
	}
	for _, c := range choose(b.candidates(&sum, failures, newOutcome(q.Outcome, q.Wanted)), failures) {
		kind := [...]Kind{circumstance: Present, step: Present, symptom: Symptom, absence: Missing}[c.role]
		d := Difference{Term: q.Term, Feature: c.text(), Kind: kind, Same: c.same, These: c.these.interval(), Rest: c.rest.interval()}
		var origin example.Origin
		for i, f := range failures {
			if c.in[i] && (f.origin.Opens() || !origin.Opens()) {
				origin = f.origin
			}
		}
		d.Source = origin.Source(q.UI)
		differences = append(differences, d)
	}
	return differences, b.exits(failures, q.Term)
}

// candidates returns the features that pass the bar, by role and then the strongest first.
func (b *Book) candidates(sum *period, failures []*failure, o outcome) (list []*candidate) {
	values := map[string]int64{} // how many of each key the sequences have between them
	for place, with := range sum.with {
		values[b.features[place].Key] += with.n
	}
	byID := map[id]*candidate{}
	for place, with := range sum.with {
		f, all := &b.features[place], sum.all
		if !f.everywhere { // a sequence without spans may have it unseen
			all = sum.withSpans
		}
		rest := all.minus(with)
		if !f.seen.Enough() || with.n == 0 || rest.n <= 0 || rest.failed < 0 || rest.failed > rest.n {
			continue
		}
		c := candidate{feature: f, evidence: evidence(with, rest), these: with, rest: rest}
		if c.evidence < bar {
			continue
		}
		if c.role = o.roleOf(&f.Trait, with, rest, values[f.Key] > all.n); c.role == absence {
			c.these, c.rest = rest, with
			for i, failure := range failures {
				c.in[i] = f.everywhere || !failure.noSpans
			}
		}
		if c.role != restatement {
			byID[f.id] = new(c)
		}
	}
	for i, f := range failures {
		for _, id := range f.ids {
			if c := byID[id]; c != nil {
				c.in[i] = c.role != absence
			}
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.role, b.role), cmp.Compare(b.evidence, a.evidence), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value))
	})
}

// choose folds the candidates that say the same, and leaves out those that stronger ones
// account for. Symptoms and absences come last.
func choose(candidates []*candidate, failures []*failure) (chosen []*candidate) {
	var named [restatement]int
	for _, c := range candidates {
		if i := slices.IndexFunc(chosen, func(first *candidate) bool { return c.saysTheSame(first, failures) }); i >= 0 {
			// The absence of one value is only the other side of another.
			if first := chosen[i]; len(first.same) < mostSame && (c.role == absence) == (first.role == absence) {
				first.same = append(first.same, c.text())
			}
		} else if named[c.role] < mostNamed[c.role] && c.addsTo(chosen, failures) {
			chosen = append(chosen, c)
			named[c.role]++
		}
	}
	slices.SortStableFunc(chosen, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(max(a.role, step), max(b.role, step)), cmp.Compare(b.evidence, a.evidence))
	})
	return chosen
}

// saysTheSame reports whether two features are in nearly the same failures, and fail about as often.
func (c *candidate) saysTheSame(other *candidate, failures []*failure) bool {
	var both, either float64
	for i, f := range failures {
		if f.noSpans && (!c.everywhere || !other.everywhere) {
			continue
		}
		if c.in[i] && other.in[i] {
			both += float64(f.times)
		}
		if c.in[i] || other.in[i] {
			either += float64(f.times)
		}
	}
	a, b := c.these.rate(), other.these.rate()
	return both > 0 && both >= most*either && min(a, b) >= most*max(a, b)
}

// addsTo reports whether a feature is still too common among the failures that no stronger one
// has. Its share of the sequences there is taken to be as large as it can be.
func (c *candidate) addsTo(chosen []*candidate, failures []*failure) bool {
	stronger := slices.DeleteFunc(slices.Clone(chosen), func(s *candidate) bool { return s.evidence < c.evidence })
	if len(stronger) == 0 {
		return true
	}
	remaining := 1.0
	for _, s := range stronger {
		remaining -= s.share()
	}
	var left counts // failures, and those with the feature
	for i, f := range failures {
		if (c.everywhere || !f.noSpans) && !slices.ContainsFunc(stronger, func(s *candidate) bool { return s.in[i] }) {
			if left.n += f.times; c.in[i] {
				left.failed += f.times
			}
		}
	}
	expected := c.share() / remaining
	return remaining > 0 && left.rate() > expected && bestFit(left)-fit(left, expected) >= bar
}

func (c *candidate) share() float64 { return float64(c.these.n) / float64(c.these.n+c.rest.n) }

// exits returns the commonest last steps of the failures.
func (b *Book) exits(failures []*failure, term string) (exits []Exit) {
	var all int64
	after := map[string]int64{}
	for _, failure := range failures {
		all += failure.times
		if f := b.get(failure.exit); f != nil && f.seen.Enough() {
			after[f.text()] += failure.times
		}
	}
	for text, n := range after {
		exits = append(exits, Exit{term, text, n, all})
	}
	slices.SortFunc(exits, func(a, b Exit) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.After, b.After)) })
	return exits[:min(mostExits, len(exits))]
}
