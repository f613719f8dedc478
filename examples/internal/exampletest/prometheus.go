package exampletest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

// ScrapeInterval is how often a [Prometheus] scrapes and evaluates its rules.
const ScrapeInterval = 500 * time.Millisecond

// Prometheus is a real server. Its methods fail the test on an error.
type Prometheus struct {
	API v1.API
	t   *testing.T
}

// StartPrometheus starts a server that scrapes each job's addresses, and loads
// the rule files. The test skips if prometheus is not on PATH.
func StartPrometheus(t *testing.T, jobs map[string][]string, ruleFiles ...string) *Prometheus {
	t.Helper()
	program, dir := testenv.Program(t, "prometheus"), t.TempDir()
	type object = map[string]any
	var scrapes []object
	for job, targets := range jobs {
		scrapes = append(scrapes, object{"job_name": job, "static_configs": []object{{"targets": targets}}})
	}
	interval := ScrapeInterval.String()
	config, err := json.Marshal(object{ // JSON is YAML
		"global":     object{"scrape_interval": interval, "evaluation_interval": interval},
		"rule_files": ruleFiles, "scrape_configs": scrapes,
	})
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(dir, "prometheus.yml")
	if err := os.WriteFile(file, config, 0o600); err != nil {
		t.Fatal(err)
	}

	process := Start(t, nil, program, "--config.file="+file, "--storage.tsdb.path="+filepath.Join(dir, "data"), "--web.listen-address=127.0.0.1:0")
	client, err := api.NewClient(api.Config{Address: "http://" + process.Await(`"Listening on".* address=(127\.0\.0\.1:\d+)\s`)})
	if err != nil {
		t.Fatal(err)
	}
	process.Await("Server is ready")
	return &Prometheus{v1.NewAPI(client), t}
}

// Query evaluates an expression now.
func (p *Prometheus) Query(expr string) model.Vector {
	p.t.Helper()
	value, _, _, err := p.API.Query(p.t.Context(), expr, time.Now())
	if err != nil {
		p.t.Fatalf("%s: %v", expr, err)
	}
	return value.(model.Vector)
}

// QuerySince evaluates an expression at each scrape from a time until now.
func (p *Prometheus) QuerySince(expr string, start time.Time) model.Matrix {
	p.t.Helper()
	value, _, _, err := p.API.QueryRange(p.t.Context(), expr, v1.Range{Start: start, End: time.Now(), Step: ScrapeInterval})
	if err != nil {
		p.t.Fatalf("%s: %v", expr, err)
	}
	return value.(model.Matrix)
}

// Await waits until an expression gives this many series.
func (p *Prometheus) Await(expr string, series int) {
	p.t.Helper()
	Eventually(p.t, func() (bool, string) {
		got := p.Query(expr)
		return len(got) == series, fmt.Sprintf("%s gives %v, want %d series", expr, got, series)
	})
}
