// Package example keeps a few recent trials, with the traces or lines that they came from.
package example

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/compact"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

const (
	// Most is how many examples a result has.
	Most = 5
	// maxSymbols is how many symbols an example has, and maxOrigins how many requests it names.
	maxSymbols, maxOrigins = 32, 4
)

// Example is a trial that counts against a goal.
type Example struct {
	// Time is when the trial opened. It is zero in a file whose times are not used.
	Time time.Time `json:"time,omitzero"`
	Term string    `json:"term"`
	// Amount is set for an E or a Q.
	Amount *Amount `json:"amount,omitempty"`
	// Symbols are those of the sequence around the end of the trial. Before and After count
	// the ones that are left out.
	Symbols []string `json:"symbols"`
	Before  int      `json:"symbols_before,omitempty"`
	After   int      `json:"symbols_after,omitempty"`
	// Ended is how many of Symbols had come when the trial ended.
	Ended int `json:"ended"`
	// Source is the request in which the trial ended, or else the last before that.
	Source
	// Earlier has the first and the latest other requests of a keyed sequence.
	Earlier []Source `json:"earlier,omitempty"`
}

// Story is what an example would tell of a sequence. The zero value has read nothing.
type Story struct {
	steps   []symbol.Step // of the request that is being read
	read    int           // how many of them have been
	earlier []symbol.ID   // the last symbols of earlier requests
	before  int           // the number of symbols before those
	origins []Origin      // the newest last
}

// Begin says that the steps of a request follow. They must stay valid until Pause or Reset.
func (s *Story) Begin(from *Origin, steps []symbol.Step) {
	s.steps, s.read = steps, 0
	if n := len(s.origins); n > 0 && from.File == nil && (from.Trace == [16]byte{} || from.Trace == s.origins[n-1].Trace) {
		return
	}
	if len(s.origins) == maxOrigins {
		gone := slices.IndexFunc(s.origins, func(o Origin) bool { return !o.Opens() })
		if gone < 0 {
			gone = 1 // the first is where it all began
		}
		s.origins = slices.Delete(s.origins, gone, gone+1)
	}
	s.origins = append(s.origins, *from)
}

// Next says that a step has been read.
func (s *Story) Next() { s.read = min(s.read+1, len(s.steps)) }

// Reading reports whether a request is being read.
func (s *Story) Reading() bool { return s.steps != nil }

// Pause says that the request has been read, and that the sequence goes on.
func (s *Story) Pause() {
	if extra := len(s.earlier) + len(s.steps) - maxSymbols; extra > 0 {
		old := min(extra, len(s.earlier))
		s.before, s.earlier, s.steps = s.before+extra, slices.Delete(s.earlier, 0, old), s.steps[extra-old:]
	}
	for _, step := range s.steps {
		s.earlier = append(s.earlier, step.Symbol)
	}
	s.steps, s.read = nil, 0
}

// Fields lists those of a story that has paused.
func (s *Story) Fields(c *compact.Codec) {
	c.Symbols(&s.earlier)
	compact.Int(c, &s.before)
	for i := range compact.Slice(c, &s.origins) {
		o := &s.origins[i]
		c.Trace(&o.Trace)
		c.Flags(&o.NotSampled)
		compact.Pointer(c, &o.Place)
		compact.Pointer(c, &o.File)
		compact.Int(c, &o.Line)
	}
}

// Reset makes the story ready for another sequence.
func (s *Story) Reset() { *s = Story{earlier: s.earlier[:0], origins: s.origins[:0]} }

// Begun reports whether the story has a request.
func (s *Story) Begun() bool { return len(s.origins) > 0 }

// Origin returns the newest request that can be looked up, or else the newest.
func (s *Story) Origin() *Origin {
	for i := len(s.origins) - 1; i >= 0; i-- {
		if s.origins[i].Opens() {
			return &s.origins[i]
		}
	}
	return &s.origins[len(s.origins)-1]
}

// Backward yields the last symbols that have been read, the newest first.
func (s *Story) Backward(yield func(symbol.ID) bool) {
	for i := len(s.earlier) + s.read - 1; i >= 0 && yield(s.at(i)); {
		i--
	}
}

