package input

import (
	"cmp"
	"hash/maphash"
	"slices"
	"unicode/utf8"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

const blockEntries = 4096

// groups holds the symbols of a CSV file until its end, in 16 bytes each, as a
// linked list for each sequence. The entries lie in blocks, so that growing
// copies nothing.
type groups struct {
	list    []group
	slots   []slot
	current int32 // the group of the previous row
	blocks  []*[blockEntries]entry
	entries int32
}

type group struct {
	key         string
	line        int
	first, last int32 // -1 while the group has no entry
}

// slot is a place in the hash table of keys. Unlike a map, the table grows
// without reading a key, and hashes a new key once.
type slot struct {
	hash  uint32
	group int32 // its index plus one; 0 in a free slot
}

type entry struct {
	at     int64
	symbol symbol.ID
	next   int32
}

func (g *groups) entry(i int32) *entry {
	return &g.blocks[uint32(i)/blockEntries][uint32(i)%blockEntries]
}

func (g *groups) open(key string, line int) {
	g.current = int32(len(g.list))
	g.list = append(g.list, group{key: key, line: line, first: -1, last: -1})
}

// find makes the group of a key the current one.
func (g *groups) find(cell []byte, line int) {
	if len(g.list) > 0 && g.list[g.current].key == string(cell) {
		return
	}
	if 2*len(g.list) >= len(g.slots) {
		g.grow()
	}
	s, hash := g.slot(cell)
	if s.group == 0 && slices.ContainsFunc(cell, func(c byte) bool { return c >= utf8.RuneSelf }) {
		cell = []byte(Normalize(string(cell)))
		s, hash = g.slot(cell)
	}
	if s.group == 0 {
		g.open(string(cell), line)
		*s = slot{hash, g.current + 1}
	}
	g.current = s.group - 1
}

var keySeed = maphash.MakeSeed()

// slot returns the slot that has a key, or the free one for it.
func (g *groups) slot(key []byte) (*slot, uint32) {
	hash := uint32(maphash.Bytes(keySeed, key))
	for i := int(hash >> 1); ; i++ {
		if s := &g.slots[i&(len(g.slots)-1)]; s.group == 0 || s.hash == hash && g.list[s.group-1].key == string(key) {
			return s, hash
		}
	}
}

func (g *groups) grow() {
	old := g.slots
	g.slots = make([]slot, max(1024, 2*len(old)))
	for _, s := range old {
		if s.group == 0 {
			continue
		}
		i := int(s.hash >> 1)
		for g.slots[i&(len(g.slots)-1)].group != 0 {
			i++
		}
		g.slots[i&(len(g.slots)-1)] = s
	}
	g.list = slices.Grow(g.list, len(g.slots)/2-len(g.list))
}

// add appends to the current group.
func (g *groups) add(sym symbol.ID, at int64) {
	i, to := g.entries, &g.list[g.current]
	if i%blockEntries == 0 {
		g.blocks = append(g.blocks, new([blockEntries]entry))
	}
	g.entries++
	*g.entry(i) = entry{at: at, symbol: sym, next: -1}
	if to.last < 0 {
		to.first = i
	} else {
		g.entry(to.last).next = i
	}
	to.last = i
}

// steps appends a group's entries to steps, by time and then in file order.
func (g *groups) steps(of *group, steps []symbol.Step) []symbol.Step {
	sorted := true
	for i := of.first; i >= 0; {
		e := g.entry(i)
		sorted = sorted && (len(steps) == 0 || steps[len(steps)-1].At <= symbol.Instant(e.at))
		steps = append(steps, symbol.Step{Symbol: e.symbol, At: symbol.Instant(e.at)})
		i = e.next
	}
	if !sorted {
		slices.SortStableFunc(steps, func(a, b symbol.Step) int { return cmp.Compare(a.At, b.At) })
	}
	return steps
}

// hold keeps the current row for the end of the file.
func (t *table) hold(line int, key []byte) error {
	switch {
	case t.keyCells > 0:
		if len(key) == 0 {
			t.keyless.add(line)
			return nil
		}
		t.groups.find(key, line)
	case !t.opts.Whole || len(t.groups.list) == 0:
		t.groups.open("", line)
	}
	if len(t.steps) == 0 {
		t.groups.add(noSymbol, t.at) // the row still has a time
	}
	for _, step := range t.steps {
		t.groups.add(step.Symbol, t.at)
	}
	if int(t.groups.entries) > t.maxHeld {
		return t.tooLarge(line)
	}
	return nil
}

func (t *table) emitGroups() error {
	g := &t.groups
	if t.keyCells == 0 {
		slices.SortFunc(g.list, func(a, b group) int {
			return cmp.Or(cmp.Compare(g.entry(a.first).at, g.entry(b.first).at), cmp.Compare(a.line, b.line))
		})
	}
	for i := range g.list {
		of := &g.list[i]
		if t.keyCells > 0 && t.opts.Several {
			t.keys = append(t.keys, new(tree.Salt).Key(of.key))
		}
		t.origin.Line, t.origin.Key = of.line, of.key
		t.steps = g.steps(of, t.steps[:0])
		if err := t.emitGroup(t.steps); err != nil {
			return err
		}
	}
	return nil
}

// emitGroup passes on a key's steps, as a new sequence after each long pause.
func (t *table) emitGroup(steps []symbol.Step) error {
	if t.times.kind == plainNumber {
		for i := range steps {
			steps[i].At = 0
		}
	}
	for len(steps) > 0 {
		n := len(steps)
		if idle := symbol.Instant(t.opts.Idle); idle > 0 {
			for n = 1; n < len(steps) && steps[n].At-steps[n-1].At <= idle; {
				n++
			}
		}
		t.origin.Start, t.origin.End = steps[0].At, steps[n-1].At
		if err := t.emitSteps(slices.DeleteFunc(steps[:n], func(s symbol.Step) bool { return s.Symbol == noSymbol })); err != nil {
			return err
		}
		steps = steps[n:]
	}
	return nil
}
