//go:build unix

// Command study prints, as Markdown tables, how well package pfsa learns known
// machines, random machines and public logs. It takes a few minutes.
//
//	go run ./pfsa/internal/study [-seed 1000] [-runs 50] [-timed 9] [-data DIR] [known] [random] [logs] [speed]
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/otelmon/otelmon-go/pfsa"
	"github.com/otelmon/otelmon-go/pfsa/internal/trial"
)

var (
	firstSeed = flag.Int("seed", 1000, "the first seed")
	runs      = flag.Int("runs", 50, "the seeds for each row")
	timed     = flag.Int("timed", 9, "the seeds for each row of speed")
	data      = flag.String("data", cmp.Or(os.Getenv("OTELMON_DATA"), "../shared/data"), "the directory of the public data")
)

func main() {
	flag.Parse()
	tables := map[string]func(){"known": known, "random": random, "logs": logs, "speed": speed}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"known", "random", "logs", "speed"}
	}
	for _, name := range names {
		if tables[name] == nil || min(*runs, *timed) < 1 {
			log.Fatal("name tables among known, random, logs and speed, and at least one run")
		}
		tables[name]()
		fmt.Println()
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func header(columns ...string) {
	fmt.Printf("| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

type outcomes []trial.Outcome

// repeat learns, for each seed, from n symbols or sequences of a drawn machine.
func repeat(draw func(*rand.Rand) *pfsa.Automaton, n int, options ...pfsa.Option) (all outcomes) {
	for seed := range *runs {
		source := trial.Random(*firstSeed + seed)
		all = append(all, must(trial.Recover(draw(source), source, n, options...)))
	}
	return all
}

func (all outcomes) share(passes func(trial.Outcome) bool) string {
	passed := 0
	for _, o := range all {
		if passes(o) {
			passed++
		}
	}
	return fmt.Sprintf("%d/%d", passed, len(all))
}

func (all outcomes) median(of func(trial.Outcome) float64) float64 {
	values := make([]float64, len(all))
	for i, o := range all {
		values[i] = of(o)
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func millibits(o trial.Outcome) float64 { return 1000 * o.Excess }
func states(o trial.Outcome) float64    { return float64(o.States) }
func rightSize(o trial.Outcome) bool    { return o.States == o.TrueStates }

func known() {
	header("Machine", "States", "10⁵: true states, ≤ 1 millibit", "Median excess, millibits", "10⁴: true states",
		"10⁵, ε = 0.02: median states / millibits")
	for _, m := range trial.Machines {
		same := func(*rand.Rand) *pfsa.Automaton { return m.Automaton }
		long, short, paper := repeat(same, 100_000), repeat(same, 10_000), repeat(same, 100_000, pfsa.WithEpsilon(0.02))
		fmt.Printf("| %s | %d | %s | %.2f | %s | %.0f / %.1f |\n", m.Name, m.States(),
			long.share(trial.Outcome.Exact), long.median(millibits), short.share(rightSize), paper.median(states), paper.median(millibits))
	}
}

func random() {
	header("Family", "States", "Symbols", "≤ 0.01 bit, ≤ 1.5 × the states", "True states", "Median excess, millibits")
	for _, f := range trial.Families {
		all := repeat(f.Draw, f.Size())
		fmt.Printf("| %s | %d–%d | %d–%d | %s | %s | %.2f |\n", f.Name, f.States[0], f.States[1], f.Symbols[0], f.Symbols[1],
			all.share(trial.Outcome.Close), all.share(rightSize), all.median(millibits))
	}
}

func logs() {
	header("Log", "Bits a symbol", "States", "Best n-gram to order 6: bits (contexts)", "To order 12")
	for _, l := range trial.Logs {
		train, test := trial.Split(must(l.Read(filepath.Join(*data, l.File))), 0)
		a := must(pfsa.Learn(context.Background(), train))
		six, twelve := trial.BestNGram(train, test, 6), trial.BestNGram(train, test, 12)
		fmt.Printf("| %s | %.3f | %d | %.3f (%d) | %.3f (%d) |\n", l.Name, trial.Bits(a, test), a.States(),
			six.Bits, six.Contexts, twelve.Bits, twelve.Contexts)
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// speed gives the CPU time of Learn on 10⁶ symbols, beside that of gzip -6. The two
// take turns, and each seed counts with the median of its rounds.
func speed() {
	const rounds = 3
	middle := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	header("Source of 10⁶ binary symbols", "Median ms", "Median × gzip", "Worst × gzip", "Most MB allocated")
	row := func(name string, draw func(*rand.Rand) *pfsa.Automaton) {
		var times, ratios, allocated []float64
		for seed := range *timed {
			source := trial.Random(*firstSeed + seed)
			c := trial.Generate(draw(source), source, 1_000_000)
			var seconds, toGzip []float64
			for range rounds {
				var before, after runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&before)
				began := cpuTime()
				must(pfsa.Learn(context.Background(), c))
				took := (cpuTime() - began).Seconds()
				runtime.ReadMemStats(&after)
				seconds, toGzip = append(seconds, took), append(toGzip, took/must(trial.Gzip(c)).Seconds())
				allocated = append(allocated, float64(after.TotalAlloc-before.TotalAlloc)/1e6)
			}
			times, ratios = append(times, 1000*middle(seconds)), append(ratios, middle(toGzip))
		}
		fmt.Printf("| %s | %.0f | %.2f | %.2f | %.0f |\n", name, middle(times), middle(ratios), slices.Max(ratios), slices.Max(allocated))
	}
	for _, m := range trial.Machines {
		row(m.Name, func(*rand.Rand) *pfsa.Automaton { return m.Automaton })
	}
	for _, f := range trial.Families {
		if f.Stream {
			f.Symbols = [2]int{2, 2}
			row("random: "+f.Name, f.Draw)
		}
	}
}
