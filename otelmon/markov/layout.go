package markov

import (
	"fmt"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/markov/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/markov/internal/outcome"
)

// layOut builds the tables that sequences use, once all named symbols are known.
func (c *compiler) layOut() error {
	c.symbols = make([]symbolUse, int(End)+1+len(c.named)+1)
	for class := range c.symbols {
		c.symbols[class].bit = 1 << (class % 64)
	}
	for _, g := range c.groupings {
		g.size = 1 + c.config.MaxGroups
		for _, text := range c.named {
			if strings.HasPrefix(text, g.key+"=") {
				g.size++
			}
		}
	}
	for _, t := range c.terms {
		if len(c.slots)+t.slotCount() > maxSlots {
			return fmt.Errorf("the terms with $g, times MaxGroups, pass the limit of %d", maxSlots)
		}
		t.slot = uint32(len(c.slots))
		c.slots = append(c.slots, slices.Repeat([]*term{t}, t.slotCount())...)
	}
	c.keyUses = []*keyUse{nil}
	for _, g := range c.groupings {
		g.pool = groupID(len(c.keyUses))
		g.groups = []group{{g.pool, Overflow, pooled}}
		c.keyUses = append(c.keyUses, slices.Repeat([]*keyUse{{}}, g.size)...)
	}
	c.alphabet = newAlphabet(c.config, c.named, c.groupings)
	for _, m := range c.matchers {
		c.layOutMatcher(m)
	}
	for _, t := range c.terms {
		c.indexTerm(t)
		c.indexNames(t)
	}
	return nil
}

func (c *compiler) layOutMatcher(m *matcher) {
	a := m.automaton
	m.width, m.next, m.oneStep = len(a.Next[0]), slices.Concat(a.Next...), a.SingleStep()
	m.columns = make([]uint16, len(c.symbols))
	m.columns[End] = outcome.End

	m.forBounds = &bounds.Automaton{}
	var order []int // of columns, as package bounds wants them
	if slices.ContainsFunc(a.Next, func(row []int32) bool { return row[outcome.End] == outcome.Accept }) {
		m.forBounds.Symbols, order = []bounds.Symbol{bounds.End}, []int{outcome.End}
	}
	for i, text := range a.Symbols {
		m.columns[c.name(text)] = uint16(outcome.Named + i)
		m.forBounds.Symbols = append(m.forBounds.Symbols, bounds.Symbol(c.name(text)))
		order = append(order, outcome.Named+i)
	}
	order = append(order, outcome.Other)

	for state, row := range a.Next {
		wake := c.symbols[End].bit
		for i, s := range m.forBounds.Symbols {
			if int(row[order[i]]) != state {
				wake |= c.symbols[s].bit
			}
		}
		if int(row[outcome.Other]) != state {
			wake = everySymbol
		}
		m.wakes = append(m.wakes, wake)

		reordered := make([]int32, len(order))
		for i, column := range order {
			reordered[i] = row[column] // Accept and Reject are the same numbers in both
		}
		m.forBounds.Next = append(m.forBounds.Next, reordered)
	}
}

// indexTerm files a term under the symbol that can open its trials.
func (c *compiler) indexTerm(t *term) {
	if last := t.condition[len(t.condition)-1]; last == pooled {
		use := c.keyUses[t.grouping.pool]
		use.opens = append(use.opens, t)
	} else {
		c.symbols[last].opens = append(c.symbols[last].opens, t)
	}
	c.context = max(c.context, len(t.condition)-1)
	for _, texts := range t.outcome.automaton.Witnesses(maxTrail) {
		symbols := slices.DeleteFunc(slices.Clone(t.condition), func(s Symbol) bool { return s == Start || s == pooled })
		for _, text := range texts {
			symbols = append(symbols, c.name(text))
		}
		t.witnesses = append(t.witnesses, c.newWitness(symbols))
	}
}

// connect checks that a monitor's method can serve it, and arranges for what
// the method needs to be counted.
func (c *compiler) connect(m *monitor) error {
	x := newExpansion(c.Program, m, func(*grouping) []group { return nil })
	problem := x.problem(noGroup)
	if err := bounds.Check(problem); err != nil {
		return err
	}
	c.scopes[m.scope].used = true
	for _, t := range m.terms {
		t.allTime = t.allTime || m.scope == 0
		if !slices.Contains(t.scopes, m.scope) {
			t.scopes = append(t.scopes, m.scope)
		}
	}
	if m.AssumeMarkov {
		c.countRows(m)
	} else if !c.stream {
		problem.Method = bounds.Anytime // so that saved counts outlive a change of method
		for _, pair := range bounds.Partners(problem) {
			m.pairs = append(m.pairs, partner(x.instances[pair[0]].term, x.instances[pair[1]].term))
		}
	}
	return nil
}

// partner makes two terms keep pair sums, and returns them in order of slot.
func partner(a, b *term) [2]*term {
	if !slices.Contains(a.partners, b.slot) {
		a.partners, b.partners = append(a.partners, b.slot), append(b.partners, a.slot)
	}
	a.remembered, b.remembered = true, true
	if a.slot > b.slot {
		a, b = b, a
	}
	return [2]*term{a, b}
}

// countRows marks the rows of the transition matrix that a monitor reads.
func (c *compiler) countRows(m *monitor) {
	c.chain, c.scopes[m.scope].chain = true, true
	for _, s := range m.named {
		c.symbols[s].row = true
	}
	for _, t := range m.terms {
		m.wanders = m.wanders || t.outcome.automaton.Wanders()
		if t.fromStart {
			c.symbols[Start].row = true
		}
		if t.grouping != nil {
			c.keyUses[t.grouping.pool].row = true
		}
	}
	c.wholeRows = c.wholeRows || m.wanders
}

// findDirect sets apart each symbol's direct term, and marks the symbols that
// need more, once all that must be counted is known.
func (c *compiler) findDirect() {
	for class := range c.symbols {
		use := &c.symbols[class]
		i := slices.IndexFunc(use.opens, func(t *term) bool {
			return len(t.condition) == 1 && t.outcome.oneStep && !t.first && !t.fromStart && t.within == 0
		})
		if i >= 0 {
			t := use.opens[i]
			k := trialsKey(t.slot)
			use.opens = slices.Delete(use.opens, i, i+1)
			use.direct = direct{key: k, place: k.place(), term: int32(t.index), remembered: t.remembered}
			for _, column := range t.outcome.columns {
				use.direct.results = append(use.direct.results, resultOf(t.outcome.next[column]))
			}
		}
		use.busy = len(use.opens) > 0 || use.row || c.wholeRows
	}
	for _, t := range c.terms {
		for _, s := range t.condition[:len(t.condition)-1] {
			if s != pooled {
				c.symbols[s].busy = true
			}
		}
	}
}
