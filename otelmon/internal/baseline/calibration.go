package baseline

import (
	"math"
	"slices"
)

// oddness is the two ways in which a unit can stand out.
type oddness struct {
	// step is the bits of the most surprising step. It finds one wrong step among
	// many right ones, which a total would drown. A sequence of n steps has n
	// chances of a rare one, so log₂ n is taken off; blocks are all as long.
	step float64
	// total is the bits of all steps. It finds a loop that runs far too long,
	// though each turn of it is likely.
	total float64
}

func (s surprise) oddness(stream bool) oddness {
	step := s.peak
	if !stream {
		step -= math.Log2(float64(s.steps))
	}
	return oddness{coarse(step), coarse(s.total)}
}

// calibration holds the upper quantiles of the oddness of normal units.
type calibration struct {
	Units int        `json:"units"`
	Step  list[rank] `json:"step"` // by rising rank and falling bits
	Total list[rank] `json:"total"`
}

// rank is the bits of the unit with the given rank, 1 being the highest.
type rank struct {
	Rank int     `json:"rank"`
	Bits float64 `json:"bits"`
}

// calibrate takes held-out units. After cross-validation the final automaton
// differs a little from those of the folds, so no quantile is put below that of
// its own training data, seen.
func calibrate(held, seen []oddness) calibration {
	if len(held) == 0 {
		held = seen
	}
	return calibration{
		Units: len(held),
		Step:  ranks(held, seen, func(o oddness) float64 { return o.step }),
		Total: ranks(held, seen, func(o oddness) float64 { return o.total }),
	}
}

// ranks keeps the first ranks, and then those about 3% apart.
func ranks(heldUnits, seenUnits []oddness, bits func(oddness) float64) (top []rank) {
	sorted := func(units []oddness) (values []float64) {
		for _, o := range units {
			values = append(values, bits(o))
		}
		slices.Sort(values)
		return values
	}
	held, seen := sorted(heldUnits), sorted(seenUnits)
	for k := 1; k <= len(held); k += 1 + k/32 {
		value := held[len(held)-k]
		if len(seen) > 0 {
			value = max(value, seen[len(seen)-max(1, k*len(seen)/len(held))])
		}
		if k == 1 || value < top[len(top)-1].Bits {
			top = append(top, rank{k, value})
		}
	}
	return top
}

// thresholds returns the oddness above which a unit is anomalous, and the rate
// that holds. A new unit that is exchangeable with the n held-out ones exceeds
// the k-th highest with probability at most k/(n+1). So ⌊rate·(n+1)⌋ ranks are
// shared out, a quarter of them to the total. Each needs at least one, so the
// rate is at least 2/(n+1).
//
// If units come in bursts of r equal ones, each threshold falls within a burst,
// which costs up to r−1 ranks. Both together cost the burstiness, 2(r−1).
func (c *calibration) thresholds(rate, burstiness float64) (limit oddness, holds float64) {
	k := max(2, int(rate*float64(c.Units+1)-burstiness))
	at := func(top []rank, k int) (bits float64) {
		for _, r := range top {
			if r.Rank <= k {
				bits = r.Bits
			}
		}
		return bits
	}
	forTotal := max(1, k/4)
	return oddness{at(c.Step, k-forTotal), at(c.Total, forTotal)}, max(rate, min(1, (2+burstiness)/float64(c.Units+1)))
}

// against puts both kinds of oddness on one scale: the bits by which a unit is
// above the threshold for its step, or below. A total that is above its own
// threshold counts one for each doubling.
func (o oddness) against(limit oddness) float64 {
	if o.total > limit.total {
		return max(o.step-limit.step, math.Log2((1+o.total)/(1+limit.total)))
	}
	return o.step - limit.step
}
