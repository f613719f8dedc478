package connector

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestAViolationIsLoggedWithItsCauseAndHasExemplars(t *testing.T) {
	const config = `
symbols: [{read: status}]
monitors: [{name: errors, expr: P(.* status=error) < 0.01}]
contrast: [version]
trace_url: https://ui.example/{trace_id}`
	simulate(t, config, func(r *rig) {
		pass(time.Second / 2) // so that traces close between exports, and each export has a new example
		for second := range 60 {
			for i := range 20 {
				r.send(span{trace: 1 + 20*second + i, id: 1, name: "pay", failed: i%4 == 1, attrs: map[string]any{"version": i % 2}})
			}
			pass(time.Second)
		}
		entries := r.log.FilterMessage("A monitor is violated").All()
		if len(entries) == 0 || len(entries) > 2 {
			t.Fatalf("the log has %v", entries)
		}
		if text := fmt.Sprint(entries[len(entries)-1].ContextMap()); !strings.Contains(text, "version=1 fails") || !strings.Contains(text, "https://ui.example/0000") {
			t.Errorf("the log has %s", text)
		}
		points := r.points("examples")
		if len(points) != 1 || points[0].Exemplars().Len() != 1 || points[0].Exemplars().At(0).TraceID()[15]%4 != 2 {
			t.Errorf("there are %d points, or their exemplar is no failed trace", len(points))
		}
	})
}
