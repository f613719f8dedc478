package main

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// Group names come from traffic, and must stay text in a query. Grafana's regex
// format escapes them for a regular expression, but not for a PromQL string. So
// they go in a raw string, which only a backtick can end. A variable cuts its
// values before the first backtick, and the matcher allows for the rest.
const (
	beforeBacktick = "/^([^`]*)/"
	matcherFormat  = "%[1]s=~`(?s)(?:${%[1]s:regex})(?:\\x60.*)?`"
)

// chosen returns matchers for the chosen values of the labels' variables.
func chosen(labels ...string) string {
	matchers := make([]string, len(labels))
	for i, label := range labels {
		matchers[i] = fmt.Sprintf(matcherFormat, label)
	}
	return strings.Join(matchers, ", ")
}

var (
	ofReplica = "{" + chosen("job", "instance") + "}"
	ofResult  = "{" + chosen("job", "instance", "monitor", "group") + "}"

	datasource = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
)

func variables() []cog.Builder[dashboard.VariableModel] {
	// Every observer has otelmon_dropped_total, and every result otelmon_warnings.
	return []cog.Builder[dashboard.VariableModel]{
		dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus"),
		variable("job", "Service", "otelmon_dropped_total"),
		variable("instance", "Replica", "otelmon_dropped_total{"+chosen("job")+"}"),
		variable("monitor", "Monitor", "otelmon_warnings"+ofReplica),
		variable("group", "Group", "otelmon_warnings{"+chosen("job", "instance", "monitor")+"}"),
	}
}

func variable(label, title, series string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(label).Label(title).
		Datasource(datasource).
		Query(dashboard.StringOrMap{String: new(fmt.Sprintf("label_values(%s, %s)", series, label))}).
		Regex(beforeBacktick).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).
		Sort(dashboard.VariableSortAlphabeticalAsc).
		Multi(true).AllowCustomValue(false).
		// All also matches a series without the label.
		IncludeAll(true).AllValue(".*").
		Current(dashboard.VariableOption{
			Text:  dashboard.StringOrArrayOfString{ArrayOfString: []string{"All"}},
			Value: dashboard.StringOrArrayOfString{ArrayOfString: []string{"$__all"}},
		})
}
