package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/otelmon/otelmon-go/otelmon/internal/ask"
	"github.com/otelmon/otelmon-go/otelmon/internal/config"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/suggest"
	"github.com/otelmon/otelmon-go/pfsa"
)

const (
	// suggestSequences is how many are drawn from larger files, and suggestSymbols how many the model learns from.
	suggestSequences = 50_000
	suggestSymbols   = 50_000
)

type suggestCommand struct {
	con        *console
	in         inputFlags
	yaml, json bool
}

func newSuggest(con *console) *cobra.Command {
	s := &suggestCommand{con: con}
	cmd := &cobra.Command{
		Use:   "suggest [flags] FILE...",
		Short: "Propose monitors that normal traffic meets with a margin",
		Long: `Propose about ten monitors, the best first: error rates, latencies, retries and
their success, funnels, and steps that nearly always follow. Give it normal
traffic. With 95% confidence, all their thresholds together are true of it.

Without --symbol or rules in --config, traces give each inbound request's route,
status and duration, and each span's result. What --config has a goal for is
not proposed.`,
		Example: `  otelmon suggest traces.jsonl.gz
  otelmon suggest --yaml monday.jsonl > monitors.yaml
  otelmon eval --config monitors.yaml tuesday.jsonl
  otelmon suggest --key visitor --time at --symbol page visits.csv`,
		RunE: s.run,
	}
	cmd.Flags().BoolVar(&s.yaml, "yaml", false, "print a configuration for eval, a service or the connector, with the rules that it needs")
	cmd.Flags().BoolVar(&s.json, "json", false, "print one JSON object a line")
	cmd.MarkFlagsMutuallyExclusive("yaml", "json")
	s.in.register(cmd)
	return cmd
}

func (s *suggestCommand) run(cmd *cobra.Command, files []string) error {
	cfg, err := s.in.load()
	if err != nil {
		return err
	}
	declared, err := cfg.Engine()
	if err != nil {
		return err
	}
	cfg.Monitors = nil
	ownRules := len(cfg.Symbols) > 0 || s.in.symbols != nil
	src, err := s.open(files, cfg)
	if err != nil {
		return err
	}
	if err := src.read(nil); err != nil {
		return err
	}
	sample := src.reader.Engine.Samples()[0]
	sample.Monitors = declared.Monitors
	list := suggest.From(sample, s.learn(cmd.Context(), sample))
	switch {
	case len(list) == 0:
		s.con.warn(fmt.Sprintf("the data (%d sequences) support no new monitor; it takes a few hundred trials, of symbols that recur: see them with otelmon symbols", sample.Len()))
		return nil
	case s.json:
		for i := range list {
			err = errors.Join(err, writeJSON(s.con.out, list[i].JSON(ask.Declare(list[i].Name, list[i].Expr, nil))))
		}
		return err
	case s.yaml:
		if !ownRules && src.first.Format == input.OTLP {
			cfg.Symbols = neededRules(cfg.Symbols, list)
		}
		return writeSuggestions(s.con.out, cfg, list, flagsToRepeat(cmd, cfg))
	}
	for i := range list {
		fmt.Fprintf(s.con.out, "%2d. %s\n    %s\n    %s\n\n", i+1, list[i].Name, printable(list[i].Expr), printable(list[i].Evidence()))
	}
	_, err = fmt.Fprintf(s.con.out, "From %d sequences%s. Add --yaml for a configuration with these monitors and their rules.\n",
		sample.Len(), either(sample.Share < 1, ", drawn by lot", ""))
	return err
}

