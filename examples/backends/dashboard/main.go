// Dashboard prints the Grafana dashboard. After a change, run:
//
//	go run -C examples ./backends/dashboard > deploy/grafana-dashboard.json
package main

import (
	"encoding/json"
	"io"
	"log"
	"os"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func main() {
	if err := write(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func write(w io.Writer) error {
	//nolint:staticcheck // its successor's format is not read by Grafana before version 12
	d, err := dashboard.NewDashboardBuilder("otelmon").
		Uid("otelmon").
		Description("Intervals, verdicts and drift from otelmon. Replicas are shown apart, since intervals cannot be averaged.").
		Tags([]string{"otelmon"}).
		Time("now-6h", "now").Refresh("1m").
		Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Variables(variables()).
		WithRow(dashboard.NewRowBuilder("Verdicts")).
		WithPanel(verdicts()).WithPanel(warnings()).
		WithRow(dashboard.NewRowBuilder("Objectives")).
		WithPanel(burnRate()).WithPanel(budgetLeft()).
		WithRow(dashboard.NewRowBuilder("Monitor $monitor").Repeat("monitor")).
		WithPanel(band()).WithPanel(examples()).WithPanel(trials()).WithPanel(pending()).WithPanel(span()).
		WithRow(dashboard.NewRowBuilder("Drift")).
		WithPanel(drift()).WithPanel(surprise()).WithPanel(anomalies()).WithPanel(states()).
		WithRow(dashboard.NewRowBuilder("Drops")).
		WithPanel(drops()).
		Build()
	if err != nil {
		return err
	}
	// Grafana tells panels apart by id, and the builders give none.
	for i, p := range d.Panels {
		if p.RowPanel != nil {
			p.RowPanel.Id = uint32(i + 1)
		} else {
			p.Panel.Id = new(uint32(i + 1))
		}
	}
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(d)
}
