package page

import (
	"encoding/base64"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/page/markup"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// refreshSeconds is how often the live page loads itself again where scripts are off.
const refreshSeconds = 2

// kind says which of the live page's views is meant.
type kind int

const (
	overview kind = iota
	oneMonitor
	oneGroup
	chainGraph
	modelGraph
	callGraph
	oneOperation
	question
)

// A place is what a query asks for.
type place struct {
	kind           kind
	monitor, group string
	operation      operations.Name
	expr, per      string
	paused         bool
}

func placeOf(query url.Values) place {
	p := place{monitor: query.Get("monitor"), group: query.Get("group"), paused: query.Has("paused")}
	switch {
	case query.Has("ask"):
		p.kind, p.expr, p.per = question, strings.TrimSpace(query.Get("ask")), query.Get("per")
	case query.Has("monitor"):
		p.kind = either(query.Has("group"), oneGroup, oneMonitor)
	case query.Get("graph") == "chain":
		p.kind = chainGraph
	case query.Get("graph") == "model":
		p.kind = modelGraph
	case query.Get("graph") == "calls":
		p.kind = callGraph
	case query.Has("operation"):
		p.kind, p.operation = oneOperation, operations.Name{Service: query.Get("service"), Operation: query.Get("operation")}
	}
	return p
}

func (p place) href() string {
	query := url.Values{}
	switch p.kind {
	case oneGroup:
		query.Set("group", p.group)
		fallthrough
	case oneMonitor:
		query.Set("monitor", p.monitor)
	case chainGraph, modelGraph:
		query.Set("graph", either(p.kind == chainGraph, "chain", "model"))
	case callGraph:
		query.Set("graph", "calls")
	case oneOperation:
		query.Set("service", p.operation.Service)
		query.Set("operation", p.operation.Operation)
	case question:
		if query.Set("ask", p.expr); p.per != "" {
			query.Set("per", p.per)
		}
	}
	if p.paused {
		query.Set("paused", "1")
	}
	return "?" + query.Encode()
}

// still tells whether p never refreshes: a large graph takes time to study, and a question to type.
func (p place) still() bool { return p.kind >= chainGraph }

// A document is a live page or a report while it is written.
type document struct {
	markup.Builder
	view *View
	live bool
	at   place
}

// link returns the address of a place, which is paused if this one is.
func (d *document) link(to place) string {
	to.paused = d.at.paused
	return to.href()
}

func livePage(v *View, at place) (body []byte, status int) {
	d := &document{view: v, live: true, at: at}
	d.head("otelmon")
	d.Put(`<link rel="stylesheet" href="?format=css&amp;v={}"><link rel="icon" href="?format=icon">`, url.QueryEscape(digest(styleSheet())[:12]))
	running := !at.paused && !at.still()
	d.Put(`<script type="module" src="?format=js&amp;v={}"></script>`, url.QueryEscape(digest(script)[:12]))
	if running {
		d.Put(`<noscript><meta http-equiv="refresh" content="{}"></noscript></head><body data-running>`, refreshSeconds)
	} else {
		d.Put(`</head><body>`)
	}
	d.Put(`<header class="top"><h1><a href="{}">`, d.link(place{}))
	d.logo()
	d.Put(`</a></h1><nav><time datetime="{}">{}</time>`,
		v.Time.UTC().Format("2006-01-02T15:04:05Z"), v.Time.UTC().Format("15:04:05 UTC"))
	if toggled := at; !at.still() {
		toggled.paused = !at.paused
		d.Put(`<a id="pause" href="{}">{}</a>`, toggled.href(), either(at.paused, "Resume", "Pause"))
	}
	asJSON := "?"
	if at.kind == question {
		asJSON = d.link(at) + "&"
	} else if v.advice != nil {
		d.Put(`<a href="{}">Ask</a>`, d.link(place{kind: question}))
	}
	d.Put(`<a href="{}format=json">JSON</a></nav></header><p id="stale" role="status"></p><main>`, asJSON)
	d.badConfig()
	status = http.StatusOK
	if at.kind == overview {
		d.overview()
	} else if !d.detail() {
		d.Put(`<p class="card note">There is nothing by that name now.</p>`)
		status = http.StatusNotFound
	}
	d.Put("</main></body></html>\n")
	return d.Bytes(), status
}

// Report returns the view as one HTML file that needs no other. The title names
// the data, which has so many sequences and symbols.
func Report(v *View, title string, sequences, symbols int64) []byte {
	d := &document{view: v}
	d.head(title)
	d.Put(`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-{}'; img-src data:; base-uri 'none'; form-action 'none'">`,
		digest(markup.StyleText(styleSheet())))
	d.Style(styleSheet())
	d.Put(`<link rel="icon" href="data:image/svg+xml;base64,{}"></head><body><header class="top"><h1>`, base64.StdEncoding.EncodeToString([]byte(icon)))
	d.logo()
	d.Put(`</h1></header><main><h2 class="title"><bdi>{}</bdi></h2><p class="note">{}, {}</p>`,
		title, count(sequences, "sequence"), count(symbols, "symbol"))
	d.overview()
	d.Put("</main></body></html>\n")
	return d.Bytes()
}

func (d *document) head(title string) {
	if n := d.view.verdicts()[markov.Violated]; n > 0 {
		title = whole(n) + " violated · " + title
	}
	if c := d.view.Config; c != nil && c.Error != "" {
		title = "Bad configuration · " + title
	}
	d.Put(`<!doctype html><html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">`)
	d.Put(`<meta name="color-scheme" content="light dark"><title>{}</title>`, title)
}

func (d *document) logo() {
	d.Put(`<svg width="22" height="22" viewBox="0 0 32 32" aria-hidden="true"><rect width="32" height="32" rx="7" fill="#3558d4"/>` +
		`<path d="M5 6Q9 13 27 13.5v5Q9 19 5 26z" fill="#fff"/></svg>otelmon`)
}

// verdicts counts the monitors that compare, each by its worst group.
func (v *View) verdicts() map[markov.Verdict]int {
	counts := map[markov.Verdict]int{}
	for _, m := range v.monitors() {
		if m[0].Compares {
			counts[m.verdict()]++
		}
	}
	return counts
}

func (d *document) overview() {
	d.Put(`<p class="summary">`)
	counts := d.view.verdicts()
	for _, v := range []markov.Verdict{markov.Violated, markov.Undecided, markov.Holds} {
		if n := counts[v]; n > 0 {
			d.Put(`<span class="pill {}">{} {}</span>`, v.String(), n, either(n > 1, strings.TrimSuffix(v.String(), "s"), v.String()))
		}
	}
	if t := d.view.Traffic; t != nil && d.live {
		if t.Drift.On {
			d.Put(`<span class="pill violated">drift</span>`)
		} else if t.watching() {
			d.Put(`<span class="pill holds">no drift</span>`)
		}
		d.Put(`<span class="note">{}</span>`, count(t.Sequences+t.Shed, t.unit()))
	}
	d.Put(`</p>`)
	d.intake()
	d.warnings(slices.DeleteFunc(slices.Clone(d.view.Warnings), func(w string) bool { // which heads the page
		return d.view.Config != nil && d.view.Config.Error != "" && strings.HasSuffix(w, d.view.Config.Error)
	}), math.MaxInt)
	if len(d.view.Results) == 0 && d.view.Traffic == nil {
		d.Put(`<p class="card note">There is no monitor, and learning is off.</p>`)
	}
	d.monitors()
	d.askBriefly()
	d.traffic()
	d.Put(`<footer>`)
	d.configNote()
	if dropped := d.view.dropped(); dropped != "" {
		d.Put(`<p>Dropped: {}.</p>`, dropped)
	}
	if len(d.view.Results) > 0 {
		d.Put(`<p>A band is the interval {}, and the line in it the estimate. A comparison holds or is violated once the whole interval lies on one side of the goal.</p>`,
			either(d.live, "over time", "by the number of symbols read"))
	}
	d.Put(`</footer>`)
}

// detail writes one monitor, group or graph, and reports whether there is such.
func (d *document) detail() bool {
	d.Put(`<p class="back"><a href="{}">← Overview</a>`, d.link(place{}))
	switch d.at.kind {
	case oneGroup:
		d.Put(`<a class="up" href="{}">All groups of `, d.link(place{monitor: d.at.monitor, kind: oneMonitor}))
		d.formula(oneLine(d.at.monitor))
		d.Put(`</a>`)
	case oneOperation:
		d.Put(`<a class="up" href="{}">All operations</a>`, d.link(place{kind: callGraph}))
	}
	d.Put(`</p>`)
	d.intake()
	if d.at.kind == question {
		if d.view.advice != nil {
			d.question()
		}
		return d.view.advice != nil
	}
	if d.at.still() {
		g := d.diagramAt(d.at)
		if g != nil {
			d.diagram(g)
		}
		return g != nil
	}
	m := slices.DeleteFunc(slices.Clone(d.view.Results), func(r markov.Result) bool {
		return r.Monitor != d.at.monitor || d.at.kind == oneGroup && r.Group != d.at.group
	})
	if len(m) > 0 {
		d.monitor(m, 0, math.MaxInt)
	}
	return len(m) > 0
}
