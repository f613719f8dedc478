package backends

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"

	"github.com/otelmon/otelmon-go/otelmon"
)

// oddNames are each the name of a monitor and of a group in the troubled service.
// Several would match a neighbour if they were read as a pattern.
var oddNames = []string{
	"plain", "pl.in", ".*", "a|plain", "GET /cart/{id}", `say "hi"`, "it's", `back\slash\`,
	"<b>&amp;</b>", "two\nlines\t\x1b[0m", "größe", "$monitor ${group} [[job]]", "tick`} or\nvector(1) #", "`first",
}

// startTroubled serves the metrics of an observer with odd names, a misspelt
// symbol, a monitor that gets no trials, too many values of a key, a route that fails,
// and a verdict that is withheld. After stop it serves an empty page.
func startTroubled(t *testing.T) (addr string, stop func()) {
	registry := prometheus.NewRegistry()
	exporter, err := otelprometheus.New(otelprometheus.WithRegisterer(registry))
	if err != nil {
		t.Fatal(err)
	}
	cases := otelmon.Fairness{Group: "kind", Decision: "verdict", Favourable: "yes"}
	options := []otelmon.Option{
		otelmon.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(exporter))),
		otelmon.WithoutLearning(),
		otelmon.WithLimits(otelmon.Limits{ValuesPerKey: len(oddNames)}),
		otelmon.WithSymbols(otelmon.Attr("group"), otelmon.Attr("decision"), otelmon.Attr("id")),
		otelmon.ErrorObjective("errors", 0.99),
		otelmon.EqualOpportunity("withheld", cases, 0.1),
		otelmon.WithMonitor("by_group", "P(decision=grant | group=$g)"),
		otelmon.WithMonitor("capped", "E(count(decision=grant) cap 5 | group=plain)"),
		otelmon.WithMonitor("misspelt", "P(decision=grnat | group=plain)"),
		otelmon.WithMonitor("idle", "P(decision=grant | group=nobody) >= 0.5"),
	}
	for _, name := range oddNames {
		options = append(options, otelmon.WithMonitor(name, "P(decision=grant | group=plain)"))
	}
	mon, err := otelmon.New(options...)
	if err != nil {
		t.Fatal(err)
	}
	round := func(id int) {
		_, request := mon.StartRequest(context.Background(), "/down", nil)
		request.End(true)
		mon.RecordCase(cases, "plain", "yes", otelmon.Deserving)
		for _, group := range oddNames {
			mon.Record(attribute.String("group", group), attribute.String("decision", "grant"), attribute.String("id", strconv.Itoa(id)))
		}
	}
	round(0)

	var stopped atomic.Bool
	metrics := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if stopped.Load() {
			w.Header().Set("Content-Type", "text/plain")
			return
		}
		metrics.ServeHTTP(w, r)
	}))
	var traffic sync.WaitGroup
	traffic.Go(func() {
		for id := 1; t.Context().Err() == nil; id++ {
			round(id)
			time.Sleep(50 * time.Millisecond)
		}
	})
	t.Cleanup(func() {
		traffic.Wait()
		server.Close()
		if err := mon.Shutdown(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return server.Listener.Addr().String(), func() { stopped.Store(true) }
}
