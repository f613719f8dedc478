package connector

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"go.yaml.in/yaml/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

// TestRealCollector builds the Collector of builder.yaml, and runs it with
// config.yaml, but for ports, rules, monitors and waits.
func TestRealCollector(t *testing.T) {
	skipIfShort(t)
	if os.Getenv("CI") == "" && os.Getenv("OTELMON_TEST_COLLECTOR") == "" {
		t.Skip("builds a Collector, which takes minutes; set OTELMON_TEST_COLLECTOR=1 to run it")
	}
	spans := map[string][]recorded{}
	for _, c := range captures {
		spans[c.name] = c.spans(t)
	}
	program := buildCollector(t)
	run(t, ".", program, "validate", "--config", "config.yaml")

	// All is sent before anything is checked, so that the waits run side by side.
	checks := map[string]func(*testing.T){}
	for _, c := range captures {
		for _, n := range []int{1, 2} {
			var fleet []*collector
			for _, part := range splitByTrace(spans[c.name], n) {
				fleet = append(fleet, startCollector(t, program, c.settings))
				fleet[len(fleet)-1].sendTraces(shuffled(part))
			}
			checks[fmt.Sprintf("%s over %d", c.name, n)] = func(t *testing.T) { checkFleet(t, fleet, c.want, len(spans[c.name])) }
		}
	}

	example := startCollector(t, program, "{}")
	example.sendTraces(shuffled(spans["hipstershop"]))
	checks["the example's own monitors"] = func(t *testing.T) {
		page := example.await(t, len(spans["hipstershop"]))
		if got := page.trials("recovery"); got != captures[0].want["retry"] {
			t.Errorf("recovery has %+v", got)
		}
		if verdict := page.sum("otelmon_verdict", `monitor="recovery"`); verdict != -1 {
			t.Errorf("recovery has the verdict %v", verdict)
		}
		eventually(t, "the sampler passes some spans on", func() bool { return example.stored.Load() > 0 })
	}

	both := startCollector(t, program, paying)
	shop, cart, pay := order(1)
	both.post("logs", must(plogotlp.NewExportRequestFromLogs(recordsOf(pay)).MarshalProto()))
	both.sendTraces([]ptrace.Traces{batchOf(shop, cart)})
	checks["logs join traces"] = func(t *testing.T) {
		if got := both.await(t, 2).trials("pays"); got != (trials{Successes: 1}) {
			t.Errorf("the counts are %+v", got)
		}
	}

	plain := startCollector(t, program, "symbols: []\nmonitors: []\nmetrics_flush_interval: 3s")
	plain.sendTraces(inBatches(captures[0].spans(t)))
	checks["the defaults"] = func(t *testing.T) {
		page := plain.await(t, len(spans["hipstershop"]))
		for route, want := range hipsterRoutes {
			if got := page.trials("errors", route.label()); got.Successes != want.Successes || got.Failures != want.Failures {
				t.Errorf("%v has %+v, want %+v", route, got, want)
			}
		}
		if page.sum("otelmon_estimate", `monitor="latency"`) == 0 || page.sum("otelmon_trials_total", "ealth") > 0 {
			t.Error("there is no latency, or a health check passes for a route")
		}
		fetch(must(http.NewRequest(http.MethodGet, "http://"+plain.health, nil)))
	}

	// It takes a while to recover, during which the restarts run.
	checks["health_check"] = shedUntilUnhealthy(t, program)

	t.Run("restarts", func(t *testing.T) { testRestarts(t, program) })
	for name, check := range checks {
		t.Run(name, check)
	}
}

// shedUntilUnhealthy overloads a Collector that has no more configuration than it needs. It
// returns the check that it recovers.
func shedUntilUnhealthy(t *testing.T, program string) func(*testing.T) {
	c := &collector{sent: map[[24]byte]bool{}}
	reserveAddresses(&c.grpc, &c.http, &c.health)
	c.run(t, program, "--feature-gates=extension.healthcheck.useComponentStatus", "--config", fmt.Sprintf(`yaml:
receivers: {otlp: {protocols: {grpc: {endpoint: %q}, http: {endpoint: %q}}}}
processors: {batch: }
connectors:
  otelmon:
  otelmon/small: {limits: {held: 100}, traces: {remember: 7d}}
exporters: {file: {path: %q}}
extensions:
  health_check:
    http: {endpoint: %q, status: {enabled: true, path: /status}}
    component_health: {include_recoverable_errors: true, recovery_duration: 1s}
service:
  extensions: [health_check]
  telemetry: {metrics: {level: none}}
  pipelines:
    traces: {receivers: [otlp], processors: [batch], exporters: [otelmon, otelmon/small]}
    metrics: {receivers: [otelmon, otelmon/small], exporters: [file]}
`, c.grpc, c.http, filepath.Join(t.TempDir(), "metrics.jsonl"), c.health))
	health := func() error {
		_, err := tryFetch(must(http.NewRequest(http.MethodGet, "http://"+c.health+"/status", nil)))
		return err
	}
	eventually(t, "the Collector is healthy", func() bool { return health() == nil })
	c.sendTraces([]ptrace.Traces{batchOf(failures(200)...)})
	eventually(t, "health_check tells of shedding", func() bool { return strings.Contains(fmt.Sprint(health()), "limits::held") })
	return func(t *testing.T) { eventually(t, "the Collector recovers", func() bool { return health() == nil }) }
}

