package baseline

import (
	"time"

	"gonum.org/v1/gonum/stat"
)

// Week is the longest cycle that is allowed for.
const Week = 7 * 24 * time.Hour

// cycleTolerance returns the default tolerance of a sign that the reference has
// seen both ways. Until it has seen a week, what it lacks may only be another
// hour's traffic. A growing reference need only allow for the hours until the
// next; a frozen one, for the rest of the day. One of a few minutes is taken
// to be meant for traffic like its own, and so is one of unknown length, unless
// its own traffic was uneven.
func (i Info) cycleTolerance() float64 {
	const brief, following, partOfDay = 10 * time.Minute, 2, 3
	most := float64(following)
	switch {
	case i.Covers >= Week:
		return DefaultTolerance
	case i.Covers == 0 && i.Uneven:
		return partOfDay
	case i.Stage == Frozen && i.Covers < 23*time.Hour:
		most = partOfDay
	}
	return DefaultTolerance + (most-DefaultTolerance)*min(1, max(0, float64(i.Covers-brief)/float64(time.Hour-brief)))
}

// phases returns by how much the rate of a sign, in some stretch of the units, is
// above and below its mean, where chance and bursts do not explain that. Such a
// stretch is a phase of the day or week, and its rate is normal too.
func phases(hits []int32, units int, burstiness float64) (above, below float64) {
	const shortest, fewestStretches, mostStretches, errors = 64, 4, 256, 5
	mean := float64(len(hits)) / float64(max(1, units))
	if len(hits) == 0 || len(hits) == units {
		return 0, 0
	}
	var counts [mostStretches]float64
	for _, unit := range hits {
		counts[int(unit)*mostStretches/units]++
	}
	for stretches := mostStretches; stretches >= fewestStretches; stretches /= 2 {
		size := float64(units) / float64(stretches)
		for i, n := range counts[:stretches] {
			rate := min(1, n/size)
			// The deviance is the square of the standard errors, but also right for a rare sign.
			deviance := 2 * size * stat.KullbackLeibler([]float64{rate, 1 - rate}, []float64{mean, 1 - mean})
			if size >= shortest*(1+burstiness) && deviance > errors*errors*(1+burstiness) {
				above, below = max(above, rate-mean), max(below, mean-rate)
			}
			if i%2 == 1 {
				counts[i/2] = counts[i-1] + n
			}
		}
	}
	return coarse(above), coarse(below)
}

// sharePhases lets surprise move as far as any transition does. It is counted on
// too few units to show a short phase itself.
func (r *reference) sharePhases() {
	most := 0.0
	for _, t := range r.Transitions {
		for _, s := range t.Signs {
			most = max(most, s.Above, s.Below)
		}
	}
	for _, signs := range [][]sign{r.Mean, r.Peak} {
		for i := range signs {
			if s := &signs[i]; s.Hits > 0 && s.Hits < r.Held {
				s.Above, s.Below = max(s.Above, most), max(s.Below, most)
			}
		}
	}
}

// uneven reports whether the rates of more signs clump than chance would give.
// Traffic that varies within a reference varies more beyond it.
func (r *reference) uneven() bool {
	const enough, share = 32, 0.1
	shown, clumped := 0.0, 0.0
	for _, t := range r.Transitions {
		for _, s := range t.Signs {
			if min(s.Hits, r.Units-s.Hits) < enough {
				continue
			}
			if shown++; s.Clumping > 0.5 && s.Swing == 0 {
				clumped++
			}
		}
	}
	return clumped > share*shown
}
