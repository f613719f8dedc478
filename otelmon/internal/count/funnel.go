package count

import (
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/outcome"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// Role is what some symbols are to a monitor, whatever their order. A sequence that has the
// outcome but not the condition may be half of one.
type Role uint8

// The roles, which are bits.
const (
	Condition Role = 1 << iota
	Outcome
)

// roles has the symbols and keys of each role.
type roles struct {
	conditions, outcomes []symbol.ID
	// Any value of these keys stands for the condition: a visitor of variant A is no visitor
	// of variant B with a hole.
	conditionKeys []string
}

// symbolKey returns the key of a symbol's text, or "" for a bare word.
func symbolKey(text string) string {
	if key, _, ok := strings.Cut(text, "="); ok {
		return key
	}
	return ""
}

// key returns the key of a symbol, or "" if it has none.
func (p *Program) key(id symbol.ID) string {
	if id == symbol.Start || id == symbol.End || p.use(id) == nil {
		return ""
	}
	return p.uses[id.Slot()].key
}

func (m *Monitor) findRoles() {
	var outcomeKeys []string
	for _, t := range m.terms {
		if t.fromStart {
			continue
		}
		a := t.outcome.automaton
		for i, id := range t.outcome.symbols {
			if comesFirst(a, outcome.Named+i) {
				m.roles.outcomes, outcomeKeys = append(m.roles.outcomes, id), append(outcomeKeys, symbolKey(a.Symbols[i]))
			}
		}
	}
	for _, t := range m.terms {
		first := t.tree.Condition[0]
		if first.Kind == syntax.Plain {
			m.roles.conditions = append(m.roles.conditions, t.condition[0])
		}
		if first.Kind == syntax.Group || first.Kind == syntax.Plain && first.Key != "" && !slices.Contains(outcomeKeys, first.Key) {
			m.roles.conditionKeys = append(m.roles.conditionKeys, first.Key)
		}
	}
}

// comesFirst reports whether a column can be the first named symbol that moves a trial.
func comesFirst(a *outcome.Automaton, column int) bool {
	for state, steps := int32(0), 0; state >= 0 && steps < len(a.Next); state, steps = a.Next[state][outcome.Other], steps+1 {
		if a.Next[state][column] != a.Next[state][outcome.Other] {
			return true
		}
	}
	return false
}

// Role returns the roles that some symbols have between them.
func (m *Monitor) Role(symbols []symbol.ID) (role Role) {
	r := &m.roles
	if len(r.outcomes) == 0 {
		return 0
	}
	for _, id := range symbols {
		switch {
		case id == symbol.Gap: // which may have been the condition
			role |= Condition
		case slices.Contains(r.conditions, id), len(r.conditionKeys) > 0 && slices.Contains(r.conditionKeys, m.program.key(id)):
			role |= Condition
		case slices.Contains(r.outcomes, id):
			role |= Outcome
		}
	}
	return role
}

// IsSafety reports whether the monitor says that something hardly ever follows its condition,
// as P(ship | cancel) < 0.001 does. Its outcome then normally comes without the condition.
func (m *Monitor) IsSafety() bool {
	const hardlyEver = 0.05
	return m.IsProbability() && strings.HasPrefix(m.tree.Op, "<") && m.threshold <= hardlyEver
}

// Forgets reports whether the monitor's results can leave old trials behind.
func (m *Monitor) Forgets() bool { return m.recent || m.Window > 0 }

// Doubt says that one of the monitor's settled trials may have ended the other way.
func (m *Monitor) Doubt(at symbol.Instant) {
	for _, t := range m.terms {
		t.shared.add(Recorded, at, trials{doubted: 1})
	}
}
