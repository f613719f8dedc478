package pfsa

import (
	"fmt"
	"strconv"
	"strings"
)

// dotEscaper keeps Graphviz from reading escapes (\N) and entities (&lt;).
var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`)

// DOT returns the automaton as a Graphviz graph. Symbols stay text whatever they
// hold: control characters are shown as Go escapes, and a symbol is cut after
// 200 characters.
func (a *Automaton) DOT() string {
	var b strings.Builder
	b.WriteString("digraph pfsa {\n\trankdir=LR;\n\tnode [shape=circle];\n")
	if !a.stream {
		b.WriteString("\tSTART [shape=plaintext];\n\tEND [shape=doublecircle];\n\tSTART -> 0;\n")
	}
	for _, arc := range a.arcs {
		if arc.Symbol == End {
			fmt.Fprintf(&b, "\t%d -> END [label=\"%.3g\"];\n", arc.From, arc.Probability)
			continue
		}
		fmt.Fprintf(&b, "\t%d -> %d [label=\"%s (%.3g)\"];\n",
			arc.From, arc.To, dotText(a.alphabet[arc.Symbol]), arc.Probability)
	}
	b.WriteString("}\n")
	return b.String()
}

func dotText(text string) string {
	const longest = 200
	var b strings.Builder
	for i, r := range []rune(text) {
		if i == longest {
			b.WriteRune('…')
			break
		}
		if strconv.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return dotEscaper.Replace(b.String())
}
