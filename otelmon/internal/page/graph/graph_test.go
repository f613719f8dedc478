package graph

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/internal/page/markup"
)

// random returns a graph with loops, cycles, parts that are not joined, and an end.
func random(seed uint64, nodes, edges int) Graph {
	r := rand.New(rand.NewPCG(seed, 1))
	name := func() string { return strings.Repeat("name.", r.IntN(5)) }
	var g Graph
	for i := range nodes {
		g.Nodes = append(g.Nodes, either(seed%2 == 0, Node{Label: fmt.Sprint(name(), i)}, Node{Label: fmt.Sprint(i), Shape: Circle}))
	}
	g.Nodes = append(g.Nodes, Node{Label: "END", Shape: Finish})
	seen := map[[2]int]bool{}
	for range edges {
		if pair := [2]int{r.IntN(nodes), r.IntN(nodes + 1)}; !seen[pair] {
			seen[pair] = true
			g.Edges = append(g.Edges, Edge{From: pair[0], To: pair[1], Weight: math.Exp(8 * r.Float64()), Labels: []Label{{name(), "50%"}}})
		}
	}
	return g
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func svg(d *Drawing) []byte {
	var b markup.Builder
	d.Put(&b)
	return b.Bytes()
}

func TestNothingOverlapsOrLeavesTheDrawing(t *testing.T) {
	const slack = 0.01
	for seed := range uint64(60) {
		nodes := []int{1, 2, 5, 12, 50, 300}[seed/2%6]
		d := Lay(random(seed, nodes, nodes*int(seed%5)))
		all := slices.Concat(d.layers...)
		for i, u := range all {
			if !(u.left() >= 0 && u.right() <= d.Width && u.y-u.extent()/2 >= 0 && u.y+u.extent()/2 <= d.Height) {
				t.Fatalf("seed %d: %v at %v, %v is outside %v × %v", seed, u.lines, u.x, u.y, d.Width, d.Height)
			}
			for _, v := range all[:i] {
				if u.left()+slack < v.right() && v.left()+slack < u.right() && math.Abs(u.y-v.y)+slack < (u.extent()+v.extent())/2 {
					t.Fatalf("seed %d: %v covers %v", seed, u.lines, v.lines)
				}
			}
		}
		for _, r := range d.links() {
			if !slices.Contains(r.path, r.label) || r.path[len(r.path)-1].layer-r.path[0].layer != len(r.path)-1 {
				t.Fatalf("seed %d: edge %d → %d has no label, or skips a layer", seed, r.From, r.To)
			}
		}
		if out := svg(d); bytes.Contains(out, []byte("NaN")) || bytes.Contains(out, []byte("Inf")) {
			t.Fatalf("seed %d: a coordinate is no number", seed)
		}
	}
}

func TestATreeHasNoCrossings(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	g := Graph{Nodes: make([]Node, 30)}
	for i := 1; i < len(g.Nodes); i++ {
		g.Edges = append(g.Edges, Edge{From: r.IntN(i), To: i, Weight: 1 + 100*r.Float64()})
	}
	if d := Lay(g); d.crossings() != 0 || d.Edges != len(g.Edges) {
		t.Errorf("%d edges cross with the weight %v", d.Edges, d.crossings())
	}
}

func TestAStarGrowsDownwards(t *testing.T) {
	g := Graph{Nodes: []Node{{Label: "START"}}}
	for i := 1; i < 50; i++ {
		g.Nodes = append(g.Nodes, Node{Label: fmt.Sprint("GET /products/", i)})
		g.Edges = append(g.Edges, Edge{To: i, Weight: float64(i), Labels: []Label{{Figure: "2.0%"}}})
	}
	if d := Lay(g); d.Nodes != 50 || d.Width > 1500 {
		t.Errorf("%d nodes take %v pixels", d.Nodes, d.Width)
	}
}

func TestAWideBranchDoesNotHideWhatFollows(t *testing.T) {
	g := Graph{Nodes: make([]Node, 1000)}
	g.Nodes[999].Label = "busiest"
	for i := 1; i < 999; i++ {
		g.Nodes[i].Label = fmt.Sprint("branch", i)
		g.Edges = append(g.Edges, Edge{To: i, Weight: float64(2 * i)}, Edge{From: i, To: 999, Weight: float64(i)})
	}
	d := Lay(g)
	if out := string(svg(d)); d.Nodes != maxBranches+2 || !strings.Contains(out, "busiest") || !strings.Contains(out, "branch998") {
		t.Errorf("drew %d nodes, and not the busiest", d.Nodes)
	}
}

func TestADenseGraphKeepsItsBusiestAndItsMarkedEdges(t *testing.T) {
	g := Graph{Nodes: make([]Node, 50)}
	for from := range 50 {
		for to := range 50 {
			g.Edges = append(g.Edges, Edge{From: from, To: to, Weight: either(to == from+1 || to == from-1 && from < 20, 1e6, 1.0)})
		}
	}
	g.Edges[2460].Weight, g.Edges[2460].Marked = 0.5, true
	d := Lay(g)
	if d.Nodes != 50 || d.Edges > 100 || d.Share < 0.9999 || d.Share >= 1 {
		t.Errorf("drew %d nodes and %d edges with the share %v", d.Nodes, d.Edges, d.Share)
	}
	if !bytes.Contains(svg(d), []byte("marked")) {
		t.Error("the marked edge is left out")
	}
}

func TestTheShapeStaysWhileCountsGrow(t *testing.T) {
	g := random(3, 30, 90)
	before := svg(Lay(g))
	for i := range g.Edges {
		g.Edges[i].Weight *= 4
	}
	if !bytes.Equal(before, svg(Lay(g))) {
		t.Error("the drawing has changed")
	}
}

func TestWrap(t *testing.T) {
	for text, want := range map[string]string{
		"":      "",
		"short": "short",
		"warehouses.ProductCatalogService/GetProduct": "warehouses.|ProductCatalogService/|GetProduct",
		strings.Repeat("x", 999) + "end":              strings.Repeat(strings.Repeat("x", 26)+"|", 2) + "…" + strings.Repeat("x", 22) + "end",
		strings.Repeat("日", 14):                       strings.Repeat("日", 13) + "|日",
	} {
		if got := strings.Join(wrap(text), "|"); got != want {
			t.Errorf("wrap(%.40q) = %q, want %q", text, got, want)
		}
	}
}

func BenchmarkLay(b *testing.B) {
	for _, size := range [][2]int{{10, 30}, {50, 200}, {4096, 100_000}} {
		g := random(1, size[0], size[1])
		b.Run(fmt.Sprint(size[0], "-nodes"), func(b *testing.B) {
			for b.Loop() {
				svg(Lay(g))
			}
		})
	}
}
