package study

import (
	"fmt"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

// The slowest cases take thousands of looks a run, so only the full study has them.
func TestOutagesAreFoundAndClearedInTime(t *testing.T) {
	for _, o := range Outages {
		if o.Cleared > time.Hour && testenv.Sized(0, 0, 1) == 0 {
			continue
		}
		t.Run(fmt.Sprint(o), func(t *testing.T) {
			t.Parallel()
			d, err := o.Run(testenv.Sized(10, 30, 200), 1)
			if err != nil {
				t.Fatal(err)
			}
			if d.Violated > 2*d.Oracle+LookInterval || d.Violated < d.Oracle*9/10 || o.Cleared > 0 && d.Cleared > o.Cleared*3/2 {
				t.Errorf("%+v", d)
			}
		})
	}
}

func TestNoVerdictAtTheThreshold(t *testing.T) {
	const years = 40
	for name, c := range map[string]struct {
		AtThreshold
		sound bool
	}{
		"default":                   {AtThreshold{}, true},
		"window":                    {AtThreshold{Window: 7 * day}, true},
		"window with a smaller bar": {AtThreshold{Window: 7 * day, OneStart: true}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.Allowed, c.PerSecond = 0.001, 0.02
			if wrong, err := c.WrongYears(years, 1); err != nil || c.sound != (wrong == 0) {
				t.Errorf("there were verdicts in %d of %d years: %v", wrong, years, err)
			}
		})
	}
}

func TestStandingDisparityStaysViolated(t *testing.T) {
	for name, c := range map[string]struct {
		Disparity
		length, within time.Duration
	}{
		"40 decisions a day": {Disparity{Groups: 2, PerDay: 40, Ratio: 0.65, Look: day}, 2 * year, year / 2},
		"daily swing":        {Disparity{Groups: 2, PerDay: 86_400, Ratio: 0.72, Swing: 0.2, Look: 15 * time.Minute}, 7 * day, 12 * time.Hour},
		"ten groups":         {Disparity{Groups: 10, PerDay: 86_400, Ratio: 0.72, Swing: 0.2, Look: time.Hour}, 14 * day, 3 * day},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := c.Run(c.length, testenv.Sized(1, 3, 20), 1)
			if err != nil || got.Violated > c.within || got.Stayed < 1 || got.Cleared > c.within/2 {
				t.Errorf("%+v, %v", got, err)
			}
			t.Logf("%+v", got)
		})
	}
}
