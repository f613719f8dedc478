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

Traces and logs are known by their content, and other files by their extension or
by --format. Files may be gzip or zstd, and - is standard input.

  lines      .txt: a line is a sequence, and its words are the symbols
  csv        .csv or .tsv: rows with the same --key are a sequence, in order of
             --time; without a key each row is one. Each --symbol COLUMN gives
             the symbol COLUMN=cell
  jsonlog    as csv, with a JSON record for a row and dotted names for columns
  accesslog  as csv, with the columns client, user, time, method, path, query,
             protocol, status, bytes, referer and agent
  otlp       OTLP, Jaeger, Zipkin, Tempo or stdouttrace: a trace is a sequence, or
             all with the same --key ATTRIBUTE. Each --symbol is name (the default),
             status, result (<name>=ok or =error), events, span.kind, log.severity,
             or an attribute`

// A file gets a larger alphabet than a service, unless a configuration is being
// tried on it.
var fileLimits = config.Limits{Symbols: 1e6, ValuesPerKey: 1e6, SymbolBytes: input.MaxWordBytes, Groups: 1000}

// inputFlags say how files become sequences.
type inputFlags struct {
	format, config           string
	key, timeFormat          string
	encoding, decimal, count string
	symbols, time            []string
	idle                     time.Duration
	stream                   bool
}

func (f *inputFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.symbols, "symbol", nil, "a column, an attribute or a part of a span that gives symbols; repeat for each `NAME`")
	flags.StringVar(&f.key, "key", "", "the column or attribute `NAME` whose value groups sequences")
	flags.StringArrayVar(&f.time, "time", nil, "the `COLUMN` that orders rows; repeat it for a date and a time")
	flags.StringVar(&f.timeFormat, "time-format", "", "`HOW` to read --time where the file does not tell: "+strings.Join(input.TimeFormats, ", "))
	flags.StringVar(&f.count, "count", "", "the `COLUMN` that says how many times a row stands, or 1 for once")
	flags.Var((*durationFlag)(&f.idle), "idle", "end a key's sequence at a pause longer than this `DURATION`, such as 30m")
	flags.BoolVar(&f.stream, "stream", false, "each sequence is a cut from an endless process, with no START or END")
	flags.StringVar(&f.format, "format", "", "the `FORMAT` of the files: "+input.FormatNames)
	flags.StringVar(&f.encoding, "encoding", "", "the `NAME` of the text encoding, such as windows-1252, if it is not UTF-8")
	flags.StringVar(&f.decimal, "decimal", "", "the decimal `MARK` where a column does not tell: point or comma")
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
	src := &source{con: con, files: files, format: input.Format(strings.ToLower(f.format)), encoding: f.encoding}
	if src.format != "" && !slices.Contains(input.Formats, src.format) {
		return nil, fmt.Errorf("unknown --format %q; use %s", f.format, input.FormatNames)
	}
	if err := src.survey(); err != nil {
		return nil, err
	}
	opts, err := f.options(src.first.Format, cfg)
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
	if opts.Time == nil && src.first.Time != "" && (opts.NeedsClock || opts.Key != "" || opts.TimeFormat != "") {
		opts.Time = []string{src.first.Time}
	}
	if opts.NeedsClock && opts.Format != input.OTLP && opts.Time == nil {
		return nil, errors.New("within, a window and an idle time need times: a table with --time COLUMN, or traces")
	} else if opts.TimeFormat != "" && opts.Time == nil {
		return nil, errors.New("--time-format needs --time")
	}
	if src.reader, err = input.NewReader(opts); err != nil {
		return nil, err
	}
	src.alphabet, src.compile, src.stream, src.clocked = opts.Alphabet, compile, described.Stream, opts.NeedsClock
	for _, name := range f.symbols {
		if opts.Format == input.OTLP && spanRules(name)[0].Source == rules.Attr {
			src.attributes = append(src.attributes, name)
		}
	}
	return src, nil
}

func (f *inputFlags) options(format input.Format, cfg *config.Config) (opts input.Options, err error) {
	opts.Format = format
	if err := f.check(opts.Format); err != nil || opts.Format == input.Lines {
		return opts, err // the words of a line are symbols already
	}
	opts.Key, opts.Idle = cmp.Or(f.key, cfg.Sequences.Key), cmp.Or(f.idle, cfg.Sequences.Idle)
	opts.Time, opts.TimeFormat, opts.Decimal, opts.Count = f.time, f.timeFormat, f.decimal, f.count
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

// check refuses flags that would have no effect.
func (f *inputFlags) check(format input.Format) error {
	switch {
	case format == input.Lines && (len(f.symbols) > 0 || f.key != "" || f.time != nil || f.timeFormat != "" || f.idle != 0 || f.decimal != "" || f.count != ""):
		return errors.New("the lines format takes no --symbol, --key, --time, --idle, --count or --decimal; for a table, add --format csv")
	case format == input.OTLP && (f.time != nil || f.timeFormat != "" || f.decimal != "" || f.count != ""):
		return errors.New("--time, --time-format, --count and --decimal are for tables and logs, and these are traces")
	}
	return cmp.Or(checkNames("symbol", f.symbols), checkNames("time", f.time))
}

func checkNames(flag string, names []string) error {
	for i, name := range names {
		if name == "" {
			return fmt.Errorf("--%s needs a name", flag)
		} else if slices.Contains(names[:i], name) {
			return fmt.Errorf("--%s %q is given twice", flag, name)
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
