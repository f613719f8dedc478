package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/otelmon/otelmon-go/otelmon/internal/config"
	"github.com/otelmon/otelmon-go/otelmon/internal/promql"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
)

var errKeyed = errors.New("sequences have a key, and one that reaches several replicas is cut to pieces, which gives wrong numbers; " +
	"use the Collector connector (docs/collector.md), or add --sticky if all requests of a key reach one replica")

type rulesCommand struct {
	con      *console
	monitors monitorFlags
	config   string
	opts     promql.Options
}

func newRules(con *console) *cobra.Command {
	r := &rulesCommand{con: con}
	cmd := &cobra.Command{
		Use:   "rules [flags] -e EXPR...",
		Short: "Print Prometheus rules that judge a whole fleet",
		Long: `Print Prometheus recording and alerting rules that sum the trials of all replicas
over a window, an hour by default, and compute each monitor's interval and verdict
as otelmon_fleet:lower, :upper, :estimate and :verdict. Each job gets its own result.

Replicas must declare each term, in a monitor of any name. With --label, a
condition can name a Prometheus label, which the replicas need not know.`,
		Example: `  otelmon rules --selector 'job="shop"' -e 'P(status=error) <= 0.01' > otelmon.rules.yml
  otelmon rules --config monitors.yaml --by region --window 6h
  otelmon rules --label version \
      -e 'P(status=error | version=canary) - P(status=error | version=stable) <= 0.01'`,
		Args:                  cobra.NoArgs,
		DisableFlagsInUseLine: true,
		RunE:                  r.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	r.monitors.register(cmd)
	// These two are known only so that their refusal can give the reason.
	flags.Lookup("method").Hidden, flags.Lookup("assume-markov").Hidden = true, true
	flags.StringVar(&r.config, "config", "", "read monitors from this YAML `FILE`, or from a Collector's")
	flags.StringArrayVar(&r.opts.Selectors, "selector", nil, "sum only the replicas with these label `MATCHERS`, such as 'job=\"shop\",env=\"prod\"'")
	flags.StringSliceVar(&r.opts.By, "by", nil, "give a result for each value of this `LABEL`, besides job")
	flags.BoolVar(&r.opts.PoolJobs, "pool-jobs", false, "sum different jobs too")
	flags.StringSliceVar(&r.opts.Labels, "label", nil, "in conditions, read `LABEL`=value as the replicas with that Prometheus label")
	flags.BoolVar(&r.opts.Sticky, "sticky", false, "declare that all requests with one key reach one replica")
	return cmd
}

func (r *rulesCommand) run(cmd *cobra.Command, _ []string) (err error) {
	cfg := new(config.Config)
	if r.config != "" {
		if cfg, err = config.Load(r.config); err != nil {
			return err
		}
	}
	keyed := func(m config.Monitor) bool {
		return !m.PerRequest && (cmp.Or(m.Key, cfg.Sequences.Key) != "" || m.FollowLinks || cfg.Sequences.FollowLinks)
	}
	if !r.opts.Sticky && (slices.ContainsFunc(cfg.Monitors, keyed) || cmd.Flags().Changed("expr") && keyed(config.Monitor{})) {
		return errKeyed
	}
	specs, err := r.monitors.specs(cmd, cfg)
	if err != nil {
		return err
	}
	list, err := cfg.Rules()
	if err != nil {
		return err
	}
	if r.opts.Symbols.Stream = cfg.Sequences.Stream; len(list) > 0 {
		rules.Describe(&r.opts.Symbols, list)
		r.opts.Symbols.Numbers, r.opts.Symbols.Setting = rules.NumberNames(list), rules.Setting(list, false)
	}
	text, err := promql.Rules(specs, r.opts)
	if err != nil {
		return err
	}
	_, err = r.con.out.Write(text)
	return err
}
