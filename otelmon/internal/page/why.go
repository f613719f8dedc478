package page

import (
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/contrast"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// groupsExplained is how many violated groups a monitor's card explains. Each has its own view.
const groupsExplained = 3

// why writes what is different about a result's failures, and its examples. The overview has
// the first of each, and only for what is violated.
func (d *document) why(r *markov.Result) {
	violated, brief := r.Verdict == markov.Violated, d.live && d.at.kind == overview
	if len(r.Examples) == 0 || !violated && d.at.kind == overview {
		return
	}
	d.Put(`<div class="why" data-key="{}">`, r.Group)
	if d.at.kind != oneGroup && r.Group != "" {
		d.Put(`<h4 class="group">Why <bdi>{}</bdi> is violated</h4>`, symbol(r.Group))
	}
	differences, examples := r.Differences, r.Examples
	if brief {
		differences, examples = differences[:min(1, len(differences))], examples[:1]
	}
	if violated {
		d.differences(r, differences)
	}
	if len(r.Exits) > 0 && !brief {
		d.exits(r.Exits)
	}
	d.Put(`<h4 class="against">{}</h4><ol class="examples">`, either(brief, "An example", "Examples that count against the goal"))
	for i := range examples {
		d.example(&examples[i])
	}
	d.Put(`</ol></div>`)
}

func (d *document) differences(r *markov.Result, list []markov.Difference) {
	if len(list) == 0 && d.at.kind == question { // a sample has no attributes to contrast
		return
	}
	d.Put(`<h4>What is different about the failures</h4>`)
	if len(list) == 0 {
		d.Put(`<p class="note">Nothing stands out{} among what was read. More attributes can be listed for the contrast.</p>`, either(d.live, " yet", ""))
		return
	}
	d.Put(`<div class="differences">`)
	for _, diff := range list {
		d.Put(`<div class="difference" data-key="{}"><div class="steps">`, diff.Term+" "+diff.Feature)
		switch diff.Kind {
		case contrast.Missing:
			d.Put(`<span>without</span>`)
		case contrast.Symptom:
			d.Put(`<span class="note">symptom</span>`)
		}
		d.Put(`<bdi class="feature">{}</bdi>`, symbol(diff.Feature))
		for i, same := range diff.Same {
			d.Put(`<span class="note">{}</span><bdi>{}</bdi>`, either(i == 0, "the same as", ""), symbol(same))
		}
		if len(r.Terms) > 1 {
			d.Put(`<small>in `)
			d.formula(diff.Term)
			d.Put(`</small>`)
		}
		d.Put(`</div><div class="rates">`)
		d.rate("fails", diff.These)
		d.rate("the rest", diff.Rest)
		d.Put(`</div><p class="about">`)
		d.source(diff.Source)
		d.Put(`</p></div>`)
	}
	d.Put(`</div>`)
}

func (d *document) rate(name string, r contrast.Rate) {
	d.Put(`<span class="note">{}</span>`, name)
	d.meter(r.Estimate)
	d.Put(`<span title="{} of {}">{}</span>`, whole(r.Failed), count(r.Of, "sequence"), r.String())
}

func (d *document) exits(list []markov.Exit) {
	d.Put(`<h4 class="left">Where the last {} left</h4><div class="exits">`, whole(list[0].Of))
	for _, e := range list {
		share := float64(e.Count) / float64(e.Of)
		d.Put(`<div class="steps"><span class="note">after</span><bdi>{}</bdi></div>`, symbol(e.After))
		d.meter(share)
		d.Put(`<span>{}</span>`, percent(share))
	}
	d.Put(`</div>`)
}

func (d *document) example(e *markov.Example) {
	d.Put(`<li data-key="{}"><div class="steps">`, e.TraceID+e.Time.String())
	if e.Before > 0 {
		d.Put(`<span class="note">{} before</span>`, whole(e.Before))
	}
	d.runs(e.Symbols, e.Ended-1, "ended")
	if e.After > 0 {
		d.Put(`<span class="note">{} more</span>`, whole(e.After))
	}
	d.Put(`</div><p class="about">`)
	if e.Amount != nil {
		d.Put(`<span><b>amount {}</b></span>`, e.Amount.String())
	}
	if !e.Time.IsZero() {
		d.Put(`<span>{}</span>`, moment(e.Time, d.view.Time))
	}
	for _, s := range slices.Concat(e.Earlier, []markov.Source{e.Source}) {
		d.source(s)
	}
	d.Put(`</p></li>`)
}

// runs writes symbols, and a run of one symbol once. The one at a place gets a class.
func (d *document) runs(symbols []string, marked int, class string) {
	for i := 0; i < len(symbols); {
		run := 1
		for i != marked && i+run != marked && i+run < len(symbols) && symbols[i+run] == symbols[i] {
			run++
		}
		d.Put(`<bdi class="{}">{}</bdi>`, either(i == marked, class, ""), symbol(symbols[i]))
		if i += run; run > 1 {
			d.Put(`<span class="run">×{}</span>`, run)
		}
	}
}

// source writes where to find a request. A report names files without their directories,
// which are nothing to a reader elsewhere.
func (d *document) source(s markov.Source) {
	switch {
	case s.URL != "":
		d.Put(`<a class="trace" href="{}" target="_blank" rel="noreferrer"><code class="source">{}</code></a>`, s.URL, s.TraceID)
	case s.NotSampled:
		d.Put(`<span><code class="source" title="trace id">{}</code> not sampled</span>`, s.TraceID)
	case s.TraceID != "":
		d.Put(`<code class="source" title="trace id">{}</code>`, s.TraceID)
	case s.Place != "":
		d.Put(`<code class="source" title="where it is">{}</code>`, symbol(s.Place[strings.LastIndexAny(s.Place, `/\`)+1:]))
	}
}

// traceOrPlace writes what may be a trace id, a key or a place.
func (d *document) traceOrPlace(text string) {
	if len(text) == 32 && strings.Trim(text, "0123456789abcdef") == "" {
		d.source(markov.Source{TraceID: text, URL: d.view.TraceURL.Link(text)})
	} else if text != "" {
		d.Put(`<code class="source" title="where it is">{}</code>`, symbol(text))
	}
}

// intake says so if nothing arrives, or nothing that a rule can read.
func (d *document) intake() {
	switch in := d.view.Intake; {
	case in == nil || in.Symbols:
	case in.Requests == 0:
		d.Put(`<p class="warning intake"><b>Nothing arrives</b> No request has finished since the observer started. If the service has traffic, check that ` +
			`the observer is a span processor of the TracerProvider in use, that spans are recorded and ended, or that Middleware wraps the handler.</p>`)
	default:
		d.Put(`<p class="warning intake"><b>Requests give no symbol</b> No rule has matched anything in {}. Check that the attributes and `+
			`span names in the rules are spelt as in your telemetry, and are set before the span ends.</p>`, count(in.Requests, "request"))
	}
}
