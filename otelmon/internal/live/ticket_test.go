package live

import (
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/report"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

func TestArrivalHoldsTheWatermarkUntilItsLastTicketIsBack(t *testing.T) {
	e, err := New(Config{Config: engine.Config{Rules: rules.Request()}})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close(t.Context()) //nolint:errcheck // it has no learner to wait for
	watermark := func() (at symbol.Instant) {
		at = symbol.Never
		e.afterTick(func() {
			for i := range e.shards {
				at = min(at, e.shards[i].swap(&e.spare))
			}
		})
		return at
	}
	var f tree.Forest
	f.Add(tree.Node{ID: tree.ID{Span: 1}})

	arrival := e.Arrive()
	first := arrival.Hold()
	e.Lose(first, &f, report.DropLength)
	second, third := arrival.Hold(), arrival.Hold()
	arrival.Done()
	e.Deliver(third, &f, [16]byte{1})
	if got := watermark(); got != first.Began() {
		t.Errorf("with a ticket out, the watermark is %v, want %v", got, first.Began())
	}
	e.Deliver(second, &f, [16]byte{2})
	if got := watermark(); got != symbol.Never {
		t.Errorf("with all tickets back, the watermark stays at %v", got)
	}
}
