package otelmon_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// browseCarts makes 1,000 requests to the route /cart/{id}, of which one in ten fails.
func browseCarts(mon *otelmon.Observer) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /cart/{id}", func(w http.ResponseWriter, r *http.Request) {
		if r.PathValue("id") == "0" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	handler := mon.Middleware(mux)
	for i := range 1000 {
		handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, fmt.Sprint("/cart/", i%10), nil))
	}
}

// With no options, each route gets its errors and its latency.
func ExampleNew() {
	mon, err := otelmon.New()
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = mon.Shutdown(context.Background()) }()

	browseCarts(mon)
	for _, r := range mon.Snapshot().Results {
		fmt.Println(r.Monitor, r.Group, r.Expr)
	}
	// Output:
	// errors /cart/{id} P(status=error | route=$g)
	// latency /cart/{id} Q(0.99, sum(duration) | route=$g)
}

func ExampleObserver_Snapshot() {
	mon, err := otelmon.New(otelmon.WithMonitor("errors", "P(status=error | route=$g) < 0.01"))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = mon.Shutdown(context.Background()) }()

	browseCarts(mon)
	if cart, ok := mon.Snapshot().Result("errors", "/cart/{id}"); ok {
		fmt.Println(cart.Estimate, cart.Verdict)
	}
	// Output: 0.1 violated
}

func ExampleErrorObjective() {
	mon, err := otelmon.New(
		otelmon.ErrorObjective("available", 0.999),
		otelmon.LatencyObjective("quick", 5*time.Second, 0.9),
	)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = mon.Shutdown(context.Background()) }()

	browseCarts(mon)
	for _, r := range mon.Snapshot().Results {
		fmt.Println(r.Monitor, r.Group, r.Verdict)
	}
	// Output:
	// available /cart/{id} violated
	// quick /cart/{id} holds
}

func ExampleOnVerdict() {
	mon, err := otelmon.New(
		otelmon.WithMonitor("errors", "P(status=error | route=$g) < 0.01"),
		otelmon.OnVerdict(func(was markov.Verdict, now markov.Result) {
			fmt.Println(now.Monitor, "of", now.Group, "was", was, "and is", now.Verdict)
		}),
	)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = mon.Shutdown(context.Background()) }()

	browseCarts(mon)
	mon.CheckVerdicts() // a service need not: the call comes within a second
	// Output: errors of /cart/{id} was undecided and is violated
}

// Counts go on after a restart. [otelmon.WithStateFile] does the same with a file.
func ExampleWithState() {
	before, err := otelmon.New()
	if err != nil {
		log.Fatal(err)
	}
	browseCarts(before)
	_ = before.Shutdown(context.Background())
	var state bytes.Buffer
	if err := before.SaveState(&state); err != nil {
		log.Fatal(err)
	}

	after, err := otelmon.New(otelmon.WithState(&state))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = after.Shutdown(context.Background()) }()
	browseCarts(after)
	cart, _ := after.Snapshot().Result("errors", "/cart/{id}")
	fmt.Println(cart.Terms[0].Successes, "errors")
	// Output: 200 errors
}

// Of the visitors who search, at least a fifth are to buy.
func ExampleConversion() {
	mon, err := otelmon.New(
		otelmon.WithSymbols(otelmon.EventName()),
		otelmon.Conversion("buys", "search", "buy", 0.2, otelmon.Per(otelmon.AttrKey("visitor"), 30*time.Minute)),
	)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = mon.Shutdown(context.Background()) }()

	for _, visit := range [][2]string{{"a", "search"}, {"b", "search"}, {"a", "search"}, {"a", "buy"}} {
		ctx, request := mon.StartRequest(context.Background(), "page", nil)
		otelmon.Emit(ctx, visit[1], attribute.String("visitor", visit[0]))
		request.End(false)
	}
	buys, _ := mon.Snapshot().Result("buys")
	fmt.Println(buys.Terms[0].Successes, "has bought, and", buys.Terms[0].Pending, "still may")
	// Output: 1 has bought, and 1 still may
}

// The four-fifths rule, for a group that is granted a loan half as often as another.
func ExampleDisparateImpact() {
	mon, err := otelmon.New(otelmon.DisparateImpact("impact", otelmon.Fairness{}, 0.8))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = mon.Shutdown(context.Background()) }()

	for range 500 {
		for _, loan := range [][2]string{{"A", "grant"}, {"A", "deny"}, {"B", "grant"}, {"B", "grant"}} {
			mon.Record(attribute.String("group", loan[0]), attribute.String("decision", loan[1]))
		}
	}
	impact, _ := mon.Snapshot().Result("impact")
	fmt.Println(impact.Estimate, impact.Verdict)
	// Output: 0.5 violated
}

func ExampleSymbol() {
	fmt.Printf("P(status=error | %s)\n", otelmon.Symbol("route", "/cart/{id}"))
	// Output: P(status=error | route="/cart/{id}")
}
