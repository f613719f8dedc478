package otelmonconfig

import (
	"fmt"
	"maps"
	"slices"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/config"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/example"
)

// settings are the values that only a restart can change, by the names of their fields.
type settings map[string]any

func (s settings) changedFrom(old settings) (names []string) {
	both := maps.Clone(old)
	maps.Copy(both, s)
	for name := range both {
		if s[name] != old[name] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// take gives a setting the file's value, unless the program has given it one.
func take[T comparable](v *version, name string, setting *T, file T) {
	var zero T
	switch {
	case file == zero || file == *setting:
	case *setting == zero:
		*setting, v.settings[name] = file, file
	default:
		v.unused = append(v.unused, name+" gives way to the program's own setting")
	}
}

// takeSettings reads all of a file but its symbols and monitors. What it leaves out has the
// library's default, which fits one service.
func (v *version) takeSettings(file *config.Config, sequences engine.Sequences) error {
	v.settings = settings{}
	if none := (engine.Sequences{}); v.Default == none || sequences == none || sequences == v.Default {
		take(v, "sequences", &v.Default, sequences)
	} else {
		v.unused = append(v.unused, "sequences holds only for the file's monitors, as the program has its own")
	}
	take(v, "rules_only", &v.RulesOnly, file.RulesOnly)
	take(v, "trace_url", &v.TraceURL, example.TraceURL(file.TraceURL))
	if len(file.Contrast) > 0 {
		v.settings["contrast"] = fmt.Sprintf("%q", file.Contrast)
		v.Contrast = slices.Concat(v.Contrast, slices.DeleteFunc(slices.Clone(file.Contrast), func(name string) bool { return slices.Contains(v.Contrast, name) }))
	}

	l := file.Limits
	take(v, "limits.symbols", &v.Limits.Symbols, l.Symbols)
	take(v, "limits.values_per_key", &v.Limits.ValuesPerKey, l.ValuesPerKey)
	take(v, "limits.symbol_bytes", &v.Limits.SymbolBytes, l.SymbolBytes)
	take(v, "limits.groups", &v.Limits.Groups, l.Groups)
	take(v, "limits.length", &v.Limits.Length, l.Length)
	take(v, "limits.sequences", &v.Limits.Sequences, l.Sequences)
	take(v, "limits.held", &v.Held, l.Held)
	take(v, "limits.age", &v.Age, l.Age.Std())
	take(v, "limits.series", &v.Series, l.Series)

	for _, field := range []struct {
		name    string
		given   bool
		instead string
	}{
		{"storage", file.Storage != "", "; a service keeps its counts with WithStateFile"},
		{"traces", file.Traces != config.Traces{}, ""},
		{"metrics_flush_interval", file.MetricsFlushInterval != 0, "; a service's MeterProvider has the interval"},
		{"limits.remembered", l.Remembered != 0, ""},
		{"learner.reference", file.Learner.Reference != "", "; a service accepts a drift with AcceptDrift"},
	} {
		if field.given {
			v.unused = append(v.unused, field.name+" is not used, as only the connector has it"+field.instead)
		}
	}
	return v.takeLearner(file.Learner)
}

func (v *version) takeLearner(l config.Learner) error {
	l.Reference = ""
	switch {
	case v.Learner == nil:
		if !l.Disabled && l != (config.Learner{}) {
			v.unused = append(v.unused, "learner is not used, as the program has turned learning off")
		}
		return nil
	case l.Disabled:
		v.Learner, v.settings["learner.disabled"] = nil, true
		return nil
	}
	v.Learner = new(*v.Learner)
	take(v, "learner.buffer_symbols", &v.Learner.BufferSymbols, l.BufferSymbols)
	take(v, "learner.cpu_share", &v.Learner.CPUShare, l.CPUShare)
	take(v, "learner.anomaly_rate", &v.Learner.AnomalyRate, l.AnomalyRate)
	take(v, "learner.tolerance", &v.Learner.Tolerance, l.Tolerance)
	take(v, "learner.warmup", &v.Learner.Warmup, l.Warmup.Std())
	take(v, "learner.growth", &v.Learner.Growth, l.Growth.Std())
	if l.Model != "" && v.Learner.Model != nil {
		v.unused = append(v.unused, "learner.model gives way to the program's own setting")
	} else if l.Model != "" {
		var err error
		if v.Learner.Model, err = baseline.Load(l.Model); err != nil {
			return fmt.Errorf("learner.model: %w", err)
		}
		v.settings["learner.model"] = l.Model
	}
	check := *v.Learner
	check.Stream = v.Default.Stream
	return check.Check()
}
