package input

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
)

// rowReader splits RFC 4180 text into cells. It stands in for encoding/csv
// because it allocates nothing for a row, bounds a row's size, and allows
// spaces around a quoted cell without also allowing a stray quote to swallow
// the rows below it. Its input has only \n for line ends.
type rowReader struct {
	lines     *bufio.Scanner
	separator byte
	line      int // of the last line read
	start     int // the line on which the current row begins

	text []byte // the cells, each followed by one byte or by the end
	ends []int  // where each cell ends in text
	copy []byte // holds text when the row has quotes
}

func newRowReader(r io.Reader, separator byte) *rowReader {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, bufferBytes), MaxRowBytes)
	return &rowReader{lines: lines, separator: separator}
}

func (r *rowReader) width() int { return len(r.ends) }

// cell returns cell i without the spaces around it, valid until the next row.
func (r *rowReader) cell(i int) []byte {
	from := 0
	if i > 0 {
		from = r.ends[i-1] + 1
	}
	cell := r.text[from:r.ends[i]]
	if len(cell) == 0 || int8(cell[0]) > ' ' && int8(cell[len(cell)-1]) > ' ' { // visible ASCII
		return cell
	}
	return bytes.TrimSpace(cell)
}

// blankFrom reports whether cell i and all after it are empty.
func (r *rowReader) blankFrom(i int) bool {
	for ; i < r.width(); i++ {
		if len(r.cell(i)) > 0 {
			return false
		}
	}
	return true
}

// next reads a row, and returns io.EOF after the last.
func (r *rowReader) next() error {
	r.start = r.line + 1
	line, err := r.nextLine()
	if err != nil {
		return err
	}
	if bytes.IndexByte(line, '"') >= 0 {
		return r.splitQuoted(line)
	}
	r.text, r.ends = line, append(indexAll(r.ends[:0], line, r.separator), len(line))
	return nil
}

// indexAll appends the places of c in b. It compares eight bytes at a time, since
// cells are too short for bytes.IndexByte to pay.
func indexAll(places []int, b []byte, c byte) []int {
	const ones, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	i := 0
	for ; i+8 <= len(b); i += 8 {
		x := binary.LittleEndian.Uint64(b[i:]) ^ ones*uint64(c)
		// zeros has the top bit of each byte of x that is zero.
		for zeros := ^(x&low7 + low7 | x | low7); zeros != 0; zeros &= zeros - 1 {
			places = append(places, i+bits.TrailingZeros64(zeros)/8)
		}
	}
	for ; i < len(b); i++ {
		if b[i] == c {
			places = append(places, i)
		}
	}
	return places
}

func (r *rowReader) nextLine() ([]byte, error) {
	if r.lines.Scan() {
		r.line++
		// A scanner hands over what it has before it reports a read error.
		return r.lines.Bytes(), r.lines.Err()
	}
	switch err := r.lines.Err(); {
	case err == nil:
		return nil, io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return nil, errorAt(r.start, "the row is longer than the limit of %s", byteCount(MaxRowBytes))
	default:
		return nil, err
	}
}

func (r *rowReader) splitQuoted(rest []byte) error {
	r.copy, r.ends = r.copy[:0], r.ends[:0]
	for more := true; more; {
		var cell []byte
		if open := r.skipPadding(rest); len(open) > 0 && open[0] == '"' {
			after, err := r.appendQuoted(open[1:])
			if err != nil {
				return err
			}
			if cell, rest, more = bytes.Cut(after, []byte{r.separator}); len(r.skipPadding(cell)) > 0 {
				return errorAt(r.start, `text follows the closing quote of cell %d, on line %d; write a quote inside quotes as ""`, len(r.ends)+1, r.line)
			}
		} else {
			cell, rest, more = bytes.Cut(rest, []byte{r.separator})
			r.copy = append(r.copy, cell...)
		}
		r.ends = append(r.ends, len(r.copy))
		r.copy = append(r.copy, r.separator)
	}
	r.text = r.copy
	return nil
}

func (r *rowReader) skipPadding(b []byte) []byte {
	for len(b) > 0 && b[0] != r.separator && (b[0] == ' ' || b[0] == '\t') {
		b = b[1:]
	}
	return b
}

// appendQuoted copies a quoted cell, which may run over several lines, and
// returns what follows its closing quote.
func (r *rowReader) appendQuoted(rest []byte) ([]byte, error) {
	for len(r.copy) <= MaxRowBytes {
		part, after, found := bytes.Cut(rest, []byte{'"'})
		r.copy = append(r.copy, part...)
		switch {
		case !found:
			r.copy = append(r.copy, '\n')
			var err error
			if rest, err = r.nextLine(); errors.Is(err, io.EOF) {
				return nil, errorAt(r.start, "the quote that opens cell %d is never closed", len(r.ends)+1)
			} else if err != nil {
				return nil, err
			}
		case len(after) > 0 && after[0] == '"':
			r.copy = append(r.copy, '"')
			rest = after[1:]
		default:
			return after, nil
		}
	}
	return nil, errorAt(r.start, "the quote that opens cell %d is not closed within the limit of %s a row", len(r.ends)+1, byteCount(MaxRowBytes))
}
