package markup_test

import (
	"encoding/xml"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/internal/page/markup"
)

func TestVisible(t *testing.T) {
	for text, want := range map[string]string{
		"GET /cart?a=<b>":                 "GET /cart?a=<b>",
		"é 日本 שלום \uFFFD":                "é 日本 שלום \uFFFD",
		"a\x00\n\x1b[2J\x7f":              `a\x00\n\x1b[2J\x7f`,
		"\u202egnp.exe\u2066\u200b\u00a0": `\u202egnp.exe\u2066\u200b\u00a0`,
		"\xff\uFFFF":                      `\xff\uffff`,
		"e\u0301\u0301\u0301\u0301":       "e\u0301\u0301\u0301" + `\u0301`,
	} {
		if got := markup.Visible(text); got != want {
			t.Errorf("Visible(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNumbers(t *testing.T) {
	var b markup.Builder
	b.Put("{} {} {} {} {}", 100, 100.0, 0.0, 1.0/3, -2.5)
	if got, want := string(b.Bytes()), "100 100 0 0.33 -2.5"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzValuesStayText(f *testing.F) {
	for _, text := range []string{`"><script>alert(1)</script>`, `' onload='x`, "{}", "&amp;", "]]><!--", "\x00\r\xff\uFFFE"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var b markup.Builder
		b.Put(`<p title="{}">{}</p>`, text, text)
		var p struct {
			Title string `xml:"title,attr"`
			Text  string `xml:",chardata"`
		}
		if err := xml.Unmarshal(b.Bytes(), &p); err != nil {
			t.Fatalf("%v in %s", err, b.Bytes())
		}
		if want := markup.Visible(text); p.Title != want || p.Text != want {
			t.Errorf("read %q, want %q", p, want)
		}
	})
}

func TestStyleCannotEndItsElement(t *testing.T) {
	var b markup.Builder
	b.Style("a > b {}\r\n</style>")
	if got, want := string(b.Bytes()), "<style>a > b {}\n\\3c /style></style>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
