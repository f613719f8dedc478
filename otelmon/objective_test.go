package otelmon_test

import (
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

func TestErrorObjectiveWhateverTheOtherRules(t *testing.T) {
	for name, rules := range map[string][]otelmon.Rule{
		"none": nil, "entry": {otelmon.Entry()}, "status first": {otelmon.Status().OnEntry(), otelmon.Route()}, "another status": {otelmon.Attr("status")},
	} {
		mon, err := otelmon.New(otelmon.WithSymbols(rules...), otelmon.ErrorObjective("errors", 0.9), otelmon.WithoutLearning())
		if err != nil {
			t.Fatal(name, err)
		}
		for i := range 1000 {
			for route, every := range map[string]int{"/good": 100, "/bad": 2} {
				_, request := mon.StartRequest(t.Context(), route, nil)
				request.End(i%every == 0)
			}
		}
		if err := mon.Shutdown(t.Context()); err != nil {
			t.Fatal(err)
		}
		got := map[string]markov.Result{}
		for _, r := range mon.Snapshot().Results {
			got[r.Group] = r
		}
		if good, bad := got["/good"], got["/bad"]; good.Estimate != 0.99 || good.Verdict != markov.Holds || bad.Estimate != 0.5 || bad.Verdict != markov.Violated || !bad.Objective {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestAnObjectiveIsOneTermAndAShare(t *testing.T) {
	for _, expr := range []string{"P(status=ok)", "0.9 <= P(status=ok)", "1 - P(status=error) >= 0.9", "Q(0.9, sum(duration)) < 1s"} {
		_, err := otelmon.New(otelmon.WithSymbols(otelmon.Entry()), otelmon.WithMonitor("m", expr, otelmon.Objective()))
		if err == nil || !strings.Contains(err.Error(), "an objective compares") {
			t.Errorf("%s: %v", expr, err)
		}
	}
}

func TestAFirstObjectiveTakesNoSymbolAway(t *testing.T) {
	r := newRig(t, nil, list("P(status=error | route=$g)"), otelmon.ErrorObjective("errors", 0.99), otelmon.LatencyObjective("fast", time.Second, 0.99))
	r.set("slowest", "Q(0.99, sum(duration) | route=$g)")
	r.visit("")
	r.WantCounts("P(status=error | route=$g)", 0, 1, "visit")
	r.WantCounts("errors", 1, 1, "visit")
	r.WantCounts("fast", 1, 1, "visit")
}
