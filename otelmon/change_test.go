package otelmon_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

func (r *rig) set(name, expr string, opts ...otelmon.MonitorOption) {
	r.t.Helper()
	if err := r.SetMonitor(name, expr, opts...); err != nil {
		r.t.Fatal(err)
	}
}

var bySession = otelmon.AttrKey("session")

func session(id string) attribute.KeyValue { return str("session", id) }

// changeable has sets of expressions with the same terms, so that one can take another's place.
var changeable = [][]string{
	{"P(.* c | first a) > 0.1", "P(.* c | first a) > 0.9", "P(.* c | first a)"},
	{"P(b | a) < 0.5", "1 - P(b | a) > 0.5"},
	{"P(c | a b)"},
	{"P(.* b) - P(.* c) > 0", "P(.* b) / P(.* c) > 1"},
	{"P(.* c | first tier=$g) > 0.2", "min(P(.* c | first tier=$g)) > 0.3"},
	{"P(.* c within 90s | a) > 0.5", "P(.* c within 90s | a) < 0.5"},
	{"E(count(b) cap 5) < 2", "E(count(b) cap 5) < 1"},
	{"E(sum(size) cap 50 | first a) < 20", "E(sum(size) cap 50 | first a)"},
}

// visitorRequest is one request of a visitor, at a second.
type visitorRequest struct {
	second, visitor int
	words           string
}

func (r *rig) receive(v visitorRequest) {
	r.visit(v.words, session(strconv.Itoa(v.visitor)), str("tier", strconv.Itoa(v.visitor%3)), attribute.Int("size", v.second%7))
}

// TestChangedMonitorsCountAsIfDeclaredFromTheirFirstWholeSequence changes monitors at random. In
// the end each must have the counts of a new observer that is given only the sequences which began
// after the monitor's terms were declared.
func TestChangedMonitorsCountAsIfDeclaredFromTheirFirstWholeSequence(t *testing.T) {
	const idle, seconds = time.Minute, 600
	rules := list(otelmon.Attr("tier"), otelmon.EventName(), otelmon.Number("size"))
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 16))
		var per otelmon.MonitorOption
		if per = otelmon.Per(bySession, idle); seed%3 == 0 {
			per = otelmon.PerRequest()
		}
		r := newRig(t, rules, nil, otelmon.WithoutLearning(), otelmon.WithMonitor("always", "P(.* a)", per))
		type declared struct {
			expr  string
			kind  int
			after int // requests
		}
		monitors, traffic := map[string]declared{}, []visitorRequest(nil)
		for second := range seconds {
			if name := strconv.Itoa(random.IntN(5)); random.IntN(12) == 0 {
				m, has := monitors[name]
				if !has || random.IntN(3) == 0 {
					if kind := random.IntN(len(changeable)); !has || kind != m.kind {
						m = declared{kind: kind, after: len(traffic)}
					}
				}
				m.expr = changeable[m.kind][random.IntN(len(changeable[m.kind]))]
				if monitors[name] = m; random.IntN(6) == 0 {
					r.RemoveMonitor(name)
					delete(monitors, name)
				} else {
					r.set(name, m.expr, per, otelmon.AllTime())
				}
			}
			// A visitor comes for 40 seconds, and so is never idle.
			v := visitorRequest{second, second/4 + random.IntN(10), list("a", "b", "c", "a b", "a b c", "b b")[random.IntN(6)]}
			r.receive(v)
			r.Advance(time.Second)
			traffic = append(traffic, v)
		}
		r.Advance(time.Hour)

		for _, name := range slices.Sorted(maps.Keys(monitors)) {
			m := monitors[name]
			fresh := newRig(t, rules, nil, otelmon.WithoutLearning(), otelmon.WithMonitor(name, m.expr, per, otelmon.AllTime()))
			for _, v := range traffic[m.after:] {
				if seed%3 == 0 || !slices.ContainsFunc(traffic[:m.after], func(u visitorRequest) bool { return u.visitor == v.visitor }) {
					fresh.receive(v)
				}
				fresh.Advance(time.Second)
			}
			fresh.Advance(time.Hour)
			if got, want := termCounts(r, name), termCounts(fresh, name); !maps.Equal(got, want) {
				t.Errorf("seed %d, %s from request %d:\n got %v\nwant %v", seed, m.expr, m.after, got, want)
			}
		}
	}
}

