package input

import (
	"bufio"
	"bytes"
	"io"
)

// sheet reads the rows of one CSV file.
type sheet struct {
	*table
	header *header
	row    *rowReader
	// places has the column of each field, and twins any others with its name.
	places     []int
	twins      [][2]int
	cells      [][]byte
	named      int // the columns that every row must have
	firstWidth int // of the first row of data

	odd     oddRows
	summary *summary // until it is judged
	repeats occurrences
}

func (t *table) readCSV(text *bufio.Reader) error {
	top, err := peek(text, headerBytes)
	if err != nil {
		return err
	}
	s := &sheet{table: t, cells: make([][]byte, len(t.fields))}
	if err := s.readHeader(top); err != nil {
		return err
	}
	s.row = newRowReader(text, s.header.separator)
	for s.row.line < s.header.last {
		if _, err := s.row.nextLine(); err != nil {
			return err
		}
	}
	for {
		if err := s.row.next(); err == io.EOF { //nolint:errorlint // never wrapped, and tested for each row
			return s.checkEnd()
		} else if err != nil {
			return err
		}
		if err := s.readRow(); err != nil {
			return err
		}
	}
}

func (s *sheet) readHeader(top []byte) (err error) {
	if s.header, err = findHeader(top, s.fields); err != nil {
		return err
	}
	if len(s.columns) == 0 {
		return errorAt(s.header.line, "say which columns give symbols, with --symbol; the columns are %s", listOf(s.header.names))
	}
	for _, name := range s.fields {
		found := s.header.matches(name)
		s.places = append(s.places, found[0])
		for _, twin := range found[1:] {
			s.twins = append(s.twins, [2]int{found[0], twin})
		}
	}
	if s.header.above > 0 {
		s.note(s.header.line, "took this line for the header, and left out the text above it")
	}
	if s.named = s.header.named(); s.opts.Count == "" {
		s.summary = s.newSummary()
	}
	for _, n := range s.numbers {
		n.presumePoint = s.header.separator == ',' && n != &s.counts // a count seldom has decimals
	}
	return nil
}

func (s *sheet) readRow() error {
	row := s.row
	first := row.cell(0)
	if len(first) == 0 && row.blankFrom(1) {
		return nil
	}
	if row.width() != s.firstWidth || row.width() > len(s.header.names) {
		if err := s.checkWidth(); err != nil {
			return err
		}
	}
	if s.repeatsHeader() {
		s.repeats.add(row.start)
		return nil
	}
	s.odd.see(row, first)
	for _, pair := range s.twins {
		if !bytes.Equal(row.cell(pair[0]), row.cell(pair[1])) {
			return errorAt(row.start, "%q could be column %d or column %d, which differ here; rename one of them", s.header.names[pair[0]], pair[0]+1, pair[1]+1)
		}
	}
	for i, place := range s.places {
		s.cells[i] = row.cell(place)
	}
	if s.summary != nil {
		if err := s.watchForCounts(); err != nil {
			return err
		}
	}
	return s.take(row.start, s.cells)
}

// checkWidth refuses a row whose cells may have slipped into other columns.
// Separators may trail, on the header or on every row.
func (s *sheet) checkWidth() error {
	row, columns := s.row, len(s.header.names)
	if s.firstWidth == 0 {
		s.firstWidth = row.width()
	}
	switch {
	case row.width() < s.named:
		return errorAt(row.start, "the row stops after cell %d, but the header on line %d has %d", row.width(), s.header.line, s.named)
	case row.width() > columns && (row.width() != s.firstWidth || !row.blankFrom(columns)):
		return errorAt(row.start, "the row has %d cells, but the header on line %d has %d; put a cell with %q in it in double quotes",
			row.width(), s.header.line, columns, string(s.header.separator))
	}
	return nil
}

// repeatsHeader recognises the header of a file that was joined to this one. In
// a table of one column that cannot be told from a value.
func (s *sheet) repeatsHeader() bool {
	return s.named > 1 && string(s.row.cell(1)) == s.header.names[1] && s.header.repeatedBy(s.row)
}

func (s *sheet) checkEnd() error {
	if s.firstWidth == 0 {
		return errorAt(s.header.line, "the file has a header and no rows")
	}
	if s.odd.endsInTotals() {
		return errorAt(s.odd.lastLine, "the last row looks like totals; delete it or, if it is data, move it up")
	}
	if s.odd.hasUnits() {
		s.note(s.odd.unitsLine, "read this row as data, though it has text above numbers, as a row of units would")
	}
	s.noteAll(s.repeats, "left out a repeat of the header")
	if s.summary != nil {
		return s.judgeCounts()
	}
	return nil
}
