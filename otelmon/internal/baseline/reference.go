package baseline

import (
	"math"
	"slices"

	"github.com/otelmon/otelmon-go/pfsa"
)

// settleSteps is how many steps of a cut from a stream are left out of surprise
// as a sign of drift, while the scorer finds its state.
const settleSteps = 32

// reference is the frozen description of normal traffic that drift is judged
// against. It holds signs: yes-or-no questions about a unit, each with how
// often the answer was yes. A unit counts once in a sign however long it is, so
// nothing is assumed about the steps within it.
type reference struct {
	Units int `json:"units"`
	// Candidates bounds the number of signs of transitions that the units could
	// have put forward. The intervals hold for all of those at once, so it does
	// no harm that the signs were chosen by looking at the data.
	Candidates  float64          `json:"candidates"`
	Transitions list[transition] `json:"transitions"` // a pair precedes its triples
	// Novel asks whether a unit has a pair, or a triple, that is not listed. It
	// is counted on the later half of the units, against the list as it then
	// stood. The list only grows, so that overstates the rate of new units.
	Novel [2]sign `json:"novel"`

	// Held is the number of units behind Mean and Peak, which ask whether a
	// unit's bits a step, or those of its most surprising step, reach a level.
	Held int        `json:"held"`
	Bits float64    `json:"bits"` // their mean bits a step
	Mean list[sign] `json:"mean"`
	Peak list[sign] `json:"peak"`
}

// A transition's signs ask whether a unit took it, on at least a given share of
// its visits to the context.
type transition struct {
	Path  path       `json:"path"`
	Count int64      `json:"count"`
	Signs list[sign] `json:"signs,omitempty"`
}

type sign struct {
	Level float32 `json:"level,omitempty"`
	Hits  int     `json:"hits"`
	// Clumping is by how much the variance of the hits exceeds that of
	// independent units, as a share of it.
	Clumping float64 `json:"clumping,omitempty"`
	// Swing is the standard deviation of the hits that a stretch gains or loses
	// only because units are out of order.
	Swing float64 `json:"swing,omitempty"`
	// Shift is what to add to the rate of a sign of surprise to get its rate on
	// the probe's own training data. That is normal too, or else the training
	// data itself could be drift.
	Shift float64 `json:"shift,omitempty"`

	// Above and Below are by how much its rate differs from the mean in the
	// highest and the lowest phase of the reference.
	Above float64 `json:"above,omitempty"`
	Below float64 `json:"below,omitempty"`

	burstiness float64 // only needed in training
}

// An observation is a value that a unit had. Units with none are left out.
type observation struct {
	unit  int32
	value float32
}

// reference makes one with room for so many pairs, whose signs have at least the
// given burstiness.
func (t *trainer) reference(m material, room int, burstiness float64) (r reference) {
	r.describeSurprise(t.corpus.Stream(), m.held, m.seen)
	r.describeTransitions(t, m.pieces, room)
	r.shareSwing()
	r.sharePhases()
	r.shareClumping(burstiness)
	return r
}

func (r *reference) describeTransitions(t *trainer, pieces []scored, room int) {
	c := newCounter(t.corpus.Stream(), len(t.alphabet))
	c.room = room
	var seen [][]observation
	var novel [2][]int32
	var totals []int64
	longest := 0
	done := func() {
		for len(seen) < len(c.entries) {
			seen, totals = append(seen, nil), append(totals, 0)
		}
		for _, entry := range c.taken {
			seen[entry] = append(seen[entry], observation{int32(r.Units), c.share(entry)})
			totals[entry] += int64(c.entries[entry].count)
		}
		for order, is := range c.novel {
			if is {
				novel[order] = append(novel[order], int32(r.Units))
			}
		}
		longest = max(longest, c.steps)
		r.Units++
	}
	for _, piece := range pieces {
		if !t.worked(len(piece.symbols)) {
			return
		}
		c.restart()
		c.read(piece.symbols, nil, done)
	}

	// A unit puts forward two signs for each of its distinct pairs and triples:
	// that it is taken at all, and on at least the share that this unit has.
	distinct := 2 * longest
	if max(c.sizes[0], c.sizes[1]) < room {
		distinct = min(distinct, len(c.entries))
	}
	r.Candidates = 2 * float64(distinct) * float64(r.Units)
	for entry, watched := range worthWatching(c, seen) {
		tr := transition{Path: c.entries[entry].path, Count: totals[entry]}
		if watched && t.worked(8*len(seen[entry])) {
			tr.Signs = signsOf(seen[entry], shareLevels(seen[entry]), r.Units)
		}
		r.Transitions = append(r.Transitions, tr)
	}
	for order, units := range novel {
		first, _ := slices.BinarySearch(units, int32(r.Units/2))
		r.Novel[order].Hits = len(units) - first
	}
}

