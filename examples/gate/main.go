// Command gate is a small shop for the load test in gate.sh. It does not import otelmon: the
// gate judges the spans that it exports, as OTEL_TRACES_EXPORTER says.
package main

import (
	"cmp"
	"context"
	"errors"
	"log"
	"net/http"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"go.opentelemetry.io/contrib/exporters/autoexport"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

func main() {
	if err := serve(); err != nil {
		log.Fatal(err)
	}
}

func serve() error {
	stopped, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	exporter, err := autoexport.NewSpanExporter(context.Background())
	if err != nil {
		return err
	}
	// A full queue would drop spans, and the gate could not tell.
	tracing := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter, sdktrace.WithBlocking()))

	server := &http.Server{
		Addr:              cmp.Or(os.Getenv("ADDR"), "127.0.0.1:8080"),
		Handler:           otelhttp.NewHandler(shop(os.Getenv("BAD_RELEASE") != ""), "shop", otelhttp.WithTracerProvider(tracing)),
		ReadHeaderTimeout: time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	select {
	case err = <-failed:
	case <-stopped.Done():
		err = server.Shutdown(context.Background())
	}
	return errors.Join(err, tracing.Shutdown(context.Background()))
}

// shop fails every twentieth payment in a bad release.
func shop(bad bool) http.Handler {
	var payments atomic.Int64
	mux := http.NewServeMux()
	mux.HandleFunc("GET /cart", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /pay", func(w http.ResponseWriter, _ *http.Request) {
		if bad && payments.Add(1)%20 == 0 {
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	return mux
}
