package integration

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"google.golang.org/grpc"
	health "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

func described(name string, attrs []attribute.KeyValue) map[string]any {
	all := map[string]any{"name": name}
	for _, kv := range attrs {
		all[string(kv.Key)] = kv.Value.AsInterface()
	}
	return all
}

// witness returns an observer without spans, and what its rules saw last.
func witness(t *testing.T) (*otelmontest.Observer, *map[string]any) {
	seen := new(map[string]any)
	return otelmontest.New(t, otelmon.WithSymbols(otelmon.SpanFunc("k", func(s otelmon.Span) string {
		*seen = described(s.Name, s.Attributes)
		return ""
	}))), seen
}

func TestMiddlewareGivesTheAttributesOfOtelhttp(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/cart/{id}", func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	proxied := httptest.NewRequest(http.MethodPost, "https://shop.example:8443/cart/7?q=1", strings.NewReader("body"))
	proxied.Header = http.Header{"User-Agent": {"test"}, "X-Forwarded-For": {"192.0.2.7, 192.0.2.8"}}
	for _, r := range []*http.Request{
		proxied,
		httptest.NewRequest(http.MethodGet, "http://[::1]:80/cart/7", nil),
		httptest.NewRequest("get", "http://[::1]/cart/7", nil), //nolint:usestdlibvars // a method in lower case
		httptest.NewRequest("BREW", "/cart/7", nil),
	} {
		mon, got := witness(t)
		spans := tracetest.NewSpanRecorder()
		otelhttp.NewHandler(mon.Middleware(mux), "shop", otelhttp.WithTracerProvider(provider(1, spans))).ServeHTTP(httptest.NewRecorder(), r)
		want := described(spans.Ended()[0].Name(), spans.Ended()[0].Attributes())
		want["http.route"] = "/cart/{id}" // which otelhttp has only inside a mux
		if diff := cmp.Diff(want, *got); diff != "" {
			t.Errorf("%s %s (-otelhttp +otelmon):\n%s", r.Method, r.URL, diff)
		}
	}
}

func TestInterceptorsGiveTheAttributesOfOtelgrpc(t *testing.T) {
	mon, got := witness(t)
	spans := tracetest.NewSpanRecorder()
	client, finish := serveGRPC(t, append(intercept(mon), grpc.StatsHandler(otelgrpc.NewServerHandler(otelgrpc.WithTracerProvider(provider(1, spans)))))...)
	_, _ = client.Check(t.Context(), &health.HealthCheckRequest{Service: "missing"})
	finish()
	if diff := cmp.Diff(described(spans.Ended()[0].Name(), spans.Ended()[0].Attributes()), *got); diff != "" {
		t.Errorf("(-otelgrpc +otelmon):\n%s", diff)
	}
}
