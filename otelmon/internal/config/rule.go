package config

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// Rule is a [rules.Rule]. It has exactly one of Attribute, Resource, Number and Read.
type Rule struct {
	// Attribute is an attribute of spans, events and log records, or a column.
	Attribute string `yaml:"attribute" mapstructure:"attribute"`
	// Resource is an attribute of the entry span's resource.
	Resource string `yaml:"resource" mapstructure:"resource"`
	// Number is an attribute or a column that gives a number, and no symbol.
	Number string `yaml:"number" mapstructure:"number"`
	// Read is name, events, status, result, route, duration, request or inbound.
	Read string `yaml:"read" mapstructure:"read"`

	// As replaces the key of the symbols.
	As string `yaml:"as" mapstructure:"as"`
	// Buckets are rising upper ends: durations such as 250ms for duration,
	// request and inbound, and otherwise numbers.
	Buckets []any             `yaml:"buckets" mapstructure:"buckets"`
	Map     map[string]string `yaml:"map" mapstructure:"map"`
	Other   *string           `yaml:"other" mapstructure:"other"`

	EntryOnly bool     `yaml:"entry_only" mapstructure:"entry_only"`
	Spans     []string `yaml:"spans" mapstructure:"spans"`
	After     bool     `yaml:"after" mapstructure:"after"`
}

const (
	// request stands for the route, status and duration of the entry span.
	request = "request"
	// inbound stands for [rules.Inbound].
	inbound = "inbound"
)

var errOneSource = errors.New("give exactly one of attribute, resource, number and read")

var sources = map[string]rules.Source{
	"name": rules.SpanName, "events": rules.EventName, "status": rules.Status, "result": rules.Result,
	"route": rules.Route, "duration": rules.Duration, request: rules.Duration, inbound: rules.Duration,
}

func (r *Rule) rules() ([]rules.Rule, error) {
	rule := rules.Rule{Key: r.As, Map: r.Map, Other: r.Other, EntryOnly: r.EntryOnly, Spans: r.Spans, After: r.After}
	switch {
	case r.Number != "" && r.Attribute+r.Resource+r.Read != "":
		return nil, errOneSource
	case r.Number != "":
		rule.Source, rule.Attribute = rules.Number, r.Number
	case r.Attribute != "" && r.Resource == "" && r.Read == "":
		rule.Source, rule.Attribute = rules.Attr, r.Attribute
	case r.Attribute == "" && r.Resource != "" && r.Read == "":
		rule.Source, rule.Attribute = rules.Resource, r.Resource
	case r.Attribute == "" && r.Resource == "" && r.Read != "":
		if rule.Source = sources[r.Read]; rule.Source == 0 {
			return nil, fmt.Errorf("read is %q; use name, events, status, result, route, duration, request or inbound", r.Read)
		}
	default:
		return nil, errOneSource
	}
	for _, b := range r.Buckets {
		bound, err := parseBound(fmt.Sprint(b), rule.Source == rules.Duration)
		if err != nil {
			return nil, err
		}
		rule.Bounds = append(rule.Bounds, bound)
	}
	if err := check(rule); err != nil {
		return nil, err
	}
	switch r.Read {
	case request:
		return r.several(rules.Request(), rule.Bounds)
	case inbound:
		return r.several(rules.Inbound(nil), rule.Bounds)
	}
	return []rules.Rule{rule}, nil
}

// several applies r's settings to the rules that it stands for.
func (r *Rule) several(list []rules.Rule, bounds []float64) ([]rules.Rule, error) {
	if r.As != "" || len(r.Map) > 0 || r.Other != nil {
		return nil, fmt.Errorf("%s gives several keys, so it cannot have as, map or other; read route, status and duration one by one", r.Read)
	}
	for i := range list {
		list[i].Spans, list[i].After = r.Spans, r.After
		if list[i].Source == rules.Duration {
			list[i].Bounds = bounds
		}
	}
	return list, nil
}

func parseBound(text string, duration bool) (float64, error) {
	if duration {
		d, err := syntax.ParseDuration(text)
		if err != nil {
			return 0, fmt.Errorf("the bucket %q is not a duration such as 250ms", text)
		}
		return float64(d), nil
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, fmt.Errorf("the bucket %q is not a number", text)
	}
	return x, nil
}

// check compiles a rule by itself, so that an error can name its entry.
func check(rule rules.Rule) error {
	alphabet, err := symbol.NewAlphabet(symbol.Limits{})
	if err != nil {
		return err
	}
	_, err = rules.Compile(alphabet, nil, []rules.Rule{rule}, nil)
	if cause := errors.Unwrap(err); cause != nil {
		return cause
	}
	return err
}
