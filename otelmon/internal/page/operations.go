package page

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/otelmon/otelmon-go/otelmon/internal/operations"
	"github.com/otelmon/otelmon-go/otelmon/internal/page/graph"
)

// maxOrdersShown is how many operations have their automaton in a report.
const maxOrdersShown = graph.MaxNodes

func operationText(n operations.Name) string { return symbol(n.String()) }

func (d *document) suspects(t *Traffic) {
	d.Put(`<article class="card" id="suspects"><header><h3>Suspects</h3>`)
	if t.Drift.On {
		d.Put(`<span class="pill violated">drift</span>`)
	}
	d.Put(`</header><p class="note">The operations that differ from the reference, the likeliest cause first.{}</p><ol class="suspects">`,
		either(t.Drift.On, "", " None differs enough to be drift."))
	for _, s := range t.Suspects {
		d.Put(`<li><b><bdi>{}</bdi></b> <code><bdi>{}</bdi></code><p><bdi>{}</bdi></p><p class="about">`,
			either(s.Service == "", "", symbol(s.Service)), symbol(s.Operation), s.Change)
		for _, id := range s.TraceIDs() {
			d.traceOrPlace(id)
		}
		d.Put(`</p>`)
	}
	d.Put(`</ol></article>`)
}

// calls writes the call graph. A report has the automata too, each hidden until
// its operation is clicked.
func (d *document) calls(t *Traffic) {
	g := d.callDiagram(t)
	if g == nil {
		return
	}
	if d.diagram(g); d.live {
		return
	}
	for _, i := range orderedCallers(t) {
		d.Put(`<div class="operation" id="operation-{}">`, i)
		d.diagram(orderDiagram(t.Graph, i))
		d.Put(`</div>`)
	}
}

// orderedCallers returns the operations whose automaton a report has: the
// suspects, and then the busiest.
func orderedCallers(t *Traffic) (callers []int) {
	for i := range t.Graph {
		if t.Graph[i].Ordered() {
			callers = append(callers, i)
		}
	}
	rank := func(i int) int {
		return either(slices.ContainsFunc(t.Suspects, func(s operations.Suspect) bool { return s.Name == t.Graph[i].Name }), 0, 1)
	}
	slices.SortStableFunc(callers, func(a, b int) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(t.Graph[b].Traces, t.Graph[a].Traces))
	})
	return callers[:min(len(callers), maxOrdersShown)]
}

// wayTo returns, for the operations on a shortest way from an entry to the first
// suspect, the one before each, or −1 before the entry.
func wayTo(t *Traffic) map[int]int {
	before, way := map[int]int{}, map[int]int{}
	var queue []int
	for i := range t.Graph {
		if t.Graph[i].Entries > 0 {
			before[i], queue = -1, append(queue, i)
		}
	}
	for ; len(queue) > 0 && len(t.Suspects) > 0; queue = queue[1:] {
		at := queue[0]
		if t.Graph[at].Name == t.Suspects[0].Name {
			for ; at >= 0; at = before[at] {
				way[at] = before[at]
			}
			break
		}
		for _, c := range t.Graph[at].Calls {
			if _, seen := before[c.To]; !seen {
				before[c.To], queue = at, append(queue, c.To)
			}
		}
	}
	return way
}

// callDiagram returns nil while no operation has been learned.
func (d *document) callDiagram(t *Traffic) *diagram {
	g := graph.Graph{Nodes: []graph.Node{{Label: start, Shape: graph.Start}}}
	out := &diagram{kind: callGraph, title: "Call graph", noun: "operation",
		about: "Which operation calls which in the reference, and in what share of its calls. Click a caller for the order of its calls."}
	index, way, linked, requests := map[int]int{-1: 0}, wayTo(t), orderedCallers(t), 0.0
	for i := range t.Graph {
		n := &t.Graph[i]
		if n.Traces == 0 {
			continue
		}
		node := graph.Node{Label: symbol(n.Operation), Note: n.Service, Title: operationText(n.Name) + ": self time " + n.SelfTime}
		if node.Marked = len(t.Suspects) > 0 && t.Suspects[0].Name == n.Name; node.Marked {
			node.Title += "; " + t.Suspects[0].Change
			out.about += " The first suspect is red."
		}
		if d.live && n.Ordered() {
			node.Link = d.link(place{kind: oneOperation, operation: n.Name})
		} else if slices.Contains(linked, i) {
			node.Link = "#operation-" + strconv.Itoa(i)
		}
		index[i], g.Nodes, requests = len(g.Nodes), append(g.Nodes, node), requests+n.Entries
	}
	if len(g.Nodes) == 1 {
		return nil
	}
	edge := func(from, to int, share, of float64) {
		if _, drawn := index[to]; !drawn {
			return
		}
		row := transition{from: start, to: operationText(t.Graph[to].Name), probability: share, count: int64(share*of + 0.5)}
		if from >= 0 {
			row.from = operationText(t.Graph[from].Name)
		}
		before, onWay := way[to]
		out.rows, g.Edges = append(out.rows, row), append(g.Edges, graph.Edge{
			From: index[from], To: index[to], Weight: share * of, Labels: []graph.Label{{Figure: percent(share)}},
			Title: row.from + " → " + row.to, Marked: onWay && before == from,
		})
	}
	for i := range t.Graph {
		n := &t.Graph[i]
		if n.Entries > 0 {
			edge(-1, i, n.Entries/requests, requests)
		}
		for _, c := range n.Calls {
			edge(i, c.To, c.Share, n.Traces)
		}
	}
	slices.SortStableFunc(out.rows, func(a, b transition) int { return cmp.Compare(b.count, a.count) })
	out.nodes, out.edges, out.Drawing = len(g.Nodes), len(g.Edges), graph.Lay(g)
	return out
}

// orderDiagram returns the automaton of the operation with an index, or nil.
func orderDiagram(g operations.Graph, index int) *diagram {
	if index < 0 || !g[index].Ordered() {
		return nil
	}
	out := automatonDiagram(g.Automaton(index))
	out.kind, out.title = oneOperation, operationText(g[index].Name)
	out.about = "The order of its calls. Those that run side by side are shown in a fixed order. Its self time is typically " + g[index].SelfTime + "."
	return out
}
