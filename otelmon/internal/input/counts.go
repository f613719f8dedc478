package input

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// CountOnce as Options.Count says that each row stands once, whatever it looks like.
const CountOnce = "1"

// readCount returns how many times a row stands.
func (t *table) readCount(cell []byte, line int) (int64, error) {
	text, err := t.counts.plain(string(cell), line)
	if errors.Is(err, errUnsettled) && !bytes.HasSuffix(cell, []byte("000")) { // a count is whole, so 1,234 has thousands
		t.counts.mark, t.counts.markLine = '.'+','-cell[len(cell)-len(",234")], line
		text, err = t.counts.plain(string(cell), line)
	}
	if errors.Is(err, errUnsettled) {
		return 0, err
	}
	n, notNumber := strconv.ParseFloat(text, 64)
	if err == nil && (notNumber != nil || n < 0 || n != math.Trunc(n)) {
		err = errors.New("is not a whole number of times")
	}
	if err != nil {
		return 0, errorAt(line, "the count %s %v", excerpt(string(cell)), err)
	}
	return int64(min(n, 2*MaxCount)), nil
}

// countName is what SQL, R, pandas and spreadsheets call a count, after fold.
var countName = regexp.MustCompile(`^(counts?|count\(.*\)|countstar(\(\))?|countof.+|cnt|n|freq|frequency|occurrences)$`)

// summary watches the first rows of a CSV file for signs that each stands for many.
type summary struct {
	rows   int
	spares []*spareColumn
	values []map[string]bool // of each column that gives symbols
	// combinations has a hash of the cells in use for each row.
	combinations map[uint64]bool
}

// spareColumn is one that is not in use, and has only whole numbers so far.
type spareColumn struct {
	place    int
	last     int64
	numbered bool // it rises by one from row to row
	many     bool // it has a number above one
	// rests has a hash of the other cells for each row.
	rests map[uint64]bool
}

const summaryRows = 200

func (s *sheet) newSummary() *summary {
	m := &summary{combinations: map[uint64]bool{}}
	for range s.columns {
		m.values = append(m.values, map[string]bool{})
	}
	for place, name := range s.header.names[:s.named] {
		if named := countName.MatchString(fold(name)); !slices.Contains(s.places, place) && len(m.spares) < 20 {
			m.spares = append(m.spares, &spareColumn{place: place, numbered: true})
			if named {
				m.spares[len(m.spares)-1].rests = map[uint64]bool{}
			}
		}
	}
	return m
}

var thousands = strings.NewReplacer(",", "", ".", "", " ", "", "'", "", "\u00a0", "", "\u202f", "")

var wholeNumber = regexp.MustCompile(`^(\d+|\d{1,3}([,. '\x{a0}\x{202f}]\d{3})+)([.,]0{1,2})?$`)

func (s *sheet) watchForCounts() error {
	m := s.summary
	m.spares = slices.DeleteFunc(m.spares, func(c *spareColumn) bool {
		parts := wholeNumber.FindSubmatch(s.row.cell(c.place))
		if parts == nil {
			return true
		}
		n, _ := strconv.ParseInt(thousands.Replace(string(parts[1])), 10, 64)
		c.numbered, c.many, c.last = c.numbered && (n == c.last+1 || m.rows == 0 && n == 0), c.many || n > 1, n
		if c.rests != nil {
			c.rests[s.hashCells(func(place int) bool { return place != c.place })] = true
		}
		return false
	})
	m.combinations[s.hashCells(func(place int) bool { return slices.Contains(s.places, place) })] = true
	for i, cell := range s.cells[len(s.cells)-len(s.columns):] {
		m.values[i][string(cell[:min(len(cell), 100)])] = true
	}
	if m.rows++; m.rows == summaryRows || len(m.spares) == 0 {
		return s.judgeCounts()
	}
	return nil
}

func (s *sheet) hashCells(take func(place int) bool) uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	for place := range s.named {
		if take(place) {
			_, _ = h.Write(s.row.cell(place))
			_ = h.WriteByte(0)
		}
	}
	return h.Sum64()
}

// judgeCounts refuses a table whose rows all differ and have what is named as a
// count. It only warns where there is a key, or where a column of another name
// stands beside each combination of symbols once.
func (s *sheet) judgeCounts() error {
	m := s.summary
	s.summary = nil
	crossed := s.keyCells+s.timeCells == 0 && len(m.combinations) == m.rows && len(m.values) > 1 &&
		!slices.ContainsFunc(m.values, func(values map[string]bool) bool { return 2*len(values) > m.rows })
	var warning string
	for _, c := range m.spares {
		name, named := s.header.names[c.place], len(c.rests) == m.rows
		if !c.many || c.numbered || !named && !crossed {
			continue
		}
		message := fmt.Sprintf("column %s looks like how many times each row stands; add --count %[1]s, or --count %s if each stands once", excerpt(name), CountOnce)
		if named && s.keyCells == 0 {
			return errorAt(s.header.line, "%s", message)
		} else if warning == "" || named {
			warning = message
		}
	}
	if warning != "" {
		s.note(s.header.line, "%s", warning)
	}
	return nil
}
