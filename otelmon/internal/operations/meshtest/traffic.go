package meshtest

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
)

// Fault is a way in which a service goes wrong.
type Fault string

// The faults.
const (
	Delay       Fault = "delay"          // each call takes 150 ms longer
	Starvation  Fault = "CPU starvation" // it waits for a core now and then, also between its calls
	EarlyReturn Fault = "early return"   // it stops after its first stage, with no error
	Exception   Fault = "exception"      // it stops there with an error, to which callers react
	RetryStorm  Fault = "retry storm"    // it makes its first calls four times
	SlowNetwork Fault = "slow network"   // what it sends takes 100 ms longer
	Outage      Fault = "outage"         // it does not answer
)

// Faults lists them all.
var Faults = []Fault{Delay, Starvation, EarlyReturn, Exception, RetryStorm, SlowNetwork, Outage}

// Traffic gives the traces of a mesh. Its exported fields may change between traces.
type Traffic struct {
	// Now is when the last trace began, and Gap the mean time between two.
	Now time.Time
	Gap time.Duration

	// Fault strikes the given share of the calls of the service Faulty.
	Fault  Fault
	Faulty string
	Share  float64

	// Cycles turns the mix of entries over between day and night, and between
	// weekdays and weekends. One entry comes only at night and one only at
	// weekends. Times swing by a factor of 2.5, and the odds of optional calls by 6.
	Cycles bool
	// OneName gives all entries the same span name.
	OneName bool
	// Bursts adds stalls of the whole system, and runs of requests that are alike.
	Bursts bool
	// Run is the mean length of those runs.
	Run float64
	// HeavyTails multiplies one time in 20 by a Pareto variable with no variance.
	HeavyTails bool
	// Slowdown multiplies all times, unless it is 0.
	Slowdown float64
	// OneClient gives all the spans that call other services the same name.
	OneClient bool
	// NoStatus leaves out whether spans failed.
	NoStatus bool

	mesh          *Mesh
	random, shape *rand.Rand // shape decides which calls are made
	shapeSource   *rand.PCG
	shapeSeed     uint64
	stallUntil    time.Time
	scale, odds   float64
	trace         operations.Trace
}

// Traffic returns healthy traffic of ten traces a second, from a Monday's midnight.
func (m *Mesh) Traffic(seed uint64) *Traffic {
	source := rand.NewPCG(0, 0)
	return &Traffic{
		Now: time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), Gap: 100 * time.Millisecond, Share: 1, Run: 5,
		mesh: m, random: rand.New(rand.NewPCG(seed, 2)), shape: rand.New(source), shapeSource: source,
	}
}

// Next returns a trace, whose memory the next call reuses.
func (t *Traffic) Next() *operations.Trace {
	t.Now = t.Now.Add(time.Duration(t.random.ExpFloat64() * float64(t.Gap)))
	if !t.Bursts || t.random.Float64() < 1/t.Run {
		t.shapeSeed = t.random.Uint64()
	}
	t.shapeSource.Seed(t.shapeSeed, 3)
	t.scale, t.odds = max(1, t.Slowdown), 1
	if t.Bursts && t.random.Float64() < t.Gap.Minutes()/5 {
		t.stallUntil = t.Now.Add(time.Duration(t.random.Float64() * float64(3*time.Second)))
	}
	if t.Now.Before(t.stallUntil) {
		t.scale *= 30
	}
	binary.BigEndian.PutUint64(t.trace.ID[8:], t.random.Uint64())
	t.trace.Spans = t.trace.Spans[:0]
	t.serve(t.entry(), 0, t.Now.UnixNano())
	if t.OneName {
		t.trace.Spans[0].Name = "HTTP GET"
	}
	return &t.trace
}

