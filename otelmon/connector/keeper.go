package connector

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"go.uber.org/zap"

	"github.com/otelmon/otelmon-go/otelmon/internal/state"
)

const saveInterval = time.Minute

// keeper carries a connector's counts, model and identity from one start to the next. Only
// its instance id is safe for concurrent use.
type keeper struct {
	cfg    *Config
	logger *zap.Logger
	// store is nil if nothing is kept.
	store    *store
	instance atomic.Pointer[string]

	run runRecord
	// marks are the last two saves, or the start, from which the rate is measured.
	marks [2]mark
	// failure is why the state is not being saved.
	failure error
}

// mark is how many traces had come by a time.
type mark struct {
	at     time.Time
	traces int64
}

// resume returns the state to start from, or nil.
func (k *keeper) resume(found *stored, now time.Time) *state.State {
	k.run, k.marks = found.runRecord, [2]mark{{at: now}, {at: now}}
	k.run.Instance = cmp.Or(k.run.Instance, uuid.NewString())
	k.instance.Store(new(k.run.Instance))
	s := found.state
	if s == nil {
		return nil
	}
	if found.Reference != k.cfg.Learner.Reference {
		s.Model = nil
	}
	// Each trace that was missed may be a hole in an open sequence.
	if away := now.Sub(found.Saved); found.missed(now, k.cfg.Traces.Wait.Std()) {
		for i := range s.Open {
			s.Open[i].Missed(int64(min(math.Ceil(found.Rate*away.Seconds()), mostItems)))
		}
	}
	return s
}

// keep renews the lease, and saves when that is due. It returns why saving fails, until it works again.
func (k *keeper) keep(ctx context.Context, a *assembler) error {
	if k.store == nil {
		return k.failure
	}
	err := k.store.renew(ctx)
	if err == nil && time.Since(k.marks[1].at) >= saveInterval {
		if err = k.save(ctx, a, nil); err == nil {
			k.failure = nil
		}
	}
	switch {
	case errors.Is(err, errTaken):
		k.logger.Error("This connector no longer saves its state, and exports under a new instance id", zap.Error(errors.Join(err, k.release(ctx))))
		k.instance.Store(new(uuid.NewString()))
		k.failure = err
	case err != nil && ctx.Err() == nil && k.failure == nil:
		k.logger.Error("Saving state failed, and will be tried again", zap.Error(err))
		k.failure = err
	}
	return k.failure
}

func (k *keeper) save(ctx context.Context, a *assembler, traces *savedTraces) error {
	now, from := mark{time.Now(), a.opened.Load()}, k.marks[0]
	if elapsed := now.at.Sub(from.at); elapsed >= saveInterval {
		k.run.Rate = float64(now.traces-from.traces) / elapsed.Seconds()
	} else {
		k.run.Rate = max(k.run.Rate, float64(now.traces)/max(elapsed.Seconds(), 1))
	}
	k.marks, k.run.Saved, k.run.Reference = [2]mark{k.marks[1], now}, now.at, k.cfg.Learner.Reference
	return k.store.save(ctx, k.run, a.source.Save(), traces)
}

// close saves for the last time. The assembler and its source have stopped.
func (k *keeper) close(ctx context.Context, a *assembler) error {
	if k.store == nil {
		return nil
	}
	return errors.Join(k.save(ctx, a, a.saveTraces()), k.release(ctx))
}

// release lets go of the store, and writes nothing.
func (k *keeper) release(ctx context.Context) error {
	s := k.store
	if k.store = nil; s == nil {
		return nil
	}
	return s.client.Close(ctx)
}
