package otelmon

import (
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/otel"

	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const verdictInterval = time.Second

// verdicts remembers what the callback of OnVerdict was last told.
type verdicts struct {
	notify func(was markov.Verdict, now markov.Result)

	mu           sync.Mutex
	last, before map[resultID]markov.Verdict
}

func newVerdicts(notify func(was markov.Verdict, now markov.Result)) *verdicts {
	return &verdicts{notify: notify, last: map[resultID]markov.Verdict{}, before: map[resultID]markov.Verdict{}}
}

type resultID struct{ monitor, group string }

// CheckVerdicts makes the calls of [OnVerdict] that are due, and waits for them.
// It is for tests: the observer does this every second.
func (o *Observer) CheckVerdicts() {
	v := o.verdicts
	if v == nil {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	// Groups come and go, so only the present ones are remembered.
	v.last, v.before = v.before, v.last
	clear(v.last)
	results := o.source.Report().Results
	for i := range results {
		r := &results[i]
		id := resultID{r.Monitor, r.Group}
		if r.Verdict != markov.Undecided {
			v.last[id] = r.Verdict
		}
		if was := v.before[id]; r.Verdict != was {
			o.contain("the function of OnVerdict", func() { v.notify(was, r.Clone()) })
		}
	}
}

// contain runs f, and reports its panic in place of passing it on. The panic's
// value may hold a user's data, so only its type is told.
func (o *Observer) contain(what string, f func()) {
	defer func() {
		if p := recover(); p != nil {
			o.source.Dropped.Add(report.DropPanic, 1)
			otel.Handle(fmt.Errorf("otelmon: %s panicked with a %T", what, p))
		}
	}()
	f()
}
