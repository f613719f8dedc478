package tree

import (
	"fmt"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

func TestTimesThatCannotBeTrue(t *testing.T) {
	// Spans last 10, and the caller runs from 1000 on.
	caller := span(1, 0, 1000, "a").client()
	for name, c := range map[string]struct {
		items []item
		want  string
	}{
		"a server in its client":          {[]item{caller, span(2, 1, 1004, "b").server()}, "a1000 b1004"},
		"a server far ahead":              {[]item{caller, span(2, 1, 5000, "b").server(), span(3, 2, 5002, "c")}, "a1000 b1000+10 c1002+10"},
		"a server far behind":             {[]item{caller, span(2, 1, 100, "b").server()}, "a1000 b1000+10"},
		"what follows is not dragged on":  {[]item{caller, span(2, 1, 5000, "b").server(), span(3, 0, 1020, "c")}, "a1000 b1000+10 c1020"},
		"a client that had given up":      {[]item{caller.failed(), span(2, 1, 5000, "b").server()}, "a1000 b5000"},
		"a worker that starts much later": {[]item{caller, span(2, 1, 5000, "b").worker()}, "a1000 b5000"},
		"a worker before its parent":      {[]item{caller, span(2, 1, 900, "b").worker().then("c")}, "a1000 b1000+1000 c1010+1000"},
		"a backdated child":               {[]item{caller, span(2, 1, 995, "b").then("c")}, "a1000 b1000+55 c1005+55"},
		"a third clock, which is right": {
			[]item{caller, span(2, 1, 5000, "b").server(), span(3, 2, 5001, "").client(), span(4, 3, 1005, "c").server()}, "a1000 b1000+10 c1005",
		},
	} {
		var got []string
		for _, step := range new(Sorter).Steps(build(c.items...)) {
			got = append(got, strings.TrimSuffix(fmt.Sprintf("%c%d+%.0f", step.Symbol, step.At, step.Slack), "+0"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAServerWithItsClientsID(t *testing.T) {
	root, client, server, child := span(1, 0, 0, "a"), span(2, 1, 1, "b").client().then("e"), span(2, 1, 2, "c").server(), span(3, 2, 3, "d")
	for _, items := range [][]item{
		{root, client, server, child}, {child, server, client, root}, {root, server, server, client, client, child, server},
	} {
		if got := spell(build(items...)); got != "abcde" {
			t.Errorf("got %s from %v", got, items)
		}
	}
}

func TestHoles(t *testing.T) {
	for name, c := range map[string]struct {
		items []item
		want  int
	}{
		"whole":                      {[]item{span(1, 0, 0, "a").server(), span(2, 1, 1, "b")}, 0},
		"a caller from elsewhere":    {[]item{span(1, 9, 0, "a").server()}, 0},
		"two children of one parent": {[]item{span(2, 1, 1, "b"), span(3, 1, 1, "c")}, 1},
		"two parents":                {[]item{span(2, 1, 1, "b"), span(3, 9, 1, "c")}, 2},
	} {
		f := build(c.items...)
		new(Sorter).FindHoles(f, new(Callers))
		if first := new(Sorter).Steps(f)[0]; int(first.Dropped) != c.want || (first.Unsure == symbol.MissingSpan) != (c.want > 0) {
			t.Errorf("%s: the steps begin with %+v", name, first)
		}
	}
}

func TestACallerIsMissedOnceOneHasCome(t *testing.T) {
	var callers Callers
	unsure := func(operation uint32, others ...item) symbol.Unsure {
		entry := span(2, 1, 1, "b").server()
		entry.Operation = operation
		f := build(append(others, entry)...)
		new(Sorter).FindHoles(f, &callers)
		return new(Sorter).Steps(f)[0].Unsure
	}
	got := [...]symbol.Unsure{unsure(7), unsure(7, span(1, 0, 0, "a").client()), unsure(7), unsure(8)}
	if got != [...]symbol.Unsure{0, 0, symbol.UnsureStart, 0} {
		t.Errorf("got %v", got)
	}
}