func (s *Story) at(i int) symbol.ID {
	if i < len(s.earlier) {
		return s.earlier[i]
	}
	return s.steps[i-len(s.earlier)].Symbol
}

// Recent keeps the newest trials that can be looked up, and apart from those the newest
// that cannot. The zero value is empty. It is safe for concurrent use.
type Recent struct {
	mu          sync.Mutex
	open, other ring
}

type ring struct {
	trials []trial
	next   int
}

type trial struct {
	opened               symbol.Instant
	symbols              []symbol.ID
	before, ended, after int
	origins              []Origin
}

// Add keeps a trial that has just ended in a story. It soon stops allocating.
func (r *Recent) Add(opened symbol.Instant, s *Story) {
	r.mu.Lock()
	defer r.mu.Unlock()
	to := &r.other
	if s.Origin().Opens() {
		to = &r.open
	}
	if to.next == len(to.trials) {
		to.trials = append(to.trials, trial{})
	}
	to.trials[to.next].tell(opened, s)
	to.next = (to.next + 1) % Most
}

// tell makes t the trial that has just ended in a story.
func (t *trial) tell(opened symbol.Instant, s *Story) {
	length := len(s.earlier) + len(s.steps)
	end := min(length, max(len(s.earlier)+s.read+maxSymbols/4, maxSymbols))
	start := max(0, end-maxSymbols)
	*t = trial{opened, t.symbols[:0], s.before + start, len(s.earlier) + s.read - start, length - end, append(t.origins[:0], s.origins...)}
	for i := start; i < end; i++ {
		t.symbols = append(t.symbols, s.at(i))
	}
}

// Since returns the trials that opened from a time on, in the order of [Best].
func (r *Recent) Since(from symbol.Instant, term string, alphabet *symbol.Alphabet, ui TraceURL) (examples []Example) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, kept := range []*ring{&r.open, &r.other} {
		for i := range kept.trials {
			if t := &kept.trials[(kept.next-1-i+2*len(kept.trials))%len(kept.trials)]; t.opened >= from && len(examples) < Most {
				examples = append(examples, t.example(term, alphabet, ui))
			}
		}
	}
	return Best(examples)
}

func (t *trial) example(term string, alphabet *symbol.Alphabet, ui TraceURL) Example {
	e := Example{Term: term, Symbols: make([]string, len(t.symbols)), Before: t.before, Ended: t.ended, After: t.after}
	if t.opened != 0 {
		e.Time = t.opened.Time().UTC()
	}
	for i, id := range t.symbols {
		var known bool
		if e.Symbols[i], known = alphabet.Lookup(id); !known {
			e.Symbols[i] = "(unknown)" // a gap, or a symbol that has given up its place
		}
	}
	main := (&Story{origins: t.origins}).Origin()
	for i := range t.origins {
		if s := t.origins[i].Source(ui); &t.origins[i] == main {
			e.Source = s
		} else if s != (Source{}) {
			e.Earlier = append(e.Earlier, s)
		}
	}
	return e
}

// Best returns at most [Most] examples: those that can be looked up first, and then those with
// the most extreme amounts, or the newest.
func Best(examples []Example) []Example {
	closed := func(e *Example) int {
		if e.Place != "" || e.TraceID != "" && !e.NotSampled {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(examples, func(a, b Example) int {
		return cmp.Or(closed(&a)-closed(&b), cmp.Compare(b.Amount.heaviness(), a.Amount.heaviness()), b.Time.Compare(a.Time))
	})
	return examples[:min(Most, len(examples))]
}

// Clone returns a copy that shares nothing with examples.
func Clone(examples []Example) []Example {
	examples = slices.Clone(examples)
	for i := range examples {
		e := &examples[i]
		e.Symbols, e.Earlier = slices.Clone(e.Symbols), slices.Clone(e.Earlier)
		if e.Amount != nil {
			e.Amount = new(*e.Amount)
		}
	}
	return examples
}
