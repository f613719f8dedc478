// Package bursts measures how much requests that follow each other are alike, also
// from a few dozen of them.
package bursts

import "math"

// Runs compares how often an answer changes from one request to the next with how
// often it would if requests were independent, as von Neumann's ratio does. If a
// request repeats the last with the probability ρ, the changes are 1−ρ of the expected.
type Runs struct{ Changes, Expected float64 }

// Add pools other into r.
func (r *Runs) Add(other Runs) {
	r.Changes, r.Expected = r.Changes+other.Changes, r.Expected+other.Expected
}

// longestRun bounds the mean length of runs.
const longestRun = 100

// Burstiness returns by how much the runs raise the variance of a long count, as a
// share of it: 2ρ/(1−ρ). It is 0 if chance explains them. Few changes leave their
// length in doubt, so it takes a standard error off the changes.
func (r Runs) Burstiness() float64 {
	const errors, slight = 1.5, 0.1
	if r.Expected-r.Changes <= max(errors*math.Sqrt(r.Expected), slight*r.Expected) {
		return 0
	}
	fewest := r.Changes * r.Changes / (r.Changes + math.Sqrt(r.Changes) + 1)
	return ofLength(r.Expected / fewest)
}

// Possible returns the burstiness that so many requests cannot rule out. Under 100 that
// hardly change may be a few bursts, as long as the changes allow. For any others it is 0.
func (r Runs) Possible(requests float64) float64 {
	const short, few = 100, 8
	if requests >= short || r.Changes >= few {
		return 0
	}
	return ofLength(requests / (r.Changes + 1))
}

// ofLength returns the burstiness of runs with a mean length.
func ofLength(length float64) float64 { return 2 * (min(max(1, length), longestRun) - 1) }

// Memory is the number of requests over which an answer's usual rate is taken. A
// mix that changes more slowly does not pass for runs.
const Memory = 256

// A Trail follows one answer, from 0 to 1, from request to request. The zero value has seen none.
type Trail struct{ requests, last, mean float64 }

// AfterNoes returns the trail of so many requests that all said no.
func AfterNoes(requests float64) Trail { return Trail{requests: min(Memory, requests)} }

// Follow takes the next answer, and returns what it adds to the runs.
func (t *Trail) Follow(answer float64) (r Runs) {
	before := t.mean
	t.requests = min(Memory, t.requests+1)
	t.mean += (answer - before) / t.requests
	if t.requests > 1 {
		r = Runs{(answer - t.last) * (answer - t.last), 2 * (answer - before) * (answer - t.mean)}
	}
	t.last = answer
	return r
}
