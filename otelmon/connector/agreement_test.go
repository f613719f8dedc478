package connector

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric/noop"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// idles are the keys of the random traffic, and their idle times.
var idles = map[string]time.Duration{"visitor": 30 * time.Second, "team": 10 * time.Second}

// randomMonitor is a monitor that can be written in Go and in YAML.
type randomMonitor struct{ name, expr, key string }

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomMonitors(random *rand.Rand) (monitors []randomMonitor) {
	for i := range 24 {
		key := []string{"", "visitor", "team"}[i%3]
		outcome := pick(random, "b", ".* c", ".* status=error", "[^a]* b", ". END", "[b c]+ status=ok", ".* b .* c", "[^c]* END")
		within := pick(random, "", "", " within 150ms", " within 5s", " within 1m")
		first := pick(random, "", "first ")
		given := pick(random, "", " | "+first+"a", " | "+first+"a status=ok", " | "+first+"plan=$g", " | "+first+"plan=$g a", " | "+first+"ping")
		monitors = append(monitors, randomMonitor{fmt.Sprint("m", i), "P(" + outcome + within + given + ")", key})
	}
	return monitors
}

func yamlOf(monitors []randomMonitor) string {
	text := `
symbols: [{attribute: plan}, {read: name}, {read: status, after: true}, {read: events}]
traces: {wait: 2s, root_wait: 3s}
learner: {disabled: true}
metrics_flush_interval: 1h
monitors:
`
	for _, m := range monitors {
		text += fmt.Sprintf("  - {name: %s, expr: %q, key: %q, idle: %v}\n", m.name, m.expr, m.key, idles[m.key])
	}
	return text
}

func observerOf(monitors []randomMonitor) *otelmon.Observer {
	opts := []otelmon.Option{
		otelmon.WithSymbols(otelmon.Attr("plan"), otelmon.SpanName(), otelmon.Status().AfterChildren(), otelmon.EventName()),
		otelmon.WithoutLearning(), otelmon.WithMeterProvider(noop.NewMeterProvider()),
	}
	for _, m := range monitors {
		per := otelmon.PerRequest()
		if m.key != "" {
			per = otelmon.Per(otelmon.AttrKey(m.key), idles[m.key])
		}
		opts = append(opts, otelmon.WithMonitor(m.name, m.expr, per))
	}
	return must(otelmon.New(opts...))
}

// serveRandomly makes requests that overlap, with idle gaps, and some without keys.
func serveRandomly(seed uint64, tracer trace.Tracer) {
	random, last := rand.New(rand.NewPCG(seed, 2)), map[attribute.KeyValue]time.Time{}
	var wg sync.WaitGroup
	for i := range uint64(150) {
		time.Sleep(time.Duration(random.ExpFloat64() * float64(pick(random, time.Second/20, time.Second, time.Second, 6*time.Second))))
		var keys []attribute.KeyValue
		for _, key := range []attribute.KeyValue{attribute.Int("visitor", random.IntN(8)), attribute.Int("team", random.IntN(3))} {
			// The connector's idle time begins after a trace's wait, so gaps just above it differ.
			over := time.Since(last[key]) - idles[string(key.Key)]
			if random.IntN(10) > 0 && (over < 0 || over > 5*time.Second) {
				keys, last[key] = append(keys, key), time.Now()
			}
		}
		own := rand.New(rand.NewPCG(seed, 3+i))
		wg.Go(func() { work(context.Background(), own, tracer, keys, 0) })
	}
	wg.Wait()
}

// work makes a span and its descendants, of which one has the keys. It takes under 2 s.
func work(ctx context.Context, random *rand.Rand, tracer trace.Tracer, keys []attribute.KeyValue, depth int) {
	pause := func() { time.Sleep(time.Duration(1 + random.Int64N(int64(80*time.Millisecond)))) }
	ctx, span := tracer.Start(ctx, pick(random, "a", "a", "b", "c"))
	defer span.End()
	children := random.IntN(3 - depth)
	if children == 0 || random.IntN(2) == 0 {
		span.SetAttributes(keys...)
		keys = nil
	}
	if depth == 0 {
		span.SetAttributes(attribute.String("plan", pick(random, "free", "paid", "trial")))
	}
	for range children {
		pause()
		work(ctx, random, tracer, keys, depth+1)
		keys = nil
	}
	if pause(); random.IntN(4) == 0 {
		span.AddEvent("ping")
	}
	if pause(); random.IntN(5) == 0 {
		span.SetStatus(codes.Error, "")
	}
}

// relay exports each span to a connector after a delay of its own, and to a recording.
type relay struct {
	to        *rig
	mu        sync.Mutex
	recording bytes.Buffer
}

