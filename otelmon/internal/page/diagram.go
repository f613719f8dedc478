package page

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/page/graph"
	"github.com/otelmon/otelmon-go/otelmon/internal/page/markup"
	"github.com/otelmon/otelmon-go/pfsa"
)

const (
	start, end = "START", "END"
	// maxListed is how many transitions a table has at most.
	maxListed = 1000
	// maxTitled is how many of an edge's symbols its tooltip has.
	maxTitled = 12
	// A drawing up to halfWidth fits beside another.
	halfWidth = 700
	// A drawing may shrink to leastScale before it scrolls instead.
	leastScale = 0.72
)

// A diagram is a chain or an automaton, ready to draw and to list.
type diagram struct {
	*graph.Drawing
	kind         kind
	title, about string
	noun         string // what a node is
	prefix       string // of all symbols, which the drawing leaves out
	nodes, edges int
	rows         []transition // the most traffic first
}

type transition struct {
	from, symbol, to string
	probability      float64
	count            int64
}

func chainDiagram(chain []learner.Transition, changes []baseline.Change) *diagram {
	leaving, index := map[string]int64{}, map[string]int{}
	for _, t := range chain {
		leaving[t.From] += t.Count
		index[t.From], index[t.To] = 0, 0
	}
	var g graph.Graph
	first := either(leaving[start] > 0, start, chain[0].From)
	names := slices.SortedFunc(maps.Keys(index), func(a, b string) int {
		return cmp.Or(either(a == first, 0, 1)-either(b == first, 0, 1), strings.Compare(a, b))
	})
	d := &diagram{kind: chainGraph, title: "Observed chain", about: "Which symbol follows which, and how often.", noun: "symbol", edges: len(chain)}
	d.prefix = sharedKey(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == start || name == end }))
	for i, name := range names {
		shape := either(name == start, graph.Start, either(name == end, graph.Finish, graph.Box))
		index[name], g.Nodes = i, append(g.Nodes, graph.Node{Label: d.short(name), Title: symbol(name), Shape: shape})
		d.nodes += either(name == end, 0, 1)
	}
	for _, t := range chain {
		row := transition{from: symbol(t.From), to: symbol(t.To), probability: float64(t.Count) / float64(leaving[t.From]), count: t.Count}
		d.rows = append(d.rows, row)
		g.Edges = append(g.Edges, graph.Edge{
			From: index[t.From], To: index[t.To], Weight: float64(t.Count), Labels: []graph.Label{{Figure: percent(row.probability)}},
			Title: row.from + " → " + row.to + ": " + whole(t.Count) + " of " + whole(leaving[t.From]),
			Marked: slices.ContainsFunc(changes, func(c baseline.Change) bool {
				return c.To == t.To && len(c.From) > 0 && c.From[len(c.From)-1] == t.From
			}),
		})
	}
	if len(changes) > 0 {
		d.about = "Which symbol follows which, and how often since the start. The red edges have drifted."
	}
	d.Drawing = graph.Lay(g)
	return d
}

// automatonDiagram joins the arcs between two states into one edge.
func automatonDiagram(a *pfsa.Automaton) *diagram {
	d := &diagram{kind: modelGraph, title: "Learned automaton", about: "A state remembers all of the past that matters for what comes next.", noun: "state", nodes: a.States()}
	var g graph.Graph
	shares, alphabet := a.Stationary(), a.Alphabet()
	d.prefix = sharedKey(alphabet)
	for q, share := range shares {
		node := graph.Node{Label: "q" + strconv.Itoa(q), Shape: graph.Circle}
		if q == 0 && !a.Stream() {
			node = graph.Node{Label: start, Shape: graph.Start}
		}
		node.Title = "state " + strconv.Itoa(q) + ": " + percent(share) + " of steps"
		g.Nodes = append(g.Nodes, node)
	}
	g.Nodes = append(g.Nodes, graph.Node{Label: end, Shape: graph.Finish})

	arcs := slices.Clone(a.Arcs())
	slices.SortStableFunc(arcs, func(x, y pfsa.Arc) int {
		return cmp.Compare(shares[y.From]*y.Probability, shares[x.From]*x.Probability)
	})
	index := map[[2]int]int{}
	for _, arc := range arcs {
		to, name, short := a.States(), "", ""
		if arc.Symbol != pfsa.End {
			text := baseline.Label(alphabet[arc.Symbol])
			to, name, short = arc.To, symbol(text), d.short(text)
		}
		d.rows = append(d.rows, transition{g.Nodes[arc.From].Label, cmp.Or(name, end), g.Nodes[to].Label, arc.Probability, arc.Count})
		i, known := index[[2]int{arc.From, to}]
		if !known {
			i, g.Edges = len(g.Edges), append(g.Edges, graph.Edge{From: arc.From, To: to, Title: g.Nodes[arc.From].Label + " → " + g.Nodes[to].Label + ":"})
			index[[2]int{arc.From, to}] = i
		}
		e := &g.Edges[i]
		e.Weight += shares[arc.From] * arc.Probability
		if e.Labels = append(e.Labels, graph.Label{Name: short, Figure: percent(arc.Probability)}); len(e.Labels) <= maxTitled {
			e.Title += either(known, ", ", " ") + cmp.Or(name, end) + " " + percent(arc.Probability)
		}
	}
	d.edges, d.Drawing = len(g.Edges), graph.Lay(g)
	return d
}

// sharedKey returns "key=" if all symbols have that key, and else "".
func sharedKey(symbols []string) string {
	if len(symbols) == 0 {
		return ""
	}
	key, _, _ := strings.Cut(symbols[0], "=")
	if slices.ContainsFunc(symbols, func(s string) bool { return !strings.HasPrefix(s, key+"=") }) {
		return ""
	}
	return key + "="
}

