package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/otelmon/otelmon-go/examples/internal/study"
)

func printAmounts(out io.Writer, options study.Options) error {
	fmt.Fprintf(out, "Share of runs ever wrong in 10,000 trials:\n\n| Amounts | %s |\n|---|--:|--:|--:|--:|\n", strings.Join(study.AmountTerms[:], " | "))
	for _, s := range study.AmountScenarios() {
		shares, err := s.EverWrong(10000, options)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "| %s |", s.Name)
		for _, share := range shares {
			fmt.Fprintf(out, " %.1f%% |", 100*share)
		}
		fmt.Fprintln(out)
	}

	fmt.Fprint(out, "\nMedian width, as a multiple of the normal interval for one look:\n\n")
	fmt.Fprintln(out, "| Amounts | mean of 1,000 | of 10,000 | of 100,000 | 0.95 quantile of 10,000 | 0.99 quantile |\n|---|--:|--:|--:|--:|--:|")
	for _, s := range study.AmountScenarios()[:4] {
		var floors [3][3]float64
		for i, n := range []int{1e3, 1e4, 1e5} {
			var err error
			if floors[i], err = s.Floors(n, study.Options{Runs: max(1, min(options.Runs, options.Runs*2500/n)), Seed: options.Seed}); err != nil {
				return err
			}
		}
		fmt.Fprintf(out, "| %s | %.2f | %.2f | %.2f | %.2f | %.2f |\n", s.Name, floors[0][0], floors[1][0], floors[2][0], floors[1][1], floors[1][2])
	}

	options.Runs = max(1, options.Runs/4)
	held, err := study.Runaway(10000, options)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nOf %d simulations of a runaway agent, the goal ever held in: %+v\n", options.Runs, held)

	quantile, share, err := study.Doubling(6*time.Hour, options)
	if err != nil {
		return err
	}
	later := !slices.EqualFunc(quantile, share, func(q, p time.Duration) bool { return q <= p })
	slices.Sort(quantile)
	slices.Sort(share)
	fmt.Fprintf(out, "After latency doubles, Q is violated in a median of %v, and P in %v; Q is later in some run: %v\n", quantile[len(quantile)/2], share[len(share)/2], later)
	return nil
}
