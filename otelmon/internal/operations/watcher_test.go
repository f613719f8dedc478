package operations_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations/meshtest"
	"github.com/otelmon/otelmon-go/otelmon/internal/sightings"
)

// script gives a trace a second, whose root "shop order" makes the calls that
// plan returns, one after another. A call is "name", or "name=milliseconds", and
// one that begins with "+" starts while the one before runs.
func script(plan func(r *rand.Rand) string) source {
	r, n := rand.New(rand.NewPCG(1, 2)), 0
	return func() *operations.Trace {
		n++
		began := int64(1e18) + int64(n)*1e9
		t := &operations.Trace{ID: [16]byte{byte(n), byte(n >> 8), 1}, Spans: []operations.Span{{Service: "shop", Name: "order", ID: 1, Start: began}}}
		now := began
		for call := range strings.FieldsSeq(plan(r)) {
			name, millis, start := call, int64(4), now
			if before, after, ok := strings.Cut(call, "="); ok {
				name = before
				_, _ = fmt.Sscan(after, &millis)
			}
			if name[0] == '+' {
				name, start = name[1:], t.Spans[len(t.Spans)-1].Start+1
			}
			now = max(now, start+millis*1e6)
			t.Spans = append(t.Spans, operations.Span{Service: "shop", Name: name, ID: uint64(len(t.Spans) + 1), Parent: 1, Start: start, End: start + millis*1e6})
		}
		t.Spans[0].End = now + 1e5
		return t
	}
}

func always(calls string) source { return script(func(*rand.Rand) string { return calls }) }

func oneOf(plans ...string) source {
	return script(func(r *rand.Rand) string { return plans[r.IntN(len(plans))] })
}

func TestChangesInWords(t *testing.T) {
	for _, c := range []struct {
		before, after source
		want          string
	}{
		{always("quote pay"), always("quote=210 pay"), "shop quote: self time 4 ms → 210 ms in 100% of calls"},
		{always("quote pay"), always("pay"), "shop order: no longer calls `quote`"},
		{always("quote pay"), always("quote pay pay pay"), "shop order: calls `pay` 2 times or more (typically 3) in 100% of calls, from 0%"},
		{always("quote pay"), always("quote pay refund"), "shop order: now calls `refund` in 100% of calls"},
		{always("quote pay ship"), always("quote ship pay"), "shop order: now calls `ship` after `quote` in 100% of calls"},
		// No call and no pair of calls is new: only the automaton's memory tells.
		{oneOf("card check log charge", "gift check log redeem"), oneOf("card check log redeem", "gift check log charge"), "after `log`"},
		{oneOf("", "a", "a", "a", "a", "a", "b", "b", "b", "b", "b"), oneOf("", "", "", "b"), "shop order: calls nothing in"},
		{oneOf("a +b +c pay", "b +a +c pay"), always("c +b +a pay"), ""},
		{always("quote=30 pay=300"), always("quote=58 pay=590"), ""},
	} {
		w := operations.NewWatcher(train(t, c.before, 500), scoring)
		at, got := feed(t, w, c.after, 100), firstSuspect(w)
		if (at > 0) != (c.want != "") || at > 0 && (!strings.Contains(got.String(), c.want) || len(got.Traces) != 3 || got.Traces[0][0] < 95) {
			t.Errorf("drift at %d with %v and the traces %x, want %q", at, got, got.Traces, c.want)
		}
	}
}

func TestDriftClearsAndIsNotLearned(t *testing.T) {
	config, calls := scoring, "quote pay"
	config.Growth = 24 * time.Hour
	w, next := operations.NewWatcher(nil, config), script(func(*rand.Rand) string { return calls })
	for round := range int64(2) {
		calls = "quote pay"
		if feed(t, w, next, 600); w.Drift() || w.Suspects() != nil {
			t.Fatalf("healthy, the suspects are %v", w.Suspects())
		}
		calls = "quote=300 pay retry"
		if at := feed(t, w, next, 20_000); at == 0 || at > 20 || !w.Drift() || w.Counts().Alarms != round+1 {
			t.Fatalf("drift at %d, and then %+v", at, w.Counts())
		}
	}
}

