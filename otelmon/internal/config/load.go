package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 4 << 20

// Load reads and validates a YAML file: a configuration by itself, or a
// Collector's that has one otelmon connector.
func Load(path string) (*Config, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	c, err := Read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// Read is Load for a file's content.
func Read(r io.Reader) (*Config, error) {
	var text bytes.Buffer
	c, err := Decode(io.TeeReader(r, &text))
	if err != nil {
		return nil, err
	}
	return c, Locate(c.Validate(), text.Bytes())
}

// Locate gives an error about a monitor the line of its expression in a file, if that has it.
func Locate(err error, text []byte) error {
	refused, ok := errors.AsType[*count.MonitorError](err)
	if !ok {
		return err
	}
	node, _ := onlyDocument(text)
	if connectors := member(node, "connectors"); connectors != nil {
		node, _ = connector(connectors)
	}
	if monitors := member(node, "monitors"); monitors != nil {
		for _, m := range monitors.Content {
			if name := member(m, "name"); name != nil && name.Value == refused.Name {
				return fmt.Errorf("line %d: %w", cmp.Or(member(m, "expr"), name).Line, err)
			}
		}
	}
	return err
}

// ErrEmpty is the error for a file that has nothing but comments and blank space.
var ErrEmpty = errors.New("the file is empty; write {} for the defaults")

// Decode is Read for a caller that has more rules, and so validates by itself.
func Decode(r io.Reader) (*Config, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB", MaxBytes>>20)
	}
	node, err := onlyDocument(text)
	if err != nil {
		return nil, err
	}
	connectors := member(node, "connectors")
	if connectors != nil {
		if node, err = connector(connectors); err != nil {
			return nil, err
		}
	}
	c := new(Config)
	// Decoding comes first as it refuses aliases that expand without bound.
	decodeErr := node.Decode(c)
	if wrongType := (*yaml.TypeError)(nil); decodeErr != nil && !errors.As(decodeErr, &wrongType) {
		return nil, decodeErr
	}
	if err := checkShape(node, reflect.TypeFor[Config](), "the configuration"); err != nil {
		return nil, err
	}
	if decodeErr != nil {
		return nil, decodeErr
	}
	if connectors != nil {
		for i := range c.Monitors { // the Collector reads $$ as $
			c.Monitors[i].Expr = strings.ReplaceAll(c.Monitors[i].Expr, "$$", "$")
		}
		c = c.WithConnectorDefaults()
	}
	return c, nil
}

func onlyDocument(text []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document, second yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, ErrEmpty
	} else if err != nil {
		return nil, withCause(err, text)
	}
	if err := decoder.Decode(&second); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if err == nil && second.Content[0].Tag != "!!null" {
		return nil, fmt.Errorf("line %d: a second YAML document begins; put everything in one", second.Line)
	}
	if document.Content[0].Tag == "!!null" {
		return nil, ErrEmpty
	}
	return document.Content[0], nil
}

// slips are what editors and pasting leave in a file, and the YAML library refuses without naming.
var slips = []struct {
	pattern *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`), "is indented with a tab; use spaces"},
	{regexp.MustCompile(`(?m)(^[ -]*|:)\x{a0}`), "has a no-break space; use a plain one"},
	{regexp.MustCompile("(?m)^```"), "is a fence of Markdown; delete it"},
}

// withCause adds its likely cause to an error of syntax.
func withCause(err error, text []byte) error {
	for _, slip := range slips {
		if at := slip.pattern.FindIndex(text); at != nil {
			return fmt.Errorf("%w (line %d %s)", err, 1+bytes.Count(text[:at[0]], []byte("\n")), slip.cause)
		}
	}
	return err
}

func member(mapping *yaml.Node, name string) *yaml.Node {
	for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i+1]
		}
	}
	return nil
}

func connector(connectors *yaml.Node) (*yaml.Node, error) {
	var names []string
	for i := 0; connectors.Kind == yaml.MappingNode && i < len(connectors.Content); i += 2 {
		if name := connectors.Content[i].Value; name == "otelmon" || strings.HasPrefix(name, "otelmon/") {
			names = append(names, name)
		}
	}
	if len(names) != 1 {
		return nil, fmt.Errorf("line %d: there are %d otelmon connectors; put the settings of one in a file of their own", connectors.Line, len(names))
	}
	return member(connectors, names[0]), nil
}

// checkShape refuses unknown fields and values of the wrong form. The YAML
// library can do the first only for a whole file, and speaks of Go types.
func checkShape(n *yaml.Node, t reflect.Type, name string) error {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if n.Tag == "!!null" {
		if name == "other" {
			return fmt.Errorf(`line %d: other has no value; write "" for no symbol`, n.Line)
		}
		return nil
	}
	switch {
	case t.Kind() == reflect.Struct && n.Kind == yaml.MappingNode:
		return checkFields(n, t, name)
	case t.Kind() == reflect.Slice && n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			if item.Tag == "!!null" {
				return fmt.Errorf("line %d: an entry of %s is empty", item.Line, name)
			}
			if err := checkShape(item, t.Elem(), "an entry of "+name); err != nil {
				return err
			}
		}
		return nil
	case n.Decode(reflect.New(t).Interface()) != nil || t.Kind() == reflect.Int && n.Tag != "!!int":
		return fmt.Errorf("line %d: %s must be %s", n.Line, name, describe(t))
	}
	return nil
}

func checkFields(n *yaml.Node, t reflect.Type, name string) error {
	known := fields(t)
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		var err error
		switch field, ok := known[key.Value]; {
		case ok:
			err = checkShape(value, field, key.Value)
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			err = checkShape(value, reflect.SliceOf(t), name)
		case key.Tag == "!!merge":
			err = checkShape(value, t, name)
		default:
			err = fmt.Errorf("line %d: %s has no field %q; its fields are %s", key.Line, name, key.Value, describeFields(t))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func fields(t reflect.Type) map[string]reflect.Type {
	known := map[string]reflect.Type{}
	for field := range t.Fields() {
		known[field.Tag.Get("yaml")] = field.Type
	}
	return known
}

func describeFields(t reflect.Type) string {
	return strings.Join(slices.Sorted(maps.Keys(fields(t))), ", ")
}

func describe(t reflect.Type) string {
	if t == reflect.TypeFor[Duration]() {
		return aDuration
	}
	switch t.Kind() {
	case reflect.Struct:
		return "a mapping with fields among " + describeFields(t)
	case reflect.Map:
		return "a mapping from values to their replacements, each value once"
	case reflect.Slice:
		return "a list"
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	default:
		return "text"
	}
}
