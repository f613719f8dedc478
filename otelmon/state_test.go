package otelmon_test

import (
	"bytes"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/metric/noop"

	"github.com/otelmon/otelmon-go/otelmon"
)

const grantA = "P(decision=grant | group=A)"

func save(t testing.TB, r *rig) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := r.SaveState(&b); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

// stored has the monitors of testdata/state-v1.json.
var stored = list(otelmon.WithMonitor("all", grantA), otelmon.WithMonitor("hour", grantA, otelmon.Window(time.Hour)))

// learned has 1,200 grants in 4,000 decisions, a request in flight and a model.
func learned(t testing.TB) *rig {
	r := newRig(t, loanRules, nil, append(stored, otelmon.WithLearning(otelmon.Learning{Warmup: -1}))...)
	decide(r.Observer.Observer, "A", 3990, 3)
	for i := range 10 {
		r.visit("", str("group", "A"), str("decision", list("grant", "deny")[min(i/3, 1)]))
	}
	if err := r.Learn(background); err != nil {
		t.Fatal(err)
	}
	r.StartRequest(background, "open", nil)
	return r
}

var update = flag.Bool("write-state", false, "write testdata/*-next.json, for a new version of the format")

// frozen returns a state as a release wrote it. Such files never change.
func frozen(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func freeze(t *testing.T, name string, state []byte) {
	t.Helper()
	if *update {
		if err := os.WriteFile("testdata/"+name+".json", state, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// Open trials, groups and amounts are what version 2 has beyond the counts.
func TestSequencesOfAStateGoOn(t *testing.T) {
	opts := list(otelmon.WithoutLearning(), byVisitor,
		otelmon.WithMonitor("funnel", "P(.* buy | first search)"),
		otelmon.WithMonitor("steps", "E(count(search) until buy cap 10 | first search)"))
	before := newRig(t, events, nil, opts...)
	before.visit("search search buy", visitor(1))
	before.visit("search search search", visitor(2))
	if err := before.Shutdown(background); err != nil {
		t.Fatal(err)
	}
	fresh := save(t, before)
	freeze(t, "sequences-next", fresh)
	for name, state := range map[string]string{"fresh": string(fresh), "version 2": frozen(t, "sequences-v2")} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, events, nil, append(opts, otelmon.WithState(strings.NewReader(state)))...)
			r.want("funnel", "1/1 open 1 lost 0")
			r.visit("search buy", visitor(2))
			r.want("funnel", "2/2 open 0 lost 0")
			if got := r.Result("steps").Estimate; got != 2 {
				t.Errorf("the mean of 1 and 3 more searches is %v", got)
			}
		})
	}
}

func TestStateIsRestoredWhole(t *testing.T) {
	fresh := save(t, learned(t))
	freeze(t, "state-next", fresh)
	edited := "\uFEFF" + strings.ReplaceAll(string(fresh), ":{", ":\r\n  {")
	for name, state := range map[string]string{"fresh": string(fresh), "version 1": frozen(t, "state-v1"), "version 2": frozen(t, "state-v2"), "through an editor": edited} {
		t.Run(name, func(t *testing.T) {
			meters, reader := newMeters()
			r := newRig(t, loanRules, nil, append(stored, meters, otelmon.WithState(strings.NewReader(state)))...)
			r.Record(str("group", "A"), str("decision", "grant"))
			r.want("all", "1201/4001 open 0 lost 1")
			r.want("hour", "1201/4001 open 0 lost 1")
			wantSeries(t, collect(t, reader), map[string]float64{"otelmon.trials all success " + grantA: 1, "otelmon.trials all lost " + grantA: 0})
			if err := r.Learn(background); err != nil || r.Snapshot().Model.States == 0 {
				t.Errorf("there is no model: %v", err)
			}
			r.Advance(2 * time.Hour)
			r.want("hour", "0/0 open 0 lost 0")
		})
	}
}

func TestChangedExpressionStartsFresh(t *testing.T) {
	r := newRig(t, loanRules, nil, otelmon.WithState(bytes.NewReader(save(t, learned(t)))),
		stored[0], otelmon.WithMonitor("hour", "P(decision=deny | group=A)", otelmon.Window(time.Hour)))
	r.want("all", "1200/4000 open 0 lost 1")
	r.want("hour", "0/0 open 0 lost 0")
}

