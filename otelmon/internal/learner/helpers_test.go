package learner

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func newAlphabet(tb testing.TB) *symbol.Alphabet {
	tb.Helper()
	alphabet, err := symbol.NewAlphabet(symbol.Limits{})
	check(tb, err)
	return alphabet
}

// A service feeds a learner, by a clock of its own.
type service struct {
	*Learner
	tb      testing.TB
	random  *rand.Rand
	clock   atomic.Int64
	stopped atomic.Bool // the next look at the clock panics
	batch   Batch
}

func newService(tb testing.TB, config Config, train trainFunc) *service {
	tb.Helper()
	s := &service{tb: tb, random: rand.New(rand.NewPCG(1, 2))}
	if config.Alphabet == nil {
		config.Alphabet = newAlphabet(tb)
	}
	if config.Now == nil {
		config.Now = func() time.Time {
			if s.stopped.Swap(false) {
				panic("the clock has stopped")
			}
			return time.Unix(1e9, s.clock.Load())
		}
	}
	if train == nil {
		train = baseline.Train
	}
	var err error
	s.Learner, err = start(config, train)
	check(tb, err)
	tb.Cleanup(func() { check(tb, s.Close(context.Background())) })
	return s
}

// A mix gives the words of a sequence.
type mix func(*rand.Rand) string

// shop is a shop in which payments fail with the given probability.
func shop(failure float64) mix {
	return func(r *rand.Rand) string {
		switch {
		case r.Float64() < 0.5:
			return "home item"
		case r.Float64() < failure:
			return "home item pay error"
		}
		return "home item pay ok"
	}
}

var normal, faulty = shop(0.05), shop(0.8)

func always(words string) mix { return func(*rand.Rand) string { return words } }

func (s *service) symbols(words string) (symbols []symbol.ID) {
	for word := range strings.FieldsSeq(words) {
		symbols = append(symbols, s.config.Alphabet.Intern(word))
	}
	return symbols
}

func (s *service) flush() Status {
	s.tb.Helper()
	s.Submit(&s.batch)
	check(s.tb, s.Flush(s.tb.Context()))
	return s.Status()
}

// serve sends n sequences evenly over d.
func (s *service) serve(m mix, n int, d time.Duration) (status Status) {
	s.tb.Helper()
	const batches = 10
	for i := range batches {
		for range n*(i+1)/batches - n*i/batches {
			s.batch.Add(s.symbols(m(s.random)), [16]byte{})
		}
		s.flush()
		s.clock.Add(int64(d / batches))
		status = s.flush()
	}
	return status
}

// eventually waits for a condition, with no Flush to hurry the worker.
func eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("waited in vain for %s", what)
		}
	}
}
