package backends

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/model"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon"
)

// A story lasts for length, and something happens in it at turn.
const (
	turn   = 40 * time.Minute
	length = time.Hour
	// healthy is a fifth of what the objective allows.
	healthy = 0.0002
)

// story is the traffic of one job with an objective of 99.9%.
type story struct {
	job      string
	replicas int
	// perSecond is the rate of requests to /pay, which fail at these rates.
	perSecond, before, after float64
	// At the turn: one request fails, all replicas are replaced, or /pay gets no more
	// requests while /health goes on.
	stray, deploy, vanishes bool
	alerts                  string // a pattern for all that must fire, and may
}

var stories = []story{
	{job: "stray", replicas: 1, perSecond: 0.02, stray: true},
	{job: "healthy", replicas: 2, perSecond: 2, before: healthy, after: healthy, deploy: true},
	{job: "outage", replicas: 1, perSecond: 1, before: healthy, after: 0.5, alerts: "BudgetBurning|BudgetLeaking"},
	{job: "thin outage", replicas: 12, perSecond: 1, before: healthy, after: 0.05, alerts: "BudgetBurning|BudgetLeaking"},
	{job: "bad deploy", replicas: 2, perSecond: 10, before: healthy, after: 1, deploy: true, alerts: "BudgetBurning|BudgetLeaking"},
	{job: "leak", replicas: 2, perSecond: 10, before: healthy, after: 0.008, alerts: "BudgetLeaking"},
	{job: "vanishes", replicas: 2, perSecond: 1, vanishes: true, alerts: "GroupSilent"},
}

var shipped = sync.OnceValue(func() string {
	text, _ := os.ReadFile(alertsFile) // promtool reports its absence
	return string(text)
})

// replica is a real observer and exporter on the story's clock.
type replica struct {
	*otelmon.Observer
	registry *prometheus.Registry
}

func newReplica(t *testing.T, now func() time.Time) replica {
	registry := prometheus.NewRegistry()
	exporter, err := otelprometheus.New(otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo())
	if err != nil {
		t.Fatal(err)
	}
	mon, err := otelmon.New(otelmon.ErrorObjective("errors", 0.999), otelmon.WithClock(now), otelmon.WithoutLearning(),
		otelmon.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(exporter))))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = mon.Shutdown(context.Background()) })
	return replica{mon, registry}
}

func (r replica) serve(route string, failed bool) {
	_, request := r.StartRequest(context.Background(), route, nil)
	request.End(failed)
}

func (r replica) scrape(t *testing.T, to *replay, scrape int, job, instance string) {
	families, err := r.registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range families {
		for _, m := range family.Metric {
			series := model.Metric{"__name__": model.LabelValue(family.GetName()), "job": model.LabelValue(job), "instance": model.LabelValue(instance)}
			for _, label := range m.Label {
				series[model.LabelName(label.GetName())] = model.LabelValue(label.GetValue())
			}
			if strings.Contains(shipped(), family.GetName()) { // the rest would only cost time
				to.add(series, scrape, m.Gauge.GetValue()+m.Counter.GetValue())
			}
		}
	}
}

// play adds the story's scrapes, and the clients' own counts.
func (s story) play(t *testing.T, to *replay) {
	var elapsed atomic.Int64
	now := func() time.Time { return time.Unix(1_700_000_000, elapsed.Load()) }
	random, replicas, generation := rand.New(rand.NewPCG(1, 2)), make([]replica, s.replicas), 0
	start := func() {
		for i := range replicas {
			replicas[i] = newReplica(t, now)
		}
		generation++
	}
	start()
	var requests, errors float64
	serve := func(failed bool) {
		replicas[random.IntN(s.replicas)].serve("/pay", failed)
		if requests++; failed {
			errors++
		}
	}
	next := time.Duration(0)
	for scrape := range int(length/to.interval) + 1 {
		at, rate := time.Duration(scrape)*to.interval, s.before
		if at > turn {
			rate = s.after
		}
		for ; next < at; next += time.Duration(random.ExpFloat64() / s.perSecond * float64(time.Second)) {
			if elapsed.Store(int64(next)); at <= turn || !s.vanishes {
				serve(random.Float64() < rate)
			}
		}
		elapsed.Store(int64(at))
		for i, r := range replicas {
			r.serve("/health", false)
			r.scrape(t, to, scrape, s.job, fmt.Sprint(generation, "-", i))
		}
		to.add(model.Metric{"__name__": "requests_total", "job": model.LabelValue(s.job)}, scrape, requests)
		to.add(model.Metric{"__name__": "errors_total", "job": model.LabelValue(s.job)}, scrape, errors)
		if at == turn && s.stray {
			serve(true)
		}
		if at == turn && s.deploy {
			start()
		}
	}
}

func TestWhoIsWoken(t *testing.T) {
	testenv.Program(t, "promtool")
	plain := filepath.Join(testenv.Root(), "examples", "backends", "testdata", "plain.yml")
	fired := func(job, alerts string) string {
		return fmt.Sprintf(`count_over_time(ALERTS{alertstate="firing", job=%q, alertname=~%q}[2h])`, job, alerts)
	}
	for _, interval := range []time.Duration{15 * time.Second, time.Minute} {
		r := newReplay(interval)
		for _, s := range stories {
			s.play(t, r)
			r.none(turn, "%s", fired(s.job, "Otelmon.*"))
			r.none(length, "%s unless %s", fired(s.job, "Otelmon.*"), fired(s.job, "Otelmon("+s.alerts+")"))
			for alert := range strings.FieldsFuncSeq(s.alerts, func(r rune) bool { return r == '|' }) {
				r.some(length, `ALERTS{alertstate="firing", job=%q, alertname="Otelmon%s", group="/pay"}`, s.job, alert)
			}
			if strings.Contains(s.alerts, "Burning") {
				// Both fire to the end, so their counts tell when each began.
				since := func(alert string) string {
					return "sum(" + strings.Replace(fired(s.job, alert), "[2h]", "[20m]", 1) + ")"
				}
				r.some(length, "%s - %s <= 2", since("Plain"), since("OtelmonBudgetBurning"))
			}
		}
		r.some(length, "%s", fired("stray", "Plain"))
		r.some(length, `abs(otelmon:budget_left{job="leak", group="/pay"} - on (job) (1 - errors_total / requests_total / 0.001)) < 0.1`)
		r.run(t, plain)
	}
}
