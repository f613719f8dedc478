// Package ask answers an expression from a sample of recent sequences, and writes the Go and
// the YAML that would declare it. The sample is counted by an engine of its own, so a question
// changes nothing.
package ask

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// Limits on a question, which anyone who sees the page can put. With the size of the sample they
// bound its time and memory. A declared monitor has larger ones.
const (
	MaxBytes = 1000
	maxTerms = 8
)

// Answer is what a sample says to an expression.
type Answer struct {
	Expr   string
	Sample Basis
	// There is a Fault, or else Results and a Declaration.
	Fault   *Fault
	Results []count.Result
	Declaration
}

// Basis describes a sample.
type Basis struct {
	// Per says what one sequence is, and tells the samples of an observer apart.
	Per string `json:"per"`
	// Sequences is their number. Each that began from Since until Until had the chance Share.
	Sequences int       `json:"sequences"`
	Share     float64   `json:"share"`
	Since     time.Time `json:"since"`
	Until     time.Time `json:"until"`
	// Stream says that the sequences are stretches of one stream.
	Stream bool `json:"stream,omitempty"`
}

// BasisOf describes s.
func BasisOf(s *engine.Sample) Basis {
	per := "request"
	if s.Kind.Whole {
		per = "stream"
	} else if s.Kind.Joins() {
		per = s.Kind.Key.String() + ", idle " + syntax.DurationText(s.Kind.Idle)
	}
	return Basis{per, s.Len(), s.Share, s.Since.UTC(), s.Time.UTC(), s.Kind.Whole}
}

// Fault says why an expression has no answer.
type Fault struct {
	Message string `json:"message"`
	// Offset is the byte of the expression at which it is, or -1.
	Offset int `json:"offset"`
	// Corrected is what was probably meant, if that is known.
	Corrected string `json:"corrected,omitempty"`
}

func faultOf(err error) *Fault {
	if at := (*syntax.Error)(nil); errors.As(err, &at) {
		return &Fault{Message: at.Message, Offset: at.Pos, Corrected: at.Fix}
	}
	return &Fault{Message: err.Error(), Offset: -1}
}

// Check refuses what needs no sample to be refused. It returns the question as it is to be asked.
func Check(expr string) (string, *Fault) {
	if len(expr) > MaxBytes {
		return "", &Fault{Message: fmt.Sprintf("a question can have %d bytes, and this has %d; declare a longer one as a monitor", MaxBytes, len(expr)), Offset: -1}
	}
	expr = symbol.ValidText(strings.TrimSpace(expr))
	tree, err := syntax.Parse(expr)
	switch {
	case err != nil: // which the engine explains, as it knows the rules
	case len(tree.Terms()) > maxTerms:
		return expr, faultOf(tree.Errorf(tree.Terms()[maxTerms].Pos, "a question can have %d terms; declare a longer one as a monitor", maxTerms))
	case nests(tree.Left) || nests(tree.Right): // whose cost is the square of the groups
		return expr, &Fault{Message: "a question cannot have one min or max over groups inside another; declare it as a monitor", Offset: -1}
	}
	return expr, nil
}

func nests(e syntax.Expr) (found bool) {
	ranges := func(e syntax.Expr) bool {
		call, ok := e.(*syntax.Call)
		return ok && strings.Join(call.GroupKeys, "") != ""
	}
	syntax.Walk(e, func(outer syntax.Expr) {
		if ranges(outer) {
			syntax.Walk(outer, func(inner syntax.Expr) { found = found || inner != outer && ranges(inner) })
		}
	})
	return found
}

// Ask answers an expression.
func Ask(s *engine.Sample, expr string) *Answer {
	a := &Answer{Sample: BasisOf(s)}
	if a.Expr, a.Fault = Check(expr); a.Fault != nil {
		return a
	}
	results, err := s.Ask(count.Spec{Expr: a.Expr})
	if err != nil {
		a.Fault = faultOf(err)
		return a
	}
	for _, r := range results {
		if !math.IsNaN(r.MoreTrials) { // how long that takes goes by the rate of the sample
			r.Waiting = "the sample has too few trials to tell; a monitor counts all that come"
		}
		a.Results = append(a.Results, r)
	}
	a.Declaration = DeclareFor(s, FreeName(s, nameOf(a.Expr)), a.Expr)
	return a
}

// DeclareFor is [Declare] for the sequences of a sample.
func DeclareFor(s *engine.Sample, name, expr string) Declaration {
	if s.IsDefault {
		return Declare(name, expr, nil)
	}
	return Declare(name, expr, &s.Kind)
}

// nameOf names a valid expression by its first term.
func nameOf(expr string) string {
	var words []string
	if tree, err := syntax.Parse(expr); err == nil && len(tree.Terms()) > 0 {
		t := tree.Terms()[0]
		if t.Amount != nil {
			words = append(words, t.Amount.Of.Text())
		}
		for _, s := range t.Symbols() {
			if s.Kind == syntax.Group {
				words = append(words, "by "+s.Key)
			} else if s.Kind == syntax.Plain && !slices.Contains(words, s.Text()) {
				words = append(words, s.Text())
			}
		}
	}
	return Name(words...)
}

// FreeName returns name, with a number if a monitor or one of some others has it.
func FreeName(s *engine.Sample, name string, others ...string) string {
	for _, m := range s.Monitors {
		others = append(slices.Clip(others), m.Name)
	}
	free := name
	for i := 2; slices.Contains(others, free); i++ {
		free = fmt.Sprint(name, "_", i)
	}
	return free
}

// Known is what an expression can name, each written as it needs it.
type Known struct {
	// Symbols has the commonest, by key. A key with several values is there with $g too.
	Symbols []string `json:"symbols"`
	Numbers []string `json:"numbers"`
}

// KnownIn returns what a sample has.
func KnownIn(s *engine.Sample) Known {
	const most, mostOfKey = 200, 50
	counts := map[string]int{}
	for texts := range s.Symbols {
		for _, text := range texts {
			counts[text]++
		}
	}
	var keys []string
	byKey, n := map[string][]string{}, 0
	for _, text := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) }) {
		key := text[:max(0, strings.IndexByte(text, '='))]
		if text == "" || strings.HasSuffix(text, symbol.Overflow) || n == most || key != "" && len(byKey[key]) == mostOfKey {
			continue
		}
		if byKey[key] == nil {
			keys = append(keys, key)
		}
		byKey[key], n = append(byKey[key], syntax.QuoteSymbol(text)), n+1
	}
	known := Known{Symbols: []string{}, Numbers: []string{}}
	for _, key := range keys {
		if key != "" && len(byKey[key]) > 1 {
			known.Symbols = append(known.Symbols, syntax.Symbol{Kind: syntax.Group, Key: key, Value: "g"}.String())
		}
		known.Symbols = append(known.Symbols, byKey[key]...)
	}
	for _, name := range s.Numbers() {
		known.Numbers = append(known.Numbers, syntax.Quote(name))
	}
	return known
}
