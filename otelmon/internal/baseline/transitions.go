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
	room    int // new pairs are added while there are fewer, and likewise triples
	symbols int
	// contexts has one for each pair, and for each symbol that a pair begins with.
	contexts []counterContext
	bySymbol map[pfsa.Symbol]int32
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
	own     int32 // the context that a pair is
	count   int32
}

func newCounter(stream bool, symbols int) *counter {
	c := &counter{stream: stream, symbols: symbols, bySymbol: map[pfsa.Symbol]int32{}}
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

func (c *counter) known(s pfsa.Symbol) bool { return s >= boundary && int(s) < c.symbols }

func (c *counter) symbolContext(s pfsa.Symbol) int {
	if context, ok := c.bySymbol[s]; ok {
		return int(context)
	}
	return -1
}

func (c *counter) pairContext(entry int) int { return int(c.entries[entry].own) }

func (c *counter) newContext() int32 {
	c.contexts = append(c.contexts, counterContext{})
	return int32(len(c.contexts) - 1)
}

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

// fits reports whether a path can be inserted: a triple needs its first pair.
func (c *counter) fits(p path) bool {
	return c.known(p[1]) && c.known(p[2]) && (p.order() == 0 || c.contextOf(p) >= 0)
}

func (c *counter) insert(p path) int {
	entry, e := len(c.entries), counterEntry{path: p, context: int32(c.contextOf(p))}
	if e.context < 0 {
		e.context = c.newContext()
		c.bySymbol[p[1]] = e.context
	}
	if p.order() == 0 {
		e.own = c.newContext()
	}
	c.contexts[e.context].out = append(c.contexts[e.context].out, edge{p[2], int32(entry)})
	c.entries = append(c.entries, e)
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
	if entry < 0 && c.sizes[p.order()] < c.room && c.fits(p) {
		return c.insert(p)
	}
	return entry
}

func (c *counter) count(context int, p path) int {
	entry := c.find(context, p[2])
	if entry < 0 {
		c.novel[p.order()] = true
		if entry = c.locate(context, p); entry >= 0 {
			context = int(c.entries[entry].context)
		}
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