func (t *Traffic) entry() *endpoint {
	weights := [...]float64{8, 5, 3, 2, 1, 1}
	if t.Cycles {
		hour := float64(t.Now.Unix()%86400) / 3600
		noon := (1 - math.Cos(2*math.Pi*hour/24)) / 2
		weights = [...]float64{0.3 + 9*noon, 0.3 + 5*noon, 9.3 - 9*noon, 5.3 - 5*noon, 0, 0}
		if hour >= 2 && hour < 4 && !t.OneName {
			weights[4] = 20
		}
		if day := t.Now.Weekday(); day == time.Saturday || day == time.Sunday {
			if weights[0] /= 4; !t.OneName {
				weights[5] = 5
			}
		}
		t.scale, t.odds = t.scale*math.Pow(2.5, noon), math.Pow(6, noon-0.5)
	}
	sum := 0.0
	for _, w := range weights {
		sum += w
	}
	x := t.shape.Float64() * sum
	for i, w := range weights {
		if x -= w; x < 0 {
			return t.mesh.entries[i]
		}
	}
	return t.mesh.entries[0]
}

// takes draws a time in a service.
func (t *Traffic) takes(service string, median, sigma float64) int64 {
	d := median * math.Exp(sigma*t.random.NormFloat64()) * t.scale
	if t.HeavyTails && t.random.Float64() < 0.05 {
		d *= min(1e5, math.Pow(t.random.Float64(), -1/0.9))
	}
	if t.strikes(Starvation, service) && t.random.Float64() < 0.5 {
		d += 60e6 * t.random.ExpFloat64()
	}
	return int64(d)
}

func (t *Traffic) strikes(f Fault, service string) bool {
	return t.Fault == f && t.Faulty == service && t.random.Float64() < t.Share
}

func (t *Traffic) open(service, name string, parent uint64, start int64, client bool) uint64 {
	id := uint64(len(t.trace.Spans) + 1)
	t.trace.Spans = append(t.trace.Spans, operations.Span{
		Service: service, Name: name, ID: id, Parent: parent, Start: start + t.mesh.skew[service], Client: client,
	})
	return id
}

func (t *Traffic) close(id uint64, end int64, failed bool) {
	s := &t.trace.Spans[id-1]
	s.End, s.Failed = end+t.mesh.skew[s.Service], failed && !t.NoStatus
}

func (t *Traffic) serve(e *endpoint, parent uint64, now int64) (end int64, failed bool) {
	id := t.open(e.service, e.name, parent, now, false)
	if now += t.takes(e.service, e.self, e.sigma); t.strikes(Delay, e.service) {
		now += 150e6
	}
	for i, stage := range e.stages {
		if i == 1 && t.strikes(EarlyReturn, e.service) {
			break
		}
		if failed = failed || i == 1 && (t.strikes(Exception, e.service) || t.shape.Float64() < 0.001); failed {
			break
		}
		began, storm := now, i == 0 && t.strikes(RetryStorm, e.service)
		for _, s := range stage {
			until, stepFailed := t.step(e, s, id, began+t.random.Int64N(200e3), storm)
			now, failed = max(now, until), failed || stepFailed && s.needed
		}
	}
	t.close(id, now, failed)
	return now, failed
}

func (t *Traffic) step(e *endpoint, s step, parent uint64, now int64, storm bool) (end int64, failed bool) {
	if t.shape.Float64() >= s.chance*t.odds/(1-s.chance+s.chance*t.odds) {
		return now, false
	}
	for made, retries := 1, s.retries; ; made++ {
		now, failed = t.call(e, s, parent, now)
		switch {
		case failed && retries > 0:
			retries, now = retries-1, now+25e6
		case failed || (!storm || made >= 4) && t.shape.Float64() >= s.again:
			return now, failed
		}
	}
}

func (t *Traffic) call(e *endpoint, s step, parent uint64, now int64) (end int64, failed bool) {
	if s.callee == nil {
		id := t.open(e.service, s.query, parent, now, true)
		now += t.takes(e.service, 1e6, 0.6)
		t.close(id, now, false)
		return now, false
	}
	name := s.callee.name
	if t.OneClient {
		name = "HTTP POST"
	}
	id := t.open(e.service, name, parent, now, true)
	if now += t.takes(e.service, 0.5e6, 0.5); t.strikes(SlowNetwork, e.service) {
		now += 100e6
	}
	if t.strikes(Outage, s.callee.service) {
		now, failed = now+1e9, true
	} else {
		now, failed = t.serve(s.callee, id, now)
		if now += t.takes(s.callee.service, 0.5e6, 0.5); t.strikes(SlowNetwork, s.callee.service) {
			now += 100e6
		}
	}
	t.close(id, now, failed)
	return now, failed
}
