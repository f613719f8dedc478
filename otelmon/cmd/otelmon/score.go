package main

import (
	"bufio"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/pfsa"
)

type scoreCommand struct {
	con   *console
	in    inputFlags
	model string
	rates baseline.Rates
	json  bool
}

func newScore(con *console) *cobra.Command {
	s := &scoreCommand{con: con}
	cmd := &cobra.Command{
		Use:   "score [flags] --model MODEL FILE...",
		Short: "Score sequences against a model, and tell anomalies and drift",
		Long: `Print for each sequence how surprising it is to a model from learn, in bits,
whether it is anomalous, and whether the sequences so far have drifted from those
of the model. Give the same input flags as to learn.`,
		Example: `  otelmon score --model model.json today.txt
  otelmon score --model model.json --symbol name --json traces.jsonl | jq 'select(.anomalous)'`,
		RunE: s.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&s.model, "model", "", "the file `MODEL` that learn wrote")
	flags.Float64Var(&s.rates.Anomaly, "anomaly-rate", baseline.DefaultAnomalyRate, "the share `P` of normal sequences to call anomalous")
	flags.Float64Var(&s.rates.Tolerance, "tolerance", 0, "the `FACTOR` by which odds may change without being drift (default 1.2, or more for a model of part of a week)")
	flags.BoolVar(&s.json, "json", false, "print one JSON object a line")
	s.in.register(cmd)
	return cmd
}

func (s *scoreCommand) run(cmd *cobra.Command, files []string) error {
	if !(s.rates.Anomaly > 0 && s.rates.Anomaly < 1) {
		return fmt.Errorf("--anomaly-rate is %v, but must lie between 0 and 1", s.rates.Anomaly)
	}
	model, err := readModel(s.model)
	if err != nil {
		return err
	}
	src, err := s.in.openPlain(s.con, files)
	if err != nil {
		return err
	}
	if model.Stream() != src.stream {
		return fmt.Errorf("the model was learned %s --stream, so score needs the same", either(model.Stream(), "with", "without"))
	}
	if model.Operations != nil {
		s.rates.Drift = baseline.DefaultFalseDrift / 2
	}
	judge, err := model.NewJudge(s.rates)
	if err != nil {
		return err
	}
	if cmd.Flags().Changed("anomaly-rate") && judge.AnomalyRate() > s.rates.Anomaly {
		s.con.warn(fmt.Sprintf("the model has seen too little for that anomaly rate, and %.2g holds instead", judge.AnomalyRate()))
	}

	sc := &scorer{translator: translator{alphabet: src.alphabet}, judge: judge, out: s.con.out, json: s.json, texts: map[pfsa.Symbol]string{}}
	sc.operations = watchOperations(cmd.Context(), src, model, s.rates.Tolerance, !s.json)
	known := 0
	sc.intern = func(text string) pfsa.Symbol {
		if model.Automaton().Symbol(text) != pfsa.Unknown {
			known++
		} else if model.Automaton().Symbol(operations.Unnamed) != pfsa.Unknown {
			text = operations.Unnamed
		}
		sym := judge.Symbol(text)
		sc.texts[sym] = either(sym == pfsa.Unknown, "(a new symbol)", spell(text))
		return sym
	}
	if err := src.read(sc); err != nil {
		return err
	}
	if !s.json {
		sc.summarize()
	}
	src.warnOfGaps(sc.gaps)
	sc.operations.warnOfUnknown(s.con)
	if n := judge.Unjudged(); n > 0 && n >= int64(sc.sequences)/10 {
		s.con.warn(fmt.Sprintf("%d of %d sequences begin with a symbol that begins too few in the model to judge what follows for drift", n, sc.sequences))
	}
	if alphabet := model.Automaton().Alphabet(); known == 0 && len(alphabet) > 0 {
		s.con.warn("the files have none of the model's symbols, such as " + spell(alphabet[0]) + "; give the same input flags as to learn")
	}
	return nil
}

