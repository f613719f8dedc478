package sightings

import (
	"math/rand/v2"
	"testing"
)

func TestOnlyCommonTextsPassInAFlood(t *testing.T) {
	g, random := new(Gate), rand.New(rand.NewPCG(1, 1))
	const common = 42
	for sequence := range uint32(100) {
		for range 200 {
			unique := random.Uint64()
			for range 2 * Enough {
				if g.Passes(unique, sequence, 0) {
					t.Fatal("a text of one sequence has passed")
				}
			}
		}
		if passes := g.Passes(common, sequence, 0); passes != (sequence+1 >= Enough) {
			t.Fatalf("in sequence %d, the common text passes: %v", sequence+1, passes)
		}
	}
}

func TestATextNeedsEnoughDifferentKeys(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	fresh := func(n int) (keys Keys) {
		for range n {
			keys |= KeyOf([2]uint64{random.Uint64(), random.Uint64()})
		}
		return keys
	}
	own := fresh(1)
	for name, c := range map[string]struct {
		keys   func(i uint32) Keys
		passes bool
	}{
		"one visitor":              {func(uint32) Keys { return own }, false},
		"too few, in turns":        {func(i uint32) Keys { return KeyOf([2]uint64{uint64(i % (Enough - 1))}) }, false},
		"one, in many sessions":    {func(uint32) Keys { return own | fresh(1) }, false},
		"one, in many batches":     {func(uint32) Keys { return own | fresh(10) }, false},
		"one, at times without it": {func(i uint32) Keys { return own * Keys(i%10/9) }, false},
		"none":                     {func(uint32) Keys { return 0 }, true},
		"many, at times without":   {func(i uint32) Keys { return fresh(int(i % 2)) }, true},
		"many visitors":            {func(uint32) Keys { return fresh(1) }, true},
		"many, with sessions":      {func(uint32) Keys { return fresh(2) }, true},
		"many, in batches":         {func(uint32) Keys { return fresh(30) }, true},
		"every fourth of a table":  {func(i uint32) Keys { return KeyOf([2]uint64{uint64(4 * i)}) }, true},
	} {
		*random = *rand.New(rand.NewPCG(2, 2)) // whatever the order of the cases
		var count Count
		for i := range uint32(200) {
			if count.Add(i, c.keys(i)); count.Enough() && i+1 < Enough {
				t.Errorf("%s: %d are enough", name, i+1)
			}
		}
		if count.Enough() != c.passes {
			t.Errorf("%s: enough is %v", name, !c.passes)
		}
	}
}
