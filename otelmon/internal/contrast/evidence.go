package contrast

import "math"

// falseNaming bounds the chance that a table ever names a feature, from one start, while
// failures have nothing to do with any.
const falseNaming = 0.05

// bar is the evidence that a feature needs, with falseNaming shared among all places.
var bar = math.Log(maxFeatures / falseNaming)

// evidence is the log of an e-value against the hypothesis that a feature and failing are
// independent, by universal inference (Wasserman, Ramdas and Balakrishnan, 2020).
//
// Suppose that every sequence fails with one probability p, whatever features come. The
// likelihood of two rates, mixed over a prior, divided by the likelihood of p, is then a
// martingale that starts at 1, and by Ville's inequality ever reaches 1/δ with probability at
// most δ. Dividing by the best likelihood of any one p only lowers it.
//
// The same holds with the roles changed: every sequence has the feature with one
// probability, whichever fail. The lesser of the two is sound if either is so, which lets
// either the mix of traffic or the rate of failures change with time.
func evidence(with, rest counts) float64 {
	all := with.plus(rest)
	failing, others := counts{all.failed, with.failed}, counts{all.n - all.failed, with.n - with.failed}
	return min(mixedFit(with)+mixedFit(rest)-bestFit(all), mixedFit(failing)+mixedFit(others)-bestFit(failing.plus(others)))
}

// mixedFit is the log-likelihood of counts, with the rate mixed over Jeffreys' prior.
func mixedFit(c counts) float64 {
	a, _ := math.Lgamma(float64(c.failed) + 0.5)
	b, _ := math.Lgamma(float64(c.n-c.failed) + 0.5)
	sum, _ := math.Lgamma(float64(c.n) + 1)
	return a + b - sum - math.Log(math.Pi)
}

func bestFit(c counts) float64 { return fit(c, c.rate()) }

// fit is the log-likelihood of counts at a rate.
func fit(c counts, rate float64) (sum float64) {
	if c.failed > 0 {
		sum += float64(c.failed) * math.Log(rate)
	}
	if c.failed < c.n {
		sum += float64(c.n-c.failed) * math.Log1p(-rate)
	}
	return sum
}

// interval returns the rates that the same martingale has not ruled out at 95%.
func (c counts) interval() Rate {
	least := mixedFit(c) + math.Log(falseNaming)
	end := func(in, out float64) float64 {
		for range 50 {
			if mid := (in + out) / 2; fit(c, mid) > least {
				in = mid
			} else {
				out = mid
			}
		}
		return out
	}
	return Rate{Failed: c.failed, Of: c.n, Estimate: c.rate(), Lower: end(c.rate(), 0), Upper: end(c.rate(), 1)}
}
