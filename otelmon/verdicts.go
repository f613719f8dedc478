package otelmon

import (
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/otel"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const verdictInterval = time.Second

// verdicts remembers what the callback of OnVerdict was last told.
type verdicts struct {
	notify func(was markov.Verdict, now markov.Result)

	mu   sync.Mutex
	last map[resultID]markov.Verdict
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
	if v.last == nil {
		v.last = map[resultID]markov.Verdict{}
	}
	for _, r := range o.engine.Report().Results {
		id := resultID{r.Monitor, r.Group}
		if was := v.last[id]; r.Compares && r.Verdict != was {
			v.last[id] = r.Verdict
			o.contain("the function of OnVerdict", func() { v.notify(was, r) })
		}
	}
}

// contain runs f, and reports its panic in place of passing it on. The panic's
// value may hold a user's data, so only its type is told.
func (o *Observer) contain(what string, f func()) {
	defer func() {
		if p := recover(); p != nil {
			o.engine.Drop(engine.DropPanic, 1)
			otel.Handle(fmt.Errorf("otelmon: %s panicked with a %T", what, p))
		}
	}()
	f()
}
