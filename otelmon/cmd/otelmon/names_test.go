package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// loads returns a file of traces that each load another user, in so many milliseconds.
func loads(t *testing.T, from, n, millis int) string {
	var lines strings.Builder
	for i := from; i < from+n; i++ {
		span := func(id int, parent, name string, millis int) string {
			return fmt.Sprintf(`{"traceId":"%032x","spanId":"%016x","parentSpanId":%q,"name":%q,"startTimeUnixNano":"%d000000000","endTimeUnixNano":"%[5]d%03d000000"}`,
				i, id, parent, name, 1_700_000_000+i, millis)
		}
		fmt.Fprintf(&lines, `{"resourceSpans":[{"scopeSpans":[{"spans":[%s,%s]}]}]}`+"\n",
			span(1, "", "GET /u", millis+5), span(2, "0000000000000001", fmt.Sprintf("load user%d@mail.example", i), millis))
	}
	return file(t, "traces.jsonl", lines.String())
}

func TestNamesThatNoRuleAskedFor(t *testing.T) {
	dir, normal := t.TempDir(), loads(t, 1, 300, 4)
	model, svg := filepath.Join(dir, "m.json"), filepath.Join(dir, "m.svg")
	for _, flags := range [][]string{{"--symbol", "name"}, {"--stream"}, {"--config", file(t, "c.yaml", "rules_only: true")}, nil} {
		succeed(t, append([]string{"learn", "-o", model, "--svg", svg, normal}, flags...)...)
		for _, path := range []string{model, svg} {
			data, err := os.ReadFile(path)
			asked := len(flags) > 0 && flags[0] == "--symbol"
			if text := string(data); err != nil || strings.Contains(text, "@mail") != asked || !strings.Contains(text, "GET /u") {
				t.Errorf("with %q, %s has %.300s (%v)", flags, path, text, err)
			}
		}
	}
	contains(t, succeed(t, "score", "--model", model, loads(t, 1000, 100, 4)).stdout, "Anomalous: 0,", "No drift")
	contains(t, succeed(t, "explain", "--model", model, loads(t, 1000, 100, 300)).stdout, "Drift came on", "(unnamed)", "self time 4 ms → 300 ms")
	contains(t, succeed(t, "symbols", normal).stdout, "user1@mail.example")
	contains(t, succeed(t, "learn", "-o", model, loads(t, 1, 5, 4)).stderr, "add --symbol name")
}
