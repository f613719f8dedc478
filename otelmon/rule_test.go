package otelmon_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
)

// order is a request of 250 ms: an event, a child that fails with an event of
// its own, and a child that succeeds.
func order(tracer trace.Tracer) {
	at := func(ms int) trace.SpanEventOption { return trace.WithTimestamp(time.UnixMilli(1e12 + int64(ms))) }
	ctx, root := tracer.Start(background, "POST /order/{id}", server, at(0), trace.WithAttributes(
		str("http.request.method", "POST"), str("tier", "gold"), str("empty", ""), attribute.Int("items", 10),
		attribute.Bool("gift", true), attribute.Float64("weight", 2.5), attribute.StringSlice("tags", list("a", "", "b")),
		attribute.IntSlice("sizes", list(3, 300)), attribute.Float64("nan", math.NaN()),
	))
	root.AddEvent("checked", at(1), trace.WithAttributes(str("tier", "silver")))
	_, first := tracer.Start(ctx, "charge", at(2), trace.WithAttributes(str("tier", "inner")))
	first.AddEvent("timeout", at(3), trace.WithAttributes(attribute.Int("items", 101)))
	first.SetStatus(codes.Error, "")
	first.End(at(4))
	_, second := tracer.Start(ctx, "ship", at(5))
	second.End(at(200))
	root.End(at(250))
}

func TestRules(t *testing.T) {
	type rules = []otelmon.Rule
	for want, rules := range map[string]rules{
		`"POST /order/{id}" charge ship`:                         {otelmon.SpanName()},
		`"POST /order/{id}" checked charge timeout ship`:         {otelmon.SpanName(), otelmon.EventName()},
		`charge ship "POST /order/{id}"`:                         {otelmon.SpanName().AfterChildren()},
		`tier=gold tier=silver tier=inner`:                       {otelmon.Attr("tier"), otelmon.Attr("missing"), otelmon.Attr("empty")},
		`tier=gold tier=silver`:                                  {otelmon.Attr("tier").OnEntry()},
		`tier=inner timeout`:                                     {otelmon.Attr("tier").In("charge"), otelmon.EventName().In("charge")},
		`gift=true weight=2.5 items=10 items=101`:                {otelmon.Attr("gift"), otelmon.Attr("weight"), otelmon.Attr("items")},
		`tags=a tags=b sizes=3 sizes=300`:                        {otelmon.Attr("tags"), otelmon.Attr("sizes")},
		`n=upto-10 nan=invalid n=over-100`:                       {otelmon.Attr("items").Buckets(10, 100).As("n"), otelmon.Attr("nan").Buckets(1)},
		`tier=paid tier=inner`:                                   {otelmon.Attr("tier").Map(map[string]string{"gold": "paid", "silver": ""})},
		`tier=paid tier=rest tier=rest`:                          {otelmon.Attr("tier").Map(map[string]string{"gold": "paid"}).Otherwise("rest")},
		`status=ok status=error status=ok`:                       {otelmon.Status()},
		`route="/order/{id}" status=ok duration=100ms-1s`:        {otelmon.Entry()},
		`duration=5ms-250ms duration=upto-5ms`:                   {otelmon.Duration(5*time.Millisecond, 250*time.Millisecond).In("POST /order/{id}", "charge")},
		`charge=error ship=ok`:                                   {otelmon.Result("charge", "ship")},
		`pay=error`:                                              {otelmon.Result("charge").As("pay")},
		`region=north`:                                           {otelmon.ResourceAttr("region")},
		`span=charge`:                                            {otelmon.SpanName().As("span").Where(func(s otelmon.Span) bool { return s.Failed })},
		`kind=server kind=internal kind=internal`:                {otelmon.SpanFunc("kind", func(s otelmon.Span) string { return s.Kind.String() })},
		`span.kind=server span.kind=internal span.kind=internal`: {otelmon.Attr("span.kind")},
		`CHECKED TIMEOUT`:                                        {otelmon.EventFunc("", func(e otelmon.Event) string { return strings.ToUpper(e.Name) })},
	} {
		r := newRig(t, rules, list(exactly(want)))
		order(r.tracerWith(sdktrace.WithResource(resource.NewSchemaless(str("region", "north")))))
		r.want(exactly(want), once)
	}
}

func TestNewRefuses(t *testing.T) {
	rules := otelmon.WithSymbols(otelmon.Attr("group"), otelmon.Entry())
	monitor := func(expr string) otelmon.Option { return otelmon.WithMonitor("m", expr) }
	for part, opts := range map[string][]otelmon.Option{
		"expected":             {rules, monitor("P(group=A | ) > 1")},
		"\n":                   {rules, monitor("P(group=A >= 1")},
		"grp":                  {rules, monitor("P(status=ok | grp=A)")},
		"checkout":             {rules, monitor("P(checkout)")},
		"are ok, error":        {rules, monitor("P(status=failed)")},
		"upto-100ms, 100ms-1s": {rules, monitor("P(duration=fast)")},
		`"m"`:                  {rules, monitor("P(group=A)"), monitor("P(group=B)")},
		"AfterChildren":        {rules, monitor("P(.* status=ok within 1s)")},
		"P(route=pay | status=error) can never succeed": {rules, monitor("P(route=pay | status=error) < 0.01")},
		"P(status=error | status=ok) can never succeed": {rules, monitor("P(status=error | status=ok) < 0.01")},
		"P(.* status=error | status=ok) can never":      {rules, monitor("P(.* status=error | status=ok) < 0.01")},
		"no name":             {rules, otelmon.WithMonitor("", "P(group=A)")},
		"onfidence":           {rules, otelmon.WithMonitor("m", "P(group=A)", otelmon.Confidence(95))},
		"no rule":             {monitor("P(a)")},
		"zero Rule":           {otelmon.WithSymbols(otelmon.Rule{})},
		"rule 1: bucket":      {otelmon.WithSymbols(otelmon.Attr("n").Buckets(2, 1))},
		"function is nil":     {otelmon.WithSymbols(otelmon.SpanFunc("k", nil))},
		"key is empty":        {rules, otelmon.WithKey(otelmon.AttrKey(""), 0)},
		"cannot have keys":    {rules, otelmon.WithKey(otelmon.TraceKey(), 0), otelmon.WithStream()},
		"would reach metrics": {rules, otelmon.WithKey(otelmon.AttrKey("group"), 0)},
		"negative":            {rules, otelmon.WithLimits(otelmon.Limits{Held: -1})},
		"WithModel":           {rules, otelmon.WithModel(strings.NewReader("{"))},
	} {
		o, err := otelmon.New(opts...)
		wantError(t, err, part)
		if err == nil {
			_ = o.Shutdown(background)
		}
	}
}

