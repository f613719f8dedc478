package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/sightings"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

const (
	// mostWords is how many symbols are surveyed, in pairs too.
	mostWords = 128
	// A key with more values than mostValues names things, such as users, and no kinds of thing.
	mostValues = 50
)

// A survey is a rough count of what follows what. It only points at candidates: no threshold rests on it.
type survey struct {
	sequences     int
	joins, stream bool
	words         []*seen
	pairs         []pair // by the places of two words
	numbers       []number
}

// seen is what the survey found of a symbol.
type seen struct {
	word
	place int
	// It came so many times, in so many sequences, and was the first route in so many.
	times, in, leads int
	// In opened sequences it was the first with its stem, and in repeated of those another followed.
	opened, repeated int
	// sequences is a hash of which had it.
	sequences uint64
}

func (w *seen) repeatShare() float64 { return float64(w.repeated) / float64(max(1, w.opened)) }

// pair counts the sequences in which one symbol follows the first of another.
type pair struct {
	follows int
	// In so many it came from the same span, event or row, was the very next, and had a later time.
	together, adjacent, later int
	distance                  int // the sum of the steps between
}

type number struct {
	name string
	// seconds says that it is the duration of spans, and ofEntries that each entry span has it.
	seconds, ofEntries bool
}

func (s *survey) pairOf(a, b *seen) *pair { return &s.pairs[a.place*len(s.words)+b.place] }

func (s *survey) has(source rules.Source) bool {
	return slices.ContainsFunc(s.words, func(w *seen) bool { return w.source == source })
}

// tally returns in how many sequences each symbol is, or for a stream how often it comes.
func tally(sample *engine.Sample) map[string]int {
	counts, last, i := map[string]int{}, map[string]int{}, 0
	for texts := range sample.Symbols {
		i++
		for _, text := range texts {
			if text != "" && (last[text] != i || sample.Kind.Stream) {
				counts[text], last[text] = counts[text]+1, i
			}
		}
	}
	return counts
}

// common reports whether a symbol has come too often to be an id.
func common(counts map[string]int, w *seen) bool { return counts[w.text] >= sightings.Enough }

// commonest returns the symbols that are worth surveying.
func commonest(sample *engine.Sample) (words []*seen) {
	counts, values := tally(sample), map[string]int{}
	var texts []string
	for text, n := range counts {
		if key, _, ok := strings.Cut(text, "="); ok {
			values[key]++
		}
		if n > 1 {
			texts = append(texts, text)
		}
	}
	slices.SortFunc(texts, func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	for _, text := range texts[:min(len(texts), 8*mostWords)] {
		w := wordOf(text, sample.Rules)
		// Failures are rare, and must not be crowded out.
		room := len(words) < mostWords*3/4 || w.ending == bad && len(words) < mostWords
		if room && w.usable() && (values[w.key] <= mostValues || w.source == rules.Route) {
			words = append(words, &seen{word: w, place: len(words)})
		}
	}
	return words
}

func newSurvey(sample *engine.Sample) *survey {
	s := &survey{sequences: sample.Len(), joins: sample.Kind.Joins() && !sample.Kind.Key.Trace, stream: sample.Kind.Stream, words: commonest(sample)}
	s.pairs = make([]pair, len(s.words)*len(s.words))
	byText := map[string]*seen{}
	for _, w := range s.words {
		byText[w.text] = w
	}
	var words []*seen
	var hash uint64
	for texts, times := range sample.Symbols {
		words, hash = words[:0], (hash+1)*0x9e3779b97f4a7c15^hash>>29
		for _, text := range texts {
			words = append(words, byText[text])
		}
		s.read(words, times, hash)
	}
	for _, name := range sample.Numbers() {
		if firstName(name, sample.Rules) != name {
			continue
		}
		n := number{name: name}
		for _, r := range sample.Rules {
			if r.Source == rules.Duration && cmp.Or(r.Key, "duration") == name {
				n.seconds, n.ofEntries = true, n.ofEntries || timesEntries(r)
			}
		}
		s.numbers = append(s.numbers, n)
	}
	return s
}

// timesEntries reports whether a rule gives the duration of every entry span, at its start.
func timesEntries(r rules.Rule) bool {
	return r.Source == rules.Duration && r.Spans == nil && r.Where == nil && !r.After
}

// firstName returns the name of a number, or if several rules give the duration of requests,
// as each latency objective's does, the name that the first has for it.
func firstName(name string, list []rules.Rule) string {
	key := func(r rules.Rule) string { return cmp.Or(r.Key, "duration") }
	if !slices.ContainsFunc(list, func(r rules.Rule) bool { return timesEntries(r) && key(r) == name }) {
		return name
	}
	return key(list[slices.IndexFunc(list, timesEntries)])
}

// read counts a sequence, which has nil for the symbols that are not surveyed. It goes backwards,
// so that it knows at each symbol where every other comes next.
func (s *survey) read(words []*seen, times []symbol.Instant, hash uint64) {
	var first, next [mostWords]int // places from 1 on
	for i, w := range slices.Backward(words) {
		if w != nil {
			first[w.place] = i + 1
		}
	}
	var later []*seen
	entry := slices.IndexFunc(words, func(w *seen) bool { return w != nil && w.source == rules.Route })
	for i, w := range slices.Backward(words) {
		if w == nil {
			continue
		}
		if w.times++; first[w.place] == i+1 {
			akin := func(o *seen) bool { return o != nil && o.ending != neutral && o.stem == w.stem }
			if w.ending != neutral && !slices.ContainsFunc(words[:i], akin) {
				w.opened, w.repeated = w.opened+1, w.repeated+oneIf(slices.ContainsFunc(later, akin))
			}
			w.in, w.leads, w.sequences = w.in+1, w.leads+oneIf(i == entry), w.sequences+hash
			// A span, an event or a row gives its symbols in the order of the rules.
			own := i
			for last := w.rule; own+1 < len(words) && times[own+1] == times[i] && (words[own+1] == nil || words[own+1].rule > last); {
				if own++; words[own] != nil {
					last = words[own].rule
				}
			}
			for _, o := range later {
				p, j := s.pairOf(w, o), next[o.place]-1
				p.follows, p.distance = p.follows+1, p.distance+j-i
				p.together, p.adjacent, p.later = p.together+oneIf(j <= own), p.adjacent+oneIf(j == i+1), p.later+oneIf(times[j] > times[i])
			}
		}
		if next[w.place] == 0 {
			later = append(later, w)
		}
		next[w.place] = i + 1
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
