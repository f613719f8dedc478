// Package meshtest makes up a system of services, and the traces that it gives
// when it is healthy and when one service has a fault. It is for tests.
package meshtest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// An endpoint is what a service does for one kind of call.
type endpoint struct {
	service, name string
	self          float64 // the median, in nanoseconds
	sigma         float64 // of its logarithm
	stages        [][]step
}

// A step is a call of another service, or of a database if callee is nil. The
// steps of a stage run side by side.
type step struct {
	callee  *endpoint
	query   string
	chance  float64 // that it is made
	again   float64 // that it is made once more, as in a loop
	retries int     // after a failure
	needed  bool    // its failure is the caller's too
}

// Mesh is a made-up system. Its entries call services in layers, some levels deep.
type Mesh struct {
	entries []*endpoint
	skew    map[string]int64 // of each service's clock
}

// New returns a system of about so many services, which depends on the seed alone.
func New(seed uint64, services int) *Mesh {
	r := rand.New(rand.NewPCG(seed, 1))
	m := &Mesh{skew: map[string]int64{}}
	const entries = 6
	layers := min(6, 2+services/8)
	var below [][]*endpoint // by layer, the deepest first
	for layer := range layers {
		var made []*endpoint
		for s := range max(1, services/layers) {
			service := fmt.Sprintf("service-%c%d", 'a'+layers-1-layer, s)
			m.skew[service] = int64(r.NormFloat64() * 20e6)
			for e := range 1 + r.IntN(2) {
				made = append(made, newEndpoint(r, service, fmt.Sprintf("%s/method%d", service, e), below))
			}
		}
		below = append(below, made)
	}
	for e := range entries {
		m.entries = append(m.entries, newEndpoint(r, "front", fmt.Sprintf("GET /page%d", e), below))
	}
	return m
}

func newEndpoint(r *rand.Rand, service, name string, below [][]*endpoint) *endpoint {
	e := &endpoint{service: service, name: name, self: 0.3e6 * math.Exp(3.5*r.Float64()), sigma: 0.2 + 0.7*r.Float64()}
	for stage := range 2 + r.IntN(2) {
		steps := make([]step, 1+r.IntN(4)/3*(1+r.IntN(2)))
		for i := range steps {
			s := step{query: fmt.Sprintf("SELECT table%d%d", stage, i), chance: 1, needed: r.Float64() < 0.8}
			if len(below) > 0 && (stage == 0 || r.Float64() < 0.35) {
				layer := below[max(0, len(below)-1-r.IntN(4)/2*r.IntN(4))]
				s.callee, s.retries = layer[r.IntN(len(layer))], 2*r.IntN(2)
			}
			switch x := r.Float64(); {
			case x < 0.2:
				s.chance = 0.1 + 0.8*r.Float64()
			case x < 0.3:
				s.again = 0.5
			}
			steps[i] = s
		}
		e.stages = append(e.stages, steps)
	}
	return e
}

// Services returns those that requests can reach, in order.
func (m *Mesh) Services() (services []string) {
	seen := map[*endpoint]bool{}
	var visit func(*endpoint)
	visit = func(e *endpoint) {
		if e == nil || seen[e] {
			return
		}
		seen[e], services = true, append(services, e.service)
		for _, s := range slices.Concat(e.stages...) {
			visit(s.callee)
		}
	}
	for _, e := range m.entries {
		visit(e)
	}
	slices.Sort(services)
	return slices.Compact(services)
}
