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
	// which recent finds by a hash of its symbols. Its numbers are counted by themselves.
	sequences []sequence
	steps     []symbol.Step
	symbols   []symbol.ID // of the steps
	numbers   []symbol.Number
	traits    []symbol.Trait
	recent    [64]int32 // a place in sequences, plus one
	lessons   learner.Batch
	// draws has the trace ids of the first requests of each sequence, which show their sampling.
	draws []draw
	// drawn has the requests that the engine may want for its sample, one after the other in drawnNodes.
	drawn               []drawn
	drawnNodes, offered tree.Forest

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
	scope                   count.Scope
	mark                    sampling.Mark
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

type drawn struct {
	engine.Request
	mark     sampling.Mark
	stands   bool
	lastNode int
}

// manyDrawn requests are worth a tick, which lowers the bar for the next.
const manyDrawn = 256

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

// find returns the place in recent for a request, and the sequence there if that has its symbols.
func (b *buffers) find(symbols []symbol.ID, r *request, scope count.Scope) (place *int32, _ *sequence) {
	mark := &r.forest.Sample
	hash := uint64(mark.Route) + uint64(mark.Level)
	for _, id := range symbols {
		hash = hash*31 + uint64(id)
	}
	first := hash * 0x9e3779b97f4a7c15 >> 58
	for _, i := range [...]uint64{first, first ^ 1} {
		if b.recent[i] == 0 {
			return &b.recent[i], nil
		}
		s := &b.sequences[b.recent[i]-1]
		if s.mark == *mark && s.unsampled == r.unsampled && s.edition == r.edition && s.scope == scope &&
			(s.seen == r.began || count.Cell(s.seen) == count.Cell(r.began)) && slices.Equal(b.symbols[s.from:s.to], symbols) {
			return &b.recent[i], s
		}
	}
	return &b.recent[first], nil
}

// addAgain counts a request as one more of an earlier sequence, which it returns, if there is one like it.
func (b *buffers) addAgain(symbols []symbol.ID, r *request, scope count.Scope) *sequence {
	_, s := b.find(symbols, r, scope)
	if s != nil {
		if s.n++; s.origin.NotSampled && r.sampled {
			s.origin = r.origin()
		}
		b.draw(r, s.n)
	}
	return s
}

// addInBulk counts a request without its numbers, in a sequence that those like it can share.
func (b *buffers) addInBulk(steps []symbol.Step, symbols []symbol.ID, m *symbol.Measures, r *request, scope count.Scope) *sequence {
	if s := b.addAgain(symbols, r, scope); s != nil {
		return s
	}
	place, _ := b.find(symbols, r, scope)
	b.add(steps, symbols, &symbol.Measures{Start: m.Start, End: m.End}, r, scope)
	*place = int32(len(b.sequences))
	return &b.sequences[*place-1]
}

// add keeps a request as a sequence of its own.
func (b *buffers) add(steps []symbol.Step, symbols []symbol.ID, m *symbol.Measures, r *request, scope count.Scope) {
	s := sequence{
		from: int32(len(b.steps)), to: int32(len(b.steps) + len(steps)), seen: r.began, edition: r.edition, scope: scope,
		unsampled: r.unsampled, mark: r.forest.Sample, detailed: r.forest.Detailed,
	}
	b.steps, b.symbols = append(b.steps, steps...), append(b.symbols, symbols...)
	if s.detailed {
		b.traits = append(b.traits, r.forest.Traits()...)
	}
	b.push(&s, m, r)
	b.draw(r, 1)
}

// addNumbers keeps what the monitors with sums need of a request that is among those of a sequence.
func (b *buffers) addNumbers(among *sequence, m *symbol.Measures, r *request) {
	s := *among
	s.scope = count.WithSums
	b.push(&s, m, r)
}

func (b *buffers) push(s *sequence, m *symbol.Measures, r *request) {
	s.firstNumber, s.lastNumber, s.lastTrait = int32(len(b.numbers)), int32(len(b.numbers)+len(m.Numbers)), int32(len(b.traits))
	s.n, s.start, s.end, s.origin = 1, m.Start, m.End, r.origin()
	b.sequences, b.numbers = append(b.sequences, *s), append(b.numbers, m.Numbers...)
}

// keepDrawn copies a request for the engine's sample.
func (b *buffers) keepDrawn(r *request) {
	b.drawnNodes.AppendWithoutTraits(&r.forest)
	b.drawn = append(b.drawn, drawn{r.describe(r.began), r.forest.Sample, r.forest.Stands, b.drawnNodes.Len()})
}

func (b *buffers) draw(r *request, alike int64) {
	if mark := &r.forest.Sample; mark.Drawn() && alike <= drawsPerSequence {
		b.draws = append(b.draws, draw{*mark, r.trace})
	}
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

func (b *buffers) offer(e *engine.Engine) {
	f, first := &b.offered, 0
	for i := range b.drawn {
		d := &b.drawn[i]
		b.drawnNodes.CopyNodes(first, d.lastNode, f)
		f.Sample, f.Stands, d.Forest, first = d.mark, d.stands, f, d.lastNode
		e.Offer(&d.Request)
	}
	b.drawnNodes.Reset()
}

// drain gives all but the lessons and the inbox to the engine, and appends the inbox to received.
func (b *buffers) drain(e *engine.Engine, received []*request) []*request {
	var firstTrait int32
	for _, s := range b.sequences {
		e.AddSteps(&engine.Ordered{
			Request: count.Request{Origin: s.origin, Detailed: s.detailed, Traits: b.traits[firstTrait:s.lastTrait], NoSpans: s.unsampled},
			Steps:   b.steps[s.from:s.to], Measures: symbol.Measures{Numbers: b.numbers[s.firstNumber:s.lastNumber], Start: s.start, End: s.end},
			Mark: s.mark, Began: s.seen, Times: s.n, Edition: s.edition, Scope: s.scope,
		})
		firstTrait = s.lastTrait
	}
	for _, d := range b.draws {
		e.Draw(d.mark, d.trace)
	}
	clear(b.traits)
	b.offer(e)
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
	*b = buffers{ // which keeps the memory, but for what only an overload needs
		sequences: b.sequences[:0], steps: b.steps[:0], symbols: b.symbols[:0], numbers: b.numbers[:0], traits: b.traits[:0],
		lessons: b.lessons, draws: b.draws[:0], drawn: b.drawn[:0], drawnNodes: b.drawnNodes, offered: b.offered, inbox: b.inbox[:0], pins: b.pins[:0],
		flights: b.flights[:0], lost: b.lost[:0],
	}
	return received
}
