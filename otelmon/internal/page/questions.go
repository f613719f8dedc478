package page

import (
	"math"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/otelmon/otelmon-go/otelmon/internal/ask"
	"github.com/otelmon/otelmon-go/otelmon/internal/defaults"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/page/markup"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// firstSuggestions is how many the overview has while no monitor has a goal.
const firstSuggestions = 4

// askBriefly writes the overview's part: a field, and what to declare next.
func (d *document) askBriefly() {
	a := d.view.advice
	if a == nil {
		return
	}
	d.Put(`<section id="ask"><h2>Ask</h2><div class="card">`)
	d.form("")
	d.Put(`<p class="scriptless"><a href="{}">Ask a question of recent traffic</a></p>`, d.link(place{kind: question}))
	hasGoal := slices.ContainsFunc(d.view.Results, func(r markov.Result) bool { return r.Compares })
	if n := len(a.suggestions); hasGoal && n > 0 {
		d.Put(`<p class="more"><a href="{}">{}</a></p>`, d.link(place{kind: question}), count(n, "suggested monitor"))
	}
	d.Put(`</div>`)
	if !hasGoal {
		d.next(a)
	}
	d.Put(`</section>`)
}

// next tells a service that has no goal yet how to get one.
func (d *document) next(a *advice) {
	d.Put(`<div class="card" id="next"><h3>What to declare next</h3>` +
		`<p class="note">No monitor has a goal yet, so none can be violated and no alert can fire. `)
	if n := len(a.suggestions); n > 0 {
		d.Put(`Recent traffic meets these with a margin. Follow one for its Go and YAML.</p>`)
		d.suggestions(a.suggestions[:min(n, firstSuggestions)])
		if n > firstSuggestions {
			d.Put(`<p class="more"><a href="{}">{}</a></p>`, d.link(place{kind: question}), count(n-firstSuggestions, "more suggestion"))
		}
	} else {
		d.Put(`Goals that fit your traffic will be suggested here after a few hundred requests.</p>`)
	}
	if !d.view.hasDefaults() {
		d.Put(`</div>`)
		return
	}
	d.Put(`<h4>Or objectives for all routes, with figures of your own</h4>`)
	d.code("Go", `otelmon.ErrorObjective("errors", 0.999),`+"\n"+`otelmon.LatencyObjective("latency", 300*time.Millisecond, 0.99),`)
	d.Put(`<h4>And to ask about what happens inside a request, name its steps</h4>`)
	d.code("Go", `otelmon.WithSymbols(otelmon.Entry(), otelmon.Result("a span's name"), otelmon.Attr("an.attribute")),`)
	d.Put(`<p class="note more">These are options of otelmon.New, whose monitors errors and latency are there only until you declare a rule or a monitor.</p></div>`)
}

// hasDefaults reports whether the monitors are those of a service that declares nothing.
func (v *View) hasDefaults() bool {
	return slices.EqualFunc(v.monitors(), defaults.Service.Monitors(), func(m monitor, d engine.Monitor) bool { return m[0].Expr == d.Expr })
}

// form writes the field for a question, with all that it can name.
func (d *document) form(expr string) {
	a, whole := d.view.advice, d.at.kind == question
	d.Put(`<form class="{}" method="get"><div class="question"><input id="question" name="ask" value="{}" maxlength="{}" placeholder="{}" `+
		`aria-label="An expression" autocomplete="off" autocapitalize="off" spellcheck="false"`,
		either(whole, "whole", "brief"), expr, ask.MaxBytes, "An expression, such as "+exampleOf(a.known))
	if answer := d.view.answer; answer != nil && answer.Fault != nil && answer.Fault.Offset >= 0 {
		d.Put(` data-caret="{}"`, len(utf16.Encode([]rune(markup.Visible(expr[:min(len(expr), answer.Fault.Offset)])))))
	}
	if whole {
		d.Put(` autofocus`)
	}
	d.Put(`>`)
	if len(a.samples) > 1 {
		d.Put(`<select name="per" aria-label="What one sequence is">`)
		for _, s := range a.samples {
			if d.Put(`<option value="{}"`, s.Per); s.Per == d.at.per {
				d.Put(` selected`)
			}
			d.Put(`>per {}</option>`, s.Per)
		}
		d.Put(`</select>`)
	}
	if d.at.paused {
		d.Put(`<input type="hidden" name="paused" value="1">`)
	}
	d.Put(`<button>Ask</button></div><div class="offers" role="group" aria-label="Known symbols and numbers">`)
	for _, name := range a.known.Numbers {
		d.Put(`<button type="button" dir="ltr">sum({})</button>`, name)
	}
	for _, text := range a.known.Symbols {
		d.Put(`<button type="button" dir="ltr">{}</button>`, text)
	}
	d.Put(`</div><p class="note"><code>P(b | a)</code> is how often b comes right after a, <code>P(.* b | first a)</code> how often at any time after, ` +
		`and <code>Q(0.99, sum(x) | a)</code> a quantile. Add a goal such as <code>&gt;= 0.9</code> for a verdict. Asking declares nothing.</p></form>`)
}

func exampleOf(known ask.Known) string {
	if slices.Contains(known.Symbols, "route=$g") && slices.Contains(known.Symbols, "status=ok") {
		return "P(status=error | route=$g) < 0.01"
	}
	if plain := slices.DeleteFunc(slices.Clone(known.Symbols), func(s string) bool { return strings.HasSuffix(s, "$g") }); len(plain) > 1 {
		return "P(" + plain[len(plain)-1] + " | " + plain[0] + ")"
	}
	return "P(b | a) >= 0.9"
}

// question writes the view for asking, which never refreshes.
func (d *document) question() {
	answer, a := d.view.answer, d.view.advice
	d.Put(`<section id="ask"><h2>Ask</h2><div class="card">`)
	if answer != nil {
		d.form(answer.Expr)
	} else {
		d.form("")
	}
	d.Put(`</div>`)
	switch {
	case answer == nil:
	case answer.Fault != nil:
		d.fault(answer)
	default:
		if i := slices.IndexFunc(a.suggestions, func(s suggestion) bool { return s.Expr == answer.Expr }); i >= 0 && answer.Sample.Per == a.samples[0].Per {
			answer.Declaration = a.suggestions[i].Declaration // which has a better name
		}
		d.answer(answer)
	}
	d.Put(`</section><section id="suggestions"><h2>Suggestions</h2><div class="card">`)
	if len(a.suggestions) == 0 {
		d.Put(`<p class="note">There is none yet. A suggestion takes a few hundred sequences, and a goal that is not declared already.</p>`)
	} else {
		d.Put(`<p class="note">Goals that {} meets with a margin, the best first. Follow one for its Go and YAML.</p>`, d.basis(a.samples[0]))
		d.suggestions(a.suggestions)
	}
	d.Put(`</div></section>`)
}

func (d *document) suggestions(list []suggestion) {
	d.Put(`<ol class="suggestions">`)
	for i := range list {
		s := &list[i]
		d.Put(`<li data-key="{}"><a href="{}"><code>`, s.Name, d.link(place{kind: question, expr: s.Expr}))
		d.formula(s.Expr)
		d.Put(`</code></a><span class="note">`)
		d.formula(s.Evidence())
		d.Put(`</span></li>`)
	}
	d.Put(`</ol>`)
}

func (d *document) fault(a *ask.Answer) {
	f := a.Fault
	d.Put(`<div class="card" id="answer" role="alert"><p class="violated">`)
	d.formula(f.Message)
	d.Put(`</p>`)
	if f.Offset >= 0 && f.Offset <= len(a.Expr) {
		rest := a.Expr[f.Offset:]
		word, _, _ := strings.Cut(rest, " ")
		d.Put(`<p class="fault"><code>`)
		d.formula(a.Expr[:f.Offset])
		d.Put(`<mark>{}</mark>`, either(word == "", " ", word))
		d.formula(rest[len(word):])
		d.Put(`</code></p>`)
	}
	d.corrected(f.Corrected)
	d.Put(`</div>`)
}

func (d *document) corrected(expr string) {
	if expr != "" {
		d.Put(`<p class="fault">Did you mean <a id="corrected" href="{}"><code>`, d.link(place{kind: question, expr: expr, per: d.at.per}))
		d.formula(expr)
		d.Put(`</code></a>?</p>`)
	}
}

// withFix writes a warning, in which a corrected expression is a link that asks it.
func (d *document) withFix(warning string) {
	text, fix := syntax.CutFix(warning)
	if fix == "" || d.view.advice == nil || len(fix) > ask.MaxBytes {
		d.formula(warning)
		return
	}
	d.formula(text)
	d.Put(`; try: <a class="fix" href="{}"><code>`, d.link(place{kind: question, expr: fix, per: d.at.per}))
	d.formula(fix)
	d.Put(`</code></a>`)
}

// basis says what a sample is of.
func (d *document) basis(b ask.Basis) string {
	unit := either(b.Per == "request", "request", either(b.Stream, "part", "sequence"))
	text := "a sample of " + count(b.Sequences, unit) + either(b.Stream, " of the stream", "")
	return text + " (" + either(b.Share < 1, percent(b.Share)+" of those", "all") + " from " + moment(b.Since, d.view.Time) + " to " + moment(b.Until, d.view.Time) + ")"
}

func (d *document) answer(a *ask.Answer) {
	m := monitor(a.Results)
	d.Put(`<article class="card" id="answer"><header><h3 class="code">`)
	d.formula(oneLine(a.Expr))
	d.Put(`</h3>`)
	d.verdict(m[0].Compares, m.verdict())
	d.Put(`</header><p class="sampled"><b>Sample</b> This is about {}. No monitor watches it.</p>`, d.basis(a.Sample))
	d.notices(m, overviewRows)
	if m.grouped() {
		d.groups(m, math.MaxInt)
	} else {
		d.result(&m[0])
		d.why(&m[0])
		d.terms(&m[0], math.MaxInt)
	}
	d.Put(`<h4>To watch it from now on</h4>`)
	d.code("Go", a.Go+",")
	if a.YAML != "" {
		d.code("YAML", "monitors:\n  "+strings.ReplaceAll(strings.TrimSpace(a.YAML), "\n", "\n  "))
	}
	if d.view.hasDefaults() {
		d.Put(`<p class="note more">This takes the place of the monitors errors and latency. SetMonitor, with the same arguments, keeps them.</p>`)
	}
	d.Put(`</article>`)
}

// code writes text to be copied.
func (d *document) code(language, text string) {
	d.Put(`<div class="declare"><small>{}</small><pre dir="ltr">`, language)
	d.lines(text)
	d.Put(`</pre></div>`)
}

func (d *document) lines(text string) {
	for i, line := range strings.Split(text, "\n") {
		if i > 0 {
			d.Put("\n")
		}
		d.Put(`{}`, line)
	}
}
