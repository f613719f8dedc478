package input

import (
	"bytes"
	"slices"
)

var totalLabels = [][]byte{[]byte("total"), []byte("totals"), []byte("grand total"), []byte("sum")}

// oddRows watches for the rows that spreadsheets put around their data, which
// would otherwise count as sequences: units below the header, totals at the end.
type oddRows struct {
	rows     int
	lastLine int
	totals   occurrences
	// labelled has the columns with text in the first row, while that may be units.
	labelled  []int
	unitsLine int
}

func (o *oddRows) see(row *rowReader, first []byte) {
	o.rows++
	o.lastLine = row.start
	if len(first) > 0 && (first[0]|0x20 == 't' || first[0]|0x20 == 's' || first[0]|0x20 == 'g') {
		label := bytes.TrimSuffix(first, []byte{':'})
		if slices.ContainsFunc(totalLabels, func(l []byte) bool { return len(l) == len(label) && bytes.EqualFold(l, label) }) {
			o.totals.add(row.start)
		}
	}
	if o.rows <= 2 {
		o.seeTop(row)
	}
}

// seeTop takes the first row for units if it has no number, and each of its texts
// stands above one.
func (o *oddRows) seeTop(row *rowReader) {
	numeric := func(i int) bool {
		return i < row.width() && bytes.ContainsAny(row.cell(i), "0123456789") && isNumber(row.cell(i))
	}
	if o.rows == 2 {
		if slices.ContainsFunc(o.labelled, func(i int) bool { return !numeric(i) }) {
			o.unitsLine = 0
		}
		return
	}
	for i := range row.width() {
		if len(row.cell(i)) > 0 {
			o.labelled = append(o.labelled, i)
		}
	}
	if row.width() > 1 && !slices.ContainsFunc(o.labelled, numeric) {
		o.unitsLine = row.start
	}
}

// hasUnits reports whether the first row looks like units.
func (o *oddRows) hasUnits() bool { return o.rows > 1 && o.unitsLine > 0 }

// endsInTotals reports whether the last row, and no other, is labelled as a total.
func (o *oddRows) endsInTotals() bool {
	return o.rows > 1 && o.totals.count == 1 && o.totals.firstLine == o.lastLine
}
