package syntax

import (
	"strings"
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"7d": 7 * day, "1.5d": 36 * time.Hour, "1d12h": 36 * time.Hour, "-1d1s": -day - time.Second, "1.5h": 90 * time.Minute, "0": 0, "106751d": 106751 * day,
	} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "7", "d", "7days", "7dx", "1h2d", "1d-1h", "1d5", "1w", "106752d", "106751d24h"} {
		if got, err := ParseDuration(text); err == nil || !strings.Contains(err.Error(), `"`+text+`"`) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}
