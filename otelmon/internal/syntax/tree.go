// Package syntax parses monitor expressions into trees, and prints them in a
// canonical form.
//
//	monitor    = arithmetic [ (">=" | "<=" | ">" | "<") arithmetic ]
//	arithmetic = numbers, terms, + - * /, ( ), abs(x), min(x, ...), max(x, ...)
//	term       = "P(" outcome [ "within" duration ] [ given ] ")"
//	           | "E(" amount [ "cap" number ] [ given ] ")" | "Q(" level "," amount [ given ] ")"
//	amount     = ( "sum(" name ")" | "count(" symbol ")" | "time" ) [ "until" symbol ]
//	given      = "|" [ "first" ] condition
//	condition  = one or more symbols in a row; none means START
//	outcome    = a regular expression over symbols
//
// What a tree means, and whether an outcome can succeed and fail, is left to
// package markov.
package syntax

import "time"

// Limits on an expression. [Parse] refuses one that exceeds them.
const (
	MaxBytes     = 16 << 10 // length of the text
	MaxDepth     = 32       // nesting of parentheses, functions and signs
	MaxTerms     = 64       // terms as written
	MaxCondition = 16       // symbols in a condition
	MaxRepeat    = 1000     // m and n in x{m,n}
)

// Monitor is a whole expression.
type Monitor struct {
	Source string
	Left   Expr
	Op     string // ">=", "<=", ">", "<", or empty if nothing is compared
	Right  Expr   // nil if nothing is compared

	RightPos int // byte offset of Right in the source

	// GroupKey is as [Term.GroupKey], for the variables that are outside every min and
	// max, and so give a series for each group. It is empty if there are none.
	GroupKey string
	// HasDuration says that some number is written as a duration.
	HasDuration bool
}

// Expr is a *[Number], *[Term], *[Negation], *[Binary] or *[Call].
type Expr interface {
	String() string
	expr()
}

// Number is a finite constant.
type Number struct{ Value float64 }

// Negation is -X.
type Negation struct{ X Expr }

// Binary is X Op Y, where Op is one of + - * /.
type Binary struct {
	Op   byte
	X, Y Expr
}

// Call is abs, min or max.
type Call struct {
	Func string
	Args []Expr

	// GroupKeys holds, for each argument of min or max, the [Term.GroupKey] that
	// it ranges over, or "". A variable belongs to the nearest min or max around it.
	GroupKeys []string
}

// Term is P(Outcome within Within | first Condition), or with an Amount an E or a Q.
// Its Outcome then matches up to where a trial stops gathering.
type Term struct {
	Source    string // the whole expression
	Pos       int    // byte offset in it
	Outcome   *Pattern
	Amount    *Amount
	Within    time.Duration // 0 if there is no limit
	First     bool
	Condition []Symbol // never empty: START if none was written
}

func (*Number) expr()   {}
func (*Negation) expr() {}
func (*Binary) expr()   {}
func (*Call) expr()     {}
func (*Term) expr()     {}

// SymbolKind tells ordinary symbols from START, END and key=$g.
type SymbolKind int

// The kinds of symbol.
const (
	Plain SymbolKind = iota
	Start
	End
	Group
)

// Symbol is a word, key=value, key=$g, START or END.
type Symbol struct {
	Pos   int
	Kind  SymbolKind
	Key   string // empty for a word
	Value string // the word or value; for a Group, the name after $
}

// Text returns the flat text that identifies a plain symbol: "word" or
// "key=value", without quotes.
func (s Symbol) Text() string {
	if s.Key == "" {
		return s.Value
	}
	return s.Key + "=" + s.Value
}

// PatternKind says which form a [Pattern] has.
type PatternKind int

// The forms of a pattern.
const (
	OneOf     PatternKind = iota // one of Symbols: a, [a b], END
	NoneOf                       // any symbol but Symbols and END: [^a b], or . if there are none
	Concat                       // Parts in a row
	Alternate                    // one of Parts
	Repeat                       // Parts[0], from Min to Max times
)

// Unbounded is the Max of x*, x+ and x{n,}.
const Unbounded = -1

// Pattern is a regular expression over symbols.
type Pattern struct {
	Kind     PatternKind
	Symbols  []Symbol
	Parts    []*Pattern
	Min, Max int
}

// Walk calls visit for p and each pattern inside it, from left to right.
func (p *Pattern) Walk(visit func(*Pattern)) {
	visit(p)
	for _, part := range p.Parts {
		part.Walk(visit)
	}
}

// Walk calls visit for e and each expression inside it, from left to right. A
// nil e has none.
func Walk(e Expr, visit func(Expr)) {
	if e == nil {
		return
	}
	visit(e)
	switch e := e.(type) {
	case *Negation:
		Walk(e.X, visit)
	case *Binary:
		Walk(e.X, visit)
		Walk(e.Y, visit)
	case *Call:
		for _, arg := range e.Args {
			Walk(arg, visit)
		}
	}
}

// Terms returns the monitor's terms as written, repeated ones too.
func (m *Monitor) Terms() []*Term {
	var terms []*Term
	for _, side := range []Expr{m.Left, m.Right} {
		Walk(side, func(e Expr) {
			if t, ok := e.(*Term); ok {
				terms = append(terms, t)
			}
		})
	}
	return terms
}

// Quantity returns what the monitor's interval is for, and the number that it
// is compared with: the left side if the right is a number, else left minus
// right, against 0.
func (m *Monitor) Quantity() (e Expr, threshold float64) {
	if m.Right == nil {
		return m.Left, 0
	}
	if value, ok := Constant(m.Right); ok {
		return m.Left, value
	}
	return &Binary{Op: '-', X: m.Left, Y: m.Right}, 0
}

// Symbols returns the symbols that the term names, the outcome's first.
func (t *Term) Symbols() []Symbol {
	var symbols []Symbol
	t.Outcome.Walk(func(p *Pattern) { symbols = append(symbols, p.Symbols...) })
	if t.Amount != nil && t.Amount.Kind == Count {
		symbols = append(symbols, t.Amount.Of)
	}
	return append(symbols, t.Condition...)
}
