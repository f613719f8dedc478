package backends

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"

	"github.com/otelmon/otelmon-go/examples/internal/exampletest"
)

// checkSentences wants the alerts of the scene to say what is measured and found.
func (s *scene) checkSentences(t *testing.T) {
	described := func(alert, pattern string) (match []string) {
		exampletest.Eventually(t, func() (bool, string) {
			active, err := s.API.Alerts(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			for _, a := range active.Alerts {
				if string(a.Labels["alertname"]) == alert && match == nil {
					match = regexp.MustCompile(pattern).FindStringSubmatch(string(a.Annotations["description"]))
				}
			}
			return match != nil, fmt.Sprint(pattern, " is in none of ", active.Alerts)
		})
		return match
	}
	described("OtelmonBudgetBurning", `^Group /down: The share of requests with this route that have request_status=ok should be at least 99%\. `+
		`.* about 100% in the last 5 minutes, .* where 1% is allowed`)
	m := described("OtelmonViolated", `^The share of times that group=A is followed directly by decision=grant, divided by the same for group=B, `+
		`is about [\d.]+ \(between ([\d.]+) and ([\d.]+)\), so the goal of at least 0\.8 is violated\.$`)
	lower, _ := strconv.ParseFloat(m[1], 64)
	if upper, _ := strconv.ParseFloat(m[2], 64); lower > 0.5 || upper < 0.5 || upper > 0.8 {
		t.Errorf("the truth is 0.5: %s", m[0])
	}
	if churn := s.Query(`count by (instance, monitor) (last_over_time(otelmon_info[1h])) > 1`); len(churn) > 0 {
		t.Errorf("the words of %v have changed", churn)
	}
}
