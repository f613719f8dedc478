package page

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// The live overview shows so many of each, and links to the rest.
const (
	overviewCards = 6
	overviewRows  = 12
)

// groupCharts is how many groups of a monitor have their bands side by side.
const groupCharts = 6

// urgency puts violated monitors first, then those with warnings, then undecided ones.
func urgency(r *markov.Result) int {
	switch {
	case r.Compares && r.Verdict == markov.Violated:
		return 0
	case len(r.Warnings) > 0:
		return 1
	case r.Compares && r.Verdict == markov.Undecided:
		return 2
	}
	return 3
}

// pressing returns the most urgent of a monitor's results.
func (m monitor) pressing() *markov.Result {
	most := &m[0]
	for i := range m {
		if cmp.Or(urgency(&m[i])-urgency(most), cmp.Compare(margin(&m[i]), margin(most))) < 0 {
			most = &m[i]
		}
	}
	return most
}

func (d *document) monitors() {
	monitors := d.view.monitors()
	if len(monitors) == 0 {
		return
	}
	d.Put(`<section id="monitors"><h2>Monitors</h2>`)
	cards := monitors
	if len(monitors) > overviewCards {
		slices.SortStableFunc(monitors, func(a, b monitor) int { return urgency(a.pressing()) - urgency(b.pressing()) })
		d.index(monitors)
		if d.live {
			cards = monitors[:overviewCards]
		}
	}
	for i, m := range cards {
		d.monitor(m, i, either(d.live, overviewRows, math.MaxInt))
	}
	d.Put(`</section>`)
}

// index lists all monitors, a line each.
func (d *document) index(monitors []monitor) {
	d.Put(`<div class="card index">`)
	for i, m := range monitors {
		r := m.pressing()
		link := either(d.live, d.link(place{monitor: r.Monitor, kind: oneMonitor}), "#monitor-"+strconv.Itoa(i))
		d.Put(`<div class="row" data-key="{}" title="{}"><span class="label"><a href="{}">`, r.Monitor, r.Sentence, link)
		d.name(r)
		d.Put(`</a>`)
		if m.grouped() {
			d.Put(` <small>for <bdi>{}</bdi>, one of {}</small>`, symbol(r.Group), count(len(m), "group"))
		}
		if len(r.Warnings) > 0 {
			d.Put(` <small class="undecided">has a warning</small>`)
		}
		d.Put(`</span>`)
		d.rowFigures(r, intervalScale([]markov.Result{*r}))
		d.Put(`</div>`)
	}
	d.Put(`</div>`)
}

func (d *document) rowFigures(r *markov.Result, s scale) {
	estimate, lower, upper := figures(r)
	d.interval(r, s)
	d.Put(`<span class="figures"><b>{}</b> <small>{} to {}</small></span><span class="outcome">`, estimate, lower, upper)
	d.verdict(r.Compares, r.Verdict)
	d.Put(`</span>`)
}

func (d *document) verdict(compares bool, v markov.Verdict) {
	if compares {
		d.Put(`<span class="pill {}">{}</span>`, v.String(), v.String())
	}
}

// monitor writes a monitor's card, with at most rows groups and terms.
func (d *document) monitor(m monitor, index, rows int) {
	r := &m[0]
	name, expr := oneLine(r.Monitor), oneLine(r.Expr)
	d.Put(`<article class="card" id="monitor-{}" data-key="{}"><header><h3 class="{}">`, index, r.Monitor, either(name == expr, "code", ""))
	if d.live && d.at.kind == overview {
		d.Put(`<a href="{}">`, d.link(place{monitor: r.Monitor, kind: oneMonitor}))
		d.name(r)
		d.Put(`</a>`)
	} else {
		d.name(r)
	}
	if d.at.kind == oneGroup {
		d.Put(` <small>for <bdi>{}</bdi></small>`, symbol(r.Group))
	}
	d.Put(`</h3>`)
	d.verdict(r.Compares, m.verdict())
	d.Put(`</header>`)
	if name != expr {
		d.Put(`<p class="expr"><code>`)
		d.formula(expr)
		d.Put(`</code></p>`)
	}
	d.notices(m, rows)
	if m.grouped() && d.at.kind != oneGroup {
		d.groups(m, rows)
	} else {
		d.result(r)
		d.why(r)
		d.terms(r, rows)
	}
	d.Put(`</article>`)
}