func readModel(path string) (*baseline.Baseline, error) {
	if path == "" {
		return nil, errors.New("name the file that learn wrote, with --model MODEL")
	}
	model, err := baseline.Load(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	return model, nil
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

type scoreJSON struct {
	Symbols   int    `json:"symbols"`
	Bits      number `json:"bits"`
	Anomalous bool   `json:"anomalous"`
	Drift     bool   `json:"drift"`
	Step      int    `json:"step"`
	StepBits  number `json:"step_bits"`
	File      string `json:"file"`
	Line      int    `json:"line"`
	Key       string `json:"key,omitempty"`
}

// scorer judges each sequence and writes the result.
type scorer struct {
	translator
	judge      *baseline.Judge
	operations *operationWatch
	texts      map[pfsa.Symbol]string
	out        *bufio.Writer
	json       bool
	rows       *table

	origin  *input.Origin
	symbols []pfsa.Symbol

	sequences, anomalous int
	firstDrift           int // the sequence at which drift came on, or 0
}

func (s *scorer) Begin(origin *input.Origin) { s.origin, s.symbols = origin, s.symbols[:0] }

func (s *scorer) Steps(steps []symbol.Step) error {
	if s.symbols = s.append(s.symbols, steps); len(s.symbols) > input.MaxHeld {
		return fmt.Errorf("%s: the sequence is longer than the limit of %d symbols", place(s.origin), input.MaxHeld)
	}
	return nil
}

func (s *scorer) End() error {
	score := s.judge.Score(s.symbols)
	score.Drift = score.Drift || s.operations.drifting[s.origin.Key]
	s.sequences++
	if score.Anomalous {
		s.anomalous++
	}
	if score.Drift && s.firstDrift == 0 {
		s.firstDrift = s.sequences
	}
	if !s.json {
		return s.writeRow(score)
	}
	return writeJSON(s.out, scoreJSON{
		Symbols: len(s.symbols), Bits: number(score.Bits), Anomalous: score.Anomalous, Drift: score.Drift,
		Step: score.Step + 1, StepBits: number(score.StepBits),
		File: s.origin.File, Line: s.origin.Line, Key: s.origin.Key,
	})
}

func (s *scorer) writeRow(score baseline.Score) error {
	if s.rows == nil {
		s.rows = &table{s.out, []int{8, 10, -9, -5}}
		_ = s.rows.row("SYMBOLS", "BITS", "ANOMALOUS", "DRIFT", "SEQUENCE") // out keeps its error
	}
	where := place(s.origin)
	if s.origin.Key != "" {
		where += " " + spell(s.origin.Key)
	}
	if score.Anomalous {
		step := "END"
		if score.Step < len(s.symbols) {
			step = s.texts[s.symbols[score.Step]]
		}
		where += fmt.Sprintf(", most at step %d: %s (%.1f bits)", score.Step+1, step, score.StepBits)
	}
	return s.rows.row(whole(len(s.symbols)), strconv.FormatFloat(score.Bits, 'f', 2, 64),
		either(score.Anomalous, "yes", "no"), either(score.Drift, "yes", "no"), where)
}

func (s *scorer) summarize() {
	fmt.Fprintf(s.out, "\nSequences: %d. Anomalous: %d, where normal data gives up to %.3g%%. ", s.sequences, s.anomalous, 100*s.judge.AnomalyRate())
	drift := s.judge.Drift()
	if s.firstDrift == 0 {
		fmt.Fprintln(s.out, "No drift.")
		return
	}
	fmt.Fprintf(s.out, "Drift came on at sequence %d%s.\n", s.firstDrift, either(drift.On || s.operations.Drift(), "", ", and is off at the end"))
	if s.operations.Counts().Alarms > 0 {
		writeSuspects(s.out, s.operations.Suspects())
	}
	if len(drift.Changes) > 0 {
		fmt.Fprintln(s.out)
		changes := &table{s.out, []int{8, 8, 8}}
		_ = changes.row("BEFORE", "NOW", "COUNT", "CHANGED TRANSITION") // out keeps its error
		for _, c := range drift.Changes {
			_ = changes.row(decimal(c.Before), decimal(c.Now), whole(c.Count), strings.Join(c.From, ", ")+" -> "+c.To)
		}
	}
}