func TestEventualSymbolFromSeveralSpansIsReported(t *testing.T) {
	const vague, precise = "P(.* status=ok | status=error)", "P(.* pay=ok | pay=error)"
	r := newRig(t, list(otelmon.Status(), otelmon.Result("charge").As("pay")), list(vague, precise))
	order(r.tracer)
	says := func(monitor string) bool {
		return strings.Contains(strings.Join(r.Result(monitor).Warnings, ""), "several names")
	}
	if !says(vague) || says(precise) {
		t.Errorf("got %q and %q", r.Result(vague).Warnings, r.Result(precise).Warnings)
	}
}

func TestAwaitingAParticularSymbolIsSound(t *testing.T) {
	r := newRig(t, list(otelmon.Attr("gen_ai.operation.name").As("op"), otelmon.Status()),
		list("P(.* op=execute_tool | op=execute_tool)", "P(.* status=error)"))
	r.span(background, "agent", func(ctx context.Context) {
		for _, tool := range list("search", "fetch") {
			r.span(ctx, tool, func(ctx context.Context) { trace.SpanFromContext(ctx).SetStatus(codes.Error, "") },
				trace.WithAttributes(str("gen_ai.operation.name", "execute_tool")))
		}
	})
	r.WantNoWarnings()
}

func TestRoutesOfOlderInstrumentations(t *testing.T) {
	get, charge := str("http.method", "GET"), list(str("rpc.service", "shop.Pay"), str("rpc.method", "Charge"))
	for _, c := range []struct {
		name  string
		attrs []attribute.KeyValue
		want  string
	}{
		{"shop", list(get, str("http.route", "/cart/:id")), "/cart/:id"},
		{"shop", list(get, str("http.route", "GET /cart/{id}")), "/cart/{id}"},
		{"GET", list(get, str("http.route", "cart/<int:id>")), "cart/<int:id>"},
		{"/cart/{id}", list(get), "/cart/{id}"},
		{"HTTP GET /cart/{id}", list(get), "/cart/{id}"},
		{"GET /cart?session=7", list(get), "/cart"},
		{"HTTP GET", list(get, str("http.target", "/cart/7")), "unknown"},
		{"shop", list(str("http.target", "/cart/7")), "unknown"},
		{"HTTP GET route not found", list(get), "unknown"},
		{"shop.Pay/Charge", list(str("rpc.method", "shop.Pay/Charge")), "shop.Pay/Charge"},
		{"shop.Pay/Charge", charge, "shop.Pay/Charge"},
		{"/shop.Pay/Charge", charge, "shop.Pay/Charge"},
		{"grpc.shop.Pay/Charge", charge, "shop.Pay/Charge"},
		{"grpc.request", charge, "shop.Pay/Charge"},
		{"resize", nil, "resize"},
	} {
		expr := exactly(otelmon.Symbol("route", c.want))
		r := newRig(t, list(otelmon.Route()), list(expr))
		r.span(background, c.name, nil, server, trace.WithAttributes(c.attrs...))
		r.want(expr, once)
	}
}

func TestPanickingFunctionsStayOutOfTheRequest(t *testing.T) {
	const expr = "P(b | a)"
	boom := func(s otelmon.Span) string {
		if s.Name == "boom" {
			panic(errors.New("boom"))
		}
		return ""
	}
	for name, opts := range map[string][]otelmon.Option{
		"rule":  {otelmon.WithSymbols(otelmon.SpanFunc("", boom))},
		"where": {otelmon.WithSymbols(otelmon.Status().Where(func(s otelmon.Span) bool { return boom(s) != "" }))},
		"key":   {otelmon.WithKey(otelmon.FuncKey(func(s otelmon.Span) string { return boom(s) + "k" }), time.Second)},
	} {
		r := newRig(t, list(otelmon.SpanName().In("a", "b")), list(expr), opts...)
		r.span(background, "a", func(ctx context.Context) {
			r.span(ctx, "boom", nil)
			r.span(ctx, "b", nil)
		})
		r.Advance(time.Minute)
		// What the function would have given might have failed the trial.
		if c := r.counts(expr); c.Successes+c.Failures > 0 || c.Lost == 0 {
			t.Errorf("%s: got %+v", name, c)
		}
		r.wantDropped("panic", 1)
	}

	r := newRig(t, list(otelmon.SpanName()), list(expr), otelmon.WithEntrySpans(func(sdktrace.ReadOnlySpan) bool { panic("boom") }))
	r.span(background, "a", func(ctx context.Context) { r.span(ctx, "b", nil) })
	r.want(expr, once)
	r.wantDropped("panic", 1)
}
