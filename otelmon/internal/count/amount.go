package count

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// amount is what an E or Q term has beside what all terms have. Its trials are counted as
// those of a P are, and succeed if their amount is within a limit. The amounts themselves
// go into histograms beside those counts.
type amount struct {
	*syntax.Amount
	grid bounds.Grid
	// limit is the largest amount that is a success: the cap of an E, the goal of a Q, or
	// else the largest that is finite.
	limit float64
	goal  *bounds.Goal
	// pivot parts the small amounts from the large, for examples and the contrast. It is the
	// number that the term is compared with, if it is, and else its limit.
	pivot    float64
	compared bool

	number  symbol.NumberID // of a sum
	counted symbol.ID       // of a count
	// chains says that what ends a trial can also open the next, and so keeps its numbers for that.
	chains bool
	// beyond is what the request that is being read has for a capped mean from its dropped events on.
	beyond float64
}

// compileAmount completes an E or Q term.
func (t *term) compileAmount() {
	m, written := t.monitor, t.tree.Amount
	p := m.program
	a := &amount{Amount: written, grid: bounds.MeanGrid(written.Cap), limit: math.MaxFloat64, counted: nothing}
	t.amount, t.outcome.oneStep, p.amounts = a, false, append(p.amounts, t)
	if written.Cap > 0 {
		a.limit = written.Cap
	}
	if written.Level > 0 {
		if a.grid, a.goal = bounds.QuantileGrid(), QuantileGoal(m.tree); a.goal != nil {
			// Successes mean something else under another goal.
			a.limit, t.savedAs = a.goal.Limit, t.text+GoalText(a.goal.Limit)
		}
	}
	if a.pivot, a.compared = plainLimit(m.tree); !a.compared {
		a.pivot = a.limit
	}
	switch written.Kind {
	case syntax.Sum:
		a.number = p.alphabet.NumberName(written.Of.Value)
	case syntax.Count:
		a.counted = p.alphabet.Name(written.Of.Text())
	case syntax.Time:
		// A trial fails on passing the limit, as with within, and then goes on.
		if written.Until != nil && a.limit < float64(100*year/time.Second) {
			for t.within = max(1, time.Duration(a.limit*1e9*(1-1e-15))); syntax.Seconds(t.within) <= a.limit; {
				t.within++
			}
		}
	}
	a.chains = written.Until != nil && !t.first && slices.ContainsFunc(t.tree.Condition, a.endsAt)
}

// endsAt reports whether a symbol of the condition can be the one that until awaits.
func (a *amount) endsAt(s syntax.Symbol) bool {
	listed := slices.ContainsFunc(a.Until.Symbols, func(u syntax.Symbol) bool {
		return s.Kind == syntax.Plain && u.Text() == s.Text() || s.Kind == syntax.Group && a.Until.Kind == syntax.OneOf && strings.HasPrefix(u.Text(), s.Key+"=")
	})
	return s.Kind != syntax.Start && listed == (a.Until.Kind == syntax.OneOf)
}

// QuantileGoal returns the goal of a monitor that compares a Q with a number, or the min or
// max of some. It returns nil for any other.
func QuantileGoal(m *syntax.Monitor) *bounds.Goal {
	limit, ok := plainLimit(m)
	if !ok || slices.ContainsFunc(m.Terms(), func(t *syntax.Term) bool { return t.Amount.Level == 0 }) {
		return nil
	}
	return &bounds.Goal{Limit: limit, Above: m.Op[0] == '>'}
}

// GoalText is what follows the text of a Q with a goal, wherever its counts leave the process.
// It says which amounts are successes, as in " < 0.3".
func GoalText(limit float64) string {
	upTo, below := (&syntax.Number{Value: limit}).String(), (&syntax.Number{Value: math.Nextafter(limit, math.Inf(1))}).String()
	if len(below) < len(upTo) {
		return " < " + below
	}
	return " <= " + upTo
}

// plainLimit returns the largest amount on the low side of a comparison, if that is of a number
// with a mean or a quantile, or with the min or max of some.
func plainLimit(m *syntax.Monitor) (limit float64, ok bool) {
	quantity, limit := m.Quantity()
	if m.Op == "<" || m.Op == ">=" {
		limit = math.Nextafter(limit, math.Inf(-1))
	}
	ok = m.Op != "" && limit >= 0
	syntax.Walk(quantity, func(e syntax.Expr) {
		switch e := e.(type) {
		case *syntax.Term:
			ok = ok && e.Amount != nil
		case *syntax.Call:
			ok = ok && e.Func != "abs"
		default:
			ok = false
		}
	})
	return limit, ok
}

// checkAmount refuses an amount that cannot be measured.
func (p *Program) checkAmount(m *syntax.Monitor, t *syntax.Term) error {
	switch a := t.Amount; {
	case a == nil:
	case a.Until == nil && p.config.Stream:
		return m.Errorf(t.Pos, "a stream has no END, so the amount needs until, as in E(count(b) until c | a)")
	case a.Kind != syntax.Sum || p.config.Numbers == nil || slices.Contains(p.config.Numbers, a.Of.Value):
	case len(p.config.Numbers) == 0:
		return m.Errorf(a.Of.Pos, "no rule gives the number %s: add one with Number, with number in YAML, or with --number", syntax.Quote(a.Of.Value))
	default:
		return m.Errorf(a.Of.Pos, "no rule gives the number %s: expected one of %s, or add a rule with Number, with number in YAML, or with --number",
			syntax.Quote(a.Of.Value), quoteAll(p.config.Numbers))
	}
	return nil
}

func quoteAll(texts []string) string {
	var quoted []string
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		quoted = append(quoted, syntax.Quote(text))
	}
	return strings.Join(quoted, ", ")
}

// is reports whether a term, whose amount may be nil, gathers one kind.
func (a *amount) is(kind syntax.AmountKind) bool { return a != nil && a.Kind == kind }

// takes reports whether a sum has one of the numbers.
func (a *amount) takes(numbers []symbol.Number) bool {
	return a.is(syntax.Sum) && slices.ContainsFunc(numbers, func(n symbol.Number) bool { return n.Name == a.number })
}

// movedBy reports whether the amount depends on a symbol that neither opens nor ends a trial.
func (a *amount) movedBy(id symbol.ID) bool {
	return slices.Contains(a.symbols(), id) || a.is(syntax.Time) && a.Until == nil
}

// Numbers returns the names of the numbers that the expression sums.
func (m *Monitor) Numbers() (names []string) {
	for _, t := range m.terms {
		if t.amount.is(syntax.Sum) {
			names = append(names, t.amount.Of.Value)
		}
	}
	return names
}

// symbols returns the symbol that a count counts.
func (a *amount) symbols() []symbol.ID {
	if !a.is(syntax.Count) {
		return nil
	}
	return []symbol.ID{a.counted}
}
