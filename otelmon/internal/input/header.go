package input

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The header is looked for in this much of the top of a file.
const (
	headerBytes = 256 << 10
	headerRows  = 100
)

// header is the row that names a table's columns.
type header struct {
	names     []string
	separator byte
	line      int // where it begins
	last      int // the line on which it ends
	above     int // rows with text above it
	found     int // how many of the wanted columns it has
}

// findHeader returns the first row of top that has all the wanted columns,
// under the separator that gives it the most cells.
func findHeader(top []byte, wanted []string) (*header, error) {
	var best *header
	for _, separator := range []byte(",;\t|") {
		if h := bestRow(top, separator, wanted); h != nil && (best == nil || h.beats(best, len(wanted))) {
			best = h
		}
	}
	if best == nil {
		if err := newRowReader(bytes.NewReader(top), ',').next(); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		return nil, errEmpty
	}
	for _, name := range wanted {
		if len(best.matches(name)) == 0 {
			if names := strings.Join(best.names, ", "); !utf8.ValidString(names) || strings.ContainsRune(names, 0) {
				return nil, errorAt(best.line, "the header %v", errNotUTF8)
			}
			return nil, errorAt(best.line, "no column is named %q; the columns are %s", name, listOf(best.names))
		}
	}
	return best, nil
}

func bestRow(top []byte, separator byte, wanted []string) *header {
	var best *header
	rows := newRowReader(bytes.NewReader(top), separator)
	above := 0
	for range headerRows {
		err := rows.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && rows.blankFrom(0) {
			continue
		}
		above++
		if err != nil {
			continue // a title, or a row with another separator
		}
		h := &header{separator: separator, line: rows.start, last: rows.line, above: above - 1}
		for i := range rows.width() {
			h.names = append(h.names, string(rows.cell(i)))
		}
		for _, name := range wanted {
			h.found += min(1, len(h.matches(name)))
		}
		if h.found == len(wanted) {
			return h
		}
		if best == nil || h.beats(best, len(wanted)) {
			best = h
		}
	}
	return best
}

func (h *header) beats(other *header, wanted int) bool {
	switch {
	case h.found != other.found:
		return h.found > other.found
	case h.found == wanted && h.line != other.line:
		return h.line < other.line
	default:
		return len(h.names) > len(other.names)
	}
}

// matches returns the columns with exactly that name, or else those that
// differ from it only in letter case, spaces, hyphens and underscores.
func (h *header) matches(name string) []int {
	var exact, loose []int
	folded := fold(name)
	for i, have := range h.names {
		if have == name {
			exact = append(exact, i)
		} else if folded != "" && fold(have) == folded {
			loose = append(loose, i)
		}
	}
	if exact != nil {
		return exact
	}
	return loose
}

// named returns the number of columns up to the last that has a name.
func (h *header) named() int {
	n := len(h.names)
	for n > 0 && h.names[n-1] == "" {
		n--
	}
	return n
}

func (h *header) repeatedBy(row *rowReader) bool {
	for i, name := range h.names[:h.named()] {
		if cell := row.cell(i); string(cell) != name && string(bytes.TrimPrefix(cell, []byte("\ufeff"))) != name {
			return false
		}
	}
	return true
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFC.String(name))
}

func listOf(names []string) string {
	const most = 40
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, excerpt(name))
	}
	if len(names) > most {
		quoted = append(quoted, "and "+strconv.Itoa(len(names)-most)+" more")
	}
	return strings.Join(quoted, ", ")
}
