package graph

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/otelmon/otelmon-go/otelmon/internal/page/markup"
)

// Sizes in pixels. Text is set in a fixed-width font, so that it can be measured here.
const (
	nodeChar, nodeLine   = 7.3, 15.0
	labelChar, labelLine = 6.7, 13.0
	loopReach            = 22.0
	margin               = 12.0

	lineCells = 26 // the characters in a line
	maxLines  = 3  // of one name
	maxLabels = 3  // of one edge
)

// A vertex takes room in a layer: a node, the label of an edge, or a point that
// an edge passes.
type vertex struct {
	node          *Node
	lines         []Label
	width, height float64
	loop          *route
	beside        float64 // the room to its right for the loop

	layer, index int
	x, y         float64 // the centre
	above, below []tie
}

// A tie joins vertices of neighbouring layers.
type tie struct {
	to     *vertex
	weight float64
}

func nodeVertex(node Node) *vertex {
	v := &vertex{node: &node}
	lines := wrap(node.Label)
	if node.Note != "" {
		lines = append(wrap(node.Note)[:1], lines...)
	}
	for _, line := range lines {
		v.lines = append(v.lines, Label{Name: line})
		v.width = max(v.width, float64(cells(line))*nodeChar+20)
	}
	v.height = float64(len(v.lines))*nodeLine + 13
	switch node.Shape {
	case Circle:
		v.width = max(34, v.width-6)
		v.height = v.width
	case Finish:
		v.height = 22
	}
	return v
}

func labelVertex(labels []Label) *vertex {
	if len(labels) > maxLabels+1 {
		labels = append(labels[:maxLabels:maxLabels], Label{Figure: "and " + strconv.Itoa(len(labels)-maxLabels) + " more"})
	}
	v := new(vertex)
	for _, label := range labels {
		for _, line := range wrap(label.Name) {
			v.lines = append(v.lines, Label{Name: line})
		}
		v.lines[len(v.lines)-1].Figure = label.Figure
	}
	for _, line := range v.lines {
		v.width = max(v.width, line.width()+8)
	}
	v.height = float64(len(v.lines))*labelLine + 3
	return v
}

func (l Label) width() float64 {
	n := cells(l.Name) + cells(l.Figure)
	if l.Name != "" && l.Figure != "" {
		n++
	}
	return float64(n) * labelChar
}

func (v *vertex) addLoop(r *route) {
	v.loop, v.beside = r, loopReach+3+r.label.width
}

// makeRoomForTies enlarges a node until its arrowheads are apart.
func (v *vertex) makeRoomForTies() {
	width := 12 + 8*float64(max(len(v.above), len(v.below))-1)
	if v.node.Shape == Circle {
		v.width = max(v.width, min(64, width))
		v.height = v.width
	} else {
		v.width = max(v.width, min(260, width))
	}
}

// extent is the height that v needs in its layer.
func (v *vertex) extent() float64 {
	if v.loop != nil {
		return max(v.height, v.loop.label.height)
	}
	return v.height
}

// cells is the width of text in characters. It errs on the wide side for scripts
// that a fixed-width font lacks.
func cells(text string) (n int) {
	for _, r := range text {
		switch {
		case unicode.Is(unicode.Mn, r):
		case r >= 0x1100 && r != '…':
			n += 2
		default:
			n++
		}
	}
	return n
}

// wrap breaks text into a few short lines, after punctuation where it can. Of a
// text that is too long it keeps both ends, since names often differ only in one.
func wrap(text string) (lines []string) {
	rest := []rune(markup.Visible(text))
	for {
		n := fitting(rest)
		if n == len(rest) {
			return append(lines, string(rest))
		}
		if len(lines) == maxLines-1 {
			rest = rest[max(0, len(rest)-lineCells):]
			for cells(string(rest)) >= lineCells {
				rest = rest[1:]
			}
			return append(lines, "…"+string(rest))
		}
		for i := n; i > n/3; i-- {
			if strings.ContainsRune(" =/._-:", rest[i-1]) {
				n = i
				break
			}
		}
		lines, rest = append(lines, string(rest[:n])), rest[n:]
	}
}

// fitting returns how many runes of text fit in a line.
func fitting(text []rune) int {
	used := 0
	for i, r := range text {
		if used += cells(string(r)); used > lineCells {
			return i
		}
	}
	return len(text)
}
