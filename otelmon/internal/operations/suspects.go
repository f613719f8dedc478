package operations

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"math"
	"slices"
)

// MaxSuspects is the most suspects that are named.
const MaxSuspects = 10

// Suspect is an operation that has changed.
type Suspect struct {
	Name
	// Change tells in words what changed most.
	Change string
	// Traces are the ids of up to three traces that show it, the newest first.
	Traces [][16]byte
}

func (s Suspect) String() string { return s.Name.String() + ": " + s.Change }

// TraceIDs returns the Traces in hex.
func (s Suspect) TraceIDs() []string {
	ids := make([]string, len(s.Traces))
	for i := range s.Traces {
		ids[i] = hex.EncodeToString(s.Traces[i][:])
	}
	return ids
}

// MarshalJSON gives the form in which the page and the command print a suspect.
func (s Suspect) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Name
		Change   string   `json:"change"`
		TraceIDs []string `json:"trace_ids"`
	}{s.Name, s.Change, s.TraceIDs()})
}

// Suspects returns the operations that differ from the reference, the likeliest
// cause first. There are none without drift, unless [Config.Record] is set.
func (w *Watcher) Suspects() []Suspect {
	if !w.Drift() && !w.config.Record {
		return nil
	}
	all := w.findings()
	pool(all)
	reacts := reacting(all)
	blame(all, reacts)
	for _, f := range all {
		f.weight = f.strength()
	}
	blameAnswers(all)
	discountEffects(all, reacts)
	slices.SortStableFunc(all, func(a, b *finding) int { return cmp.Compare(b.weight, a.weight) })

	// Beside a sure change, chance findings would only distract.
	sure := slices.ContainsFunc(all, func(f *finding) bool { return f.alarmed })
	var suspects []Suspect
	for i, f := range all {
		named := slices.ContainsFunc(suspects, func(s Suspect) bool { return s.Name == f.blamed.op.Name })
		if !named && len(suspects) < MaxSuspects && (i == 0 || !sure || f.alarmed || f.pooled >= clearEvidence) {
			suspects = append(suspects, Suspect{f.blamed.op.Name, f.words(), f.now.traceIDs()})
		}
	}
	return suspects
}

// clearEvidence is seldom reached by chance.
const clearEvidence = 6

// pool adds up the evidence for one change of an operation over its positions.
func pool(all []*finding) {
	type change struct {
		op, callee *operation
		kind       kind
		fall       bool
	}
	of := func(f *finding) change {
		if f.between() {
			return change{f.at.op, nil, f.kind, false}
		}
		return change{f.of.op, f.at.op, f.kind, f.fall}
	}
	sums := map[change]float64{}
	for _, f := range all {
		sums[of(f)] += f.evidence
	}
	for _, f := range all {
		f.pooled = min(sums[of(f)], 4*f.evidence)
	}
}

// strength ranks a finding. Evidence mostly counts the traces that an operation
// is in, so once it is clear, the size of the change matters more.
func (f *finding) strength() float64 {
	share := (f.now.Yes/(f.now.Of+1) - f.before) / max(0.01, 1-f.before)
	size := 1.0
	if f.kind.ofTime() {
		// A call that is ten times as slow and 50 ms slower is as bad as a wrong one.
		const noticeable = 5e6
		size = min(1.5, math.Log10((f.now.value()+noticeable)/(f.at.usualTime(f.kind)+noticeable)))
	}
	if f.kind == opens || f.kind == last || f.kind == follows {
		size = 0.9 // a call that is missing or new upsets the order too, and says more
	}
	return math.Log1p(f.pooled/2) * math.Sqrt(max(0.01, share)*max(0.01, size))
}

// reacting returns the positions that make other calls than they did, or whose
// callees fail. Their self time may then be a wait between tries.
func reacting(all []*finding) map[*position]bool {
	reacts := map[*position]bool{}
	for _, f := range all {
		switch {
		case f.pooled < clearEvidence/2:
		case f.kind.ofCalls() || f.kind == unanswered:
			reacts[f.of] = true
		case f.kind == fails:
			reacts[f.of.parent] = true
		}
	}
	return reacts
}

