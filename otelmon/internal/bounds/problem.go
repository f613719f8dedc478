package bounds

// Symbol identifies a symbol. Only End has a meaning here.
type Symbol = uint32

// The symbols that begin and finish a sequence.
const (
	Start Symbol = 0
	End   Symbol = 1
)

// Problem is one monitor at one look.
type Problem struct {
	// Expr is what to bound. For a comparison it is the left side if the right
	// is a number, and else left minus right.
	Expr *Expr
	// Terms holds each distinct term once: a repeated term has one index.
	Terms  []Term
	Method Method
	// Delta is one minus the confidence, in (0, 1).
	Delta float64
	// Yearly says that Delta is one start's tiny share of a year's, for which other
	// bets tell best.
	Yearly bool
	// Retired counts the terms from $g that have had a share of Delta, and are gone.
	Retired int
	// Stream says that the trials come from endless streams, to which the
	// design effect does not apply.
	Stream bool
	// Pairs has the cross sums of the pairs that [Partners] lists. It is not
	// read for a stream or under AssumeMarkov.
	Pairs []Pair
	// AssumeMarkov derives every term from Chain. Term.Counts is then not read.
	AssumeMarkov bool
	Chain        Chain
	// Prior is for Bayes and Credible. Its zero value is the default prior.
	Prior Prior
}

// Op is the kind of an expression node.
type Op int

// The kinds of node. Add, Sub, Mul and Div have two arguments, Neg and Abs
// have one, and Min and Max any number: none if $g has no values yet.
const (
	Number Op = iota // Expr.Value
	Prob             // Problem.Terms[Expr.Term]
	Add
	Sub
	Mul
	Div
	Neg
	Abs
	Min
	Max
	// Bounded is a value whose interval is known from other evidence: Expr.Bounds. Only
	// Anytime takes it.
	Bounded
)

// Expr is a node of an expression in which $g has been expanded.
type Expr struct {
	Op     Op
	Value  float64
	Term   int
	Bounds *Result
	Args   []*Expr
	// Group is set on an argument of Min or Max that came from expanding $g,
	// to the value of $g. It is what Result.Worst reports.
	Group string
}

// Term is one P(outcome | condition), or with Amounts a mean or a quantile.
type Term struct {
	// Text names the term in errors.
	Text string
	// Condition is {Start} for a term that has none.
	Condition []Symbol
	Outcome   *Automaton
	First     bool
	// Within tells apart terms with different age limits; 0 is no limit.
	Within int64
	// Grouped marks a term that came from expanding $g, bare or not.
	Grouped bool
	// Counts is the prefix of trials behind the interval. The ungrouped terms
	// of one Problem must all be cut at the same opening time.
	Counts  Counts
	Amounts *Amounts
}

// Counts describes the trials of a term.
type Counts struct {
	Successes, Failures int64
	// Open counts pending and lost trials, and requests in flight. Each may
	// succeed, fail or turn out to be no trial.
	Open int64
	// With s successes in n settled trials of a sequence, these are the sums
	// over sequences of s·s, s·n and n·n.
	SumSS, SumSN, SumNN int64
}

// Pair tells how alike two terms' trials are where they lie in one sequence,
// as the sums in Counts do for one term. Without it, visitors whose two rates
// go together would make the interval of a difference or ratio too narrow.
//
// With sA successes in nA settled trials of term A in a sequence, and likewise
// for B, the fields are sums over sequences. A pair that never shares a sequence
// is all zeros and may be left out.
type Pair struct {
	A, B int   // indexes in Problem.Terms
	SS   int64 // Σ sA·sB
	SN   int64 // Σ sA·nB
	NS   int64 // Σ nA·sB
	NN   int64 // Σ nA·nB
}

// Targets in Automaton.Next that settle a trial.
const (
	Accept int32 = -1
	Reject int32 = -2
)

// Automaton is the deterministic automaton of an outcome. It starts in state
// 0, and every state can reach Accept.
type Automaton struct {
	// Symbols lists the symbols that the outcome names. End fails a trial
	// unless it is listed.
	Symbols []Symbol
	// Next[state][i] is the state after Symbols[i], or Accept or Reject. One
	// more column, the last, serves all other symbols but End.
	Next [][]int32
}

// Chain holds first-order transition counts. It needs every row that an
// outcome can pass through, whole; other rows do no harm.
type Chain struct {
	Rows map[Symbol]Row
	// Open is added to the Open of every row: requests in flight or shed whole.
	Open int64
}

// Row holds the transitions out of one symbol.
type Row struct {
	// Next lists each successor once, in any order.
	Next []Transition
	// Open counts visits whose next symbol is pending or lost.
	Open int64
}

// Transition says how often To came next.
type Transition struct {
	To    Symbol
	Count int64
}

// Prior is a matrix-beta prior: an independent Dirichlet distribution for each
// row, over the symbols that are named for the row and one "anything else".
type Prior struct {
	// Named is the weight of each symbol that an outcome names; 0 means 1.
	Named float64
	// Other is the weight of "anything else"; 0 means 1.
	Other float64
	// Weights[from][to] replaces Named for one transition, and names it. from
	// is the last symbol of a condition. Weights are positive.
	Weights map[Symbol]map[Symbol]float64
}

// Result is an estimate and its interval.
type Result struct {
	// Estimate lies in the interval. It is NaN where none exists: a term has
	// no settled trial, or a denominator is zero.
	Estimate float64
	// Lower and Upper are never NaN. With no evidence they are the
	// expression's whole range, which may be infinite. Under Bayes they are
	// -Inf and +Inf while a moment does not exist.
	Lower, Upper float64
	// Worst names the group whose estimate attains each Min and Max over $g,
	// in the order of the expression.
	Worst []string
}
