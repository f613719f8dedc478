package otelmon

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// Fairness names the attributes of a decision about people. The monitors made
// from it cover all groups at once, those that appear later too, and Worst in
// their [markov.Result] names the pair that is furthest apart. They add the
// [Attr] rules that they need, unless a rule already gives the key.
//
// The decision must directly follow the group, as it does when one span or one
// call of [Emit] has both.
type Fairness struct {
	// Group and Decision are attribute keys, by default "group" and "decision".
	Group, Decision string
	// Favourable is the decision that people want, by default "grant".
	Favourable string
}

func (f Fairness) withDefaults() Fairness {
	return Fairness{cmp.Or(f.Group, "group"), cmp.Or(f.Decision, "decision"), cmp.Or(f.Favourable, "grant")}
}

// cases is f for labelled cases. They have keys of their own, so that a case
// does not count as a second decision in the other monitors.
func (f Fairness) cases() Fairness {
	f = f.withDefaults()
	f.Group, f.Decision = "case."+f.Group, "case."+f.Decision
	return f
}

// Label is the truth about a case, which is learned after the decision.
type Label string

// The labels.
const (
	Deserving   Label = "deserving"   // the favourable decision was the right one
	Undeserving Label = "undeserving" // it was the wrong one
	Unknown     Label = "unknown"     // nobody will ever know
)

const labelKey = "case.label"

// RecordCase counts a decision with its truth, for [EqualOpportunity] and
// [EqualizedOdds]. Call it once for each case. Any other label than the three is
// Unknown.
func (o *Observer) RecordCase(f Fairness, group, decision string, label Label) {
	f = f.cases()
	if denied := o.denials[f]; denied != nil && decision != f.Favourable {
		denied.Store(true)
	}
	if label != Deserving && label != Undeserving {
		o.source.RecordUnknown([]attribute.KeyValue{attribute.String(f.Group, group)})
		return
	}
	o.Record(attribute.String(labelKey, string(label)), attribute.String(f.Group, group), attribute.String(f.Decision, decision))
}

// rate is the term for the favourable decision in a group, after a label if there is one.
func (f Fairness) rate(label Label) string {
	condition := markov.Quote(f.Group) + "=$g"
	if label != "" {
		condition = Symbol(labelKey, string(label)) + " " + condition
	}
	return fmt.Sprintf("P(%s | %s)", Symbol(f.Decision, f.Favourable), condition)
}

func (f Fairness) gap(label Label) string { return fmt.Sprintf("max(%s) - min(%[1]s)", f.rate(label)) }

// DemographicParity holds if the groups' rates of the favourable decision differ
// by at most tolerance.
func DemographicParity(name string, f Fairness, tolerance float64, opts ...MonitorOption) Option {
	f = f.withDefaults()
	return ready(name, f.gap("")+" <= "+number(tolerance), opts, attrRules(f.Group, f.Decision)...)
}

// DisparateImpact holds if the lowest rate of the favourable decision is at
// least this share of the highest. The four-fifths rule has 0.8.
func DisparateImpact(name string, f Fairness, share float64, opts ...MonitorOption) Option {
	f = f.withDefaults()
	expr := fmt.Sprintf("min(%s) / max(%[1]s) >= %s", f.rate(""), number(share))
	return ready(name, expr, opts, attrRules(f.Group, f.Decision)...)
}

// EqualOpportunity holds if the rates of the favourable decision among those who
// deserved it differ by at most tolerance. Its cases come from
// [Observer.RecordCase].
//
// A denied applicant never repays a loan, so often only the favoured get a label,
// and every group's rate would be 1. Record the others as [Unknown]: the interval
// then covers every label that they could have had. While every recorded case is
// a favoured one, the monitor stays undecided and says why.
func EqualOpportunity(name string, f Fairness, tolerance float64, opts ...MonitorOption) Option {
	f = f.cases()
	return f.labelled(name, f.gap(Deserving)+" <= "+number(tolerance), opts)
}

// EqualizedOdds is [EqualOpportunity] both for those who deserved the favourable
// decision and for those who did not.
func EqualizedOdds(name string, f Fairness, tolerance float64, opts ...MonitorOption) Option {
	f = f.cases()
	return f.labelled(name, fmt.Sprintf("max(%s, %s) <= %s", f.gap(Deserving), f.gap(Undeserving), number(tolerance)), opts)
}

func (f Fairness) labelled(name, expr string, opts []MonitorOption) Option {
	return func(c *config) {
		if c.denials[f] == nil {
			c.denials[f] = new(atomic.Bool)
		}
		denied := c.denials[f]
		ready(name, expr, append(slices.Clip(opts), func(m *monitorConfig) {
			m.Premise = func(r *markov.Result) string {
				// Restored cases show their denials as failures.
				if denied.Load() || len(r.Terms) == 0 || slices.ContainsFunc(r.Terms, func(t markov.TermResult) bool { return t.Failures > 0 }) {
					return ""
				}
				return "every recorded case is a favoured one, which makes all groups look alike: " +
					"record the denied cases too, as unknown if they get no label"
			}
		}), attrRules(labelKey, f.Group, f.Decision)...)(c)
	}
}

func attrRules(keys ...string) (list []rules.Rule) {
	for _, key := range keys {
		list = append(list, rules.Rule{Source: rules.Attr, Attribute: key})
	}
	return list
}
