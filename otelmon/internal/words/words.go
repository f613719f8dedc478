// Package words says in plain English what a monitor measures and what it found.
//
// What it measures is worked out once, by [Describe]. A [Description] then only fills in a
// group and the figures. Whatever has no exact wording is quoted as it was written.
package words

import (
	"slices"
	"strconv"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// Setting is what is known of the sequences. The more it has, the plainer the words.
type Setting struct {
	// Sequence is the noun for one, such as "request". By default it is "sequence".
	Sequence string
	// Entry has the keys that only entry spans have, once each, in their order. An empty one
	// stands where other symbols may come. OneEntry says that a sequence begins with its only
	// entry span.
	Entry    []string
	OneEntry bool
	// Seconds has the names of the numbers that are durations. One that is in Entry too is the
	// duration of the request.
	Seconds []string
	// Labels has the keys that in a condition choose replicas, and are no steps.
	Labels []string
}

// Description is what never changes in a monitor's sentences.
type Description struct {
	// Measures is a phrase that begins with a capital, and has "this route" for route=$g.
	Measures string
	// Goal is such as "at most 1%", or empty if nothing is compared.
	Goal string
	Unit Unit

	threshold float64
	keys      []string // of the bare variables
	// subject is the sentence up to its verb, cut at each bare variable. Every part but the
	// first begins with the variable's index.
	subject []string
	// extremes has "lowest" or "highest" for each of a result's worst groups, if that is clear.
	extremes []extreme
}

// variable marks the place of a bare variable in a phrase. Quoted symbols cannot have it.
const variable = "\x00"

// longest bounds a phrase, which has to fit into a label.
const longest = 700

// Describe returns the description of a monitor that compiles.
func Describe(m *syntax.Monitor, setting Setting) *Description {
	if setting.Sequence == "" {
		setting.Sequence = "sequence"
	}
	quantity, threshold := m.Quantity()
	if name := onlySum(m); name != "" && m.HasDuration {
		setting.Seconds = append(slices.Clip(setting.Seconds), name)
	}
	w := &writer{Setting: setting}
	d := &Description{Unit: w.unit(quantity), threshold: threshold}
	if m.Op != "" {
		d.Goal = comparisons[m.Op] + " " + d.Unit.exact(threshold)
	}

	var phrase string
	if len(m.Terms()) <= mostTerms {
		phrase = w.expr(quantity, d.Unit, false)
	}
	if phrase == "" || len(phrase) > longest {
		if phrase = "the value of " + quantity.String(); len(phrase) > longest {
			phrase = "the value of the expression"
		}
		if m.GroupKey != "" {
			phrase += " for " + strings.Join(variables(m.GroupKey), " and ")
		}
	}
	if phrase[0] == '(' {
		phrase = "the value of " + phrase
	}
	phrase = strings.ToUpper(phrase[:1]) + phrase[1:]
	d.subject, d.keys, d.extremes = strings.Split(phrase, variable), syntax.Keys(m.GroupKey), extremesOf(quantity)
	d.Measures = string(d.appendSubject(nil, func(b []byte, i int) []byte { return append(append(b, "this "...), syntax.Quote(d.keys[i])...) }))
	d.subject[len(d.subject)-1] += d.Pause()
	return d
}

// Pause returns the comma that must follow Measures in a sentence, if any.
func (d *Description) Pause() string {
	if strings.Contains(d.Measures, ", ") {
		return ","
	}
	return ""
}

// onlySum returns the name of the number that all terms sum, or "".
func onlySum(m *syntax.Monitor) (name string) {
	for _, t := range m.Terms() {
		if t.Amount == nil || t.Amount.Kind != syntax.Sum || name != "" && name != t.Amount.Of.Value {
			return ""
		}
		name = t.Amount.Of.Value
	}
	return name
}

var comparisons = map[string]string{">=": "at least", "<=": "at most", ">": "more than", "<": "less than"}

func variables(groupKey string) (marks []string) {
	for i := range syntax.Keys(groupKey) {
		marks = append(marks, variable+strconv.Itoa(i))
	}
	return marks
}

// appendSubject appends the subject, with what fill gives for each bare variable.
func (d *Description) appendSubject(b []byte, fill func(b []byte, variable int) []byte) []byte {
	b = append(b, d.subject[0]...)
	for _, part := range d.subject[1:] {
		b = append(fill(b, int(part[0]-'0')), part[1:]...)
	}
	return b
}
