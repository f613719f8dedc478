package backends

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

// replay runs the shipped rules on scrapes in Prometheus's own engine, with promtool,
// so that hours pass in seconds. Rules are evaluated once a scrape.
type replay struct {
	interval time.Duration
	series   map[string][]string // a value for each scrape
	checks   []any
}

func newReplay(interval time.Duration) *replay {
	return &replay{interval: interval, series: map[string][]string{}}
}

// add gives a series its value at a scrape. One that gets no more lingers, as if pushed.
func (r *replay) add(series model.Metric, scrape int, value float64) {
	name := series.String()
	for len(r.series[name]) < scrape {
		r.series[name] = append(r.series[name], "_")
	}
	r.series[name] = append(r.series[name], strconv.FormatFloat(value, 'f', -1, 64))
}

// none wants an expression to have no value at a time.
func (r *replay) none(at time.Duration, format string, args ...any) {
	r.checks = append(r.checks, map[string]any{"expr": fmt.Sprintf(format, args...), "eval_time": model.Duration(at).String()})
}

// some wants it to have one.
func (r *replay) some(at time.Duration, format string, args ...any) {
	r.none(at, "absent(count(%s))", fmt.Sprintf(format, args...))
}

func (r *replay) run(t *testing.T, moreRules ...string) {
	t.Helper()
	type object = map[string]any
	var input []object
	for series, values := range r.series {
		input = append(input, object{"series": series, "values": strings.Join(values, " ")})
	}
	interval := model.Duration(r.interval).String()
	text, err := json.Marshal(object{ // JSON is YAML
		"rule_files": append(moreRules, alertsFile), "evaluation_interval": interval,
		"tests": []object{{"interval": interval, "input_series": input, "promql_expr_test": r.checks}},
	})
	file := filepath.Join(t.TempDir(), "test.yml")
	if err == nil {
		err = os.WriteFile(file, text, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(testenv.Program(t, "promtool"), "test", "rules", file).CombinedOutput(); err != nil {
		t.Errorf("at scrapes of %v: %v\n%.6000s", r.interval, err, out)
	}
}
