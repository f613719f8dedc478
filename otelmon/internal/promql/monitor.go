package promql

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/internal/words"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// monitor turns one expression into a group.
type monitor struct {
	markov.Spec
	*fleet
	*group

	tree      *syntax.Monitor
	quantity  syntax.Expr
	threshold float64
	// goal is set for quantiles, as [count.GoalText]. tree then has their shares.
	goal        string
	description *words.Description

	terms  map[*syntax.Term]*term
	leaves []*leaf
	blocks map[string][]*leaf // by the text of a term or a pair

	// Selectors of what has been recorded.
	counts  counts
	present string // 1 for each result that has counts of every leaf
	edges   string // of each leaf, by side and step
	spans   map[string]span
	kept    int // how many spans have been recorded
}

// term is a term as replicas export it, on the replicas that have some labels.
type term struct {
	*syntax.Term
	labels map[string]string
	goal   string
}

// exported returns the label by which replicas export the term's counts.
func (t *term) exported() string { return t.String() + t.goal }

func newMonitor(spec markov.Spec, f *fleet) (*monitor, error) {
	m := &monitor{Spec: spec, fleet: f, terms: map[*syntax.Term]*term{}, blocks: map[string][]*leaf{}, spans: map[string]span{}}
	if err := count.Check(count.Config{Stream: f.symbols.Stream}, spec); err != nil {
		return nil, err
	}
	if err := m.parse(); err != nil {
		return nil, fmt.Errorf("monitor %q: %w", spec.Name, err)
	}
	m.quantity, m.threshold = m.tree.Quantity()
	m.plan(m.quantity)
	return m, nil
}

func (m *monitor) parse() (err error) {
	switch {
	case m.AssumeMarkov:
		return errors.New("rules cannot assume Markov, as replicas export no transitions; leave it out to measure each term directly")
	case m.Method != markov.Anytime:
		return fmt.Errorf("rules are evaluated again and again, so their method is anytime, not %v", m.Method)
	case m.Window%time.Millisecond != 0:
		return fmt.Errorf("the window is %v, and Prometheus needs whole milliseconds", m.Window)
	case !utf8.ValidString(m.Spec.Name):
		return errors.New("the name is not valid UTF-8")
	}
	if m.tree, err = syntax.Parse(m.Expr); err != nil {
		return err
	}
	setting := m.symbols.Setting
	setting.Labels = m.labels
	m.description = words.Describe(m.tree, setting)
	if err := m.restateQuantiles(); err != nil {
		return err
	}
	for _, written := range m.tree.Terms() {
		if m.terms[written], err = m.newTerm(written); err != nil {
			return err
		}
		m.terms[written].goal = m.goal
	}
	return m.checkGroups()
}

// newTerm takes the Prometheus labels out of a term's condition.
func (f *fleet) newTerm(written *syntax.Term) (*term, error) {
	t := &term{Term: new(*written), labels: map[string]string{}}
	t.Condition = nil
	for _, s := range written.Condition {
		isLabel := slices.Contains(f.labels, s.Key)
		_, twice := t.labels[s.Key]
		switch {
		case s.Kind == syntax.Group && isLabel:
			return nil, fmt.Errorf("%v: a label cannot be $g; name its values, or use --by %s for a result each", s, s.Key)
		case twice:
			return nil, fmt.Errorf("%v has the label %s twice", written, s.Key)
		case isLabel:
			t.labels[s.Key] = s.Value
		default:
			t.Condition = append(t.Condition, s)
		}
	}
	if len(t.Condition) == 0 {
		t.Condition = []syntax.Symbol{{Kind: syntax.Start}}
	}
	for _, s := range t.Symbols() {
		if slices.Contains(f.labels, s.Key) {
			return nil, fmt.Errorf("%v is a Prometheus label, so it belongs in the condition, not the outcome", s)
		}
	}
	err := count.Check(f.symbols, markov.Spec{Expr: t.String()})
	return t, err
}

// names reports whether some condition has a label.
func (m *monitor) names(label string) bool {
	return slices.ContainsFunc(m.leaves, func(l *leaf) bool {
		_, ok := l.labels[label]
		return ok
	})
}

// matchers selects the term's series.
func (t *term) matchers() []string {
	if t.grouped() {
		pattern, _ := t.pattern()
		return t.onReplicas("term=~" + quote(pattern))
	}
	return t.onReplicas(is("term", t.exported()))
}

// onReplicas adds the term's labels to matchers.
func (t *term) onReplicas(matchers ...string) []string {
	for _, label := range slices.Sorted(maps.Keys(t.labels)) {
		matchers = append(matchers, is(label, t.labels[label]))
	}
	return matchers
}
