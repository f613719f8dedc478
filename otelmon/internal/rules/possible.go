package rules

import (
	"math/big"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// CheckOrder refuses a term that no telemetry could make a success under these rules, as
// it would hold or be violated whatever happens. oneRequest says that a sequence has at
// most one entry span.
func CheckOrder(list []Rule, terms []*syntax.Term, oneRequest bool) error {
	o := newOrder(list, oneRequest)
	for _, t := range terms {
		if !o.possible(t) {
			return o.refuse(t)
		}
	}
	return nil
}

// order is an automaton for all the sequences that a list of rules can give, and
// some more. A sequence is a row of blocks, each the symbols of a span or an event
// in the order of the rules. A state is the rule that gave the last symbol.
type order struct {
	rules      []Rule
	oneRequest bool
	// states[0] is START, and has no rule.
	states []place
	memo   map[visit]*big.Int
}

type place struct {
	rule *Rule
	next []int
	// last says that the block may end here.
	last bool
}

type visit struct {
	pattern *syntax.Pattern
	state   int
}

// newOrder returns the order of the rules. With oneRequest, a sequence has one
// entry span at most, and begins with it.
func newOrder(list []Rule, oneRequest bool) *order {
	o := &order{rules: list, oneRequest: oneRequest, states: []place{{last: true}}, memo: map[visit]*big.Int{}}
	ofSpans := func(entry, after bool) func(*Rule) bool {
		return func(r *Rule) bool { return r.readsSpans() && r.After == after && (entry || !r.entryOnly()) }
	}
	first := o.addBlock(list, true, ofSpans(true, false))
	anywhere := slices.Concat(
		o.addBlock(list, true, ofSpans(true, true)),
		o.addBlock(list, true, ofSpans(false, false)),
		o.addBlock(list, true, ofSpans(false, true)),
		o.addBlock(list, false, (*Rule).readsRecords),
	)
	for i := range o.states {
		if p := &o.states[i]; p.last {
			if p.next = append(p.next, anywhere...); i == 0 || !oneRequest {
				p.next = append(p.next, first...)
			}
		}
	}
	return o
}

// addBlock adds a state for each rule of a block, and returns those that can begin it.
func (o *order) addBlock(list []Rule, ofSpan bool, has func(*Rule) bool) (next []int) {
	last := true
	for i := range slices.Backward(list) {
		r := &list[i]
		if !has(r) || r.Source == Number {
			continue
		}
		state := len(o.states)
		p := place{rule: r, next: slices.Clone(next), last: last}
		if r.Source == Attr || r.Source == Resource {
			p.next = append(p.next, state) // an array gives many
		}
		o.states = append(o.states, p)
		if ofSpan && r.alwaysGives() {
			next, last = nil, false
		}
		next = append(next, state)
	}
	return next
}

// alwaysGives reports whether every span that r is for gives it a symbol.
func (r *Rule) alwaysGives() bool {
	if r.Source != Status && r.Source != Duration && r.Source != Route || len(r.Spans) > 0 || r.Where != nil || r.InboundOnly {
		return false
	}
	for _, to := range r.Map {
		if to == "" {
			return false
		}
	}
	return r.Other == nil || *r.Other != ""
}

// canGive reports whether r can give the symbol, or for key=$g any of that key.
func (r *Rule) canGive(s syntax.Symbol) bool {
	if s.Kind == syntax.End {
		return false
	}
	if keys, fixed := r.keys(); fixed && !slices.Contains(keys, s.Key) {
		return false
	}
	values, fixed := r.values()
	return !fixed || s.Kind == syntax.Group || slices.Contains(values, s.Value)
}

// canAvoid reports whether r can give a symbol other than these.
func (r *Rule) canAvoid(symbols []syntax.Symbol) bool {
	values, fixed := r.values()
	return !fixed || r.keyedByName() || slices.ContainsFunc(values, func(v string) bool {
		return v != "" && !slices.ContainsFunc(symbols, func(s syntax.Symbol) bool { return s.Key == r.key() && s.Value == v })
	})
}

// after returns the states in which a match of p can end, if it begins in one of from.
func (o *order) after(p *syntax.Pattern, from *big.Int) *big.Int {
	to := new(big.Int)
	for state := range from.BitLen() {
		if from.Bit(state) == 0 {
			continue
		}
		v := visit{p, state}
		if o.memo[v] == nil {
			o.memo[v] = o.match(p, state)
		}
		to.Or(to, o.memo[v])
	}
	return to
}

func (o *order) match(p *syntax.Pattern, state int) *big.Int {
	from, to := new(big.Int).SetBit(new(big.Int), state, 1), new(big.Int)
	switch p.Kind {
	case syntax.OneOf, syntax.NoneOf:
		if state == len(o.states) { // which is after END
			break
		}
		for _, next := range o.states[state].next {
			r := o.states[next].rule
			if p.Kind == syntax.OneOf && slices.ContainsFunc(p.Symbols, r.canGive) || p.Kind == syntax.NoneOf && r.canAvoid(p.Symbols) {
				to.SetBit(to, next, 1)
			}
		}
		if p.Kind == syntax.OneOf && o.states[state].last && slices.ContainsFunc(p.Symbols, func(s syntax.Symbol) bool { return s.Kind == syntax.End }) {
			to.SetBit(to, len(o.states), 1)
		}
	case syntax.Concat:
		to = from
		for _, part := range p.Parts {
			to = o.after(part, to)
		}
	case syntax.Alternate:
		for _, part := range p.Parts {
			to.Or(to, o.after(part, from))
		}
	case syntax.Repeat:
		for range p.Min {
			from = o.after(p.Parts[0], from)
		}
		to.Set(from)
		for n := p.Min; from.Sign() != 0 && (p.Max == syntax.Unbounded || n < p.Max); n++ {
			from = o.after(p.Parts[0], from)
			to.Or(to, from.AndNot(from, to))
		}
	}
	return to
}

// anywhere returns all the states.
func (o *order) anywhere() *big.Int {
	one := big.NewInt(1)
	return new(big.Int).Sub(new(big.Int).Lsh(one, uint(len(o.states))), one)
}

// opens returns the states in which a trial of a term can open.
func (o *order) opens(t *syntax.Term) *big.Int {
	if t.Condition[0].Kind == syntax.Start {
		return o.inRow(t.Condition[1:], big.NewInt(1))
	}
	return o.inRow(t.Condition, o.anywhere())
}

func (o *order) inRow(symbols []syntax.Symbol, at *big.Int) *big.Int {
	for _, s := range symbols {
		at = o.after(&syntax.Pattern{Kind: syntax.OneOf, Symbols: []syntax.Symbol{s}}, at)
	}
	return at
}

// possible reports whether some sequence can make a term a success.
func (o *order) possible(t *syntax.Term) bool {
	at := o.opens(t)
	return at.Sign() != 0 && (t.Amount != nil || o.after(t.Outcome, at).Sign() != 0)
}
