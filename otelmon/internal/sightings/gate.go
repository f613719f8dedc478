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
	slots [1 << slotBits]struct {
		hash uint64
		Count
	}
}

const slotBits = 14

// slotsOf gives a text two slots to choose from, so that two common texts seldom keep each other out.
func slotsOf(hash uint64) (first, second uint64) {
	mixed := hash * 0x9e3779b97f4a7c15
	return mixed >> (64 - slotBits), mixed >> (64 - 2*slotBits) % (1 << slotBits)
}

// Passes is [Count.Add] and then [Count.Enough], for the text with a hash.
func (g *Gate) Passes(hash uint64, sequence uint32, keys Keys) bool {
	first, second := slotsOf(hash)
	slot, other := &g.slots[first], &g.slots[second]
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