// termCounts returns the counts of each of a monitor's terms that has any.
func termCounts(r *rig, monitor string) map[string]string {
	counts := map[string]string{}
	for _, result := range r.Snapshot().Results {
		for _, t := range result.Terms {
			t.Lost, t.Total.Lost = 0, 0 // what older sequences had
			if result.Monitor == monitor && t.Counts != (markov.Counts{}) {
				counts[t.Term] = fmt.Sprint(t.Counts, t.Total)
			}
		}
	}
	return counts
}

func TestAMonitorKeepsTheTermsThatStay(t *testing.T) {
	r := newRig(t, list(otelmon.EventName()), nil, otelmon.WithMonitor("m", "P(b | a) > 0.1"))
	for range 200 {
		r.visit("a b")
	}
	r.set("m", "P(b | a) < 0.5")
	r.WantVerdict("m", markov.Violated)
	r.set("m", "P(b | a) - P(b | c)")
	r.visit("a b c b")
	if terms := r.Result("m").Terms; terms[0].Successes != 201 || terms[1].Successes != 1 {
		t.Errorf("got %+v", terms)
	}
	r.RemoveMonitor("m")
	r.RemoveMonitor("m")
	if got := r.Snapshot().Results; len(got) != 0 {
		t.Errorf("a removed monitor has %v", got)
	}
	r.set("m", "P(b | a)")
	r.want("m", "0/0 open 0 lost 0")
}

func TestAQuantileKeepsItsAmountsUnderAnotherGoal(t *testing.T) {
	r := newRig(t, list(otelmon.Number("size"), otelmon.EventName()), nil, otelmon.WithMonitor("m", "Q(0.5, sum(size))"))
	for range 300 {
		r.visit("a", attribute.Int("size", 10))
	}
	r.set("m", "Q(0.5, sum(size)) < 20")
	r.WantVerdict("m", markov.Holds)
	r.set("m", "Q(0.5, sum(size)) < 5")
	r.WantVerdict("m", markov.Violated)
	r.want("m", "0/300 open 0 lost 0")
}

func TestANewMonitorLeavesOutARequestInFlight(t *testing.T) {
	r := newRig(t, list(otelmon.EventName()), list("P(.* b)"))
	ctx, request := r.StartRequest(background, "visit", nil)
	otelmon.Emit(ctx, "a")
	r.set("new", "P(.* b)")
	r.set("keyed", "P(.* b)", otelmon.Per(bySession, time.Minute))
	otelmon.Emit(ctx, "b")
	request.End(false, session("1"))
	r.want("P(.* b)", once)
	r.want("new", "0/0 open 0 lost 0")
	r.visit("", session("1")) // which goes on from that request
	r.Advance(2 * time.Minute)
	r.want("keyed", "0/0 open 0 lost 0")
}

func TestAMonitorWithANewKeyWaitsOneIdleTime(t *testing.T) {
	r := newRig(t, list(otelmon.EventName()), list("P(.* buy)"))
	r.visit("search buy", session("early"))
	r.Advance(time.Second)
	r.set("funnel", "P(.* buy | first search) > 0.5", otelmon.Per(bySession, time.Minute))
	if got := r.Result("funnel").Waiting; !strings.Contains(got, "idle time") {
		t.Errorf("it waits for %q", got)
	}
	for range 3 { // its second search would pass for a first one without a purchase
		r.Advance(40 * time.Second)
		r.visit("search", session("early"))
	}
	r.visit("search", session("late"))
	r.Advance(time.Second)
	r.visit("buy", session("late"))
	r.Advance(time.Hour)
	r.want("funnel", once)
}

