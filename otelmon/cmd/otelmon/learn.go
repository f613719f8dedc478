package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/page"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/pfsa"
)

// maxDistinct is the most symbols that a model may have.
const maxDistinct = 50_000

type learnCommand struct {
	con        *console
	in         inputFlags
	epsilon    float64
	model, dot string
	svg        string
	json       bool
}

func newLearn(con *console) *cobra.Command {
	l := &learnCommand{con: con, in: inputFlags{learning: true}}
	cmd := &cobra.Command{
		Use:   "learn [flags] -o MODEL FILE...",
		Short: "Learn normal sequences, and the operations of traces",
		Long: `Learn a probabilistic automaton from the files, and write it with what score
needs to tell anomalies and drift. From traces, also learn what each operation
calls and how long it takes, for score and explain. Learning needs no tuning.`,
		Example: `  otelmon learn -o model.json normal.txt
  otelmon learn -o model.json --svg model.svg traces.jsonl.gz`,
		RunE: l.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&l.model, "output", "o", "", "write the model to the file `MODEL`")
	flags.StringVar(&l.svg, "svg", "", "also draw the automaton as SVG to `FILE`")
	flags.StringVar(&l.dot, "dot", "", "also write the automaton for Graphviz to `FILE`")
	flags.Float64Var(&l.epsilon, "epsilon", 0, "run GenESeSS as published, with the fixed threshold `E` between 0 and 1")
	flags.BoolVar(&l.json, "json", false, "print the summary as a JSON object")
	l.in.register(cmd)
	return cmd
}

func (l *learnCommand) run(cmd *cobra.Command, files []string) error {
	if l.model == "" {
		return errors.New("say where the model goes, with -o MODEL")
	}
	if err := checkOutputs(append([]string{l.in.config}, files...), l.model, l.dot, l.svg); err != nil {
		return err
	}
	began := time.Now()
	options := baseline.Options{Pause: func() {
		l.con.progress(func() string { return "learning, " + time.Since(began).Round(time.Second).String() })
	}}
	if cmd.Flags().Changed("epsilon") {
		if !(l.epsilon > 0 && l.epsilon < 1) {
			return fmt.Errorf("--epsilon is %v, but must lie between 0 and 1", l.epsilon)
		}
		options.Learn = []pfsa.Option{pfsa.WithEpsilon(l.epsilon)}
	}
	src, err := l.in.openPlain(l.con, files)
	if err != nil {
		return err
	}
	trained := trainOperations(cmd.Context(), src)
	gated := gateNames(src)
	corpus, err := l.read(src)
	if err != nil {
		return err
	}
	corpus = gated(corpus)
	ops, err := trained()
	if err != nil {
		return err
	}
	options.Covers, options.Telemetry = src.reader.Covers(), src.first.Format == input.OTLP
	if ops != nil && src.ruleless {
		// Span names in a row say nothing that the operations do not, and say it
		// differently whenever calls overlap or the mix changes.
		options.Ignored = []string{""}
	} else if ops != nil {
		options.Ignored = src.durations
	}
	model, err := baseline.Train(cmd.Context(), corpus, options)
	if err != nil {
		return err
	}
	model = model.WithOperations(ops)
	if err := writeOutput(l.model, model.Write); err != nil {
		return err
	}
	err = writeOutput(l.dot, func(w io.Writer) error {
		_, err := io.WriteString(w, model.Automaton().DOT())
		return err
	})
	if err != nil {
		return err
	}
	if err := writeBytes(l.svg, func() []byte { return page.SVG(model.Automaton()) }); err != nil {
		return err
	}
	return l.summarize(model.Automaton(), corpus, ops.Size())
}

func (l *learnCommand) read(src *source) (*pfsa.Corpus, error) {
	corpus := pfsa.NewCorpus(src.stream)
	c := &collector{corpus: corpus, translator: translator{alphabet: src.alphabet, intern: corpus.Intern}}
	if err := src.read(c); err != nil {
		return nil, err
	}
	src.warnOfGaps(c.gaps)
	if corpus.Len() == 0 {
		return nil, errors.New("the files give no symbol to learn from; check --symbol with otelmon symbols")
	}
	if corpus.Sequences() == 1 && !src.stream {
		l.con.warn("there is only one sequence; if it is a recording of an endless process, add --stream")
	}
	return corpus, nil
}

func (l *learnCommand) summarize(a *pfsa.Automaton, corpus *pfsa.Corpus, operations int) error {
	if l.json {
		return writeJSON(l.con.out, struct {
			States      int    `json:"states"`
			Symbols     int    `json:"symbols"`
			EntropyRate number `json:"entropy_rate"`
			Sequences   int    `json:"sequences"`
			Alphabet    int    `json:"alphabet"`
			Operations  int    `json:"operations"`
		}{a.States(), corpus.Len(), number(a.EntropyRate()), corpus.Sequences(), len(corpus.Alphabet()), operations})
	}
	rows := &table{l.con.out, []int{-12}}
	if operations > 0 {
		_ = rows.row("operations", whole(operations)) // out keeps its error
	}
	return errors.Join(
		rows.row("states", whole(a.States())),
		rows.row("symbols", fmt.Sprintf("%d, of which %d are distinct", corpus.Len(), len(corpus.Alphabet()))),
		rows.row("sequences", whole(corpus.Sequences())),
		rows.row("entropy rate", decimal(a.EntropyRate())+" bits a symbol"),
		rows.row("model", l.model),
	)
}

// collector fills a corpus.
type collector struct {
	translator
	corpus *pfsa.Corpus
	origin *input.Origin
	piece  []pfsa.Symbol
}

func (c *collector) Begin(origin *input.Origin) {
	c.origin = origin
	c.corpus.AddSymbols(nil)
}

func (c *collector) Steps(steps []symbol.Step) error {
	c.piece = c.append(c.piece[:0], steps)
	c.corpus.Extend(c.piece)
	switch {
	case c.distinct > maxDistinct:
		return fmt.Errorf("%s: there are more than the limit of %d distinct symbols; leave out ids, and put numbers in buckets", place(c.origin), maxDistinct)
	case c.corpus.Len()+c.corpus.Sequences() > input.MaxHeld:
		return fmt.Errorf("%s: there are more than the limit of %d symbols; learn from a sample", place(c.origin), input.MaxHeld)
	}
	return nil
}

func (c *collector) End() error { return nil }
