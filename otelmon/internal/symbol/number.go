package symbol

import (
	"math"
)

// Number is an amount that a span, an event or a row has. It is no symbol, and so has no
// place among the steps, but lies beside them.
type Number struct {
	Name NumberID
	// The symbols of its span or event are steps[From:To].
	From, To int32
	// Again says that those are the symbols after the span's children. The number has been
	// given before, and is now only for the trials that they open.
	Again bool
	// Alone says that there would be no request but for its numbers.
	Alone bool
	// Value is NaN for what is negative, infinite, unreadable or perhaps dropped.
	Value float64
}

// Amount returns x, or NaN if it is negative or infinite.
func Amount(x float64) float64 {
	if x < 0 || math.IsInf(x, 0) {
		return math.NaN()
	}
	return x
}

// Measures is what a request has beside its steps.
type Measures struct {
	// Numbers are in the order of the steps.
	Numbers []Number
	// Start and End are its first and last timestamp.
	Start, End Instant
}

// NumberID identifies the name of numbers in one [Alphabet].
type NumberID int32

// NumberName returns the id of a name of numbers, which comes from a rule or an expression.
func (a *Alphabet) NumberName(text string) NumberID {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, known := a.numbers[text]; !known {
		if a.numbers == nil {
			a.numbers = map[string]NumberID{}
		}
		a.numbers[text] = NumberID(len(a.numbers))
	}
	return a.numbers[text]
}

// Alone reports whether there would be no request but for its numbers.
func (m *Measures) Alone() bool { return len(m.Numbers) > 0 && m.Numbers[0].Alone }
