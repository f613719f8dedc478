package backends

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"github.com/otelmon/otelmon-go/examples/internal/exampletest"
	"github.com/otelmon/otelmon-go/internal/testenv"
)

var (
	alertsFile    = filepath.Join(testenv.Root(), "deploy", "prometheus-alerts.yml")
	dashboardFile = filepath.Join(testenv.Root(), "deploy", "grafana-dashboard.json")
)

// scene is a Prometheus with three targets: the job loans has two replicas of the
// example, of which one has changed, and the job troubled has all other faults.
type scene struct {
	*exampletest.Prometheus
	began           time.Time
	steady, changed *exampletest.Example
	stopTroubled    func()
}

func TestBackends(t *testing.T) {
	loans := exampletest.Build(t, "loans")
	t.Run("OTLP", func(t *testing.T) { checkOTLP(t, loans) })
	t.Run("Prometheus", func(t *testing.T) {
		s := newScene(t, loans)
		// These share the scene and its t, so they are no subtests.
		s.checkTruth(t)
		s.checkManual(t)
		s.checkDashboard(t)
		s.checkAlerts(t)
	})
}

func newScene(t *testing.T, loans string) *scene {
	testenv.Program(t, "prometheus")
	s := &scene{began: time.Now()}
	s.steady = exampletest.Run(t, nil, loans, "-healthy", "0", "-broken", "0")
	s.changed = exampletest.Run(t, nil, loans, "-healthy", "0", "-broken", "0", "-seed", "2", "-change", "1s")
	var troubled string
	troubled, s.stopTroubled = startTroubled(t)
	s.Prometheus = exampletest.StartPrometheus(t,
		map[string][]string{"loans": {s.steady.Addr, s.changed.Addr}, "troubled": {troubled}}, alertsFile)

	// The traffic is seeded, and these verdicts stay once this much of it has come.
	s.Await(
		`count(sum by (instance) (otelmon_trials_total{monitor="parity"}) >= 5000) == 2`,
		`count(otelmon_verdict{monitor="parity"} == -1) == 2`,
		`count(otelmon_upper{job="loans"} - otelmon_lower < 0.2) == 6`,
		`count(rate(otelmon_model_scored_total[1m]) > 0 and otelmon_model_drift) == 2`,
		`otelmon_model_drift == 1`,
		`count(group by (instance, monitor) (rate(otelmon_examples_total{job="loans"}[1m]))) == count(group by (instance, monitor) (otelmon_verdict{job="loans"}))`,
		`ALERTS{alertname="OtelmonBudgetBurning", alertstate="firing"}`,
		`rate(otelmon_dropped_total{job="troubled"}[1m]) > 0`,
		`count(otelmon_warnings{monitor=~"misspelt|idle"} > 0) == 2`,
	)
	return s
}

// checkTruth wants the truth inside the interval now, and at every scrape so far.
func (s *scene) checkTruth(t *testing.T) {
	for result, truth := range map[string]float64{
		`monitor="parity"`: 0.5, `monitor="grants", group="A"`: 0.4, `monitor="grants", group="B"`: 0.8,
	} {
		inside := fmt.Sprintf(`otelmon_lower{%[1]s} <= %[2]v and otelmon_upper{%[1]s} >= %[2]v and otelmon_upper - otelmon_lower < 0.2`, result, truth)
		if got := s.Query(inside); len(got) != 2 {
			t.Errorf("%s gives %v, want both replicas", inside, got)
		}
		outside := fmt.Sprintf(`max_over_time(otelmon_lower{%[1]s}[1h]) > %[2]v or min_over_time(otelmon_upper{%[1]s}[1h]) < %[2]v`, result, truth)
		if got := s.Query(outside); len(got) > 0 {
			t.Errorf("%s gives %v", outside, got)
		}
	}
}

// checkManual wants the manual to name the metrics and reasons that were scraped,
// and no others.
func (s *scene) checkManual(t *testing.T) {
	scraped := s.Query(`{__name__=~"otelmon_.*"}`)
	// The drift here is in symbols, so it has no operation to suspect. No observer reads a file.
	names := distinct(append(values(scraped, model.MetricNameLabel), "otelmon_model_suspect", "otelmon_config_ok"))
	if diff := cmp.Diff(documented(t, "metrics.md", "otelmon_[a-z_]+"), names); diff != "" {
		t.Errorf("metrics (-documented +scraped):\n%s", diff)
	}
	if diff := cmp.Diff(documented(t, "limits.md", "[a-z_]+"), values(scraped, "reason")); diff != "" {
		t.Errorf("reasons (-documented +scraped):\n%s", diff)
	}
}

// documented returns the names that begin a row of a page's tables and match the pattern.
func documented(t *testing.T, page, pattern string) []string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", page))
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, cell := range regexp.MustCompile("(?m)^\\| (`[^`]+`(, | \\| )?)+").FindAllString(string(text), -1) {
		for _, m := range regexp.MustCompile("`("+pattern+")`").FindAllStringSubmatch(cell, -1) {
			names = append(names, m[1])
		}
	}
	return distinct(names)
}

// values returns the distinct values that series have for some labels.
func values(series model.Vector, labels ...model.LabelName) []string {
	var all []string
	for _, sample := range series {
		var parts []string
		for _, label := range labels {
			if value, ok := sample.Metric[label]; ok {
				parts = append(parts, string(value))
			}
		}
		if parts != nil {
			all = append(all, strings.Join(parts, " "))
		}
	}
	return distinct(all)
}

func distinct(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