// However many requests a stall catches, it is one event.
func TestStallIsNoDrift(t *testing.T) {
	traffic := meshtest.New(1, 6).Traffic(1)
	traffic.Gap = time.Second
	w := operations.NewWatcher(train(t, traffic.Next, 1000), scoring)
	traffic.Gap, traffic.Slowdown = 5*time.Millisecond, 100
	at := feed(t, w, traffic.Next, 1000)
	traffic.Slowdown = 0
	if at += feed(t, w, traffic.Next, 3000); at > 0 {
		t.Errorf("a stall of five seconds is drift: %v", w.Suspects())
	}
	if traffic.Slowdown = 100; feed(t, w, traffic.Next, 3000) == 0 {
		t.Error("one of fifteen is none")
	}
}

// The catalog's spans look as ever, and have no status.
func TestCalleeThatAllGiveUpAfter(t *testing.T) {
	callers := func(shop, worker string) source {
		n := 0
		next := script(func(*rand.Rand) string { n++; return []string{shop, worker}[n%2] })
		return func() *operations.Trace {
			trace := next()
			for i := range trace.Spans {
				trace.Spans[i].Service = []string{"shop", "worker"}[n%2]
			}
			trace.Spans[1].Service = "catalog"
			return trace
		}
	}
	m := train(t, callers("get price show", "get store"), 500)
	for want, next := range map[string]source{"catalog": callers("get", "get"), "shop": callers("get", "get store")} {
		w := operations.NewWatcher(m, scoring)
		if feed(t, w, next, 100); firstSuspect(w).Service != want {
			t.Errorf("the suspects are %v, want %s first", w.Suspects(), want)
		}
	}
}

func TestGatewayRoutesTheMix(t *testing.T) {
	gateway := func(routes ...string) source {
		next := oneOf(routes...)
		return func() *operations.Trace {
			trace := next()
			trace.Spans[1].Service = "backend"
			return trace
		}
	}
	w := operations.NewWatcher(train(t, gateway("a", "b"), 500), scoring)
	if at := feed(t, w, gateway("b", "nightly"), 500); at > 0 {
		t.Errorf("another mix is drift: %v", w.Suspects())
	}
	if feed(t, w, gateway("b=200", "nightly"), 100) == 0 || firstSuspect(w).Operation != "b" {
		t.Errorf("the suspects are %v", w.Suspects())
	}
}

