package count

import (
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// SavedSequences is the open sequences of one program.
type SavedSequences struct {
	Sequences string `json:"sequences"`
	// Packed is signed varints, as Suspend writes them. They refer to a monitor's term
	// and to a symbol by its place in these lists, and to the states of an outcome by the
	// numbers that package outcome gives them.
	Terms   [][2]string `json:"terms"`
	Symbols []string    `json:"symbols"`
	Packed  []byte      `json:"packed"`
}

// Notes are what the owner of an open sequence saves with it.
type Notes [6]int64

// Suspend returns open sequences in a form that can be saved beside [Program.Save]. They
// stay open.
func (p *Program) Suspend(open iter.Seq2[Notes, *Sequence]) SavedSequences {
	saved := SavedSequences{Sequences: p.sequences()}
	terms, symbols := map[*term]int64{}, map[symbol.ID]int64{}
	for i, t := range p.terms {
		terms[t], saved.Terms = int64(i), append(saved.Terms, [2]string{t.monitor.Name, t.savedAs})
	}
	put := func(numbers ...int64) {
		for _, n := range numbers {
			saved.Packed = binary.AppendVarint(saved.Packed, n)
		}
	}
	putSymbol := func(id symbol.ID) {
		if _, ok := symbols[id]; !ok {
			symbols[id], saved.Symbols = int64(len(symbols)), append(saved.Symbols, p.symbolText(id))
		}
		put(symbols[id])
	}
	putRow := func(r *row, value symbol.ID) {
		put(terms[r.term])
		var values combination
		if g := r.current().group; g != nil && g.symbols[0] != anyGroup {
			values = g.symbols
		}
		n := 1
		if gs := r.term.grouping; gs != nil && !gs.single() {
			n, value = len(gs.keys), nothing // the mark of several symbols is no symbol
		}
		put(int64(n))
		for _, id := range values[:n] {
			putSymbol(id)
		}
		putSymbol(value)
	}
	var trials []trial
	var past []cluster
	for notes, s := range open {
		put(notes[:]...)
		gapped := int64(0)
		if s.gapped {
			gapped = 1
		}
		trials = slices.DeleteFunc(append(trials[:0], s.open...), func(tr trial) bool { return tr.row == tr.row.term.unjudged })
		past = slices.DeleteFunc(append(past[:0], s.past...), func(c cluster) bool { return c.row == c.row.term.unjudged })
		put(int64(s.began), int64(s.latest-s.began), gapped, int64(len(s.context)), int64(len(trials)), int64(len(past)))
		for _, id := range s.context {
			putSymbol(id)
		}
		for _, tr := range trials {
			putRow(tr.row, tr.value)
			put(int64(tr.seen-s.began), int64(tr.due-tr.seen), int64(tr.state), tr.gathered, int64(tr.filed))
		}
		for _, c := range past {
			putRow(c.row, c.value)
			put(int64(c.newest-s.began), int64(c.s), int64(c.n))
		}
	}
	return saved
}

// Reopen continues saved sequences after [Program.Restore], if they are of this program's
// kind and have trials of its monitors. Those trials turn from lost to open again.
func (p *Program) Reopen(saved *SavedSequences, yield func(Notes, *Sequence)) (claimed bool, err error) {
	r := reopener{program: p, numbers: numbers{rest: saved.Packed}}
	for _, name := range saved.Terms {
		var t *term
		if i := slices.IndexFunc(p.monitors, func(m *Monitor) bool { return m.Name == name[0] }); i >= 0 {
			t = p.monitors[i].savedTerm(name[1])
		}
		r.terms, claimed = append(r.terms, t), claimed || t != nil
	}
	if !claimed || saved.Sequences != p.sequences() {
		return false, nil
	}
	for _, t := range r.terms {
		if t != nil {
			t.since = min(t.since, t.savedSince)
		}
	}
	for _, text := range saved.Symbols {
		r.symbols = append(r.symbols, p.parseSymbol(text))
	}
	for r.more() {
		var notes Notes
		for i := range notes {
			notes[i] = r.next()
		}
		if s := r.sequence(); r.err == nil {
			yield(notes, s)
		}
	}
	if r.err != nil {
		return true, fmt.Errorf("the saved sequences are damaged: %w", r.err)
	}
	return true, nil
}

type reopener struct {
	numbers
	program *Program
	terms   []*term // nil for those that are gone
	symbols []symbol.ID
}

func (r *reopener) sequence() *Sequence {
	s := r.program.NewSequence()
	s.began, s.resumed = symbol.Instant(r.next()), true
	s.latest, s.gapped = s.began+symbol.Instant(r.next()), r.next() != 0
	context, open, past := r.below(len(r.rest)), r.below(len(r.rest)), r.below(len(r.rest))
	for range context {
		s.context = append(s.context, r.symbol())[1:]
	}
	for range open {
		var tr trial
		tr.row, tr.value = r.row()
		tr.seen = s.began + symbol.Instant(r.next())
		tr.due = tr.seen + symbol.Instant(r.next())
		state := r.next()
		tr.gathered, tr.filed = r.next(), binKey(r.below(binKeys))
		if tr.row == nil || state < 0 || state >= int64(len(tr.row.term.outcome.wakes)) {
			continue
		}
		if tr.passed = tr.filed.extent() == bounds.Passed && tr.row.term.amount != nil; tr.passed {
			tr.state = int32(state)
			s.await(tr) // it has been counted
			continue
		}
		buckets := &tr.row.records[Recorded].trials
		if counts := &(*buckets)[buckets.at(tr.seen, &tr.row.monitor.timeline)].counts; counts.lost > 0 {
			counts.lost, counts.open, tr.state = counts.lost-1, counts.open+1, int32(state)
			tr.row.total.open++
			s.await(tr)
		}
	}
	for range past {
		var c cluster
		c.row, c.value = r.row()
		c.newest, c.s, c.n = s.began+symbol.Instant(r.next()), int32(r.below(maxCluster+1)), int32(r.below(maxCluster+1))
		if c.row != nil {
			s.past = append(s.past, c)
		}
	}
	s.Pause()
	return s
}

func (r *reopener) symbol() symbol.ID {
	if i := r.below(len(r.symbols)); r.err == nil {
		return r.symbols[i]
	}
	return nothing
}

func (r *reopener) row() (_ *row, value symbol.ID) {
	var group combination
	i := r.below(len(r.terms))
	for n := range r.below(len(group) + 1) {
		group[n] = r.symbol()
	}
	value = r.symbol()
	switch t := r.terms[i]; {
	case t == nil || r.err != nil:
		return nil, value
	case t.grouping == nil:
		return t.plain, value
	case t.grouping.byValues[group] != nil:
		return t.grouping.byValues[group].row(t), value
	default:
		return t.grouping.pool().row(t), value
	}
}
