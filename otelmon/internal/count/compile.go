package count

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/contrast"
	"github.com/otelmon/otelmon-go/otelmon/internal/outcome"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/internal/words"
)

// Compile compiles monitors into a program with no counts. An error names the
// monitor, points at the place in its expression, and says what was expected.
func Compile(alphabet *symbol.Alphabet, config Config, specs ...Spec) (*Program, error) {
	if config.Groups < 0 {
		return nil, errors.New("the limit on groups must not be negative")
	}
	config.Groups, config.Patience = cmp.Or(config.Groups, DefaultGroups), cmp.Or(config.Patience, DefaultPatience)
	p := &Program{config: config, alphabet: alphabet, flights: flights{byCell: map[symbol.Instant]int64{}}}
	p.book = contrast.NewBook(alphabet)
	names, named := map[string]bool{}, map[symbol.ID]bool{}
	terms, rows := 0, 0
	for _, spec := range specs {
		if spec.Name != "" && names[spec.Name] {
			return nil, fmt.Errorf("two monitors are named %q", spec.Name)
		}
		names[spec.Name] = true
		m, err := p.compile(spec)
		if err != nil {
			return nil, spec.refusal(err)
		}
		p.monitors, terms = append(p.monitors, m), terms+len(m.terms)
		for _, id := range m.mentioned {
			named[id] = true
		}
		for _, g := range m.groupings {
			rows += len(g.terms) * min(config.Groups, maxRows)
		}
		if terms > maxTerms || len(named) > maxNamedSymbols || rows > maxRows {
			return nil, fmt.Errorf("the monitors together pass a limit: %d terms, %d with $g filled in for every possible group, or %d named symbols",
				maxTerms, maxRows, maxNamedSymbols)
		}
	}
	p.index()
	return p, nil
}

// Check returns the error that Compile would.
func Check(config Config, specs ...Spec) error {
	alphabet, err := symbol.NewAlphabet(symbol.Limits{})
	if err == nil {
		_, err = Compile(alphabet, config, specs...)
	}
	return err
}

func (p *Program) compile(spec Spec) (*Monitor, error) {
	spec.Name = symbol.ValidText(cmp.Or(spec.Name, spec.Expr))
	spec.Confidence = cmp.Or(spec.Confidence, DefaultConfidence)
	if err := spec.validate(); err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(spec.Expr)
	if err != nil {
		return nil, err
	}
	m := &Monitor{
		Spec: spec, program: p, tree: tree, termOf: map[*syntax.Term]*term{},
		timeline: newTimeline(spec.Window), first: symbol.Never, watermark: ancient,
	}
	m.quantity, m.threshold = tree.Quantity()
	setting := p.config.Setting
	m.description = sync.OnceValue(func() *words.Description { return words.Describe(tree, setting) })
	if t, isTerm := m.quantity.(*syntax.Term); spec.Objective && (!isTerm || t.Amount != nil || tree.Op == "") {
		return nil, errors.New("an objective compares one P term, on the left, with a share, as in P(status=error) <= 0.001")
	}
	if err := checkRanging(tree, m.quantity, min(len(tree.GroupKey), 1)); err != nil {
		return nil, err
	}
	for _, written := range tree.Terms() {
		if err := m.addTerm(written); err != nil {
			return nil, err
		}
	}
	slices.Sort(m.named)
	m.named = slices.Compact(m.named)
	m.mentioned = slices.Clone(m.named)
	m.setPrior(spec.Prior)
	if m.scope = WithoutSums; len(m.Numbers()) > 0 {
		m.scope = WithSums
	}

	m.yearly = p.config.Recent && !m.AllTime && m.Method == Anytime && !m.AssumeMarkov
	m.recent = m.yearly && m.Window == 0
	extremes := extremesIn(m.quantity)
	m.several = len(m.terms) > 1 || len(extremes) > 0
	if err := m.connect(); err != nil {
		return nil, err
	}
	if tree.GroupKey != "" && m.Method == Anytime {
		m.extremes = extremes
	}
	m.watch()
	return m, nil
}

// extremesIn returns the outermost calls of min and max that range over $g.
func extremesIn(e syntax.Expr) (calls []*syntax.Call) {
	switch e := e.(type) {
	case *syntax.Negation:
		return extremesIn(e.X)
	case *syntax.Binary:
		return append(extremesIn(e.X), extremesIn(e.Y)...)
	case *syntax.Call:
		for _, arg := range e.Args {
			calls = append(calls, extremesIn(arg)...)
		}
		if strings.Join(e.GroupKeys, "") != "" {
			return []*syntax.Call{e}
		}
	}
	return calls
}

