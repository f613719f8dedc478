package learner

import (
	"context"
	"fmt"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/pfsa"
)

const (
	// firstSequences are enough for a first model.
	firstSequences = 256
	// quickSequences are enough for a first reference, which should not wait for
	// a model of the whole buffer.
	quickSequences = 6000
	// frozenSequences are enough for a last one, as is a full buffer.
	frozenSequences = 20_000
	// A growing reference follows the day: it is learned again every hour, if
	// that brought hourSequences.
	hourSequences = 32
	day           = 24 * time.Hour
)

type trainFunc func(context.Context, *pfsa.Corpus, baseline.Options) (*baseline.Baseline, error)

// course is how far learning has come: from Warming through Growing to Frozen,
// and back to Warming when the user accepts a new normal.
type course struct {
	train  trainFunc
	model  *baseline.Baseline
	stage  baseline.Stage
	sample *sample

	typical     bool      // whether the start of the traffic has been forgotten
	since       time.Time // when, or else the time of the first sequence
	learnAt     int64     // the sample's count at which the next model is due
	retryAt     int64     // and before which none is tried
	hourBegan   time.Time // of the sample
	learned     time.Time // when the model was, from learnedFrom sequences of the sample
	learnedFrom int64
	references  int   // since the start or Accept
	accepted    int64 // calls of Accept that have been acted on
	epoch       int   // changes when a model in training is no longer wanted
}

// resume starts from a saved model, or from none.
func (w *worker) resume(model *baseline.Baseline) error {
	w.stage, w.typical = baseline.Warming, w.config.Warmup == 0
	if model == nil {
		return nil
	}
	return w.adopt(model)
}

// share returns the part of the chance of false drift that the k-th reference
// gets. The growing ones have 1/(2k(k+1)) each, and the first 250, which are
// enough for the hours of a week, another 1/1000. The frozen one has the rest.
func share(k int, frozen bool) float64 {
	const hourly, each = 250, 0.001
	if frozen {
		return 1 - (1-1/float64(k))/2 - each*float64(min(k-1, hourly))
	}
	part := 1 / (2 * float64(k) * float64(k+1))
	if k <= hourly {
		part += each
	}
	return part
}

// adopt makes a model the current one.
func (w *worker) adopt(model *baseline.Baseline) error {
	rates := baseline.Rates{
		Anomaly: w.config.AnomalyRate, Tolerance: w.config.Tolerance,
		Drift: w.config.falseDrift() * share(w.references+1, model.Stage == baseline.Frozen),
	}
	judge, err := model.NewJudge(rates)
	if err != nil {
		return err
	}
	if model.Stage != baseline.Warming {
		w.references++
	}
	if model.Stage == baseline.Frozen {
		w.sample = newSample(w.config.BufferSymbols)
	}
	w.model, w.stage, w.judge, w.numbers = model, model.Stage, judge, nil
	w.drifting, w.joined = false, false
	w.noteDrift()
	return nil
}

// advance acts on Accept and on the clock.
func (w *worker) advance() {
	if accepts := w.accepts.Load(); accepts != w.accepted {
		w.accepted, w.published = accepts, time.Time{}
		w.stage, w.references, w.drifting = baseline.Warming, 0, false
		if w.model != nil {
			w.model = w.model.AtStage(baseline.Warming)
		}
		w.beginSample()
		w.traced.accept()
		w.noteDrift()
	}
	if !w.typical && w.sequences > 0 && w.now.Sub(w.since) >= w.config.Warmup/2 {
		w.beginSample()
	}
	if w.typical && w.now.Sub(w.hourBegan) >= time.Hour {
		w.hourBegan = w.now
		w.sample.nextHour()
	}
	if w.judge == nil && w.model != nil {
		w.adoptOrFail(w.model)
	}
}

// beginSample forgets all traffic so far, and takes what follows as typical.
func (w *worker) beginSample() {
	w.sample, w.learnAt, w.retryAt = newSample(w.config.BufferSymbols), 0, 0
	w.typical, w.since, w.hourBegan, w.learnedFrom = true, w.now, w.now, 0
	w.epoch++
}

