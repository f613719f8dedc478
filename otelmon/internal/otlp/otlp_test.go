package otlp_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/otlp"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// oneTrace gathers everything in one Trace.
type oneTrace struct {
	*otlp.Converter
	otlp.Trace
	alphabet *symbol.Alphabet
}

func newOneTrace(t *testing.T, list ...rules.Rule) *oneTrace {
	t.Helper()
	alphabet, err := symbol.NewAlphabet(symbol.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	set, err := rules.Compile(alphabet, nil, list, nil)
	if err != nil {
		t.Fatal(err)
	}
	return &oneTrace{Converter: otlp.NewConverter(set, list), alphabet: alphabet}
}

func (o *oneTrace) lookup(trace.TraceID) *otlp.Trace { return &o.Trace }

func (o *oneTrace) expect(t *testing.T, want string) {
	t.Helper()
	var words []string
	for _, step := range new(tree.Sorter).Steps(o.Finish(&o.Trace)) {
		if step.Symbol == symbol.Gap {
			words = append(words, "(gap)")
		} else {
			words = append(words, o.alphabet.Text(step.Symbol))
		}
	}
	if got := strings.Join(words, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// batch returns a batch of one span, which starts at the time of its id.
func batch(id, parent byte, name string) (ptrace.Traces, ptrace.Span) {
	traces := ptrace.NewTraces()
	rs := traces.ResourceSpans().AppendEmpty()
	rs.Resource().Attributes().PutStr("service", "s"+name)
	span := rs.ScopeSpans().AppendEmpty().Spans().AppendEmpty()
	span.SetTraceID(pcommon.TraceID{1})
	span.SetSpanID(pcommon.SpanID{id})
	span.SetParentSpanID(pcommon.SpanID{parent})
	span.SetName(name)
	span.SetStartTimestamp(pcommon.Timestamp(id))
	span.SetEndTimestamp(100)
	return traces, span
}

func TestBatchesInAnyOrderAndRepeated(t *testing.T) {
	a, _ := batch(1, 0, "a")
	b, inner := batch(2, 1, "b")
	inner.Events().AppendEmpty().SetName("retry")
	inner.Status().SetCode(ptrace.StatusCodeError)
	c, server := batch(9, 2, "c")
	server.SetKind(ptrace.SpanKindServer)
	d, remote := batch(3, 1, "d")
	remote.SetFlags(0x301)

	rng := rand.New(rand.NewPCG(1, 1))
	batches := []ptrace.Traces{a, b, c, d, b, a}
	for range 20 {
		rng.Shuffle(len(batches), func(i, j int) { batches[i], batches[j] = batches[j], batches[i] })
		o := newOneTrace(t, rules.Rule{Source: rules.Resource, Attribute: "service"}, rules.Rule{Source: rules.Result}, rules.Rule{Source: rules.EventName})
		for _, batch := range batches {
			o.Traces(batch, o.lookup)
		}
		o.expect(t, "service=sa a=ok b=error retry service=sc c=ok service=sd d=ok")
		if o.End() != 100 {
			t.Errorf("End = %d", o.End())
		}
	}
}

func TestAttributeValues(t *testing.T) {
	traces, span := batch(1, 0, "a")
	raw := map[string]any{"s": "x", "i": 7, "f": 2.5, "b": true, "list": []any{"p", 1, []any{"q"}}, "m": map[string]any{"k": "v"}, "none": nil, "secret": "y"}
	if err := span.Attributes().FromRaw(raw); err != nil {
		t.Fatal(err)
	}
	span.Events().AppendEmpty().Attributes().PutStr("s", "event")
	var list []rules.Rule
	for _, name := range []string{"i", "s", "f", "b", "list", "m", "none", "absent"} {
		list = append(list, rules.Rule{Source: rules.Attr, Attribute: name})
	}
	o := newOneTrace(t, list...)
	o.Traces(traces, o.lookup)
	o.expect(t, `i=7 s=x f=2.5 b=true list=p list=1 list=q m={"k":"v"} s=event`)
}

func TestUnnamedAttributesCostNoAllocation(t *testing.T) {
	traces, span := batch(1, 0, "a")
	o := newOneTrace(t, rules.Rule{Source: rules.SpanName})
	convert := func() {
		o.Reset()
		o.Traces(traces, o.lookup)
	}
	bare := testing.AllocsPerRun(10, convert)
	span.Attributes().PutEmptySlice("list").AppendEmpty().SetStr("x")
	if got := testing.AllocsPerRun(10, convert); got != bare {
		t.Errorf("%v allocations, and %v without the attribute", got, bare)
	}
}

func TestDroppedEventsLeaveAGap(t *testing.T) {
	traces, span := batch(1, 0, "a")
	span.SetDroppedEventsCount(3)
	span.Events().AppendEmpty().SetName("kept")
	o := newOneTrace(t, rules.Rule{Source: rules.SpanName}, rules.Rule{Source: rules.EventName})
	o.Traces(traces, o.lookup)
	o.expect(t, "a (gap) kept (gap)")

	// Go's SDK is known to drop the oldest.
	traces.ResourceSpans().At(0).Resource().Attributes().PutStr("telemetry.sdk.language", "go")
	o.Reset()
	o.Traces(traces, o.lookup)
	o.expect(t, "a (gap) kept")
}

func TestSpansLeftOut(t *testing.T) {
	o := newOneTrace(t, rules.Rule{Source: rules.SpanName})
	noID, _ := batch(0, 0, "a")
	valid, _ := batch(1, 0, "b")
	if n := o.Traces(noID, o.lookup); n != 1 || o.Size() != 0 {
		t.Errorf("%d invalid, size %d", n, o.Size())
	}
	if n := o.Traces(valid, func(trace.TraceID) *otlp.Trace { return nil }); n != 0 {
		t.Errorf("a span that the caller declined counted as invalid")
	}
}

func TestRecordsBeforeTheirSpans(t *testing.T) {
	logs := plog.NewLogs()
	records := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords()
	record := func(span byte, k string) plog.LogRecord {
		r := records.AppendEmpty()
		r.SetTraceID(pcommon.TraceID{1})
		r.SetSpanID(pcommon.SpanID{span})
		r.Attributes().PutStr("k", k)
		return r
	}
	record(2, "inner").SetEventName("deep")
	late := record(1, "outer")
	late.Attributes().PutStr("event.name", "late")
	late.SetObservedTimestamp(50)

	for entryOnly, want := range map[bool]string{false: "deep k=inner late k=outer", true: "deep late k=outer"} {
		o := newOneTrace(t, rules.Rule{Source: rules.EventName}, rules.Rule{Source: rules.Attr, Attribute: "k", EntryOnly: entryOnly})
		o.Logs(logs, o.lookup)
		for id := range byte(2) {
			traces, _ := batch(id+1, id, "")
			o.Traces(traces, o.lookup)
		}
		o.expect(t, want)
	}
}

// Without a rule for attributes or events, the converter reads those only here.
func TestPanicUnderAServerSpanIsAnError(t *testing.T) {
	traces, span := batch(1, 0, "a")
	span.SetKind(ptrace.SpanKindServer)
	span.Attributes().PutStr("http.request.method", "GET")
	span.Events().AppendEmpty().SetName("exception")
	next, _ := batch(2, 1, "b")
	o := newOneTrace(t, rules.Rule{Source: rules.Result})
	o.Traces(traces, o.lookup)
	o.Traces(next, o.lookup)
	o.expect(t, "a=error b=ok")
}
