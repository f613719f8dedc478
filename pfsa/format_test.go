package pfsa_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/pfsa"
)

func fixture(tb testing.TB) string {
	tb.Helper()
	data, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func TestOpensVersion1(t *testing.T) {
	file := fixture(t)
	want := []pfsa.Arc{
		{From: 0, Symbol: 0, To: 1, Probability: 1, Count: 30},
		{From: 1, Symbol: pfsa.End, To: 0, Probability: 0.75, Count: 30},
		{From: 1, Symbol: 1, To: 1, Probability: 0.25, Count: 10},
	}
	for _, text := range []string{
		file,
		"\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"),
		strings.Replace(file, `"stream"`, `"other": {"version": 9}, "stream"`, 1),
	} {
		a, err := pfsa.Read(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		if a.Stream() || !slices.Equal(a.Alphabet(), []string{"login", "search"}) || !slices.Equal(a.Arcs(), want) {
			t.Errorf("got %v %v", a.Alphabet(), a.Arcs())
		}
	}
}

// Thresholds are stored beside models, so a version must always score alike.
func TestVersion1Scores(t *testing.T) {
	a, err := pfsa.Read(strings.NewReader(fixture(t)))
	if err != nil {
		t.Fatal(err)
	}
	// State 0 gives up 0.6 of its 30 visits. After the start, login keeps 0.4 of
	// that, and the rest is shared 2:2:2:1 by login, search, the end and Unknown.
	const escape = 0.6 / 30
	for text, want := range map[string]float64{
		"login": 1 - escape + escape*(0.4+0.6*2/7), "search": escape * 0.6 * 2 / 7, "new": escape * 0.6 / 7,
	} {
		if got := a.NewScorer().Probability(a.Symbol(text)); !near(got, want) {
			t.Errorf("%s has the probability %v, want %v", text, got, want)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	file := fixture(t)
	for _, c := range []struct{ text, want string }{
		{"", "not a model"},
		{"{}", "not a model"},
		{"[1]", "not a model"},
		{file[:len(file)/2], "not a model"},
		{file + file, "not a model"},
		{`{"format": "pfsa", "version": 2, "arcs": "another type"}`, "version 2, but this program reads only up to version 1"},
		{`{"format": "pfsa", "version": 1}`, "at least one arc"},
		{`{"format": "pfsa", "version": 1, "arcs": 3}`, "must be lists"},
		{`{"format": "pfsa", "version": 1, "alphabet": [` + strings.Repeat(`"",`, 1<<18) + `""]}`, "longer than the limit"},
		{strings.Replace(file, "0.75", "0.7", 1), "sum to 0.95"},
		{strings.Replace(file, `"count": 10`, `"count": -1`, 1), "count -1"},
		{file + strings.Repeat(" ", pfsa.MaxModelBytes), "limit of 32 MiB"},
	} {
		if _, err := pfsa.Read(strings.NewReader(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q gave the error %v, want %q", c.text, err, c.want)
		}
	}
}

// Whatever is read must be written back the same, and be safe to use.
func FuzzRead(f *testing.F) {
	f.Add([]byte(fixture(f)))
	f.Add([]byte(`{"format":"pfsa","version":1,"stream":true,"alphabet":["a","b","unused"],"arcs":[` +
		`{"to":1,"probability":5e-324,"count":1},{"symbol":1,"probability":1},` +
		`{"from":1,"to":1,"probability":1,"count":2},{"from":1,"symbol":1,"probability":1e-300}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		a, err := pfsa.Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		written, err := json.Marshal(a)
		if err != nil {
			t.Fatal(err)
		}
		var again pfsa.Automaton
		if err := json.Unmarshal(written, &again); err != nil || again.DOT() != a.DOT() || !slices.Equal(again.Arcs(), a.Arcs()) {
			t.Fatalf("%s did not come back, error %v", written, err)
		}
		if rate := a.EntropyRate(); !(rate >= 0 && rate < 17) {
			t.Fatalf("the entropy rate is %v", rate)
		}
		checkScorer(t, &again, 100)
	})
}

func TestGraphvizShowsSymbolsAsText(t *testing.T) {
	shown := map[string]string{
		`"]; x -> y [label="`:    `"]; x -> y [label="`,
		`ends with \`:            `ends with \`,
		`\N \l \G`:               `\N \l \G`,
		`<b>&lt;é</b>`:           `<b>&lt;é</b>`,
		"a\nb\x1b[0m\u202e":      `a\nb\x1b[0m\u202e`,
		strings.Repeat("x", 1e5): strings.Repeat("x", 200) + "…",
	}
	for text, want := range shown {
		a, err := pfsa.New(false, []string{text}, []pfsa.Arc{{Probability: 0.5}, {Symbol: pfsa.End, Probability: 0.5}})
		if err != nil {
			t.Fatal(err)
		}
		dot := exec.Command(testenv.Program(t, "dot"), "-Tsvg")
		dot.Stdin = strings.NewReader(a.DOT())
		svg, err := dot.Output()
		if err != nil {
			t.Fatal(err)
		}
		var drawn struct {
			Texts []string `xml:"g>g>text"`
		}
		if err := xml.Unmarshal(svg, &drawn); err != nil {
			t.Fatal(err)
		}
		labels := []string{"START", "END", "0", "0.5", want + " (0.5)"}
		slices.Sort(labels)
		if slices.Sort(drawn.Texts); !slices.Equal(drawn.Texts, labels) {
			t.Errorf("drew %q, want %q", drawn.Texts, labels)
		}
	}
}
