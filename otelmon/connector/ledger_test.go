package connector

import (
	"math/rand/v2"
	"testing"
)

func TestLedgerIsAMap(t *testing.T) {
	for _, room := range []int{0, 100, 10_000} {
		random := rand.New(rand.NewPCG(3, 4))
		l, want := newLedger(room), map[uint64]extent{}
		for i := range uint32(5000) {
			fingerprint := random.Uint64N(3000) * 0x9e3779b97f4a7c15
			e, had := want[fingerprint]
			if got, found := l.find(fingerprint); got != e || found != had {
				t.Fatalf("with room for %d, step %d finds %v (%v), want %v (%v)", room, i, got, found, e, had)
			}
			want[fingerprint] = extent{from: i}
			l.add(fingerprint, want[fingerprint])
		}
	}
}
