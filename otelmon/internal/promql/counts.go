package promql

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// The metrics of package series, as Prometheus names them.
const (
	settledMetric  = "otelmon_settled"
	bornMetric     = "otelmon_born"
	withheldMetric = "otelmon_withheld"
	trialsMetric   = "otelmon_trials_total"
	groupsMetric   = "otelmon_groups"
)

// lookback is how long Prometheus shows a sample.
const lookback = 5 * time.Minute

// counts is a selector of each leaf's counts in the window, by countLabel. Besides
// those of settledMetric there is "early", what was overdue when the window began.
type counts string

// of returns the sum of some kinds of count.
func (c counts) of(kinds ...string) string { return pick(string(c), countLabel, kinds...) }

// gains records what each series of settledMetric has gained in the window.
//
// It does not use increase, which extrapolates by a factor that differs between
// a term's series, misses what came before a first sample, and sees no restart
// in a counter that has passed its old value. These series never reset, since
// a restart changes their labels, so their ends are subtracted.
func (m *monitor) gains() string {
	recorded := m.record("base", "%s", m.base())
	base := func(matcher string) string {
		return fmt.Sprintf("sum without (%s) (%s)", idLabel, where(recorded, matcher))
	}
	parts := []string{
		fmt.Sprintf("%s\n    - %s", m.inWindow("last", m.exported(m.kinds()...)), base(countLabel+`!="overdue"`)),
		m.inWindow("last", m.exported("overdue")),
		tag(base(is(countLabel, "overdue")), countLabel, "early"),
	}
	// Replicas leave out the other counts for as long as they are zero.
	for _, kind := range append(m.kinds()[2:], "early") {
		parts = append(parts, tag("0 * "+base(is(countLabel, "success")), countLabel, kind))
	}
	// Monitors of one observer may share a term, which counts once.
	return m.record("gains", "max without (monitor, exported_monitor) (sum without (life) (\n  %s))", strings.Join(parts, "\n  or "))
}

// base returns the value of each series at the window's start. One without a
// sample there counts from zero if it came into being later, and else from its
// first sample, as does one whose target has had other labels.
func (m *monitor) base() string {
	step := m.step()
	all, born := m.exported(m.kinds()...), m.inWindow("last", selector(bornMetric, m.selector...))
	// A subquery's steps lie on the Unix clock, so the start moves a step at a time.
	before := fmt.Sprintf("last_over_time(last_over_time(%s[%s])[%[3]s:%[3]s] offset %[4]s)", all, duration(lookback+step), duration(step), duration(m.Window-step))
	start := fmt.Sprintf("time() - %[1]s - (time() - %[1]s) %% %[2]s", number((m.Window - step).Seconds()), number(step.Seconds()))
	young := fmt.Sprintf("%[1]s >= %[2]s\n      unless on (run) count by (run) (group without (life) (%[1]s)) > 1", born, start)
	// Whether lost and doubted trials came before the first sample is not known.
	growing := slices.DeleteFunc(m.kinds(), func(kind string) bool { return slices.Contains([]string{"lost", "doubted", "overdue"}, kind) })
	first := fmt.Sprintf("(%s\n    or %s)", m.inWindow("min", m.exported(growing...)), m.inWindow("max", m.exported("overdue")))
	return union(
		fmt.Sprintf("%s\n  + 0 * %s", before, m.inWindow("last", all)),
		fmt.Sprintf("%s\n  unless ignoring (%s) %s\n  unless on (run, life) (%s)", first, countLabel, before, young),
		"0 * "+m.inWindow("last", all))
}

// count records each leaf's counts over all replicas, unless they are withheld.
func (m *monitor) count(gains, withheld string) counts {
	sums := m.eachLeaf(func(l *leaf) string {
		if l.grouped() {
			return m.byGroup(l, gains)
		}
		return fmt.Sprintf("sum by (%s) (%s)", m.keeping(countLabel), where(gains, l.matchers()...))
	})
	return counts(m.record("counts", "(%s)\nunless on (%s) %s", sums, m.keeping(), withheld))
}

// kinds returns the values of countLabel that the rules read.
func (m *monitor) kinds() []string {
	kinds := []string{"success", "failure", "lost", "doubted", "overdue"}
	if m.compares() {
		kinds = append(kinds, "ss", "sn", "nn")
	}
	return kinds
}

// step is the time between two starts of the window.
func (m *monitor) step() time.Duration {
	step := m.Window / 60
	if step < time.Second {
		return step.Truncate(time.Millisecond)
	}
	return step.Truncate(time.Second)
}

// inWindow applies a function such as last_over_time to the window.
func (m *monitor) inWindow(function, selector string) string {
	return fmt.Sprintf("%s_over_time(%s[%s])", function, selector, duration(m.Window))
}

// exported selects some of the replicas' counts of all of the monitor's terms.
func (m *monitor) exported(kinds ...string) string {
	var texts []string
	for _, l := range m.leaves {
		pattern, _ := l.pattern()
		texts = append(texts, pattern)
	}
	slices.Sort(texts)
	terms := "term=~" + quote(strings.Join(slices.Compact(texts), "|"))
	if len(m.leaves) == 1 && !m.leaves[0].grouped() {
		terms = is("term", m.leaves[0].exported())
	}
	return where(selector(settledMetric, terms, is(countLabel, kinds...)), m.selector...)
}

// eachLeaf joins an expression for each leaf, told apart by leafLabel.
func (m *monitor) eachLeaf(expr func(*leaf) string) string {
	var all []string
	for _, l := range m.leaves {
		all = append(all, tag(expr(l), leafLabel, l.number))
	}
	return union(all...)
}

// keeping lists the labels that tell results apart, and more.
func (m *monitor) keeping(more ...string) string {
	return strings.Join(slices.Concat(m.by, more), ", ")
}
