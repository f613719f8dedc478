package connector

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/collector/component/componentstatus"
	"go.opentelemetry.io/collector/extension/xextension/storage"
)

// watchedHost keeps the status reports of both signals.
type watchedHost struct {
	*disk
	reports []string
}

func (h *watchedHost) Report(e *componentstatus.Event) {
	text := e.Status().String()
	if e.Err() != nil {
		text += ": " + strings.ReplaceAll(e.Err().Error(), "\n", "; ")
	}
	h.do(func() { h.reports = append(h.reports, text) })
}

// want checks that each signal has made one report since the last call, or with "" none.
func (h *watchedHost) want(t *testing.T, pattern string) {
	t.Helper()
	if pattern != "" {
		pattern += "\n" + pattern
	}
	var got string
	h.do(func() { got, h.reports = strings.Join(h.reports, "\n"), nil })
	if !regexp.MustCompile("^" + pattern + "$").MatchString(got) {
		t.Errorf("the reports are %q, want %q", got, pattern)
	}
}

func TestStatusFollowsEachTroubleAndRecovers(t *testing.T) {
	withDisk(t, func(t *testing.T, d *disk) {
		var down atomic.Bool
		host := &watchedHost{disk: d}
		r := must(startIn(t, host, "", failing+"storage: disk\nlimits: {held: 500}", &sink{before: func(context.Context) error {
			if down.Load() {
				return errors.New("the backend is down")
			}
			return nil
		}}))
		r.send(failures(10)...)
		pass(settled)
		r.send(span{trace: 1, id: 2, parent: 1}) // late, which is no fault of the connector
		pass(time.Second)
		host.want(t, "")

		down.Store(true)
		pass(5 * time.Second)
		host.want(t, "StatusRecoverableError: exporting metrics failed: the backend is down")

		overload := func(round int) {
			for trace := range 100 {
				r.send(span{trace: 1000*round + trace, id: 1})
			}
			pass(5 * time.Second)
		}
		overload(1)
		host.want(t, "StatusRecoverableError: exporting.*; shedding.*limits::held.*")
		down.Store(false)
		for round := range 10 {
			overload(2 + round)
		}
		host.want(t, "StatusRecoverableError: shedding.*")
		pass(calm)
		host.want(t, "StatusOK")

		d.do(func() { d.failure = storage.ErrStorageFull })
		pass(2 * saveInterval)
		host.want(t, `StatusRecoverableError: .*in storage "disk".*`)
		d.do(func() { d.failure = nil })
		pass(2 * renewal)
		host.want(t, "StatusOK")

		down.Store(true)
		r.shutdown()
		host.want(t, "")
	})
}

func TestSignalThatStartsLaterLearnsOfTrouble(t *testing.T) {
	var s status
	s.set(exporting, errors.New("down"))
	host := &watchedHost{disk: new(disk)}
	s.join(new(share), host)
	s.join(new(share), host)
	host.want(t, "StatusRecoverableError: down")
}
