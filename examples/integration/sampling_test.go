package integration

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

// The matrix's samplers and ways in, with traffic enough to show what sampling does to a rate
// over all routes and to a funnel. Each visitor comes to the healthy route and searches, four
// in ten searches fail, and three in ten visitors buy.
func TestMatrixOfSampling(t *testing.T) {
	const visitors = 600
	for _, w := range ways {
		for _, s := range samplers {
			t.Run(w.name+"/"+s.name, func(t *testing.T) {
				c := &cell{t: t, way: w, sampler: s, tp: sdktrace.NewTracerProvider(sdktrace.WithSampler(s.sampler))}
				c.mon = otelmontest.New(t, otelmon.WithoutLearning(), otelmon.WithSymbols(otelmon.Entry(), otelmon.EventName()),
					otelmon.WithMonitor("all", "P(. status=error) < 0.1", otelmon.AllTime()),
					otelmon.WithMonitor("search", `P(status=error | route="/search") < 0.1`, otelmon.AllTime()),
					otelmon.WithMonitor("funnel", "P(.* buy | first search) > 0.2", otelmon.AllTime(), otelmon.Per(otelmon.AttrKey("visitor"), time.Minute)))
				if w.spans {
					c.tp.RegisterSpanProcessor(c.mon)
				}
				mux := http.NewServeMux()
				for _, page := range []string{healthy, "search", "buy"} {
					mux.HandleFunc("/"+page, func(w http.ResponseWriter, r *http.Request) {
						otelmon.Emit(r.Context(), page, attribute.String("visitor", r.URL.RawQuery))
						if id, _ := strconv.Atoi(r.URL.RawQuery); page == "search" && id%10 >= 6 {
							w.WriteHeader(http.StatusInternalServerError)
						}
					})
				}
				mon, otel := c.wraps()
				server := httptest.NewServer(otel(mon(mux)))
				var all share
				for id := range visitors {
					for _, page := range []string{healthy, "search", "buy"} {
						if page != "buy" || id%10 < 3 {
							if all.calls++; visit(t, server, page, id, s.caller) >= http.StatusInternalServerError {
								all.errors++
							}
							c.mon.Advance(time.Millisecond)
						}
					}
				}
				server.Close()
				c.mon.Advance(time.Hour)

				c.mon.WantInside("all", all.value())
				c.mon.WantInside("search", 0.4)
				c.mon.WantInside("funnel", 0.3)
				c.mon.WantVerdict("search", markov.Violated)
				if c.sees() {
					c.mon.WantVerdict("all", markov.Violated)
					c.mon.WantVerdict("funnel", markov.Holds)
					c.mon.WantNoWarnings()
				} else if why := c.mon.Result("funnel").Withheld; !strings.Contains(why, "AlwaysRecord") {
					t.Errorf("the funnel has no verdict because %q", why)
				}
			})
		}
	}
}

// visit makes a request, and returns its status code. With sampling, its caller samples by route.
func visit(t *testing.T, server *httptest.Server, page string, visitor int, sampling bool) int {
	random, sampled := sha256.Sum256(fmt.Append(nil, page, visitor)), 1
	caller := sdktrace.SamplingParameters{TraceID: trace.TraceID(random[:16]), Attributes: []attribute.KeyValue{attribute.String("page", page)}}
	if sampling && (byRoute{}).ShouldSample(caller).Decision == sdktrace.Drop {
		sampled = 0
	}
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, fmt.Sprint(server.URL, "/", page, "?", visitor), nil)
	req.Header.Set("traceparent", fmt.Sprintf("00-%x-%x-%02d", random[:16], random[16:24], sampled))
	resp, err := server.Client().Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = resp.Body.Close() }()
	_, _ = io.Copy(io.Discard, resp.Body)
	return resp.StatusCode
}
