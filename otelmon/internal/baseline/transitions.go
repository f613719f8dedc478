package baseline

import "github.com/otelmon/otelmon-go/pfsa"

const (
	// boundary is START as a context and END as a next symbol.
	boundary = pfsa.End
	// nothing fills the place of a context that is shorter, or not known.
	nothing pfsa.Symbol = -3
	// maxTransitions bounds a reference's pairs, and likewise its triples.
	maxTransitions = 4096
)

// A path is two symbols of context and the next one. A pair has nothing first.
type path [3]pfsa.Symbol

// order is 0 for a pair and 1 for a triple.
func (p path) order() int {
	if p[0] == nothing {
		return 0
	}
	return 1
}

// pair returns the last two symbols, and stem the first two, as a pair.
func (p path) pair() path { return path{nothing, p[1], p[2]} }
func (p path) stem() path { return path{nothing, p[0], p[1]} }

// A counter counts the pairs and triples of one unit at a time.
type counter struct {
	stream  bool
	grow    bool // whether a new transition is added, while there is room
	symbols int
	// contexts has boundary, the symbols, and then each transition, of which
	// only the pairs are used.
	contexts []counterContext
	entries  []counterEntry
	sizes    [2]int // by order

	last path // the last three symbols
	pair int  // the entry of the last two, or -1

	// Of the unit so far:
	steps   int
	taken   []int32 // entries
	visited []int32 // contexts
	novel   [2]bool // by order: whether it had a transition with no entry
}

type counterContext struct {
	visits int32
	out    []edge
}

type edge struct {
	to    pfsa.Symbol
	entry int32
}

type counterEntry struct {
	path    path
	context int32
	count   int32
}

func newCounter(stream bool, symbols int) *counter {
	c := &counter{stream: stream, symbols: symbols, contexts: make([]counterContext, 1+symbols)}
	c.restart()
	return c
}

// restart goes to the start of a sequence, or of a cut from a stream.
func (c *counter) restart() {
	c.last, c.pair = path{nothing, nothing, boundary}, -1
	if c.stream {
		c.last[2] = nothing
	}
}

func (c *counter) symbolContext(s pfsa.Symbol) int {
	if s < boundary || int(s) >= c.symbols {
		return -1
	}
	return int(s - boundary)
}

func (c *counter) pairContext(entry int) int { return 1 + c.symbols + entry }

func (c *counter) find(context int, to pfsa.Symbol) int {
	if context >= 0 {
		for _, e := range c.contexts[context].out {
			if e.to == to {
				return int(e.entry)
			}
		}
	}
	return -1
}

// contextOf returns the context of a path, or -1.
func (c *counter) contextOf(p path) int {
	if p.order() == 0 {
		return c.symbolContext(p[1])
	}
	if stem := c.entryOf(p.stem()); stem >= 0 {
		return c.pairContext(stem)
	}
	return -1
}

// entryOf returns the entry of a path, or -1.
func (c *counter) entryOf(p path) int { return c.find(c.contextOf(p), p[2]) }

func (c *counter) insert(context int, p path) int {
	entry := len(c.entries)
	c.contexts[context].out = append(c.contexts[context].out, edge{p[2], int32(entry)})
	c.contexts = append(c.contexts, counterContext{})
	c.entries = append(c.entries, counterEntry{path: p, context: int32(context)})
	c.sizes[p.order()]++
	return entry
}

// step reads a symbol, and reports whether it was counted. The first two of a
// cut from a stream are not, as they lack their context.
func (c *counter) step(to pfsa.Symbol) bool {
	c.last = path{c.last[1], c.last[2], to}
	if c.stream && c.last[0] == nothing {
		c.pair = c.locate(c.symbolContext(c.last[1]), c.last.pair())
		return false
	}
	if c.pair >= 0 {
		c.count(c.pairContext(c.pair), c.last)
	} else if c.last[0] != nothing {
		c.novel[1] = true
	}
	c.pair = c.count(c.symbolContext(c.last[1]), c.last.pair())
	c.steps++
	return true
}

// locate returns the entry of a path from a context, new if need be, or -1.
func (c *counter) locate(context int, p path) int {
	entry := c.find(context, p[2])
	if entry < 0 && c.grow && context >= 0 && c.sizes[p.order()] < maxTransitions {
		return c.insert(context, p)
	}
	return entry
}

func (c *counter) count(context int, p path) int {
	entry := c.find(context, p[2])
	if entry < 0 {
		c.novel[p.order()] = true
		entry = c.locate(context, p)
	}
	if context >= 0 {
		if c.contexts[context].visits++; c.contexts[context].visits == 1 {
			c.visited = append(c.visited, int32(context))
		}
	}
	if entry >= 0 {
		if c.entries[entry].count++; c.entries[entry].count == 1 {
			c.taken = append(c.taken, int32(entry))
		}
	}
	return entry
}

// share returns the part of the unit's visits to a context that took an entry.
func (c *counter) share(entry int32) float32 {
	e := &c.entries[entry]
	return float32(e.count) / float32(c.contexts[e.context].visits)
}

// nextUnit forgets the counts.
func (c *counter) nextUnit() {
	for _, entry := range c.taken {
		c.entries[entry].count = 0
	}
	for _, context := range c.visited {
		c.contexts[context].visits = 0
	}
	c.steps, c.taken, c.visited, c.novel = 0, c.taken[:0], c.visited[:0], [2]bool{}
}

// read counts a sequence or the next piece of a stream. It calls stepped, if
// not nil, after each step that counts, and done after each whole unit.
func (c *counter) read(symbols []pfsa.Symbol, stepped func(path), done func()) {
	for _, s := range symbols {
		if c.step(s) && stepped != nil {
			stepped(c.last)
		}
		if c.stream && c.steps == BlockLength {
			done()
			c.nextUnit()
		}
	}
	if !c.stream {
		if c.step(boundary); stepped != nil {
			stepped(c.last)
		}
		done()
		c.nextUnit()
		c.restart()
	}
}
