package sampling

import (
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

func TestRoutesThatHaveGoneLeaveTheirPlacesToNewOnes(t *testing.T) {
	var s Survey
	steady := s.Count(Mark{Route: 1}, false, 1, 0)
	for hour := range uint32(3 * maxRoutes) {
		now := symbol.Instant(hour) * symbol.Instant(time.Hour)
		place := s.Count(Mark{Route: 2 + hour}, false, 1, now)
		if s.Count(Mark{Route: 1}, false, 1, now) != steady || place == steady || place == maxRoutes-1 && hour > maxRoutes {
			t.Fatalf("hour %d: the new route has place %d, and the steady one had %d", hour, place, steady)
		}
	}
}
