// Command study simulates traffic whose true values are known, and prints for
// each method the share of runs in which its 95% interval was ever wrong, and
// its width. Equal flags give equal output.
//
//	go run -C examples ./study -plot ../docs/intervals.png
//	go run -C examples ./study -now -runs 100
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/otelmon/otelmon-go/examples/internal/study"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

var methods = []markov.Method{markov.Anytime, markov.Hoeffding, markov.Bayes, markov.Credible}

func main() {
	options := study.Options{Spacing: 0.1}
	flag.IntVar(&options.Runs, "runs", 400, "runs of anytime in each scenario; the other methods get a quarter as many")
	flag.Uint64Var(&options.Seed, "seed", 1, "seed of the traffic")
	only := flag.String("only", "", "run just the scenarios whose name contains this `text`")
	picture := flag.String("plot", "", "only draw the fair coin, into this PNG `file`")
	now := flag.Bool("now", false, "study the default of a service: outages, disparities, and years at the threshold")
	amounts := flag.Bool("amounts", false, "study means and quantiles")
	flag.Parse()

	var err error
	switch {
	case options.Runs < 1:
		err = fmt.Errorf("-runs is %d, and must be at least 1", options.Runs)
	case *now:
		err = printNow(os.Stdout, options.Runs, options.Seed)
	case *amounts:
		err = printAmounts(os.Stdout, options)
	case *picture != "":
		err = drawFairCoin(*picture, options)
	default:
		if err = printCoverage(os.Stdout, options, *only); err == nil && *only == "" {
			err = printWidths(os.Stdout)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "study:", err)
		os.Exit(1)
	}
}

func printCoverage(out io.Writer, options study.Options, only string) error {
	fmt.Fprint(out, "Share of runs ever wrong, and in brackets the median width at the end:\n\n")
	fmt.Fprintln(out, "| Scenario | Length | Promise | `anytime` | `hoeffding` | `bayes` | `credible` |")
	fmt.Fprintln(out, "|---|--:|---|--:|--:|--:|--:|")
	found := false
	for _, s := range study.Scenarios() {
		if !strings.Contains(s.Name, only) {
			continue
		}
		found = true
		cells := make([]string, len(methods))
		var running sync.WaitGroup
		for i, method := range methods {
			running.Go(func() { cells[i] = cell(s, method, options) })
		}
		running.Wait()
		fmt.Fprintf(out, "| %s | %d | %s | %s |\n", strings.ReplaceAll(s.Name, ".*", "`.*`"), s.Length, s.Promise, strings.Join(cells, " | "))
	}
	if !found {
		return fmt.Errorf("no scenario's name contains %q", only)
	}
	return nil
}

func cell(s study.Scenario, method markov.Method, options study.Options) string {
	if method != markov.Anytime {
		options.Runs = max(1, options.Runs/4)
	}
	o, err := s.Run(method, options)
	if err != nil {
		return "refused"
	}
	return fmt.Sprintf("%.1f%% (%.2g)", 100*o.EverWrong(), o.Width())
}

func printWidths(out io.Writer) error {
	fmt.Fprint(out, "\nWidth of `anytime`, as a multiple of the normal interval for one look:\n\n")
	fmt.Fprintln(out, "| Trials of each term | One term | Difference | Ratio |")
	fmt.Fprintln(out, "|---|--:|--:|--:|")
	for _, n := range [][2]int{{1e3, 1e3}, {1e4, 1e4}, {1e5, 1e5}, {1e6, 1e6}, {1e6, 1e3}, {1e3, 1e6}} {
		ranges, err := study.Widths(n[0], n[1])
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "| %d and %d |", n[0], n[1])
		for _, r := range ranges {
			fmt.Fprintf(out, " %.2f–%.2f |", r.Least, r.Greatest)
		}
		fmt.Fprintln(out)
	}
	return nil
}
