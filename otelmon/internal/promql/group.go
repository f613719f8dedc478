package promql

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// countLabel tells the series of settledMetric apart.
const countLabel = "count"

// The labels that rules add to the replicas' own.
const (
	idLabel    = "otelmon_rules" // which group wrote a series
	groupLabel = "otelmon_group" // the value of $g
	leafLabel  = "otelmon_term"  // the number of a leaf
	sideLabel  = "otelmon_side"  // lower or upper
	stepLabel  = "otelmon_step"  // one of several values that are tried at once
)

// group is a Prometheus rule group.
type group struct {
	Name     string
	Interval string
	Rules    []rule

	id string
}

type rule struct {
	Record      string            `yaml:",omitempty"`
	Alert       string            `yaml:",omitempty"`
	Expr        string            `yaml:"expr"`
	For         string            `yaml:",omitempty"`
	KeepFiring  string            `yaml:"keep_firing_for,omitempty"`
	Labels      map[string]string `yaml:",omitempty"`
	Annotations map[string]string `yaml:",omitempty"`
}

// record adds a rule for an intermediate value, and returns its selector.
func (g *group) record(name, format string, args ...any) string {
	name = "otelmon_work:" + name
	g.Rules = append(g.Rules, rule{Record: name, Expr: fmt.Sprintf(format, args...), Labels: map[string]string{idLabel: g.id}})
	return selector(name, is(idLabel, g.id))
}

func selector(metric string, matchers ...string) string {
	return metric + "{" + strings.Join(matchers, ",") + "}"
}

// where narrows a selector that has a matcher.
func where(selector string, matchers ...string) string {
	return strings.Join(append([]string{strings.TrimSuffix(selector, "}")}, matchers...), ",") + "}"
}

// quote returns a PromQL string, whose escapes are Go's.
func quote(text string) string { return strconv.QuoteToASCII(text) }

// is matches a label's value, or any of several plain words.
func is(label string, values ...string) string {
	if len(values) > 1 {
		return label + "=~" + quote(strings.Join(values, "|"))
	}
	return label + "=" + quote(values[0])
}

// pick sums the series of a selector that have some values of a label.
func pick(selector, label string, values ...string) string {
	return fmt.Sprintf("sum without (%s) (%s)", label, where(selector, is(label, values...)))
}

// tag sets a label to a value, which must not be a user's: $ is special in it.
func tag(expr, label, value string) string {
	return fmt.Sprintf(`label_replace(%s, "%s", "%s", "", "")`, expr, label, value)
}

func union(exprs ...string) string { return strings.Join(exprs, "\nor ") }

// sided joins what serves the lower end of an interval and what serves the upper.
func sided(lower, upper string) string {
	return union(tag(lower, sideLabel, "lower"), tag(upper, sideLabel, "upper"))
}

// each applies op to every step of x, and y, which has no steps.
func each(x, op, y string) string {
	return fmt.Sprintf("(%s %s ignoring (%s) group_left () %s)", x, op, stepLabel, y)
}

func number(x float64) string {
	text := strconv.FormatFloat(x, 'g', -1, 64)
	if strings.HasPrefix(text, "-") {
		return "(" + text + ")"
	}
	return text
}

// duration writes d, a whole number of milliseconds, in its largest whole unit.
func duration(d time.Duration) string {
	switch {
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d%time.Second == 0:
		return fmt.Sprintf("%ds", d/time.Second)
	}
	return fmt.Sprintf("%dms", d.Milliseconds())
}
