package bounds

import (
	"math"
	"testing"
)

// A simulation seldom notices a share of δ that is a few times too large, since
// the bounds have slack. These tests compare each share with the argument.

func TestEachPartHasItsShareOfDelta(t *testing.T) {
	const delta = 0.05
	c := tosses(300, 1000)
	sum := call(Add, prob(0), prob(1))
	sameRow := coins(Anytime, sum, c, c)
	sameRow.Terms[1].Condition = sameRow.Terms[0].Condition

	groups := coins(Anytime, nil, c, c, c, c)
	groups.Expr = overGroups(Max, groups)
	mixed := coins(Anytime, nil, c, c, c, c)
	mixed.Expr = call(Add, overGroups(Max, mixed), prob(4))
	mixed.Terms = append(mixed.Terms, term(oneOf(symX), c, symA))
	ofFour := 1/math.Sqrt(4) - 1/math.Sqrt(5)

	for name, tc := range map[string]struct {
		p      *Problem
		shares []float64 // of the summands
	}{
		"terms that share trials": {sameRow, []float64{0.5, 0.5}},
		"arguments of max":        {coins(Anytime, call(Max, prob(0), prob(1), prob(2)), c, c, c), []float64{1.0 / 3}},
		"four groups":             {groups, []float64{ofFour}},
		"groups and a term":       {mixed, []float64{ofFour / 2, 0.5}},
	} {
		var want span
		for _, share := range tc.shares {
			alone := coins(Anytime, prob(0), c)
			alone.Delta = delta * share
			r := Compute(alone)
			want = want.add(span{r.Lower, r.Upper})
		}
		r := mustCompute(t, tc.p)
		near(t, name+", lower", r.Lower, want.lo, 1e-9)
		near(t, name+", upper", r.Upper, want.hi, 1e-9)
	}
}

func TestEachPlaceOfAWalkHasItsShareOfDelta(t *testing.T) {
	// Every trial from symA ends in one step, so only the share at that place matters.
	counts := matrix{symA: {symX: 300, End: 700}, symB: {End: 1}, symC: {End: 1}}
	for name, tc := range map[string]struct {
		outcome *Automaton
		share   float64
	}{
		"b* x has two places":            {automaton(map[Symbol]int32{symB: 0, symX: Accept}), 0.5},
		".* x has any number, now three": {eventually(symX), 1/math.Sqrt(3) - 1/math.Sqrt(4)},
	} {
		height := math.Log(2 / (0.05 * tc.share))
		r := mustCompute(t, assumed(Hoeffding, tc.outcome, symA, counts))
		near(t, name+", by hoeffding", r.width(), 2*math.Sqrt(height/2000), 1e-9)

		r = mustCompute(t, assumed(Anytime, tc.outcome, symA, counts))
		near(t, name+", by anytime", r.Lower, sample{1000, 0.3, 0.21}.lowerBound(height, new(int)), 1e-9)
	}
}
