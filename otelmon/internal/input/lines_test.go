package input

import (
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

func TestWords(t *testing.T) {
	opts := setup{Format: Lines}
	expect(t, opts, "a\tb  a\u00a0b\u3000ab e\u0301\n\ufeffa group=A END\n", []string{"a|b|a|b|ab|é", "a|group=A|END"})
	expect(t, opts, `5" "plain" "open b a"b`, []string{`5"|"plain"|"open|b|a"b`})
	got := expect(t, opts, "\r\na\r\n\r\nb\r\n", []string{"a", "b"})
	if got.origins[0].Line != 2 || got.origins[1].Line != 4 {
		t.Errorf("origins %+v, want lines 2 and 4", got.origins)
	}
}

func TestPrintedSymbolsReadBack(t *testing.T) {
	texts := []string{"GET /cart", "GET /", "Activity=ER Triage", "a b=c d", `say "hi there"`, "tab\tand\nline", "\x1b[31m", `back\`, "END", "a=b=c"}
	var quoted []string
	for _, text := range texts {
		quoted = append(quoted, syntax.QuoteSymbol(text))
	}
	const times = 700 // so that symbols straddle buffers
	line := strings.Repeat(strings.Join(quoted, " ")+" ", times)
	expect(t, setup{Format: Lines}, line, []string{strings.TrimSuffix(strings.Repeat(strings.Join(texts, "|")+"|", times), "|")})
}

func TestLongLineComesInPieces(t *testing.T) {
	const times = 30000
	got := expect(t, setup{Format: Lines}, strings.Repeat("0 word 1 ", times), []string{strings.TrimSuffix(strings.Repeat("0|word|1|", times), "|")})
	if got.longest > pieceSteps {
		t.Errorf("a piece of %d steps", got.longest)
	}
}
