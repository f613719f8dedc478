package bounds

import (
	"fmt"
	"testing"
)

func BenchmarkCompute(b *testing.B) {
	x, y := tosses(3500, 10000), tosses(5000, 10000)
	visits := Counts{Successes: 5000, Failures: 5000, SumSS: 60000, SumSN: 100000, SumNN: 200000}
	groups := coins(Anytime, nil, make([]Counts, 200)...)
	for i := range groups.Terms {
		groups.Terms[i].Counts = tosses(int64(3000+i), 10000)
	}
	groups.Expr = call(Div, overGroups(Min, groups), overGroups(Max, groups))
	type benchmark struct {
		name    string
		problem *Problem
	}
	benchmarks := []benchmark{
		{"anytime/term", coins(Anytime, prob(0), x)},
		{"anytime/difference", coins(Anytime, difference, x, y)},
		{"anytime/ratio", coins(Anytime, ratio, x, y)},
		{"anytime/visitors", coins(Anytime, ratio, visits, visits)},
		{"anytime/four-terms", coins(Anytime, call(Sub, difference, call(Sub, prob(2), prob(3))), x, y, y, x)},
		{"anytime/200-groups", groups},
		{"hoeffding/ratio", coins(Hoeffding, ratio, x, y)},
		{"bayes/ratio", coins(Bayes, ratio, x, y)},
		{"credible/ratio", coins(Credible, ratio, x, y)},
	}
	for _, method := range []Method{Anytime, Credible} {
		for _, successors := range []int{10, 25} { // 25 is near the limit on distinct transitions
			name := fmt.Sprintf("%s/markov-300-symbols-%d-successors", method, successors)
			benchmarks = append(benchmarks, benchmark{name, assumed(method, eventually(symX), 100, wideChain(300, successors))})
		}
	}
	for _, bm := range benchmarks {
		b.Run(bm.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Compute(bm.problem)
			}
		})
	}
}

// wideChain has the symbols from 100 on. From each, a twentieth of the steps go
// to symX and as many to End.
func wideChain(symbols, successors int) matrix {
	random := seeded(1)
	m := matrix{}
	for from := range symbols {
		row := map[Symbol]int64{symX: 1500, End: 1500}
		for _, to := range random.Perm(symbols)[:successors] {
			row[Symbol(100+to)] = int64(27000 / successors)
		}
		m[Symbol(100+from)] = row
	}
	return m
}
