package input

import (
	"cmp"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Origin says where a request, or the first of a sequence, comes from. It is the
// Place of the engine's requests, and a reader may use it again for the next.
type Origin struct {
	File string
	// Line is the line of a row. For a trace it is where the resource with its first
	// span begins.
	Line int
	// Key is the key cell of a row, or the id of a trace.
	Key string
	// IsTrace says that Key is the id of a trace, which a report may show.
	IsTrace bool

	rank int // of its key or trace, by first appearance in the file
}

// A Sink takes sequences, one after another, in the order in which their keys or
// traces first appear. Its error stops the reading.
type Sink interface {
	// Begin starts a sequence. The Origin stays valid until End returns.
	Begin(*Origin)
	// Steps gives the next part of the sequence, valid during the call.
	Steps([]symbol.Step) error
	End() error
}

// sequences passes what the engine has assembled to a Sink.
type sequences struct {
	sink Sink
	err  error
	// gathers says that sequences overlap, or come in another order than a Sink
	// takes, and so are kept until the end of the file.
	gathers  bool
	gathered []*gathered
	origin   Origin
}

func (s *sequences) follow(first engine.Origin) engine.Follower {
	if s.origin = *first.Place.(*Origin); s.gathers {
		s.gathered = append(s.gathered, &gathered{origin: s.origin})
		return s.gathered[len(s.gathered)-1]
	}
	if s.err == nil {
		s.sink.Begin(&s.origin)
	}
	return s
}

func (s *sequences) Steps(steps []symbol.Step) {
	if s.err == nil {
		s.err = fromCaller(s.sink.Steps(steps))
	}
}

func (s *sequences) End(bool) {
	if s.err == nil {
		s.err = fromCaller(s.sink.End())
	}
}

// flush passes on what has been gathered.
func (s *sequences) flush() error {
	slices.SortStableFunc(s.gathered, func(a, b *gathered) int { return cmp.Compare(a.origin.rank, b.origin.rank) })
	for i := 0; i < len(s.gathered) && s.err == nil; i++ {
		s.sink.Begin(&s.gathered[i].origin)
		s.Steps(s.gathered[i].steps)
		s.End(true)
	}
	s.gathered = nil
	return s.err
}

type gathered struct {
	origin Origin
	steps  []symbol.Step
}

func (g *gathered) Steps(steps []symbol.Step) { g.steps = append(g.steps, steps...) }

func (*gathered) End(bool) {}
