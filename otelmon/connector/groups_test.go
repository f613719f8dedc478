package connector

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const byRoute = `
symbols: [{read: request}, {read: result, spans: [query], as: db}]
monitors: [{name: errors, expr: "P(status=error | route=$g) <= 0.01"}]
learner: {disabled: true}
`

func request(trace int, route string, failed bool) span {
	return span{trace: trace, id: 1, name: "GET", failed: failed, attrs: map[string]any{"http.route": route}}
}

// traffic numbers the traces that it sends.
type traffic struct {
	*rig
	traces int
}

func (f *traffic) requests(route string, n, failed int) {
	var spans []span
	for i := range n {
		f.traces++
		spans = append(spans, request(f.traces, route, i < failed))
	}
	f.send(spans...)
}

func (r *rig) result(group string) markov.Result {
	results := r.traces.(*share).source.Report().Results
	return results[slices.IndexFunc(results, func(r markov.Result) bool { return r.Group == group })]
}

func (r *rig) wantVerdict(group string, want float64) {
	r.tb.Helper()
	if got := r.value("verdict", "group="+group); got != want {
		result := r.result(group)
		r.tb.Errorf("%s has the verdict %v, want %v: %s", group, got, want, result.Waiting+result.Withheld)
	}
}

func TestLateRootsWidenOnlyTheirRoute(t *testing.T) {
	const slow = 75
	for name, batches := range map[string][][]int{
		"alone": {{1}}, "with a child": {{3, 1}}, "after a child": {{3}, {1}}, "before a child": {{1}, {3}}, "between children": {{3}, {1}, {4}},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, byRoute, func(r *rig) {
				send := func(ids ...int) {
					for trace := 1; trace <= slow; trace++ {
						var spans []span
						for _, id := range ids {
							if spans = append(spans, span{trace: trace, id: id, parent: 1, name: "query", at: time.Second}); id == 1 {
								spans[len(spans)-1] = request(trace, "/export", true)
							}
						}
						r.send(spans...)
					}
					pass(settled)
				}
				f := traffic{r, slow}
				f.requests("/checkout", 5000, 250)
				f.requests("/export", 100, 0)
				send(2)
				if wide := r.value("upper", "group=/checkout"); wide < 325.0/5075 {
					t.Errorf("the upper end is %v, while the slow traces may be failed checkouts", wide)
				}
				for _, ids := range batches {
					send(ids...)
				}

				// Until its root came, each slow trace could have been of any route, and counters never fall.
				if got := r.trials("errors", "group=/checkout"); got != (trials{Successes: 250, Failures: 4750, Lost: slow}) {
					t.Errorf("/checkout has %+v", got)
				}
				r.wantVerdict("/checkout", -1)
				if used := r.result("/checkout").Terms[0].Used; used.Successes != 250 || used.Failures != 4750 || used.Pending+used.Lost != 0 {
					t.Errorf("the interval of /checkout rests on %+v", used)
				}
				if upper := r.value("upper", "group=/export"); upper < slow/(slow+100.0) {
					t.Errorf("the upper end of /export is %v, below the truth", upper)
				}
			})
		})
	}
}

func TestLateChildWidensTheRouteOfItsTrace(t *testing.T) {
	const yaml = `
symbols: [{read: request}, {read: result, spans: [query], as: db}]
monitors: [{name: errors, expr: "P(.* db=error | route=$g)"}]`
	simulate(t, yaml, func(r *rig) {
		r.send(request(1, "/export", false), request(2, "/checkout", false))
		pass(settled)
		r.send(span{trace: 1, id: 2, parent: 1, name: "query", failed: true})
		pass(settled)
		for group, want := range map[string]trials{"/export": {Failures: 1, Doubted: 1}, "/checkout": {Failures: 1}} {
			if got := r.trials("errors", "group="+group); got != want {
				t.Errorf("%s has %+v, want %+v", group, got, want)
			}
		}
	})
}

func TestDefaultLimitsFitAFleet(t *testing.T) {
	const routes = 900
	simulate(t, byRoute, func(r *rig) {
		f := traffic{rig: r}
		for i := range routes {
			f.requests(fmt.Sprintf("/service%d/route%d", i/30, i%30), 1, 0)
		}
		pass(defaultWait + 2*time.Second)
		if n := len(r.points("trials", "outcome=failure")); n != routes {
			t.Errorf("%d routes have their counts", n)
		}
		r.wantDropped("symbols", 0)
		r.wantDropped("series", 0)
	})
}

func TestNewFailingRouteGetsAPlaceAfterJunk(t *testing.T) {
	simulate(t, byRoute+"metrics_flush_interval: 1m", func(r *rig) {
		f := traffic{rig: r}
		f.requests("/checkout", 1000, 0)
		for i := range 15_000 {
			f.requests(fmt.Sprint("/junk/", i), 1, 0)
		}
		pass(2 * time.Minute)
		if r.value("dropped", "reason=symbols") == 0 || len(r.points("verdict", "group=(overflow)")) != 1 {
			t.Fatal("the junk has not filled the alphabet and the groups")
		}
		f.requests("/new", 200, 200)
		pass(time.Minute)
		r.wantVerdict("/new", -1)
		if got := r.trials("errors", "group=/new"); got != (trials{}) {
			t.Errorf("the counters of /new begin at %+v", got)
		}
		pass(time.Minute)
		if got := r.trials("errors", "group=/new"); got.Successes < 185 || got.Failures > 0 {
			t.Errorf("/new has %+v", got)
		}
		if got := r.trials("errors", "group=/checkout"); got != (trials{Failures: 1000}) {
			t.Errorf("/checkout has %+v", got)
		}
	})
}

func TestRouteThatHangsLosesItsHolds(t *testing.T) {
	simulate(t, byRoute+"metrics_flush_interval: 10s", func(r *rig) {
		f := traffic{rig: r}
		run := func(d time.Duration, routes ...string) {
			for range d / (4 * time.Second) { // so that traces are open at every export
				for _, route := range routes {
					f.requests(route, 40, 0)
				}
				pass(4 * time.Second)
			}
		}
		run(10*time.Minute, "/checkout", "/health")
		run(9*time.Minute, "/health")
		r.wantVerdict("/checkout", 1)
		run(4*time.Minute, "/health")
		r.wantVerdict("/checkout", 0)
		r.wantVerdict("/health", 1)
		if log := r.log.FilterMessageSnippet("Trials have stopped").All(); len(log) != 1 || fmt.Sprint(log[0].ContextMap()["groups"]) != "[/checkout]" {
			t.Errorf("the log has %v", log)
		}
		run(time.Minute, "/checkout", "/health")
		r.wantVerdict("/checkout", 1)
	})
}
