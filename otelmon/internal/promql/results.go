package promql

import (
	"fmt"
	"slices"
	"strings"
)

// patience is how long a result may lack data before an alert.
const patience = "5m"

// admit records why results are withheld, and returns a 1 for each of the others
// that has counts of every leaf.
func (m *monitor) admit(c counts) string {
	reasons := []string{m.reason("incomplete", func(l *leaf) string { return m.incomplete(c, l) })}
	if !m.sticky {
		reasons = append(reasons, m.reason("keyed", func(l *leaf) string {
			return where(where(c.runs, l.matchers()...), `sequence!~"request|stream"`)
		}))
	}
	withheld := m.result("withheld", union(reasons...))
	result := m.keeping()
	if m.tree.GroupKey != "" {
		result = m.keeping(groupLabel)
	}
	return m.record("present", "group by (%[1]s) (count by (%[1]s) (group without (%[2]s) (%[3]s)) == %[4]d) unless on (%[5]s) %[6]s",
		result, m.within(), where(c.sums, is(countLabel, "success")), len(m.leaves), m.keeping(), withheld)
}

// within is the label that tells apart the series of one leaf in one result, if any.
func (m *monitor) within() string {
	if m.tree.GroupKey != "" {
		return ""
	}
	return groupLabel
}

// incomplete returns the replicas that lack some of a leaf's series. They would
// otherwise drop out, or look more certain than they are.
func (m *monitor) incomplete(c counts, l *leaf) string {
	expr := fmt.Sprintf("count without (%s) (%s) < %d\n  or %s unless %s (%s and %[5]s %[7]s)",
		countLabel, where(c.runs, l.matchers()...), len(kinds),
		m.live(trialsMetric, l), m.ofMonitor(), m.live(pendingMetric, l), selector(startedMetric, m.selector...))
	if l.grouped() {
		expr += "\n  or " + m.lackingGroups(l)
	}
	return expr
}

// reason returns a 1 for each result in which some leaf has offending series.
func (m *monitor) reason(name string, offenders func(*leaf) string) string {
	return tag(fmt.Sprintf("group by (%s) (%s)", m.keeping(), m.eachLeaf(offenders)), "reason", name)
}

// live selects what replicas export for a leaf now.
func (m *monitor) live(metric string, l *leaf) string {
	return selector(metric, slices.Concat(l.matchers(), m.selector)...)
}

// result adds a rule for users to read, and returns its selector.
func (m *monitor) result(name, expr string) string {
	name = "otelmon_fleet:" + name
	m.Rules = append(m.Rules, rule{Record: name, Expr: expr, Labels: map[string]string{idLabel: m.id, "monitor": m.Spec.Name}})
	return selector(name, is(idLabel, m.id))
}

// publish records the results and adds the alerts. As in a replica's own metrics,
// a value that is infinite or does not exist has no sample.
func (m *monitor) publish(c counts, s span) {
	for _, r := range [][2]string{{"estimate", s.estimate}, {"lower", s.lower}, {"upper", s.upper}} {
		m.result(r[0], fmt.Sprintf("%s > -Inf < +Inf and %s", r[1], m.present))
	}
	if op := m.tree.Op; op != "" {
		near, far := s.lower, s.upper
		if strings.HasPrefix(op, "<") {
			near, far = far, near
		}
		opposite := map[string]string{">=": "<", ">": "<=", "<=": ">", "<": ">="}[op]
		m.result("threshold", m.constant(number(m.threshold)))
		verdict := m.result("verdict", fmt.Sprintf("(%s %s bool %s)\n- (%s %s bool %[3]s) and %[6]s", near, op, number(m.threshold), far, opposite, m.present))
		m.alert("Violated", verdict+" == -1", "", "critical", "is violated",
			"The whole interval for the last "+duration(m.Window)+" is on the wrong side of the threshold. See otelmon_fleet:lower and otelmon_fleet:upper.")
	}
	// A new replica's series may arrive one by one.
	m.alert("Withheld", selector("otelmon_fleet:withheld", is(idLabel, m.id)), duration(2*m.interval()), "warning", "has no result",
		`{{ if eq $labels.reason "keyed" }}Replicas have keyed sequences, which are cut to pieces where a key reaches several. `+
			"Use otelmon's Collector connector, or print the rules with --sticky if routing is sticky."+
			"{{ else }}A replica exports "+trialsMetric+" without all of "+
			strings.Join([]string{sumsMetric, doubtedMetric, pendingMetric}, ", ")+" and "+startedMetric+", or only some of the groups of a term.{{ end }}")
	m.alert("NoData", m.result("no_data", m.noData(c)), patience, "warning", "has no data",
		"No replica exports one of its terms, or the term had no trial in the last "+duration(m.Window)+". Check the selector, and that replicas declare each term.")
}

// noData returns a 1 for each result with a leaf that nobody exports or that has
// no trials, or a single 1 if no leaf has any series.
func (m *monitor) noData(c counts) string {
	fed := m.eachLeaf(func(l *leaf) string {
		settled := where(c.sums, is(leafLabel, l.number), countLabel+`=~"success|failure"`)
		return fmt.Sprintf("sum by (%[1]s) (%[2]s) > 0 and on (%[1]s) %[3]s", m.keeping(), settled, m.live(trialsMetric, l))
	})
	return fmt.Sprintf("group by (%[1]s) (%[2]s) unless count by (%[1]s) (%[3]s) == %[4]d\nor absent(count(%[2]s))", m.keeping(), c.sums, fed, len(m.leaves))
}

// alert adds an alert. Annotations are templates, so the monitor's name reaches
// them only as the value of a label.
func (m *monitor) alert(name, expr, wait, severity, summary, description string) {
	m.Rules = append(m.Rules, rule{
		Alert: "OtelmonFleet" + name, Expr: expr, For: wait,
		Labels:      map[string]string{"severity": severity, idLabel: m.id},
		Annotations: map[string]string{"summary": "{{ $labels.monitor }} " + summary, "description": description},
	})
}
