package count

import (
	"fmt"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/outcome"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// A min or max is about all groups. Decisions without a group open no trial, and may be those
// of the very group that is treated worst.

// The monitor cannot hold from this share or this number of them.
const ungroupedShare, ungroupedMany = 0.01, 30

// findDecisionKey sets the key of the term's decisions, if it is in a min or max and the one
// symbol after its condition decides it.
func (t *term) findDecisionKey() {
	a := t.outcome.automaton
	if t.grouping == nil || !t.outcome.oneStep || len(a.Symbols) == 0 || a.Next[0][outcome.End] == outcome.Accept ||
		len(extremesIn(t.monitor.quantity)) == 0 || t.monitor.program.config.Stream {
		return
	}
	if key := symbolKey(a.Symbols[0]); key != "" && !t.conditionHas(key) {
		t.decisionKey = key
		t.monitor.program.deciding = append(t.monitor.program.deciding, t)
	}
}

// noteUngrouped counts a symbol if it is a decision that no group has come before.
func (s *Sequence) noteUngrouped(id symbol.ID) {
	p := s.program
	if s.gapped || len(s.trail.symbols) >= headOfTrail { // the group may be missing from the trail
		return
	}
	for _, t := range p.deciding {
		lacks := func(key string) bool {
			return !slices.ContainsFunc(s.trail.symbols, func(had symbol.ID) bool { return p.key(had) == key })
		}
		if p.key(id) == t.decisionKey && s.isFor(t) && slices.ContainsFunc(t.grouping.keys, lacks) {
			t.ungrouped.add(Recorded, s.Seen, trials{lost: s.Times})
		}
	}
}

// ungrouped returns why the decisions without a group keep a stretch from holding, or "".
func (v *View) ungrouped(s stretch) string {
	for i, t := range v.monitor.terms {
		without := v.terms[i].ungrouped.sum(s.from, s.end).lost
		if without == 0 {
			continue
		}
		all := without
		for _, g := range v.groups[t.grouping] {
			all += v.counts(instance{t, g, g.rows[i]}.unthinned(), s).settled()
		}
		if without < ungroupedMany && float64(without) < ungroupedShare*float64(all) {
			continue
		}
		var keys []string
		for _, key := range t.grouping.keys {
			keys = append(keys, syntax.Quote(key))
		}
		return fmt.Sprintf("%d of %d values of %s have no %s, and may be those of a group that is treated differently: to count them as one group, "+
			"give them a value such as unknown where they are recorded, or for a table add --missing %s",
			without, all, syntax.Quote(t.decisionKey), strings.Join(keys, " or "), strings.Join(keys, " --missing "))
	}
	return ""
}

func (c Counts) settled() int64 { return c.Successes + c.Failures }