func TestAMonitorSetBeforeAnyTrafficDoesNotWait(t *testing.T) {
	r := newRig(t, list(otelmon.EventName()), list("P(.* buy)"))
	r.set("funnel", "P(.* buy | first search)", otelmon.Per(bySession, time.Minute))
	r.visit("search buy", session("1"))
	r.Advance(time.Second)
	r.want("funnel", once)
}

func TestANewTermAllowsForKeysThatAreNeverIdle(t *testing.T) {
	r := newRig(t, list(otelmon.EventName()), list("P(.* fail)"), otelmon.WithKey(bySession, 10*time.Minute))
	for minute := range 120 {
		if minute == 5 {
			r.set("new", "P(fail | call) < 0.05")
		}
		for client := range 10 {
			r.visit("call fail", session("steady"+strconv.Itoa(client)))
			for visitor := range 4 {
				r.visit("call ok", session(fmt.Sprint(minute, client, visitor)))
			}
		}
		if r.Advance(time.Minute); minute >= 5 {
			r.WantInside("new", 0.2)
		}
	}
	r.WantVerdict("new", markov.Violated)
}

// Each visitor polls for half an hour, and all is ready a minute later. No trial of its own succeeds.
func TestTrialsThatExpireNeverPutAnOlderSequenceInStep(t *testing.T) {
	r := newRig(t, list(otelmon.EventName()), list("P(.* ready)"), otelmon.WithKey(bySession, 5*time.Minute))
	for minute := range 100 {
		if minute == 35 {
			r.set("m", "P(.* ready within 570s | poll)")
		}
		for age := range min(minute+1, 31) {
			r.visit(list("poll", "ready")[age/30], session(strconv.Itoa(minute-age)))
		}
		r.Advance(time.Minute)
	}
	if c := r.counts("m"); c.Successes > 0 || c.Failures < 100 {
		t.Errorf("got %+v", c)
	}
}

func TestAMonitorThatMissedARunHasNotSeenTheStartOfOpenSequences(t *testing.T) {
	const expr = "P(.* buy | first search)"
	var state bytes.Buffer
	for run, exprs := range [][]string{{"P(.* a)", expr}, {"P(.* a)"}, {"P(.* a)", expr}} {
		now := time.Unix(1e9+60*int64(run), 0)
		opts := list(otelmon.WithKey(bySession, time.Hour), otelmon.WithClock(func() time.Time { return now }))
		if run > 0 {
			opts = append(opts, otelmon.WithState(bytes.NewReader(state.Bytes())))
		}
		r := newRig(t, list(otelmon.EventName()), exprs, opts...)
		r.visit(list("a", "search", "search buy")[run], session(list("other", "1", "1")[run]))
		state.Reset()
		if err := errors.Join(r.Shutdown(background), r.SaveState(&state)); err != nil {
			t.Fatal(err)
		}
		if run == 2 {
			r.want(expr, "0/0 open 0 lost 0")
		}
	}
}

func TestAKeptTermKeepsItsAllowanceForSpreadKeys(t *testing.T) {
	r := newRig(t, list(otelmon.EventName()), nil, otelmon.WithKey(bySession, time.Minute), otelmon.WithMonitor("m", "P(.* buy | first search) >= 0.5"))
	random := rand.New(rand.NewPCG(1, 5))
	for visitor := range 3000 { // each buys, and a fifth of the requests go to another replica
		for _, step := range list("search", "buy") {
			if r.Advance(time.Second); random.IntN(5) > 0 {
				r.visit(step, session(strconv.Itoa(visitor)))
			}
		}
	}
	r.set("m", "min(P(.* buy | first search), P(.* buy | first cart)) >= 0.9")
	r.WantVerdict("m", markov.Undecided)
	r.set("m", "P(.* buy | first search) >= 0.9")
	r.WantVerdict("m", markov.Undecided)
}

