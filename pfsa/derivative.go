package pfsa

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/otelmon/otelmon-go/pfsa/internal/genesess"
)

// Derivative gives the probability of each symbol that can come next after some
// string, [End] included. GenESeSS calls this a symbolic derivative.
type Derivative map[Symbol]float64

// HeapEntry is a string of a corpus, with what follows it.
type HeapEntry struct {
	String     []Symbol
	Derivative Derivative
	Count      int // the occurrences behind Derivative, overlapping ones too
}

// Derivative returns the share of each symbol among those that follow x anywhere in
// the corpus, and how many times something follows x.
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

// Heap lists each string of at most depth symbols in the corpus with what follows it,
// by length and then by symbol. GenESeSS calls this the derivative heap. It returns an
// error for more than 262,144 strings.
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

// SynchronizingString returns a string after which the state of a stream is most
// likely known: of those up to the length log(1/ε), to the base of the alphabet's
// size, one with an extreme [Derivative]. Among sequences it is empty, as their start
// is known. [Learn] does not need it; it shows the first step of GenESeSS.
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
