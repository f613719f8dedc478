package main

import (
	"fmt"
	"io"
	"time"

	"github.com/otelmon/otelmon-go/examples/internal/study"
)

const day = 24 * time.Hour

func printNow(out io.Writer, runs int, seed uint64) error {
	fmt.Fprintln(out, "| Allowed | Requests a second | Errors after the break | Oracle | Violated after | Over the oracle | Cleared after the fix | Burn rate pages after |")
	fmt.Fprintln(out, "|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, o := range study.Outages {
		d, err := o.Run(runs, seed)
		if err != nil {
			return err
		}
		burn := "never"
		if d.Paged >= 0.5 {
			burn = short(d.BurnRate)
		}
		fmt.Fprintf(out, "| %v%% | %v | %v%% | %s | %s | %.2f | %s | %s |\n", 100*o.Allowed, o.PerSecond, 100*o.Broken,
			short(d.Oracle), short(d.Violated), float64(d.Violated)/float64(d.Oracle), short(d.Cleared), burn)
	}

	fmt.Fprintln(out, "\n| Groups | Decisions a day | Ratio | Daily swing | Violated after | Stayed so | Cleared after |")
	fmt.Fprintln(out, "|--:|--:|--:|--:|--:|--:|--:|")
	for _, c := range []struct {
		study.Disparity
		length time.Duration
	}{
		{study.Disparity{Groups: 2, PerDay: 40, Ratio: 0.65, Look: day}, 730 * day},
		{study.Disparity{Groups: 2, PerDay: 86_400, Ratio: 0.72, Swing: 0.2, Look: 15 * time.Minute}, 14 * day},
		{study.Disparity{Groups: 10, PerDay: 86_400, Ratio: 0.72, Swing: 0.2, Look: 15 * time.Minute}, 14 * day},
	} {
		worst, err := c.Run(c.length, max(1, runs/10), seed)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "| %d | %v | %v | ±%v%% | %s | %.1f%% | %s |\n", c.Groups, c.PerDay, c.Ratio, 100*c.Swing,
			short(worst.Violated), 100*worst.Stayed, short(worst.Cleared))
	}

	const years = 40
	fmt.Fprintf(out, "\n| Requests a second | Window | Years with a verdict, of %d |\n|--:|--:|--:|\n", years)
	for _, perSecond := range []float64{0.02, 0.2} {
		for _, window := range []time.Duration{0, 7 * day} {
			wrong, err := study.AtThreshold{Allowed: 0.001, PerSecond: perSecond, Window: window}.WrongYears(years, seed)
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "| %v | %s | %d |\n", perSecond, short(window), wrong)
		}
	}
	return nil
}

func short(d time.Duration) string {
	switch {
	case d == 0:
		return "none"
	case d >= 3*day:
		return fmt.Sprintf("%.0f days", d.Hours()/24)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%.1f h", d.Hours())
	case d >= 2*time.Minute:
		return fmt.Sprintf("%.1f min", d.Minutes())
	}
	return fmt.Sprintf("%.0f s", d.Seconds())
}
