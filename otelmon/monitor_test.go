package otelmon_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

var perVisitor = otelmon.Per(otelmon.AttrKey("visitor"), 30*time.Minute)

// call makes n requests for a route, of which the first few fail.
func (r *rig) call(route string, n, failed int) {
	for i := range n {
		_, request := r.StartRequest(background, route, nil)
		request.End(i < failed)
	}
}

func TestEachMonitorHasItsOwnSequences(t *testing.T) {
	const funnel = "P(.* buy | first search)"
	r := newRig(t, list(otelmon.Entry(), otelmon.EventName()), nil, byVisitor,
		otelmon.WithMonitor("visitors", funnel),
		otelmon.WithMonitor("hasty", funnel, otelmon.Per(otelmon.AttrKey("visitor"), time.Minute)),
		otelmon.WithMonitor("teams", funnel, otelmon.Per(otelmon.AttrKey("team"), 0)),
		otelmon.WithMonitor("requests", funnel, otelmon.PerRequest()),
		otelmon.LatencyObjective("latency", time.Second, 0.9))
	r.visit("search", visitor(1), str("team", "x"))
	r.visit("search", visitor(2), str("team", "x"))
	r.Advance(5 * time.Minute)
	r.visit("buy", visitor(1), str("team", "x"))
	r.visit("") // without any key
	r.Advance(time.Hour)
	for monitor, want := range map[string]string{"visitors": "1/2", "hasty": "0/2", "teams": "1/1", "requests": "0/2"} {
		r.want(monitor, want+" open 0 lost 0")
	}
	r.WantCounts("latency", 4, 4, "visit")

	_, err := otelmon.New(otelmon.WithSymbols(events...), otelmon.WithMonitor("m", funnel, otelmon.Per(otelmon.AttrKey(""), 0)))
	wantError(t, err, `"m"`, "the key is empty")
}

// A tenth of the requests time out before authentication has told their visitor.
func TestRequestsWithoutTheKeyStillCount(t *testing.T) {
	const errors, funnel, later = "P(status=error | route=visit) < 0.05", "P(.* buy | first search)", "P(.* buy | search)"
	r := newRig(t, list(otelmon.Entry(), otelmon.EventName()), list(errors, funnel, later), byVisitor)
	for n := range 2700 {
		r.visit("search", visitor(n))
	}
	r.call("visit", 300, 300)
	r.Advance(time.Hour)
	r.want(errors, "300/3000 open 0 lost 0")
	r.WantVerdict(errors, markov.Violated)
	if got := r.Result(funnel).Terms[0]; got.Failures != 2700 || got.Doubted != 0 {
		t.Errorf("requests that could settle nothing leave the funnel with %+v", got)
	}

	r.visit("search")
	r.visit("buy")
	if got := r.Result(funnel).Terms[0]; got.Failures != 2700 || got.Lost != 0 || got.Doubted != 1 {
		t.Errorf("with first: %+v", got)
	}
	r.want(later, "0/2700 open 0 lost 1")
}

// A consumer backdates its spans to when each message was sent, and the old messages fail.
func TestTrialsAreFiledByWhenTheyWereSeen(t *testing.T) {
	const prompt = "P(.* done within 1m | route=consume)"
	for _, opts := range [][]otelmon.Option{nil, {byVisitor}} {
		r := newRig(t, list(otelmon.Entry(), otelmon.EventName()), list(prompt),
			append(opts, otelmon.WithMonitor("failures", "P(failed | done) < 0.1", otelmon.Window(10*time.Minute)))...)
		for n := range 3000 {
			sent, result := time.Now(), "fine"
			if n%3 == 0 {
				sent, result = sent.Add(-3*time.Hour), "failed"
			}
			r.span(background, "consume", func(ctx context.Context) {
				trace.SpanFromContext(ctx).AddEvent("done")
				trace.SpanFromContext(ctx).AddEvent(result)
			}, trace.WithTimestamp(sent), trace.WithAttributes(visitor(n)))
		}
		r.want("failures", "1000/3000 open 0 lost 0")
		r.want(prompt, "2000/3000 open 0 lost 0")
	}
}

func TestHangingRequestHoldsUpNoOtherKey(t *testing.T) {
	const inTime, ever = "P(.* done within 5s | first asked)", "P(.* done | first asked)"
	r := newRig(t, events, list(inTime), byVisitor, otelmon.WithMonitor(ever, ever, otelmon.Per(otelmon.AttrKey("visitor"), 5*time.Second)))
	ctx, hanging := r.StartRequest(background, "hangs", nil)
	r.Advance(time.Second)
	for n := range 100 {
		r.visit("asked", visitor(n))
	}
	r.Advance(16 * time.Second)
	for _, monitor := range list(inTime, ever) {
		r.want(monitor, "0/100 open 1 lost 0")
	}

	// It turns out to have been one of theirs.
	otelmon.Emit(ctx, "done", visitor(7))
	hanging.End(false)
	r.Advance(time.Second)
	for _, monitor := range list(inTime, ever) {
		if got := r.Result(monitor).Terms[0]; got.Doubted != 1 {
			t.Errorf("%s has %+v", monitor, got)
		}
	}
}

