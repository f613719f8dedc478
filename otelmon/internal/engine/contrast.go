package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

func (c *Config) checkContrast() error {
	for _, name := range c.Contrast {
		isKey := func(m Monitor) bool { return m.Per != nil && m.Per.Key.Attribute == name }
		switch {
		case name == "":
			return errors.New("an attribute to contrast has no name")
		case name == c.Default.Key.Attribute || slices.ContainsFunc(c.Monitors, isKey):
			return fmt.Errorf("the attribute %q is the key of sequences, so it cannot be contrasted: its values are never shown", name)
		}
	}
	return c.TraceURL.Check()
}

// startContrast has traits read, if a monitor can be violated.
func (e *Engine) startContrast() {
	if slices.ContainsFunc(e.sets, func(s *set) bool { return s.program.Explains() }) {
		e.Rules.Contrast(e.config.Contrast, e.config.RulesOnly)
		e.Rules.Allowance.Start(e.config.Recording)
	}
}

// describe returns what examples and the contrast take of a request. All of a recording is
// contrasted.
func (e *Engine) describe(from Origin, f *tree.Forest, unsampled bool) count.Request {
	return count.Request{Origin: from, Detailed: f.Detailed || e.config.Recording, Traits: f.Traits(), NoSpans: unsampled}
}

// arrived notes n requests, and whether the rules found anything in them.
func (e *Engine) arrived(n int64, read bool) {
	e.Rules.Allowance.Note(n)
	e.intake.Requests, e.intake.Symbols = e.intake.Requests+n, e.intake.Symbols || read
}
