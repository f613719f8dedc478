package page

import (
	"math"
	"strconv"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// amount writes a mean, a quantile or a limit to four digits.
func amount(x float64) string {
	if !finite(x) || math.Abs(x) >= 1000 && math.Abs(x) < 1e15 {
		return decimal(x, 0)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

// amountRemarks says what the successes of an E or a Q are, and what its cap has cut.
func amountRemarks(t *markov.TermResult) []string {
	switch a := &t.Amounts; {
	case a.Func == "E" && a.Cut > 0:
		return []string{"the cap cut " + percent(a.Cut) + " of the amounts, whose mean is " + amount(a.Uncut) + " uncut"}
	case a.Capped() && t.Successes > 0:
		return []string{"the cap cut no amount"}
	case a.Func == "Q" && finite(a.Limit) && t.Successes+t.Failures > 0:
		return []string{whole(t.Failures) + " above " + amount(a.Limit)}
	}
	return nil
}

// amountCells writes the cells of an E or a Q in the table of terms, but for its open and lost trials.
func (d *document) amountCells(t *markov.TermResult) {
	d.Put(`<td class="gauge"><td data-name="{}">{}<td data-name="successes" class="zero">–`, either(t.Amounts.Func == "E", "mean", "quantile"), amount(t.Amounts.Value))
}
