package count

import (
	"strconv"
	"testing"
	"time"
)

// BenchmarkSay measures the sentences of 100 groups, beside their whole results.
func BenchmarkSay(b *testing.B) {
	r := newRig(b, Config{Recent: true}, Spec{Expr: "P(grant | k=$g) >= 0.5"})
	for age := time.Hour; age > time.Millisecond; age -= age / 5 {
		for g := range 100 {
			r.grants(after(-age), strconv.Itoa(g), 20, 20+g/2)
		}
	}
	b.Run("results", func(b *testing.B) {
		for b.Loop() {
			r.recompute()
		}
	})
	b.Run("sentences", func(b *testing.B) {
		m := r.Monitors()[0]
		results := m.Look().Results()
		for b.Loop() {
			for _, result := range results {
				m.Say(&result)
			}
		}
	})
}
