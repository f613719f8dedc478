package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// table reads one CSV file.
type table struct {
	*Reader
	columns []*column
	header  *header
	rows    *rowReader
	// The columns of the key and the time, or -1.
	keyIndex, timeIndex int
	times               *timeColumn
	named               int // the columns that every row must have
	firstWidth          int // of the first row of data
	groups              groups
	origin              Origin
	steps               []symbol.Step

	odd                    oddRows
	keyless, repeats, bare occurrences
}

func (r *Reader) prepareCSV() (func(io.Reader) error, error) {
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
	_, err := newTimeColumn(r.opts.TimeFormat)
	return func(text io.Reader) error { return (&table{Reader: r, columns: columns}).read(text) }, err
}

func (t *table) read(text io.Reader) error {
	buffered := bufio.NewReaderSize(text, headerBytes)
	top, err := buffered.Peek(headerBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := t.readHeader(top); err != nil {
		return err
	}
	t.rows = newRowReader(buffered, t.header.separator)
	for t.rows.line < t.header.last {
		if _, err := t.rows.nextLine(); err != nil {
			return err
		}
	}
	for {
		if err := t.rows.next(); err == io.EOF { //nolint:errorlint // never wrapped, and tested for each row
			return t.finish()
		} else if err != nil {
			return err
		}
		if err := t.readRow(); err != nil {
			return err
		}
	}
}

func (t *table) readHeader(top []byte) (err error) {
	if bytes.HasPrefix(top, []byte("PK\x03\x04")) {
		return errors.New("this is a zip archive or an Excel workbook; save the sheet as CSV")
	}
	var wanted []string
	var indexes []*int
	want := func(name string, index *int) {
		if *index = -1; name != "" {
			wanted, indexes = append(wanted, name), append(indexes, index)
		}
	}
	want(t.opts.Key, &t.keyIndex)
	want(t.opts.Time, &t.timeIndex)
	for _, c := range t.columns {
		c.filled = false
		want(c.rule.Attribute, &c.index)
	}
	if t.header, err = findHeader(top, wanted); err != nil {
		return err
	}
	if len(t.columns) == 0 {
		return errorAt(t.header.line, "say which columns give symbols, with --symbol; the columns are %s", listOf(t.header.names))
	}
	for i, name := range wanted {
		if *indexes[i], err = t.header.column(name); err != nil {
			return err
		}
	}
	if t.header.above > 0 {
		t.note(t.header.line, "took this line for the header, and left out the text above it")
	}
	t.named = t.header.named()
	t.times, err = newTimeColumn(t.opts.TimeFormat)
	return err
}

func (t *table) readRow() error {
	row := t.rows
	first := row.cell(0)
	if len(first) == 0 && row.blankFrom(1) {
		return nil
	}
	if row.width() != t.firstWidth || row.width() > len(t.header.names) {
		if err := t.checkWidth(); err != nil {
			return err
		}
	}
	if t.repeatsHeader() {
		t.repeats.add(row.start)
		return nil
	}
	t.odd.see(row, first)
	if err := t.readSymbols(); err != nil {
		return err
	}
	if t.keyIndex >= 0 || t.timeIndex >= 0 || t.opts.Whole {
		return t.hold()
	}
	t.origin.Line = row.start
	return t.emitSteps(t.steps)
}

// checkWidth refuses a row whose cells may have slipped into other columns.
// Separators may trail, on the header or on every row.
func (t *table) checkWidth() error {
	row, columns := t.rows, len(t.header.names)
	if t.firstWidth == 0 {
		t.firstWidth = row.width()
	}
	switch {
	case row.width() < t.named:
		return errorAt(row.start, "the row stops after cell %d, but the header on line %d has %d", row.width(), t.header.line, t.named)
	case row.width() > columns && (row.width() != t.firstWidth || !row.blankFrom(columns)):
		return errorAt(row.start, "the row has %d cells, but the header on line %d has %d; put a cell with %q in it in double quotes",
			row.width(), t.header.line, columns, string(t.header.separator))
	}
	return nil
}

// repeatsHeader recognises the header of a file that was joined to this one. In
// a table of one column that cannot be told from a value.
func (t *table) repeatsHeader() bool {
	return t.named > 1 && string(t.rows.cell(1)) == t.header.names[1] && t.header.repeatedBy(t.rows)
}

func (t *table) readSymbols() error {
	t.steps = t.steps[:0]
	for _, c := range t.columns {
		cell := t.rows.cell(c.index)
		if len(cell) == 0 {
			continue
		}
		c.filled = true
		sym, ok := c.cache[string(cell)]
		if !ok {
			var err error
			if sym, err = c.miss(string(cell), t.rows.start); err != nil {
				return err
			}
		}
		if sym != noSymbol {
			t.steps = append(t.steps, symbol.Step{Symbol: sym})
		}
	}
	return nil
}

func (t *table) emitSteps(steps []symbol.Step) error {
	if len(steps) == 0 {
		t.bare.add(t.origin.Line)
	}
	return t.emit(&t.origin, steps)
}

func (t *table) finish() error {
	if t.firstWidth == 0 {
		return errorAt(t.header.line, "the file has a header and no rows")
	}
	if t.odd.endsInTotals() {
		return errorAt(t.odd.lastLine, "the last row looks like totals; delete it or, if it is data, move it up")
	}
	if err := t.emitGroups(); err != nil {
		return err
	}
	if t.odd.hasUnits() {
		t.note(t.odd.unitsLine, "read this row as data, though it has text above numbers, as a row of units would")
	}
	t.noteAll(t.keyless, "left out a row with an empty key")
	t.noteAll(t.repeats, "left out a repeat of the header")
	t.noteAll(t.bare, "counted a sequence that has no symbol")
	for _, c := range t.columns {
		if !c.filled {
			t.note(0, "column %q is empty", c.rule.Attribute)
		}
		if c.twinsLine > 0 {
			t.note(c.twinsLine, "%s and %s in column %q count as different symbols", excerpt(c.twins[0]), excerpt(c.twins[1]), c.rule.Attribute)
			c.twinsLine = -1
		}
	}
	return nil
}
