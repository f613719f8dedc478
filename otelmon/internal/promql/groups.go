package promql

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

func (t *term) grouped() bool { return t.GroupKey() != "" }

// ranges reports whether a leaf's groups are inside min or max.
func (m *monitor) ranges(l *leaf) bool { return l.grouped() && m.tree.GroupKey == "" }

// checkGroups allows $g in two forms: bare in every term, or in one term that is
// an argument of min or max.
func (m *monitor) checkGroups() (err error) {
	bare := m.tree.GroupKey != ""
	quantity, _ := m.tree.Quantity()
	syntax.Walk(quantity, func(e syntax.Expr) {
		switch e := e.(type) {
		case *syntax.Term:
			if bare && e.GroupKey() == "" {
				err = fmt.Errorf("rules that give a result for each group need $g in every term, and %v has none; name the groups instead", e)
			}
		case *syntax.Call:
			for i, key := range e.GroupKeys {
				if key != "" && bare {
					err = errors.New("rules cannot have $g both inside and outside min or max; name the groups instead")
				} else if key != "" && m.linear(e.Args[i]) == nil {
					err = fmt.Errorf("rules can range over the groups of one term, not of %v; name the groups instead", e.Args[i])
				}
			}
		}
	})
	return err
}

// pattern is a regular expression for the term's text. It captures a quoted value
// of $g as $1, and a bare one as $2.
func (t *term) pattern() string {
	if !t.grouped() {
		return regexp.QuoteMeta(t.String())
	}
	hole := "g"
	for strings.Contains(t.String(), "="+hole) {
		hole += "g"
	}
	before, after, _ := strings.Cut(t.ForGroup(hole).String(), "="+hole)
	return regexp.QuoteMeta(before) + `=(?:"((?:[^"\\]|\\.)*)"|([^ "]+))` + regexp.QuoteMeta(after)
}

// byGroup returns the counts of each of a leaf's groups, from the gains of each run.
//
// Requests in flight, shed ones and doubts count against every group, but a run
// has no series for a group that it has not seen. For that it gets the least that
// any of its own groups has.
func (m *monitor) byGroup(l *leaf, gains string) string {
	own := where(gains, l.matchers()...)
	common := m.record("common"+l.number, "min without (term) (%s) or 0 * min without (term) (%s)", where(own, countLabel+`=~"pending|lost|doubted"`), own)
	named := fmt.Sprintf(`label_replace(%s, "%s", "$1$2", "term", %s)`, own, groupLabel, quote(l.pattern()))
	return fmt.Sprintf("sum by (%s) (%s\n  - ignoring (term, %[3]s) group_left () %[4]s)\n  + ignoring (%[3]s) group_left () sum by (%[5]s) (%[4]s)",
		m.keeping(countLabel, groupLabel), named, groupLabel, common, m.keeping(countLabel))
}

// lackingGroups returns the replicas that export only some groups of a leaf: they
// name them and have no $g, or they are at their limit on series.
func (m *monitor) lackingGroups(l *leaf) string {
	copies := "monitor, exported_monitor, " + m.groupLabels
	exported := fmt.Sprintf("count without (term) (group without (%s) (%s))", copies, m.live(pendingMetric, l))
	declared := where(selector(groupsMetric, l.onReplicas(is("term", l.String()))...), m.selector...)
	seen := fmt.Sprintf("max without (term, %s) (%s)", copies, declared)
	return fmt.Sprintf("(%[1]s or %[2]s > 0)\n    unless %[1]s >= %[2]s", exported, seen)
}
