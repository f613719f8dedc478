package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/config"
	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

var errNoMonitor = errors.New("give a monitor, as in -e 'P(b | a)', or a --config that has monitors")

// monitorFlags declare monitors, or change those of a configuration.
type monitorFlags struct {
	exprs        []string
	method       string
	confidence   float64
	assumeMarkov bool
	window       time.Duration
}

func (f *monitorFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.exprs, "expr", "e", nil, "a monitor, such as 'P(b | a) >= 0.8'; repeat for each `EXPR`")
	flags.StringVar(&f.method, "method", "anytime", "the `METHOD` of the intervals: anytime, hoeffding, bayes or credible")
	flags.Float64Var(&f.confidence, "confidence", 0.95, "the probability `P` with which an interval is right")
	flags.BoolVar(&f.assumeMarkov, "assume-markov", false, "derive terms from the transition matrix instead of measuring them")
	flags.Var((*durationFlag)(&f.window), "window", "count only the trials of the last `DURATION`, such as 1h")
}

// specs returns the monitors of cfg and then those of the flags. A flag that the
// user gave applies to all of them.
func (f *monitorFlags) specs(cmd *cobra.Command, cfg *config.Config) ([]markov.Spec, error) {
	ec, err := cfg.Engine()
	if err != nil {
		return nil, err
	}
	var specs []markov.Spec
	for _, m := range ec.Monitors {
		specs = append(specs, m.Spec)
	}
	method, err := bounds.ParseMethod(f.method)
	if err != nil {
		return nil, err
	}
	if !(f.confidence > 0 && f.confidence < 1) {
		return nil, fmt.Errorf("--confidence is %v, but must lie between 0 and 1, like 0.95", f.confidence)
	}
	for _, expr := range f.exprs {
		specs = append(specs, markov.Spec{Name: expr, Expr: expr})
	}
	if len(specs) == 0 {
		return nil, errNoMonitor
	}
	given := cmd.Flags().Changed
	for i := range specs {
		if given("method") {
			specs[i].Method = method
		}
		if given("confidence") {
			specs[i].Confidence = f.confidence
		}
		if given("assume-markov") {
			specs[i].AssumeMarkov = f.assumeMarkov
		}
		if given("window") {
			specs[i].Window = f.window
		}
	}
	return specs, nil
}

type evalCommand struct {
	con      *console
	in       inputFlags
	monitors monitorFlags
	every    int64
	json     bool
	gate     bool
	html     string
}

func newEval(con *console) *cobra.Command {
	e := &evalCommand{con: con}
	cmd := &cobra.Command{
		Use:   "eval [flags] [-e EXPR]... FILE...",
		Short: "Measure monitors, with intervals and verdicts",
		Long: `Measure each monitor over the files, and print its estimate, its interval, its
verdict if it compares, and the counts behind it. The exit status is 1 if a
monitor ends violated, and otherwise, with --require-holds, 3 if one ends undecided.
With no rule and no monitor, traces give the errors and the latency of each route.

  P(b | a)                    b comes right after a
  P(.* checkout | search)     checkout comes some time after search
  P(.* done within 2s)        a sequence shows done within two seconds
  P(grant | group=$g)         one result for each value of group
  E(sum(cost) cap 100 | a)    the mean cost from a on, with --number cost
  Q(0.9, time until b | a)    the 0.9 quantile of the time from a to b
  P(b | a) / P(b | c) >= 0.8  arithmetic, with a verdict`,
		Example: `  otelmon eval traces.jsonl
  otelmon eval --require-holds -e 'P(status=error | route=$g) <= 0.01' traces.jsonl
  otelmon eval --stream -e 'P(rain | rain)' weather.txt
  otelmon eval --symbol group --symbol decision \
      -e 'P(decision=grant | group=A) / P(decision=grant | group=B) >= 0.8' loans.csv
  otelmon eval --symbol result -e 'P(.* pay=ok | pay=error)' traces.jsonl.gz
  otelmon eval --config collector.yaml traces.jsonl`,
		RunE: e.run,
	}
	e.monitors.register(cmd)
	cmd.Flags().BoolVar(&e.gate, "require-holds", false, "exit with status 3 if a monitor that compares ends undecided, for any group")
	cmd.Flags().Int64Var(&e.every, "every", 0, "also report after every `N` symbols")
	cmd.Flags().BoolVar(&e.json, "json", false, "print one JSON object a line")
	cmd.Flags().StringVar(&e.html, "html", "", "also write a report with charts and a learned model to `FILE`")
	cmd.Flags().BoolVar(&e.in.recent, "recent", false, "judge the newest steady stretch, as a service would have, and not all time")
	cmd.Flags().StringArrayVar(&e.in.contrast, "contrast", nil, "a further column or attribute `NAME` that may tell failing sequences from the rest; repeat for each")
	cmd.Flags().StringVar(&e.in.traceURL, "trace-url", "", "the `URL` of a trace in your tracing UI, with {trace_id} for its id")
	cmd.Flags().BoolVar(&e.in.complete, "complete-sequences", false, "give verdicts though sequences look incomplete, as when most buyers come without a search")
	e.in.register(cmd)
	return cmd
}

