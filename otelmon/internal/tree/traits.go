package tree

import "github.com/otelmon/otelmon-go/otelmon/internal/symbol"

// maxTraits is how many distinct traits a forest keeps.
const maxTraits = 256

// PutTrait gives the forest a trait, which belongs to no node.
func (f *Forest) PutTrait(t symbol.Trait) {
	for i := range f.traits {
		if f.traits[i].Hash == t.Hash {
			return
		}
	}
	if len(f.traits) < maxTraits {
		f.traits = append(f.traits, t)
	}
}

// Traits returns the distinct traits. The slice is the forest's own.
func (f *Forest) Traits() []symbol.Trait { return f.traits }
