package baseline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// clumping estimates how much neighbouring units resemble each other, from the
// rising list of the units that hit a sign. It compares the variance of the
// hits in batches of 4, 8, 16, … units with the binomial one, and returns the
// largest excess that passes a chi-squared test, or 0. The test is strict, as
// clumping that is not there would slow down every alarm.
func clumping(hits []int32, units int) float64 {
	const fewestBatches, significance = 8, 1e-4
	excess := 0.0
	for shift := 2; units>>shift >= fewestBatches; shift++ {
		size, batches := float64(int(1)<<shift), units>>shift
		var sum, squares float64
		for i := 0; i < len(hits) && int(hits[i]>>shift) < batches; {
			first := i
			for i < len(hits) && hits[i]>>shift == hits[first]>>shift {
				i++
			}
			sum += float64(i - first)
			squares += float64(i-first) * float64(i-first)
		}
		mean, freedom := sum/float64(batches), float64(batches-1)
		if mean == 0 || mean == size {
			continue
		}
		ratio := (squares - sum*mean) / freedom / (mean * (1 - mean/size))
		if ratio-1 > excess && (distuv.ChiSquared{K: freedom}).Survival(ratio*freedom) < significance {
			excess = ratio - 1
		}
	}
	return coarse(excess)
}

// burstiness returns the clumping that the likeness of direct neighbours
// explains: 2ρ/(1−ρ), for their correlation ρ. A mix of traffic that varies
// slowly has much clumping, but next to none of this.
func burstiness(hits []int32, units int) float64 {
	changes := 1.0
	for i := 1; i < len(hits); i++ {
		if hits[i] != hits[i-1]+1 {
			changes++
		}
	}
	// Independent units would begin a run of hits n·p·(1−p) times.
	expected := float64(len(hits)) * (1 - float64(len(hits))/float64(units))
	return coarse(max(0, 2*(expected/changes-1)))
}

// shareClumping gives each sign at least the median burstiness of the signs that
// have enough hits and misses to show theirs. Bursts are mostly a trait of the
// traffic as a whole, and a rare sign cannot reveal them.
func (r *reference) shareClumping() {
	const enough = 8
	var shown []float64
	for _, t := range r.Transitions {
		for _, s := range t.Signs {
			if min(s.Hits, r.Units-s.Hits) >= enough {
				shown = append(shown, min(s.Clumping, s.burstiness))
			}
		}
	}
	if len(shown) == 0 {
		return
	}
	slices.Sort(shown)
	for _, signs := range r.allSigns() {
		for i := range signs {
			signs[i].Clumping = max(signs[i].Clumping, shown[len(shown)/2])
		}
	}
}

// burstiness returns what shareClumping gave to all. Novelty has no other.
func (r *reference) burstiness() float64 { return r.Novel[0].Clumping }

func (r *reference) allSigns() [][]sign {
	all := [][]sign{r.Novel[:], r.Mean, r.Peak}
	for _, t := range r.Transitions {
		all = append(all, t.Signs)
	}
	return all
}

// damping returns the factor by which evidence must shrink when events clump.
// An event of probability p adds on to the evidence, and its absence adds off.
// Events are taken to be a two-state Markov chain with the given clumping c,
// whose correlation at lag one is then c/(c+2). The factor is the largest s at
// which exp(s·evidence) does not grow in the mean: the transition matrix, with
// its columns scaled by exp(s·on) and exp(s·off), has spectral radius at most 1.
func damping(p, on, off, clumping float64) float64 {
	if clumping == 0 {
		return 1
	}
	correlation := clumping / (clumping + 2)
	again, begin := p+correlation*(1-p), p*(1-correlation)
	low, high := 0.0, 1.0
	for range 24 {
		s := (low + high) / 2
		up, down := math.Exp(s*on), math.Exp(s*off)
		if again*up < 1 && (1-again*up)*(1-(1-begin)*down) >= (1-again)*down*begin*up {
			low = s
		} else {
			high = s
		}
	}
	return low
}