// short returns a symbol as the drawing has it.
func (g *diagram) short(text string) string {
	if value, cut := strings.CutPrefix(text, g.prefix); cut && g.prefix != "" {
		text = baseline.Label(value)
	}
	return symbol(text)
}

// remarks say what the drawing leaves out.
func (g *diagram) remarks() (list []string) {
	if g.prefix != "" {
		list = append(list, "Symbols are values of "+symbol(strings.TrimSuffix(g.prefix, "="))+".")
	}
	if g.Edges == g.edges && g.Nodes == g.nodes {
		return list
	}
	text := whole(g.Edges) + " of " + count(g.edges, "edge")
	if g.Nodes < g.nodes {
		text = whole(g.Nodes) + " of " + count(g.nodes, g.noun) + " and " + text
	}
	return append(list, "Shows "+text+", which carry "+percent(g.Share)+" of the steps.")
}

// diagramAt returns the one that a place shows, or nil if there is none.
func (d *document) diagramAt(p place) *diagram {
	switch t := d.view.Traffic; {
	case t == nil:
	case p.kind == chainGraph && len(t.Chain) > 0:
		return chainDiagram(t.Chain, t.Drift.Changes)
	case p.kind == modelGraph && t.Automaton != nil:
		return automatonDiagram(t.Automaton)
	case p.kind == callGraph:
		return d.callDiagram(t)
	case p.kind == oneOperation:
		return orderDiagram(t.Graph, slices.IndexFunc(t.Graph, func(n operations.Node) bool { return n.Name == p.operation }))
	}
	return nil
}

func (d *document) graphs() {
	diagrams := slices.DeleteFunc([]*diagram{d.diagramAt(place{kind: chainGraph}), d.diagramAt(place{kind: modelGraph})}, func(g *diagram) bool { return g == nil })
	wide := slices.ContainsFunc(diagrams, func(g *diagram) bool { return g.Width > halfWidth })
	d.Put(`<div class="{}">`, either(wide || len(diagrams) < 2, "graphs", "graphs pair"))
	for _, g := range diagrams {
		d.diagram(g)
	}
	d.Put(`</div>`)
}

func (d *document) diagram(g *diagram) {
	d.Put(`<article class="card diagram"><header><h3>{}</h3>`, g.title)
	if d.live && d.at.kind == overview {
		d.Put(`<a class="note" href="{}">Full size and table</a>`, d.link(place{kind: g.kind}))
	}
	d.Put(`</header><p class="note">{} {}</p>`, g.about, strings.Join(g.remarks(), " "))
	// The empty drawing sets a least width, which would otherwise take an inline style.
	d.Put(`<div class="scroll" tabindex="0" role="group" aria-label="{}"><div class="fit"><svg width="{}" height="0" aria-hidden="true"></svg>`,
		g.title, g.Width*either(d.at.kind == overview, leastScale, 1))
	d.Put(`<svg class="graph" width="{}" height="{}" viewBox="0 0 {} {}">`, g.Width, g.Height, g.Width, g.Height)
	g.Put(&d.Builder)
	d.Put(`</svg></div></div>`)
	if !d.live {
		d.Put(`<details><summary>{}</summary>`, count(len(g.rows), "transition"))
		d.transitions(g)
		d.Put(`</details>`)
	} else if d.at.kind != overview {
		d.transitions(g)
	}
	d.Put(`</article>`)
}

func (d *document) transitions(g *diagram) {
	d.Put(`<table class="terms"><thead><tr><th>Transition<th colspan="2">Probability<th>Times<tbody>`)
	for _, row := range g.rows[:min(maxListed, len(g.rows))] {
		if g.kind == chainGraph || g.kind == callGraph {
			d.Put(`<tr><td><div class="steps"><bdi>{}</bdi><span class="note">→</span><bdi>{}</bdi></div>`, row.from, row.to)
		} else {
			d.Put(`<tr><td><div class="steps"><span>{}</span><bdi>{}</bdi><span>→ {}</span></div>`, row.from, row.symbol, row.to)
		}
		d.Put(`<td class="gauge">`)
		d.meter(row.probability)
		d.Put(`<td data-name="probability">{}<td data-name="times">{}`, percent(row.probability), whole(row.count))
	}
	d.Put(`</table>`)
	if n := len(g.rows) - maxListed; n > 0 {
		d.Put(`<p class="note">and {}</p>`, count(n, "rarer one"))
	}
}

// SVG returns a drawing of an automaton as a file of its own.
func SVG(a *pfsa.Automaton) []byte {
	const lineHeight, charWidth = 16, 6.7
	g := automatonDiagram(a)
	remarks, width, height := g.remarks(), g.Width, g.Height
	for _, remark := range remarks {
		width, height = max(width, 24+charWidth*float64(len(remark))), height+lineHeight
	}
	var b markup.Builder
	b.Put(`<svg xmlns="http://www.w3.org/2000/svg" class="graph" width="{}" height="{}" viewBox="0 0 {} {}"><title>{}</title>`, width, height, width, height, g.title)
	b.Style(graphStyle)
	b.Put(`<rect class="paper" width="100%" height="100%" fill="#fff"/>`)
	g.Put(&b)
	for i, remark := range remarks {
		b.Put(`<text class="figure" x="12" y="{}" font-family="monospace" font-size="11">{}</text>`, g.Height+float64(i*lineHeight)+8, remark)
	}
	b.Put("</svg>\n")
	return b.Bytes()
}
