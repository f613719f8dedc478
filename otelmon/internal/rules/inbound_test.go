package rules

import (
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

func TestInbound(t *testing.T) {
	alphabet, err := symbol.NewAlphabet(symbol.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	set, err := Compile(alphabet, nil, Inbound(nil), nil)
	if err != nil {
		t.Fatal(err)
	}
	read := func(span Span) string {
		var f tree.Forest
		var texts []string
		span.Entry, span.SpanID = true, trace.SpanID{1}
		set.AddSpan(&f, &span)
		for _, id := range f.Symbols() {
			texts = append(texts, alphabet.Text(id))
		}
		return strings.Join(texts, " ")
	}
	const server, rest = trace.SpanKindServer, " status=ok duration=upto-100ms"
	shop, get := resource.NewSchemaless(serviceName.String("shop")), HTTPMethod.String("GET")
	for _, c := range []struct {
		kind  trace.SpanKind
		name  string
		attrs []attribute.KeyValue
		route string
	}{
		{server, "GET /cart", []attribute.KeyValue{get, userAgent.String("curl/8")}, "/cart"},
		{server, "GET", []attribute.KeyValue{get, HTTPRoute.String("/patients/{id}/health"), urlPath.String("/patients/7/health")}, "/patients/{id}/health"},
		{server, "GET /live", []attribute.KeyValue{get}, "/live"},
		{server, "GET /health/records", []attribute.KeyValue{get}, "/health/records"},
		{server, "shop.Health/Check", nil, "shop.Health/Check"},
		{trace.SpanKindConsumer, "process orders", nil, "process orders"},
		{trace.SpanKindInternal, "nightly", nil, "nightly"},
		{trace.SpanKindInternal, "ready", nil, "ready"},

		{trace.SpanKindClient, "GET /cart", []attribute.KeyValue{get}, ""},
		{trace.SpanKindProducer, "send orders", nil, ""},
		{server, "GET /healthz", []attribute.KeyValue{get}, ""},
		{server, "/_healthz", nil, ""},
		{server, "GET", []attribute.KeyValue{get, HTTPRoute.String("/actuator/health/**"), urlPath.String("/actuator/health/liveness")}, ""},
		{server, "GET", []attribute.KeyValue{oldHTTPTarget.String("/readyz/?verbose")}, ""},
		{server, "GET /", []attribute.KeyValue{get, userAgent.String("kube-probe/1.33")}, ""},
		{server, "grpc.grpc.health.v1.Health/Check", nil, ""},
		{server, "grpc.request", []attribute.KeyValue{oldRPCService.String("grpc.health.v1.Health"), rpcMethod.String("Watch")}, ""},
	} {
		want := ""
		if c.route != "" {
			want = "service=shop route=" + c.route + rest
		}
		if got := read(Span{Kind: c.kind, Name: c.name, Attributes: c.attrs, Resource: shop}); got != want {
			t.Errorf("the %v span %q with %v gives %q, want %q", c.kind, c.name, c.attrs, got, want)
		}
	}
	if got := read(Span{Kind: server, Name: "job", Resource: resource.Empty()}); got != "service=unknown_service route=job"+rest {
		t.Errorf("a service without a name gives %q", got)
	}
}
