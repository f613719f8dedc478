package config

import (
	"fmt"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// Duration is a length of time, written as in an expression: 250ms, 1h30m or 7d.
type Duration time.Duration

const aDuration = "a duration such as 90s, 30m, 24h or 7d"

// UnmarshalText is how the Collector's confmap reads a duration.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := syntax.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("%q is not %s", text, aDuration)
	}
	*d = Duration(parsed)
	return nil
}

// UnmarshalYAML makes a bad duration an error of type, after which decoding goes on, so that
// [Read] can name its line and its field.
func (d *Duration) UnmarshalYAML(n *yaml.Node) error {
	if err := d.UnmarshalText([]byte(n.Value)); err != nil {
		return &yaml.TypeError{Errors: []string{err.Error()}}
	}
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Duration) String() string { return d.Std().String() }

// Std returns d as the standard library has it.
func (d Duration) Std() time.Duration { return time.Duration(d) }