// due tells whether to learn a model now, and the stage that it would have.
func (w *worker) due() (baseline.Stage, bool) {
	s := w.sample
	if w.stage == baseline.Frozen || w.drifting || s.count < max(1, w.retryAt) || s.count < firstSequences && !s.thinned() {
		return "", false
	}
	age := w.now.Sub(w.since)
	switch {
	case !w.typical:
		return baseline.Warming, w.stage == baseline.Warming && s.count >= w.learnAt && w.improves()
	case age < w.config.Warmup/2:
		return baseline.Warming, w.model == nil
	case w.config.Growth < 0:
		return baseline.Frozen, w.stage == baseline.Warming || w.improves()
	case age >= w.config.Growth && (s.count >= frozenSequences || s.thinned()):
		return baseline.Frozen, true
	}
	return baseline.Growing, w.stage == baseline.Warming || (s.count >= w.learnAt || w.hourPassed()) && w.improves()
}

func (w *worker) hourPassed() bool {
	return w.now.Sub(w.learned) >= time.Hour && w.sample.count >= w.learnedFrom+hourSequences
}

// covers returns how long the sample took to come, or next to nothing if Growth is
// too short to be meant for a daily cycle.
func (w *worker) covers() time.Duration {
	if w.config.Growth < day {
		return 1
	}
	return max(1, w.now.Sub(w.since))
}

// improves reports whether the sample is worth more than the current model's.
func (w *worker) improves() bool {
	if w.stage != baseline.Warming && w.model.Covers >= day && w.now.Sub(w.since) < day {
		return false // a saved model that has seen the whole day
	}
	return w.model == nil || w.sample.thinned() || int64(w.sample.symbols) > w.model.Symbols
}

// pending returns how many of the latest units the reference has not yet passed.
func (w *worker) pending() int64 {
	if w.stage == baseline.Warming || w.judge == nil {
		return 0
	}
	return w.judge.Pending()
}

// clearSample takes back the units that the reference has not yet passed, and
// reports whether to learn from the rest. If they are many, evidence has been
// building for long, and a new reference would throw it away. Learning then
// waits until it has raised an alarm or died away.
func (w *worker) clearSample() bool {
	const many, lookAgain = 8, 64 // as parts of the sample
	pending, count := w.pending(), w.sample.count
	if fresh := count - w.learnedFrom; pending > count/many || count < w.learnAt && pending > fresh/2 {
		w.retryAt = count + min(count/lookAgain, fresh/many) + 1
		return false
	}
	w.sample.forget(pending)
	return true
}

func (w *worker) learnIfDue(ctx context.Context) {
	stage, due := w.due()
	if !due || ctx.Err() != nil || !w.clearSample() {
		return
	}
	count, epoch, every := w.sample.count, w.epoch, 1
	firstReference := w.stage == baseline.Warming && stage != baseline.Warming
	if w.stage == baseline.Warming && stage != baseline.Frozen {
		every = max(1, w.sample.units/quickSequences)
	}
	// The next try waits for more traffic, in case this one fails or panics.
	w.retryAt = count + count/2
	model := w.learn(ctx, stage, every)
	switch {
	case model == nil:
	case w.epoch != epoch: // its traffic has been forgotten, but it is better than none
		w.adoptOrFail(model.AtStage(baseline.Warming))
	default:
		w.learnAt, w.retryAt, w.learned, w.learnedFrom = 2*count, 0, w.now, count
		if firstReference {
			w.sample.forget(w.sample.count - count) // these were never judged for drift
		} else { // the new judge will not know of the evidence in these
			w.sample.forget(min(w.sample.count-count, w.pending()))
		}
		if firstReference && every > 1 {
			w.learnAt = 0
		}
		w.adoptOrFail(model)
	}
}

// learn trains on every so many runs of the sample. It returns nil if that
// fails, or if the model is no longer wanted.
func (w *worker) learn(ctx context.Context, stage baseline.Stage, every int) *baseline.Baseline {
	epoch, began := w.epoch, time.Now()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	model, err := w.train(ctx, w.sample.corpus(w.config.Alphabet, w.config.Stream, every), baseline.Options{
		Stage: stage, Trained: w.now, Thrifty: true, Telemetry: true, Covers: w.covers(), Ignored: w.config.Ignored,
		Pause: func() {
			if w.pause(ctx, time.Since(began) > tick); w.drifting || w.epoch != epoch && w.model != nil {
				cancel()
			}
		},
	})
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		w.fail(fmt.Errorf("learning a model: %w", err))
	}
	return model
}

func (w *worker) adoptOrFail(model *baseline.Baseline) {
	if err := w.adopt(model); err != nil {
		w.fail(err)
	}
}
