package main

import (
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/statetimeline"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// A row is 24 wide.
const (
	full, half, third = 24, 12, 8

	replica   = "{{job}} {{instance}}"
	result    = "{{monitor}} {{group}} · " + replica
	objective = "{{monitor}} {{group}} · {{job}} {{namespace}} {{cluster}}"
)

type query struct{ expr, legend string }

func targets(queries []query) (list []cog.Builder[variants.Dataquery]) {
	for i, q := range queries {
		target := prometheus.NewDataqueryBuilder().
			RefId(string(rune('A' + i))).Datasource(datasource).Range().Expr(q.expr).LegendFormat(q.legend)
		if strings.Contains(q.expr, "$__rate_interval") {
			// It is four of these, or else a minute, which may hold a single scrape.
			target.Interval("1m")
		}
		if strings.Contains(q.expr, "otelmon_examples_total") {
			target.Exemplar(true)
		}
		list = append(list, target)
	}
	return list
}

func chart(title, description string, width uint32, queries ...query) *timeseries.PanelBuilder {
	return timeseries.NewPanelBuilder().Title(title).Description(description).Span(width).Height(8).
		Datasource(datasource).Targets(targets(queries)).
		ShowPoints(common.VisibilityModeNever).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
}

type state struct{ value, text, color string }

func timeline(title, description string, q query, states ...state) *statetimeline.PanelBuilder {
	names := map[string]dashboard.ValueMappingResult{}
	for i, s := range states {
		names[s.value] = dashboard.ValueMappingResult{Text: &s.text, Color: &s.color, Index: new(int32(i))}
	}
	return statetimeline.NewPanelBuilder().Title(title).Description(description).Span(full).
		Datasource(datasource).Targets(targets([]query{q})).
		MergeValues(true).ShowValue(common.VisibilityModeAuto).RowHeight(0.9).FillOpacity(80).
		// Colouring by thresholds, the default, would merge states that the mappings keep apart.
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdFixed).FixedColor("gray")).
		Mappings([]dashboard.ValueMapping{{ValueMap: &dashboard.ValueMap{Type: dashboard.MappingTypeValueToText, Options: names}}}).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(false).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeSingle).Sort(common.SortOrderNone))
}

func verdicts() *statetimeline.PanelBuilder {
	return timeline("Verdicts", "A comparison holds or is violated only when its whole interval is on one side of the threshold.",
		query{"otelmon_verdict" + ofResult, result},
		state{"1", "holds", "green"}, state{"0", "undecided", "gray"}, state{"-1", "violated", "red"},
	).Span(2 * third).Height(8)
}

func warnings() *timeseries.PanelBuilder {
	return chart("Warnings", "Why a monitor gives no verdict, or may not mean what its author thinks. The live page has the text of each.", third,
		query{"otelmon_warnings" + ofResult + " > 0", result},
		query{"otelmon_withheld" + ofResult, result + ": {{cause}}"},
	).Min(0).Decimals(0).NoValue("none")
}

func burnRate() *timeseries.PanelBuilder {
	return chart("Burn rate", "The share of bad requests on all replicas, over the share that the objective allows. At 1 the budget just lasts. It needs the shipped Prometheus rules.", half,
		query{"otelmon:burn_rate{" + chosen("job", "monitor", "group") + `, window=~"5m|1h|6h"}`, objective + " {{window}}"},
	).Min(0).NoValue("no objectives")
}

func budgetLeft() *timeseries.PanelBuilder {
	return chart("Budget left", "What remains of the bad requests that the last 30 days allow, on all replicas. It needs the shipped Prometheus rules.", half,
		query{"otelmon:budget_left{" + chosen("job", "monitor", "group") + "}", objective},
	).Max(1).Unit("percentunit").NoValue("no objectives")
}

