package markov

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/markov/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/markov/internal/outcome"
)

// Compile compiles monitors into a program. An error names the monitor, points
// at the place in its expression, and says what was expected.
func Compile(config Config, specs ...Spec) (*Program, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	c := &compiler{
		Program:  &Program{stream: config.Stream, patience: cmp.Or(config.Patience, DefaultPatience), closed: slices.Clone(config.Closed), scopes: []scope{newScope(0)}},
		config:   config,
		ids:      map[string]Symbol{},
		byText:   map[string]*term{},
		matchers: map[string]*matcher{},
	}
	names := map[string]bool{}
	for _, spec := range specs {
		if spec.Name != "" && names[spec.Name] {
			return nil, fmt.Errorf("two monitors are named %q", spec.Name)
		}
		names[spec.Name] = true
		if err := c.addMonitor(spec); err != nil {
			return nil, nameError(spec, err)
		}
	}
	if err := c.layOut(); err != nil {
		return nil, err
	}
	for i, m := range c.monitors {
		if err := c.connect(m); err != nil {
			return nil, nameError(specs[i], err)
		}
	}
	c.findDirect()
	return c.Program, nil
}

func nameError(spec Spec, err error) error {
	if spec.Name == "" || spec.Name == spec.Expr {
		return err
	}
	return fmt.Errorf("monitor %q: %w", spec.Name, err)
}

// compiler holds what is needed only while a program is built.
type compiler struct {
	*Program
	config   Config
	named    []string
	ids      map[string]Symbol
	byText   map[string]*term
	matchers map[string]*matcher
}

func (c *compiler) addMonitor(spec Spec) error {
	spec.Name = validText(cmp.Or(spec.Name, spec.Expr))
	spec.Confidence = cmp.Or(spec.Confidence, DefaultConfidence)
	if err := spec.validate(); err != nil {
		return err
	}
	tree, err := syntax.Parse(spec.Expr)
	if err != nil {
		return err
	}
	m := &monitor{Spec: spec, tree: tree, termOf: map[*syntax.Term]*term{}}
	m.quantity, m.threshold = tree.Quantity()
	if err := checkRanging(tree, m.quantity, min(len(tree.GroupKey), 1)); err != nil {
		return err
	}
	for _, written := range tree.Terms() {
		if err := c.addTerm(m, written); err != nil {
			return err
		}
	}
	slices.Sort(m.named)
	m.named = slices.Compact(m.named)
	m.prior = c.prior(spec.Prior)
	m.scope = slices.IndexFunc(c.scopes, func(s scope) bool { return s.window == spec.Window })
	if m.scope < 0 {
		m.scope, c.scopes = len(c.scopes), append(c.scopes, newScope(spec.Window))
	}
	c.monitors = append(c.monitors, m)
	if len(c.terms) > maxTerms || len(c.named) > maxNamedSymbols || len(c.scopes) > 1+maxWindows {
		return fmt.Errorf("the monitors together pass a limit: %d distinct terms, %d named symbols or %d lengths of window",
			maxTerms, maxNamedSymbols, maxWindows)
	}
	return nil
}

// checkRanging refuses ranges over $g that nest so deep that writing them out
// would take a high power of the number of groups.
func checkRanging(m *syntax.Monitor, e syntax.Expr, depth int) error {
	switch e := e.(type) {
	case *syntax.Term:
		if depth > maxRanging {
			return m.Errorf(e.Pos, "ranges over $g are nested more than %d deep", maxRanging)
		}
	case *syntax.Negation:
		return checkRanging(m, e.X, depth)
	case *syntax.Binary:
		return cmp.Or(checkRanging(m, e.X, depth), checkRanging(m, e.Y, depth))
	case *syntax.Call:
		for i, arg := range e.Args {
			if err := checkRanging(m, arg, depth+min(len(e.GroupKeys[i]), 1)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *compiler) addTerm(m *monitor, written *syntax.Term) error {
	for _, s := range written.Symbols() {
		if err := c.checkProducible(m.tree, s); err != nil {
			return err
		}
		if s.Kind == syntax.Plain {
			m.named = append(m.named, c.name(s.Text()))
		}
	}
	if err := c.checkStream(m.tree, written); err != nil {
		return err
	}
	t, err := c.term(written)
	if err != nil {
		return m.tree.Errorf(written.Pos, "%v", err)
	}
	// A chain can have states from which a stream never reaches the outcome.
	if a := t.outcome.automaton; t.within == 0 && !a.CanFail(c.stream && !m.AssumeMarkov) {
		if a.CanFail(false) {
			return m.tree.Errorf(written.Pos, "the outcome can never fail, as a stream has no END: bound it with within, .{0,10} or [^...]*")
		}
		return m.tree.Errorf(written.Pos, "the outcome can never fail, so its probability is 1")
	}
	m.termOf[written] = t
	if !slices.Contains(m.terms, t) {
		m.terms = append(m.terms, t)
	}
	return nil
}

// checkProducible refuses a symbol that no rule can produce.
func (c *compiler) checkProducible(m *syntax.Monitor, s syntax.Symbol) error {
	keys, words := c.config.Keys, c.config.Words
	if keys == nil && !words || s.Kind == syntax.Start || s.Kind == syntax.End || s.Key == "" && words {
		return nil
	}
	if slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(s.Text(), key+"=") }) {
		return nil
	}
	var quoted []string
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		quoted = append(quoted, Quote(key))
	}
	switch list := strings.Join(quoted, ", "); {
	case len(keys) == 0 && !words:
		return m.Errorf(s.Pos, "no rule produces any symbol")
	case len(keys) == 0:
		return m.Errorf(s.Pos, "no rule produces the key %s: expected a bare word", Quote(s.Key))
	case s.Key == "":
		return m.Errorf(s.Pos, "no rule produces bare words such as %s: expected key=value, with one of the keys %s", Quote(s.Value), list)
	default:
		return m.Errorf(s.Pos, "no rule produces the key %s: expected one of %s", Quote(s.Key), list)
	}
}

