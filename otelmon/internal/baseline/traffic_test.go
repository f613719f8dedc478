package baseline

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/otelmon/otelmon-go/pfsa"
)

// Made-up traffic is numbered by this alphabet, in corpora and judges alike.
const (
	home pfsa.Symbol = iota
	search
	item
	cart
	pay
	retry
	fail
	okay
	health
	named
	alphabetSize = named + 300
)

var names = [named]string{"home", "search", "item", "cart", "pay", "retry", "fail", "ok", "health"}

// A source appends the next sequence, or the next block of a stream.
type source func(to []pfsa.Symbol) []pfsa.Symbol

// traffic makes sources of one kind.
type traffic struct {
	name   string
	stream bool
	cuts   bool // each block of the stream is judged as a cut of its own
	start  func(*rand.Rand) source
}

func random(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0x6f74656c)) }

// shop has the probabilities of a small service with some rare paths.
type shop struct{ health, buy, retry, fail float64 }

var usualShop = shop{health: 0.1, buy: 0.4, retry: 0.2, fail: 0.02}

func (s shop) start(r *rand.Rand) source {
	return func(to []pfsa.Symbol) []pfsa.Symbol {
		if r.Float64() < s.health {
			return append(to, health)
		}
		if to = append(to, home); r.Float64() < 0.6 {
			to = append(to, search)
		}
		if to = append(to, item); r.Float64() >= s.buy {
			return to
		}
		for to = append(to, cart, pay); r.Float64() < s.retry; {
			to = append(to, retry, pay)
		}
		if r.Float64() < s.fail {
			return append(to, fail)
		}
		return append(to, okay)
	}
}

// longTail has three steps among 300 symbols, so that new transitions never end.
func longTail(r *rand.Rand) source {
	zipf := rand.NewZipf(r, 2, 1, uint64(alphabetSize-named-1))
	return func(to []pfsa.Symbol) []pfsa.Symbol {
		for range 3 {
			to = append(to, named+pfsa.Symbol(zipf.Uint64()))
		}
		return to
	}
}

// visitors bring 5 to 100 steps each, which share a hidden taste.
func visitors(shift float64) func(*rand.Rand) source {
	return func(r *rand.Rand) source {
		return func(to []pfsa.Symbol) []pfsa.Symbol {
			taste := shift + (1-shift)*r.Float64()
			for range 5 + r.IntN(96) {
				if r.Float64() < taste {
					to = append(to, item)
				} else {
					to = append(to, search)
				}
			}
			return to
		}
	}
}

// inBursts repeats each of the shop's sequences, 10 times on average.
func inBursts(s shop) func(*rand.Rand) source {
	return func(r *rand.Rand) source {
		next := s.start(r)
		var last []pfsa.Symbol
		return func(to []pfsa.Symbol) []pfsa.Symbol {
			if last == nil || r.Float64() < 0.1 {
				last = next(last[:0])
			}
			return append(to, last...)
		}
	}
}

// sorted passes on sequences in batches, each with the longest first. The size
// of a batch is drawn evenly from least to most.
func sorted(least, most int, start func(*rand.Rand) source) func(*rand.Rand) source {
	return func(r *rand.Rand) source {
		next := start(r)
		var batch [][]pfsa.Symbol
		return func(to []pfsa.Symbol) []pfsa.Symbol {
			if len(batch) == 0 {
				for range least + r.IntN(most-least+1) {
					batch = append(batch, next(nil))
				}
				slices.SortStableFunc(batch, func(a, b []pfsa.Symbol) int { return len(b) - len(a) })
			}
			to, batch = append(to, batch[0]...), batch[1:]
			return to
		}
	}
}

// day is the number of sequences in one cycle of daily.
const day = 20_000

// daily is the shop with purchases that swing between 25% and 55%.
func daily(r *rand.Rand) source {
	s, n := usualShop, 0.0
	return func(to []pfsa.Symbol) []pfsa.Symbol {
		n++
		s.buy = usualShop.buy + 0.15*math.Sin(2*math.Pi*n/day)
		return s.start(r)(to)
	}
}

// A machine emits a binary stream. A state has P(0) and the next states.
type machine []struct {
	zero float64
	next [2]int
}

var (
	parity = machine{{0.85, [2]int{0, 1}}, {0.25, [2]int{1, 0}}}
	xor    = machine{{0.5, [2]int{1, 2}}, {0.5, [2]int{3, 4}}, {0.5, [2]int{4, 3}}, {1, [2]int{}}, {0, [2]int{}}}
	sticky = machine{{0.998, [2]int{0, 1}}, {0.002, [2]int{0, 1}}}
	coin   = machine{{0.5, [2]int{}}}
)

func (m machine) start(r *rand.Rand) source {
	state := 0
	return func(to []pfsa.Symbol) []pfsa.Symbol {
		for range BlockLength {
			symbol := pfsa.Symbol(1)
			if r.Float64() < m[state].zero {
				symbol = 0
			}
			to, state = append(to, symbol), m[state].next[symbol]
		}
		return to
	}
}

var (
	shopTraffic     = traffic{name: "a shop", start: usualShop.start}
	longTailTraffic = traffic{name: "a long tail of symbols", start: longTail}
	visitorTraffic  = traffic{name: "long, correlated visits", start: visitors(0)}
	burstTraffic    = traffic{name: "the shop in bursts", start: inBursts(usualShop)}
	sortedTraffic   = traffic{name: "the shop in sorted batches of 30", start: sorted(30, 30, usualShop.start)}
	batchTraffic    = traffic{name: "the shop in sorted batches of up to 400", start: sorted(1, 400, usualShop.start)}
	mixedTraffic    = traffic{name: "the shop in bursts, in sorted batches", start: sorted(1, 400, inBursts(usualShop))}
	dailyTraffic    = traffic{name: "the shop with a daily cycle", start: daily}
	parityTraffic   = traffic{name: "a parity stream", stream: true, start: parity.start}
	stickyTraffic   = traffic{name: "a stream with long runs", stream: true, start: sticky.start}
	xorTraffic      = traffic{name: "an XOR stream in short cuts", stream: true, cuts: true, start: xor.start}
)

func (tr traffic) corpus(next source, units int) *pfsa.Corpus {
	c := pfsa.NewCorpus(tr.stream)
	for s := range alphabetSize {
		if s < named {
			c.Intern(names[s])
		} else {
			c.Intern(strconv.Itoa(int(s)))
		}
	}
	var unit []pfsa.Symbol
	for range units {
		if unit = next(unit[:0]); tr.stream {
			c.Extend(unit)
		} else {
			c.AddSymbols(unit)
		}
	}
	return c
}

// train returns a baseline of so many units, and a source of more.
func (tr traffic) train(tb testing.TB, seed, units int) (*Baseline, source) {
	tb.Helper()
	next := tr.start(random(seed))
	b, err := Train(tb.Context(), tr.corpus(next, units), Options{})
	check(tb, err)
	return b, next
}

// until judges up to so many units, and returns after how many it was told to
// stop, or 0.
func (tr traffic) until(j *Judge, next source, units int, stop func(Score) bool) int {
	var unit []pfsa.Symbol
	judge := j.Continue
	if tr.cuts {
		judge = j.Score
	}
	for i := range units {
		if unit = next(unit[:0]); stop(judge(unit)) {
			return i + 1
		}
	}
	return 0
}

func drifts(s Score) bool  { return s.Drift }
func settles(s Score) bool { return !s.Drift }