// worthWatching leaves out the transitions that repeat others: a triple whose
// middle symbol has one predecessor or one successor, and a symbol's only
// successor if an earlier transition occurs in just the same units. Both can
// only part from their twins through a new transition, which is a sign itself.
func worthWatching(c *counter, seen [][]observation) []bool {
	predecessors := map[pfsa.Symbol]int{}
	for _, e := range c.entries {
		if e.path.order() == 0 {
			predecessors[e.path[2]]++
		}
	}
	watched, patterns := make([]bool, len(seen)), map[uint64]bool{}
	for entry, observations := range seen {
		p := c.entries[entry].path
		middle := c.symbolContext(p[1])
		branches := middle >= 0 && len(c.contexts[middle].out) > 1
		if p.order() == 1 {
			watched[entry] = branches && predecessors[p[1]] > 1
			continue
		}
		pattern := uint64(0)
		for _, o := range observations {
			pattern = pattern*0x9e3779b97f4a7c15 + uint64(o.unit) + 1
		}
		watched[entry] = branches || !patterns[pattern]
		patterns[pattern] = true
	}
	return watched
}

// shareLevels returns the levels at which a transition is watched: any share,
// and a low, middle and high one if units differ in it.
func shareLevels(observations []observation) []float32 {
	const enough = 16
	if len(observations) < enough {
		return []float32{0}
	}
	return append([]float32{0}, quantiles(sortedValues(observations), 0.1, 0.5, 0.9)...)
}

func sortedValues(observations []observation) []float32 {
	values := make([]float32, len(observations))
	for i, o := range observations {
		values[i] = o.value
	}
	slices.Sort(values)
	return values
}

// quantiles returns distinct values near the given quantiles, above the least.
func quantiles(sorted []float32, at ...float64) (levels []float32) {
	above := slices.IndexFunc(sorted, func(v float32) bool { return v > sorted[0] })
	if above < 0 {
		return nil
	}
	for _, q := range at {
		levels = append(levels, sorted[max(above, int(q*float64(len(sorted))))])
	}
	return slices.Compact(levels)
}

func signsOf(observations []observation, levels []float32, units int) []sign {
	signs, hits := make([]sign, len(levels)), make([]int32, 0, len(observations))
	for i, level := range levels {
		hits = hits[:0]
		for _, o := range observations {
			if o.value >= level {
				hits = append(hits, o.unit)
			}
		}
		signs[i] = sign{Level: level, Hits: len(hits), burstiness: burstiness(hits, units)}
		signs[i].Clumping, signs[i].Swing = clumping(hits, units)
		signs[i].Above, signs[i].Below = phases(hits, units, signs[i].burstiness)
	}
	return signs
}

// surpriseUnits cuts the bits of steps into the units whose surprise is watched.
type surpriseUnits struct {
	stream bool
	skip   int
	unit   surprise
}

func (u *surpriseUnits) restart() {
	if u.stream {
		u.skip = settleSteps
	}
}

// read takes the bits of a sequence, or of the next piece of a stream.
func (u *surpriseUnits) read(bits []float64, done func(mean, peak float32)) {
	skipped := min(u.skip, len(bits))
	u.skip -= skipped
	for i := skipped; i < len(bits); i++ {
		u.unit.add(bits[i])
		if u.stream && u.unit.steps == BlockLength || !u.stream && i == len(bits)-1 {
			done(float32(coarse(u.unit.total/float64(u.unit.steps))), float32(coarse(u.unit.peak)))
			u.unit = surprise{}
		}
	}
}

// describeSurprise takes the probe's bits for the steps of held-out pieces, and
// for some that it was learned from.
func (r *reference) describeSurprise(stream bool, held, seen []scored) {
	means, peaks := observeSurprise(stream, held)
	if r.Held = len(means); r.Held == 0 {
		return
	}
	seenMeans, seenPeaks := observeSurprise(stream, seen)
	r.Mean, r.Peak = surpriseSigns(means, seenMeans), surpriseSigns(peaks, seenPeaks)
	var all surprise
	for _, piece := range held {
		s := summarize(piece.bits)
		all.total, all.steps = all.total+s.total, all.steps+s.steps
	}
	r.Bits = all.total / float64(all.steps)
}

func observeSurprise(stream bool, pieces []scored) (means, peaks []observation) {
	units := surpriseUnits{stream: stream}
	for _, piece := range pieces {
		units.restart()
		units.read(piece.bits, func(mean, peak float32) {
			means = append(means, observation{int32(len(means)), mean})
			peaks = append(peaks, observation{int32(len(peaks)), peak})
		})
	}
	return means, peaks
}

func surpriseSigns(held, seen []observation) []sign {
	levels := surpriseLevels(held)
	signs := signsOf(held, levels, len(held))
	if len(seen) > 0 {
		for i, s := range signsOf(seen, levels, len(seen)) {
			signs[i].Shift = float64(s.Hits)/float64(len(seen)) - float64(signs[i].Hits)/float64(len(held))
		}
	}
	return signs
}

// surpriseLevels runs from the least value to just above the greatest.
func surpriseLevels(observations []observation) []float32 {
	values := sortedValues(observations)
	levels := append([]float32{values[0]}, quantiles(values, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)...)
	return append(levels, math.Nextafter32(values[len(values)-1], math.MaxFloat32))
}
