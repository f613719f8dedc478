package learner

import (
	"cmp"
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

const (
	surprisingKept = 10
	recentKept     = 8
	// shownSymbols of a longer sequence are kept, around its most surprising step.
	shownSymbols = 64
	// After surprisingFor, a surprising sequence gives way to any other.
	surprisingFor = time.Hour
	// The mean surprise is over about the last fadeSequences.
	fadeSequences = 1000
	maxChainPairs = 8192
)

// observed is what the worker has seen, for a Status.
type observed struct {
	stream bool
	chain  chain

	sequences, scored, anomalies, alarms, errors int64
	lastError                                    string
	bits, steps                                  float64 // fading sums

	recent     [recentKept]example
	surprising []example
	floor      float64 // the least surprise that enters the list
}

func newObserved(stream bool) observed {
	return observed{stream: stream, chain: chain{stream: stream, counts: map[[2]symbol.ID]*int64{}}}
}

// An example is a sequence whose memory is reused.
type example struct {
	symbols        []symbol.ID
	offset, length int
	trace          [16]byte
	at             time.Time
	score          baseline.Score
	scored         bool
	count          int64
	rank           float64
}

func shown(symbols []symbol.ID, step int) (part []symbol.ID, offset int) {
	offset = max(0, min(step-shownSymbols/2, len(symbols)-shownSymbols))
	return symbols[offset:min(len(symbols), offset+shownSymbols)], offset
}

func (e *example) set(from *example) {
	memory := e.symbols[:0]
	*e, memory = *from, append(memory, from.symbols...)
	e.symbols = memory
}

func (o *observed) note(symbols []symbol.ID, trace [16]byte, score baseline.Score, scored bool, now time.Time) {
	e := example{length: len(symbols), trace: trace, at: now, score: score, scored: scored, count: 1, rank: score.Bits}
	if score.Anomalous {
		e.rank += 1 << 30 // so that long normal sequences cannot crowd it out
	}
	e.symbols, e.offset = shown(symbols, score.Step)
	o.recent[o.sequences%recentKept].set(&e)
	if o.sequences++; !scored {
		return
	}
	const fade = 1 - 1.0/fadeSequences
	o.bits, o.steps = o.bits*fade+score.Bits, o.steps*fade+float64(len(symbols))
	if !o.stream {
		o.steps++
	}
	if o.scored++; score.Anomalous {
		o.anomalies++
	}
	if e.rank >= o.floor {
		o.keep(&e)
	}
}

// keep puts an example among the most surprising. Equal sequences share a place,
// so that one kind cannot crowd out all others.
func (o *observed) keep(e *example) {
	place := slices.IndexFunc(o.surprising, func(other example) bool {
		return other.length == e.length && slices.Equal(other.symbols, e.symbols)
	})
	switch {
	case place >= 0:
		e.count += o.surprising[place].count
	case len(o.surprising) < surprisingKept:
		place, o.surprising = len(o.surprising), append(o.surprising, example{})
	default:
		place = o.weakest()
	}
	o.surprising[place].set(e)
	o.setFloor()
}

func (o *observed) weakest() (place int) {
	for i := range o.surprising {
		if o.surprising[i].rank < o.surprising[place].rank {
			place = i
		}
	}
	return place
}

func (o *observed) setFloor() {
	if len(o.surprising) == surprisingKept {
		o.floor = o.surprising[o.weakest()].rank
	}
}

func (o *observed) expire(now time.Time) {
	for i := range o.surprising {
		if now.Sub(o.surprising[i].at) > surprisingFor {
			o.surprising[i].rank = -1
		}
	}
	o.setFloor()
}

// chain counts pairs of neighbouring symbols.
type chain struct {
	stream bool
	last   symbol.ID // Start also at a gap in a stream
	counts map[[2]symbol.ID]*int64
}

func (c *chain) cut() { c.last = symbol.Start }

// add counts a sequence, or the next piece of a stream.
func (c *chain) add(symbols []symbol.ID) {
	for _, s := range symbols {
		if !c.stream || c.last != symbol.Start {
			c.count(s)
		}
		c.last = s
	}
	if !c.stream {
		c.count(symbol.End)
		c.cut()
	}
}

func (c *chain) count(to symbol.ID) {
	pair := [2]symbol.ID{c.last, to}
	if n := c.counts[pair]; n != nil {
		*n++
	} else if len(c.counts) < maxChainPairs {
		c.counts[pair] = new(int64(1))
	}
}

func (c *chain) list(alphabet *symbol.Alphabet) []Transition {
	list := make([]Transition, 0, len(c.counts))
	for pair, n := range c.counts {
		list = append(list, Transition{label(alphabet, pair[0]), label(alphabet, pair[1]), *n})
	}
	slices.SortFunc(list, func(a, b Transition) int {
		if a.Count != b.Count {
			return cmp.Compare(b.Count, a.Count)
		}
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
	})
	return list
}

func label(alphabet *symbol.Alphabet, s symbol.ID) string {
	if s == symbol.Start || s == symbol.End {
		return alphabet.Text(s)
	}
	return baseline.Label(alphabet.Text(s))
}
