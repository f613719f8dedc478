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
				if g.Passes(unique, sequence) {
					t.Fatal("a text of one sequence has passed")
				}
			}
		}
		if passes := g.Passes(common, sequence); passes != (sequence+1 >= Enough) {
			t.Fatalf("in sequence %d, the common text passes: %v", sequence+1, passes)
		}
	}
}