func TestAChangedWindowSaysWhereItsTrialsBegin(t *testing.T) {
	r := newRig(t, list(otelmon.EventName()), nil, otelmon.WithMonitor("m", "P(a)"))
	for range 3 * 360 {
		r.visit("a")
		r.Advance(10 * time.Second)
	}
	r.set("m", "P(a)", otelmon.Window(time.Hour))
	for range 80 {
		got := r.Result("m")
		if want := int64(r.Now().Sub(got.Since) / (10 * time.Second)); got.Terms[0].Successes < want-12 || got.Terms[0].Successes > want+1 {
			t.Fatalf("%d trials since %v, at %v", got.Terms[0].Successes, got.Since, r.Now())
		}
		for range 6 {
			r.visit("a")
			r.Advance(10 * time.Second)
		}
	}
}

func TestAClockThatIsSetBackLosesOpenTimes(t *testing.T) {
	const expr = "P(.* buy within 1m | first search)"
	r := newRig(t, list(otelmon.EventName()), list(expr, "P(.* buy | first search)"), otelmon.WithKey(bySession, 10*time.Minute))
	r.visit("search", session("buyer"))
	r.visit("search", session("other"))
	r.Advance(time.Second)
	r.want(expr, "0/0 open 2 lost 0")
	r.Advance(-time.Hour)
	r.Snapshot()
	r.Advance(5 * time.Minute)
	r.visit("buy", session("buyer"))
	r.Advance(11 * time.Minute)
	r.want(expr, "0/0 open 0 lost 2")
	r.want("P(.* buy | first search)", "1/2 open 0 lost 0")
}

func TestAStreamCountsForANewMonitorFromThenOn(t *testing.T) {
	r := newRig(t, list(otelmon.Attr("x")), list("P(x=b | x=a)"), otelmon.WithStream())
	say := func(values ...string) {
		for _, v := range values {
			r.Record(str("x", v))
			r.Advance(time.Second)
		}
	}
	say("a", "b", "a")
	r.set("new", "P(x=b | x=a)")
	r.set("chain", "P(x=b x=a | x=a)", otelmon.AssumeMarkov())
	say("b", "a", "b", "a", "a")
	r.want("P(x=b | x=a)", "3/4 open 1 lost 0")
	r.want("new", "1/2 open 1 lost 0")
	if got := r.Result("chain"); got.Lower > 2.0/3 || got.Upper < 2.0/3 {
		t.Errorf("got %v", got)
	}
}

func TestABadMonitorChangesNothing(t *testing.T) {
	r := newRig(t, list(otelmon.Attr("group"), otelmon.Attr("decision")), nil, otelmon.WithMonitor("m", "P(decision=grant | group=A)"))
	r.Record(str("group", "A"), str("decision", "grant"))
	wantError(t, r.SetMonitor("m", "P(decision=grant | group=A"), `monitor "m"`, "expected")
	wantError(t, r.SetMonitor("m", "P(colour=red)"), "colour")
	wantError(t, r.SetMonitor("", "P(group=A)"), "no name")
	wantError(t, r.SetMonitor("m", "P(group=A)", otelmon.Per(otelmon.AttrKey("group"), 0)), "key of sequences")
	wantError(t, r.SetMonitor("m", "P(group=A)", otelmon.Window(time.Hour), otelmon.AllTime()), "m")
	r.Record(str("group", "A"), str("decision", "deny"))
	r.want("m", "1/2 open 0 lost 0")
	if err := r.Shutdown(background); err != nil {
		t.Fatal(err)
	}
	wantError(t, r.SetMonitor("n", "P(group=A)"), "shut down")
}