func TestNamesWithIDsAreNotKept(t *testing.T) {
	config, n := scoring, 0
	config.Growth = time.Hour
	next := script(func(*rand.Rand) string {
		n++
		// One is unique, and one comes many times in each of 19 traces.
		return fmt.Sprint("quote secret-", n, strings.Repeat(fmt.Sprint(" secret-user-", n/(sightings.Enough-1)), 3))
	})
	w := operations.NewWatcher(nil, config)
	heap := func(traces int) int64 {
		if at := feed(t, w, next, traces); at > 0 {
			t.Fatalf("drift at %d: %v", at, w.Suspects())
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	if before, after := heap(5000), heap(50_000); after > before+1<<18 {
		t.Errorf("the heap grew from %d to %d bytes", before, after)
	}
	live, err := w.Model(t.Context())
	check(t, err)
	for _, m := range []*operations.Model{live, train(t, next, 500)} {
		if data, _ := json.Marshal(m); strings.Contains(string(data), "secret") || m.Size() != 3 {
			t.Errorf("the model has %d operations: %.300s", m.Size(), data)
		}
	}
	w = operations.NewWatcher(train(t, always("quote"), 500), scoring)
	if feed(t, w, next, 100); firstSuspect(w).Change != "makes a new call in 100% of calls" {
		t.Errorf("the suspects are %v", w.Suspects())
	}
}

// Spans come in any order, some twice, with clocks that are off, and under B3
// with the id of their client.
func TestUntidyTracesGiveTheSameModel(t *testing.T) {
	model := func(untidy bool) string {
		traffic, r := meshtest.New(2, 6).Traffic(1), rand.New(rand.NewPCG(1, 1))
		data, err := json.Marshal(train(t, func() *operations.Trace {
			trace := traffic.Next()
			for i := range trace.Spans {
				s := &trace.Spans[i]
				if untidy && s.Service != "front" {
					s.Start, s.End = s.Start+5e9, s.End+5e9
				}
				if p := s.Parent; untidy && p > 0 && trace.Spans[p-1].Client {
					s.ID, s.Parent = p, trace.Spans[p-1].Parent
				} else if p > 0 {
					s.Parent = trace.Spans[p-1].ID
				}
			}
			if untidy {
				trace.Spans = append(trace.Spans, trace.Spans[r.IntN(len(trace.Spans))])
				r.Shuffle(len(trace.Spans), func(i, j int) { trace.Spans[i], trace.Spans[j] = trace.Spans[j], trace.Spans[i] })
			}
			return trace
		}, 200).Graph())
		check(t, err)
		var nodes operations.Graph
		check(t, json.Unmarshal(data, &nodes))
		var lines []string
		for _, n := range nodes {
			for _, c := range n.Calls {
				lines = append(lines, fmt.Sprintf("%v %s %v %.3f", n.Name, n.SelfTime, nodes[c.To].Name, c.Share))
			}
		}
		slices.Sort(lines)
		return strings.Join(lines, "\n")
	}
	if got, want := model(true), model(false); got != want || want == "" {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAddDoesNotAllocate(t *testing.T) {
	traffic := meshtest.New(1, 6).Traffic(1)
	w := operations.NewWatcher(train(t, traffic.Next, 1000), scoring)
	feed(t, w, traffic.Next, 1000)
	if n := testing.AllocsPerRun(1000, func() { _ = w.Add(t.Context(), traffic.Next()) }); n > 0 {
		t.Errorf("%v allocations a trace", n)
	}
}

// Whatever is read can judge any trace, name suspects, and be written again.
func FuzzModel(f *testing.F) {
	data, err := json.Marshal(train(f, oneOf("a b", "a +c b"), 50))
	check(f, err)
	f.Add(data, []byte{0, 0, 1, 1, 2, 1, 3, 3, 1, 2})
	f.Fuzz(func(t *testing.T, data, spans []byte) {
		m := new(operations.Model)
		if json.Unmarshal(data, m) != nil {
			return
		}
		var trace operations.Trace
		for i := 0; i+1 < min(len(spans), 64); i += 2 {
			a, b := spans[i], spans[i+1]
			trace.Spans = append(trace.Spans, operations.Span{
				Service: []string{"shop", "other"}[a>>7], Name: []string{"order", "a", "b", "c"}[a%4], Client: a&64 != 0, Failed: b&128 != 0,
				ID: uint64(a%8 + 1), Parent: uint64(b % 8), Start: int64(b) << 20, End: int64(a) << 22,
			})
		}
		for _, config := range []operations.Config{explaining, {FalseDrift: 0.01, Tolerance: 1.2, Growth: time.Hour}} {
			w := operations.NewWatcher(m, config)
			feed(t, w, always("b=900 a"), 30)
			feed(t, w, func() *operations.Trace { return &trace }, 40)
			if text := fmt.Sprint(w.Suspects()); strings.Contains(text, "NaN") {
				t.Error(text)
			}
			again, err := w.Model(t.Context())
			check(t, err)
			for i, g := 0, reread(t, again).Graph(); i < len(g); i++ {
				g.Automaton(i)
			}
		}
	})
}

func TestDamagedModels(t *testing.T) {
	data, err := json.Marshal(train(t, always("a b"), 50))
	check(t, err)
	for _, c := range [][2]string{
		{`"caller":0`, `"caller":2`}, {`"operation":1`, `"operation":9`}, {`"operation":"b"`, `"operation":"a"`}, {`"via":-1`, `"via":7`},
		{`"calls":[1,2]`, `"calls":[1,3]`}, {`"yes":49`, `"yes":51`}, {`"answers":[`, `"other":[`}, {`"covered":`, `"covered":-`},
		{`"positions":[`, `"positions":[` + strings.Repeat("{},", 5000)},
	} {
		damaged := strings.Replace(string(data), c[0], c[1], 1)
		if damaged == string(data) || json.Unmarshal([]byte(damaged), new(operations.Model)) == nil {
			t.Errorf("%s is not there, or %.40s is not refused", c[0], c[1])
		}
	}
}

func BenchmarkAdd(b *testing.B) {
	config := scoring
	config.Growth = time.Hour
	w, traffic := operations.NewWatcher(nil, config), meshtest.New(1, 40).Traffic(1)
	traces, spans := make([]operations.Trace, 2000), 0
	for i := range traces {
		traces[i].Spans = slices.Clone(traffic.Next().Spans)
	}
	feed(b, w, replay(traces), len(traces))
	for i := 0; b.Loop(); i++ {
		trace := &traces[i%len(traces)]
		spans += len(trace.Spans)
		check(b, w.Add(b.Context(), trace))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(spans), "ns/span")
}
