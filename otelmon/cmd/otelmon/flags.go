package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/otelmon/otelmon-go/otelmon/internal/config"
	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

const inputHelp = `

The extension chooses the format, or --format does. Files may be gzip, and - is
standard input.

  lines  .txt          a line is a sequence, and its words are the symbols
  csv    .csv .tsv     rows with the same --key are a sequence, in order of --time;
                       without a key each row is one. Each --symbol COLUMN gives
                       the symbol COLUMN=cell
  otlp   .json .jsonl  a trace is a sequence, or all with the same --key ATTRIBUTE.
                       Each --symbol is name (the default), status, result
                       (<name>=ok or =error), events, span.kind, log.severity,
                       or an attribute`

// A file gets a larger alphabet than a service, unless a configuration is being
// tried on it.
var fileLimits = config.Limits{Symbols: 1e6, ValuesPerKey: 1e6, SymbolBytes: input.MaxWordBytes, Groups: 1000}

// inputFlags say how files become sequences.
type inputFlags struct {
	format, config        string
	key, time, timeFormat string
	symbols               []string
	idle                  time.Duration
	stream                bool
}

func (f *inputFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.symbols, "symbol", nil, "a column, an attribute or a part of a span that gives symbols; repeat for each `NAME`")
	flags.StringVar(&f.key, "key", "", "the column or attribute `NAME` whose value groups sequences")
	flags.StringVar(&f.time, "time", "", "the `COLUMN` that orders rows; ties keep the file's order")
	flags.StringVar(&f.timeFormat, "time-format", "", "`HOW` to read --time where the file does not tell: "+strings.Join(input.TimeFormats, ", "))
	flags.Var((*durationFlag)(&f.idle), "idle", "end a key's sequence at a pause longer than this `DURATION`, such as 30m")
	flags.BoolVar(&f.stream, "stream", false, "each sequence is a cut from an endless process, with no START or END")
	flags.StringVar(&f.format, "format", "", "the `FORMAT` of the files: lines, csv or otlp")
	flags.StringVar(&f.config, "config", "", "read rules and monitors from this YAML `FILE`, or from a Collector's")
	cmd.Long += inputHelp
	cmd.DisableFlagsInUseLine = true
	cmd.Args = func(cmd *cobra.Command, files []string) error {
		if len(files) == 0 {
			return fmt.Errorf("name at least one file, or - for standard input; see %s --help", cmd.CommandPath())
		}
		return nil
	}
}

// load returns the configuration, which is empty but for its limits without --config.
func (f *inputFlags) load() (*config.Config, error) {
	if f.config == "" {
		return &config.Config{Limits: fileLimits}, nil
	}
	return config.Load(f.config)
}

// openPlain prepares to read files with no monitors.
func (f *inputFlags) openPlain(con *console, files []string) (*source, error) {
	cfg, err := f.load()
	if err != nil {
		return nil, err
	}
	return f.open(con, files, cfg, nil)
}

// open prepares to read files for the given monitors.
func (f *inputFlags) open(con *console, files []string, cfg *config.Config, specs []markov.Spec) (*source, error) {
	opts, err := f.options(files, cfg)
	if err != nil {
		return nil, err
	}
	if opts.Format != input.OTLP {
		specs = slices.Clone(specs)
		for i := range specs {
			specs[i].Expr = input.Normalize(specs[i].Expr)
		}
	}
	ec, err := cfg.Engine()
	if err != nil {
		return nil, err
	}
	described := count.Config{Stream: cfg.Sequences.Stream || f.stream, Groups: ec.Limits.Groups}
	if len(opts.Rules) > 0 {
		rules.Describe(&described, opts.Rules)
	}
	if opts.Alphabet, err = symbol.NewAlphabet(ec.Limits.Limits); err != nil {
		return nil, err
	}
	compile := func() (*count.Program, error) { return count.Compile(opts.Alphabet, described, specs...) }
	program, err := compile()
	if err != nil {
		return nil, err
	}
	opts.Monitors, opts.Several, opts.Note = program.Monitors(), len(files) > 1, con.warn
	opts.NeedsClock = opts.Idle > 0 || slices.ContainsFunc(specs, needsClock)
	if opts.NeedsClock && opts.Format != input.OTLP && opts.Time == "" {
		return nil, errors.New("within, a window and an idle time need times: CSV with --time COLUMN, or OTLP")
	}
	reader, err := input.NewReader(opts)
	if err != nil {
		return nil, err
	}
	src := &source{con: con, files: files, reader: reader, alphabet: opts.Alphabet, compile: compile, stream: described.Stream, clocked: opts.NeedsClock}
	for _, name := range f.symbols {
		if opts.Format == input.OTLP && spanRules(name)[0].Source == rules.Attr {
			src.attributes = append(src.attributes, name)
		}
	}
	return src, nil
}