func (*relay) Shutdown(context.Context) error { return nil }

func (r *relay) ExportSpans(_ context.Context, spans []sdktrace.ReadOnlySpan) error {
	for _, from := range spans {
		batch := ptrace.NewTraces()
		to := batch.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty().Spans().AppendEmpty()
		to.SetTraceID(pcommon.TraceID(from.SpanContext().TraceID()))
		to.SetSpanID(pcommon.SpanID(from.SpanContext().SpanID()))
		to.SetParentSpanID(pcommon.SpanID(from.Parent().SpanID()))
		to.SetName(from.Name())
		to.SetStartTimestamp(pcommon.NewTimestampFromTime(from.StartTime()))
		to.SetEndTimestamp(pcommon.NewTimestampFromTime(from.EndTime()))
		if from.Status().Code == codes.Error {
			to.Status().SetCode(ptrace.StatusCodeError)
		}
		for _, a := range from.Attributes() {
			check(to.Attributes().PutEmpty(string(a.Key)).FromRaw(a.Value.AsInterface()))
		}
		for _, e := range from.Events() {
			event := to.Events().AppendEmpty()
			event.SetName(e.Name)
			event.SetTimestamp(pcommon.NewTimestampFromTime(e.Time))
		}
		time.AfterFunc(time.Duration(from.EndTime().UnixNano()%500)*time.Millisecond, func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.recording.Write(append(must(new(ptrace.JSONMarshaler).MarshalTraces(batch)), '\n'))
			check(r.to.traces.ConsumeTraces(context.Background(), batch))
		})
	}
	return nil
}

// tally has the counts of each monitor and term.
type tally map[string]report.TermJSON

func (t tally) add(monitor string, terms []report.TermJSON) {
	for _, term := range terms {
		term.Used = 0 // a recording is judged over all time
		t[monitor+" "+term.Term] = term
	}
}

func tallyOf(results []markov.Result) tally {
	t := tally{}
	for i := range results {
		t.add(results[i].Monitor, report.JSON(&results[i]).Terms)
	}
	return t
}

func tallyOfCommand(t *testing.T, command, yaml string, recording []byte) tally {
	dir := t.TempDir()
	check(os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(yaml), 0o600))
	check(os.WriteFile(filepath.Join(dir, "traces.jsonl"), recording, 0o600))
	eval := exec.Command(command, "eval", "--json", "--config", "config.yaml", "traces.jsonl")
	var messages bytes.Buffer
	eval.Dir, eval.Stderr = dir, &messages
	out, err := eval.Output()
	if err != nil {
		t.Fatal(err, &messages)
	}
	counts := tally{}
	for line := range bytes.Lines(out) {
		var result struct {
			Monitor string
			Terms   []report.TermJSON
		}
		check(json.Unmarshal(line, &result))
		counts.add(result.Monitor, result.Terms)
	}
	return counts
}

func TestSDKCommandAndConnectorCountAlike(t *testing.T) {
	command := buildCommand(t)
	var sum report.TermJSON
	for seed := range uint64(testenv.Sized(1, 30, 300)) {
		monitors := randomMonitors(rand.New(rand.NewPCG(seed, 1)))
		var sdk, connector tally
		var exporter relay
		simulate(t, yamlOf(monitors), func(r *rig) {
			observer := observerOf(monitors)
			exporter.to = r
			provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(observer), sdktrace.WithSyncer(&exporter))
			serveRandomly(seed, provider.Tracer("test"))
			// A last request shows that the recording went on until every key was idle.
			pass(2 * time.Minute)
			_, last := provider.Tracer("test").Start(t.Context(), "last")
			last.End()
			pass(5 * time.Second)
			sdk, connector = tallyOf(observer.Snapshot().Results), tallyOf(r.traces.(*share).source.Report().Results)
			check(provider.Shutdown(t.Context()))
		})
		for way, got := range map[string]tally{"connector": connector, "command": tallyOfCommand(t, command, yamlOf(monitors), exporter.recording.Bytes())} {
			if diff := cmp.Diff(sdk, got); diff != "" {
				t.Errorf("seed %d (-SDK +%s):\n%s", seed, way, diff)
			}
		}
		for _, term := range sdk {
			sum.Trials, sum.Successes, sum.Lost, sum.Doubted = sum.Trials+term.Trials, sum.Successes+term.Successes, sum.Lost+term.Lost, sum.Doubted+term.Doubted
		}
	}
	if min(sum.Successes, sum.Trials-sum.Successes) < 100 || min(sum.Lost, sum.Doubted) == 0 {
		t.Errorf("too little was compared: %+v", sum)
	}
}
