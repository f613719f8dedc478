package otelmonconfig

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"

	"github.com/otelmon/otelmon-go/otelmon/internal/config"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/live"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// writerPatience is how long a writer may pause before what it has written is taken to be all.
const writerPatience = 5 * time.Second

var errCutOff = errors.New("it has lost a part and ends in the middle of a line, so it looks half written; if it is whole, end it with a line break")

// reloader keeps one observer in step with its file. But for status, only one goroutine uses it.
type reloader struct {
	program
	path   string
	status atomic.Pointer[report.Config]

	// inForce was made from good, at the time loaded.
	inForce *version
	good    reading
	loaded  time.Time

	// latest is the file since it last changed, and inPlace says that it was not replaced then.
	latest  reading
	inPlace bool
	// due is when to judge latest, or zero if that has been done, and refusal is why it is not in force.
	due     time.Time
	refusal string
}

// start reads the file for the first time, and returns what the observer begins with.
func (r *reloader) start(path string) (c live.Config, err error) {
	if path == "" {
		return c, errors.New("the path of the configuration file is empty")
	}
	if r.path, err = filepath.Abs(path); err != nil {
		return c, err
	}
	r.latest = read(r.path)
	file, err := r.latest.decode()
	if errors.Is(err, config.ErrEmpty) { // there is nothing yet that it could take away
		file, err = new(config.Config), nil
	}
	if err == nil {
		r.inForce, err = r.with(file)
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", r.path, config.Locate(err, r.latest.text))
	}
	if len(bytes.TrimSpace(r.latest.text)) == 0 { // as a failed download leaves it
		r.inForce.unused = append(r.inForce.unused, "the file is empty, so it declares nothing; write {} if that is meant")
	}
	r.good, r.loaded = r.latest, r.now()
	c = r.inForce.Config
	c.File = r.status.Load
	r.publish(c.Monitors)
	return c, nil
}

func (r *reloader) now() time.Time {
	if r.Now != nil {
		return r.Now()
	}
	return time.Now()
}

// check takes one look at the file. A change is judged once two looks have seen it.
func (r *reloader) check(source *live.Source) {
	switch now := read(r.path); {
	case !now.equal(&r.latest):
		r.latest, r.inPlace, r.due = now, now.sameFile(&r.latest), now.at
	case !r.due.IsZero() && !now.at.Before(r.due):
		r.due = time.Time{}
		if err := r.reload(source, now.at); err != nil {
			r.refusal = config.Locate(err, r.latest.text).Error()
		} else if r.due.IsZero() {
			r.refusal = ""
		}
	}
	r.publish(source.Declared().Monitors)
}

// reload puts the latest reading in force, says why not, or sets a time to try again.
func (r *reloader) reload(source *live.Source, now time.Time) error {
	if r.latest.err == nil && bytes.Equal(r.latest.text, r.good.text) {
		return nil
	}
	file, err := r.latest.decode()
	if err != nil {
		return err
	}
	next, err := r.with(file)
	if err != nil {
		return err
	}
	lostPart, lostBreak := r.latest.begins(&r.good) || next.lacksSomeOf(r.inForce), r.good.endsLine() && !r.latest.endsLine()
	if r.inPlace && (lostPart || lostBreak) {
		if lostPart && lostBreak {
			return errCutOff
		}
		if due := r.latest.at.Add(writerPatience); now.Before(due) {
			r.due = due
			return nil
		}
	}
	if changed := next.settings.changedFrom(r.inForce.settings); len(changed) > 0 {
		return fmt.Errorf("a change of %s needs a restart", strings.Join(changed, ", "))
	}
	err = source.Change(func(d *engine.Declared) error {
		d.Rules, d.Monitors = next.Rules, next.beside(d.Monitors)
		return nil
	})
	if err == nil {
		r.inForce, r.good, r.loaded = next, r.latest, r.now()
	}
	return err
}

// lacksSomeOf reports whether a rule or a monitor of another version is gone.
func (v *version) lacksSomeOf(old *version) bool {
	return slices.ContainsFunc(old.monitors, func(m engine.Monitor) bool { return !slices.ContainsFunc(v.monitors, named(m.Name)) }) ||
		slices.ContainsFunc(old.Rules, func(r rules.Rule) bool { return !slices.ContainsFunc(v.Rules, sameRule(r)) })
}

// publish updates the status, and tells OTel's error handler what is new in it.
func (r *reloader) publish(running []engine.Monitor) {
	status := &report.Config{Path: r.path, Loaded: r.loaded, Error: r.refusal, Unused: slices.Concat(r.inForce.unused, r.inForce.overridden(running))}
	told := r.status.Swap(status).Warnings()
	for _, warning := range status.Warnings() {
		if !slices.Contains(told, warning) {
			otel.Handle(errors.New("otelmon: " + warning))
		}
	}
}
