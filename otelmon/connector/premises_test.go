package connector

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

const visitFunnel = `
symbols: [{read: name}]
sequences: {key: session, idle: 2m}
learner: {disabled: true}
monitors: [{name: buys, expr: "P(.* checkout | first search) > 0.4"}]
`

// timing is how a visit's two traces are stamped and sent.
type timing struct {
	// The search arrives so late. The checkout follows it after a pause, on a clock that is slow.
	late, pause, slow time.Duration
}

// sendVisits sends 1,000 visits, of which every other checks out, and waits for their end.
func (r *rig) sendVisits(of func(n int) timing) {
	arrivals := map[int][]span{}
	for n := range 1000 {
		v, at, attrs := of(n), time.Duration(n)*100*time.Millisecond, map[string]any{"session": n}
		send := func(arrives time.Duration, s span) {
			s.id, s.attrs = 1, attrs
			arrivals[int(arrives.Seconds())] = append(arrivals[int(arrives.Seconds())], s)
		}
		if send(at+v.late, span{trace: 2*n + 1, service: "search", name: "search", at: at}); n%2 == 0 {
			send(at+v.pause, span{trace: 2*n + 2, service: "checkout", name: "checkout", at: at + v.pause - v.slow})
		}
	}
	for second := range 150 {
		r.send(arrivals[second]...)
		pass(time.Second)
	}
	pass(2*time.Minute + 2*settled)
}

func (r *rig) logged() string { return fmt.Sprint(r.log.All()) }

func TestOrderOfTheTracesOfAKey(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	upTo := func(d time.Duration) time.Duration { return time.Duration(rng.Int64N(int64(d))) }
	for name, test := range map[string]struct {
		visit  func(n int) timing
		exact  bool
		logged string
	}{
		"in batches of 5 s": {func(int) timing {
			return timing{late: upTo(5 * time.Second), pause: time.Millisecond + upTo(20*time.Second)}
		}, true, ""},
		"a third of the searches late": {func(n int) timing {
			return timing{late: time.Duration(max(0, 1-n%3)) * 15 * time.Second, pause: time.Second}
		}, false, "after a later trace of their key"},
		"a slow clock":             {func(int) timing { return timing{pause: time.Second, slow: 3 * time.Second} }, false, "clock skew"},
		"a very slow clock":        {func(int) timing { return timing{pause: 20 * time.Second, slow: time.Minute} }, false, "clock skew"},
		"a clock that turns a few": {func(int) timing { return timing{pause: upTo(9 * time.Second), slow: 3 * time.Second} }, false, ""},
	} {
		*rng = *rand.New(rand.NewPCG(1, 1)) // whatever the order of the cases
		t.Run(name, func(t *testing.T) {
			simulate(t, visitFunnel, func(r *rig) {
				r.sendVisits(test.visit)
				lower, upper, verdict := r.value("lower"), r.value("upper"), r.value("verdict")
				if lower > 0.5 || upper < 0.5 || verdict < 0 || !strings.Contains(r.logged(), test.logged) {
					t.Errorf("[%v, %v] with the verdict %v, from %+v; the log has %s", lower, upper, verdict, r.trials("buys"), r.logged())
				}
				if got := r.trials("buys"); test.exact && (got != trials{Successes: 500, Failures: 500} || r.log.Len() > 0) {
					t.Errorf("%+v; the log has %s", got, r.logged())
				}
			})
		})
	}
}

func TestTheExampleKeepsServicesApart(t *testing.T) {
	var example struct {
		Connectors struct{ Otelmon map[string]any }
	}
	check(yaml.Unmarshal(must(os.ReadFile("config.yaml")), &example))
	delete(example.Connectors.Otelmon, "storage") // these tests have no extension
	simulate(t, string(must(yaml.Marshal(example.Connectors.Otelmon))), func(r *rig) {
		for n := 1; n <= 6000; n++ {
			if r.send(span{trace: n, id: 1, service: "big", name: "/api"}); n%300 == 0 {
				r.send(span{trace: -n, id: 1, service: "small", name: "/api", failed: true})
			}
		}
		pass(settled)
		for group, want := range map[string]float64{`service=big route="/api"`: 1, `service=small route="/api"`: -1} {
			if got := r.value("verdict", "monitor=errors_by_route", "group="+group); got != want {
				t.Errorf("%s has the verdict %v", group, got)
			}
		}
	})
}

func TestAdviceWhenTracesAreForgotten(t *testing.T) {
	simulate(t, "symbols: [{read: name}]\nlimits: {remembered: 1000}\nlearner: {disabled: true}", func(r *rig) {
		for n := range 20_000 {
			if r.send(span{trace: n + 1, id: 1, name: "a"}); n%1000 == 0 {
				pass(15 * time.Second)
			}
		}
		pass(settled)
		if r.wantDropped("late", 0); !strings.Contains(r.logged(), "limits::remembered") || strings.Contains(r.logged(), "traces::wait") {
			t.Errorf("the log has %s", r.logged())
		}
	})
}

func TestRecordsOfUnsampledTraces(t *testing.T) {
	simulate(t, `
symbols: [{read: result, spans: [pay]}, {read: events}]
monitors: [{name: both, expr: "P(.* pay=ok | cart)"}, {name: logs, expr: "P(.* cart)"}]`, func(r *rig) {
		for n := 1; n <= 100; n++ {
			if r.sendRecords(span{trace: n, parent: 1, name: "cart"}); n%10 == 1 {
				r.send(span{trace: n, id: 1, name: "request"}, span{trace: n, id: 2, parent: 1, name: "pay", at: time.Microsecond})
			}
		}
		pass(settled)
		if lower, upper := r.value("lower", "monitor=both"), r.value("upper", "monitor=both"); lower < 0.05 || upper < 1 || r.trials("logs").Successes != 100 {
			t.Errorf("both has [%v, %v], and logs %+v", lower, upper, r.trials("logs"))
		}
	})
}