// name writes a monitor's name, which is its expression unless it was given one.
func (d *document) name(r *markov.Result) {
	if name := oneLine(r.Monitor); name == oneLine(r.Expr) {
		d.formula(name)
	} else {
		d.Put(`<bdi>{}</bdi>`, name)
	}
}

func promise(r *markov.Result) string {
	text := exact(100*r.Confidence) + "% " + r.Method.String() + " interval"
	if r.Window > 0 {
		text += ", last " + syntax.DurationText(r.Window)
	}
	return text
}

// since says where the trials behind a result begin. A report of all trials need not say.
func (d *document) since(r *markov.Result) string {
	switch {
	case r.Since.IsZero() || d.at.kind == question || !d.live && !r.Recent && r.Window == 0:
		return ""
	case d.live:
		return "since " + moment(r.Since, d.view.Time) + ", " + ago(d.view.Time.Sub(r.Since))
	}
	return "since " + moment(r.Since, time.Time{})
}

// notices writes why results have no verdict, and then their other warnings.
func (d *document) notices(m monitor, rows int) {
	var withheld, warnings []string
	for i := range m {
		if why := m[i].Withheld; why != "" && !slices.Contains(withheld, why) {
			withheld = append(withheld, why)
		}
		warnings = append(warnings, m[i].Warnings...)
	}
	for _, why := range withheld[:min(rows, len(withheld))] {
		d.Put(`<p class="warning withheld"><b>No verdict</b> `)
		d.withFix(why)
		d.Put(`</p>`)
	}
	d.warnings(slices.DeleteFunc(warnings, func(w string) bool { return slices.Contains(withheld, w) }), rows)
}

func (d *document) sentence(r *markov.Result) {
	if r.Sentence != "" {
		d.Put(`<p class="sentence">`)
		d.formula(r.Sentence)
		d.Put(`</p>`)
	}
}

func (d *document) result(r *markov.Result) {
	estimate, lower, upper := figures(r)
	d.sentence(r)
	d.Put(`<div class="result"><div class="reading">`)
	if finite(r.Estimate) {
		d.Put(`<p class="big">{}</p>`, estimate)
	} else {
		d.Put(`<p class="big none">No estimate</p>`)
	}
	d.Put(`<p class="range">{} to {}</p><p class="note">{}</p>`, lower, upper, promise(r))
	if r.Compares {
		d.Put(`<p class="note">goal {}</p>`, comparison(r))
	}
	if since := d.since(r); since != "" {
		d.Put(`<p class="note since">{}</p>`, since)
	}
	if r.Waiting != "" && r.Withheld == "" {
		d.Put(`<p class="outlook"><b>Undecided:</b> `)
		d.formula(r.Waiting)
		d.Put(`</p>`)
	}
	d.Put(`</div>`)
	if d.at.kind != question {
		d.band(r, d.view.Bands[seriesOf(r)])
	}
	d.Put(`</div>`)
}

// margin is how far a result's estimate is on the good side of its goal, or 0 without one.
func margin(r *markov.Result) float64 {
	if !r.Compares || math.IsNaN(r.Estimate) {
		return 0
	}
	return either(strings.HasPrefix(r.Op, ">"), r.Estimate-r.Threshold, r.Threshold-r.Estimate)
}

