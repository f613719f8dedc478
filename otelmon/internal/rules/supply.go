package rules

import (
	"cmp"
	"slices"
)

// Supply returns list with each of needs that no rule of it gives. Each goes before the next of
// needs, so that their order holds.
func Supply(list, needs []Rule, gives func(have, need *Rule) bool) []Rule {
	list = slices.Clone(list)
	before := len(list)
	for _, need := range slices.Backward(needs) {
		if at := slices.IndexFunc(list, func(r Rule) bool { return gives(&r, &need) }); at >= 0 {
			before = at
		} else {
			list = slices.Insert(list, before, need)
		}
	}
	return list
}

// Name returns the key of r's symbols, or for bare words what they are.
func (r *Rule) Name() string { return cmp.Or(r.key(), "names") }