// band is repeated for each replica. Grafana fills between two series by their
// names, so only a single result gets a filled band, and several get lines.
func band() *timeseries.PanelBuilder {
	results := " and on () count(otelmon_warnings" + ofResult + ")"
	var queries []query
	for _, part := range []string{"upper", "estimate", "lower", "threshold"} {
		series := "otelmon_" + part + ofResult
		queries = append(queries,
			query{series + results + " == 1", part},
			query{series + results + " > 1", "{{job}} {{group}} · " + part})
	}
	type style = []dashboard.DynamicConfigValue
	dashed := dashboard.DynamicConfigValue{Id: "custom.lineStyle", Value: map[string]any{"fill": "dash", "dash": []int{6, 6}}}
	color := func(name string) dashboard.DynamicConfigValue {
		return dashboard.DynamicConfigValue{Id: "color", Value: map[string]string{"mode": "fixed", "fixedColor": name}}
	}
	return chart("Interval at $instance", "A missing end is unbounded. Choose one group to see its band filled.", full, queries...).
		Height(10).Repeat("instance").RepeatDirection(dashboard.PanelRepeatDirectionH).MaxPerRow(3).
		OverrideByName("upper", style{color("blue"), {Id: "custom.fillBelowTo", Value: "lower"}, {Id: "custom.fillOpacity", Value: 25}}).
		OverrideByName("lower", style{color("blue")}).
		OverrideByName("estimate", style{color("dark-blue")}).
		OverrideByRegexp("/estimate$/", style{{Id: "custom.lineWidth", Value: 3}}).
		OverrideByRegexp("/threshold$/", style{color("red"), dashed})
}

func trials() *timeseries.PanelBuilder {
	return chart("Evidence: trials a second", "Settled trials narrow the interval, and lost ones widen it.", third,
		query{"rate(otelmon_trials_total" + ofResult + "[$__rate_interval])", "{{term}} {{outcome}} · " + replica},
	).Min(0)
}

func pending() *timeseries.PanelBuilder {
	return chart("Evidence: open trials", "Trials that have not settled, with the requests in flight. The interval allows for every way in which they could end.", third,
		query{"otelmon_pending" + ofResult, "{{term}} · " + replica},
	).Min(0).Decimals(0)
}

func span() *timeseries.PanelBuilder {
	return chart("Evidence: how far back", "The time since the first trial behind the interval. It falls when the monitor finds that traffic has changed.", third,
		query{"otelmon_span_seconds" + ofResult, result},
	).Min(0).Unit("s")
}

func examples() *timeseries.PanelBuilder {
	return chart("Examples", "Each diamond is the trace of a trial that counts against the goal. It needs exemplar storage in Prometheus, and trace_id linked in the data source.", full,
		query{"clamp_max(increase(otelmon_examples_total" + ofResult + "[$__rate_interval]), 1)", result},
	).Min(0).Max(1.2).Height(5).NoValue("none")
}

func drift() *statetimeline.PanelBuilder {
	return timeline("Drift", "Whether traffic differs from the learned reference. It is empty until there is one. The live page names what changed.",
		query{"otelmon_model_drift" + ofReplica, replica},
		state{"0", "as learned", "green"}, state{"1", "drift", "orange"},
	).Height(5)
}

func surprise() *timeseries.PanelBuilder {
	return chart("Bits a step", "Surprise stays near the entropy rate while all is well. A gain above about 0.01 makes AssumeMarkov unsafe.", third,
		query{"otelmon_model_surprise" + ofReplica, "surprise · " + replica},
		query{"otelmon_model_entropy_rate" + ofReplica, "entropy rate · " + replica},
		query{"otelmon_model_gain" + ofReplica, "gain · " + replica},
	)
}

func anomalies() *timeseries.PanelBuilder {
	rate := func(name string) string { return "rate(" + name + ofReplica + "[$__rate_interval])" }
	return chart("Anomalous sequences", "Their share of the scored ones. By default, up to 0.1% is normal.", third,
		query{rate("otelmon_model_anomalies_total") + " / (" + rate("otelmon_model_scored_total") + " > 0)", replica},
	).Min(0).Unit("percentunit")
}

func states() *timeseries.PanelBuilder {
	return chart("States of the automaton", "They change only when a new model is learned.", third,
		query{"otelmon_model_states" + ofReplica, replica},
	).Min(0).Decimals(0).LineInterpolation(common.LineInterpolationStepAfter)
}

func drops() *timeseries.PanelBuilder {
	return chart("Dropped a second", "What was left out, by reason. Where that could have moved a result, its interval is wider.", full,
		query{"rate(otelmon_dropped_total" + ofReplica + "[$__rate_interval]) > 0", "{{reason}} · " + replica},
	).Min(0).NoValue("none")
}
