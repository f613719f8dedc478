package main

import (
	"fmt"

	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/pfsa"
)

// translator gives symbols the numbers of a corpus or a model.
type translator struct {
	alphabet *symbol.Alphabet
	intern   func(string) pfsa.Symbol
	ids      []pfsa.Symbol // by symbol; End until first seen
	distinct int
	gaps     int
}

// append appends the symbols of steps to to, and counts the gaps between them.
func (t *translator) append(to []pfsa.Symbol, steps []symbol.Step) []pfsa.Symbol {
	for len(t.ids) < t.alphabet.Len() {
		t.ids = append(t.ids, pfsa.End)
	}
	for _, step := range steps {
		if step.Symbol == symbol.Gap {
			t.gaps++
			continue
		}
		if t.ids[step.Symbol] == pfsa.End {
			t.ids[step.Symbol] = t.intern(t.alphabet.Text(step.Symbol))
			t.distinct++
		}
		to = append(to, t.ids[step.Symbol])
	}
	return to
}

func place(origin *input.Origin) string { return fmt.Sprintf("%s:%d", origin.File, origin.Line) }
