package input

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// noAmount stands for an empty cell. No amount is negative.
const noAmount = -1

// amountColumn is what a column of numbers has beside what all columns have.
type amountColumn struct {
	name       symbol.NumberID
	read       bool // some monitor sums it
	place      int  // in row.amounts
	repeats    bool // an earlier column gives the same number
	bad, empty occurrences
	firstBad   string
	// first is the first amount other than 0, which shows whether the column has units.
	first     string
	firstLine int
	hasUnits  bool
}

// checkUnit refuses a bare number among durations, and a duration among bare numbers.
func (a *amountColumn) checkUnit(text string, x float64, line int) error {
	if !(x > 0) {
		return nil
	}
	text = strings.TrimSpace(text)
	hasUnit := strings.IndexByte("smh", text[len(text)-1]) >= 0
	if a.first == "" {
		a.first, a.firstLine, a.hasUnits = excerpt(text), line, hasUnit
	}
	if hasUnit == a.hasUnits {
		return nil
	}
	has := map[bool]string{true: "has a unit", false: "has no unit"}
	return fmt.Errorf("%s, but %s on line %d %s; give a unit to all or to none", has[hasUnit], a.first, a.firstLine, has[a.hasUnits])
}

// chooseAmounts makes room in the row for the columns of numbers.
func (t *table) chooseAmounts() {
	for i, c := range t.columns {
		if c.rule.Source == rules.Number {
			name := t.Engine.Alphabet.NumberName(rules.NumberNames([]rules.Rule{c.rule})[0])
			c.amounts = &amountColumn{name: name, read: t.Engine.Rules.ReadsNumber(name), place: len(t.row.amounts)}
			c.amounts.repeats = slices.ContainsFunc(t.columns[:i], func(earlier *column) bool { return earlier.rule.SameNumber(&c.rule) })
			t.row.amounts = append(t.row.amounts, noAmount)
		}
	}
}

// parseAmounts reads the cells of the columns of numbers. It looks at all before it returns
// errUnsettled.
func (t *table) parseAmounts(line int, cells [][]byte) (unsettled error) {
	for i, c := range t.columns {
		a := c.amounts
		if a == nil {
			continue
		}
		if t.row.amounts[a.place] = noAmount; len(cells[i]) == 0 {
			continue
		}
		text, err := c.numbers.plain(string(cells[i]), line)
		if c.filled = true; errors.Is(err, errUnsettled) {
			unsettled = err
			continue
		}
		x := rules.ParseAmount(text)
		if err == nil && a.read {
			err = a.checkUnit(text, x, line)
		}
		if err != nil {
			return errorAt(line, "the cell %s of column %q %v", excerpt(string(cells[i])), c.rule.Attribute, err)
		}
		if t.row.amounts[a.place] = x; math.IsNaN(x) && a.firstBad == "" {
			a.firstBad = excerpt(string(cells[i]))
		}
	}
	return unsettled
}

// putAmounts gives the row's node its numbers.
func (t *table) putAmounts() {
	for _, c := range t.columns {
		a := c.amounts
		if a == nil || a.repeats || !a.read {
			continue
		}
		switch x := t.row.amounts[a.place]; {
		case x == noAmount:
			a.empty.add(t.row.line)
			continue
		case math.IsNaN(x):
			a.bad.add(t.row.line)
		}
		t.forest.PutNumber(a.name, t.row.amounts[a.place])
	}
}

// noteAmounts tells of the cells that gave no amount. Where rows are joined, most may have none.
func (t *table) noteAmounts(c *column) {
	t.noteAll(c.amounts.bad, "column "+excerpt(c.rule.Attribute)+" has "+c.amounts.firstBad+" or another cell that is negative or no number, so its trial counts as lost")
	if c.filled && !t.Engine.Joins() {
		t.noteAll(c.amounts.empty, "column "+excerpt(c.rule.Attribute)+" is empty, which counts as 0")
	}
}