func (f *inputFlags) options(files []string, cfg *config.Config) (opts input.Options, err error) {
	if opts.Format, err = f.formatOf(files); err != nil {
		return opts, err
	}
	if err := f.check(opts.Format); err != nil || opts.Format == input.Lines {
		return opts, err // the words of a line are symbols already
	}
	opts.Key, opts.Idle = cmp.Or(f.key, cfg.Sequences.Key), cmp.Or(f.idle, cfg.Sequences.Idle)
	opts.Time, opts.TimeFormat = f.time, f.timeFormat
	opts.Whole = cfg.Sequences.Stream && opts.Key == ""
	if opts.Idle != 0 && (opts.Key == "" || opts.Idle < 0) {
		return opts, errors.New("--idle must be positive, and needs --key")
	}
	if len(f.symbols) == 0 && len(cfg.Symbols) > 0 {
		opts.Rules, err = cfg.Rules()
		return opts, err
	}
	if len(f.symbols) == 0 && opts.Format == input.OTLP {
		opts.Rules = spanRules("name")
	}
	for _, name := range f.symbols {
		if opts.Format == input.OTLP {
			opts.Rules = append(opts.Rules, spanRules(name)...)
		} else {
			opts.Rules = append(opts.Rules, rules.Rule{Source: rules.Attr, Attribute: input.Normalize(name)})
		}
	}
	return opts, nil
}

func (f *inputFlags) formatOf(files []string) (input.Format, error) {
	switch format := input.Format(strings.ToLower(f.format)); format {
	case input.Lines, input.CSV, input.OTLP:
		return format, nil
	case "":
	default:
		return "", fmt.Errorf("unknown --format %q; use lines, csv or otlp", f.format)
	}
	first, _ := input.FormatOf(files[0])
	for _, name := range files {
		if format, ok := input.FormatOf(name); !ok {
			return "", fmt.Errorf("%s: the name does not tell the format; add --format lines, csv or otlp", displayName(name))
		} else if format != first {
			return "", fmt.Errorf("%s is %s, but %s is %s; read one format at a time", displayName(files[0]), first, displayName(name), format)
		}
	}
	return first, nil
}

// check refuses flags that would have no effect.
func (f *inputFlags) check(format input.Format) error {
	switch {
	case format == input.Lines && (len(f.symbols) > 0 || f.key != "" || f.time != "" || f.idle != 0):
		return errors.New("the lines format takes no --symbol, --key, --time or --idle; for a table, add --format csv")
	case format == input.OTLP && f.time != "":
		return errors.New("--time is for CSV; OTLP has its own times")
	case f.timeFormat != "" && f.time == "":
		return errors.New("--time-format needs --time")
	}
	for i, name := range f.symbols {
		if name == "" {
			return errors.New("--symbol needs a name")
		} else if slices.Contains(f.symbols[:i], name) {
			return fmt.Errorf("--symbol %q is given twice", name)
		}
	}
	return nil
}

// spanRules returns the rules that a --symbol stands for in OTLP.
func spanRules(name string) []rules.Rule {
	parts := map[string]rules.Source{"name": rules.SpanName, "status": rules.Status, "result": rules.Result, "events": rules.EventName}
	if part, ok := parts[name]; ok {
		return []rules.Rule{{Source: part}}
	}
	return []rules.Rule{{Source: rules.Attr, Attribute: name, OrResource: true}}
}

func needsClock(spec markov.Spec) bool {
	return spec.Window > 0 || hasTerm(spec, func(t *syntax.Term) bool { return t.Within > 0 })
}

func hasTerm(spec markov.Spec, match func(*syntax.Term) bool) bool {
	parsed, err := syntax.Parse(input.Normalize(spec.Expr))
	return err == nil && slices.ContainsFunc(parsed.Terms(), match)
}

// durationFlag takes a duration as expressions do, with days.
type durationFlag time.Duration

func (d *durationFlag) Set(text string) error {
	parsed, err := syntax.ParseDuration(text)
	*d = durationFlag(parsed)
	return err
}

func (d *durationFlag) String() string {
	if *d == 0 {
		return "0" // which the help takes for no default
	}
	return time.Duration(*d).String()
}

func (*durationFlag) Type() string { return "duration" }
