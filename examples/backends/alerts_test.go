package backends

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

func TestAlertsWithPromtool(t *testing.T) {
	promtool := testenv.Program(t, "promtool")
	for _, args := range [][]string{
		{"check", "rules", "--lint-fatal", alertsFile},
		{"test", "rules", filepath.Join(filepath.Dir(alertsFile), "prometheus-alerts.test.yml"), filepath.Join("testdata", "nights.test.yml")},
	} {
		if out, err := exec.Command(promtool, args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, out)
		}
	}
}

// checkAlerts wants each alert's expression to find its own fault and nothing else.
func (s *scene) checkAlerts(t *testing.T) {
	s.checkSentences(t)
	exprs := s.alerts(t)
	// These take minutes or more, so they are checked in replays.
	checked := []string{"OtelmonGroupSilent", "OtelmonNoTrials", "OtelmonConfigNotReloaded"}
	want := func(alert string, labels []model.LabelName, found ...string) {
		checked = append(checked, alert)
		if diff := cmp.Diff(distinct(found), values(s.Query(exprs[alert]), labels...)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", alert, diff)
		}
	}
	type by = []model.LabelName
	want("OtelmonViolated", by{"instance", "monitor"}, s.steady.Addr+" parity", s.changed.Addr+" parity")
	want("OtelmonBudgetBurning", by{"job", "monitor", "group"}, "troubled errors /down")
	want("OtelmonBudgetLeaking", by{"job", "monitor", "group"}, "troubled errors /down")
	want("OtelmonWithheld", by{"job", "monitor"}, "troubled withheld")
	want("OtelmonDrift", by{"instance"}, s.changed.Addr)
	want("OtelmonShedding", by{"job", "reason"}, "troubled symbols")
	want("OtelmonExpressionWarning", by{"job", "monitor"}, "troubled idle", "troubled misspelt")

	want("OtelmonMonitorGone", by{"job"})
	s.stopTroubled()
	s.Await(`absent(otelmon_warnings{job="troubled"})`)
	want("OtelmonMonitorGone", by{"job"}, "troubled")

	checked = append(checked, "OtelmonAbsent")
	if absent := exprs["OtelmonAbsent"]; len(s.Query(absent)) > 0 || len(s.QueryLast(absent, time.Since(s.began)+time.Minute)) == 0 {
		t.Errorf("%s should have a value before the first scrape, and none now", absent)
	}

	for alert := range exprs {
		if !slices.Contains(checked, alert) || len(documented(t, "alerts.md", alert)) == 0 {
			t.Errorf("%s is not both checked and documented", alert)
		}
	}
}

// alerts returns the expression of each alert that Prometheus has loaded.
func (s *scene) alerts(t *testing.T) map[string]string {
	loaded, err := s.API.Rules(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	exprs := map[string]string{}
	for _, group := range loaded.Groups {
		for _, rule := range group.Rules {
			switch rule := rule.(type) {
			case v1.AlertingRule:
				exprs[rule.Name] = rule.Query
				if rule.LastError != "" {
					t.Errorf("%s: %s", rule.Name, rule.LastError)
				}
			case v1.RecordingRule:
				if rule.LastError != "" {
					t.Errorf("%s: %s", rule.Name, rule.LastError)
				}
			}
		}
	}
	return exprs
}