// groups puts a monitor's groups side by side on one scale, the worst first.
func (d *document) groups(m monitor, rows int) {
	shown := slices.Clone(m)
	slices.SortStableFunc(shown, func(a, b markov.Result) int {
		return cmp.Or(urgency(&a)-urgency(&b), cmp.Compare(margin(&a), margin(&b)), strings.Compare(a.Group, b.Group))
	})
	shown = shown[:min(rows, len(shown))]
	s := intervalScale(shown)
	d.sentence(&shown[0]) // each row has its own as its title
	if !d.live || d.at.kind != overview && d.at.kind != question {
		d.worstGroups(shown)
	}
	d.Put(`<div class="groups">`)
	for i := range shown {
		r := &shown[i]
		d.Put(`<div class="row" data-key="{}" title="{}"><span class="label">`, r.Group, r.Sentence)
		if d.live && d.at.kind != question {
			d.Put(`<a href="{}"><bdi>{}</bdi></a>`, d.link(place{monitor: r.Monitor, group: r.Group, kind: oneGroup}), symbol(r.Group))
		} else {
			d.Put(`<bdi>{}</bdi>`, symbol(r.Group))
		}
		d.Put(` <small>`)
		d.formula(d.evidence(r))
		d.Put(`</small></span>`)
		d.rowFigures(r, s)
		d.Put(`</div>`)
	}
	d.Put(`<div class="row axis"><span class="label note">{}{}</span><svg class="bar" width="100%" height="16" aria-hidden="true">`,
		promise(&m[0]), either(m[0].Compares, ", goal "+comparison(&m[0]), ""))
	values, decimals := s.ticks(5)
	for _, x := range values {
		d.Put(`<text x="{}%" y="12" text-anchor="middle">{}</text>`, s.at(x), decimal(x, decimals))
	}
	d.Put(`</svg></div></div>`)
	d.more(len(m)-len(shown), "group", m[0].Monitor)
	if d.live && (d.at.kind == overview || d.at.kind == question) {
		d.why(&shown[0])
	}
}

// worstGroups explains the first groups that are violated, and draws the bands of the first. Both
// come before the list of all, which can be long.
func (d *document) worstGroups(sorted monitor) {
	d.Put(`<div class="multiples">`)
	for i := range sorted[:min(groupCharts, len(sorted))] {
		r := &sorted[i]
		d.Put(`<figure data-key="{}"><figcaption><bdi>{}</bdi> <small>{}</small></figcaption>`, r.Group, symbol(r.Group), d.since(r))
		d.band(r, d.view.Bands[seriesOf(r)])
		d.Put(`</figure>`)
	}
	d.Put(`</div><div class="explained">`)
	for i := 0; i < min(groupsExplained, len(sorted)) && sorted[i].Verdict == markov.Violated; i++ {
		d.why(&sorted[i])
	}
	d.Put(`</div><h4>All groups, the worst first</h4>`)
}

