package otelmonconfig

import (
	"fmt"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/config"
	"github.com/otelmon/otelmon-go/otelmon/internal/defaults"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/live"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

// program is what the observer's other options say.
type program struct {
	live.Config
	// implied adds the rules that ready-made monitors need.
	implied func([]rules.Rule) []rules.Rule
}

// version is what a file and the program come to together.
type version struct {
	// Config is what an observer would start with.
	live.Config
	// monitors are the file's, or the default ones if byDefault.
	monitors  []engine.Monitor
	byDefault bool
	settings  settings
	// unused says which of the file's rules and fields have no effect.
	unused []string
}

// with returns an error if an observer could not start with the file.
func (p *program) with(file *config.Config) (*version, error) {
	own, err := file.Engine()
	if err != nil {
		return nil, err
	}
	v := &version{Config: p.Config, monitors: own.Monitors}
	if err := v.takeSettings(file, own.Default); err != nil {
		return nil, err
	}
	v.takeRules(own.Rules)
	v.Monitors = slices.Concat(p.Monitors, v.monitors)
	if v.byDefault = defaults.Fill(&v.Config.Config); v.byDefault {
		v.monitors = v.Monitors
	}
	for i := range v.monitors {
		m := &v.monitors[i]
		// The file's monitors mean what they do elsewhere, whatever the program's default is.
		if m.FromFile = true; m.Per == nil && own.Default != (engine.Sequences{}) {
			m.Per = &own.Default
		}
	}
	v.Rules, v.Monitors = p.implied(v.Rules), v.beside(p.Monitors)
	return v, v.Validate()
}

// takeRules adds the file's rules to the program's. One that the program has is not read twice,
// and those before it in the file go before it, so that the file's order holds.
func (v *version) takeRules(own []rules.Rule) {
	program := v.Rules
	v.Rules = rules.Supply(program, own, func(have, need *rules.Rule) bool {
		if !readsAlike(have, need) || !slices.ContainsFunc(program, sameRule(*have)) {
			return false
		}
		if !sameRule(*have)(*need) {
			v.unused = append(v.unused, fmt.Sprintf("the rule for %s is not used, as the program has another; give one of them a key of its own with as", need.Name()))
		}
		return true
	})
}

// readsAlike reports whether two rules read the same thing under the same key.
func readsAlike(a, b *rules.Rule) bool {
	return a.Source == b.Source && a.Attribute == b.Attribute && a.SameKey(b) && slices.Equal(a.Spans, b.Spans) && a.Where == nil
}

// beside returns the program's monitors among those running, and then the file's of other names.
func (v *version) beside(running []engine.Monitor) []engine.Monitor {
	list := slices.DeleteFunc(slices.Clone(running), func(m engine.Monitor) bool { return m.FromFile })
	for _, m := range v.monitors {
		if !slices.ContainsFunc(list, named(m.Name)) {
			list = append(list, m)
		}
	}
	return list
}

// overridden says which of the file's monitors the program has replaced or removed.
func (v *version) overridden(running []engine.Monitor) (unused []string) {
	if v.byDefault {
		return nil
	}
	fromFile := map[string]bool{}
	for _, m := range running {
		fromFile[m.Name] = m.FromFile
	}
	for _, m := range v.monitors {
		if own, found := fromFile[m.Name]; !found {
			unused = append(unused, fmt.Sprintf("the monitor %q is not used until the file changes, as the program has removed it", m.Name))
		} else if !own {
			unused = append(unused, fmt.Sprintf("the monitor %q is not used, as the program has one of that name", m.Name))
		}
	}
	return unused
}

func named(name string) func(engine.Monitor) bool {
	return func(m engine.Monitor) bool { return m.Name == name }
}

func sameRule(a rules.Rule) func(rules.Rule) bool {
	return func(b rules.Rule) bool { return rules.Same([]rules.Rule{a}, []rules.Rule{b}) }
}
