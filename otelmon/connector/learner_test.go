package connector

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/connector/connectortest"
)

// shoppers sends 50 traces a second, of which a share pays.
type shoppers struct {
	*rig
	random *rand.Rand
	traces int
}

func (s *shoppers) run(seconds int, paying float64) {
	for range seconds {
		var batch []span
		for range 50 {
			s.traces++
			shop, cart, pay := order(s.traces)
			if batch = append(batch, shop, cart); s.random.Float64() < paying {
				batch = append(batch, pay)
			}
		}
		s.send(batch...)
		pass(time.Second)
	}
}

func TestLearnerFindsDriftAndItsModelCanBeLoaded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.json")
	simulate(t, paying, func(r *rig) {
		s := shoppers{rig: r, random: rand.New(rand.NewPCG(7, 8))}
		s.run(180, 0.8)
		if states, drift := r.value("model.states"), r.value("model.drift"); states < 2 || drift != 0 {
			t.Fatalf("%v states and drift %v on steady traffic", states, drift)
		}
		file := must(os.Create(path))
		check(r.traces.(*share).source.Learner().Model().Write(file))
		check(file.Close())

		r.send(span{trace: 0xabcdef, id: 1, name: "refund"})
		s.run(15, 0.8)
		if entries := r.log.FilterMessage("Anomalous sequence").All(); len(entries) != 1 || entries[0].ContextMap()["trace_id"] != traceID(0xabcdef).String() {
			t.Errorf("the log of anomalies is %v", entries)
		}

		s.run(40, 0.2)
		entries := r.log.FilterMessage("Traffic has drifted from the reference").All()
		if r.value("model.drift") != 1 || len(entries) != 1 || !strings.Contains(fmt.Sprint(entries[0].ContextMap()), "cart") {
			t.Errorf("drift is %v, and its log %v", r.value("model.drift"), entries)
		}
	})

	simulate(t, paying+fmt.Sprintf("learner: {model: %q}", path), func(r *rig) {
		pass(2 * time.Second)
		if states := r.value("model.states"); states < 2 {
			t.Errorf("the loaded model has %v states", states)
		}
	})
}

func TestSuspectsAreInMetricsAndTheLog(t *testing.T) {
	for setting, want := range map[string]int{"": 1, "rules_only: true": 0} {
		simulate(t, "symbols: [{read: status, entry_only: true}]\n"+setting, func(r *rig) {
			s := shoppers{rig: r, random: rand.New(rand.NewPCG(7, 8))}
			s.run(120, 1)
			s.run(60, 0)
			entries := r.log.FilterMessage("Traffic has drifted from the reference").All()
			if len(entries) != want || len(r.points("model.suspect")) != want ||
				want > 0 && !strings.Contains(fmt.Sprint(entries[0].ContextMap()["suspects"]), "no longer calls `pay`") {
				t.Errorf("with %q the log has %v, and the metric %v", setting, entries, r.points("model.suspect"))
			}
		})
	}
}

func TestLearnerCanBeDisabled(t *testing.T) {
	simulate(t, paying+"learner: {disabled: true}", func(r *rig) {
		pass(time.Second)
		if len(r.points("model.scored")) != 0 {
			t.Error("the learner has metrics")
		}
	})
}

func TestBadModelFailsStart(t *testing.T) {
	factory := NewFactory()
	for _, path := range []string{"no-such-file.json", "config.yaml"} {
		cfg := must(decode(factory, paying+"learner: {model: "+path+"}"))
		c := must(factory.CreateTracesToMetrics(t.Context(), connectortest.NewNopSettings(componentType), cfg, new(sink)))
		if err := c.Start(t.Context(), componenttest.NewNopHost()); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s gives %v", path, err)
		}
		check(c.Shutdown(t.Context()))
	}
}

func TestMisspeltSymbolIsLoggedOnce(t *testing.T) {
	simulate(t, "symbols: [{read: name}]\nmonitors: [{name: pays, expr: \"P(.* pai | shop)\"}]", func(r *rig) {
		s := shoppers{rig: r, random: rand.New(rand.NewPCG(7, 8))}
		s.run(150, 0.8)
		entries := r.log.FilterMessage("A monitor may not mean what it should").All()
		if len(entries) != 1 || !strings.Contains(fmt.Sprint(entries[0].ContextMap()["warnings"]), "pai") {
			t.Errorf("the log has %v", entries)
		}
	})
}
