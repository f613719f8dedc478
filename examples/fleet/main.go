// Fleet is one replica of a shop whose checkout fails at a known rate. It declares
// only P(status=error). Start several, and the rules that "otelmon rules" prints
// judge them together, or one version against another. See docs/fleet.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/prometheus"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"

	"github.com/otelmon/otelmon-go/otelmon"
)

var (
	addr    = flag.String("addr", "127.0.0.1:9101", "`host:port` to serve on")
	version = flag.String("version", "stable", "the value of the label service_version")
	rate    = flag.Float64("errors", 0.05, "the share of checkouts that fail")
	seed    = flag.Uint64("seed", rand.Uint64(), "seed of the failures")
	keyed   = flag.Bool("keyed", false, "make a sequence of each trace, which the rules refuse to sum")
)

func main() {
	flag.Parse()
	log.Fatal(serve())
}

func serve() error {
	mon, err := observe()
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/checkout", mon.Middleware(checkout()))
	mux.Handle("/metrics", promhttp.Handler())
	mux.HandleFunc("/state", func(w http.ResponseWriter, _ *http.Request) { // for otelmon.MergeStates
		if err := mon.SaveState(w); err != nil {
			log.Print(err)
		}
	})

	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		return err
	}
	fmt.Printf("Process %d serves /checkout and http://%s/metrics\n", os.Getpid(), listener.Addr())
	return (&http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}).Serve(listener)
}

func observe() (*otelmon.Observer, error) {
	// The version could as well be a label that Prometheus gives the target.
	exporter, err := prometheus.New(prometheus.WithResourceAsConstantLabels(attribute.NewAllowKeysFilter("service.version")))
	if err != nil {
		return nil, err
	}
	identity := resource.NewSchemaless(attribute.String("service.version", *version))
	options := []otelmon.Option{
		otelmon.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(exporter), sdkmetric.WithResource(identity))),
		otelmon.WithSymbols(otelmon.Status().OnEntry()),
		otelmon.WithMonitor("errors", "P(status=error)"),
	}
	if *keyed {
		options = append(options, otelmon.WithKey(otelmon.TraceKey(), 0))
	}
	return otelmon.New(options...)
}

func checkout() http.HandlerFunc {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(*seed, 0))
	return func(w http.ResponseWriter, _ *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if random.Float64() < *rate {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}
}
