package tree

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// item is a node whose symbols are letters.
type item struct {
	value string // of its key
	Node
	own, after string
}

func span(id, parent uint64, start symbol.Instant, own string) item {
	return item{Node: Node{ID: ID{1, id}, Parent: parent, Start: start, End: start + 10}, own: own}
}

func event(parent uint64, at symbol.Instant, own string) item { return span(0, parent, at, own) }

func (i item) attached() item       { i.Attached = true; return i }
func (i item) lossy() item          { i.Dropped = 1; return i }
func (i item) then(s string) item   { i.after = s; return i }
func (i item) key(k string) item    { i.value = k; return i }
func (i item) trace(id uint64) item { i.ID.Trace = id; return i }

func (i item) client() item { i.Kind = uint8(trace.SpanKindClient); return i }
func (i item) server() item { i.Kind, i.Entry = uint8(trace.SpanKindServer), true; return i }
func (i item) worker() item { i.Kind, i.Entry = uint8(trace.SpanKindConsumer), true; return i }
func (i item) failed() item { i.Failed = true; return i }

func build(items ...item) *Forest {
	f := new(Forest)
	for _, it := range items {
		f.Add(it.Node)
		f.SetKey(0, new(Salt).Key(it.value))
		for _, r := range it.own {
			f.Put(symbol.ID(r))
		}
		for _, r := range it.after {
			f.PutAfter(symbol.ID(r))
		}
	}
	return f
}

func spell(f *Forest) string {
	var out []rune
	for _, step := range new(Sorter).Steps(f) {
		if step.Symbol == symbol.Gap {
			out = append(out, '?')
		} else {
			out = append(out, rune(step.Symbol))
		}
	}
	return string(out)
}

func TestOrder(t *testing.T) {
	for name, c := range map[string]struct {
		items []item
		want  string
	}{
		"empty":                     {nil, ""},
		"children end first":        {[]item{span(3, 2, 2, "c"), span(2, 1, 1, "b"), span(1, 0, 0, "aA")}, "aAbc"},
		"each child whole":          {[]item{span(1, 0, 0, "a"), span(2, 1, 1, "b"), span(3, 1, 2, "d"), span(4, 2, 9, "c")}, "abcd"},
		"a child's clock is behind": {[]item{span(1, 0, 5, "a"), span(2, 1, 0, "b")}, "ab"},
		"events among children":     {[]item{span(1, 0, 0, "a"), event(1, 3, "c").attached(), span(2, 1, 2, "b"), span(3, 1, 4, "d")}, "abcd"},
		"ties":                      {[]item{span(9, 1, 1, "e"), span(8, 1, 1, "d"), span(1, 0, 0, "a"), event(1, 1, "b").attached(), event(1, 1, "c")}, "abcde"},
		"missing parents":           {[]item{span(2, 77, 5, "b"), span(3, 88, 1, "a"), event(99, 7, "c")}, "abc"},
		"after the children":        {[]item{span(1, 0, 0, "a").then("d"), span(2, 1, 1, "b").then("c")}, "abcd"},
		"repeated with its events":  {[]item{span(1, 0, 0, "a"), event(1, 1, "b").attached(), span(1, 0, 0, "a"), event(1, 1, "b").attached()}, "ab"},
		"same id in another trace":  {[]item{span(1, 0, 0, "a"), span(1, 0, 2, "c").trace(2), span(2, 1, 5, "b")}, "abc"},
		"its own parent":            {[]item{span(1, 1, 0, "a"), span(2, 1, 1, "b")}, "ab"},
		"a cycle":                   {[]item{span(3, 2, 2, "c"), span(2, 1, 1, "b"), span(1, 3, 0, "a")}, "abc"},
		"dropped events":            {[]item{span(1, 0, 0, "a").lossy(), event(1, 5, "c").attached(), span(2, 1, 1, "b"), span(3, 1, 6, "d")}, "a?b?cd"},
		"all events dropped":        {[]item{span(1, 0, 0, "a").lossy()}, "a?"},
	} {
		if got := spell(build(c.items...)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// byRecursion is the definition of the order, for spans alone.
func byRecursion(items []item, parent uint64) string {
	var children []item
	for _, it := range items {
		if it.Parent == parent {
			children = append(children, it)
		}
	}
	slices.SortFunc(children, func(a, b item) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.ID.Span, b.ID.Span))
	})
	out := ""
	for _, c := range children {
		out += c.own + byRecursion(items, c.ID.Span) + c.after
	}
	return out
}

func TestOrderIgnoresArrival(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		var items []item
		for id := range uint64(1 + rng.IntN(40)) {
			items = append(items, span(id+1, rng.Uint64N(id+1), symbol.Instant(rng.IntN(8)), string(rune('0'+id))).then(string(rune('À'+id))))
		}
		rng.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		f := build(items...)
		if got, want := spell(f), byRecursion(items, 0); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if !slices.IsSortedFunc(new(Sorter).Steps(f), func(a, b symbol.Step) int { return cmp.Compare(a.At, b.At) }) {
			t.Fatal("times decrease")
		}
	}
}

func TestDeepChain(t *testing.T) {
	const depth = 200_000
	items := make([]item, depth)
	for i := range items {
		items[i] = span(uint64(depth-i), uint64(depth-i-1), 0, "a")
	}
	if got := len(spell(build(items...))); got != depth {
		t.Errorf("got %d symbols, want %d", got, depth)
	}
}

func TestByKey(t *testing.T) {
	for name, c := range map[string]struct {
		items []item
		want  map[string]string
	}{
		"no key":           {[]item{span(1, 0, 0, "a")}, map[string]string{"": "a"}},
		"one key anywhere": {[]item{span(1, 0, 0, "a"), span(2, 1, 1, "b").key("x"), span(3, 9, 2, "c")}, map[string]string{"x": "abc"}},
		"a batch": {
			[]item{
				span(1, 0, 0, "a"), event(1, 9, "e").attached().key("x"),
				span(2, 1, 1, "b").key("x"), event(2, 2, "B").attached(), span(3, 1, 2, "c").key("y"), span(4, 3, 3, "d"),
			},
			map[string]string{"": "a", "x": "bBe", "y": "cd"},
		},
	} {
		got := map[Key]string{}
		new(Sorter).ByKey(build(c.items...), 0, func(k Key, part *Forest) { got[k] += spell(part) })
		for key, want := range c.want {
			if got[new(Salt).Key(key)] != want || len(got) != len(c.want) {
				t.Errorf("%s: key %q has %q of %d parts, want %q", name, key, got[new(Salt).Key(key)], len(got), want)
			}
		}
	}
}
