package contrast

import (
	"slices"
	"strings"
	"sync"

	"github.com/otelmon/otelmon-go/otelmon/internal/sightings"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

const (
	// maxFeatures have a place in a book, and maxInSet in a sequence.
	maxFeatures, maxInSet = 1024, 256
	// While half of the places are free, so many values of a key get one at first sight, so
	// that their counts are whole. Others must show first that they are common.
	firstSight = 128
	// Once in sweepEvery sequences, a crowded book frees the places of features that have
	// become rare.
	sweepEvery = 1 << 13
)

// Book is safe for concurrent use.
type Book struct {
	alphabet *symbol.Alphabet

	mu        sync.Mutex
	features  []feature
	free      []uint16
	byHash    map[uint64]uint16
	perKey    map[string]int
	symbols   []knownSymbol // by slot
	gate      *sightings.Gate
	sequences uint32
	tables    tables
}

type feature struct {
	symbol.Trait
	id id
	// seen says whether it may be shown. lately counts the sequences that had it of late.
	seen   sightings.Count
	lately int64
	last   uint32 // the sequence that had it last
	// everywhere says that it has come in a sequence without spans.
	everywhere bool
}

func (f *feature) text() string {
	if f.Key == "" {
		return f.Value
	}
	return f.Key + "=" + f.Value
}

// id is the place of a feature, and how many have had the place, with it.
type id struct{ place, turn uint16 }

type knownSymbol struct {
	symbol.Trait
	symbol  symbol.ID
	feature id
}

// NewBook returns a book without features.
func NewBook(alphabet *symbol.Alphabet) *Book {
	return &Book{alphabet: alphabet, byHash: map[uint64]uint16{}, perKey: map[string]int{}}
}

// Set is the features of a sequence. The zero value is empty.
type Set struct {
	ids     []id
	serial  uint32
	noSpans bool
}

// Reset makes the set ready for another sequence.
func (s *Set) Reset() { *s = Set{ids: s.ids[:0]} }

// Begun reports whether a request has been read into the set.
func (s *Set) Begun() bool { return s.serial != 0 }

// Read adds the features of a request to a set. noSpans says that the request lacks its spans,
// and counts for the first alone. keys are the request's, which its traits may hold.
func (b *Book) Read(s *Set, steps []symbol.Step, traits []symbol.Trait, keys sightings.Keys, noSpans bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	resumed := s.Begun()
	if !resumed {
		b.sequences = max(1, b.sequences+1)
		if s.serial, s.noSpans = b.sequences, noSpans; b.sequences%sweepEvery == 0 {
			b.sweep()
		}
	}
	add := func(f *feature, keys sightings.Keys) {
		if f == nil || f.last == s.serial || len(s.ids) == maxInSet || resumed && slices.Contains(s.ids, f.id) {
			return
		}
		s.ids = append(s.ids, f.id)
		f.seen.Add(s.serial, keys)
		f.lately, f.last, f.everywhere = f.lately+1, s.serial, f.everywhere || s.noSpans
	}
	for _, step := range steps {
		add(b.ofSymbol(step.Symbol, s.serial), 0) // a rule has asked for it
	}
	for i := range traits {
		add(b.find(&traits[i], s.serial), keys)
	}
}

// get returns a feature, or nil if it has lost its place.
func (b *Book) get(id id) *feature {
	if id.turn == 0 || b.features[id.place].id != id {
		return nil
	}
	return &b.features[id.place]
}

func (b *Book) ofSymbol(sym symbol.ID, sequence uint32) *feature {
	if sym == symbol.Gap {
		return nil
	}
	if missing := sym.Slot() + 1 - len(b.symbols); missing > 0 {
		b.symbols = append(b.symbols, make([]knownSymbol, missing)...)
	}
	known := &b.symbols[sym.Slot()]
	if known.symbol != sym {
		text, ok := b.alphabet.Lookup(sym)
		if !ok {
			return nil
		}
		*known = knownSymbol{Trait: traitOf(text), symbol: sym}
	}
	f := b.get(known.feature)
	if f == nil {
		if f = b.find(&known.Trait, sequence); f != nil {
			known.feature = f.id
		}
	}
	return f
}

func traitOf(text string) symbol.Trait {
	if key, value, ok := strings.Cut(text, "="); ok && key != "" {
		return symbol.NewTrait(key, value)
	}
	return symbol.NewTrait("", text)
}

// find returns the feature of a trait, or nil if it has no place and gets none.
func (b *Book) find(t *symbol.Trait, sequence uint32) *feature {
	if place, ok := b.byHash[t.Hash]; ok {
		return &b.features[place]
	}
	if len(b.byHash) >= maxFeatures/2 || b.perKey[t.Key] >= firstSight {
		if b.gate == nil {
			b.gate = new(sightings.Gate)
		}
		// No key may take more than half of the places.
		if !b.gate.Passes(t.Hash, sequence, 0) || len(b.byHash) == maxFeatures || b.perKey[t.Key] >= maxFeatures/2 {
			return nil
		}
	}
	if len(b.free) == 0 {
		b.free, b.features = append(b.free, uint16(len(b.features))), append(b.features, feature{})
	}
	place := b.free[len(b.free)-1]
	f := &b.features[place]
	// The texts may be parts of something large.
	own := symbol.Trait{Key: strings.Clone(t.Key), Value: strings.Clone(strings.ToValidUTF8(t.Value, "")), Hash: t.Hash}
	*f = feature{Trait: own, id: id{place, max(1, f.id.turn)}}
	b.free, b.byHash[t.Hash] = b.free[:len(b.free)-1], place
	b.perKey[own.Key]++
	return f
}

// sweep frees places where they are short. A feature with recent failures keeps its place.
func (b *Book) sweep() {
	full := len(b.byHash) > maxFeatures*7/8
	var failing [maxFeatures]uint8
	for _, t := range b.tables.active {
		var here [maxFeatures]uint8
		for i := range t.failures {
			for _, id := range t.failures[i].ids {
				if b.get(id) != nil {
					here[id.place]++
					failing[id.place] = max(failing[id.place], here[id.place])
				}
			}
		}
	}
	for hash, place := range b.byHash {
		f := &b.features[place]
		crowded := full || b.perKey[f.Key] >= firstSight
		if f.lately /= 2; !crowded || f.lately >= sightings.Enough/2 || failing[place] >= sightings.Enough/4 {
			continue
		}
		if b.perKey[f.Key]--; b.perKey[f.Key] == 0 {
			delete(b.perKey, f.Key)
		}
		delete(b.byHash, hash)
		*f, b.free = feature{id: id{place, f.id.turn + 1}}, append(b.free, place)
		for _, t := range b.tables.active {
			t.forget(place)
		}
	}
}
