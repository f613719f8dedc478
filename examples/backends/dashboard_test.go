package backends

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"
)

// board is what these tests read of the dashboard. They fill in its variables as
// Grafana does, which is not there to do it.
type board struct {
	Panels []struct {
		Title   string
		Targets []target
	}
	Templating struct{ List []variable }
}

type target struct{ Expr, LegendFormat string }

type variable struct{ Type, Name, Query, Regex, AllValue string }

// choice has the chosen values of each variable. One that it lacks is at All.
type choice map[string][]string

var (
	reference   = regexp.MustCompile(`\$\{(\w+):regex\}`)
	labelValues = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	legendLabel = regexp.MustCompile(`\{\{(\w+)\}\}`)
)

func (b *board) variable(name string) variable {
	return b.Templating.List[slices.IndexFunc(b.Templating.List, func(v variable) bool { return v.Name == name })]
}

func (b *board) fill(expr string, c choice) string {
	expr = strings.ReplaceAll(expr, "$__rate_interval", "1m")
	return reference.ReplaceAllStringFunc(expr, func(ref string) string {
		name := reference.FindStringSubmatch(ref)[1]
		if c[name] == nil {
			return b.variable(name).AllValue
		}
		var escaped []string
		for _, value := range c[name] {
			escaped = append(escaped, strings.ReplaceAll(regexp.QuoteMeta(value), "/", `\/`))
		}
		if len(escaped) == 1 {
			return escaped[0]
		}
		return "(" + strings.Join(escaped, "|") + ")"
	})
}

// option is what a variable offers for a label's value.
func (v variable) option(value string) string {
	return regexp.MustCompile(strings.Trim(v.Regex, "/")).FindStringSubmatch(value)[1]
}

// options runs a variable's query.
func (s *scene) options(t *testing.T, b *board, name string, c choice) (options []string) {
	v := b.variable(name)
	query := labelValues.FindStringSubmatch(v.Query)
	found, _, _, err := s.API.LabelValues(t.Context(), query[2], []string{b.fill(query[1], c)}, s.began, time.Now())
	if err != nil {
		t.Fatalf("%s: %v", v.Query, err)
	}
	for _, value := range found {
		options = append(options, v.option(string(value)))
	}
	return distinct(options)
}

func (s *scene) checkDashboard(t *testing.T) {
	text, err := os.ReadFile(dashboardFile)
	if err != nil {
		t.Fatal(err)
	}
	b := new(board)
	if err := json.Unmarshal(text, b); err != nil {
		t.Fatal(err)
	}
	loans := choice{"job": {"loans"}}
	for name, want := range map[string][]string{
		"job": {"loans", "troubled"}, "instance": {s.steady.Addr, s.changed.Addr},
		"monitor": {"grants", "parity"}, "group": {"A", "B"},
	} {
		if diff := cmp.Diff(distinct(want), s.options(t, b, name, loans)); diff != "" {
			t.Errorf("the options of %s (-want +got):\n%s", name, diff)
		}
	}
	s.checkPanels(t, b)
	s.checkOddNames(t, b)
}

// checkPanels wants data from every query: for the example in a healthy panel,
// and for the troubled service in one that shows only faults.
func (s *scene) checkPanels(t *testing.T, b *board) {
	queries := 0
	for _, panel := range b.Panels {
		views := []choice{{"job": {"loans"}, "monitor": {"parity"}}, {"job": {"loans"}, "monitor": {"grants"}}}
		replicas := 2
		switch {
		case strings.HasPrefix(panel.Title, "Warnings"), strings.HasPrefix(panel.Title, "Dropped"):
			views, replicas = []choice{{"job": {"troubled"}}}, 1
		case strings.Contains(panel.Title, "$instance"): // repeated for each
			replicas = 1
			for _, view := range views {
				view["instance"] = []string{s.steady.Addr}
			}
		}
		for _, q := range panel.Targets {
			queries++
			shown := false
			for _, view := range views {
				series := s.Query(b.fill(q.Expr, view))
				if len(series) == 0 {
					continue
				}
				shown = len(s.QueryLast(b.fill(q.Expr, view), time.Minute)) > 0
				if len(values(series, "instance")) != replicas || len(legends(q, series)) != len(series) {
					t.Errorf("%s, %q: replicas or series are not shown apart: %v", panel.Title, q.LegendFormat, series)
				}
			}
			if !shown {
				t.Errorf("%s has no data from %s", panel.Title, q.Expr)
			}
		}
	}
	if queries == 0 {
		t.Error("the dashboard has no queries")
	}
}

func legends(q target, series model.Vector) (names []string) {
	for _, sample := range series {
		names = append(names, legendLabel.ReplaceAllStringFunc(q.LegendFormat, func(ref string) string {
			return string(sample.Metric[model.LabelName(strings.Trim(ref, "{}"))])
		}))
	}
	return distinct(names)
}

// checkOddNames chooses each odd name for one panel, and all at once for every
// panel. The queries must then run, and find no other monitor or group.
func (s *scene) checkOddNames(t *testing.T, b *board) {
	for _, label := range []string{"monitor", "group"} {
		v, offered := b.variable(label), s.options(t, b, label, choice{"job": {"troubled"}})
		for _, names := range append(slices.Collect(slices.Chunk(oddNames, 1)), oddNames) {
			c := choice{"job": {"troubled"}}
			for _, name := range names {
				if c[label] = append(c[label], v.option(name)); !slices.Contains(offered, v.option(name)) {
					t.Errorf("%s does not offer %q", label, name)
				}
			}
			var series model.Vector
			for _, panel := range b.Panels {
				if len(names) == 1 && !strings.HasSuffix(panel.Title, "open trials") {
					continue
				}
				for _, q := range panel.Targets {
					series = append(series, s.Query(b.fill(q.Expr, c))...)
				}
			}
			if diff := cmp.Diff(distinct(names), values(series, model.LabelName(label))); diff != "" {
				t.Errorf("with the %s %q (-want +got):\n%s", label, names, diff)
			}
			s.options(t, b, "group", c)
		}
	}
}
