package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/example"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// Config describes an engine. A zero number stands for its default.
type Config struct {
	Rules    []rules.Rule
	Monitors []Monitor
	// Default is the sequences of monitors that do not choose, and of Follow.
	Default Sequences
	// Follow, if set, is called as each default sequence begins. It may return nil.
	Follow func(Origin) Follower

	// Recent is as in [count.Config].
	Recent bool
	// Recording says that requests come from a file. The clock then never goes back, so
	// that files and keys can follow each other in any order.
	Recording bool
	// AnySymbol says that symbols may come from elsewhere than Rules.
	AnySymbol bool
	// OneEntry says that a request has one entry span, where a whole trace may have many.
	OneEntry bool
	// Patience is as in [count.Config], for a request that waits for no other.
	Patience time.Duration

	// Contrast lists further attributes that may tell failing sequences from the rest.
	Contrast []string
	// RulesOnly turns off the reading of span names, times and conventions that no rule names.
	RulesOnly bool
	TraceURL  example.TraceURL

	// Sample is how many sequences of each kind are kept for [Engine.Samples], from each of two periods.
	Sample int

	Limits Limits
}

// Monitor declares a monitor.
type Monitor struct {
	count.Spec
	// Per is nil for Config.Default.
	Per *Sequences
	// Complete says that its sequences are whole and in order, whatever signs they show.
	Complete bool
	// FromFile says that a configuration file declared it, and so may take it away.
	FromFile bool
	// Premise, if set, may return why a result must have no verdict. It must be safe for
	// concurrent use.
	Premise func(*count.Result) string
}

// Sequences says which requests make one sequence. In the zero value each is one.
type Sequences struct {
	// Key joins the requests that have the same, until none has come for Idle.
	Key  rules.KeyRule
	Idle time.Duration
	// Whole joins all requests.
	Whole bool
	// Stream says that sequences have no START or END.
	Stream bool
}

// NoIdle is the idle time of a sequence that ends only with its recording.
const NoIdle = time.Duration(math.MaxInt64)

// Limits bounds an engine's memory.
type Limits struct {
	symbol.Limits
	// Groups is as in [count.Config].
	Groups int
	// Sequences is the number of open sequences of one key.
	Sequences int
	// Length is the number of spans, events and symbols in a trace that is a sequence.
	Length int
	// ReorderWait is the longest that a sequence waits for an unfinished request, which
	// may have its key.
	ReorderWait time.Duration
}

// Defaults of Sequences and Limits.
const (
	DefaultIdle        = 30 * time.Minute
	DefaultLinkIdle    = 5 * time.Minute
	DefaultTraceIdle   = 10 * time.Second
	DefaultReorderWait = 10 * time.Second
	DefaultSequences   = 500_000
	DefaultLength      = 100_000
)

func (l *Limits) complete() error {
	if min(int64(l.Sequences), int64(l.Length), int64(l.ReorderWait)) < 0 {
		return errors.New("the limit on sequences or on length, or the reorder wait, is negative")
	}
	l.Sequences, l.Length = cmp.Or(l.Sequences, DefaultSequences), cmp.Or(l.Length, DefaultLength)
	l.ReorderWait = cmp.Or(l.ReorderWait, DefaultReorderWait)
	return nil
}

func (s Sequences) complete() (Sequences, error) {
	switch {
	case s.Idle < 0:
		return s, errors.New("the idle time is negative")
	case s.Whole && s.Key.IsSet():
		return s, errors.New("one stream cannot have keys")
	case s.Whole:
		s.Idle = NoIdle
	case s.Key.Trace:
		s.Idle = cmp.Or(s.Idle, DefaultTraceIdle)
	case s.Key.Links:
		s.Idle = cmp.Or(s.Idle, DefaultLinkIdle)
	case s.Key.IsSet():
		s.Idle = cmp.Or(s.Idle, DefaultIdle)
	default:
		s.Idle = 0
	}
	return s, nil
}

// Joins reports whether a sequence can have several requests.
func (s *Sequences) Joins() bool { return s.Whole || s.Key.IsSet() }

// counting returns the description of sequences for package count.
func (c *Config) counting(s Sequences) count.Config {
	cc := count.Config{
		Stream: s.Stream, Sequences: "request", Key: s.Key.String(), Recent: c.Recent,
		Patience: cmp.Or(c.Patience, count.DefaultPatience), Groups: c.Limits.Groups, TraceURL: c.TraceURL,
	}
	const longest = 10 * 365 * 24 * time.Hour // so that sums of waits cannot overflow
	if s.Idle != NoIdle {
		cc.Idle = min(s.Idle, longest)
	}
	switch { // a request is in flight while it waits for others, too
	case s.Key.Trace:
		cc.Sequences, cc.Patience = "trace", cc.Patience+cc.Idle
	case s.Joins():
		cc.Sequences, cc.Wait = "key", min(c.Limits.ReorderWait, longest)
		cc.Patience += cc.Wait
	}
	if s.Stream && !s.Key.IsSet() {
		cc.Sequences = "stream"
	}
	if !c.AnySymbol {
		rules.Describe(&cc, c.Rules)
	}
	cc.Numbers = rules.NumberNames(c.Rules)
	cc.Setting = rules.Setting(c.Rules, c.OneEntry && !s.Joins() && !s.Stream)
	if cc.Sequences == "trace" || cc.Sequences == "request" && c.OneEntry {
		cc.Setting.Sequence = cc.Sequences
	}
	return cc
}

// Validate returns the error that New would.
func (c Config) Validate() error {
	_, err := New(c)
	return err
}

func checkNames(monitors []Monitor) error {
	names := map[string]bool{}
	for _, m := range monitors {
		if m.Name != "" && names[m.Name] {
			return fmt.Errorf("two monitors are named %q", m.Name)
		}
		names[m.Name] = true
	}
	return nil
}
