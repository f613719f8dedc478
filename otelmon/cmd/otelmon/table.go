package main

import (
	"bufio"
	"math"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// table writes rows in columns. Free text belongs in the last column, which is
// not padded, so that rows can be written as they come.
type table struct {
	w *bufio.Writer
	// widths has the least width of each column but the last. A column is
	// aligned left if its width is negative.
	widths []int
}

func (t *table) row(texts ...string) error {
	var line strings.Builder
	for i, text := range texts {
		text = printable(text)
		if i < len(t.widths) {
			padding := strings.Repeat(" ", max(0, max(t.widths[i], -t.widths[i])-cells(text)))
			if t.widths[i] < 0 {
				text += padding + "  "
			} else {
				text = padding + text + "  "
			}
		}
		line.WriteString(text)
	}
	_, err := t.w.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	return err
}

// cells returns how many columns of a terminal printable text takes.
func cells(text string) int {
	n := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		case r < unicode.MaxASCII || !unicode.Is(unicode.Mn, r):
			n++
		}
	}
	return n
}

// decimal shows a number to four places, or to three digits if it is tiny or huge.
func decimal(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return "-"
	case math.IsInf(x, 0):
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(x, 'f', 0, 64), "+"))
	case x != 0 && size < 1e-3 || size >= 1e8:
		return strconv.FormatFloat(x, 'e', 2, 64)
	case size >= 1e3:
		return strconv.FormatFloat(x, 'f', 0, 64)
	default:
		return strconv.FormatFloat(x, 'f', 4, 64)
	}
}

func whole[T int | int64](n T) string { return strconv.FormatInt(int64(n), 10) }
