// Package sightings keeps ids out of what is read without a rule.
//
// Badly instrumented services put ids into span names and attributes. So such a text is
// shown or saved only once it has come in [Enough] different sequences.
package sightings

// Enough is the number of different sequences in which a text must have come.
const Enough = 20

// Gate counts the sequences in which texts come, in fixed memory and without keeping
// them. A text wears down the count of another that has its slot, so counts are never too
// high, and a flood of unique texts keeps out only the rare. The zero value is ready.
type Gate struct {
	slots [1 << 14]struct {
		hash uint64
		Count
	}
}

// Passes is [Count.Add] and then [Count.Enough], for the text with a hash.
func (g *Gate) Passes(hash uint64, sequence uint32, keys Keys) bool {
	// With two slots to choose from, two common texts seldom keep each other out.
	mixed := hash * 0x9e3779b97f4a7c15
	slot, other := &g.slots[mixed>>50], &g.slots[mixed>>36%uint64(len(g.slots))]
	if slot.hash != hash && (other.hash == hash || other.weight() < slot.weight()) {
		slot = other
	}
	if slot.hash != hash {
		if slot.weight() > 1 {
			slot.wear()
			return false
		}
		slot.hash, slot.Count = hash, Count{}
	}
	slot.Add(sequence, keys)
	return slot.Enough()
}
