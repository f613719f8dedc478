package bounds

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// Symbols of the tests.
const (
	symA Symbol = iota + 2
	symB
	symC
	symD
	symX
	symY
)

func num(x float64) *Expr             { return &Expr{Op: Number, Value: x} }
func prob(term int) *Expr             { return &Expr{Op: Prob, Term: term} }
func call(op Op, args ...*Expr) *Expr { return &Expr{Op: op, Args: args} }

var (
	difference = call(Sub, prob(0), prob(1))
	ratio      = call(Div, prob(0), prob(1))
)

// automaton builds an outcome from each state's arcs. The arc of anyOther
// serves symbols that have none, and without one they fail.
func automaton(states ...map[Symbol]int32) *Automaton {
	a := &Automaton{}
	for _, arcs := range states {
		for s := range arcs {
			if s != anyOther && !slices.Contains(a.Symbols, s) {
				a.Symbols = append(a.Symbols, s)
			}
		}
	}
	slices.Sort(a.Symbols)
	for _, arcs := range states {
		var row []int32
		for _, s := range append(slices.Clone(a.Symbols), anyOther) {
			to, ok := arcs[s]
			if !ok {
				if to, ok = arcs[anyOther]; !ok || s == End {
					to = Reject
				}
			}
			row = append(row, to)
		}
		a.Next = append(a.Next, row)
	}
	return a
}

const anyOther Symbol = math.MaxUint32

// oneOf is the outcome [symbols].
func oneOf(symbols ...Symbol) *Automaton {
	arcs := map[Symbol]int32{}
	for _, s := range symbols {
		arcs[s] = Accept
	}
	return automaton(arcs)
}

// inRow is the outcome of the symbols one after another.
func inRow(symbols ...Symbol) *Automaton {
	var states []map[Symbol]int32
	for i, s := range symbols {
		states = append(states, map[Symbol]int32{s: int32(i + 1)})
	}
	states[len(states)-1][symbols[len(symbols)-1]] = Accept
	return automaton(states...)
}

// eventually is the outcome .* s.
func eventually(s Symbol) *Automaton { return automaton(map[Symbol]int32{s: Accept, anyOther: 0}) }

// tosses returns the counts of n trials, each in its own sequence.
func tosses(s, n int64) Counts {
	return Counts{Successes: s, Failures: n - s, SumSS: s, SumSN: s, SumNN: n}
}

func term(outcome *Automaton, c Counts, condition ...Symbol) Term {
	return Term{Text: "P(…)", Condition: condition, Outcome: outcome, Counts: c}
}

// coins returns a problem whose terms are single steps from different symbols.
func coins(method Method, e *Expr, counts ...Counts) *Problem {
	p := &Problem{Expr: e, Method: method, Delta: 0.05}
	for i, c := range counts {
		p.Terms = append(p.Terms, term(oneOf(symX), c, Symbol(100+i)))
	}
	return p
}

// overGroups returns op over all terms of p, as if they came from $g.
func overGroups(op Op, p *Problem) *Expr {
	e := call(op)
	for i := range p.Terms {
		p.Terms[i].Grouped = true
		e.Args = append(e.Args, &Expr{Op: Prob, Term: i, Group: string(rune('A' + i))})
	}
	return e
}

type matrix map[Symbol]map[Symbol]int64

func (m matrix) chain() Chain {
	c := Chain{Rows: map[Symbol]Row{}}
	for from, counts := range m {
		var row Row
		for to, n := range counts {
			row.Next = append(row.Next, Transition{to, n})
		}
		c.Rows[from] = row
	}
	return c
}

// assumed returns the problem of one term under AssumeMarkov.
func assumed(method Method, outcome *Automaton, from Symbol, m matrix) *Problem {
	return &Problem{
		Expr: prob(0), Terms: []Term{term(outcome, Counts{}, from)},
		Method: method, Delta: 0.05, AssumeMarkov: true, Chain: m.chain(),
	}
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 7)) }

func mustCompute(tb testing.TB, p *Problem) Result {
	tb.Helper()
	if err := Check(p); err != nil {
		tb.Fatal(err)
	}
	return Compute(p)
}

func (r Result) width() float64 { return r.Upper - r.Lower }

func (r Result) holds(x float64) bool { return r.Lower <= x && x <= r.Upper }

func near(tb testing.TB, what string, got, want, tolerance float64) {
	tb.Helper()
	if got != want && !(math.Abs(got-want) <= tolerance) {
		tb.Errorf("%s = %.12g, want %.12g ± %g", what, got, want, tolerance)
	}
}