// evidence sums up a group's counts, and what it needs for a verdict.
func (d *document) evidence(r *markov.Result) string {
	var parts []string
	for _, t := range r.Terms {
		part := whole(t.Used.Successes) + " of " + whole(t.Used.Successes+t.Used.Failures)
		if t.Amounts.Func != "" {
			part = strings.Join(append([]string{count(t.Used.Successes+t.Used.Failures, "trial")}, amountRemarks(&t)...), ", ")
		}
		if t.Pending > 0 {
			part += ", " + whole(t.Pending) + " open"
		}
		if t.Lost > 0 {
			part += ", " + whole(t.Lost) + " lost"
		}
		parts = append(parts, part)
	}
	parts = append(parts, d.since(r), either(r.Withheld == "", r.Waiting, ""))
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// terms writes the counts behind a result. Groups that attain a min or max come first.
func (d *document) terms(r *markov.Result, rows int) {
	if len(r.Terms) == 0 {
		return
	}
	terms := slices.Clone(r.Terms)
	decides := func(t *markov.TermResult) bool { return t.Group != "" && slices.Contains(r.Worst, t.Group) }
	slices.SortStableFunc(terms, func(a, b markov.TermResult) int { return either(decides(&a), 0, 1) - either(decides(&b), 0, 1) })
	terms = terms[:min(rows, len(terms))]
	d.Put(`<table class="terms"><thead><tr><th>Term<th colspan="2">{}<th>Successes<th>Trials<th>Open<th>Lost<tbody>`,
		either(slices.ContainsFunc(terms, func(t markov.TermResult) bool { return t.Amounts.Func != "" }), "Value", "Share"))
	for i := range terms {
		t := &terms[i]
		trials, share := t.Used.Successes+t.Used.Failures, shareOf(r, t)
		d.Put(`<tr><td><code>`)
		d.formula(t.Term)
		d.Put(`</code> <small>{}</small>`, termRemarks(t, decides(t)))
		if t.Amounts.Func != "" {
			d.amountCells(t)
		} else {
			d.Put(`<td class="gauge">`)
			d.meter(share)
			d.Put(`<td data-name="share">{}<td data-name="successes">{}`, percent(share), whole(t.Used.Successes))
		}
		d.Put(`<td data-name="trials">{}<td data-name="open" class="{}">{}<td data-name="lost" class="{}">{}`,
			whole(trials), either(t.Pending == 0, "zero", ""), whole(t.Pending), either(t.Lost == 0, "zero", ""), whole(t.Lost))
	}
	d.Put(`</table>`)
	d.more(len(r.Terms)-len(terms), "term", r.Monitor)
}

// shareOf returns the share of successes among the trials behind the interval, or NaN where that
// would claim what the interval does not.
func shareOf(r *markov.Result, t *markov.TermResult) float64 {
	share := float64(t.Used.Successes) / float64(t.Used.Successes+t.Used.Failures)
	return either(math.IsNaN(r.Estimate) || len(r.Terms) == 1 && (share < r.Lower || share > r.Upper), math.NaN(), share)
}

func termRemarks(t *markov.TermResult, decides bool) string {
	remarks := amountRemarks(t)
	if decides {
		remarks = append(remarks, "sets the min or max")
	}
	// That the few newest trials wait for the next look is not worth a word.
	if used, all := t.Used.Successes+t.Used.Failures, t.Successes+t.Failures; float64(used) < 0.9*float64(all) {
		remarks = append(remarks, "the interval leaves out "+count(all-used, "other trial"))
	}
	if t.Doubted > 0 {
		remarks = append(remarks, whole(t.Doubted)+" in doubt")
	}
	return strings.Join(remarks, " · ")
}

// formula writes an expression with each word or quoted value in another script isolated.
// Else two symbols in a right-to-left script would swap places around the | between them.
func (d *document) formula(text string) {
	for text != "" {
		n := strings.IndexAny(text, ` "|=()[]`)
		if quoted, err := strconv.QuotedPrefix(text); err == nil && text[0] == '"' {
			n = len(quoted)
		}
		if n < 0 {
			n = len(text)
		}
		word := text[:max(1, n)]
		if strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII }) {
			d.Put(`<bdi>{}</bdi>`, word)
		} else {
			d.Put(`{}`, word)
		}
		text = text[len(word):]
	}
}

func (d *document) more(n int, noun, monitor string) {
	if n > 0 {
		d.Put(`<p class="more"><a href="{}">{}</a></p>`, d.link(place{monitor: monitor, kind: oneMonitor}), count(n, "more "+noun))
	}
}

// warnings writes at most rows distinct warnings.
func (d *document) warnings(warnings []string, rows int) {
	said := map[string]bool{}
	for _, warning := range warnings {
		if !said[warning] && len(said) < rows {
			d.Put(`<p class="warning"><b>Warning</b> `)
			d.withFix(warning)
			d.Put(`</p>`)
		}
		said[warning] = true
	}
	if len(said) > rows {
		d.Put(`<p class="note">and {}</p>`, count(len(said)-rows, "more warning"))
	}
}
