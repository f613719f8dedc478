package config_test

import (
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/config"
)

func TestEveryDurationTakesDays(t *testing.T) {
	c, err := config.Read(strings.NewReader(`
symbols: [{read: duration, buckets: [7d]}]
sequences: {key: user, idle: 7d}
monitors: [{name: m, expr: P(duration=upto-168h0m0s), window: 7d, idle: 6d24h}]
limits: {age: 7d}
traces: {wait: 7d, root_wait: 7d, remember: "7d"}
learner: {warmup: 7d, growth: 168h}
metrics_flush_interval: 7d
`))
	if err != nil {
		t.Fatal(err)
	}
	for i, d := range []config.Duration{
		c.Sequences.Idle, c.Monitors[0].Window, c.Monitors[0].Idle, c.Limits.Age, c.Traces.Wait, c.Traces.RootWait,
		c.Traces.Remember, c.Learner.Warmup, c.Learner.Growth, c.MetricsFlushInterval,
	} {
		if d.Std() != 7*24*time.Hour {
			t.Errorf("duration %d is %v", i, d)
		}
	}
}

func TestBadDurationNamesItsPlace(t *testing.T) {
	for _, bad := range []string{"3600", "1 week", "[1h]", "{h: 1}", `""`} {
		_, err := config.Read(strings.NewReader("sequences:\n  key: user\n  idle: " + bad))
		if want := "line 3: idle must be a duration such as"; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", bad, err, want)
		}
	}
}