func (m *Monitor) addTerm(written *syntax.Term) error {
	p := m.program
	for _, s := range written.Symbols() {
		if err := p.checkProducible(m.tree, s); err != nil {
			return err
		}
		if s.Kind == syntax.Plain {
			m.named = append(m.named, p.alphabet.Name(s.Text()))
		}
	}
	if err := cmp.Or(p.checkAmount(m.tree, written), p.checkStream(m.tree, written)); err != nil {
		return err
	}
	if m.termOf[written] = m.term(written.String()); m.termOf[written] != nil {
		return nil
	}
	a, err := outcome.Compile(written.Outcome)
	switch {
	case err != nil:
		return m.tree.Errorf(written.Pos, "%v", err)
	// A chain can have states from which a stream never reaches the outcome.
	case written.Within > 0 || written.Amount != nil || a.CanFail(p.config.Stream && !m.AssumeMarkov):
	case a.CanFail(false):
		return m.tree.Errorf(written.Pos, "the outcome can never fail, as a stream has no END: bound it with within, .{0,10} or [^...]*")
	default:
		return m.tree.Errorf(written.Pos, "the outcome can never fail, so its probability is 1")
	}
	m.termOf[written] = m.newTerm(written, a)
	m.terms = append(m.terms, m.termOf[written])
	return nil
}

// savedTerm returns the monitor's term with a name in saved state, or nil.
func (m *Monitor) savedTerm(name string) *term {
	if i := slices.IndexFunc(m.terms, func(t *term) bool { return t.savedAs == name }); i >= 0 {
		return m.terms[i]
	}
	return nil
}

// term returns the monitor's term with a canonical text, or nil.
func (m *Monitor) term(text string) *term {
	if i := slices.IndexFunc(m.terms, func(t *term) bool { return t.text == text }); i >= 0 {
		return m.terms[i]
	}
	return nil
}

func (m *Monitor) newTerm(tree *syntax.Term, a *outcome.Automaton) *term {
	p := m.program
	t := &term{
		monitor: m, index: len(m.terms), tree: tree, text: tree.String(), outcome: newMatcher(a, p.alphabet),
		within: tree.Within, first: tree.First, since: ancient,
	}
	t.plain, t.shared, t.retired = &row{monitor: m, term: t, text: t.text}, &row{monitor: m}, &row{monitor: m}
	t.ungrouped, t.unjudged = &row{monitor: m}, &row{monitor: m, term: t}
	for _, s := range tree.Condition {
		switch s.Kind {
		case syntax.Start:
			t.condition, t.fromStart = append(t.condition, symbol.Start), true
		case syntax.Group:
			t.condition = append(t.condition, anyGroup)
		default:
			t.condition = append(t.condition, p.alphabet.Name(s.Text()))
		}
	}
	if key := tree.GroupKey(); key != "" {
		t.grouping = m.grouping(key)
		t.grouping.terms = append(t.grouping.terms, t)
	}
	t.remembered = t.first || !t.fromStart && !p.config.Stream
	keys, last := p.config.EventKeys, tree.Condition[len(tree.Condition)-1]
	t.eventful = !t.fromStart && !t.first && (keys == nil || slices.Contains(keys, last.Key))
	t.moved[Anywhere], t.moved[Last] = t.outcome.movedBy()
	t.moved[Anywhere] = t.moved[Anywhere] || len(t.condition) > 1
	if t.savedAs = t.text; tree.Amount != nil {
		t.compileAmount()
	}
	t.findWitnesses(p.alphabet)
	return t
}

// connect checks that the monitor's method can serve it, and arranges for what the
// method needs to be counted.
func (m *Monitor) connect() error {
	x := m.newView().expand(stretch{delta: 1 - m.Confidence})
	problem := x.problem(m.quantity, noGroup)
	if err := bounds.Check(problem); err != nil {
		return err
	}
	problem.Method = bounds.Anytime // also so that saved counts outlive a change of method
	m.whole = bounds.Compute(problem)
	for _, both := range bounds.Partners(problem) {
		m.pairs = append(m.pairs, newPair(x.instances[both[0]].term, x.instances[both[1]].term))
	}
	if m.AssumeMarkov {
		m.chain = map[transition]*row{}
		m.wanders = slices.ContainsFunc(m.terms, func(t *term) bool { return t.outcome.automaton.Wanders() })
	}
	for _, t := range m.terms {
		t.moved = [Shed]bool{t.moved[Anywhere] || m.wanders, t.moved[Last] || m.wanders}
	}
	return nil
}

func (m *Monitor) setPrior(p *Prior) {
	if p == nil {
		return
	}
	id := func(text, marker string, id symbol.ID) bounds.Symbol {
		if text != marker {
			id = m.program.alphabet.Name(text)
			m.mentioned = append(m.mentioned, id)
		}
		return bounds.Symbol(id)
	}
	m.prior = bounds.Prior{Named: p.Named, Other: p.Other, Weights: map[bounds.Symbol]map[bounds.Symbol]float64{}}
	for _, from := range slices.Sorted(maps.Keys(p.Weights)) {
		weights := map[bounds.Symbol]float64{}
		for _, to := range slices.Sorted(maps.Keys(p.Weights[from])) {
			weights[id(to, "END", symbol.End)] = p.Weights[from][to]
		}
		m.prior.Weights[id(from, "START", symbol.Start)] = weights
	}
}
