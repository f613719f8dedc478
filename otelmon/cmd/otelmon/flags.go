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
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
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
             or an attribute. Without any, monitors that name route, status or
             duration get those of the entry spans`

// A file gets a larger alphabet than a service, unless a configuration is being
// tried on it.
var fileLimits = config.Limits{Symbols: 1e6, ValuesPerKey: 1e6, SymbolBytes: input.MaxWordBytes, Groups: 1000}

// inputFlags say how files become sequences.
type inputFlags struct {
	format, config               string
	timeFormat                   string
	encoding, decimal, count     string
	numbers                      []string
	symbols, keys, time, missing []string
	idle                         time.Duration
	stream, followLinks          bool
	// These are for eval to set: it follows sequences only for a report.
	recent, countOnly, complete bool
	contrast                    []string
	traceURL                    string
	// learning wants to know how long a log is, where its format tells.
	learning bool
}

func (f *inputFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.symbols, "symbol", nil, "a column, an attribute or a part of a span that gives symbols; repeat for each `NAME`")
	flags.StringArrayVar(&f.numbers, "number", nil, "a column or an attribute that gives the number `NAME` for E and Q; in traces, duration is that of entry spans")
	flags.StringArrayVar(&f.keys, "key", nil, "the column or attribute `NAME` whose value groups sequences; repeat it for a key of several")
	flags.StringArrayVar(&f.time, "time", nil, "the `COLUMN` that orders rows; repeat it for a date and a time")
	flags.StringVar(&f.timeFormat, "time-format", "", "`HOW` to read --time where the file does not tell: "+strings.Join(input.TimeFormats, ", "))
	flags.StringVar(&f.count, "count", "", "the `COLUMN` that says how many times a row stands, or 1 for once")
	flags.Var((*durationFlag)(&f.idle), "idle", "end a key's sequence at a pause longer than this `DURATION`, such as 30m")
	flags.BoolVar(&f.followLinks, "follow-links", false, "a trace continues the sequence of the span that its entry span links to")
	flags.StringArrayVar(&f.missing, "missing", nil, "count an empty cell of this `COLUMN` as the value "+input.Missing)
	flags.BoolVar(&f.stream, "stream", false, "each sequence is a cut from an endless process, with no START or END")
	flags.StringVar(&f.format, "format", "", "the `FORMAT` of the files: "+input.FormatNames)
	flags.StringVar(&f.encoding, "encoding", "", "the `NAME` of the text encoding, such as windows-1252, if it is not UTF-8")
	flags.StringVar(&f.decimal, "decimal", "", "the decimal `MARK` where a column does not tell: point or comma")
	flags.StringVar(&f.config, "config", "", "read rules and monitors from this YAML `FILE`, or from a Collector's")
	cmd.Long += inputHelp
	cmd.DisableFlagsInUseLine = true
	cmd.Args = needFiles
}

func needFiles(cmd *cobra.Command, files []string) error {
	if len(files) == 0 {
		return fmt.Errorf("name at least one file, or - for standard input; see %s --help", cmd.CommandPath())
	}
	return nil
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
	src, err := f.survey(con, files)
	if err != nil {
		return nil, err
	}
	return f.prepare(src, cfg, specs)
}

// survey returns a source of which only the format is known.
func (f *inputFlags) survey(con *console, files []string) (*source, error) {
	src := &source{con: con, files: files, format: input.Format(strings.ToLower(f.format)), encoding: f.encoding}
	if src.format != "" && !slices.Contains(input.Formats, src.format) {
		return nil, fmt.Errorf("unknown --format %q; use %s", f.format, input.FormatNames)
	}
	return src, src.survey()
}

// prepare completes a surveyed source.
func (f *inputFlags) prepare(src *source, cfg *config.Config, specs []markov.Spec) (*source, error) {
	opts, err := f.options(src.first, cfg, specs)
	if err != nil {
		return nil, err
	}
	opts.Several, opts.Note = len(src.files) > 1, src.con.warn
	if src.reader, err = input.NewReader(opts); err != nil {
		return nil, err
	}
	src.alphabet, src.stream, src.traceURL = src.reader.Engine.Alphabet, opts.Engine.Default.Stream, opts.Engine.TraceURL
	src.traces, src.durations = opts.Format == input.OTLP && !cfg.RulesOnly, rules.DurationKeys(opts.Engine.Rules)
	src.unasked = opts.Format == input.OTLP && f.symbols == nil && cfg.Symbols == nil
	src.ruleless = f.symbols == nil && cfg.Symbols == nil && !opts.Engine.Default.Key.IsSet()
	for _, name := range f.symbols {
		if opts.Format == input.OTLP && spanRules(name)[0].Source == rules.Attr {
			src.attributes = append(src.attributes, name)
		}
	}
	return src, nil
}

func (f *inputFlags) options(first *input.File, cfg *config.Config, specs []markov.Spec) (opts input.Options, err error) {
	opts = input.Options{Format: first.Format, Follow: !f.countOnly, Time: f.time, TimeFormat: f.timeFormat, Decimal: f.decimal, Count: f.count, Missing: f.missing}
	if err := f.check(opts.Format); err != nil {
		return opts, err
	}
	if opts.Engine, err = f.engine(opts.Format, *cfg, specs); err != nil {
		return opts, err
	}
	kinds := []engine.Sequences{opts.Engine.Default}
	for _, m := range opts.Engine.Monitors {
		kinds = append(kinds, *cmp.Or(m.Per, &opts.Engine.Default))
	}
	keyed := slices.ContainsFunc(kinds, func(s engine.Sequences) bool { return s.Key.IsSet() })
	// An idle time that nobody has asked for applies only where there are times.
	opts.NeedsClock = f.recent || slices.ContainsFunc(specs, needsClock) ||
		slices.ContainsFunc(kinds, func(s engine.Sequences) bool { return s.Idle != 0 && s.Idle != engine.NoIdle })
	if opts.Time == nil && first.Time != "" && (opts.NeedsClock || keyed || opts.TimeFormat != "" || f.learning && opts.Format == input.AccessLog) {
		opts.Time = []string{first.Time}
	}
	switch {
	case opts.NeedsClock && opts.Format != input.OTLP && opts.Time == nil:
		err = errors.New("within, a time, a window, an idle time and --recent need times: a table with --time COLUMN, or traces")
	case opts.TimeFormat != "" && opts.Time == nil:
		err = errors.New("--time-format needs --time")
	}
	return opts, err
}

// engine returns what the flags make of a configuration, whose monitors are the
// first of specs.
func (f *inputFlags) engine(format input.Format, cfg config.Config, specs []markov.Spec) (engine.Config, error) {
	s, stream := &cfg.Sequences, f.stream || cfg.Sequences.Stream
	if s.Idle = cmp.Or(config.Duration(f.idle), s.Idle); f.keys != nil {
		s.Key, s.Idle, s.Stream = rules.JoinedKey(f.keys...).Attribute, cmp.Or(s.Idle, config.Duration(engine.NoIdle)), false
		s.FollowLinks = false
	} else if f.followLinks {
		s.Key, s.FollowLinks, s.Stream = "", true, false
		if !f.recent {
			s.Idle = cmp.Or(s.Idle, config.Duration(engine.NoIdle))
		}
	}
	switch {
	case f.idle < 0 || f.idle > 0 && s.Key == "" && !s.FollowLinks:
		return engine.Config{}, errors.New("--idle must be positive, and needs --key")
	case f.recent && s.Idle.Std() == engine.NoIdle:
		return engine.Config{}, errors.New("--recent with --key needs --idle, as a service ends a key's sequence only at a pause")
	}
	cfg.Contrast, cfg.TraceURL = slices.Concat(cfg.Contrast, f.contrast), cmp.Or(f.traceURL, cfg.TraceURL)
	c, err := cfg.Engine()
	if err != nil {
		return c, err
	}
	c.Recent, c.Default.Stream = f.recent, stream
	declared := c.Monitors
	c.Monitors = make([]engine.Monitor, len(specs))
	for i, spec := range specs {
		m := &c.Monitors[i]
		if i < len(declared) {
			*m = declared[i]
		}
		m.Complete = m.Complete || f.complete
		if m.Spec = spec; format != input.OTLP {
			m.Expr = input.Normalize(m.Expr)
		}
		if format == input.Lines {
			m.Per = nil
		} else if m.Per != nil && f.stream {
			m.Per.Stream = true
		}
	}
	switch {
	case format == input.Lines: // whose words are symbols already
		c.Rules, c.Default = nil, engine.Sequences{Stream: stream}
	case f.symbols != nil:
		c.Rules = slices.DeleteFunc(c.Rules, func(r rules.Rule) bool { return r.Source != rules.Number })
	case c.Rules == nil && format == input.OTLP:
		c.Rules = spanRules("name")
	}
	for _, name := range f.symbols {
		if format == input.OTLP {
			c.Rules = append(c.Rules, spanRules(name)...)
		} else {
			c.Rules = append(c.Rules, rules.Rule{Source: rules.Attr, Attribute: input.Normalize(name)})
		}
	}
	for _, name := range f.numbers {
		rule := rules.Rule{Source: rules.Number, Attribute: name}
		if format != input.OTLP {
			rule.Attribute = input.Normalize(name)
		} else if name == "duration" {
			rule = rules.Rule{Source: rules.Duration, EntryOnly: true, Other: new("")} // with no symbol
		}
		c.Rules = append(c.Rules, rule)
	}
	c.AnySymbol = len(c.Rules) == 0
	return c, nil
}

// check refuses flags that would have no effect.
func (f *inputFlags) check(format input.Format) error {
	switch {
	case f.followLinks && (format != input.OTLP || f.keys != nil):
		return errors.New("--follow-links is for traces, and cannot go with --key")
	case f.missing != nil && (format == input.OTLP || format == input.Lines):
		return errors.New("--missing is for the columns of a table or a log")
	case format == input.Lines && (len(f.symbols)+len(f.numbers) > 0 || f.keys != nil || f.time != nil || f.timeFormat != "" || f.idle != 0 || f.decimal != "" || f.count != ""):
		return errors.New("the lines format takes no --symbol, --number, --key, --time, --idle, --count or --decimal; for a table, add --format csv")
	case format == input.Lines && f.contrast != nil:
		return errors.New("the lines format has nothing for --contrast to name, and all its words are contrasted")
	case format == input.OTLP && (f.time != nil || f.timeFormat != "" || f.decimal != "" || f.count != ""):
		return errors.New("--time, --time-format, --count and --decimal are for tables and logs, and these are traces")
	}
	return cmp.Or(checkNames("symbol", f.symbols), checkNames("number", f.numbers), checkNames("key", f.keys), checkNames("time", f.time), checkNames("contrast", f.contrast))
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
	return spec.Window > 0 || hasTerm(spec, func(t *syntax.Term) bool { return t.Within > 0 || t.Amount != nil && t.Amount.Kind == syntax.Time })
}

func hasTerm(spec markov.Spec, match func(*syntax.Term) bool) bool {
	parsed, err := syntax.Parse(input.Normalize(spec.Expr))
	return err == nil && slices.ContainsFunc(parsed.Terms(), match)
}
