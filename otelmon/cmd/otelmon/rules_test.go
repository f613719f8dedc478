package main

import (
	"strings"
	"testing"
)

func TestRulesOfAConfiguration(t *testing.T) {
	config := file(t, "monitors.yaml", `
symbols: [{attribute: group}, {attribute: decision}]
sequences: {key: user.id}
monitors:
  - {name: parity, expr: "min(P(decision=grant | group=$g)) / max(P(decision=grant | group=$g)) >= 0.8", window: 6h}
`)
	args := []string{"rules", "--config", config, "--label", "version", "--selector", "env=prod", "--by", "region",
		"-e", "P(decision=grant | group=A version=2) >= P(decision=grant | version=1 group=A)"}
	if got := otelmon("", args...); got.status != exitBad || got.stdout != "" {
		t.Errorf("keyed monitors gave status %d", got.status)
	} else {
		contains(t, got.stderr, "connector", "--sticky")
	}
	got := succeed(t, append(args, "--sticky")...)
	contains(t, got.stdout, "monitor: parity", "[6h]", "[1h]", `env="prod"`, "by (job, region)",
		`term="P(decision=grant | group=A)",version="2"`, "alert: OtelmonFleetViolated")
	if strings.Contains(got.stdout, `"reason", "keyed"`) {
		t.Error("sticky rules withhold the results of keyed replicas")
	}
}

func TestRulesRefuse(t *testing.T) {
	config := file(t, "monitors.yaml", "symbols: [{attribute: group}]")
	for want, args := range map[string][]string{
		"give a monitor":                 {},
		"unknown command":                {"-e", "P(a)", "traces.json"},
		"^":                              {"-e", "P(a | "},
		"given twice":                    {"-e", "P(a)", "-e", "P(a)"},
		"empty word":                     {"-e", "P(a*)"},
		"grop":                           {"-e", "P(grop=A)", "--config", config},
		"export no transitions":          {"-e", "P(a)", "--assume-markov"},
		"anytime, not bayes":             {"-e", "P(a)", "--method", "bayes"},
		"must be at least 1s":            {"-e", "P(a)", "--window", "-1h"},
		"whole milliseconds":             {"-e", "P(a)", "--window", "1.0001s"},
		"P(b) has none":                  {"-e", "P(a | k=$g) - P(b)"},
		"both inside and outside":        {"-e", "P(a | k=$g) / max(P(a | k=$g))"},
		"the groups of one term":         {"-e", "max(P(a | k=$g) - P(b | k=$g))"},
		"use --by v":                     {"-e", "P(a | v=$g)", "--label", "v"},
		"has the label v twice":          {"-e", "P(a | v=1 v=2)", "--label", "v"},
		"belongs in the condition":       {"-e", "P(v=1)", "--label", "v"},
		"no condition names the label v": {"-e", "P(a | version=1)", "--label", "v"},
		"cannot both split":              {"-e", "P(a | v=1)", "--label", "v", "--by", "v"},
		"as in service_version":          {"-e", "P(a)", "--by", "service.version"},
		"use the label term themselves":  {"-e", "P(a)", "--selector", `term="x"`},
		"expected a matcher":             {"-e", "P(a)", "--selector", `job="x"} or up{job="y"`},
		"missing closing )":              {"-e", "P(a)", "--selector", `job=~"("`},
		"write a backslash twice":        {"-e", "P(a)", "--selector", `job=~"a\.b"`},
	} {
		got := otelmon("", append([]string{"rules"}, args...)...)
		if got.status != exitBad || got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("%q: status %d, want %q in %q", args, got.status, want, got.stderr)
		}
	}
}
