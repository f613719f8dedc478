package count

import (
	"slices"
	"strings"
	"sync"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// spellings remembers how far the search for each unseen symbol's nearest
// neighbour has got, so that most pairs of symbols are compared once.
type spellings struct {
	mu       sync.Mutex
	searches map[string]*search
}

type search struct {
	next     int // the first slot that has not been compared
	best     string
	distance int
	// sibling says that another value of the key has been seen.
	sibling bool
	// keyed has the symbols whose value it is, sorted, but with that of status first: a bare
	// ok or error is most often said of the request.
	keyed []string
}

// candidates returns the symbols that may have been meant, the likeliest first.
func (s *search) candidates() []string {
	if s.best == "" || slices.Contains(s.keyed, s.best) {
		return s.keyed
	}
	return append(slices.Clip(s.keyed), s.best)
}

// nearest searches the symbols that telemetry has had for the one spelt most like want.
func (p *Program) nearest(want string) search {
	p.spellings.mu.Lock()
	defer p.spellings.mu.Unlock()
	s := p.spellings.searches[want]
	if s == nil {
		s = &search{distance: longestCompared + 1}
		p.spellings.searches[want] = s
	}
	var texts []string
	texts, s.next = p.alphabet.Texts(s.next)
	for id := range p.named { // these have their slots before they are seen
		if id != symbol.Start && p.alphabet.Seen(id) {
			texts = append(texts, p.alphabet.Text(id))
		}
	}
	for _, have := range texts {
		s.consider(want, have)
	}
	return *s
}

func (s *search) consider(want, have string) {
	d := 1 // for a key that was left out or is too many, or a method in a route
	if !isValueOf(want, have) && !isValueOf(have, want) && !addsMethod(want, have) {
		d = editDistance(want, have, s.distance+1)
	}
	if d < s.distance || d == s.distance && have < s.best {
		s.best, s.distance = have, d
	}
	if isValueOf(want, have) && !slices.Contains(s.keyed, have) && len(s.keyed) < mostKeyed {
		s.keyed = append(slices.Clone(s.keyed), have) // as copies of s are being read
		slices.Sort(s.keyed)
		if i := slices.Index(s.keyed, "status="+want); i > 0 {
			s.keyed = slices.Insert(slices.Delete(s.keyed, i, i+1), 0, "status="+want)
		}
	}
	s.sibling = s.sibling || strings.HasPrefix(have, keyOf(want)+"=")
}

func keyOf(text string) string {
	key, _, _ := strings.Cut(text, "=")
	return key
}

const (
	longestCompared = 128
	mostKeyed       = 64
)

func isValueOf(word, pair string) bool {
	key, ok := strings.CutSuffix(pair, word)
	return ok && strings.HasSuffix(key, "=")
}

// addsMethod reports whether one symbol is another with a word before its path, as in route="GET /cart".
func addsMethod(want, have string) bool {
	key, path, ok := strings.Cut(have, "=/")
	return ok && strings.HasPrefix(want, key+"=") && strings.HasSuffix(want, " /"+path)
}

// editDistance returns the Levenshtein distance between the first bytes of
// a and b, without regard to ASCII case, or limit if it is at least that.
func editDistance(a, b string, limit int) int {
	a, b = a[:min(len(a), longestCompared)], b[:min(len(b), longestCompared)]
	if max(len(a)-len(b), len(b)-len(a)) >= limit {
		return limit
	}
	var row [longestCompared + 1]int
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
