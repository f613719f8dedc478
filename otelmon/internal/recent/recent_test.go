package recent

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

func add(r *Reservoir[int], at symbol.Instant, lot float64, item, weight int) {
	if e := r.Begin(at, lot); e != nil {
		r.Append(e, weight, nil, 1, func() int { return item })
	}
}

// Traffic rises a hundredfold in the newer period, and some sequences are heavy. Each kind must
// have the same share in the sample.
func TestEverySequenceHasTheSameChance(t *testing.T) {
	const quiet, busy, heavy = 0, 1, 2
	var expected, got [3]float64
	for seed := range uint64(60) {
		random, r := rand.New(rand.NewPCG(seed, 1)), New[int](400, time.Minute)
		var came [3]float64
		for second := range 120 {
			now := symbol.Instant(second) * 1e9
			r.Advance(now)
			for range 10 + second/60*990 {
				kind, weight := second/60, 10
				if kind == busy && random.IntN(10) == 0 {
					kind, weight = heavy, 500
				}
				came[kind]++
				add(&r, now, random.Float64(), kind, weight)
			}
		}
		s := r.Sample()
		if s.Since != 0 || len(s.Entries) > 2*400 {
			t.Fatalf("%d sequences since %v", len(s.Entries), s.Since)
		}
		for _, e := range s.Entries {
			got[e.Items[0]]++
		}
		for kind := range came {
			expected[kind] += s.Share * came[kind]
		}
	}
	for _, kind := range []int{quiet, busy, heavy} {
		if math.Abs(got[kind]-expected[kind]) > 4*math.Sqrt(expected[kind]) {
			t.Errorf("kind %d: %v were kept, want about %.0f", kind, got[kind], expected[kind])
		}
	}
}

func TestOldSequencesGoAndALongOneIsCut(t *testing.T) {
	random, r := rand.New(rand.NewPCG(1, 1)), New[int](100, time.Minute)
	for second := range 600 {
		now := symbol.Instant(second) * 1e9
		r.Advance(now)
		for range 10 {
			add(&r, now, random.Float64(), second, 1)
		}
	}
	long := r.Begin(599e9, 0)
	for range 300 {
		r.Append(long, 1, []symbol.ID{7}, 1, func() int { return 599 })
	}
	s := r.Sample()
	for _, e := range s.Entries {
		if e.Items[0] < 480 || len(e.Items) > 200 || len(e.Items) > 1 && e.Rest[7] != 100 {
			t.Errorf("kept %d items from second %d, and of the rest %v", len(e.Items), e.Items[0], e.Rest)
		}
	}
	if len(s.Entries) < 100 {
		t.Errorf("only %d sequences", len(s.Entries))
	}
}

func TestLotsAreThoseOfSoManyDraws(t *testing.T) {
	below := 0
	for lot := range Lots(rand.New(rand.NewPCG(1, 1)), 1e9) {
		if lot > 1e-5 {
			break
		}
		below++
	}
	if math.Abs(float64(below)-1e4) > 400 {
		t.Errorf("%d of 10^9 lots are below 10^-5", below)
	}
}