func TestModelSurvivesARunWithoutLearning(t *testing.T) {
	between := newRig(t, loanRules, nil, otelmon.WithoutLearning(), otelmon.WithState(bytes.NewReader(save(t, learned(t)))))
	r := newRig(t, loanRules, nil, otelmon.WithState(bytes.NewReader(save(t, between))))
	if err := r.SaveModel(io.Discard); err != nil {
		t.Error(err)
	}
}

func TestMergeStates(t *testing.T) {
	other := newRig(t, loanRules, nil, stored...)
	decide(other.Observer.Observer, "A", 100, 9)
	var sum bytes.Buffer
	if err := otelmon.MergeStates(&sum, bytes.NewReader(save(t, other)), bytes.NewReader(save(t, learned(t)))); err != nil {
		t.Fatal(err)
	}
	r := newRig(t, loanRules, nil, append(stored, otelmon.WithState(&sum))...)
	r.want("all", "1290/4100 open 0 lost 1")
	r.want("hour", "1290/4100 open 0 lost 1")
	wantError(t, otelmon.MergeStates(io.Discard, strings.NewReader("{}")), "state 1")
}

func TestStateFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.json")
	open := func(interval time.Duration) *rig {
		return newRig(t, loanRules, list(grantA), otelmon.WithStateFile(path, interval))
	}
	first := open(time.Hour)
	decide(first.Observer.Observer, "A", 10, 3)
	if err := first.Shutdown(background); err != nil {
		t.Fatal(err)
	}

	second := open(time.Millisecond)
	decide(second.Observer.Observer, "A", 10, 3)
	for { // until the timer has saved it
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if c := newRig(t, loanRules, list(grantA), otelmon.WithState(bytes.NewReader(data))).counts(grantA); c.Successes == 6 && c.Failures == 14 {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}

	_, err := otelmon.New(otelmon.WithSymbols(loanRules...), otelmon.WithStateFile(filepath.Join(path+".missing", "state"), 0))
	wantError(t, err, ".missing")
}

func TestBadStateFileIsLeftAlone(t *testing.T) {
	good := string(save(t, learned(t)))
	for want, content := range map[string]string{
		"damaged":         good[:len(good)/2],
		"unexpected end":  "",
		"checksum":        strings.Replace(good, "group=A", "group=B", 1),
		"version 3":       strings.Replace(good, `"version":2`, `"version":3`, 1),
		"not saved state": `{"hello": "world"}`,
	} {
		path := filepath.Join(t.TempDir(), "state.json")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := otelmon.New(otelmon.WithSymbols(loanRules...), otelmon.WithStateFile(path, time.Millisecond))
		wantError(t, err, want, path)
		if after, _ := os.ReadFile(path); string(after) != content {
			t.Errorf("%s: the file was changed", want)
		}
	}
}

func TestKeysAreNeverInTheClear(t *testing.T) {
	const secret = "user-4711"
	log := handled(t)
	meters, reader := newMeters()
	r := newRig(t, events, list("P(.* bye | a)"), meters, byVisitor, otelmon.WithLearning(otelmon.Learning{Warmup: -1}))
	for n := range 500 {
		r.visit("a buy", str("visitor", secret+strings.Repeat("!", n)))
		r.Advance(10 * time.Second)
	}
	if err := r.Learn(background); err != nil {
		t.Fatal(err)
	}
	out := string(save(t, r))
	for range 2 {
		for name := range collect(t, reader) {
			out += name
		}
		r.Advance(time.Minute)
	}
	if out += log(); strings.Contains(out, secret) || !strings.Contains(out, "buy") {
		t.Errorf("got %s", out)
	}
}

func FuzzState(f *testing.F) {
	f.Add(save(f, newRig(f, loanRules, nil, stored...)))
	f.Add(save(f, learned(f)))
	f.Fuzz(func(t *testing.T, data []byte) {
		o, err := otelmon.New(append(stored, otelmon.WithSymbols(loanRules...),
			otelmon.WithMeterProvider(noop.NewMeterProvider()), otelmon.WithState(bytes.NewReader(data)))...)
		if err != nil {
			return
		}
		defer func() { _ = o.Shutdown(background) }()
		for _, r := range o.Snapshot().Results {
			if !(r.Lower <= r.Upper) {
				t.Errorf("got %v", r)
			}
		}
	})
}
