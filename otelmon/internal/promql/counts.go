package promql

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// The metrics of package series, as Prometheus names them.
const (
	trialsMetric  = "otelmon_trials_total"
	sumsMetric    = "otelmon_trial_sums_total"
	doubtedMetric = "otelmon_doubted_total"
	pendingMetric = "otelmon_pending"
	startedMetric = "otelmon_started"
	groupsMetric  = "otelmon_groups"
)

// kinds are the values of countLabel that a run has for each term.
var kinds = []string{"success", "failure", "lost", "ss", "sn", "nn", "doubted", "pending"}

// counts are selectors of a window's counts.
type counts struct {
	// runs has the last counters of each run in the window, by countLabel.
	runs string
	// sums has each leaf's counts in the window, by countLabel. Besides kinds
	// there is "early", the trials that were open when the window began.
	sums string
}

func (c counts) of(kind string) string { return pick(c.sums, countLabel, kind) }

// count records the trials that each leaf had in the window.
//
// It does not use increase, which extrapolates by a factor that differs between
// a term's series, misses what came before a first sample, and sees no restart
// in a counter that has passed its old value. Instead each run of a process gets
// series of its own, which never reset, and whose ends are subtracted.
func (m *monitor) count() counts {
	window := duration(m.Window)
	now := m.record("counters", "last_over_time((\n%s\n)%s)", m.counters(), m.recently())
	before := m.record("counters_before", "last_over_time((\n%s\n)%s offset %s)", m.counters(), m.recently(), window)
	started := m.record("started", "last_over_time(max by (%[1]s) (count_values without () (%[2]s, %[3]s) * ignoring (%[1]s) group_left () %[3]s)%[4]s)",
		runLabel, quote(runLabel), m.started(), m.recently())
	runs := m.record("runs", "last_over_time(%s[%s])", now, window)

	// A series that was not there when the window began counts from zero if its
	// run is younger than that or was there without it, and else from its first
	// sample.
	isPending, isCounter := is(countLabel, "pending"), countLabel+`!="pending"`
	// A run whose target gets other labels has counted some trials under the old ones.
	seen := m.record("seen", "0 * max without (term, %s) (%s) + time()", countLabel, where(now, isPending))
	relabelled := fmt.Sprintf("(min_over_time(%[1]s[%[2]s]) > on (%[3]s) group_left () min by (%[3]s) (min_over_time(%[1]s[%[2]s])))", seen, window, runLabel)
	base := m.record("base", "%s", union(
		fmt.Sprintf("(%s and %s)", before, runs),
		fmt.Sprintf("(0 * %s and on (%s) last_over_time(%s[%s]) >= time() - %s unless ignoring (term, %s) %s)",
			runs, runLabel, started, window, number(m.Window.Seconds()), countLabel, relabelled),
		fmt.Sprintf("(0 * %s and ignoring (term) %s)", where(runs, isCounter), before),
		fmt.Sprintf("min_over_time(%s[%s])", where(now, isCounter), window),
		fmt.Sprintf("max_over_time(%s[%s])", where(now, isPending), window),
	))
	gains := m.record("gains", "%s", union(
		fmt.Sprintf("clamp_min(%s - %s, 0)", where(runs, isCounter), base),
		where(runs, isPending),
		tag(where(base, isPending), countLabel, "early"),
	))
	sums := m.eachLeaf(func(l *leaf) string {
		if l.grouped() {
			return m.byGroup(l, gains)
		}
		return fmt.Sprintf("sum by (%s) (%s)", m.keeping(countLabel), where(gains, l.matchers()...))
	})
	return counts{runs, m.record("counts", "%s", sums)}
}

// recently is a subquery over the last three intervals, in steps short enough to
// catch the last scrape of a run that ended between two evaluations.
func (m *monitor) recently() string {
	return fmt.Sprintf("[%s:%s]", duration(3*m.interval()), duration(min(m.interval()/5, 5*time.Second)))
}

// counters returns the present counters of each run, once for each term however
// many monitors have it.
func (m *monitor) counters() string {
	named := func(metric, label string) string {
		return fmt.Sprintf(`label_replace(%s, "%s", "$1", "%s", "(.*)")`, m.exported(metric), countLabel, label)
	}
	all := strings.Join([]string{
		named(trialsMetric, "outcome"), named(sumsMetric, "sum"),
		tag(m.exported(doubtedMetric), countLabel, "doubted"), tag(m.exported(pendingMetric), countLabel, "pending"),
	}, "\n    or ")
	// Pushed series linger after a restart, and must not be taken for the new run's.
	current := fmt.Sprintf("abs(timestamp(%s)\n      - %s group_left () max without (sequence) (timestamp(%s))) < 1",
		m.exported(pendingMetric), m.ofMonitor(), selector(startedMetric, m.selector...))
	run := fmt.Sprintf("count without () (%s)\n    * %s group_left (%s, sequence) count_values without () (%s, %s)",
		current, m.ofMonitor(), runLabel, quote(runLabel), m.started())
	return fmt.Sprintf("max without (outcome, sum, monitor, exported_monitor, %s) (\n  (%s)\n  * ignoring (outcome, sum, %s, %s, sequence) group_left (%[4]s, sequence)\n  (%s))",
		m.groupLabels, all, countLabel, runLabel, run)
}

// ofMonitor matches a term's series with its monitor's otelmon_started.
func (f *fleet) ofMonitor() string {
	return fmt.Sprintf("ignoring (term, outcome, %s, sequence, %s)", f.groupLabels, runLabel)
}

// started returns the latest start of each replica's monitors.
func (m *monitor) started() string {
	return fmt.Sprintf("topk without (sequence) (1, %s)", selector(startedMetric, m.selector...))
}

// exported selects the replicas' series of a metric for all of the monitor's terms.
func (m *monitor) exported(metric string) string {
	var texts []string
	for _, l := range m.leaves {
		texts = append(texts, l.pattern())
	}
	slices.Sort(texts)
	terms := "term=~" + quote(strings.Join(slices.Compact(texts), "|"))
	return where(selector(metric, terms), m.selector...)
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
