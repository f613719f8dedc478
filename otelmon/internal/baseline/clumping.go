package baseline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/otelmon/otelmon-go/otelmon/internal/bursts"
)

// A dispersion is the variance of the hits in batches of one size.
type dispersion struct {
	binomial float64 // the variance that independent units would give
	ratio    float64 // the variance over that
	freedom  float64
}

// dispersions takes the rising list of the units that hit a sign, and cuts the
// units into batches of 4, 8, 16, …
func dispersions(hits []int32, units int) (all []dispersion) {
	const fewestBatches = 8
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
		if binomial := mean * (1 - mean/size); binomial > 0 {
			all = append(all, dispersion{binomial, (squares - sum*mean) / freedom / binomial, freedom})
		}
	}
	return all
}

// excessive is a chi-squared test. It is strict, as clumping that is not there
// would slow down every alarm.
func (d dispersion) excessive() bool {
	const significance = 1e-4
	return d.ratio > 1 && distuv.ChiSquared{K: d.freedom}.Survival(d.ratio*d.freedom) < significance
}

// clumping estimates how much neighbouring units resemble each other. The excess
// is the most by which the variance of a batch's hits is above the binomial one,
// as a share of it.
//
// Units that are only out of order, as when they come in sorted batches, have an
// excess that is gone again in the longest batches. Then the excess is what is
// left there, and the rest is a swing: the standard deviation of the hits that
// come early or late, which does not grow with the length of a stretch.
func clumping(hits []int32, units int) (excess, swing float64) {
	const significance = 0.05
	all, peak := dispersions(hits, units), 1.0
	for _, d := range all {
		if d.ratio > peak && d.excessive() {
			peak = d.ratio
		}
	}
	if peak == 1 || len(all) < 3 {
		return coarse(peak - 1), 0
	}
	long, longest := all[len(all)-2], all[len(all)-1]
	lasting := max(1, (long.ratio+longest.ratio)/2)
	if longest.excessive() {
		lasting = max(lasting, longest.ratio)
	}
	if (distuv.ChiSquared{K: long.freedom}).CDF(lasting/peak*long.freedom) > significance {
		return coarse(peak - 1), 0
	}
	for _, d := range all {
		if d.ratio > lasting && d.excessive() {
			swing = max(swing, math.Sqrt((d.ratio-lasting)*d.binomial))
		}
	}
	return coarse(lasting - 1), coarse(swing)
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
	// Independent units would begin a run of hits n·p·(1−p) times. The rate is
	// taken stretch by stretch, or a mix that turns over would pass for bursts.
	const stretch = 256
	expected := 0.0
	for first, i := 0, 1; i <= len(hits); i++ {
		if number := int(hits[first]) / stretch; i == len(hits) || int(hits[i])/stretch != number {
			n := float64(i - first)
			expected, first = expected+n*(1-n/float64(min(stretch, units-number*stretch))), i
		}
	}
	// A stretch's own rate has absorbed (1+c)/stretch of the variance.
	expected /= 1 - min(0.5, max(0, 2*(expected/changes-1))/stretch)
	return coarse(max(0, 2*(expected/changes-1)))
}

// repetition returns the burstiness that the runs of equal sequences show, if there
// are too few for their signs to show it.
func repetition(pieces []scored) float64 {
	if len(pieces) >= bursts.Memory {
		return 0
	}
	var runs bursts.Runs
	for i, piece := range pieces {
		for j, earlier := range pieces[:i] {
			if slices.Equal(piece.symbols, earlier.symbols) {
				continue
			}
			// In a random order, each pair is as likely to be neighbours.
			if runs.Expected += 2 / float64(len(pieces)); j == i-1 {
				runs.Changes++
			}
		}
	}
	if runs.Changes >= 0.75*runs.Expected { // all are equal, or the odd ones come singly
		return 0
	}
	return coarse(max(runs.Burstiness(), runs.Possible(float64(len(pieces)))))
}

// shareClumping gives each sign at least the median burstiness of the signs that
// have enough hits and misses to show theirs. Bursts are mostly a trait of the
// traffic as a whole, and a rare sign cannot reveal them. Nor do they get less than least.
func (r *reference) shareClumping(least float64) {
	const enough = 8
	var shown []float64
	for _, t := range r.Transitions {
		for _, s := range t.Signs {
			if min(s.Hits, r.Units-s.Hits) >= enough {
				shown = append(shown, min(s.Clumping, s.burstiness))
			}
		}
	}
	if slices.Sort(shown); len(shown) > 0 {
		least = max(least, shown[len(shown)/2])
	}
	for _, signs := range r.allSigns() {
		for i := range signs {
			signs[i].Clumping = max(signs[i].Clumping, least)
		}
	}
}

// shareSwing gives a swing to the signs that are too rare to show one, if most
// that show any excess have one. In sorted batches it is in proportion to p(1−p).
func (r *reference) shareSwing() {
	spread := func(s sign) float64 {
		p := float64(s.Hits) / float64(r.Units)
		return p * (1 - p)
	}
	var shown []float64
	for _, t := range r.Transitions {
		for _, s := range t.Signs {
			if s.Clumping > 0 || s.Swing > 0 {
				shown = append(shown, s.Swing/spread(s))
			}
		}
	}
	if len(shown) == 0 {
		return
	}
	slices.Sort(shown)
	for _, t := range r.Transitions {
		for i, s := range t.Signs {
			if s.Clumping == 0 {
				t.Signs[i].Swing = max(s.Swing, coarse(shown[len(shown)/2]*spread(s)))
			}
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
