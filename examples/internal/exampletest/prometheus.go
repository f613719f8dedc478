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

// scrapeInterval is how often a [Prometheus] scrapes and evaluates its rules.
const scrapeInterval = time.Second

// Prometheus is a real server. Its methods fail the test on an error.
type Prometheus struct {
	API v1.API
	t   *testing.T
	at  time.Time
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
	interval := scrapeInterval.String()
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

	process := Start(t, nil, program, "--config.file="+file, "--storage.tsdb.path="+filepath.Join(dir, "data"), "--web.listen-address=127.0.0.1:0",
		"--enable-feature=exemplar-storage")
	client, err := api.NewClient(api.Config{Address: "http://" + process.Await(`"Listening on".* address=(127\.0\.0\.1:\d+)\s`)})
	if err != nil {
		t.Fatal(err)
	}
	process.Await("Server is ready")
	return &Prometheus{API: v1.NewAPI(client), t: t}
}

// Await waits for a moment at which every target was scraped well and every
// condition had a value. Queries are then about that moment, since on a busy
// machine a scrape may time out, and its series vanish until the next.
func (p *Prometheus) Await(conditions ...string) {
	p.t.Helper()
	Eventually(p.t, func() (bool, string) {
		p.at = time.Now()
		// Once each target has a later scrape, nothing more is written before it.
		later := fmt.Sprintf("min(timestamp(up)) > %f", float64(p.at.UnixMilli()+1)/1000)
		Eventually(p.t, func() (bool, string) { return len(p.query(later, time.Now())) > 0, "nothing is scraped" })
		for _, condition := range append([]string{"min(up) == 1"}, conditions...) {
			if len(p.Query(condition)) == 0 {
				return false, condition + " has no value"
			}
		}
		return true, ""
	})
}

// Query evaluates an expression at the moment that [Prometheus.Await] found.
func (p *Prometheus) Query(expr string) model.Vector {
	p.t.Helper()
	return p.query(expr, p.at)
}

func (p *Prometheus) query(expr string, at time.Time) model.Vector {
	p.t.Helper()
	value, _, _, err := p.API.Query(p.t.Context(), expr, at)
	if err != nil {
		p.t.Fatalf("%s: %v", expr, err)
	}
	return value.(model.Vector)
}

// QueryLast evaluates an expression at each scrape over the time d up to that moment.
func (p *Prometheus) QueryLast(expr string, d time.Duration) model.Matrix {
	p.t.Helper()
	steps := v1.Range{Start: p.at.Add(-d.Truncate(scrapeInterval)), End: p.at, Step: scrapeInterval}
	value, _, _, err := p.API.QueryRange(p.t.Context(), expr, steps)
	if err != nil {
		p.t.Fatalf("%s: %v", expr, err)
	}
	return value.(model.Matrix)
}
