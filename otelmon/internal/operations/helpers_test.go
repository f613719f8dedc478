package operations_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

type source func() *operations.Trace

func replay(traces []operations.Trace) source {
	next := -1
	return func() *operations.Trace { next++; return &traces[next] }
}

// train returns a model of n traces, as it is after being saved and read.
func train(tb testing.TB, next source, n int) *operations.Model {
	tb.Helper()
	trainer := operations.NewTrainer(nil)
	for range n {
		check(tb, trainer.Add(tb.Context(), next()))
	}
	m, err := trainer.Model(tb.Context())
	check(tb, err)
	return reread(tb, m)
}

func reread(tb testing.TB, m *operations.Model) *operations.Model {
	tb.Helper()
	data, err := json.Marshal(m)
	check(tb, err)
	read := new(operations.Model)
	check(tb, json.NewDecoder(bytes.NewReader(data)).Decode(read))
	return read
}

// The command gives half of its 1% to operations.
var (
	scoring    = operations.Config{FalseDrift: 0.005, Tolerance: 1.2}
	explaining = operations.Config{FalseDrift: 0.005, Tolerance: 1.2, Record: true}
)

// feed adds n traces, and returns after how many drift was first on, or 0.
func feed(tb testing.TB, w *operations.Watcher, next source, n int) (first int) {
	tb.Helper()
	for i := range n {
		if check(tb, w.Add(tb.Context(), next())); first == 0 && w.Drift() {
			first = i + 1
		}
	}
	return first
}

func firstSuspect(w *operations.Watcher) operations.Suspect {
	if suspects := w.Suspects(); len(suspects) > 0 {
		return suspects[0]
	}
	return operations.Suspect{}
}

// tooMany reports whether k events in n runs refute the promised 1%, at the level 0.001.
func tooMany(k, n int) bool {
	return k > 0 && distuv.Binomial{N: float64(n), P: 0.01}.Survival(float64(k-1)) < 0.001
}
