package otelmon

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"go.opentelemetry.io/otel"

	"github.com/otelmon/otelmon-go/otelmon/internal/atomicfile"
	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
)

type stateConfig struct {
	reader   io.Reader
	path     string
	interval time.Duration
	// model is the restored one, which is saved again while there is no other.
	model *baseline.Baseline
}

// WithState starts from what [Observer.SaveState] or [MergeStates] wrote. A
// monitor whose expression or window has changed starts fresh. Restored counts
// are in the intervals, but not in the metric otelmon.trials.
func WithState(r io.Reader) Option { return func(c *config) { c.state.reader = r } }

// WithStateFile is [WithState] for a file, if that exists, and saves to it at an
// interval (zero means a minute) and at Shutdown. A save replaces the file whole
// or not at all, and its errors go to [otel.Handle]. Each process needs a file of
// its own.
//
// If the file is damaged or from a newer version, [New] fails and leaves it alone.
func WithStateFile(path string, interval time.Duration) Option {
	return func(c *config) {
		if path == "" || interval < 0 {
			c.fail(errors.New("WithStateFile: the path is empty or the interval is negative"))
		}
		c.state.path, c.state.interval = path, cmp.Or(interval, time.Minute)
	}
}

// SaveState writes the counts, the windows and the model. Trials that are open
// are written as lost. The state has symbols, but no key of a sequence.
func (o *Observer) SaveState(w io.Writer) error {
	return writeState(w, &savedState{State: o.engine.Save(), Model: cmp.Or(o.model(), o.state.model)})
}

// MergeStates writes the exact sum of saved states, such as those of a service's
// replicas, for [WithState]. The states may not overlap: each must hold other
// traffic. Models cannot be summed, and the sum has the first.
func MergeStates(w io.Writer, states ...io.Reader) error {
	var sum savedState
	for i, r := range states {
		s, err := readState(r)
		if err == nil {
			sum.State, err = sum.Merge(s.State)
			sum.Model = cmp.Or(sum.Model, s.Model)
		}
		if err != nil {
			return fmt.Errorf("otelmon: state %d: %w", i+1, err)
		}
	}
	return writeState(w, &sum)
}

// load returns the state to start from, or nil.
func (c *stateConfig) load() (*savedState, error) {
	switch {
	case c.reader != nil && c.path != "":
		return nil, errors.New("WithState and WithStateFile cannot be used together")
	case c.reader != nil:
		return readState(c.reader)
	case c.path == "":
		return nil, nil
	}
	f, err := os.Open(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	s, err := readState(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; move the file away to start fresh", c.path, err)
	}
	return s, nil
}

func (o *Observer) restore(saved *savedState) error {
	if saved != nil {
		if _, err := o.engine.Restore(saved.State); err != nil {
			return fmt.Errorf("saved state: %w", err)
		}
		o.state.model = saved.Model
	}
	if o.state.path == "" {
		return nil
	}
	atomicfile.RemoveLeftovers(o.state.path)
	if saved == nil {
		return o.saveFile() // so that a wrong path shows now, not at the restart
	}
	return nil
}

func (o *Observer) saveFile() error { return atomicfile.Write(o.state.path, o.SaveState) }

func (o *Observer) autosave() {
	o.contain("saving state", func() {
		if err := o.saveFile(); err != nil {
			otel.Handle(fmt.Errorf("otelmon: %w", err))
		}
	})
}
