package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

func written(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestHTMLReport(t *testing.T) {
	data := file(t, "visits.txt", strings.Repeat("search cart pay\nsearch\nsearch cart\n", 400)+"search refund\n")
	report := filepath.Join(t.TempDir(), "report.html")
	args := []string{"eval", "--every", "1000", "-e", "P(pay | cart) >= 0.8", "-e", "P(cart | serch)", data}
	plain, got := otelmon("", args...), otelmon("", append(args, "--html", report)...)
	if got != plain || got.status != 1 {
		t.Errorf("with --html the run gives %+v, and without %+v", got, plain)
	}
	html := written(t, report)
	contains(t, html, "visits.txt", "1,201 sequences, 2,402 symbols", "1 violated", `<g class="undecided">`, `<g class="violated">`, ">400<", ">800<",
		"<b>Warning</b>", "cart → pay: 400 of 800", "START → search: 1,201 of 1,201", "Learned automaton", `"surprise">refund`, "visits.txt:1201")
	if strings.Contains(html, filepath.Dir(data)) || strings.Contains(html, `href="?`) || strings.Contains(html, `"refresh"`) {
		t.Error("the report names a directory, or needs a server")
	}
}

func TestHTMLReportOfAStreamAndOfLittle(t *testing.T) {
	report := filepath.Join(t.TempDir(), "report.html")
	succeed(t, "eval", "--stream", "--html", report, "-e", "P(b | a)", file(t, "stream.txt", strings.Repeat("a b b ", 500)))
	html := written(t, report)
	if contains(t, html, "b → a: 499 of 999", "from symbol 65"); strings.Contains(html, "START") || strings.Contains(html, "END") {
		t.Error("a stream has a start or an end")
	}
	if got := otelmon("a\n", "eval", "--format", "lines", "--html", report, "-e", "P(b | a)", "-"); got.status != exitOK {
		t.Fatal(got.stderr)
	}
	contains(t, written(t, report), "standard input", "1 sequence, 1 symbol", "each sequence has one symbol at most")
}

func TestDrawingsNeverReplaceAnInput(t *testing.T) {
	data := file(t, "data.txt", "a b\n")
	for _, args := range [][]string{{"eval", "-e", "P(b | a)", "--html"}, {"learn", "-o", data + ".json", "--svg"}} {
		got := otelmon("", append(args, data, data)...)
		if contains(t, got.stderr, "will not write"); got.status != 2 || written(t, data) != "a b\n" {
			t.Errorf("%v: status %d", args, got.status)
		}
	}
}

func TestLearnDrawsSVG(t *testing.T) {
	data := file(t, "data.txt", strings.Repeat("a <b>\na c\n", 300))
	succeed(t, "learn", "-o", data+".json", "--svg", data+".svg", data)
	contains(t, written(t, data+".svg"), `<svg xmlns="http://www.w3.org/2000/svg"`, ">START<", ">&lt;b&gt;<", ">50%<", ">END<")
}

func TestASampleIsBounded(t *testing.T) {
	alphabet, err := symbol.NewAlphabet(symbol.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	steps := []symbol.Step{{Symbol: alphabet.Intern("a")}}
	for length, want := range map[int]int{9: 90, 1000: 200} { // whole sequences, or one that is cut
		s := newSample(&source{alphabet: alphabet}, 100)
		for range 50 {
			s.Begin(&input.Origin{})
			for range length {
				_ = s.Steps(steps)
			}
		}
		_, warnings, err := s.describe(t.Context(), &console{})
		if err != nil || s.corpus.Len() != want {
			t.Errorf("of sequences of %d it kept %d symbols, want %d; %v", length, s.corpus.Len(), want, err)
		}
		contains(t, strings.Join(warnings, "\n"), "the first "+whole(want)+" symbols alone")
	}
}
