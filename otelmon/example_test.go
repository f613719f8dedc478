package otelmon_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/otelmon/otelmon-go/otelmon"
)

func Example() {
	mon, err := otelmon.New(
		otelmon.WithSymbols(otelmon.Attr("group"), otelmon.Attr("decision")),
		otelmon.WithMonitor("parity", "P(decision=grant | group=A) / P(decision=grant | group=B) >= 0.8"),
	)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = mon.Shutdown(context.Background()) }()

	mux := http.NewServeMux()
	mux.HandleFunc("POST /loans/{group}/{decision}", func(_ http.ResponseWriter, r *http.Request) {
		otelmon.Emit(r.Context(), "decided",
			attribute.String("group", r.PathValue("group")), attribute.String("decision", r.PathValue("decision")))
	})
	handler := mon.Middleware(mux)

	for range 500 {
		for _, loan := range []string{"A/grant", "A/deny", "B/grant", "B/grant"} {
			handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/loans/"+loan, nil))
		}
	}
	parity, _ := mon.Snapshot().Result("parity")
	fmt.Println(parity.Estimate, parity.Verdict)
	// Output: 0.5 violated
}

// The observer is a span processor.
func ExampleResult() {
	mon, err := otelmon.New(
		otelmon.WithSymbols(otelmon.Result("charge").As("pay")),
		otelmon.WithMonitor("recovers", "P(.* pay=ok | first pay=error)"),
	)
	if err != nil {
		log.Fatal(err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(mon))
	defer func() { _ = provider.Shutdown(context.Background()) }()

	tracer := provider.Tracer("shop")
	for _, attempts := range [][]codes.Code{{codes.Ok}, {codes.Error, codes.Ok}, {codes.Error, codes.Error}} {
		ctx, order := tracer.Start(context.Background(), "order")
		for _, code := range attempts {
			_, charge := tracer.Start(ctx, "charge")
			charge.SetStatus(code, "")
			charge.End()
		}
		order.End()
	}
	recovers, _ := mon.Snapshot().Result("recovers")
	fmt.Println(recovers.Terms[0].Successes, "recovered and", recovers.Terms[0].Failures, "did not")
	// Output: 1 recovered and 1 did not
}

func ExampleEqualOpportunity() {
	loans := otelmon.Fairness{}
	mon, err := otelmon.New(otelmon.EqualOpportunity("opportunity", loans, 0.1))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = mon.Shutdown(context.Background()) }()

	for range 1000 {
		mon.RecordCase(loans, "A", "grant", otelmon.Deserving)
		mon.RecordCase(loans, "B", "grant", otelmon.Deserving)
		// Nobody learns whether these would have repaid.
		mon.RecordCase(loans, "B", "deny", otelmon.Unknown)
	}
	opportunity, _ := mon.Snapshot().Result("opportunity")
	fmt.Println(opportunity.Verdict)
	// Output: undecided
}

func ExampleNew_badExpression() {
	_, err := otelmon.New(otelmon.WithSymbols(otelmon.Entry()), otelmon.WithMonitor("errors", "P(status=failed | route=$g) < 0.01"))
	fmt.Println(err)
	// Output:
	// otelmon: monitor "errors": no rule gives status=failed: the values of status are ok, error, at character 3
	//     P(status=failed | route=$g) < 0.01
	//       ^
}
