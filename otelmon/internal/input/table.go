package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// table reads the rows of one CSV file or log. The format's reader finds the cells
// of the fields in use, and passes them to take.
type table struct {
	*Reader
	columns []*column
	keys    []*keyColumn
	// fields are the names in use: of the keys, the time, the count and the columns.
	fields                          []string
	keyCells, timeCells, countCells int
	times                           *timeColumn
	counts                          numberReader
	numbers                         []*numberReader

	rows    int
	backlog backlog
	row     row
	held    heldRows
	// size is the rows and symbols that are held, or passed on one by one though they
	// have a count, and total the sum of the counts.
	size, total int64
	unkeyed     bool // some row lacks a key

	forest tree.Forest
	origin Origin
	bare   occurrences
}

func (r *Reader) prepareTable() (func(*File) error, error) {
	var columns []*column
	for _, rule := range r.opts.Engine.Rules {
		c, err := newColumn(r.Engine.Alphabet, rule)
		if err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	for _, name := range r.opts.Missing {
		i := slices.IndexFunc(columns, func(c *column) bool {
			return c.amounts == nil && (c.rule.Attribute == Normalize(name) || c.key() == Normalize(name))
		})
		if i < 0 {
			return nil, fmt.Errorf("--missing %q names no column that gives symbols", name)
		}
		columns[i].missing = columns[i].key() + "=" + Missing
	}
	for _, name := range r.opts.Engine.Contrast {
		c, err := newTraitColumn(name)
		if err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	if _, ok := DecimalMarks[r.opts.Decimal]; !ok && r.opts.Decimal != "" {
		return nil, fmt.Errorf("unknown --decimal %q; use point or comma", r.opts.Decimal)
	}
	_, err := newTimeColumn(r.opts.TimeFormat)
	return func(f *File) error { return (&table{Reader: r, columns: columns}).read(f) }, err
}

func (t *table) read(f *File) (err error) {
	t.chooseFields()
	switch f.Format {
	case JSONLog:
		err = t.readJSONLog(f.content)
	case AccessLog:
		err = t.readAccessLog(f.content)
	default:
		err = t.readCSV(f.content)
	}
	if err == nil {
		err = t.settle()
	}
	if err == nil {
		err = t.finish()
	}
	return err
}

func (t *table) chooseFields() {
	for _, rule := range t.Engine.Rules.Keys() {
		t.fields = append(t.fields, rule.Attributes()...)
		t.keys = append(t.keys, &keyColumn{first: t.keyCells, end: len(t.fields), numbers: map[string]int32{}, texts: []string{""}})
		t.keyCells = len(t.fields)
	}
	t.row = row{count: 1, keys: make([]int32, len(t.keys)), symbols: make([]symbol.ID, len(t.columns))}
	t.origin.File = t.file
	t.chooseAmounts()
	t.fields, t.timeCells = append(t.fields, t.opts.Time...), len(t.opts.Time)
	t.times, _ = newTimeColumn(t.opts.TimeFormat) // which has been checked
	if t.opts.Count != "" && t.opts.Count != CountOnce {
		t.fields, t.countCells = append(t.fields, t.opts.Count), 1
	}
	t.numbers = []*numberReader{&t.times.numbers, &t.counts}
	for _, c := range t.columns {
		c.beginFile()
		t.fields, t.numbers = append(t.fields, c.rule.Attribute), append(t.numbers, &c.numbers)
	}
	for _, n := range t.numbers {
		if n.mark = DecimalMarks[t.opts.Decimal]; t.opts.Format != CSV {
			n.mark = cmp.Or(n.mark, '.')
		}
	}
}

// take reads a row. From a cell such as 1.234 or 01/02/2024 on, rows wait until
// another cell of that column tells how to read it.
func (t *table) take(line int, cells [][]byte) error {
	t.rows++
	err := t.parse(line, cells)
	if err == nil && t.backlog.rows == nil {
		return t.accept(cells)
	} else if err != nil && !errors.Is(err, errUnsettled) {
		return err
	}
	t.backlog.add(line, cells)
	if t.backlog.size() > MaxBatchBytes || !t.times.dates.unsettled() && !slices.ContainsFunc(t.numbers, (*numberReader).unsettled) {
		return t.settle()
	}
	return nil
}

// settle reads the rows that wait, or says why it cannot.
func (t *table) settle() error {
	err := t.times.dates.settle()
	for _, n := range t.numbers {
		err = cmp.Or(err, n.settle())
	}
	if err != nil {
		return err
	}
	return t.backlog.drain(len(t.fields), func(line int, cells [][]byte) error {
		if err := t.parse(line, cells); err != nil {
			return err
		}
		return t.accept(cells)
	})
}

// parse reads the symbols, the count and the time of a row. It looks at every cell before it
// returns errUnsettled.
func (t *table) parse(line int, cells [][]byte) (unsettled error) {
	if t.row.line = line; len(t.row.amounts) > 0 {
		if unsettled = t.parseAmounts(line, cells[len(cells)-len(t.columns):]); unsettled != nil && !errors.Is(unsettled, errUnsettled) {
			return unsettled
		}
	}
	for i, cell := range cells[len(cells)-len(t.columns):] {
		if t.row.symbols[i] = noSymbol; len(cell) == 0 || t.columns[i].amounts != nil {
			if missing := t.columns[i].missing; missing != "" {
				t.row.symbols[i] = t.Engine.Alphabet.Intern(missing)
			}
			continue
		}
		c := t.columns[i]
		c.filled = true
		sym, ok := c.cache[string(cell)]
		if !ok {
			var err error
			if sym, err = c.miss(string(cell), line); errors.Is(err, errUnsettled) {
				unsettled = err
			} else if err != nil {
				return err
			}
		}
		t.row.symbols[i] = sym
	}
	var err error
	if t.countCells > 0 {
		if t.row.count, err = t.readCount(cells[t.keyCells+t.timeCells], line); errors.Is(err, errUnsettled) {
			unsettled = err
		} else if err != nil {
			return err
		}
	}
	if t.timeCells == 0 {
		return unsettled
	}
	if t.row.at, err = t.times.read(cells[t.keyCells:][:t.timeCells], line); err != nil {
		return err
	}
	if t.opts.NeedsClock && t.times.kind == plainNumber {
		return errorAt(line, "the time %s has no unit, which a duration needs; add --time-format s, ms, us, ns or days, or ymd for dates like 20240131", excerpt(t.times.first))
	}
	return unsettled
}

// accept passes on the row that has been parsed, or holds it if a later one may come before it.
func (t *table) accept(cells [][]byte) error {
	r, holds := &t.row, t.keyCells+t.timeCells > 0
	if r.count == 0 {
		return nil
	}
	if t.total += r.count; t.total > MaxCount {
		return errorAt(r.line, "the counts add up to more than the limit of %g", MaxCount)
	}
	if size := int64(len(r.symbols)); r.count > 1 && (t.opts.Follow || t.Engine.Joins()) {
		t.size += size * min(r.count, MaxHeld+1)
	} else if holds {
		t.size += size
	}
	if t.size > int64(t.maxHeld) {
		return t.tooLarge(r.line)
	}
	if !holds {
		return t.addRow()
	}
	for i, key := range t.keys {
		r.keys[i] = key.number(cells)
		t.unkeyed = t.unkeyed || r.keys[i] == 0
	}
	t.held.add(r, t.countCells > 0)
	return nil
}

// addRow gives the engine a row, as one event.
func (t *table) addRow() error {
	r, at := &t.row, symbol.Instant(t.row.at)
	if t.times.kind == plainNumber {
		at = 0
	}
	t.forest.Reset()
	node := t.forest.Next()
	node.Start, node.End = at, at
	for i, key := range r.keys {
		t.forest.SetKey(i, tree.Key{uint64(key)})
	}
	for i, id := range r.symbols {
		if c := t.columns[i]; id != noSymbol && c.isTrait {
			t.forest.PutTrait(c.trait(id))
		} else if id != noSymbol {
			t.forest.Put(id)
		}
	}
	if t.forest.Stands = true; len(r.amounts) > 0 {
		t.putAmounts()
	}
	if len(t.forest.Symbols()) == 0 && len(r.amounts) < len(t.columns) && !t.Engine.Joins() {
		t.bare.add(r.line)
	}
	if t.origin.Line = r.line; len(t.keys) > 0 && t.opts.Follow && t.opts.Engine.Default.Key.IsSet() {
		t.origin.Key, t.origin.rank = t.keys[0].text(r.keys[0]), int(r.keys[0])
	}
	if t.timeCells > 0 && t.times.kind != plainNumber {
		t.noteTime(at)
	}
	return t.add(&engine.Request{Forest: &t.forest, Began: at, Ended: at, Times: r.count}, &t.origin)
}

// addHeld gives the engine the rows in order of time. Where the order between keys
// cannot matter, it takes one key after another, so that few sequences are open.
func (t *table) addHeld() error {
	if t.held.lines.n == 0 {
		return nil
	}
	t.Clocked = t.opts.NeedsClock || t.Engine.Idles() && t.timeCells > 0 && t.times.kind != plainNumber
	keys, runs := 1, 1
	if len(t.keys) > 0 {
		if keys = len(t.keys[0].texts); t.opts.Several {
			t.remember(t.keys[0].hashes)
		}
		if len(t.keys) == 1 && !t.Clocked && !t.unkeyed && !t.opts.Engine.Default.Whole {
			runs = keys
		}
	}
	t.sequences.gathers = runs == 1 && t.opts.Engine.Default.Key.IsSet()
	reverse := t.timeCells > 0 && t.held.tiesAreReversed(keys)
	if reverse {
		t.note(0, "the newest rows come first, so rows with the same time were read from the bottom up")
	}
	for _, run := range t.held.order(runs, reverse) {
		for _, i := range run {
			t.held.load(int(i), &t.row)
			if err := t.addRow(); err != nil {
				return err
			}
		}
		if err := t.drain(); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) finish() error {
	if err := t.addHeld(); err != nil {
		return err
	}
	t.noteAll(t.bare, "counted a sequence that has no symbol")
	for _, c := range t.columns {
		if !c.filled {
			t.note(0, "%q is empty in every row", c.rule.Attribute)
		}
		if c.amounts != nil {
			t.noteAmounts(c)
		}
		if c.twinsLine > 0 {
			t.note(c.twinsLine, "%s and %s in column %q count as different symbols", excerpt(c.twins[0]), excerpt(c.twins[1]), c.rule.Attribute)
			c.twinsLine = -1
		}
	}
	return nil
}

// backlog keeps the text of rows.
type backlog struct {
	rows []int   // their lines
	ends []int32 // of their cells in text
	text []byte
}

func (b *backlog) add(line int, cells [][]byte) {
	b.rows = append(b.rows, line)
	for _, cell := range cells {
		b.text = append(b.text, cell...)
		b.ends = append(b.ends, int32(len(b.text)))
	}
}

func (b *backlog) size() int { return 8*len(b.rows) + 4*len(b.ends) + len(b.text) }

// drain passes on all rows, and forgets them.
func (b *backlog) drain(width int, each func(line int, cells [][]byte) error) error {
	defer func() { *b = backlog{} }()
	cells, from := make([][]byte, width), int32(0)
	for i, line := range b.rows {
		for j, end := range b.ends[i*width:][:width] {
			cells[j], from = b.text[from:end], end
		}
		if err := each(line, cells); err != nil {
			return err
		}
	}
	return nil
}
