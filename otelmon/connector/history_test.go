package connector

import (
	"math/rand/v2"
	"testing"
	"time"
)

func (h *history) bytes() int {
	return 8*(h.young.size()+h.old.size()) + 64*(len(h.filters[0].filter)+len(h.filters[1].filter))
}

func TestHistoryRecallsForItsPeriodAtAnyLoad(t *testing.T) {
	const period, limit = time.Minute, 20_000
	random := rand.New(rand.NewPCG(3, 4))
	for _, gap := range []time.Duration{10 * time.Second, 100 * time.Millisecond, 5 * time.Millisecond} {
		h, now := newHistory(period, limit), origin
		var added []time.Time
		var fingerprints []uint64
		for n := range 50_000 {
			now = now.Add(time.Duration(random.Int64N(int64(2 * gap))))
			h.expire(now)
			fingerprints = append(fingerprints, random.Uint64())
			h.add(fingerprints[n], past{fate: delivered, spans: []uint64{1, 5, 9}}, now)
			added = append(added, now)

			earlier := max(0, n-random.IntN(int(period/gap)+1))
			if now.Sub(added[earlier]) <= period {
				p := h.recall(fingerprints[earlier], now)
				if p.fate == unknown || p.fate == delivered && (!p.has(5) || p.has(6)) {
					t.Fatalf("gap %v: after %v, a trace is recalled as %v", gap, now.Sub(added[earlier]), p)
				}
			}
			if h.bytes() > 12*limit+200 {
				t.Fatalf("gap %v: the history takes %d bytes", gap, h.bytes())
			}
		}
		if overloaded := gap < 10*time.Millisecond; overloaded != (h.forgotten > 0) {
			t.Errorf("gap %v: %d traces were forgotten", gap, h.forgotten)
		}
		if h.expire(now.Add(period + time.Second)); h.bytes() != 0 {
			t.Errorf("gap %v: %d bytes are left after the period", gap, h.bytes())
		}
	}
}

// TestFilterErrs checks the rates that docs/collector.md gives, at a hundredth of
// the default size.
func TestFilterErrs(t *testing.T) {
	const bytes, probes = filterBytes * defaultRemembered / 2 / 100, 1_000_000
	for entries, most := range map[int]float64{30_000: 5e-6, 100_000: 1.2e-3} {
		random, f := rand.New(rand.NewPCG(5, 6)), newFilter(bytes)
		for range entries {
			f.add(random.Uint64())
		}
		wrong := 0
		for range probes {
			if f.has(random.Uint64()) {
				wrong++
			}
		}
		if rate := float64(wrong) / probes; rate > most {
			t.Errorf("with %d entries, %v of new traces are taken for old, want at most %v", entries, rate, most)
		}
	}
}
