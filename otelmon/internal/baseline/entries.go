package baseline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/pfsa"
)

const (
	maxEntries = 128
	// An entry with fewer sequences could not show any change.
	fewestOfEntry = 8
)

// An entry is a first symbol, with a reference for the sequences that begin with
// it. How often it comes is the mix of requests, which is not judged.
type entry struct {
	Symbol pfsa.Symbol `json:"symbol"`
	reference
}

// outcome matches the symbols that tell how a request ended, and not what it asked for.
var outcome = regexp.MustCompile(`(?i)^([^=]*(status|severity|level|result|outcome|error|code)[^=]*=|([^=]*=)?(ok|success|error|fail|failed|failure|info|warn|warning|[1-5]\d\d)$)`)

// requestKey matches the attributes that tell what a request asks for.
var requestKey = regexp.MustCompile(`(?i)^[^=]*(route|path|url|uri|target|method|operation|endpoint|handler|request|page|action|command|job|task|topic|queue|event|name|type|kind)[^=]*=`)

// opens reports whether a symbol can be an entry.
func (t *trainer) opens(text string) bool {
	return !outcome.MatchString(text) && (!t.options.Telemetry || !strings.Contains(text, "=") || requestKey.MatchString(text))
}

// A role is what a symbol is to the test of drift. One with none is not judged
// where it opens a sequence, unless it is an entry.
type role uint8

const (
	// headless should not open a sequence: it is an outcome, or was only ever later.
	headless role = iota + 1
	// ignored is left out.
	ignored
)

func ignores(prefixes []string, text string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func firstOf(symbols []pfsa.Symbol) pfsa.Symbol {
	if len(symbols) == 0 {
		return boundary
	}
	return symbols[0]
}

// A scored piece has the bits of its steps, and of its end.
type scored struct {
	symbols []pfsa.Symbol
	bits    []float64
}

// heeded returns a corpus without its ignored symbols, or itself if it has none.
func (t *trainer) heeded(c *pfsa.Corpus) *pfsa.Corpus {
	if !slices.Contains(t.ignored, true) {
		return c
	}
	kept := pfsa.NewCorpus(false)
	for _, text := range t.alphabet {
		kept.Intern(text)
	}
	var symbols []pfsa.Symbol
	for i := range c.Sequences() {
		symbols = slices.DeleteFunc(append(symbols[:0], c.Sequence(i)...), func(s pfsa.Symbol) bool { return t.ignored[s] })
		kept.AddSymbols(symbols)
	}
	return kept
}

// material is what a reference is made from: a part of the corpus, and what the
// probe made of pieces that it has not seen, and of some that it has.
type material struct{ pieces, held, seen []scored }

func (m material) byEntry() map[pfsa.Symbol]*material {
	groups := map[pfsa.Symbol]*material{}
	of := func(piece scored) *material {
		first := firstOf(piece.symbols)
		if groups[first] == nil {
			groups[first] = new(material)
		}
		return groups[first]
	}
	for _, piece := range m.pieces {
		of(piece).pieces = append(of(piece).pieces, piece)
	}
	for _, piece := range m.held {
		of(piece).held = append(of(piece).held, piece)
	}
	for _, piece := range m.seen {
		of(piece).seen = append(of(piece).seen, piece)
	}
	return groups
}

// describe fills in the references of b: one for each entry if sequences have
// entries, and else one for all.
func (t *trainer) describe(b *Baseline, m material) {
	whole := t.reference(m, maxTransitions, repetition(m.pieces))
	b.Uneven = !t.corpus.Stream() && whole.uneven()
	if b.Reference = whole; t.corpus.Stream() || t.ctx.Err() != nil {
		return
	}
	groups := m.byEntry()
	openers, entries := t.entries(m.pieces, groups)
	if len(entries) == 0 {
		return
	}
	b.Reference = reference{Units: whole.Units, Candidates: whole.Candidates, Bits: whole.Bits}
	b.Reference.Novel[0].Clumping = whole.burstiness()
	b.Openers, b.Headless = openers, t.countHeadless(m.pieces, openers)
	b.Headless.Clumping = max(b.Headless.Clumping, whole.burstiness())
	for _, first := range entries {
		r, group := whole, groups[first]
		if len(groups) > 1 {
			const fewest = 64
			r = t.reference(*group, max(fewest, maxTransitions*len(group.pieces)/len(m.pieces)), whole.burstiness())
		}
		b.Entries = append(b.Entries, entry{first, r})
	}
}

// entries returns the symbols that open sequences, and the most common of them.
// There are none if a first symbol does not tell the kind of a request: if it is
// an outcome, another attribute or an id, or if nothing follows it.
func (t *trainer) entries(pieces []scored, groups map[pfsa.Symbol]*material) (openers, entries []pfsa.Symbol) {
	size := func(s pfsa.Symbol) int { return len(groups[s].pieces) }
	outcomes, longer := 0, 0
	for first := range groups {
		if first != boundary && !t.opens(t.alphabet[first]) {
			outcomes += size(first)
		} else {
			openers = append(openers, first)
		}
	}
	slices.SortFunc(openers, func(a, b pfsa.Symbol) int { return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(a, b)) })
	covered := 0
	for _, first := range openers {
		if first != boundary && size(first) >= fewestOfEntry && len(entries) < maxEntries {
			entries, covered = append(entries, first), covered+size(first)
		}
	}
	for _, piece := range pieces {
		longer += min(1, len(piece.symbols)/2)
	}
	const few = 100
	if outcomes > len(pieces)/few || longer <= len(pieces)/few || covered < len(pieces)/4 {
		return nil, nil
	}
	return openers, entries
}

// countHeadless counts the sequences that begin with an outcome, and those that
// are the first to begin with a symbol that is also found later in one. The list
// of openers only grows, so that overstates how often later ones will be headless.
func (t *trainer) countHeadless(pieces []scored, openers []pfsa.Symbol) sign {
	inner, listed := map[pfsa.Symbol]bool{boundary: true}, map[pfsa.Symbol]bool{}
	for _, piece := range pieces {
		for _, s := range piece.symbols[min(1, len(piece.symbols)):] {
			inner[s] = true
		}
	}
	for _, s := range openers {
		listed[s] = true
	}
	var hits []int32
	for unit, piece := range pieces {
		if first := firstOf(piece.symbols); !listed[first] || inner[first] {
			hits, inner[first] = append(hits, int32(unit)), false
		}
	}
	return sign{Hits: len(hits), Clumping: burstiness(hits, len(pieces))}
}
