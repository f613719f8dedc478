package otelmon

import (
	"net/http"

	"github.com/otelmon/otelmon-go/otelmon/internal/page"
)

// Handler returns a read-only page of the monitors, the learned model and some
// recent sequences. It suggests monitors, and answers any expression from a
// sample of recent traffic, which changes nothing. With ?format=json it gives the
// same as JSON. It works at any path, and loads nothing from elsewhere:
//
//	debug.Handle("/debug/otelmon/", mon.Handler())
//
// The page shows symbols and trace ids, and checks no credentials, so mount it
// where you would mount net/http/pprof and not on a public port.
//
// The first call starts a goroutine that records the intervals for the page's
// charts until [Observer.Shutdown]. Later calls return the same handler.
func (o *Observer) Handler() http.Handler {
	o.pageOnce.Do(func() {
		live := page.NewLive(o.pageView, o.source.Config().Now).WithQuestions(o.source.Recent)
		o.page = live
		o.jobs.every(page.SampleInterval, live.Sample)
	})
	return o.page
}

func (o *Observer) pageView() page.View {
	r := o.source.Report()
	return page.View{
		Time: r.Time, Intake: &r.Intake, Config: r.Config, TraceURL: o.source.Config().TraceURL,
		Results: r.Results, Warnings: r.Warnings(), Dropped: r.Dropped.ByReason(), Traffic: page.TrafficOf(r.Learner),
	}
}
