package demo

import (
	"math"
	"net"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

func TestATakenDefaultPortGivesWay(t *testing.T) {
	var out strings.Builder
	first, err := listen(&out, "127.0.0.1:0", true)
	if err != nil || out.Len() > 0 {
		t.Fatal(err, out.String())
	}
	defer first.Close() //nolint:errcheck // nothing was sent

	second, err := listen(&out, first.Addr().String(), true)
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close() //nolint:errcheck // nothing was sent
	if !second.Addr().(*net.TCPAddr).IP.IsLoopback() || !strings.Contains(out.String(), first.Addr().String()+" is not available") {
		t.Errorf("it listens on %v, and says %q", second.Addr(), out.String())
	}
}

func TestAsksForPush(t *testing.T) {
	for variable, want := range map[string]bool{
		"OTEL_EXPORTER_OTLP_ENDPOINT=x":         true,
		"OTEL_EXPORTER_OTLP_METRICS_ENDPOINT=x": true,
		"OTEL_EXPORTER_OTLP_PROTOCOL=grpc":      true,
		"OTEL_METRICS_EXPORTER=console":         true,
		"OTEL_EXPORTER_OTLP_ENDPOINT=":          false,
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=x":  false,
		"OTEL_SERVICE_NAME=x":                   false,
	} {
		if got := asksForPush(variable); got != want {
			t.Errorf("%s: %v, want %v", variable, got, want)
		}
	}
}

func TestBar(t *testing.T) {
	truth := Truth{Value: Exactly(0.25)}
	for want, r := range map[string]markov.Result{
		"    =*===      |":      {Lower: 0.2, Upper: 0.4, Threshold: 0.75},
		"=====*=========|=====": {Lower: math.Inf(-1), Upper: math.Inf(1), Threshold: 0.75},
	} {
		if got := bar(r, truth, [2]float64{0, 1}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
