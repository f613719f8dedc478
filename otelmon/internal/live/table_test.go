package live

import (
	"math/rand/v2"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

func TestSpanTableAgreesWithAMap(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	r := new(request)
	for _, ids := range []uint64{3, 40, 2000} {
		var table spanTable
		table.grow()
		want := map[tree.ID]uint64{}
		for n := range uint64(100_000) {
			id := tree.ID{Trace: rng.Uint64N(3), Span: rng.Uint64N(ids)}
			if got := table.get(id).generation; got != want[id] || table.used != len(want) {
				t.Fatalf("step %d: %v has %d among %d, want %d among %d", n, id, got, table.used, want[id], len(want))
			}
			if rng.IntN(2) == 0 {
				table.put(id, &member{handle: handle{r, n + 1}})
				want[id] = n + 1
			} else {
				table.remove(id)
				delete(want, id)
			}
		}
	}
}
