package main

import (
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/otelmon/otelmon-go/otelmon/internal/ask"
	"github.com/otelmon/otelmon-go/otelmon/internal/config"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/suggest"
)

// writeSuggestions writes a configuration with the rules and sequences of cfg, and suggestions as its monitors.
func writeSuggestions(w io.Writer, cfg *config.Config, list []suggest.Suggestion, flags string) error {
	var root yaml.Node
	err := root.Encode(struct {
		Symbols   []config.Rule
		Sequences config.Sequences
	}{cfg.Symbols, cfg.Sequences})
	if err != nil {
		return err
	}
	prune(&root)
	if flags != "" {
		root.HeadComment = "To read these files, eval needs the same " + flags + "."
	}
	if cfg.Sequences.Idle.Std() == engine.NoIdle {
		sequences := root.Content[len(root.Content)-1].Content
		sequences[len(sequences)-1].LineComment = "never; a service needs a real one, such as 30m"
	}
	monitors := &yaml.Node{Kind: yaml.SequenceNode}
	for i := range list {
		var entry yaml.Node
		if err := yaml.Unmarshal([]byte(ask.Declare(list[i].Name, list[i].Expr, nil).YAML), &entry); err != nil {
			return fmt.Errorf("writing %s: %w", list[i].Name, err)
		}
		monitor := entry.Content[0].Content[0]
		monitor.HeadComment = printable(list[i].Evidence())
		monitors.Content = append(monitors.Content, monitor)
	}
	root.Content = append(root.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: "monitors"}, monitors)
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	if err := encoder.Encode(&root); err != nil {
		return err
	}
	return encoder.Close()
}

// prune removes the fields that have their zero value, and reports whether n has its own.
func prune(n *yaml.Node) (zero bool) {
	if n.Kind == yaml.ScalarNode {
		return n.Tag == "!!null" || n.Value == "" || n.Tag == "!!bool" && n.Value == "false"
	}
	for i := len(n.Content) - 1; i >= 0; i-- {
		if n.Kind == yaml.SequenceNode {
			prune(n.Content[i])
			continue
		}
		value, field := n.Content[i], n.Content[i-1].Value
		// In map and other, an empty text means no symbol.
		keep := field == "map" && len(value.Content) > 0 || field == "other" && value.Tag != "!!null"
		if i--; !keep && (prune(value) || field == "idle" && value.Value == "0s") {
			n.Content = slices.Delete(n.Content, i, i+2)
		}
	}
	return len(n.Content) == 0
}
