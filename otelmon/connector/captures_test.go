package connector

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.yaml.in/yaml/v3"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

// capture is a public recording, with the counts that a separate implementation
// gives for it.
type capture struct {
	name, settings string
	want           map[string]trials
}

var captures = []capture{
	{"hipstershop", `
symbols: [{attribute: version}, {read: status}]
monitors:
  - {name: new, expr: "P(status=error | version=v350.10)"}
  - {name: old, expr: "P(status=error | version=v350.9)"}
  - {name: retry, expr: "P(.* version=v350.9 | version=v350.10)"}
`, map[string]trials{"new": {Successes: 347}, "old": {Failures: 116}, "retry": {Successes: 76, Failures: 130 - 76}}},
	{"astronomy", `
symbols: [{read: name}, {read: status}]
monitors: [{name: failing, expr: "P(.* status=error)"}]
`, map[string]trials{"failing": {Successes: 1254, Failures: 13211 - 1254, Doubted: 4500}}}, // 38% lack a root
}

func (c capture) path(tb testing.TB) string { return testenv.Data(tb, "otlp/"+c.name+".otlp.jsonl.gz") }

// recorded is a span with its resource.
type recorded struct {
	resource ptrace.ResourceSpans
	span     ptrace.Span
}

var loaded = map[string][]recorded{}

// spans returns the spans in the order of the file.
func (c capture) spans(tb testing.TB) []recorded {
	if loaded[c.name] != nil {
		return slices.Clone(loaded[c.name])
	}
	lines := bufio.NewReader(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(c.path(tb)))))))
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return slices.Clone(loaded[c.name])
		}
		for _, resource := range must(new(ptrace.JSONUnmarshaler).UnmarshalTraces(line)).ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				for _, s := range scope.Spans().All() {
					loaded[c.name] = append(loaded[c.name], recorded{resource, s})
				}
			}
		}
	}
}

// batchSize is that of the SDKs' batch span processor.
const batchSize = 512

func inBatches(spans []recorded) (batches []ptrace.Traces) {
	for chunk := range slices.Chunk(spans, batchSize) {
		batch, lists := ptrace.NewTraces(), map[ptrace.ResourceSpans]ptrace.SpanSlice{}
		for _, r := range chunk {
			if _, ok := lists[r.resource]; !ok {
				resource := batch.ResourceSpans().AppendEmpty()
				r.resource.Resource().CopyTo(resource.Resource())
				lists[r.resource] = resource.ScopeSpans().AppendEmpty().Spans()
			}
			r.span.CopyTo(lists[r.resource].AppendEmpty())
		}
		batches = append(batches, batch)
	}
	return batches
}

// shuffled scatters the spans of every trace over batches, and repeats a tenth of
// those, as an exporter does that got no answer.
func shuffled(spans []recorded) []ptrace.Traces {
	random := rand.New(rand.NewPCG(9, 10))
	random.Shuffle(len(spans), func(i, j int) { spans[i], spans[j] = spans[j], spans[i] })
	batches := inBatches(spans)
	return append(batches, batches[:len(batches)/10]...)
}

func (r *rig) sendAll(batches []ptrace.Traces) {
	for _, batch := range batches {
		check(r.traces.ConsumeTraces(r.tb.Context(), batch))
	}
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("takes a great many spans")
	}
}

func TestCaptures(t *testing.T) {
	skipIfShort(t)
	for _, c := range captures {
		t.Run(c.name, func(t *testing.T) {
			batches := shuffled(c.spans(t))
			simulate(t, c.settings+"learner: {disabled: true}", func(r *rig) {
				for range 2 { // the second time, every span is a repeat
					r.sendAll(batches)
					pass(settled)
					for monitor, want := range c.want {
						if got := r.trials(monitor); !got.fit(want) {
							t.Errorf("%s has %+v, want %+v", monitor, got, want)
						}
					}
				}
			})
		})
	}
}

func TestCountsAreThoseOfTheCommand(t *testing.T) {
	skipIfShort(t)
	var example struct {
		Connectors struct{ Otelmon map[string]any }
	}
	check(yaml.Unmarshal(must(os.ReadFile("config.yaml")), &example))
	delete(example.Connectors.Otelmon, "storage") // these tests have no extension
	settings := string(must(yaml.Marshal(example.Connectors.Otelmon)))

	const sessions = `
symbols: [{read: name}, {read: status}]
sequences: {key: session.id}
monitors:
  - {name: any, expr: "P(.* status=error)"}
  - {name: twice, expr: "P(.* status=error | status=error)"}
  - {name: pages, expr: "P(. GET | GET)"}
`
	keyed := filepath.Join(t.TempDir(), "keyed.yaml")
	check(os.WriteFile(keyed, []byte(sessions), 0o600))

	empty := filepath.Join(t.TempDir(), "empty.yaml")
	check(os.WriteFile(empty, []byte("connectors:\n  otelmon:\n"), 0o600))

	command := buildCommand(t)
	for _, c := range []struct {
		capture
		file, settings string
	}{
		{captures[0], "config.yaml", settings},
		{captures[1], empty, "metrics_flush_interval: 1m\n"},
		{captures[1], keyed, strings.Replace(sessions, "session.id", "session.id, idle: 1m", 1)},
	} {
		t.Run(c.name+"/"+filepath.Base(c.file), func(t *testing.T) {
			eval := exec.Command(command, "eval", "--json", "--config", c.file, c.path(t))
			var messages bytes.Buffer
			eval.Stderr = &messages
			out, err := eval.Output()
			if err != nil && eval.ProcessState.ExitCode() != 1 { // 1 is a verdict
				t.Fatal(err, &messages)
			}
			batches := shuffled(c.spans(t))
			simulate(t, c.settings+"learner: {disabled: true}", func(r *rig) {
				r.sendAll(batches)
				pass(3 * settled)
				compareWithCommand(r, out)
			})
		})
	}
}

func buildCommand(t *testing.T) string {
	command := filepath.Join(t.TempDir(), "otelmon.exe")
	run(t, testenv.Root(), "go", "build", "-ldflags=-s -w", "-o", command, "./otelmon/cmd/otelmon")
	return command
}

func compareWithCommand(r *rig, out []byte) {
	terms := 0
	for line := range bytes.Lines(out) {
		var result struct {
			Monitor string
			Terms   []struct {
				Term                                      string
				Trials, Successes, Pending, Lost, Doubted int
			}
		}
		check(json.Unmarshal(line, &result))
		for _, term := range result.Terms {
			want := trials{Successes: term.Successes, Failures: term.Trials - term.Successes, Pending: term.Pending, Lost: term.Lost, Doubted: term.Doubted}
			got := r.trials(result.Monitor, "term="+term.Term)
			if got.Doubted = min(got.Doubted, want.Doubted); got != want { // the connector also doubts traces that were overtaken
				r.tb.Errorf("%s: the connector has %+v, and the command %+v", term.Term, got, want)
			}
			terms++
		}
	}
	if got := len(r.points("pending")); terms == 0 || got != terms {
		r.tb.Errorf("the connector has %d terms, and the command %d", got, terms)
	}
}

func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, out)
	}
}

func eachSpan(batch ptrace.Traces, visit func(ptrace.Span)) {
	for _, resource := range batch.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, s := range scope.Spans().All() {
				visit(s)
			}
		}
	}
}

// fit reports whether the counts of a capture are as wanted. Up to a fifth more may be
// doubted, since which callers are missed depends on when the first of their kind came.
func (c trials) fit(want trials) bool {
	more := c.Doubted - want.Doubted
	c.Doubted = want.Doubted
	return c == want && more >= 0 && more <= want.Doubted/5
}
