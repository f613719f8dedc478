package trial

import (
	"math"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/pfsa"
)

// NGram is the result of an interpolated Witten–Bell model:
//
//	P(σ | h) = (c(h,σ) + t(h) · P(σ | h less its oldest symbol)) / (c(h) + t(h))
//
// where t(h) is the number of different symbols seen after the context h.
type NGram struct {
	Order    int // the symbols in the longest context
	Contexts int // of all lengths
	Bits     float64
}

// BestNGram returns the order up to most that does best on test.
func BestNGram(train, test *pfsa.Corpus, most int) NGram {
	best := NGram{Bits: math.Inf(1)}
	for order := 1; order <= most; order++ {
		if m := wittenBell(train, test, order); m.Bits < best.Bits {
			best = m
		}
	}
	return best
}

func wittenBell(train, test *pfsa.Corpus, order int) NGram {
	next, totals := map[string]map[string]float64{}, map[string]float64{}
	eachStep(train, order, func(contexts []string, word string) {
		for _, h := range contexts {
			if next[h] == nil {
				next[h] = map[string]float64{}
			}
			next[h][word]++
			totals[h]++
		}
	})
	bits, steps := 0.0, 0.0
	eachStep(test, order, func(contexts []string, word string) {
		p := 1 / float64(len(train.Alphabet())+2)
		for _, h := range contexts {
			if kinds := float64(len(next[h])); kinds > 0 {
				p = (next[h][word] + kinds*p) / (totals[h] + kinds)
			}
		}
		bits, steps = bits-math.Log2(p), steps+1
	})
	return NGram{order, len(next), bits / steps}
}

// eachStep visits each word and end of a corpus with its contexts, shortest first.
func eachStep(c *pfsa.Corpus, order int, visit func(contexts []string, word string)) {
	contexts := make([]string, order+1)
	for i := range c.Sequences() {
		words := slices.Repeat([]string{"\x01start"}, order)
		for _, s := range c.Sequence(i) {
			words = append(words, c.Alphabet()[s])
		}
		words = append(words, "\x01end")
		for p := order; p < len(words); p++ {
			for k := range contexts {
				contexts[k] = strings.Join(words[p-k:p], "\x00")
			}
			visit(contexts, words[p])
		}
	}
}
