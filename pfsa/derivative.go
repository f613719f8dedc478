package pfsa

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/otelmon/otelmon-go/pfsa/internal/genesess"
)

// Derivative is a symbolic derivative: the distribution of the symbol that
// follows a string. It includes [End], and leaves out what cannot follow.
type Derivative map[Symbol]float64

// HeapEntry is a string of a corpus, with what follows it.
type HeapEntry struct {
	String     []Symbol
	Derivative Derivative
	Count      int // the occurrences behind Derivative, overlapping ones too
}

// Derivative returns how often each symbol follows x anywhere in the corpus,
// #(xσ) / Σ #(xτ), and that sum.
func (c *Corpus) Derivative(x []Symbol) (d Derivative, count int) {
	entry := HeapEntry{Derivative: Derivative{}}
	for i := range c.Sequences() {
		sequence := c.Sequence(i)
		for end := len(x); end <= len(sequence); end++ {
			if next, ok := c.next(sequence, end); ok && slices.Equal(sequence[end-len(x):end], x) {
				entry.observe(next)
			}
		}
	}
	entry.normalize()
	return entry.Derivative, entry.Count
}

// Heap returns the derivative heap: each string of at most depth symbols that
// something follows, by length and then by symbol. It returns an error for more
// than 262,144 strings.
func (c *Corpus) Heap(depth int) ([]HeapEntry, error) {
	heap := []HeapEntry{{Derivative: Derivative{}}}
	longer := map[[2]int]int{} // by entry and the symbol before its string
	for i := range c.Sequences() {
		sequence := c.Sequence(i)
		for end := range len(sequence) + 1 {
			next, ok := c.next(sequence, end)
			for at, begin := 0, end; ok; begin-- {
				heap[at].observe(next)
				if begin == 0 || end-begin >= depth {
					break
				}
				key := [2]int{at, int(sequence[begin-1])}
				if at = longer[key]; at == 0 {
					at, longer[key] = len(heap), len(heap)
					heap = append(heap, HeapEntry{String: slices.Clone(sequence[begin-1 : end]), Derivative: Derivative{}})
				}
			}
			if len(heap) > genesess.MaxHeap {
				return nil, fmt.Errorf("pfsa: the heap of depth %d has over %d strings", depth, genesess.MaxHeap)
			}
		}
	}
	for i := range heap {
		heap[i].normalize()
	}
	slices.SortFunc(heap, func(a, b HeapEntry) int {
		return cmp.Or(len(a.String)-len(b.String), slices.Compare(a.String, b.String))
	})
	return heap, nil
}

// next returns the symbol at a position. Nothing follows the cut of a stream.
func (c *Corpus) next(sequence []Symbol, position int) (Symbol, bool) {
	if position < len(sequence) {
		return sequence[position], true
	}
	return End, !c.stream
}

func (e *HeapEntry) observe(next Symbol) {
	e.Derivative[next]++
	e.Count++
}

func (e *HeapEntry) normalize() {
	for s := range e.Derivative {
		e.Derivative[s] /= float64(e.Count)
	}
}

// SynchronizingString returns the paper's ε-synchronizing string: one whose
// derivative is a vertex of the convex hull of the heap of depth log(1/ε), to the
// base |Σ|. Among sequences it is empty, as their start synchronizes.
func (c *Corpus) SynchronizingString(epsilon float64) ([]Symbol, error) {
	if err := checkEpsilon(epsilon); err != nil || !c.stream {
		return nil, err
	}
	if c.Len() == 0 {
		return nil, ErrNoData
	}
	tape, used := c.tape()
	var x []Symbol
	for _, s := range genesess.Synchronizing(tape, epsilon) {
		x = append(x, used[s-1])
	}
	return x, nil
}
