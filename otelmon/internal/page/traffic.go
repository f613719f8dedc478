package page

import (
	"maps"
	"slices"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
)

// stream tells whether the traffic is one endless stream, as far as is known.
func (t *Traffic) stream() bool {
	if t.Automaton != nil {
		return t.Automaton.Stream()
	}
	return len(t.Chain) > 0 && !slices.ContainsFunc(t.Chain, func(c learner.Transition) bool { return c.From == start })
}

func (t *Traffic) unit() string { return either(t.stream(), "block", "sequence") }

func (t *Traffic) watching() bool { return t.Watching }

func (d *document) traffic() {
	t := d.view.Traffic
	if t == nil {
		return
	}
	d.Put(`<section id="model"><h2>Model</h2>`)
	if len(t.Suspects) > 0 {
		d.suspects(t)
	}
	if t.Drift.Sequences > 0 || t.Drift.On && len(t.Suspects) == 0 {
		d.drift(t)
	}
	if t.Automaton != nil || t.Sequences > 0 || len(t.Graph) == 0 {
		d.tiles(t)
	}
	d.calls(t)
	d.graphs()
	d.Put(`</section>`)
	if len(t.Surprising)+len(t.Recent) == 0 {
		return
	}
	d.Put(`<section id="sequences"><h2>Sequences</h2>`)
	d.examples("Most surprising", "By the bits that the model needs for each. The step that it expected least is marked.", t.Surprising, true)
	d.examples(either(d.live, "Recent", "First"), "What the rules produce.", t.Recent, false)
	d.Put(`</section>`)
}

func (d *document) tiles(t *Traffic) {
	tile := func(name, value, class, note string) {
		d.Put(`<div><dt>{}</dt><dd class="value {}">{}</dd><dd class="note">{}</dd></div>`, name, class, value, note)
	}
	if t.Automaton == nil {
		d.Put(`<p class="card note">There is no model{} after {}.</p>`, either(d.live, " yet", ""), count(t.Sequences, t.unit()))
		return
	}
	d.Put(`<dl class="card tiles">`)
	switch {
	case !d.live:
	case t.Drift.On:
		tile("Drift", "On", "violated", count(t.Drift.Alarms, "alarm")+" so far")
	case t.watching():
		tile("Drift", "None", "holds", "the reference is "+string(t.Stage))
	default:
		tile("Drift", "Not judged", "", "the model is warming up")
	}
	tile("States", whole(t.States), "", "from "+count(t.ModelSymbols, "symbol")+either(d.live, ", "+ago(t.ModelAge), ""))
	if d.live {
		tile("Surprise", decimal(t.Surprise, 2), "", "bits a step; "+decimal(t.EntropyRate, 2)+" is normal")
	} else {
		tile("Entropy rate", decimal(t.EntropyRate, 2), "", "bits a step")
	}
	tile("Gain over the chain", decimal(t.Gain, 2), "", "bits a step that memory saves")
	if d.live {
		tile("Anomalies", whole(t.Anomalies), "", "of "+whole(t.Scored)+"; up to "+percent(t.AnomalyRate)+" is normal")
	}
	d.Put(`</dl>`)
}

func (d *document) drift(t *Traffic) {
	d.Put(`<article class="card" id="drift"><header><h3>What changed</h3><span class="pill violated">drift</span></header>`)
	d.Put(`<p class="note">Traffic has differed from the reference for about {}. A step took {} bits before, and takes {} now.</p>`,
		count(t.Drift.Sequences, t.unit()), decimal(t.Drift.BitsBefore, 2), decimal(t.Drift.BitsNow, 2))
	if len(t.Drift.Changes) == 0 {
		d.Put(`<p>No single transition stands out: what changed is how steps depend on earlier ones.</p></article>`)
		return
	}
	d.Put(`<table class="terms"><thead><tr><th>Transition<th colspan="2">Before<th colspan="2">Now<th>Times<tbody>`)
	for _, c := range t.Drift.Changes {
		d.Put(`<tr><td><div class="steps">`)
		for _, from := range c.From {
			d.Put(`<bdi>{}</bdi>`, symbol(from))
		}
		d.Put(`<span class="note">→</span><bdi>{}</bdi></div><td class="gauge before">`, symbol(c.To))
		d.meter(c.Before)
		d.Put(`<td data-name="before">{}<td class="gauge">`, either(c.Before == 0, "never", percent(c.Before)))
		d.meter(c.Now)
		d.Put(`<td data-name="now"><b>{}</b><td data-name="times">{}`, percent(c.Now), whole(c.Count))
	}
	d.Put(`</table></article>`)
}

func (d *document) examples(title, note string, examples []Example, scores bool) {
	if len(examples) == 0 {
		return
	}
	d.Put(`<article class="card"><h3>{}</h3><p class="note">{}</p><ol class="examples">`, title, note)
	for i := range examples {
		e := &examples[i]
		d.Put(`<li data-key="{}">`, e.Source+e.Time.String())
		d.steps(e, e.Scored && (scores || e.Anomalous))
		d.Put(`<p class="about">`)
		if e.Scored && e.Anomalous {
			d.Put(`<span class="pill undecided">anomalous</span>`)
		}
		if e.Scored && scores {
			d.Put(`<span>{} bits</span>`, decimal(e.Bits, 1))
		}
		if e.Count > 1 {
			d.Put(`<span>{}</span>`, count(e.Count, "time"))
		}
		if d.live && scores {
			d.Put(`<span>{}</span>`, ago(d.view.Time.Sub(e.Time)))
		}
		d.traceOrPlace(e.Source)
		d.Put(`</p>`)
	}
	d.Put(`</ol></article>`)
}

// steps writes a sequence's symbols, and a run of one symbol once.
func (d *document) steps(e *Example, mark bool) {
	step := either(mark, e.Step-e.Offset, -1)
	d.Put(`<div class="steps">`)
	if e.Offset > 0 {
		d.Put(`<span class="note">{} before</span>`, whole(e.Offset))
	}
	d.runs(e.Symbols, step, "surprise")
	if rest := e.Length - e.Offset - len(e.Symbols); rest > 0 {
		d.Put(`<span class="note">{} more</span>`, whole(rest))
	} else if !d.view.Traffic.stream() {
		d.Put(`<bdi class="{}">END</bdi>`, either(step == len(e.Symbols), "end surprise", "end"))
	}
	d.Put(`</div>`)
}

// dropped says what was left out, or is empty.
func (v *View) dropped() string {
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(v.Dropped)) {
		if n := v.Dropped[reason]; n > 0 {
			parts = append(parts, reason+" "+whole(n))
		}
	}
	return strings.Join(parts, ", ")
}