// open prepares to read files. It moves the flags that YAML has fields for into cfg, so that
// the files are read by just the configuration that is printed.
func (s *suggestCommand) open(files []string, cfg *config.Config) (*source, error) {
	f := s.in
	src := &source{con: s.con, files: files, format: input.Format(strings.ToLower(f.format)), encoding: f.encoding}
	if err := src.survey(); err != nil {
		return nil, err
	}
	if err := f.check(src.first.Format); err != nil {
		return nil, err
	}
	traces := src.first.Format == input.OTLP
	if f.symbols != nil || src.first.Format == input.Lines {
		cfg.Symbols = slices.DeleteFunc(cfg.Symbols, func(r config.Rule) bool { return r.Number == "" })
	} else if traces && len(cfg.Symbols) == 0 {
		cfg.Symbols = []config.Rule{{Read: "inbound"}, {Read: "result"}}
	}
	for _, name := range f.symbols {
		cfg.Symbols = append(cfg.Symbols, symbolRules(name, traces)...)
	}
	for _, name := range f.numbers {
		if !traces || name != "duration" {
			cfg.Symbols = append(cfg.Symbols, config.Rule{Number: either(traces, name, input.Normalize(name))})
		} else if !slices.ContainsFunc(cfg.Symbols, func(r config.Rule) bool { return r.Read == "request" || r.Read == "inbound" }) {
			cfg.Symbols = append(cfg.Symbols, config.Rule{Read: "duration", EntryOnly: true, Other: new("")})
		}
	}
	if q := &cfg.Sequences; f.keys != nil || f.followLinks {
		// A row's key lasts for its file, as in eval. That of a trace must end, as in a service.
		*q = config.Sequences{Key: rules.JoinedKey(f.keys...).Attribute, FollowLinks: f.keys == nil, Idle: cmp.Or(config.Duration(f.idle), q.Idle)}
		if q.Idle == 0 && !traces {
			q.Idle = config.Duration(engine.NoIdle)
		}
	} else {
		q.Idle, q.Stream = cmp.Or(config.Duration(f.idle), q.Idle), q.Stream || f.stream && q.Key == "" && !q.FollowLinks
	}
	f.symbols, f.numbers, f.keys, f.followLinks, f.countOnly = nil, nil, nil, false, true
	opts, err := f.options(src.first, cfg, nil)
	if err != nil {
		return nil, err
	}
	opts.Engine.Sample, opts.Several, opts.Note = suggestSequences, len(files) > 1, s.con.warn
	if src.reader, err = input.NewReader(opts); err != nil {
		return nil, err
	}
	src.alphabet = src.reader.Engine.Alphabet
	return src, nil
}

// symbolRules is [spanRules] in YAML, or the rule for a column.
func symbolRules(name string, traces bool) []config.Rule {
	switch {
	case !traces:
		return []config.Rule{{Attribute: input.Normalize(name)}}
	case spanRules(name)[0].Source != rules.Attr:
		return []config.Rule{{Read: name}}
	case name == rules.SpanKind || name == rules.LogSeverity:
		return []config.Rule{{Attribute: name}}
	}
	return []config.Rule{{Resource: name}, {Attribute: name}}
}

// learn returns a model of the sample, or nil: it only adds candidates.
func (s *suggestCommand) learn(ctx context.Context, sample *engine.Sample) *pfsa.Automaton {
	corpus := pfsa.NewCorpus(sample.Kind.Stream)
	for texts := range sample.Symbols {
		if corpus.Len() < suggestSymbols && !slices.Contains(texts, "") {
			corpus.Add(texts)
		}
	}
	s.con.progress(func() string { return "learning" })
	model, err := pfsa.Learn(ctx, corpus)
	if err != nil {
		return nil
	}
	return model
}

// neededRules limits the default rule for results to the spans that suggestions name, unless
// one of those is about what comes next.
func neededRules(list []config.Rule, suggestions []suggest.Suggestion) []config.Rule {
	var spans []string
	for _, s := range suggestions {
		if s.Kind == suggest.NextStep {
			return list
		}
		spans = append(spans, s.Spans...)
	}
	if slices.Sort(spans); len(spans) == 0 {
		return slices.Delete(list, 1, 2)
	}
	list[1].Spans = slices.Compact(spans)
	return list
}

// flagsToRepeat returns those that were given and that YAML has no field for.
func flagsToRepeat(cmd *cobra.Command, cfg *config.Config) string {
	var given []string
	for _, name := range []string{"time", "time-format", "count", "missing", "stream", "format", "encoding", "decimal"} {
		if cmd.Flags().Changed(name) && (name != "stream" || !cfg.Sequences.Stream) {
			given = append(given, "--"+name)
		}
	}
	return strings.Join(given, " and ")
}
