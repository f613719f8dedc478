package markov

import (
	"sync"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Config describes the sequences that a [Monitor] reads. The zero value is ready to use.
type Config struct {
	// Stream says that all symbols are one endless sequence, with no START or END.
	Stream bool
	// Recent judges as a service does: by the trials since the last change, where the
	// default is all trials.
	Recent bool

	// MaxSymbols caps the distinct symbols (default 10,000), MaxValuesPerKey the values of
	// each key (1,000), and MaxSymbolBytes a symbol's length (256). The excess of a key
	// becomes the value [Overflow]. Symbols that expressions name are exempt.
	MaxSymbols, MaxValuesPerKey, MaxSymbolBytes int
	// MaxGroups caps the values that $g tells apart (default 100). The rest are pooled.
	MaxGroups int
}

// Monitor measures expressions over the sequences that you give it, such as the steps of each
// visit or job. A symbol is one step, written "word" or "key=value". It is safe for concurrent
// use. To watch a service's spans, use package otelmon instead.
type Monitor struct {
	stream   bool
	alphabet *symbol.Alphabet
	numbers  map[string]symbol.NumberID // those that an expression sums

	mu      sync.Mutex
	program *count.Program
	now     symbol.Instant
	whole   Sequence // for Observe
	// timed has the open sequences with a trial that within can fail.
	timed map[*Sequence]bool
}

// NewMonitor returns a monitor of one or more expressions. An error points at the place in
// an expression, says what was expected, and offers the corrected text where it can.
func NewMonitor(config Config, spec Spec, more ...Spec) (*Monitor, error) {
	alphabet, err := symbol.NewAlphabet(symbol.Limits{Symbols: config.MaxSymbols, ValuesPerKey: config.MaxValuesPerKey, SymbolBytes: config.MaxSymbolBytes})
	if err != nil {
		return nil, err
	}
	p, err := count.Compile(alphabet, count.Config{Stream: config.Stream, Recent: config.Recent, Groups: config.MaxGroups}, append([]Spec{spec}, more...)...)
	if err != nil {
		return nil, err
	}
	m := &Monitor{stream: config.Stream, alphabet: alphabet, program: p, now: -symbol.Never, timed: map[*Sequence]bool{}}
	m.whole = Sequence{monitor: m, state: p.NewSequence()}
	m.numbers = map[string]symbol.NumberID{}
	for _, monitor := range p.Monitors() {
		for _, name := range monitor.Numbers() {
			m.numbers[name] = alphabet.NumberName(name)
		}
	}
	return m, nil
}

// Observe reads a whole sequence, or the next symbols of a stream.
func (m *Monitor) Observe(symbols ...string) { m.ObserveAt(time.Now(), symbols...) }

// ObserveAt is [Monitor.Observe] for symbols that came at a given time.
func (m *Monitor) ObserveAt(t time.Time, symbols ...string) { m.ObserveMany(1, t, symbols...) }

// ObserveMany is n calls of [Monitor.ObserveAt], for data that come as counts. Unless the
// symbols are a stream, it takes no longer than one.
func (m *Monitor) ObserveMany(n int64, t time.Time, symbols ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stream {
		for range n {
			m.whole.read(symbol.At(t), symbols)
		}
		m.whole.state.Pause()
		m.whole.watch()
	} else if n > 0 {
		m.whole.state.Times = n
		m.whole.read(symbol.At(t), symbols)
		m.whole.end()
	}
}

// Result returns the first of [Monitor.Results], which is the only one for a
// single expression without groups.
func (m *Monitor) Result() Result { return m.Results()[0] }

// Results returns what has been found for each expression, in the order given. One with key=$g
// outside min and max has a result for each value of the key, sorted.
func (m *Monitor) Results() []Result { return m.ResultsAt(time.Now()) }

// ResultsAt is [Monitor.Results] as of a given time, for windows and time limits over
// symbols that came with times of their own.
func (m *Monitor) ResultsAt(now time.Time) (results []Result) {
	var views []*count.View
	m.mu.Lock()
	m.setClock(symbol.At(now))
	for s := range m.timed {
		s.state.Expire(m.now)
		s.watch()
	}
	for _, monitor := range m.program.Monitors() {
		views = append(views, monitor.Look())
	}
	m.mu.Unlock()
	for _, v := range views {
		for _, r := range v.Results() {
			results = append(results, r.Clone())
		}
	}
	return results
}

func (m *Monitor) setClock(now symbol.Instant) {
	m.now = now
	m.alphabet.Advance(now)
	m.program.Advance(now)
}

// Sequence is a visit or a job that is still going on. Until it ends, the intervals cover
// every way in which it could.
type Sequence struct {
	monitor *Monitor
	state   *count.Sequence
	started bool
	at      symbol.Instant
}

// Begin returns a sequence that may overlap with others. Call its End, or it keeps
// the intervals wide.
func (m *Monitor) Begin() *Sequence { return &Sequence{monitor: m, state: m.program.NewSequence()} }

// Observe reads the next symbols.
func (s *Sequence) Observe(symbols ...string) { s.ObserveAt(time.Now(), symbols...) }

// ObserveAt is [Sequence.Observe] for symbols that came at a given time.
func (s *Sequence) ObserveAt(t time.Time, symbols ...string) {
	s.monitor.mu.Lock()
	defer s.monitor.mu.Unlock()
	s.read(symbol.At(t), symbols)
	s.state.Pause()
	s.watch()
}

// Add records an amount, such as a cost, for sum(name) in E and Q. It counts for the terms whose
// condition has come. One that is negative, infinite or NaN makes their sums unknown, which
// widens the intervals.
func (s *Sequence) Add(name string, x float64) {
	s.monitor.mu.Lock()
	defer s.monitor.mu.Unlock()
	if !s.started {
		s.read(symbol.At(time.Now()), nil)
	}
	if id, ok := s.monitor.numbers[name]; ok {
		s.state.Read(nil, symbol.Measures{Numbers: []symbol.Number{{Name: id, Value: symbol.Amount(x)}}, End: s.at})
		s.state.Pause()
	}
	s.watch()
}

// End says that no more symbols will come, so that whatever has not happened has failed to.
func (s *Sequence) End() {
	s.monitor.mu.Lock()
	defer s.monitor.mu.Unlock()
	if s.started {
		s.end()
		s.watch()
	}
}

func (s *Sequence) read(at symbol.Instant, symbols []string) {
	m := s.monitor
	if at > m.now {
		m.setClock(at)
	}
	if s.state.Seen = at; !s.started {
		s.started, s.at = true, at
		s.state.Start(at)
	}
	s.at = max(s.at, at)
	for _, text := range symbols {
		s.state.Step(symbol.Step{Symbol: m.alphabet.Intern(text), At: s.at})
	}
	s.state.Read(nil, symbol.Measures{End: s.at})
}

func (s *Sequence) end() {
	s.state.End(s.at)
	s.started = false
}

func (s *Sequence) watch() {
	if s.state.Due() != symbol.Never {
		s.monitor.timed[s] = true
	} else {
		delete(s.monitor.timed, s)
	}
}