func (e *evalCommand) run(cmd *cobra.Command, files []string) error {
	if e.every < 0 {
		return errors.New("--every must not be negative")
	}
	if err := checkOutputs(append([]string{e.in.config}, files...), e.html); err != nil {
		return err
	}
	cfg, err := e.in.load()
	if err != nil {
		return err
	}
	src, err := e.in.survey(e.con, files)
	if err != nil {
		return err
	}
	if src.first.Format == input.OTLP && e.in.symbols == nil && e.in.numbers == nil {
		cfg = cfg.WithServiceDefaults(e.monitors.exprs)
	}
	specs, err := e.monitors.specs(cmd, cfg)
	if err != nil {
		return err
	}
	if e.gate && !slices.ContainsFunc(specs, mayCompare) {
		return errNothingToHold
	}
	e.in.countOnly = e.html == ""
	if src, err = e.in.prepare(src, cfg, specs); err != nil {
		return err
	}
	report := (&resultTable{out: e.con.out}).write
	if e.json {
		report = func(l look) error { return writeResultsJSON(e.con.out, l) }
	}

	if e.every > 0 {
		src.reader.Watch(e.every, func() (int64, error) {
			l := src.look()
			return (l.symbols/e.every + 1) * e.every, report(l)
		})
	}
	var html *htmlReport
	var sink input.Sink
	if e.html != "" {
		html = newHTMLReport(cmd.Context(), src)
		sink = html.sample
	}
	if err := src.read(sink); err != nil {
		return err
	}
	last := src.look()
	last.final = true
	if err := report(last); err != nil {
		return err
	}
	if src.reader.Longest == 1 && last.symbols <= last.sequences && slices.ContainsFunc(specs, hasCondition) {
		e.con.warn("each sequence has one symbol at most, so only its end can follow a condition; put a sequence on one line, or group rows with --key")
	}
	if html != nil {
		if err := html.write(cmd.Context(), e.html, last); err != nil {
			return err
		}
	}
	return e.conclude(last.results)
}

// conclude gives each monitor's warnings once, and the exit status.
func (e *evalCommand) conclude(results []markov.Result) (err error) {
	said := map[string]bool{}
	for _, r := range results {
		for _, warning := range r.Warnings {
			if message := printable(r.Monitor + ": " + warning); !said[message] {
				said[message] = true
				e.con.warn(message)
			}
		}
		if r.Compares && r.Verdict == markov.Violated {
			err = errViolated
		}
	}
	if e.gate {
		return cmp.Or(err, requireHolds(e.con, results))
	}
	return err
}

func hasCondition(spec markov.Spec) bool {
	return hasTerm(spec, func(t *syntax.Term) bool {
		return (t.Amount == nil || t.Amount.Kind != syntax.Sum) && t.Condition[len(t.Condition)-1].Kind != syntax.Start
	})
}
