package ask

import (
	"go/ast"
	"go/parser"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/config"
	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/page/markup"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

func canonical(t *testing.T, expr string) string {
	t.Helper()
	tree, err := syntax.Parse(expr)
	if err != nil {
		t.Fatal(err)
	}
	return tree.String()
}

func TestDeclarationsParseToWhatWasAsked(t *testing.T) {
	parts := []string{"a", " ", "'", `"`, "`", `\`, "#", ": ", "\n", "\t", "\r", "\x00", "\x7f", "\u0085", "\u2028", "\u202e", "\ufeff", "\u00a0", "e\u0301\u0301\u0301\u0301", "注", "😀", "$", "${env:HOME}", "$$", "*/", "- ", "\xff"}
	random := rand.New(rand.NewPCG(1, 1))
	text := func() (s string) {
		for range 1 + random.IntN(5) {
			s += parts[random.IntN(len(parts))]
		}
		return s
	}
	for range 500 {
		key := strings.ToValidUTF8("k"+text(), "")
		expr := "P(" + strconv.Quote(text()) + []string{" ", "\n", "\t"}[random.IntN(3)] + "| route=$g) >= 0.5"
		d := Declare(Name(expr), expr, &engine.Sequences{Key: rules.KeyRule{Attribute: key}, Idle: 90 * time.Second})

		call, err := parser.ParseExpr(d.Go)
		if err != nil {
			t.Fatalf("%s: %v", d.Go, err)
		}
		var literals []string
		ast.Inspect(call, func(n ast.Node) bool {
			if literal, ok := n.(*ast.BasicLit); ok {
				value, _ := strconv.Unquote(literal.Value)
				literals = append(literals, value)
			}
			return true
		})
		if len(literals) != 4 || literals[1] != expr || literals[2] != key || !strings.HasSuffix(d.Go, "90*time.Second))") {
			t.Fatalf("%s has %q, for %q by %q", d.Go, literals, expr, key)
		}

		c, err := config.Read(strings.NewReader("monitors:\n" + d.YAML))
		if err != nil {
			t.Fatalf("%s: %v", d.YAML, err)
		}
		m := c.Monitors[0]
		if canonical(t, m.Expr) != canonical(t, expr) || m.Key != key || m.Idle.Std() != 90*time.Second || m.Name != literals[0] {
			t.Fatalf("%s gives %+v, for %q by %q", d.YAML, m, expr, key)
		}
		if strings.Contains(m.Expr, "${") || strings.Contains(m.Expr, "$$") {
			t.Fatalf("a Collector would expand %s", m.Expr)
		}
		if shown := d.Go + strings.ReplaceAll(d.YAML, "\n", ""); markup.Visible(shown) != shown {
			t.Fatalf("the page would not show %q as it is", shown)
		}
	}
}

func TestDeclarationsNameTheirSequences(t *testing.T) {
	for _, c := range []struct {
		per          *engine.Sequences
		inGo, inYAML string
	}{
		{nil, `"P(a)")`, "'P(a)'\n"},
		{&engine.Sequences{}, "otelmon.PerRequest())", "per_request: true\n"},
		{&engine.Sequences{Key: rules.KeyRule{Links: true}, Idle: time.Hour}, "otelmon.Per(otelmon.LinkKey(), 1*time.Hour))", "follow_links: true\n  idle: 1h\n"},
		{&engine.Sequences{Key: rules.KeyRule{Baggage: "b"}, Idle: time.Minute}, `otelmon.BaggageKey("b"), 1*time.Minute))`, ""},
	} {
		if d := Declare("m", "P(a)", c.per); !strings.HasSuffix(d.Go, c.inGo) || !strings.HasSuffix(d.YAML, c.inYAML) || (d.YAML == "") != (c.inYAML == "") {
			t.Errorf("%+v gives %+v", c.per, d)
		}
	}
}
