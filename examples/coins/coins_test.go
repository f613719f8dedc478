package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/examples/internal/exampletest"
)

func TestIntervalsCloseInOnTheTruth(t *testing.T) {
	p := exampletest.Start(t, nil, exampletest.Build(t, "coins"))
	p.Wait(0)
	width := 2.0
	for line := range strings.Lines(p.Output()) {
		var tosses int
		var estimate, lower, upper float64
		if _, err := fmt.Sscanf(line, "%d tosses truth 0.1 estimate %g [%g, %g]", &tosses, &estimate, &lower, &upper); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		if !(lower <= 0.1 && 0.1 <= upper && upper-lower < width) {
			t.Errorf("the interval misses the truth, or is no narrower: %s", line)
		}
		width = upper - lower
	}
	if width > 0.01 {
		t.Errorf("the last interval has the width %v", width)
	}
}
