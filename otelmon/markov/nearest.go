package markov

import (
	"math"
	"strings"
	"sync"
)

// nearestCache remembers how far the search for each unseen symbol's nearest
// neighbour has got, so that each pair of symbols is compared once.
type nearestCache struct {
	mu       sync.Mutex
	searches map[Symbol]*search
}

type search struct {
	next     Symbol // the first unnamed symbol that has not been compared
	best     Symbol
	distance int
}

// nearestTo returns the symbol that is spelt most like s, among the named ones
// that were seen and all others.
func (p *Program) nearestTo(s Symbol, seen []bool) (Symbol, bool) {
	a, cache := p.alphabet, &p.nearest
	want := a.Text(s)
	cache.mu.Lock()
	if cache.searches == nil {
		cache.searches = map[Symbol]*search{}
	}
	unnamed := cache.searches[s]
	if unnamed == nil {
		unnamed = &search{next: Symbol(a.named), distance: math.MaxInt}
		cache.searches[s] = unnamed
	}
	for n := Symbol(a.Len()); unnamed.next < n; unnamed.next++ {
		unnamed.consider(unnamed.next, want, a.Text(unnamed.next))
	}
	found := *unnamed
	cache.mu.Unlock()

	for named := End + 1; int(named) < a.named; named++ {
		if seen[named] {
			found.consider(named, want, a.Text(named))
		}
	}
	return found.best, found.best != Start
}

func (s *search) consider(candidate Symbol, want, have string) {
	d := 1 // for a key that was left out or is too many
	if !isValueOf(want, have) && !isValueOf(have, want) {
		d = editDistance(want, have, s.distance)
	}
	if d < s.distance {
		s.best, s.distance = candidate, d
	}
}

func isValueOf(word, pair string) bool {
	key, ok := strings.CutSuffix(pair, word)
	return ok && strings.HasSuffix(key, "=")
}

// editDistance returns the Levenshtein distance between the first 128 bytes of
// a and b, without regard to ASCII case, or limit if it is at least that.
func editDistance(a, b string, limit int) int {
	const longest = 128
	a, b = a[:min(len(a), longest)], b[:min(len(b), longest)]
	if max(len(a)-len(b), len(b)-len(a)) >= limit {
		return limit
	}
	var row [longest + 1]int
	for j := range len(b) + 1 {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		least := row[0]
		for j := range len(b) {
			if lowerASCII(a[i]) != lowerASCII(b[j]) {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
			least = min(least, row[j+1])
		}
		if least >= limit {
			return limit
		}
	}
	return row[len(b)]
}

func lowerASCII(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