// blame finds who answers for what happens between two services. That is the
// callee, unless the caller has trouble with more of its neighbours, itself included.
func blame(all []*finding, reacts map[*position]bool) {
	troubles := map[string]map[string]float64{}
	note := func(service, with string, strength float64) {
		if troubles[service] == nil {
			troubles[service] = map[string]float64{}
		}
		troubles[service][with] = max(troubles[service][with], strength)
	}
	for _, f := range all {
		caller, callee := f.of.op.Service, f.at.op.Service
		if f.between() || f.kind == slow && !reacts[f.of] {
			note(caller, callee, f.strength())
			note(callee, caller, f.strength())
		}
	}
	for _, f := range all {
		// Only troubles that are comparable with this one speak.
		others := func(service, but string) (n int) {
			for with, strength := range troubles[service] {
				if with != but && strength >= f.strength()/2 {
					n++
				}
			}
			return n
		}
		caller, callee := f.of.op.Service, f.at.op.Service
		if f.blamed = f.of; f.between() && others(caller, callee) <= others(callee, caller) {
			f.blamed = f.at
		}
	}
}

// blameAnswers holds an operation to give wrong answers if callers in different
// services now stop after it. Its own span may show nothing of that.
func blameAnswers(all []*finding) {
	callers := map[*operation]map[string]bool{}
	for _, f := range all {
		if !f.givesUp() || f.pooled < clearEvidence/2 {
			continue
		}
		if callers[f.at.op] == nil {
			callers[f.at.op] = map[string]bool{}
		}
		callers[f.at.op][f.of.op.Service] = true
	}
	for _, f := range all {
		if f.givesUp() && len(callers[f.at.op]) > 1 {
			f.blamed = f.at
		}
	}
}

// discountEffects puts a caller after what it called, if that explains it. A
// caller reacts to a callee that fails, misbehaves or hangs: it gives up, tries
// again, waits before that, or turns to another.
func discountEffects(all []*finding, reacts map[*position]bool) {
	below, own := map[*position][]*finding{}, map[*position][]*finding{}
	for _, f := range all {
		if f.blamed == f.of { // its own change says more than that callers give up
			own[f.of] = append(own[f.of], f)
		}
		for at := f.blamed.parent; at != nil; at = at.parent {
			below[at] = append(below[at], f)
		}
	}
	// Callers come first, so that a cause inherits from a whole chain of them.
	byDepth := slices.Clone(all)
	slices.SortStableFunc(byDepth, func(a, b *finding) int { return cmp.Compare(a.blamed.depth, b.blamed.depth) })
	for _, f := range byDepth {
		if f.between() || f.kind == slow && !reacts[f.of] {
			continue
		}
		var cause *finding
		causes := below[f.blamed]
		if f.blamed != f.of {
			causes = slices.Concat(causes, own[f.blamed])
		}
		for _, c := range causes {
			if explains(c, f) && (cause == nil || c.strength() > cause.strength()) {
				cause = c
			}
		}
		if cause != nil {
			cause.weight = max(cause.weight, f.weight)
			f.weight = min(f.weight, cause.strength()) / 2
		}
	}
}

// explains reports whether c, which lies under f, is clear and common enough to be its cause.
func explains(c, f *finding) bool {
	excess := func(f *finding) float64 { return f.now.Yes - f.before*f.now.Of }
	needed := 0.25 // the same change may lie under it in several places
	switch {
	case f.kind == idle || f.kind == opens: // it had called nothing yet
		return false
	case c.kind.ofCalls() && c.before >= rare: // this may only be who still gets there
		needed = 0.75
	}
	return c.pooled >= min(clearEvidence, f.pooled/3) && excess(c) >= needed*excess(f) &&
		(!c.kind.ofTime() || c.strength() >= f.strength()/2)
}
