package count

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// MonitorError is why the monitor with a name is refused.
type MonitorError struct {
	Name string
	Err  error
}

func (e *MonitorError) Error() string { return fmt.Sprintf("monitor %q: %v", e.Name, e.Err) }
func (e *MonitorError) Unwrap() error { return e.Err }

// Refusal names the monitor in an error, unless its name is only its expression.
func (m *Monitor) Refusal(err error) error { return m.refusal(err) }

func (s *Spec) refusal(err error) error {
	if s.Name == "" || s.Name == s.Expr {
		return err
	}
	return &MonitorError{s.Name, err}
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

// produces reports whether some rule can produce a symbol.
func (p *Program) produces(s syntax.Symbol) bool {
	keys, words := p.config.Keys, p.config.Words
	return keys == nil && !words || s.Kind == syntax.Start || s.Kind == syntax.End || s.Key == "" && words ||
		slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(s.Text(), key+"=") })
}

// checkProducible refuses a symbol that no rule can produce.
func (p *Program) checkProducible(m *syntax.Monitor, s syntax.Symbol) error {
	if p.produces(s) {
		return nil
	}
	var message string
	switch keys := p.config.Keys; {
	case len(keys) == 0 && !p.config.Words:
		message = "no rule produces any symbol"
	case len(keys) == 0:
		message = fmt.Sprintf("no rule produces the key %s: expected a bare word", syntax.Quote(s.Key))
	case s.Key == "":
		message = fmt.Sprintf("no rule produces bare words such as %s: expected key=value, with one of the keys %s", syntax.Quote(s.Value), quoteAll(keys))
	default:
		message = fmt.Sprintf("no rule produces the key %s: expected one of %s", syntax.Quote(s.Key), quoteAll(keys))
	}
	fix := p.rekeyed(m, s)
	if fix == "" {
		message += "; " + ruleFor(s)
	}
	return &syntax.Error{Source: m.Source, Pos: s.Pos, Message: message, Fix: fix}
}

// ruleFor names the rule that would most likely give a symbol.
func ruleFor(s syntax.Symbol) string {
	give := func(what, inGo, inYAML, flag string) string {
		if flag != "" {
			flag = "; in the command, --symbol " + flag
		}
		return fmt.Sprintf("%s comes from the rule %s (in YAML, %s%s)", what, inGo, inYAML, flag)
	}
	switch {
	case s.Key == "":
		return "an event's name comes from the rule EventName(), and a span's from SpanName() (in YAML, read: events or read: name)"
	case s.Key == "route" || s.Key == "status" || s.Key == "duration":
		return give("a request's "+s.Key, "Entry()", "read: request", "")
	case s.Kind == syntax.Plain && (s.Value == "ok" || s.Value == "error"):
		return give("the result of a span of that name", fmt.Sprintf("Result(%q)", s.Key), "read: result", "result")
	}
	return give("an attribute of that name", fmt.Sprintf("Attr(%q)", s.Key), "attribute: "+syntax.Quote(s.Key), syntax.Quote(s.Key))
}

// checkStream refuses a term that needs START or END where there are none.
func (p *Program) checkStream(m *syntax.Monitor, t *syntax.Term) (err error) {
	if !p.config.Stream {
		return nil
	}
	if s := t.Condition[0]; s.Kind == syntax.Start {
		return m.Errorf(s.Pos, "a stream has no START, so the term needs a condition of other symbols, as in P(b | a)")
	}
	t.Outcome.Walk(func(part *syntax.Pattern) {
		for _, s := range part.Symbols {
			if s.Kind == syntax.End && part.Kind == syntax.OneOf && err == nil {
				err = m.Errorf(s.Pos, "a stream has no END")
			}
		}
	})
	return err
}
