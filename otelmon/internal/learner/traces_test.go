package learner

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations/meshtest"
)

// trace sends n traces, each with a sequence.
func (s *service) trace(traffic *meshtest.Traffic, n int) (status Status) {
	for i := range n {
		before := traffic.Now
		s.AddTrace(traffic.Next())
		s.batch.Add(s.symbols("home item"), [16]byte{})
		if s.clock.Add(int64(traffic.Now.Sub(before))); i%50 == 49 {
			status = s.flush()
		}
	}
	return status
}

func TestOperationsAreLearnedSavedAndAccepted(t *testing.T) {
	s, traffic := newService(t, Config{Operations: true}, nil), meshtest.New(1, 6).Traffic(1)
	traffic.Slowdown = 50 // a cold start
	if status := s.trace(traffic, 200); status.Watching {
		t.Fatal("it judges in the warm-up")
	}
	traffic.Slowdown = 0
	if status := s.trace(traffic, 2000); !status.Watching || status.Drift.Alarms > 0 || len(status.Graph) == 0 {
		t.Fatalf("after the warm-up: %+v", status)
	}
	var file bytes.Buffer
	check(t, s.Model().Write(&file))
	saved, err := baseline.Read(&file)
	check(t, err)

	traffic.Fault, traffic.Faulty = meshtest.Delay, "service-a0"
	for _, s := range []*service{s, newService(t, Config{Operations: true, Model: saved}, nil)} {
		status := s.trace(traffic, 400)
		if !status.Drift.On || status.Drift.Alarms != 1 || status.Suspects[0].Service != "service-a0" {
			t.Fatalf("in the fault: %+v, with the suspects %v", status.Drift, status.Suspects)
		}
		if s.Accept(); s.Status().Drift.On || s.Status().Suspects != nil || s.Model().Operations != nil {
			t.Error("the old normal outlasts Accept")
		}
		if status = s.trace(traffic, 1000); !status.Watching || status.Drift.On || status.Drift.Alarms != 1 || status.Errors > 0 {
			t.Errorf("in the new normal: %+v", status)
		}
	}
}

func TestFewerTracesAreWantedThanFindNoRoom(t *testing.T) {
	s, traffic := newService(t, Config{Operations: true, CPUShare: 0.01}, nil), meshtest.New(1, 6).Traffic(1)
	trace := traffic.Next()
	wanted := func() (n int) {
		for range 10_000 {
			if rand.Float64() < s.TraceShare() {
				n++
				s.AddTrace(trace)
			}
		}
		return n
	}
	if share := s.TraceShare(); share != 1 {
		t.Errorf("%v of all are wanted at first", share)
	}
	eventually(t, "a smaller share", func() bool { time.Sleep(10 * time.Millisecond); return wanted() < 5000 })
	if s.flush(); s.TraceShare() != 1 {
		t.Error("not all are wanted after a flush")
	}
	if off := newService(t, Config{}, nil); off.TraceShare() > 0 {
		t.Error("a trace is wanted while operations are off")
	}
}
