package pfsa

import (
	"fmt"
	"strings"
)

// Symbol is an index into the alphabet of one [Corpus] or one [Automaton].
// The two number their symbols differently: translate through the text.
type Symbol int32

const (
	// End finishes a sequence. It is distinct from the word "END".
	End Symbol = -1
	// Unknown stands for any text outside an automaton's alphabet.
	Unknown Symbol = -2
)

// Corpus holds the data to learn from, in four bytes a symbol. It is not safe
// for concurrent use, and must not change while [Learn] reads it.
type Corpus struct {
	stream  bool
	texts   []string
	ids     map[string]Symbol
	symbols []Symbol
	ends    []int // ends[i] is the offset in symbols just past sequence i
}

// NewCorpus returns an empty corpus. Pass false for sequences with a start and an end,
// such as visits or jobs. Pass true if each is a cut from one endless process, such as
// a sensor's readings, so that where it begins and ends means nothing.
func NewCorpus(stream bool) *Corpus {
	return &Corpus{stream: stream, ids: map[string]Symbol{}}
}

// Intern returns the symbol for text, adding a copy of it to the alphabet if it
// is new. A symbol that is never added to a sequence has no effect on learning.
func (c *Corpus) Intern(text string) Symbol {
	if s, ok := c.ids[text]; ok {
		return s
	}
	s, kept := Symbol(len(c.texts)), strings.Clone(text)
	c.texts = append(c.texts, kept)
	c.ids[kept] = s
	return s
}

// Add adds one sequence.
func (c *Corpus) Add(words []string) {
	for _, w := range words {
		c.symbols = append(c.symbols, c.Intern(w))
	}
	c.ends = append(c.ends, len(c.symbols))
}

// AddSymbols adds a copy of one sequence. It panics on a symbol that did not
// come from Intern.
func (c *Corpus) AddSymbols(symbols []Symbol) {
	c.check(symbols)
	c.symbols = append(c.symbols, symbols...)
	c.ends = append(c.ends, len(c.symbols))
}

// Extend appends to the last sequence, or adds the first, so that a long
// recording can arrive in pieces. It panics as AddSymbols does.
func (c *Corpus) Extend(symbols []Symbol) {
	c.check(symbols)
	c.symbols = append(c.symbols, symbols...)
	c.ends = append(c.ends[:max(len(c.ends)-1, 0)], len(c.symbols))
}

func (c *Corpus) check(symbols []Symbol) {
	for _, s := range symbols {
		if s < 0 || int(s) >= len(c.texts) {
			panic(fmt.Sprintf("pfsa: symbol %d is not from this corpus", s))
		}
	}
}

// Stream reports whether the sequences are cuts from an endless process.
func (c *Corpus) Stream() bool { return c.stream }

// Len returns the number of symbols in all sequences together.
func (c *Corpus) Len() int { return len(c.symbols) }

// Sequences returns the number of sequences.
func (c *Corpus) Sequences() int { return len(c.ends) }

// Sequence returns sequence i. The caller must not change it.
func (c *Corpus) Sequence(i int) []Symbol {
	begin := 0
	if i > 0 {
		begin = c.ends[i-1]
	}
	return c.symbols[begin:c.ends[i]:c.ends[i]]
}

// Alphabet returns the text of each symbol. The caller must not change it.
func (c *Corpus) Alphabet() []string { return c.texts[:len(c.texts):len(c.texts)] }