// checkStream refuses a term that needs START or END where there are none.
func (c *compiler) checkStream(m *syntax.Monitor, t *syntax.Term) (err error) {
	if !c.stream {
		return nil
	}
	if s := t.Condition[0]; s.Kind == syntax.Start {
		return m.Errorf(s.Pos, "a stream has no START, so the term needs a condition of other symbols, as in P(b | a)")
	}
	t.Outcome.Walk(func(p *syntax.Pattern) {
		for _, s := range p.Symbols {
			if s.Kind == syntax.End && p.Kind == syntax.OneOf && err == nil {
				err = m.Errorf(s.Pos, "a stream has no END")
			}
		}
	})
	return err
}

// name reserves a place in the alphabet for a symbol.
func (c *compiler) name(text string) Symbol {
	text = validText(text)
	s, ok := c.ids[text]
	if !ok {
		s = End + 1 + Symbol(len(c.named))
		c.ids[text], c.named = s, append(c.named, text)
	}
	return s
}

// term returns the one term that serves all that have the same canonical text.
func (c *compiler) term(tree *syntax.Term) (*term, error) {
	text := tree.String()
	if t := c.byText[text]; t != nil {
		return t, nil
	}
	pattern := tree.Outcome.String()
	if c.matchers[pattern] == nil {
		a, err := outcome.Compile(tree.Outcome)
		if err != nil {
			return nil, err
		}
		c.matchers[pattern] = &matcher{automaton: a}
	}
	t := &term{
		index: len(c.terms), tree: tree, text: text, outcome: c.matchers[pattern],
		within: Instant(tree.Within), first: tree.First, scopes: []int{0},
	}
	for i, s := range tree.Condition {
		switch s.Kind {
		case syntax.Start:
			t.condition, t.fromStart = append(t.condition, Start), true
		case syntax.Group:
			t.condition, t.grouping, t.groupAt = append(t.condition, pooled), c.grouping(s.Key), i
		default:
			t.condition = append(t.condition, c.name(s.Text()))
		}
	}
	t.remembered = t.first || !t.fromStart && !c.stream
	c.byText[text], c.terms = t, append(c.terms, t)
	return t, nil
}

func (c *compiler) grouping(key string) *grouping {
	key = validText(key)
	for _, g := range c.groupings {
		if g.key == key {
			return g
		}
	}
	c.groupings = append(c.groupings, &grouping{key: key})
	return c.groupings[len(c.groupings)-1]
}

func (c *compiler) prior(p *Prior) bounds.Prior {
	if p == nil {
		return bounds.Prior{}
	}
	symbol := func(text, marker string, s Symbol) bounds.Symbol {
		if text != marker {
			s = c.name(text)
		}
		return bounds.Symbol(s)
	}
	prior := bounds.Prior{Named: p.Named, Other: p.Other, Weights: map[bounds.Symbol]map[bounds.Symbol]float64{}}
	for _, from := range slices.Sorted(maps.Keys(p.Weights)) {
		row := map[bounds.Symbol]float64{}
		for _, to := range slices.Sorted(maps.Keys(p.Weights[from])) {
			row[symbol(to, "END", End)] = p.Weights[from][to]
		}
		prior.Weights[symbol(from, "START", Start)] = row
	}
	return prior
}
