package rules

import (
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
)

// ServiceKey is the key of the symbol that names the service of an inbound request.
const ServiceKey = "service"

// Inbound returns the rules for the service, route, status and duration of each request that
// a service answers. bounds are those of the duration.
func Inbound(bounds []float64) []Rule {
	return []Rule{
		// The specification has this name for a service that gives none.
		{Source: Resource, Attribute: string(serviceName), Key: ServiceKey, Missing: "unknown_service", InboundOnly: true},
		{Source: Route, InboundOnly: true},
		{Source: Status, InboundOnly: true},
		{Source: Duration, Bounds: bounds, InboundOnly: true},
	}
}

const (
	urlPath      = attribute.Key("url.path")
	userAgent    = attribute.Key("user_agent.original")
	oldUserAgent = attribute.Key("http.user_agent")
)

// probing are the attributes that tell a health check, besides those of a route.
var probing = []attribute.Key{urlPath, userAgent, oldUserAgent}

// isInbound reports whether an entry span is work that its service was asked for. A call that
// begins a trace is not, as from a browser or a load generator, and neither is a health check.
func isInbound(span *Span) bool {
	return span.Kind != trace.SpanKindClient && span.Kind != trace.SpanKindProducer && !isHealthCheck(span)
}

func isHealthCheck(span *Span) bool {
	for i := range span.Attributes {
		switch a := &span.Attributes[i]; a.Key {
		case urlPath, oldHTTPTarget:
			if path, _, _ := strings.Cut(a.Value.AsString(), "?"); isHealthPath(path) {
				return true
			}
		case userAgent, oldUserAgent:
			if slices.ContainsFunc(probeAgents, func(p string) bool { return strings.HasPrefix(a.Value.AsString(), p) }) {
				return true
			}
		}
	}
	r := span.provenance.route
	return strings.Contains(r, "grpc.health.v1.Health/") || isHealthPath(pathIn(r))
}

// probeAgents begin the user agents of the probes of Kubernetes, AWS, Google Cloud, Envoy and Consul.
var probeAgents = []string{"kube-probe/", "ELB-HealthChecker/", "GoogleHC/", "Envoy/HC", "Consul Health Check"}

// isHealthPath goes by the whole path, since a route that is taken for a health check is not
// watched: /patients/{id}/health and /live are routes.
func isHealthPath(path string) bool {
	path = strings.TrimSuffix(path, "/")
	for _, prefix := range [...]string{"/api/", "/actuator/", "/q/", "/-/", "/_", "/"} {
		if rest, ok := strings.CutPrefix(path, prefix); ok {
			path = rest
			break
		}
	}
	switch path {
	case "health", "healthz", "healthy", "healthcheck", "health-check", "health_check", "livez", "readyz", "ready", "liveness", "readiness",
		"health/live", "health/ready", "health/liveness", "health/readiness", "healthz/live", "healthz/ready":
		return true
	}
	return false
}
