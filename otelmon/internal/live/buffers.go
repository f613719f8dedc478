package live

import (
	"slices"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/internal/sampling"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// Sizes of a shard's buffers, in steps and sequences.
const (
	crowded = 1 << 14 // a tick is asked for
	full    = 1 << 18 // requests are shed
)

// buffers is what the request path writes and a tick takes away.
type buffers struct {
	// Where each request is a sequence, it is put in order at once. A busy service has few
	// distinct sequences, so most requests only add one to the count of an earlier one,
	// which recent finds by a hash of its symbols. One with numbers shares only its steps.
	sequences []sequence
	steps     []symbol.Step
	numbers   []symbol.Number
	traits    []symbol.Trait
	recent    [64]int32 // a place in sequences, plus one
	lessons   learner.Batch
	// draws has the trace ids of the first requests of each sequence, which show their sampling.
	draws []draw

	// inbox has the requests that the engine must put together, and pins the changes in the
	// number of unfinished requests of traces.
	inbox []*request
	pins  []pin

	flights, lost changes
	slowest       time.Duration
	misses        []miss
	missed        []symbol.ID
}

// sequence is n requests with steps[from:to], at about one time.
type sequence struct {
	from, to int32
	// Its numbers are numbers[firstNumber:lastNumber].
	firstNumber, lastNumber int32
	seen, start, end        symbol.Instant
	n                       int64
	edition                 count.Edition
	unsampled               bool
	// alike counts the requests with these steps so far, in this sequence and those before.
	alike int64
	mark  sampling.Mark
	// origin is that of one of them, a sampled one if there is any.
	origin engine.Origin
	// A detailed request stands alone, and has the traits up to lastTrait.
	detailed  bool
	lastTrait int32
}

const drawsPerSequence = 64

type draw struct {
	mark  sampling.Mark
	trace [16]byte
}

type pin struct {
	trace [16]byte
	n     int
}

// miss is the symbols missed[from:to] of a request that was shed.
type miss struct {
	from, to int32
	began    symbol.Instant
	events   int64
	part     engine.Part
	overrun  bool
}

// changes counts requests by when they began.
type changes []change

type change struct {
	began symbol.Instant
	n     int64
}

func (c *changes) add(began symbol.Instant, n int64) {
	began = count.Cell(began)
	for i := len(*c) - 1; i >= max(0, len(*c)-4); i-- {
		if (*c)[i].began == began {
			(*c)[i].n += n
			return
		}
	}
	*c = append(*c, change{began, n})
}

func (b *buffers) size() int {
	return len(b.steps) + len(b.numbers) + len(b.sequences) + len(b.draws) + len(b.traits)/8
}

// add keeps a request that is a sequence. Unless timed, its timestamps do not matter.
func (b *buffers) add(steps []symbol.Step, m *symbol.Measures, r *request, timed bool) {
	mark := r.forest.Sample
	hash := uint64(mark.Route) + uint64(mark.Level)
	for i := range steps {
		hash = hash*31 + uint64(steps[i].Symbol)
	}
	first := hash * 0x9e3779b97f4a7c15 >> 58
	place, from, alike := &b.recent[first], int32(len(b.steps)), int64(1)
	for _, i := range [...]uint64{first ^ 1, first} {
		if b.recent[i] == 0 || timed {
			place = &b.recent[i]
		} else if s := &b.sequences[b.recent[i]-1]; s.unsampled == r.unsampled && s.edition == r.edition && s.mark == mark && count.Cell(s.seen) == count.Cell(r.began) &&
			slices.EqualFunc(b.steps[s.from:s.to], steps, sameSymbol) {
			if s.alike++; len(m.Numbers) == 0 && s.firstNumber == s.lastNumber && !s.detailed && !r.forest.Detailed {
				if s.n++; s.origin.NotSampled && r.sampled {
					s.origin = r.origin()
				}
				b.draw(r, s.alike)
				return
			}
			place, from, alike = &b.recent[i], s.from, s.alike
			break
		}
	}
	if int(from) == len(b.steps) {
		b.steps = append(b.steps, steps...)
	}
	if r.forest.Detailed {
		b.traits = append(b.traits, r.forest.Traits()...)
	}
	b.sequences = append(b.sequences, sequence{
		from: from, to: from + int32(len(steps)), firstNumber: int32(len(b.numbers)), lastNumber: int32(len(b.numbers) + len(m.Numbers)),
		seen: r.began, start: m.Start, end: m.End, n: 1, edition: r.edition, unsampled: r.unsampled, alike: alike, mark: mark,
		origin: r.origin(), detailed: r.forest.Detailed, lastTrait: int32(len(b.traits)),
	})
	b.draw(r, alike)
	b.numbers, *place = append(b.numbers, m.Numbers...), int32(len(b.sequences))
}

func (b *buffers) draw(r *request, alike int64) {
	if mark := &r.forest.Sample; mark.Drawn() && alike <= drawsPerSequence {
		b.draws = append(b.draws, draw{*mark, r.trace})
	}
}

func sameSymbol(a, b symbol.Step) bool {
	return a.Symbol == b.Symbol && a.Dropped == b.Dropped && a.Unsure == b.Unsure
}

// miss keeps the symbols of all or part of a request that is shed. Without room, each stands
// for a whole request, which is at least as much. overrun says that it was too old or too long.
func (b *buffers) miss(f *tree.Forest, began symbol.Instant, part engine.Part, overrun bool) {
	symbols := f.Symbols()
	if len(f.Numbers()) > 0 && part != engine.Complete {
		symbols = append(slices.Clip(symbols), symbol.Gap) // which doubts the sequence, if there is a longer one
	}
	if len(b.missed)+len(b.misses) > full {
		b.lost.add(began, int64(len(symbols))+f.Dropped())
		return
	}
	b.misses = append(b.misses, miss{int32(len(b.missed)), int32(len(b.missed) + len(symbols)), began, f.Dropped(), part, overrun})
	b.missed = append(b.missed, symbols...)
}

// drain gives all but the lessons and the inbox to the engine, and appends the inbox to received.
func (b *buffers) drain(e *engine.Engine, received []*request) []*request {
	var firstTrait int32
	for _, s := range b.sequences {
		e.AddSteps(&engine.Ordered{
			Request: count.Request{Origin: s.origin, Detailed: s.detailed, Traits: b.traits[firstTrait:s.lastTrait], NoSpans: s.unsampled},
			Steps:   b.steps[s.from:s.to], Measures: symbol.Measures{Numbers: b.numbers[s.firstNumber:s.lastNumber], Start: s.start, End: s.end},
			Mark: s.mark, Began: s.seen, Times: s.n, Edition: s.edition,
		})
		firstTrait = s.lastTrait
	}
	for _, d := range b.draws {
		e.Draw(d.mark, d.trace)
	}
	clear(b.traits)
	for _, c := range b.flights {
		if c.n != 0 {
			e.InFlight(c.began, c.n)
		}
	}
	for _, c := range b.lost {
		e.Lose(c.began, c.n)
	}
	for _, m := range b.misses {
		e.Miss(m.began, b.missed[m.from:m.to], m.events, m.part)
		if m.overrun {
			e.Overrun(m.began, b.missed[m.from:m.to], m.events)
		}
	}
	for _, p := range b.pins {
		e.Pin(p.trace, p.n)
	}
	e.Took(b.slowest)
	received = append(received, b.inbox...)
	clear(b.inbox)
	*b = buffers{
		sequences: b.sequences[:0], steps: b.steps[:0], numbers: b.numbers[:0], traits: b.traits[:0],
		lessons: b.lessons, draws: b.draws[:0], inbox: b.inbox[:0], pins: b.pins[:0],
		flights: b.flights[:0], lost: b.lost[:0], misses: b.misses[:0], missed: b.missed[:0],
	}
	return received
}
