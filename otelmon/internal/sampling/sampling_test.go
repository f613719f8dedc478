package sampling

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"
)

func TestRead(t *testing.T) {
	id := [16]byte{8: 0x00, 9: 0xfb, 10: 0x46} // five set bits, and then a clear one
	for state, want := range map[string]struct {
		kept          float64
		level, needed int
		stated        bool
		impossible    bool
	}{
		"":                              {1, 5, 0, false, false},
		"ot=th:0":                       {1, 5, 0, true, false},
		"ot=th:8":                       {0.5, 5, 1, true, false},
		"vendor=th:f, ot=x:1;th:f":      {1.0 / 16, 5, 4, true, false},
		"ot=th:e6666666666666":          {0.1, 5, 4, true, false},
		"ot=th:fd70a":                   {0.01, 5, 7, true, true},
		"ot=rv:ff800000000000;th:fd70a": {0.01, 9, 7, true, false},
		"ot=th:xyz":                     {1, 5, 0, false, false},
		"ot=th:fffffffffffffff":         {1, 5, 0, false, false},
		"not=th:f":                      {1, 5, 0, false, false},
	} {
		m, stated := Read(Member(state), id)
		if math.Abs(m.Threshold.Kept()-want.kept) > 1e-5 || int(m.Level) != want.level || m.Threshold.Level() != want.needed ||
			stated != want.stated || m.Impossible != want.impossible {
			t.Errorf("%q: got %+v, %v, which keeps %v from level %d", state, m, stated, m.Threshold.Kept(), m.Threshold.Level())
		}
	}
}

// firstSign returns after how many of n ids a survey says that they are sampled, or 0.
func firstSign(n int, next func(i int) (high, low uint64)) (int, Rate) {
	var s Survey
	for i := range n {
		var id [16]byte
		high, low := next(i)
		binary.BigEndian.PutUint64(id[:8], high)
		binary.BigEndian.PutUint64(id[8:], low)
		s.Count(Mark{Route: 1}, false, 1, 0)
		s.Draw(Mark{Route: 1}, id)
		if rate, sampled := s.Rates(false, 0).Thinnest(nil); sampled {
			return i + 1, rate
		}
	}
	return 0, Rate{}
}

func TestRatioSamplersShowInTheirIDs(t *testing.T) {
	for rate, within := range map[float64]int{0.001: 40, 0.1: 40, 0.5: 130, 0.9: 700} {
		for seed := range uint64(50) {
			var rng *rand.Rand
			for sampler, draw := range map[string]func() uint64{
				"Go":   func() uint64 { return uint64(rng.Float64() * rate * (1 << 64)) },
				"Java": func() uint64 { return uint64(int64((2*rng.Float64() - 1) * rate * (1 << 63))) },
			} {
				rng = rand.New(rand.NewPCG(1, seed))
				if n, got := firstSign(within, func(int) (uint64, uint64) { return rng.Uint64(), draw() }); n == 0 || got.Least > rate || got.Most < rate {
					t.Fatalf("%s at %v: %+v after %d", sampler, rate, got, n)
				}
			}
		}
	}
}

func TestRatioSamplersShowAmongOtherIDs(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for _, test := range []struct{ rate, others float64 }{{0.02, 0.01}, {0.02, 0.33}, {0.1, 0.1}, {0.1, 0.6}, {0.5, 0.04}} {
		for run := range 20 {
			var s Survey
			for range 2000 {
				id, end := [16]byte{byte(rng.Uint64())}, rng.Uint64()
				if rng.Float64() >= test.others {
					end = []uint64{uint64(float64(end) * test.rate), uint64(int64(float64(int64(end)) * test.rate))}[run%2]
				}
				binary.BigEndian.PutUint64(id[8:], end)
				s.Count(Mark{Route: 1}, false, 1, 0)
				s.Draw(Mark{Route: 1}, id)
			}
			rates := s.Rates(false, 0)
			got, sampled := rates.Thinnest(nil)
			if _, _, unequal := rates.Unequal(nil); !sampled || got.Most < test.rate || got.Most > 2*test.rate || test.others >= 0.1 && !unequal {
				t.Fatalf("%+v, run %d: %+v", test, run, got)
			}
		}
	}
}

