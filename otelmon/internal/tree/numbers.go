package tree

import (
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// PutNumber gives the last node a number.
func (f *Forest) PutNumber(name symbol.NumberID, x float64) {
	n := &f.nodes[len(f.nodes)-1]
	if n.numbers == 0 {
		n.firstNumber = int32(len(f.numbers))
	}
	f.numbers, n.numbers = append(f.numbers, symbol.Number{Name: name, Value: x}), n.numbers+1
}

// Numbers returns the numbers in no useful order. The slice is the forest's own.
func (f *Forest) Numbers() []symbol.Number { return f.numbers }

func (f *Forest) numbersOf(n *Node) []symbol.Number { return f.numbers[n.firstNumber:][:n.numbers] }

// onlyNumbers reports whether the forest would be empty without its numbers.
func (f *Forest) onlyNumbers() bool {
	return !f.Stands && len(f.symbols)+len(f.keys) == 0 && !slices.ContainsFunc(f.nodes, func(n Node) bool { return !n.isEvent() })
}

// putNumbers gives the numbers of a node whose symbols are the steps from a place on. again
// says that those come after its children.
func (s *Sorter) putNumbers(f *Forest, n *Node, from int, again bool) {
	if n.numbers == 0 || again && from == len(s.steps) {
		return
	}
	alone := len(s.steps)+len(s.Measures.Numbers) == 0 && f.onlyNumbers()
	for _, number := range f.numbersOf(n) {
		number.From, number.To, number.Again, number.Alone = int32(from), int32(len(s.steps)), again, alone
		s.Measures.Numbers = append(s.Measures.Numbers, number)
	}
}
