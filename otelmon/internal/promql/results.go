package promql

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// patience is how long a result may lack data before an alert.
	patience = "5m"
	// keepFiring bridges the gaps in a verdict that comes and goes.
	keepFiring = "15m"
)

// withhold records why results are withheld.
func (m *monitor) withhold(gains string) string {
	sequences := m.reason("keyed", func(l *leaf) string { return where(where(gains, l.matchers()...), `sequence!~"request|stream"`) })
	if m.sticky {
		sequences = m.reason("mixed", func(l *leaf) string {
			return fmt.Sprintf("count without (sequence) (%s) > 1", where(gains, l.matchers()...))
		})
	}
	// What a replica counted while a premise failed stays in the window.
	premise := m.reason("premise", func(l *leaf) string {
		return fmt.Sprintf("%s\n  and ignoring (term, %s, sequence, run, life, %s, cause) %s",
			m.inWindow("last", where(m.live(settledMetric, l), is(countLabel, "success"))), countLabel, m.groupLabels, m.inWindow("max", selector(withheldMetric, m.selector...)))
	})
	return m.result("withheld", union(m.reason("incomplete", m.incomplete), sequences, premise))
}

// incomplete returns the replicas that have a leaf's trials and do not export
// them for the rules. They would otherwise drop out unseen.
func (m *monitor) incomplete(l *leaf) string {
	expr := fmt.Sprintf("%s\n  unless %s", m.onceEach(m.live(trialsMetric, l)), m.onceEach(m.live(settledMetric, l)))
	if l.grouped() {
		expr += "\n  or " + m.lackingGroups(l)
	}
	return expr
}

// onceEach returns a 1 for each replica and term of some series.
func (m *monitor) onceEach(series string) string {
	return fmt.Sprintf("group without (monitor, exported_monitor, %s, outcome, %s, sequence, run, life) (%s)", m.groupLabels, countLabel, series)
}

// reason returns a 1 for each result in which some leaf has offending series.
func (m *monitor) reason(name string, offenders func(*leaf) string) string {
	var all []string
	for _, l := range m.leaves {
		all = append(all, offenders(l))
	}
	return tag(fmt.Sprintf("group by (%s) (%s)", m.keeping(), strings.Join(all, "\n  or ")), "reason", name)
}

// complete returns a 1 for each result that has counts of every leaf.
func (m *monitor) complete(c counts) string {
	result, within := m.keeping(), groupLabel
	if m.tree.GroupKey != "" {
		result, within = m.keeping(groupLabel), ""
	}
	if len(m.leaves) == 1 {
		return fmt.Sprintf("group by (%s, %s) (%s)", result, idLabel, c)
	}
	return m.record("present", "group by (%[1]s) (count by (%[1]s) (group without (%[2]s) (%[3]s)) == %[4]d)", result, within, c.of("success"), len(m.leaves))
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

// publish records the results, and alerts on the verdict. As in a replica's own
// metrics, a value that is infinite or does not exist has no sample.
func (m *monitor) publish(s span) {
	for _, r := range [][2]string{{"estimate", s.estimate}, {"lower", s.lower}, {"upper", s.upper}} {
		if m.goal == "" { // else they are of a share, and not of the quantile
			m.result(r[0], r[1]+" > -Inf < +Inf")
		}
	}
	op := m.tree.Op
	if op == "" {
		return
	}
	near, far := s.lower, s.upper
	if strings.HasPrefix(op, "<") {
		near, far = far, near
	}
	holds := fmt.Sprintf("%s %s bool %s", near, op, number(m.threshold))
	if m.tree.GroupKey != "" {
		holds += fmt.Sprintf("\n  unless on (%s) (%s)\n  or %s", groupLabel, m.pools(string(m.counts), (*leaf).grouped), m.constant("0"))
	}
	opposite := map[string]string{">=": "<", ">": "<=", "<=": ">", "<": ">="}[op]
	if m.goal == "" {
		m.result("threshold", m.constant(number(m.threshold)))
	}
	verdict := m.result("verdict", fmt.Sprintf("(%s)\n- (%s %s bool %s)", holds, far, opposite, number(m.threshold)))
	// An objective wakes people by its burn rate, through the shipped alerts.
	severity := "critical"
	if m.Objective {
		severity = "warning"
	}
	m.alert(rule{Alert: "Violated", Expr: verdict + " == -1", KeepFiring: keepFiring}, severity, "is violated", m.violation())
}

// warn adds the alerts about missing results.
func (m *monitor) warn(withheld string) {
	// A new replica's series may arrive one by one.
	m.alert(rule{Alert: "Withheld", Expr: withheld, For: duration(2 * m.interval())}, "warning", "has no result",
		`{{ if eq $labels.reason "keyed" }}Replicas have keyed sequences, which are cut to pieces where a key reaches several. `+
			"Use otelmon's Collector connector, or print the rules with --sticky if routing is sticky."+
			`{{ else if eq $labels.reason "mixed" }}Monitors count a term over different sequences. Choose one with --selector monitor=NAME.`+
			`{{ else if eq $labels.reason "premise" }}A replica in the window did not see its traffic fairly. `+withheldMetric+" has the cause and the remedy."+
			"{{ else }}A replica exports "+trialsMetric+" without "+settledMetric+", or only some of the groups of a term.{{ end }}")
	m.alert(rule{Alert: "NoData", Expr: m.named(m.noData(withheld)), For: patience}, "warning", "has no data",
		"No replica exports one of its terms. Check the selector, and that replicas declare each term.")
}

// noData returns a 1 for each result with a leaf that nobody exports, or a single
// 1 if no leaf has any series. A window without trials is no fault: traffic may
// stop at night.
func (m *monitor) noData(withheld string) string {
	exported := m.eachLeaf(func(l *leaf) string {
		return fmt.Sprintf("group by (%s) (%s)", m.keeping(), m.live(settledMetric, l))
	})
	return fmt.Sprintf("group by (%[1]s) (%[2]s) unless count by (%[1]s) (%[3]s) == %[4]d\nor absent(count(%[2]s or %[5]s))", m.keeping(), m.counts, exported, len(m.leaves), withheld)
}

// named gives series the monitor's name.
func (m *monitor) named(expr string) string {
	return fmt.Sprintf(`label_replace(%s, "monitor", %s, "", "")`, expr, quote(strings.ReplaceAll(m.Spec.Name, "$", "$$")))
}

// alert adds an alert. Its labels and annotations are templates, so the monitor's
// name reaches them only as the value of a label of its series.
func (m *monitor) alert(r rule, severity, summary, description string) {
	r.Alert = "OtelmonFleet" + r.Alert
	r.Labels = map[string]string{"severity": severity, idLabel: m.id}
	r.Annotations = map[string]string{"summary": m.subject() + " " + summary, "description": description, "measures": literal(m.description.Measures)}
	m.Rules = append(m.Rules, r)
}
