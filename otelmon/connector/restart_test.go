package connector

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

// testRestarts reloads, restarts and kills a real Collector, while a real Prometheus with
// the shipped alerts watches it.
func testRestarts(t *testing.T, program string) {
	if runtime.GOOS == "windows" {
		t.Skip("sends signals")
	}
	c := startCollector(t, program, failing+"traces: {wait: 3s, root_wait: 10m}")
	watcher := startPrometheus(t, c.metrics)
	c.sendTraces([]ptrace.Traces{batchOf(failures(200)...), batchOf(span{trace: 999, id: 2, parent: 1, failed: true})})
	eventually(t, "the traces are counted", func() bool {
		return scrape(c.metrics).sum("otelmon_trials_total") == 200
	})
	var firing string
	eventually(t, "the alert fires", func() bool { firing = watcher.violated(); return strings.Contains(firing, "firing") })

	started := scrape(c.metrics).sum("otelmon_started")
	if started == 0 {
		t.Fatal("the start is not exported")
	}
	after := func(what string) {
		t.Helper()
		var p page
		eventually(t, "the Collector exports after "+what, func() bool {
			p, _ = tryScrape(c.metrics) // it is down at first
			return p.sum("otelmon_started") > started
		})
		if verdict, estimate := p.sum("otelmon_verdict"), p.sum("otelmon_estimate"); verdict != -1 || estimate != 0.9 {
			t.Errorf("after %s the verdict is %v, at %v", what, verdict, estimate)
		}
		started = p.sum("otelmon_started")
		time.Sleep(2 * time.Second) // for a few scrapes and evaluations
		if now := watcher.violated(); now != firing {
			t.Errorf("after %s the alert is %s, and was %s", what, now, firing)
		}
	}
	check(c.process.Process.Signal(syscall.SIGHUP))
	after("a reload")

	check(c.stop(syscall.SIGTERM))
	time.Sleep(time.Second) // so that scrapes fail
	c.start(t)
	after("a restart")
	c.sendTraces([]ptrace.Traces{batchOf(span{trace: 999, id: 1})})
	if spans := scrape(c.telemetry); spans.sum(telemetryPrefix+"spans", `outcome="shed"`) != 1 {
		t.Error("the root of a trace that was cut is not shed")
	}

	var telemetry, metrics, health string
	reserveAddresses(&telemetry, &metrics, &health)
	_, port, _ := strings.Cut(telemetry, ":")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	own := fmt.Sprintf("yaml:{extensions: {health_check: {endpoint: %q}}, exporters: {prometheus: {endpoint: %q}}, service: {telemetry: {metrics: {readers: [{pull: {exporter: {prometheus: {host: 127.0.0.1, port: %s}}}}]}}}}", health, metrics, port)
	out, err := exec.CommandContext(ctx, program, append(c.command[1:], "--config", own)...).CombinedOutput()
	if err == nil || !strings.Contains(string(out), ownStorage) {
		t.Errorf("a second Collector on the same directory ends with %v:\n%s", err, out)
	}

	if c.stop(os.Kill) == nil {
		t.Error("the Collector was not killed")
	}
	c.start(t)
	after("a crash")
}

// prometheus is the address of a running Prometheus.
type prometheus string

func startPrometheus(t *testing.T, target string) prometheus {
	var address string
	reserveAddresses(&address)
	dir := t.TempDir()
	check(os.WriteFile(filepath.Join(dir, "prometheus.yml"), fmt.Appendf(nil, `
global: {scrape_interval: 500ms, evaluation_interval: 500ms}
rule_files: [%q]
scrape_configs: [{job_name: collector, honor_labels: true, static_configs: [{targets: [%q]}]}]
`, filepath.Join(testenv.Root(), "deploy", "prometheus-alerts.yml"), target), 0o600))
	cmd := exec.Command(testenv.Program(t, "prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+address)
	cmd.Dir = dir
	check(cmd.Start())
	t.Cleanup(func() {
		check(cmd.Process.Kill())
		_ = cmd.Wait() // it was killed
	})
	eventually(t, "Prometheus is ready", func() bool {
		_, err := tryFetch(must(http.NewRequest(http.MethodGet, "http://"+address+"/-/ready", nil)))
		return err == nil
	})
	return prometheus(address)
}

// violated describes the alerts of violated monitors. One that resolves and fires again has
// another ActiveAt.
func (p prometheus) violated() (text string) {
	var answer struct {
		Data struct {
			Alerts []struct {
				Labels          map[string]string
				State, ActiveAt string
			}
		}
	}
	check(json.Unmarshal(fetch(must(http.NewRequest(http.MethodGet, "http://"+string(p)+"/api/v1/alerts", nil))), &answer))
	for _, alert := range answer.Data.Alerts {
		if alert.Labels["alertname"] == "OtelmonViolated" {
			text += fmt.Sprint(alert)
		}
	}
	return text
}
