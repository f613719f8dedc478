package otelmonconfig_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/otelmonconfig"
)

// The file says:
//
//	monitors:
//	  - name: errors
//	    expr: P(status=error | route=$g) < 0.01
func ExampleFile() {
	mon, err := otelmon.New(otelmonconfig.File("testdata/monitors.yaml"))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = mon.Shutdown(context.Background()) }()

	mux := http.NewServeMux()
	mux.HandleFunc("POST /pay", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	handler := mon.Middleware(mux)
	for range 100 {
		handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/pay", nil))
	}
	errors, _ := mon.Snapshot().Result("errors", "/pay")
	fmt.Println(errors.Verdict)
	// Output: violated
}
