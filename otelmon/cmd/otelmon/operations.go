package main

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
)

// trainOperations has the traces of src learned as they are read. The function
// that it returns gives their model, or nil if no operation could be learned.
func trainOperations(ctx context.Context, src *source) func() (*operations.Model, error) {
	if !src.traces {
		return func() (*operations.Model, error) { return nil, nil }
	}
	trainer := operations.NewTrainer(func() { src.con.progress(func() string { return "learning operations" }) })
	src.reader.Traces = func(t *operations.Trace) error { return trainer.Add(ctx, t) }
	return func() (*operations.Model, error) {
		m, err := trainer.Model(ctx)
		if m.Size() == 0 {
			m = nil
		}
		return m, err
	}
}

// operationWatch judges the operations of traces as they are read.
type operationWatch struct {
	*operations.Watcher
	// drifting has the ids, in hex, of the traces after which drift was on.
	drifting map[string]bool
}

// watchOperations judges nothing if the model or the files have no operations.
func watchOperations(ctx context.Context, src *source, model *baseline.Baseline, tolerance float64, record bool) *operationWatch {
	w := &operationWatch{drifting: map[string]bool{}, Watcher: operations.NewWatcher(model.Operations, operations.Config{
		FalseDrift: baseline.DefaultFalseDrift / 2, Tolerance: cmp.Or(tolerance, baseline.DefaultTolerance), Record: record,
	})}
	if src.traces && model.Operations != nil {
		src.reader.Traces = func(t *operations.Trace) error {
			err := w.Add(ctx, t)
			if w.Drift() {
				w.drifting[hex.EncodeToString(t.ID[:])] = true
			}
			return err
		}
	}
	return w
}

func (w *operationWatch) warnOfUnknown(con *console) {
	if c := w.Counts(); c.Judged < c.Traces {
		con.warn(fmt.Sprintf("%d of %d traces begin with an operation that begins none in the model, and were not judged for drift", c.Traces-c.Judged, c.Traces))
	}
}
