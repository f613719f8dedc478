package tree

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

func TestSymbolsAreThoseOfStepsOrNone(t *testing.T) {
	random, quick := rand.New(rand.NewPCG(18, 1)), 0
	var sorter Sorter
	for range 5000 {
		var nodes []Node
		var grow func(parent uint64, depth int)
		clock, disorder := symbol.Instant(0), random.IntN(3)
		grow = func(parent uint64, depth int) {
			clock += symbol.Instant(1 - disorder*random.IntN(8)/7)
			n := Node{ID: ID{1, random.Uint64() | 1}, Parent: parent, Start: clock}
			for range random.IntN(1 + depth) {
				grow(n.ID.Span, depth-1)
			}
			nodes = append(nodes, n)
		}
		if grow(0, 3); disorder == 2 {
			i, j := random.IntN(len(nodes)), random.IntN(len(nodes))
			nodes[i], nodes[j] = nodes[j], nodes[i]
		}
		var f Forest
		for i, n := range nodes {
			f.Add(n)
			for j := range random.IntN(3) {
				f.Put(symbol.ID(10*i + j))
			}
			for j := range random.IntN(3) {
				f.PutAfter(symbol.ID(10*i + 5 + j))
			}
		}
		var want []symbol.ID
		for _, step := range sorter.Steps(&f) {
			want = append(want, step.Symbol)
		}
		switch got, ok := sorter.Symbols(&f); {
		case ok && !slices.Equal(got, want), !ok && disorder == 0 && len(want) > 0:
			t.Fatalf("%+v: got %v, %v, want %v", nodes, got, ok, want)
		case ok && len(nodes) > 3:
			quick++
		}
	}
	if quick < 1000 {
		t.Errorf("only %d forests were quick", quick)
	}
}
