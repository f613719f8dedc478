package otelmon_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon"
)

const day = 24 * time.Hour

// releases runs one release after another on one clock and one state file.
type releases struct {
	t    *testing.T
	path string
	now  time.Time
}

func newReleases(t *testing.T) *releases {
	return &releases{t, filepath.Join(t.TempDir(), "state.json"), time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC)}
}

// run starts an observer after a pause, and stops it when body has returned.
func (rs *releases) run(pause time.Duration, body func(*rig), opts ...otelmon.Option) {
	rs.t.Helper()
	now := rs.now.Add(pause)
	r := newRig(rs.t, events, nil, slices.Concat(opts, list(otelmon.WithStateFile(rs.path, time.Hour), otelmon.WithClock(func() time.Time { return now })))...)
	body(r)
	if rs.now = now; r.Shutdown(background) != nil {
		rs.t.Fatal("the shutdown failed")
	}
}

func TestCountsOutliveReleases(t *testing.T) {
	rs := newReleases(t)
	monitor := func(name, threshold string, opts ...otelmon.MonitorOption) otelmon.Option {
		return otelmon.WithMonitor(name, "P(b | a) > "+threshold, opts...)
	}
	has := func(name, want string) func(*rig) { return func(r *rig) { r.want(name, want+" open 0 lost 0") } }
	rs.run(0, func(r *rig) { r.visit("a b"); r.visit("a") }, monitor("m", "0.1"))
	rs.run(day, has("m", "1/2"), monitor("m", "0.9"))
	rs.run(day, has("renamed", "0/0"), monitor("renamed", "0.9"))
	rs.run(day, has("m", "0/0"), monitor("m", "0.9", perVisitor))
	rs.run(27*day, has("m", "1/2"), monitor("m", "0.5", otelmon.AllTime()))
	rs.run(31*day, func(*rig) {})
	rs.run(0, has("m", "0/0"), monitor("m", "0.5"))
}

func TestOpenKeyedTrialsGoOnOverWeeklyRestarts(t *testing.T) {
	rs := newReleases(t)
	monitor := otelmon.WithMonitor("repaid", "P(.* repaid within 30d | first granted)", otelmon.Per(otelmon.AttrKey("loan"), 60*day))
	for week, c := range []struct{ event, loans, want string }{
		{"granted", "abc", "0/0 open 3"}, {"granted", "ad", "0/0 open 4"}, {"repaid", "a", "1/1 open 3"},
		{"granted", "a", "1/1 open 3"}, {"repaid", "b", "2/2 open 2"}, {"repaid", "cd", "3/4 open 0"},
	} {
		rs.run(time.Duration(min(week, 1))*7*day, func(r *rig) {
			for _, loan := range c.loans {
				r.visit(c.event, str("loan", string(loan)))
			}
			r.want("repaid", c.want+" lost 0")
		}, monitor)
	}
}

// What came between the last save and a crash is missing from the sequences that go on.
func TestCrashPutsRestoredTrialsInDoubt(t *testing.T) {
	const expr = "P(.* buy | first search)"
	path := filepath.Join(t.TempDir(), "state.json")
	before := newRig(t, events, list(expr), byVisitor, otelmon.WithStateFile(path, 50*time.Millisecond))
	for n := 0; ; n++ {
		before.visit("search", visitor(n))
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if bytes.Contains(data, []byte(`"requests"`)) {
			got := newRig(t, events, list(expr), byVisitor, otelmon.WithState(bytes.NewReader(data)),
				otelmon.WithClock(func() time.Time { return before.Now().Add(time.Second) })).Result(expr).Terms[0]
			if got.Pending == 0 || got.Doubted == 0 || got.Doubted > got.Pending {
				t.Errorf("after a crash: %+v", got)
			}
			return
		}
		time.Sleep(time.Millisecond)
	}
}

func TestStateFileHasOneOwner(t *testing.T) {
	open := func(path string) (*otelmon.Observer, error) {
		return otelmon.New(otelmon.WithSymbols(events...), otelmon.WithStateFile(path, 0))
	}
	if path := os.Getenv("OTELMON_TEST_OWNER"); path != "" {
		if _, err := open(path); err != nil {
			t.Fatal(err)
		}
		println("ready")
		time.Sleep(time.Hour)
	}
	path := filepath.Join(t.TempDir(), "state.json")
	owner := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	owner.Env = append(os.Environ(), "OTELMON_TEST_OWNER="+path)
	out, err := owner.StderrPipe()
	if err == nil {
		err = owner.Start()
	}
	if err == nil {
		_, err = out.Read(make([]byte, 1))
	}
	if err != nil {
		t.Fatal(err)
	}
	_, err = open(path)
	wantError(t, err, path, "in use")

	if owner.Process.Kill() != nil || owner.Wait() == nil {
		t.Fatal("the owner was not killed")
	}
	next, err := open(path)
	if err != nil {
		t.Fatalf("the lock outlived its process: %v", err)
	}
	if err := next.Shutdown(context.Background()); err != nil {
		t.Error(err)
	}
}