func TestSetMonitorTakesUpSavedCounts(t *testing.T) {
	file := otelmon.WithStateFile(filepath.Join(t.TempDir(), "state"), 0)
	for run := range 3 {
		r := newRig(t, list(otelmon.EventName()), nil, file)
		r.set("m", "P(b | a)", otelmon.AllTime())
		r.visit("a b")
		r.want("m", fmt.Sprintf("%d/%[1]d open 0 lost 0", run+1))
		if err := r.Shutdown(background); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRemovedMonitorsGiveBackTheirSymbols(t *testing.T) {
	r := newRig(t, list(otelmon.Attr("tenant"), otelmon.EventName()), nil, otelmon.WithoutLearning(), otelmon.WithLimits(otelmon.Limits{ValuesPerKey: 4}))
	for i := range 40 {
		tenant := strconv.Itoa(i)
		r.set("named", "P(a | tenant="+tenant+")")
		r.set("groups", "P(a | tenant=$g)")
		r.visit("a", str("tenant", tenant))
		r.want("named", once)
		r.WantCounts("groups", 1, 1, tenant)
		r.RemoveMonitor("groups")
		r.Advance(time.Minute)
	}
	// An ordinary value finds a place again once it has come a few times.
	r.RemoveMonitor("named")
	r.Advance(time.Minute)
	r.set("groups", "P(a | tenant=$g)")
	for range 10 {
		r.visit("a", str("tenant", "new"))
	}
	r.Result("groups", "new")
}

func TestMonitorsChangeUnderTraffic(t *testing.T) {
	const workers, each = 4, 1500
	o := newObserver(t, otelmon.WithSymbols(otelmon.EventName(), otelmon.Number("size")), otelmon.WithMonitor("steady", "P(b | a) > 0.5"))
	var traffic, others sync.WaitGroup
	for w := range workers {
		traffic.Go(func() {
			for i := range each {
				ctx, request := o.StartRequest(background, "visit", nil)
				otelmon.Emit(ctx, "a")
				otelmon.Emit(ctx, "b")
				request.End(false, session(strconv.Itoa(w*each+i)), attribute.Int("size", 1))
			}
		})
	}
	done := make(chan struct{})
	until := func(step func(i int)) {
		others.Go(func() {
			for i := 0; ; i++ {
				select {
				case <-done:
					return
				default:
					step(i)
				}
			}
		})
	}
	until(func(i int) {
		for _, err := range list(
			o.SetMonitor("steady", fmt.Sprintf("P(b | a) > 0.%d", 1+i%9)),
			o.SetMonitor("keyed", "P(.* b | first a)", otelmon.Per(bySession, time.Millisecond)),
			o.SetMonitor("sum", "E(sum(size) cap 2)"),
		) {
			if err != nil {
				t.Error(err)
			}
		}
		o.RemoveMonitor(list("keyed", "sum")[i%2])
	})
	until(func(int) {
		for _, r := range o.Snapshot().Results {
			if c := r.Terms[0].Counts; c.Failures+c.Lost > 0 || r.Monitor == "sum" && c.Successes > 0 && !(r.Lower <= 1 && r.Upper >= 1) {
				t.Errorf("%s has %+v: %v", r.Monitor, c, r)
			}
		}
	})
	traffic.Wait()
	close(done)
	others.Wait()
	if r, _ := o.Snapshot().Result("steady"); r.Terms[0].Total.Successes != workers*each || r.Terms[0].Pending != 0 {
		t.Errorf("got %+v, want %d successes", r.Terms[0], workers*each)
	}
}

func ExampleObserver_SetMonitor() {
	mon, _ := otelmon.New(otelmon.WithSymbols(otelmon.Attr("payment")), otelmon.WithMonitor("paid", "P(payment=ok) > 0.5"))
	defer func() { _ = mon.Shutdown(background) }()
	for i := range 1000 {
		mon.Record(attribute.String("payment", list("ok", "ok", "ok", "declined")[i%4]))
	}

	// The term stays, so the new threshold is judged by the same 1,000 payments.
	if err := mon.SetMonitor("paid", "P(payment=ok) > 0.9"); err != nil {
		fmt.Println(err)
	}
	r, _ := mon.Snapshot().Result("paid")
	fmt.Println(r.Verdict, r.Terms[0].Successes)
	// Output: violated 750
}