func TestNewFailingGroupGetsAPlace(t *testing.T) {
	const expr = "P(status=error | route=$g) < 0.05"
	for name, fill := range map[string]func(*rig){
		"junk": func(r *rig) {
			for n := range 5000 {
				r.call(fmt.Sprint("/junk/", n), 1, 0)
			}
		},
		"a version a day": func(r *rig) {
			for n := range 150 {
				r.call(fmt.Sprint("/v", n), 20, 0)
				r.Advance(24 * time.Hour)
				r.Snapshot()
			}
		},
	} {
		for _, opts := range [][]otelmon.MonitorOption{nil, {otelmon.AllTime()}} {
			r := newRig(t, list(otelmon.Entry()), nil, otelmon.WithoutLearning(), otelmon.WithLimits(otelmon.Limits{ValuesPerKey: 120}),
				otelmon.WithMonitor("errors", expr, opts...), otelmon.WithMonitor("named", `P(status=error | route=$g) - P(status=error | route="/rare")`))
			r.call("/rare", 1, 0)
			fill(r)
			r.call("/new", 200, 200)
			r.WantVerdict("errors", markov.Violated, "/new")
			if got := r.Result("errors", "/new").Terms[0]; got.Successes < 180 {
				t.Errorf("%s: the new group has %+v", name, got)
			}
			r.WantCounts("named", 0, 1, "/rare")
		}
	}
}

func TestGroupGivesUpItsPlaceAfterLongSilence(t *testing.T) {
	const expr = "P(status=error | route=$g)"
	r := newRig(t, list(otelmon.Entry()), list(expr), otelmon.WithMonitor("audit", expr, otelmon.AllTime()))
	r.call("/old", 10, 0)
	groups := func() (all []string) {
		for _, result := range r.Snapshot().Results {
			all = append(all, result.Group)
		}
		return all
	}
	for day := range 10 {
		r.call("/daily", 10, 0)
		if day == 6 && len(groups()) != 4 {
			t.Errorf("after six days the groups are %q", groups())
		}
		r.Snapshot()
		r.Advance(24 * time.Hour)
	}
	if got := groups(); !slices.Equal(got, list("/daily", "/old", "/daily")) {
		t.Errorf("the groups are %q", got)
	}
}

func TestPoolCanBeViolatedButNeverHolds(t *testing.T) {
	const expr = "P(status=error | route=$g) < 0.05"
	r := newRig(t, list(otelmon.Entry()), list(expr), otelmon.WithLimits(otelmon.Limits{Groups: 1}))
	r.call("/busy", 5000, 0)
	for n := range 50 {
		r.call(fmt.Sprint("/", n), 100, 0)
	}
	r.WantVerdict(expr, markov.Holds, "/busy")
	if got := r.Result(expr, markov.Overflow); !got.Pool || got.Verdict != markov.Undecided || got.Upper != 1 || !strings.Contains(got.Waiting, "pool") {
		t.Errorf("the healthy pool is %+v", got)
	}
	r.call("/0", 1000, 1000)
	r.WantVerdict(expr, markov.Violated, markov.Overflow)
}

func TestDefaultIsAboutNow(t *testing.T) {
	const expr = "P(status=error | route=pay) < 0.01"
	r := newRig(t, list(otelmon.Entry()), list(expr), otelmon.WithoutLearning(), otelmon.WithMonitor("ever", expr, otelmon.AllTime()))
	serve := func(times int, each time.Duration, n, failed int) {
		for range times {
			r.Advance(each)
			r.call("pay", n, failed)
		}
	}
	serve(30, 24*time.Hour, 1000, 1)
	r.WantVerdict(expr, markov.Holds)
	broke := r.Now()
	serve(12, 10*time.Second, 10, 5)
	r.WantVerdict(expr, markov.Violated)
	r.WantVerdict("ever", markov.Holds)
	if got := r.Result(expr); got.Since.Sub(broke).Abs() > 2*time.Minute || got.Terms[0].Successes != 90 || got.Terms[0].Used.Successes > 61 {
		t.Errorf("it broke at %v, and the result is %+v", broke, got)
	}
	serve(12, 10*time.Second, 10, 0)
	if got := r.Result(expr); got.Verdict != markov.Undecided || !strings.Contains(got.Waiting, "more at the present rate") {
		t.Errorf("two minutes after the fix: %v, %q", got, got.Waiting)
	}
	serve(100, time.Minute, 60, 0)
	r.WantVerdict(expr, markov.Holds)
}
