package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// table reads the rows of one CSV file or log. The format's reader finds the cells
// of the fields in use, and passes them to take.
type table struct {
	*Reader
	columns []*column
	// fields are the names in use: of the key, the time, the count and the columns.
	fields                          []string
	keyCells, timeCells, countCells int
	counts                          numberReader
	times                           *timeColumn
	numbers                         []*numberReader
	rows                            int
	backlog                         backlog

	groups    groups
	origin    Origin
	steps     []symbol.Step
	at, count int64

	keyless, bare occurrences
}

func (r *Reader) prepareTable() (func(*File) error, error) {
	// The rules are checked together, and then applied one a column.
	if _, err := rules.Compile(r.opts.Alphabet, r.opts.Monitors, r.opts.Rules, nil); err != nil {
		return nil, err
	}
	var columns []*column
	for _, rule := range r.opts.Rules {
		c, err := newColumn(r.opts.Alphabet, rule)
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
	if t.opts.Key != "" {
		t.fields, t.keyCells = []string{t.opts.Key}, 1
	}
	t.fields, t.timeCells = append(t.fields, t.opts.Time...), len(t.opts.Time)
	t.times, _ = newTimeColumn(t.opts.TimeFormat) // which has been checked
	if t.count = 1; t.opts.Count != "" && t.opts.Count != CountOnce {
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
		return t.emitRow(line, cells)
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
		return t.emitRow(line, cells)
	})
}

// parse reads the symbols, the count and the time of a row. It looks at every cell before it
// returns errUnsettled.
func (t *table) parse(line int, cells [][]byte) (unsettled error) {
	t.steps = t.steps[:0]
	for i, cell := range cells[len(cells)-len(t.columns):] {
		if len(cell) == 0 {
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
		if sym != noSymbol {
			t.steps = append(t.steps, symbol.Step{Symbol: sym})
		}
	}
	var err error
	if t.countCells > 0 {
		if t.count, err = t.readCount(cells[t.keyCells+t.timeCells], line); errors.Is(err, errUnsettled) {
			unsettled = err
		} else if err != nil {
			return err
		}
	}
	if t.timeCells == 0 {
		return unsettled
	}
	if t.at, err = t.times.read(cells[t.keyCells:][:t.timeCells], line); err != nil {
		return err
	}
	if t.opts.NeedsClock && t.times.kind == plainNumber {
		return errorAt(line, "the time %s has no unit, which a duration needs; add --time-format s, ms, us, ns or days, or ymd for dates like 20240131", excerpt(t.times.first))
	}
	return unsettled
}

func (t *table) emitRow(line int, cells [][]byte) (err error) {
	for i := int64(0); i < t.count && err == nil; i++ {
		err = t.emitOnce(line, cells)
	}
	return err
}

func (t *table) emitOnce(line int, cells [][]byte) error {
	if t.keyCells > 0 || t.timeCells > 0 || t.opts.Whole {
		return t.hold(line, cells[0])
	}
	t.origin.Line = line
	return t.emitSteps(t.steps)
}

func (t *table) emitSteps(steps []symbol.Step) error {
	if len(steps) == 0 {
		t.bare.add(t.origin.Line)
	}
	return t.emit(&t.origin, steps)
}

func (t *table) finish() error {
	if err := t.emitGroups(); err != nil {
		return err
	}
	t.noteAll(t.keyless, "left out a row with an empty key")
	t.noteAll(t.bare, "counted a sequence that has no symbol")
	for _, c := range t.columns {
		if !c.filled {
			t.note(0, "%q is empty in every row", c.rule.Attribute)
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