// Half of a route's requests come from a caller that samples, and so are few of those seen.
func TestASampledCallerStaysKnownUntilItStops(t *testing.T) {
	for _, rate := range []float64{0.03, 0.1} {
		for seed := range uint64(5) {
			rng := rand.New(rand.NewPCG(9, seed))
			var s Survey
			signAfter := func(n int, rate float64) bool {
				for range n {
					id, end := [16]byte{byte(rng.Uint64())}, rng.Float64()
					if rng.Float64() < rate/(1+rate) {
						end *= rate
					}
					binary.BigEndian.PutUint64(id[8:], uint64(end*(1<<64)))
					s.Count(Mark{Route: 1}, false, 1, 0)
					s.Draw(Mark{Route: 1}, id)
				}
				_, sampled := s.Rates(false, 0).Thinnest(nil)
				return sampled
			}
			signAfter(12_000, rate)
			for look := range 40 {
				if !signAfter(1000, rate) {
					t.Errorf("rate %v, seed %d: no sign at look %d", rate, seed, look)
				}
			}
			if signAfter(30_000, 1) {
				t.Errorf("rate %v, seed %d: the sign outlasts its cause", rate, seed)
			}
		}
	}
}

func TestIDsOfUnsampledTrafficShowNothing(t *testing.T) {
	var rng *rand.Rand
	for name, next := range map[string]func(int) (uint64, uint64){
		"random":  func(int) (uint64, uint64) { return rng.Uint64(), rng.Uint64() },
		"64 bits": func(int) (uint64, uint64) { return 0, rng.Uint64() },
		"63 bits": func(int) (uint64, uint64) { return rng.Uint64() >> 1, rng.Uint64() >> 1 },
		"mostly 63 bits": func(i int) (uint64, uint64) {
			if i%300 == 0 {
				return rng.Uint64(), rng.Uint64()
			}
			return 0, rng.Uint64() >> 1
		},
		"UUID": func(int) (uint64, uint64) { return rng.Uint64(), rng.Uint64()>>2 | 1<<63 },
		"some UUIDs": func(i int) (uint64, uint64) {
			return rng.Uint64(), []uint64{rng.Uint64(), rng.Uint64()>>2 | 1<<63}[i%2]
		},
		"some timestamps": func(i int) (uint64, uint64) {
			return rng.Uint64(), []uint64{rng.Uint64(), 1_750_000_000e9 + uint64(i)*1e6}[i%2]
		},
		"counter":    func(i int) (uint64, uint64) { return rng.Uint64(), uint64(i) },
		"timestamp":  func(i int) (uint64, uint64) { return 1, 1_750_000_000e9 + uint64(i)*1e6 },
		"two traces": func(i int) (uint64, uint64) { return 1 << 63, 1 << (50 + i%2*4) },
	} {
		for seed := range uint64(40) {
			rng = rand.New(rand.NewPCG(3, seed))
			if n, got := firstSign(1000+20_000*int(seed/39), next); n > 0 {
				t.Fatalf("%s: %+v after %d", name, got, n)
			}
		}
	}
}

func TestEqualRatesAreNeverToldApart(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	var s Survey
	for i := range 100_000 {
		route := uint32(1 + rng.ExpFloat64()*5)
		if i%2 == 0 {
			s.Count(Mark{Route: route + 1000, Served: true}, rng.Float64() >= 0.1, 1, 0)
		} else {
			id := [16]byte{0xff}
			binary.BigEndian.PutUint64(id[8:], rng.Uint64()/10)
			s.Count(Mark{Route: route}, false, 1, 0)
			s.Draw(Mark{Route: route}, id)
		}
		if i%20 == 0 {
			if low, high, unequal := s.Rates(true, 0).Unequal(nil); unequal {
				t.Fatalf("after %d: %+v and %+v", i, low, high)
			}
		}
	}
}
