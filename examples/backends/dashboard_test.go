package backends

import (
	"cmp"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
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

type target struct{ Expr, LegendFormat, Interval string }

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

// query fills in a target. $__rate_interval is four times its least step, or else
// four times the 15 s that a data source assumes.
func (b *board) query(q target, c choice) string {
	step, _ := model.ParseDuration(cmp.Or(q.Interval, "15s"))
	return b.fill(strings.ReplaceAll(q.Expr, "$__rate_interval", (4*step).String()), c)
}

func (b *board) fill(expr string, c choice) string {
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
		if diff := gocmp.Diff(distinct(want), s.options(t, b, name, loans)); diff != "" {
			t.Errorf("the options of %s (-want +got):\n%s", name, diff)
		}
	}
	s.checkPanels(t, b)
	s.checkOddNames(t, b)
	s.checkSlowScrapes(t, b)
}

// checkSlowScrapes replays the last scrapes as if they had been far apart, and wants
// data from every query between two of them.
func (s *scene) checkSlowScrapes(t *testing.T, b *board) {
	const scrapes = 6
	scraped := s.QueryLast(`{__name__=~"otelmon_.*"}`, (scrapes-1)*time.Second)
	for _, interval := range []time.Duration{15 * time.Second, time.Minute} {
		r := newReplay(interval)
		for _, series := range scraped {
			for i, sample := range series.Values {
				r.add(series.Metric, scrapes-len(series.Values)+i, float64(sample.Value))
			}
		}
		for _, panel := range b.Panels {
			for _, q := range panel.Targets {
				one := choice{"instance": {s.steady.Addr}, "monitor": {"parity"}}
				r.some(scrapes*interval-interval/2, "(%s) or (%s)", b.query(q, nil), b.query(q, one))
			}
		}
		r.run(t)
	}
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
		case strings.HasPrefix(panel.Title, "Bu"): // burn rate and budget, of all replicas together
			views, replicas = []choice{{"job": {"troubled"}}}, 0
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
				series := s.Query(b.query(q, view))
				if len(series) == 0 {
					continue
				}
				shown = len(s.QueryLast(b.query(q, view), time.Minute)) > 0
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
					series = append(series, s.Query(b.query(q, c))...)
				}
			}
			if diff := gocmp.Diff(distinct(names), values(series, model.LabelName(label))); diff != "" {
				t.Errorf("with the %s %q (-want +got):\n%s", label, names, diff)
			}
			s.options(t, b, "group", c)
		}
	}
}
