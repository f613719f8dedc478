package otelmon_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const fewErrors = "P(.* status=error) < 0.01"

// pay makes a request that calls a provider, and returns its trace id.
func (r *rig) pay(fails bool, attrs ...attribute.KeyValue) string {
	ctx, span := r.tracer.Start(background, "POST /pay", server)
	defer span.End()
	r.span(ctx, "charge", nil, trace.WithAttributes(attrs...))
	if fails {
		span.SetStatus(codes.Error, "")
		span.SetAttributes(attribute.Int("http.response.status_code", 500))
		r.span(ctx, "rollback", nil)
	} else {
		span.SetAttributes(attribute.Int("http.response.status_code", 200))
	}
	return span.SpanContext().TraceID().String()
}

func named(r markov.Result) (names []string) {
	for _, d := range r.Differences {
		names = append(names, strings.Join(append([]string{string(d.Kind), d.Feature}, d.Same...), " "))
	}
	return names
}

func TestAViolationNamesItsCauseAndItsTraces(t *testing.T) {
	var told markov.Result
	r := newRig(t, list(otelmon.Entry()), list(fewErrors), otelmon.WithContrast("provider", "gateway", "plan", "order"),
		otelmon.WithTraceURL("https://ui.example/trace/{trace_id}"), otelmon.OnVerdict(func(_ markov.Verdict, now markov.Result) { told = now }))
	random, failed := rand.New(rand.NewPCG(1, 1)), map[string]string{}
	traffic := func(rate float64) {
		for i := range 4000 {
			provider := list("acme", "bolt", "cash", "dime")[random.IntN(4)]
			plan := either(provider == "acme" && random.IntN(10) > 0 || random.IntN(4) == 0, "free", "paid")
			fails := random.Float64() < either(provider == "acme", rate, 0.004)
			id := r.pay(fails, str("provider", provider), str("gateway", "gw-"+provider), str("plan", plan), str("order", fmt.Sprint(random.Uint64())))
			if fails {
				failed[id] = provider
			}
			if i%100 == 99 {
				r.Advance(5 * time.Second)
				_ = r.ForceFlush(background) // as the observer does by itself, in real time
			}
		}
	}
	for range 5 {
		traffic(0.004)
	}
	if got := r.Result(fewErrors); got.Verdict == markov.Violated || len(got.Examples) == 0 || got.Differences != nil {
		t.Fatalf("while healthy: %v, with %d examples and %q", got, len(got.Examples), named(got))
	}
	traffic(0.3)
	r.CheckVerdicts()
	got := r.Result(fewErrors)
	if want := list("present gateway=gw-acme provider=acme", "symptom span.name=rollback"); !slices.Equal(named(got), want) {
		t.Fatalf("named %q, want %q", named(got), want)
	}
	if d := got.Differences[0]; d.These.Lower > 0.3 || d.These.Upper < 0.3 || d.These.Lower < 0.2 || d.Rest.Upper > 0.02 || failed[d.TraceID] != "acme" {
		t.Errorf("the healthy past dilutes %v, or its trace %s is not one of them", d, d.TraceID)
	}
	for _, e := range slices.Concat(got.Examples, told.Examples) {
		if failed[e.TraceID] == "" || e.URL != "https://ui.example/trace/"+e.TraceID || !slices.Contains(e.Symbols, "status=error") || e.Time.Before(told.Since) {
			t.Errorf("the example %+v", e)
		}
	}
	if len(got.Examples) != 5 || len(told.Examples) == 0 {
		t.Errorf("there are %d examples, and OnVerdict had %d", len(got.Examples), len(told.Examples))
	}
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func TestWhatIsReadWithoutARule(t *testing.T) {
	for want, opts := range map[string][]otelmon.Option{
		"present service.version=2, symptom span.name=rollback": nil,
		"": {otelmon.WithRulesOnly()},
	} {
		r := newRig(t, list(otelmon.Entry()), list(fewErrors), opts...)
		var versions []trace.Tracer
		for _, v := range list("1", "2") {
			versions = append(versions, r.tracerWith(sdktrace.WithResource(resource.NewSchemaless(str("service.version", v)))))
		}
		for i := range 2000 {
			r.tracer = versions[i%2]
			// Nineteen requests always fail, and have a text of their own.
			r.pay(i%6 == 1 || i < 19, str("peer.service", either(i < 19, "secret", "bank")))
		}
		got := r.Result(fewErrors)
		if text := fmt.Sprintf("%+v", got.Differences); strings.Contains(text, "secret") {
			t.Errorf("a rare text is shown: %s", text)
		}
		if names := strings.Join(named(got), ", "); names != want {
			t.Errorf("named %q, want %q", names, want)
		}
	}
}

func TestExamplesPreferSampledTraces(t *testing.T) {
	r := newRig(t, list(otelmon.Entry()), list(fewErrors), otelmon.WithTraceURL("https://ui.example/{trace_id}"))
	tracer := r.tracerWith(sdktrace.WithSampler(sdktrace.TraceIDRatioBased(0.01)))
	h := r.Middleware(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	sampled := map[string]bool{}
	serve := func(ctx context.Context) {
		h.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
	}
	serve(unsampledTrace())
	if e := r.Result(fewErrors).Examples; len(e) != 1 || !e[0].NotSampled || len(e[0].TraceID) != 32 || e[0].URL != "" {
		t.Errorf("of an unsampled request: %+v", e)
	}
	for range 30_000 { // past those that are read in detail, equal requests are folded
		ctx, span := tracer.Start(background, "GET /", server)
		sampled[span.SpanContext().TraceID().String()] = span.SpanContext().IsSampled()
		serve(ctx)
		span.End()
	}
	examples := r.Result(fewErrors).Examples
	if len(examples) != 5 || slices.ContainsFunc(examples, func(e markov.Example) bool { return !sampled[e.TraceID] || e.NotSampled }) {
		t.Errorf("under 1%% sampling: %+v", examples)
	}
}

func TestWhichTrialsCountAgainstAGoal(t *testing.T) {
	const a, b, g = "P(d=yes | g=A)", "P(d=yes | g=B)", "P(d=yes | g=$g)"
	cases := map[string]string{
		a + " >= 0.9": "g=A d=no", a + " < 0.1": "g=A d=yes", "0.9 <= " + a: "g=A d=no", "1 - " + a + " < 0.1": "g=A d=no",
		a + " / " + b + " >= 0.8": "g=A d=no", b + " <= 1.1 * " + a: "g=B d=yes", "abs(" + a + " - " + b + ") < 0.1": "g=B d=yes",
		"min(" + g + ") / max(" + g + ") >= 0.8": "g=A d=no", "max(" + g + ") < 0.5": "g=B d=yes", a: "",
	}
	exprs := list(g + " > 0.5")
	for expr := range cases {
		exprs = append(exprs, expr)
	}
	r := newRig(t, list(otelmon.Attr("g"), otelmon.Attr("d")), exprs)
	for i := range 100 {
		r.Record(str("g", "A"), str("d", either(i%4 == 0, "yes", "no")))
		r.Record(str("g", "B"), str("d", either(i%4 == 0, "no", "yes")))
	}
	shown := func(r markov.Result) string {
		var texts []string
		for _, e := range r.Examples {
			texts = append(texts, strings.Join(e.Symbols, " "))
		}
		return strings.Join(slices.Compact(texts), ", ")
	}
	for expr, want := range cases {
		if got := shown(r.Result(expr)); got != want {
			t.Errorf("%s has the examples %q, want %q", expr, got, want)
		}
	}
	if got := shown(r.Result(exprs[0], "B")); got != "g=B d=no" {
		t.Errorf("the group B has the examples %q", got)
	}
}

func TestAFunnelSaysWhereVisitorsLeftAndNeverWho(t *testing.T) {
	const funnel = "P(.* step=paid | first step=cart) >= 0.9"
	r := newRig(t, list(otelmon.Attr("step"), otelmon.Entry()), list(funnel), otelmon.WithKey(otelmon.AttrKey("user"), time.Minute))
	first := map[string]bool{}
	for round, step := range list("cart", "address", "coupon", "card", "paid") {
		for user := range 300 {
			if leaves := list(2, 0, 4, 4, 2, 4)[user%6]; round <= leaves && (step != "coupon" || leaves == 2) {
				_, span := r.tracer.Start(background, "visit", server, trace.WithAttributes(str("step", step), str("user", fmt.Sprint("secret", user))))
				first[span.SpanContext().TraceID().String()] = round == 0
				span.End()
			}
		}
		r.Advance(time.Second)
	}
	r.Advance(2 * time.Minute)
	got := r.Result(funnel)
	if len(got.Exits) != 2 || got.Exits[0].After != "step=coupon" || got.Exits[1].After != "step=cart" || !slices.Contains(named(got), "symptom step=coupon") {
		t.Errorf("%v: the exits are %v, and it names %q", got, got.Exits, named(got))
	}
	at := slices.IndexFunc(got.Examples, func(e markov.Example) bool { return slices.Contains(e.Symbols, "step=coupon") })
	if at < 0 || len(got.Examples[at].Earlier) != 2 || !first[got.Examples[at].Earlier[0].TraceID] {
		t.Errorf("the examples are %+v", got.Examples)
	}
	w := httptest.NewRecorder()
	r.Handler().ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/?format=json", nil))
	if body := w.Body.String(); !json.Valid(w.Body.Bytes()) || strings.Contains(body, "secret") || !strings.Contains(body, `"exits":[`) || !strings.Contains(body, `"examples":[`) {
		t.Error(body)
	}
}

func TestBadOptionsForExplaining(t *testing.T) {
	for want, opt := range map[string]otelmon.Option{
		"{trace_id}": otelmon.WithTraceURL("https://ui.example/trace/"), "https://": otelmon.WithTraceURL("javascript:alert('{trace_id}')"),
		"key of sequences": otelmon.WithContrast("user"), "no name": otelmon.WithContrast(""),
	} {
		_, err := otelmon.New(otelmon.WithSymbols(otelmon.Entry()), otelmon.WithKey(otelmon.AttrKey("user"), 0), opt)
		wantError(t, err, want)
	}
	for _, opt := range list(otelmon.WithContrast("user"), otelmon.WithSymbols(otelmon.Attr("user"))) {
		_, err := otelmon.New(otelmon.WithSymbols(otelmon.Entry()), otelmon.WithMonitor("m", fewErrors, otelmon.Per(otelmon.BaggageKey("user"), 0)), opt)
		wantError(t, err, "key of sequences")
	}
}
