package rules

import (
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Attributes of the semantic conventions that rules interpret.
const (
	HTTPMethod     = attribute.Key("http.request.method")
	HTTPRoute      = attribute.Key("http.route")
	HTTPStatusCode = attribute.Key("http.response.status_code")
	// EventNameKey names a log record whose event name is empty.
	EventNameKey = attribute.Key("event.name")

	rpcMethod = attribute.Key("rpc.method")

	// Older instrumentations write these.
	oldHTTPMethod     = attribute.Key("http.method")
	oldHTTPStatusCode = attribute.Key("http.status_code")
	oldHTTPTarget     = attribute.Key("http.target")
	oldRPCService     = attribute.Key("rpc.service")
)

// interpreted are the attributes behind a route and a status.
var interpreted = []attribute.Key{
	HTTPMethod, HTTPRoute, HTTPStatusCode, rpcMethod, oldHTTPMethod, oldHTTPStatusCode, oldHTTPTarget, oldRPCService,
}

// Fields of a span or a log record that rules read as if they were attributes,
// unless there is an attribute of that name.
const (
	SpanKind    = "span.kind"
	LogSeverity = "log.severity"
)

const (
	valueOK      = "ok"
	valueError   = "error"
	valueInvalid = "invalid"
	// UnknownRoute is the route of an HTTP request that matched no pattern.
	UnknownRoute = "unknown"
)

// route is the attribute http.route, or the full method of an RPC. otelhttp leaves
// the attribute out around a mux, and names the span "GET /cart"; older
// instrumentations name it "/cart" or "HTTP GET /cart". Elsewhere the route is the
// span's name. It is never the raw path of url.path or http.target.
func route(name string, attrs []attribute.KeyValue) string {
	if r := lookup(attrs, HTTPRoute).AsString(); r != "" {
		if path := pathIn(r); path != "" {
			return path // the whole pattern of a ServeMux has the method too
		}
		return r
	}
	if method := lookup(attrs, rpcMethod).AsString(); method != "" {
		return fullMethod(name, lookup(attrs, oldRPCService).AsString(), method)
	}
	if !isHTTP(attrs) {
		return name
	}
	if path, _, _ := strings.Cut(pathIn(name), "?"); path != "" {
		return path
	}
	return UnknownRoute
}

// pathIn returns the end of a text from a word that begins with its first slash.
func pathIn(text string) string {
	if at := strings.IndexByte(text, '/'); at == 0 || at > 0 && text[at-1] == ' ' {
		return text[at:]
	}
	return ""
}

// fullMethod returns "shop.Payments/Charge". Older instrumentations write it as two
// attributes, and call the span so, or put "/" or "grpc." before that, or call
// every span the same.
func fullMethod(name, service, method string) string {
	if strings.Contains(method, "/") {
		return strings.TrimPrefix(method, "/")
	}
	if service == "" {
		return name
	}
	if at := len(name) - len(service) - 1 - len(method); at >= 0 && name[at:] == service+"/"+method {
		return name[at:] // which spares an allocation
	}
	return service + "/" + method
}

func isHTTP(attrs []attribute.KeyValue) bool {
	return find(attrs, HTTPMethod) != nil || find(attrs, oldHTTPMethod) != nil || find(attrs, oldHTTPTarget) != nil
}

func result(s *Span) string {
	if s.Failed || panicked(s) {
		return valueError
	}
	return valueOK
}

// panicked recognises a handler's panic under otelhttp, which sets neither a
// status nor a status code then, while the SDK adds an exception event.
func panicked(s *Span) bool {
	return len(s.Events) > 0 && MayHavePanicked(s.Events[len(s.Events)-1].Name) &&
		s.Kind == trace.SpanKindServer && isHTTP(s.Attributes) &&
		find(s.Attributes, HTTPStatusCode) == nil && find(s.Attributes, oldHTTPStatusCode) == nil
}

// unsureOf returns what an entry span leaves open. otelhttp names a span by its route only
// once the handler has returned, so a panic may be missing from any route's trials.
func (s *Set) unsureOf(span *Span) symbol.Unsure {
	switch {
	case s.readsRoute && panicked(span) && span.provenance.route == UnknownRoute:
		return symbol.UnsureTrial
	case span.provenance.Overdue && s.readsStatus && result(span) == valueOK:
		return symbol.UnsureOutcome
	default:
		return 0
	}
}

// severities name the ranges of four severity numbers each, from 1 on.
var severities = [...]string{"trace", "debug", "info", "warn", "error", "fatal"}

// Severity returns the value of [LogSeverity]: the range of a record's severity
// number, or else its severity text in lower case.
func Severity(number int, text string) string {
	if number >= 1 && number <= 4*len(severities) {
		return severities[(number-1)/4]
	}
	if text = strings.ToLower(text); text == "warning" {
		return "warn"
	}
	return text
}