func splitByTrace(spans []recorded, n int) [][]recorded {
	parts := make([][]recorded, n)
	for _, r := range spans {
		i := int(r.span.TraceID()[15]) % n
		parts[i] = append(parts[i], r)
	}
	return parts
}

func checkFleet(t *testing.T, fleet []*collector, want map[string]trials, spans int) {
	all, accepted := page{}, 0
	for _, c := range fleet {
		for series, value := range c.await(t, len(c.sent)) {
			if _, twice := all[series]; twice && strings.HasPrefix(series, "otelmon_") {
				t.Errorf("two Collectors write %s", series)
			}
			all[series] = value
		}
		accepted += len(c.sent)
	}
	if accepted != spans {
		t.Errorf("%d spans were accepted, of %d", accepted, spans)
	}
	for monitor, counts := range want {
		if got := all.trials(monitor); !got.fit(counts) {
			t.Errorf("%s has %+v, want %+v", monitor, got, counts)
		}
	}
}

// buildCollector has the builder generate the program and choose its modules. The
// builder would compile with flags of its own, and so share nothing with the build
// cache of these tests.
func buildCollector(t *testing.T) string {
	dir := t.TempDir()
	text := must(os.ReadFile("builder.yaml"))
	var manifest map[string]any
	check(yaml.Unmarshal(text, &manifest))
	dist := manifest["dist"].(map[string]any)
	replaces := manifest["replaces"].([]any)
	for i, r := range replaces {
		module, path, _ := strings.Cut(r.(string), " => ")
		replaces[i] = fmt.Sprintf("%s => %q", module, filepath.Join(testenv.Root(), "otelmon", "connector", dist["output_path"].(string), path))
	}
	dist["output_path"] = filepath.Join(dir, "source")
	check(os.WriteFile(filepath.Join(dir, "builder.yaml"), must(yaml.Marshal(manifest)), 0o600))

	builder := regexp.MustCompile(`go run (\S+)`).FindSubmatch(text)[1] // as its comment tells users
	run(t, dir, "go", "run", string(builder), "--config", "builder.yaml", "--skip-compilation")
	program := filepath.Join(dir, "otelcol.exe")
	run(t, filepath.Join(dir, "source"), "go", "build", "-ldflags=-s -w", "-o", program)
	return program
}

// collector is a running Collector.
type collector struct {
	grpc, http, metrics, telemetry, health string
	// sent has the trace and span id of every span.
	sent map[[24]byte]bool
	// stored counts the requests that the trace store got from the sampler.
	stored atomic.Int64

	// command starts it, and process is nil while it is stopped.
	command []string
	process *exec.Cmd
	log     bytes.Buffer
}

func startCollector(t *testing.T, program, settings string) *collector {
	c := &collector{sent: map[[24]byte]bool{}}
	store := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		must(io.Copy(io.Discard, r.Body))
		c.stored.Add(1)
	}))
	t.Cleanup(store.Close)
	reserveAddresses(&c.grpc, &c.http, &c.metrics, &c.telemetry, &c.health)
	_, telemetryPort, _ := strings.Cut(c.telemetry, ":")

	// The spans of a trace are spread over the whole time that sending takes.
	overrides := fmt.Sprintf(`
extensions: {file_storage: {directory: %q}, health_check: {endpoint: %q}}
receivers: {otlp: {protocols: {grpc: {endpoint: %q}, http: {endpoint: %q}}}}
processors: {tail_sampling: {decision_wait: 2s}}
exporters: {prometheus: {endpoint: %q}, otlp_http: {endpoint: %q}}
service: {telemetry: {metrics: {readers: [{pull: {exporter: {prometheus: {host: 127.0.0.1, port: %s}}}}]}}}
connectors:
  otelmon:
    traces: {wait: 20s, root_wait: 20s}
    metrics_flush_interval: 500ms
`, t.TempDir(), c.health, c.grpc, c.http, c.metrics, store.URL, telemetryPort)
	own := "connectors:\n  otelmon:\n    " + strings.ReplaceAll(settings, "\n", "\n    ")

	c.run(t, program, "--config", "config.yaml", "--config", "yaml:"+overrides, "--config", "yaml:"+own)
	return c
}

