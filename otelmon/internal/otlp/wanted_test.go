package otlp_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// A Go function may read anything, so beside one the converter leaves nothing out.
func TestWhatIsNotConvertedChangesNoSymbol(t *testing.T) {
	readsAll := rules.Rule{Source: rules.SpanFunc, SpanFunc: func(rules.Span) string { return "" }}
	choices := [][]rules.Rule{
		rules.Inbound(nil), {{Source: rules.Route, Key: "r"}}, {{Source: rules.Result}}, {{Source: rules.EventName}},
		{{Source: rules.Attr, Attribute: "plan"}}, {{Source: rules.Attr, Attribute: "tier", EntryOnly: true}},
	}
	attrs := [][2]string{
		{"plan", "free"}, {"tier", "gold"}, {"http.request.method", "GET"}, {"http.method", "GET"}, {"http.route", "/cart"},
		{"http.response.status_code", "200"}, {"http.status_code", "200"}, {"http.target", "/readyz"}, {"url.path", "/healthz"},
		{"rpc.method", "Get"}, {"rpc.service", "shop"}, {"user_agent.original", "kube-probe/1"}, {"http.user_agent", "GoogleHC/1"},
	}
	random := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		var list []rules.Rule
		for _, i := range random.Perm(len(choices))[:1+random.IntN(3)] {
			list = append(list, choices[i]...)
		}
		lean, full := newOneTrace(t, list...), newOneTrace(t, append(list, readsAll)...)
		for id := range byte(20) {
			traces, span := batch(id+1, id/2, "work")
			span.SetKind(ptrace.SpanKind(random.IntN(4)))
			for _, i := range random.Perm(len(attrs))[:random.IntN(4)] {
				span.Attributes().PutStr(attrs[i][0], attrs[i][1])
			}
			for range random.IntN(3) {
				event := span.Events().AppendEmpty()
				event.SetName([]string{"exception", "retry"}[random.IntN(2)])
				event.Attributes().PutStr("tier", "of an event")
			}
			lean.Traces(traces, lean.lookup)
			full.Traces(traces, full.lookup)
		}
		texts := func(o *oneTrace) (texts []string) {
			for _, id := range o.Finish(&o.Trace).Symbols() {
				texts = append(texts, o.alphabet.Text(id))
			}
			return texts
		}
		if got, want := texts(lean), texts(full); !slices.Equal(got, want) {
			t.Fatalf("the rules %+v give\n%v, want\n%v", list, got, want)
		}
	}
}
