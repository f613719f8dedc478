package input

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// errUnsettled says that a cell can be read in two ways, until a later one tells.
var errUnsettled = errors.New("can be read in two ways")

// DecimalMarks are the values of Options.Decimal.
var DecimalMarks = map[string]byte{"point": '.', "comma": ','}

// A notation is a way of writing numbers. Thousands may be parted by the other
// mark, a space or an apostrophe, also in the Indian way of 12,34,567.
type notation struct {
	name  string
	form  *regexp.Regexp
	plain *strings.Replacer
}

var notations = map[byte]notation{'.': newNotation("point", ".", ","), ',': newNotation("comma", ",", ".")}

func newNotation(name, mark, group string) notation {
	apart, other := `[`+group+` '’\x{a0}\x{202f}]`, `[`+group+`]`
	return notation{
		name,
		regexp.MustCompile(`^[-+−]?(\d*|[1-9]\d{0,2}(` + apart + `\d{3})+|[1-9]\d?(` + other + `\d\d)+` + other + `\d{3})([` + mark + `]\d*)?([eE][-+]?\d+)?$`),
		strings.NewReplacer(mark, ".", group, "", " ", "", "'", "", "’", "", "\u00a0", "", "\u202f", "", "−", "-"),
	}
}

// numberReader reads the numbers of one column, and learns from them whether it
// has decimal points or decimal commas.
type numberReader struct {
	mark     byte // 0 until it is known
	markLine int  // the line that showed it, or 0 if it was given
	// presumePoint reads 1.234 as a decimal if nothing tells: a table with commas
	// between its cells comes from where that is usual.
	presumePoint bool

	ambiguous     string // the first cell that can be read both ways
	ambiguousLine int
}

// plain returns a number as strconv reads it, and any other text as it is.
func (n *numberReader) plain(text string, line int) (string, error) {
	simple := "0123456789-"
	if n.mark == '.' {
		simple = "0123456789-."
	}
	if strings.Trim(text, simple) == "" {
		return text, nil
	}
	asPoint, asComma := notations['.'].form.MatchString(text), notations[','].form.MatchString(text)
	mark := byte('.')
	switch {
	case !asPoint && !asComma || !strings.ContainsAny(text, "0123456789"):
		return text, nil
	case !strings.ContainsAny(text, ".,"):
		return notations[mark].plain.Replace(text), nil
	case asPoint && asComma && n.mark == 0:
		if n.ambiguous == "" || strings.Contains(n.ambiguous, ".") && strings.Contains(text, ",") {
			n.ambiguous, n.ambiguousLine = strings.Clone(text), line
		}
		return "", errUnsettled
	case asPoint && asComma:
		mark = n.mark
	case asComma:
		mark = ','
	}
	switch {
	case n.mark == 0:
		n.mark, n.markLine = mark, line
	case n.mark != mark && n.markLine == 0:
		return "", fmt.Errorf("is not written with a decimal %s; see --decimal", notations[n.mark].name)
	case n.mark != mark:
		return "", fmt.Errorf("goes with a decimal %s, but the number on line %d with a decimal %s", notations[mark].name, n.markLine, notations[n.mark].name)
	}
	return notations[mark].plain.Replace(text), nil
}

func (n *numberReader) unsettled() bool { return n.mark == 0 && n.ambiguous != "" }

// settle is called when no further cell will tell.
func (n *numberReader) settle() error {
	if !n.unsettled() {
		return nil
	}
	mark := "comma"
	if strings.Contains(n.ambiguous, ".") {
		if mark = "point"; n.presumePoint {
			n.mark = '.'
			return nil
		}
	}
	return errorAt(n.ambiguousLine, "the number %q could have a decimal %s or a thousands separator, and no other in its column tells; add --decimal point or --decimal comma", n.ambiguous, mark)
}
