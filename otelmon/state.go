package otelmon

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"go.opentelemetry.io/otel"

	"github.com/otelmon/otelmon-go/otelmon/internal/atomicfile"
	"github.com/otelmon/otelmon-go/otelmon/internal/state"
)

type stateConfig struct {
	reader   io.Reader
	path     string
	interval time.Duration
	lock     *flock.Flock
}

// WithState starts from what [Observer.SaveState] or [MergeStates] wrote. A monitor
// keeps the counts of each term that it had under the same name, key and idle time.
// Counts that no monitor claims are carried along for 30 days. Restored counts are in
// the intervals, but not in the metric otelmon.trials.
func WithState(r io.Reader) Option { return func(c *config) { c.state.reader = r } }

// WithStateFile is [WithState] for a file, if that exists, and saves to it at an
// interval (zero means a minute) and at Shutdown. A save replaces the file whole
// or not at all, and its errors go to [otel.Handle].
//
// If the file is damaged, is from a newer version, or is in use by another observer,
// [New] fails and leaves it alone.
func WithStateFile(path string, interval time.Duration) Option {
	return func(c *config) {
		if path == "" || interval < 0 {
			c.fail(errors.New("WithStateFile: the path is empty or the interval is negative"))
		}
		c.state.path, c.state.interval = path, cmp.Or(interval, time.Minute)
	}
}

// SaveState writes the counts, the open keyed sequences and the model. The state has
// symbols, but of a key only a salted hash. Call it after Shutdown if you can: while the
// observer runs, later requests may be missing from those sequences, and a restart doubts
// some of their trials.
func (o *Observer) SaveState(w io.Writer) error { return o.source.Save().Write(w) }

// MergeStates writes the exact sum of saved states, such as those of a service's
// replicas, for [WithState]. The states may not overlap: each must hold other
// traffic. Their open trials are lost. Models cannot be summed, and the sum has the first.
func MergeStates(w io.Writer, states ...io.Reader) error {
	sum := new(state.State)
	for i, r := range states {
		s, err := state.Read(r)
		if err == nil {
			sum, err = state.Merge(sum, s)
		}
		if err != nil {
			return fmt.Errorf("otelmon: state %d: %w", i+1, err)
		}
	}
	return sum.Write(w)
}

// load returns the state to start from, or nil. It takes the file's lock.
func (c *stateConfig) load() (*state.State, error) {
	switch {
	case c.reader != nil && c.path != "":
		return nil, errors.New("WithState and WithStateFile cannot be used together")
	case c.reader != nil:
		return state.Read(c.reader)
	case c.path == "":
		return nil, nil
	}
	// A save replaces the file itself, so the lock is on another. The system releases it
	// when the process dies.
	c.lock = flock.New(c.path + ".lock")
	if locked, err := c.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking the state file: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("%s is in use by another process or observer; give each a state file of its own", c.path)
	}
	atomicfile.RemoveLeftovers(c.path)
	f, err := os.Open(c.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	s, err := state.Read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; move the file away to start fresh", c.path, err)
	}
	return s, nil
}

func (c *stateConfig) unlock() error {
	if c.lock == nil {
		return nil
	}
	return c.lock.Unlock()
}

func (o *Observer) saveFile() error { return atomicfile.Write(o.state.path, o.source.Save().Write) }

func (o *Observer) autosave() {
	o.contain("saving state", func() {
		if err := o.saveFile(); err != nil {
			otel.Handle(fmt.Errorf("otelmon: %w", err))
		}
	})
}
