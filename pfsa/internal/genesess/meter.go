package genesess

// checkEvery is the work between two checkpoints: about a millisecond.
const checkEvery = 1 << 17

// meter counts work, in units of about one step through a graph. Budgets in
// these units bound the search without making its result depend on a clock.
type meter struct {
	spent, nextCheck int
	checkpoint       func() error
}

// interruption carries a checkpoint's error up to Learn, as a panic.
type interruption struct{ err error }

func (m *meter) spend(work int) {
	if m.spent += work; m.spent >= m.nextCheck {
		m.check()
	}
}

func (m *meter) check() {
	m.nextCheck = m.spent + checkEvery
	if err := m.checkpoint(); err != nil {
		panic(interruption{err})
	}
}

// allow returns a function that reports whether less than the given work has
// been done since this call.
func (m *meter) allow(work int) func() bool {
	limit := m.spent + work
	return func() bool { return m.spent < limit }
}
