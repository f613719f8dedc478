package otelmon_test

import (
	"testing"

	"github.com/otelmon/otelmon-go/otelmon"
)

func TestOutcomeThatComesLaterGetsItsCorrection(t *testing.T) {
	_, err := otelmon.New(otelmon.WithSymbols(otelmon.Entry()), otelmon.WithMonitor("errors", "P(status=error) <= 0.01"))
	wantError(t, err, "can never succeed", "\ntry: P(.* status=error) <= 0.01")
}
