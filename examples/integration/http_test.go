package integration

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"go.opentelemetry.io/contrib/bridges/otelslog"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	otellog "go.opentelemetry.io/otel/log"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

// everyNth samples evenly, so that counts under sampling are exact. It is given
// root spans one at a time.
type everyNth struct{ n, seen int }

func (s *everyNth) ShouldSample(sdktrace.SamplingParameters) sdktrace.SamplingResult {
	if s.seen++; s.seen%s.n == 0 {
		return sdktrace.SamplingResult{Decision: sdktrace.RecordAndSample}
	}
	return sdktrace.SamplingResult{}
}

func (*everyNth) Description() string { return "everyNth" }

func provider(n int, processors ...sdktrace.SpanProcessor) *sdktrace.TracerProvider {
	tp := sdktrace.NewTracerProvider(sdktrace.WithSampler(sdktrace.ParentBased(&everyNth{n: n})))
	for _, p := range processors {
		tp.RegisterSpanProcessor(p)
	}
	return tp
}

// The service gets 900 requests. Each emits an event, logs a record and calls a
// database, and every third fails there.
const requests = 900

func shop(tp trace.TracerProvider, logger *slog.Logger) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /cart/{id}", func(w http.ResponseWriter, r *http.Request) {
		otelmon.Emit(r.Context(), "seen", attribute.String("tier", "gold"))
		logger.InfoContext(r.Context(), "looked up", "cache", "miss")
		logger.DebugContext(r.Context(), "detail", "cache", "too quiet")
		_, span := tp.Tracer("shop").Start(r.Context(), "db")
		defer span.End()
		if r.PathValue("id") == "0" {
			span.SetStatus(codes.Error, "")
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	return mux
}

func TestWaysIn(t *testing.T) {
	const all, sampled = requests, requests / 100
	for _, c := range []struct {
		name  string
		stack func(mon, otel wrap, mux http.Handler) http.Handler
		spans bool
		// How many requests each monitor counts under 1% sampling.
		entry, emitted, db int64
	}{
		{"middleware", func(mon, otel wrap, mux http.Handler) http.Handler { return otel(mon(mux)) }, false, all, all, 0},
		{"processor", func(_, otel wrap, mux http.Handler) http.Handler { return otel(mux) }, true, sampled, sampled, sampled},
		{"middleware inside", func(mon, otel wrap, mux http.Handler) http.Handler { return otel(mon(mux)) }, true, all, all, sampled},
		{"middleware outside", func(mon, otel wrap, mux http.Handler) http.Handler { return mon(otel(mux)) }, true, sampled, all, sampled},
		{"middleware on both sides", func(mon, otel wrap, mux http.Handler) http.Handler { return mon(otel(mon(mux))) }, true, all, all, sampled},
	} {
		for _, n := range []int{1, 100} {
			t.Run(fmt.Sprintf("%s, 1 in %d", c.name, n), func(t *testing.T) {
				mon := otelmontest.New(t,
					otelmon.WithSymbols(otelmon.Entry(), otelmon.Attr("tier"), otelmon.Attr("cache"), otelmon.Result("db")),
					otelmon.WithMonitor("entry", `P(status=error duration=upto-100ms | route="/cart/{id}")`),
					otelmon.WithMonitor("emitted", `P(cache=miss | tier=gold)`),
					otelmon.WithMonitor("db", `P(.* db=error)`),
				)
				spans := tracetest.NewSpanRecorder()
				tp := provider(n, spans)
				if c.spans {
					tp.RegisterSpanProcessor(mon)
				}
				logs := sdklog.NewLoggerProvider(sdklog.WithProcessor(mon.LogProcessor(otellog.SeverityInfo)))
				otel := otelhttp.NewMiddleware("shop", otelhttp.WithTracerProvider(tp))
				h := c.stack(mon.Middleware, otel, shop(tp, otelslog.NewLogger("shop", otelslog.WithLoggerProvider(logs))))
				for i := range requests {
					h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, fmt.Sprint("/cart/", i%3), nil))
				}

				entry, emitted, db := c.entry, c.emitted, c.db
				if n == 1 {
					entry, emitted, db = all, all, all
				}
				if r := mon.Result("entry"); c.name == "processor" {
					// The duration is the span's own, by the real clock.
					if c := r.Terms[0].Counts; c.Successes+c.Failures != entry || c.Successes == 0 || c.Successes > entry/3 {
						t.Errorf("entry has %+v", c)
					}
				} else {
					mon.WantCounts("entry", entry/3, entry)
				}
				mon.WantCounts("emitted", emitted, emitted)
				if c.spans {
					mon.WantCounts("db", db/3, db)
				}
				if ended := spans.Ended(); ended[len(ended)-1].Name() != "GET /cart/{id}" {
					t.Errorf("otelhttp named its span %q", ended[len(ended)-1].Name())
				}
			})
		}
	}
}

