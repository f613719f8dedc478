package otelmon_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

// serveCarts makes 1,000 requests that take 40 ms, of which 100 fail.
func serveCarts(o *otelmontest.Observer) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /cart/{id}", func(w http.ResponseWriter, r *http.Request) {
		if o.Advance(40 * time.Millisecond); r.PathValue("id") == "0" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	for i := range 1000 {
		get(o.Middleware(mux), "/cart/"+string(rune('0'+i%10)))
	}
}

func monitorsOf(o *otelmontest.Observer) (names []string) {
	for _, r := range o.Snapshot().Results {
		names = append(names, r.Monitor)
	}
	return slices.Compact(names)
}

func TestDefaultsOutliveOptionsThatDeclareNothing(t *testing.T) {
	for name, opts := range map[string][]otelmon.Option{
		"none":       nil,
		"state file": {otelmon.WithStateFile(filepath.Join(t.TempDir(), "state"), 0)},
		"limits":     {otelmon.WithLimits(otelmon.Limits{Groups: 5}), otelmon.WithoutLearning(), otelmon.WithRulesOnly()},
		"key":        {otelmon.WithKey(otelmon.AttrKey("user"), 0)},
		"stream":     {otelmon.WithStream()},
	} {
		t.Run(name, func(t *testing.T) {
			o := otelmontest.New(t, opts...)
			o.WantNoWarnings()
			serveCarts(o)
			o.WantCounts("errors", 100, 1000, "/cart/{id}")
			o.WantInside("latency", 0.04, "/cart/{id}")
			errors, latency := o.Result("errors", "/cart/{id}"), o.Result("latency", "/cart/{id}")
			if errors.Compares || latency.Compares || latency.Lower < 0.039 {
				t.Errorf("got %v and %v", errors, latency)
			}
			o.WantNoWarnings()
		})
	}
}

func TestWhatIsDeclaredReplacesTheDefaults(t *testing.T) {
	for name, c := range map[string]struct {
		option otelmon.Option
		want   []string
	}{
		"a rule":    {otelmon.WithSymbols(otelmon.Entry()), nil},
		"a monitor": {otelmon.WithMonitor("mine", "P(status=error | route=$g) < 0.01"), list("mine")},
		"a recipe":  {otelmon.ErrorObjective("mine", 0.99), list("mine")},
	} {
		t.Run(name, func(t *testing.T) {
			o := otelmontest.New(t, c.option)
			serveCarts(o)
			if got := monitorsOf(o); !slices.Equal(got, c.want) {
				t.Errorf("the monitors are %q, want %q", got, c.want)
			}
			if c.want != nil {
				o.WantVerdict("mine", markov.Violated, "/cart/{id}")
			}
		})
	}
}

func TestGoalForADefaultMonitorKeepsItsCountsAndTheOther(t *testing.T) {
	o := otelmontest.New(t)
	serveCarts(o)
	if err := o.SetMonitor("errors", "P(status=error | route=$g) < 0.01"); err != nil {
		t.Fatal(err)
	}
	o.WantVerdict("errors", markov.Violated, "/cart/{id}")
	o.WantCounts("errors", 100, 1000, "/cart/{id}")
	o.WantInside("latency", 0.04, "/cart/{id}")
}