// run starts the Collector, and stops it when the test ends.
func (c *collector) run(t *testing.T, command ...string) {
	c.command = command
	t.Cleanup(func() {
		if err := c.stop(os.Interrupt); err != nil || t.Failed() {
			const shown = 4000
			t.Errorf("the Collector ended with %v, and its log with:\n%s", err, c.log.Bytes()[max(0, c.log.Len()-shown):])
		}
	})
	c.start(t)
}

func (c *collector) start(t *testing.T) {
	c.process = exec.Command(c.command[0], c.command[1:]...)
	c.process.Stderr = &c.log
	check(c.process.Start())
	eventually(t, "the Collector listens", func() bool {
		conn, err := net.Dial("tcp", c.http)
		return err == nil && conn.Close() == nil
	})
}

func (c *collector) stop(signal os.Signal) error {
	cmd := c.process
	if c.process = nil; cmd == nil {
		return nil
	}
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Process.Signal(signal) // Wait tells if it had ended
	return cmd.Wait()
}

func reserveAddresses(addresses ...*string) {
	for _, address := range addresses {
		l := must(net.Listen("tcp", "127.0.0.1:0"))
		defer l.Close() //nolint:errcheck // never used; held so that the ports differ
		*address = l.Addr().String()
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

var client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}

// sendTraces uses OTLP over gRPC and over HTTP in turn.
func (c *collector) sendTraces(batches []ptrace.Traces) {
	conn := must(grpc.NewClient("passthrough:///"+c.grpc, grpc.WithTransportCredentials(insecure.NewCredentials())))
	for i, batch := range batches {
		if request := ptraceotlp.NewExportRequestFromTraces(batch); i%2 == 0 {
			c.post("traces", must(request.MarshalProto()))
		} else {
			must(ptraceotlp.NewGRPCClient(conn).Export(context.Background(), request))
		}
		eachSpan(batch, func(s ptrace.Span) {
			trace, span := s.TraceID(), s.SpanID()
			c.sent[[24]byte(append(trace[:], span[:]...))] = true
		})
	}
	check(conn.Close())
}

func (c *collector) post(signal string, body []byte) {
	fetch(must(http.NewRequest(http.MethodPost, "http://"+c.http+"/v1/"+signal, bytes.NewReader(body))))
}

func fetch(request *http.Request) []byte { return must(tryFetch(request)) }

func tryFetch(request *http.Request) ([]byte, error) {
	request.Header.Set("Content-Type", "application/x-protobuf")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // only read
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s: %s", request.URL, response.Status, body)
	}
	return body, err
}

// await returns the Prometheus exporter's page once every trace has been counted.
func (c *collector) await(t *testing.T, spans int) (p page) {
	t.Helper()
	eventually(t, "no trace is open", func() bool {
		p = scrape(c.telemetry)
		return p.sum(telemetryPrefix+"spans") >= float64(spans) && p.sum(telemetryPrefix+"open_traces") == 0
	})
	if accepted := p.sum(telemetryPrefix+"spans", `outcome="accepted"`); accepted != float64(spans) {
		t.Fatalf("of %d spans, %v were accepted and %v late", spans, accepted, p.sum(telemetryPrefix+"spans", `outcome="late"`))
	}
	eventually(t, "no trial is open", func() bool {
		p = scrape(c.metrics)
		return p.sum("otelmon_pending") == 0 && p.sum("otelmon_trials_total") > 0
	})
	return p
}

// page maps each series, as Prometheus's text format writes it, to its value.
type page map[string]float64

func scrape(address string) page { return must(tryScrape(address)) }

func tryScrape(address string) (page, error) {
	text, err := tryFetch(must(http.NewRequest(http.MethodGet, "http://"+address+"/metrics", nil)))
	if err != nil {
		return nil, err
	}
	p := page{}
	for line := range strings.Lines(string(text)) {
		if i := strings.LastIndexByte(line, ' '); !strings.HasPrefix(line, "#") {
			p[line[:i]] = must(strconv.ParseFloat(strings.TrimSpace(line[i:]), 64))
		}
	}
	return p, nil
}

func (p page) sum(metric string, labels ...string) (sum float64) {
	for series, value := range p {
		if strings.HasPrefix(series, metric+"{") && !slices.ContainsFunc(labels, func(l string) bool { return !strings.Contains(series, l) }) {
			sum += value
		}
	}
	return sum
}

func (p page) trials(monitor string, labels ...string) trials {
	labels = append(labels, `job="otelmon"`, `monitor="`+monitor+`"`)
	outcome := func(o string) int { return int(p.sum("otelmon_trials_total", append(labels, `outcome="`+o+`"`)...)) }
	pending, doubted := int(p.sum("otelmon_pending", labels...)), int(p.sum("otelmon_doubted_total", labels...))
	return trials{outcome("success"), outcome("failure"), pending, outcome("lost"), doubted}
}
