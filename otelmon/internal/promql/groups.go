package promql

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/markov"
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

// keys returns the key of each of the term's variables.
func (t *term) keys() []string { return syntax.Keys(t.GroupKey()) }

// pattern is a regular expression for the term's text, and a replacement that makes the
// name of its group, as replicas have it.
func (t *term) pattern() (pattern, group string) {
	if !t.grouped() {
		return regexp.QuoteMeta(t.exported()), ""
	}
	hole := "g"
	for strings.Contains(t.String(), "="+hole) {
		hole += "g"
	}
	const quoted, bare = `(?:[^"\\]|\\.)*`, `[^ "]+`
	value, group := `(?:"(`+quoted+`)"|(`+bare+`))`, "$1$2"
	if keys := t.keys(); len(keys) > 1 {
		var symbols []string
		for i, key := range keys {
			symbols = append(symbols, fmt.Sprintf("%s${%d}", strings.ReplaceAll(keyPrefix(key), "$", "$$"), i+1))
		}
		value, group = `("`+quoted+`"|`+bare+`)`, strings.Join(symbols, " ")
	}
	return strings.ReplaceAll(regexp.QuoteMeta(t.ForGroup(hole).String()+t.goal), "="+hole, "="+value), group
}

// keyPrefix returns how the symbols of a key begin.
func keyPrefix(key string) string { return strings.TrimSuffix(syntax.QuoteSymbol(key+"=x"), "x") }

// byGroup returns the counts of each of a leaf's groups, from the gains of each run.
//
// Overdue and shed requests and doubts may count against every group, but a run
// has no series for a group that it has not seen. For that it gets the least that
// any of its own groups has.
func (m *monitor) byGroup(l *leaf, gains string) string {
	own := where(gains, l.matchers()...)
	common := fmt.Sprintf("(min without (term) (%s)\n    or 0 * min without (term) (%s))", where(own, is(countLabel, "overdue", "lost", "doubted")), own)
	pattern, group := l.pattern()
	named := fmt.Sprintf(`label_replace(%s, "%s", %s, "term", %s)`, own, groupLabel, quote(group), quote(pattern))
	return fmt.Sprintf("sum by (%s) (%s\n  - ignoring (term, %[3]s) group_left () %[4]s)\n  + ignoring (%[3]s) group_left () sum by (%[5]s) %[4]s",
		m.keeping(countLabel, groupLabel), named, groupLabel, common, m.keeping(countLabel))
}

// pools returns the series of some leaves whose group stands for many.
func (m *monitor) pools(series string, of func(*leaf) bool) string {
	var all []string
	for _, l := range m.leaves {
		if !of(l) {
			continue
		}
		names := regexp.QuoteMeta(markov.Overflow)
		if len(l.keys()) > 1 {
			names = `(.* )?(.*="` + names + `"|route=unknown)( .*)?`
		} else if l.GroupKey() == "route" {
			names += "|unknown"
		}
		all = append(all, where(series, is(leafLabel, l.number), groupLabel+"=~"+quote(names)))
	}
	return union(all...)
}

// lackingGroups returns the replicas that export only some groups of a leaf: they
// name them and have no $g, or they are at their limit on series.
func (m *monitor) lackingGroups(l *leaf) string {
	exported := fmt.Sprintf("count without (term) (%s)", m.onceEach(m.live(settledMetric, l)))
	declared := where(selector(groupsMetric, l.onReplicas(is("term", l.String()))...), m.selector...)
	seen := fmt.Sprintf("max without (term, monitor, exported_monitor, %s) (%s)", m.groupLabels, declared)
	return fmt.Sprintf("(%[1]s\n    or %[2]s > 0)\n    unless %[1]s\n    >= %[2]s", exported, seen)
}
