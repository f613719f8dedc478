package rules

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// checkValues refuses a symbol whose key has a fixed set of values without it,
// such as status=failed.
func (s *Set) checkValues(m *count.Monitor) error {
	for _, sym := range m.Symbols() {
		key, value, ok := strings.Cut(s.alphabet.Text(sym), "=")
		if !ok {
			continue
		}
		if values, fixed := s.values(key); fixed && !slices.Contains(values, value) {
			return m.RefuseValue(key+"="+value, fmt.Sprintf("no rule gives %s=%s: the values of %[1]s are %[3]s",
				syntax.Quote(key), syntax.Quote(value), strings.Join(values, ", ")), values)
		}
	}
	return nil
}

// checkWithin refuses to time how a span ended by when it started.
func (s *Set) checkWithin(keys []string) error {
	for _, key := range keys {
		for c := range s.giving(key) {
			if (c.Source == Status || c.Source == Result) && !c.After && key != "" {
				return fmt.Errorf("within or a time would time %s by the start of its span, however long that takes: "+
					"give its rule AfterChildren (in YAML, after: true), which times it by the end", syntax.Quote(key))
			}
		}
	}
	return nil
}

// values returns all the values of a key, if they are known.
func (s *Set) values(key string) (values []string, fixed bool) {
	for c := range s.giving(key) {
		own, ok := c.values()
		if !ok {
			return nil, false
		}
		for _, v := range own {
			if v != "" && !slices.Contains(values, v) {
				values = append(values, v)
			}
		}
	}
	return values, values != nil
}

// giving yields the rules that can give symbols of a key.
func (s *Set) giving(key string) iter.Seq[*compiled] {
	return func(yield func(*compiled) bool) {
		for i := range s.rules {
			keys, fixed := s.rules[i].keys()
			if (!fixed || slices.Contains(keys, key)) && !yield(&s.rules[i]) {
				return
			}
		}
	}
}

// forgetsSpan reports whether c gives a symbol for every span, whichever it is.
func (c *compiled) forgetsSpan() bool {
	return (c.Source == Status || c.Source == Duration) && !c.EntryOnly && !c.limited
}

// commonplace reports whether nearly any span gives the symbol, as it does status=ok
// and the shortest duration. To wait for one of those is to wait for nothing.
func (s *Set) commonplace(sym symbol.ID) bool {
	key, value, _ := strings.Cut(s.alphabet.Text(sym), "=")
	for c := range s.giving(key) {
		if values, _ := c.values(); c.forgetsSpan() && values[0] == value {
			return true
		}
	}
	return false
}

// awaited is a commonplace symbol that a monitor's outcome waits for after a `.*`,
// with the first two span names that gave it.
type awaited struct {
	monitor int
	id      symbol.ID
	names   *[2]atomic.Pointer[string]
}

func (s *Set) await(monitor int, symbols []symbol.ID) {
	for _, sym := range symbols {
		if s.commonplace(sym) {
			s.awaited = append(s.awaited, awaited{monitor, sym, new([2]atomic.Pointer[string])})
		}
	}
	slices.SortStableFunc(s.awaited, func(a, b awaited) int { return int(a.id) - int(b.id) })
}

const maxNameBytes = 200

func (s *Set) noteNames(given []symbol.ID, name string) {
	name = name[:min(len(name), maxNameBytes)]
	for _, sym := range given {
		if a := s.firstAwaiting(sym); a != nil && a.names[1].Load() == nil {
			if first := a.names[0].Load(); first == nil {
				a.names[0].CompareAndSwap(nil, new(strings.Clone(name)))
			} else if *first != name {
				a.names[1].Store(new(strings.Clone(name)))
			}
		}
	}
}

func (s *Set) firstAwaiting(sym symbol.ID) *awaited {
	at, ok := slices.BinarySearchFunc(s.awaited, sym, func(a awaited, sym symbol.ID) int { return int(a.id) - int(sym) })
	if !ok {
		return nil
	}
	return &s.awaited[at]
}

// Warnings returns what the telemetry so far says against a monitor's
// expression: that it waits for a symbol which spans of several names give.
func (s *Set) Warnings(monitor int) []string {
	var warnings []string
	for _, a := range s.awaited {
		names := s.firstAwaiting(a.id).names
		if second := names[1].Load(); a.monitor == monitor && second != nil {
			warnings = append(warnings, fmt.Sprintf(
				"%q comes from spans of several names (%q, %q), and any of them settles the trial; to follow one span, use a rule for its result",
				s.alphabet.Text(a.id), *names[0].Load(), *second))
		}
	}
	return warnings
}

// Routeless reports whether HTTP requests have come, and none has had a route.
func (s *Set) Routeless() bool {
	texts, _ := s.alphabet.Texts(0)
	for i := range s.rules {
		r := &s.rules[i].Rule
		isPath := func(text string) bool { return strings.HasPrefix(text, r.key()+"=/") }
		if r.Source == Route && r.Map == nil && r.Other == nil && slices.Contains(texts, r.key()+"="+UnknownRoute) && !slices.ContainsFunc(texts, isPath) {
			return true
		}
	}
	return false
}

// WithBuckets corrects the error for a comparison inside a P, as in P(duration > 100ms), where
// a rule for durations has a bucket that ends at that limit. oneRequest is as for [CheckOrder].
func WithBuckets(err error, list []Rule, oneRequest bool) error {
	if e, ok := errors.AsType[*syntax.Error](err); ok {
		e.UseBuckets(oneRequest, func(key string, limit time.Duration) (upTo, over []string) {
			for i := range list {
				r := &list[i]
				if at := slices.Index(r.bounds(), float64(limit)); r.Source == Duration && r.key() == key && r.entryOnly() && at >= 0 && r.Map == nil && r.Other == nil {
					return r.Labels()[:at+1], r.Labels()[at+1:]
				}
			}
			return nil, nil
		})
	}
	return err
}
