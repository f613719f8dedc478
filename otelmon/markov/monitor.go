package markov

import (
	"sync"
	"time"
)

// Monitor is the easy way to use the package: give it symbols as text, and ask
// for results. It is safe for concurrent use, under one lock. For sequences
// that overlap in time, or the last nanosecond, use a [Program].
type Monitor struct {
	mu       sync.Mutex
	program  *Program
	sequence *Sequence
	tally    *Tally
	ledger   *Ledger
}

// NewMonitor returns a monitor of one or more expressions.
func NewMonitor(config Config, spec Spec, more ...Spec) (*Monitor, error) {
	p, err := Compile(config, append([]Spec{spec}, more...)...)
	if err != nil {
		return nil, err
	}
	return &Monitor{program: p, sequence: p.NewSequence(), tally: p.NewTally(), ledger: p.NewLedger()}, nil
}

// Observe reads a whole sequence, or the next symbols of a stream. A symbol is
// its flat text, "word" or "key=value".
func (m *Monitor) Observe(symbols ...string) { m.ObserveAt(time.Now(), symbols...) }

// ObserveAt is [Monitor.Observe] for symbols that came at a given time.
func (m *Monitor) ObserveAt(t time.Time, symbols ...string) {
	at := At(t)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sequence.Start(m.tally, at)
	for _, text := range symbols {
		m.sequence.Step(m.tally, m.program.alphabet.Intern(text), at)
	}
	if !m.program.stream {
		m.sequence.End(m.tally, at)
	}
}

// Result returns the first of [Monitor.Results], which is the only one for a
// single expression without a bare $g.
func (m *Monitor) Result() Result { return m.Results()[0] }

// Results returns the state of each expression now, as [Ledger.Results] does.
func (m *Monitor) Results() []Result { return m.ResultsAt(time.Now()) }

// ResultsAt is [Monitor.Results] for a clock that shows now.
func (m *Monitor) ResultsAt(now time.Time) []Result {
	m.mu.Lock()
	m.sequence.Expire(m.tally, At(now))
	m.ledger.Absorb(m.tally)
	ledger := m.ledger.Clone()
	m.mu.Unlock()
	return ledger.Results(At(now))
}
