package otelmontest_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

// complaints is a test that notes its failures.
type complaints struct {
	testing.TB
	got []string
}

func (c *complaints) Error(args ...any)                 { c.got = append(c.got, fmt.Sprint(args...)) }
func (c *complaints) Errorf(format string, args ...any) { c.Error(fmt.Sprintf(format, args...)) }

func TestAssertionsPassAndFail(t *testing.T) {
	c := &complaints{TB: t}
	mon := otelmontest.New(c, otelmon.WithSymbols(otelmon.Entry(), otelmon.EventName()),
		otelmon.WithMonitor("slow", "P(.* duration=over-1s) < 0.1"), otelmon.WithMonitor("typo", "P(.* chekcout)"))
	for i := range 1000 {
		ctx, request := mon.StartRequest(context.Background(), "job", nil)
		otelmon.Emit(ctx, "checkout")
		mon.Advance(time.Duration(i%2) * time.Minute)
		request.End(false)
	}

	mon.WantVerdict("slow", markov.Violated)
	mon.WantInside("slow", 0.5)
	mon.WantCounts("slow", 500, 1000)
	if len(c.got) > 0 {
		t.Errorf("true assertions failed: %q", c.got)
	}
	for name, assert := range map[string]func(){
		"verdict":       func() { mon.WantVerdict("slow", markov.Holds) },
		"no comparison": func() { mon.WantVerdict("typo", markov.Undecided) },
		"inside":        func() { mon.WantInside("slow", 0.9) },
		"counts":        func() { mon.WantCounts("slow", 500, 1001) },
		"warnings":      mon.WantNoWarnings,
	} {
		c.got = nil
		if assert(); len(c.got) == 0 {
			t.Errorf("a false assertion passed: %s", name)
		}
	}
}