// Visitors search and then buy, and only spans tell of a purchase.
func TestSamplingDoesNotBiasKeyedSequences(t *testing.T) {
	mon := otelmontest.New(t, otelmon.WithSymbols(otelmon.EventName(), otelmon.Result("pay")),
		otelmon.WithKey(otelmon.AttrKey("visitor"), 0), otelmon.WithMonitor("buys", "P(.* pay=ok | search)"))
	tp := provider(101, mon)
	h := otelhttp.NewHandler(mon.Middleware(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		otelmon.Emit(r.Context(), r.URL.Path[1:], attribute.String("visitor", r.URL.RawQuery))
		if r.URL.Path == "/buy" {
			_, span := tp.Tracer("shop").Start(r.Context(), "pay")
			span.End()
		}
	})), "shop", otelhttp.WithTracerProvider(tp))
	for i := range 2 * requests {
		h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, fmt.Sprint([]string{"/search?", "/buy?"}[i%2], i/2), nil))
	}
	mon.Advance(time.Hour)
	mon.WantInside("buys", 1)
	if len(mon.Result("buys").Warnings) == 0 {
		t.Error("nothing says why the interval is wide")
	}
}

func TestPanicUnderOtelhttpIsAnError(t *testing.T) {
	for name, stack := range map[string]func(mon, otel func(http.Handler) http.Handler, h http.Handler) http.Handler{
		"processor": func(_, otel func(http.Handler) http.Handler, h http.Handler) http.Handler { return otel(h) },
		"inside":    func(mon, otel func(http.Handler) http.Handler, h http.Handler) http.Handler { return otel(mon(h)) },
		"outside":   func(mon, otel func(http.Handler) http.Handler, h http.Handler) http.Handler { return mon(otel(h)) },
	} {
		t.Run(name, func(t *testing.T) {
			mon := otelmontest.New(t, otelmon.WithSymbols(otelmon.Entry()), otelmon.WithMonitor("errors", "P(. status=error)"))
			otel := otelhttp.NewMiddleware("shop", otelhttp.WithTracerProvider(provider(1, mon)))
			s := httptest.NewUnstartedServer(stack(mon.Middleware, otel, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("boom") })))
			s.Config.ErrorLog = log.New(io.Discard, "", 0)
			s.Start()
			defer s.Close()
			if resp, err := s.Client().Get(s.URL); err == nil {
				t.Errorf("the panic was swallowed: %v, %v", resp.Status, resp.Body.Close())
			}
			mon.WantCounts("errors", 1, 1)
		})
	}
}

// discard is a ResponseWriter that costs nothing.
type discard struct{ header http.Header }

func (d discard) Header() http.Header       { return d.header }
func (discard) Write(b []byte) (int, error) { return len(b), nil }
func (discard) WriteHeader(int)             {}
func (discard) Flush()                      {}

// BenchmarkMiddleware serves one route bare, under otelhttp with the SDK's
// providers and no exporter, and under the middleware with one monitor.
func BenchmarkMiddleware(b *testing.B) {
	mux := http.NewServeMux()
	body := []byte("ok")
	mux.HandleFunc("GET /cart/{id}", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
	meters := sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewManualReader()))
	mon, err := otelmon.New(otelmon.WithMeterProvider(meters), otelmon.WithSymbols(otelmon.Entry()),
		otelmon.WithMonitor("errors", "P(status=error | route=$g) < 0.01"))
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = mon.Shutdown(context.Background()) }()

	run := func(name string, h http.Handler) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			w, r := discard{http.Header{}}, httptest.NewRequest(http.MethodGet, "/cart/7", nil)
			for b.Loop() {
				r.Pattern = ""
				h.ServeHTTP(w, r)
			}
		})
	}
	run("bare", mux)
	run("otelhttp", otelhttp.NewHandler(mux, "shop", otelhttp.WithTracerProvider(sdktrace.NewTracerProvider()), otelhttp.WithMeterProvider(meters)))
	run("otelmon", mon.Middleware(mux))
}
