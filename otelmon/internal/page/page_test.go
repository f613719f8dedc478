package page

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/otelmon/otelmon-go/otelmon/internal/baseline"
	"github.com/otelmon/otelmon-go/otelmon/internal/learner"
	"github.com/otelmon/otelmon-go/otelmon/markov"
	"github.com/otelmon/otelmon-go/pfsa"
)

const hostile = "\"'><evil a=\"&amp;\x00\x1b\n\u202e\xff{}]]>"

func request(v View, method, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	NewLive(func() View { return v }, nil).ServeHTTP(w, httptest.NewRequest(method, target, nil))
	return w
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.3000s", part, text)
		}
	}
}

// fullView has name wherever text can come from outside.
func fullView(t *testing.T, name string) View {
	t.Helper()
	valid := strings.ToValidUTF8(name, "")
	a, err := pfsa.New(false, []string{valid}, []pfsa.Arc{{Symbol: 0, To: 1, Probability: 1}, {From: 1, Symbol: pfsa.End, Probability: 1}})
	if err != nil {
		t.Fatal(err)
	}
	counts := markov.Counts{Successes: 1234, Failures: 766, Pending: 17, Lost: 3}
	r := markov.Result{
		Monitor: name, Expr: "P(" + name + ")", Confidence: 0.95, Window: time.Hour, Estimate: 0.617, Lower: 0.5809, Upper: 0.6521,
		Compares: true, Op: ">=", Threshold: 0.6, MoreTrials: 4.26, Waiting: "needs 4 min of " + name, Worst: []string{name}, Warnings: []string{"never saw " + name},
		Terms: []markov.TermResult{{Term: name, Group: name, Counts: counts, Used: markov.Counts{Successes: 1100, Failures: 650}, Doubted: 5}},
	}
	grouped := r
	grouped.Monitor, grouped.Group, grouped.Verdict = "groups", name, markov.Violated
	from := markov.Source{TraceID: "cd", Place: name}
	grouped.Examples = []markov.Example{{Term: name, Symbols: []string{name}, Ended: 1, Source: markov.Source{Place: name}, Earlier: []markov.Source{{TraceID: "ef", NotSampled: true}}}}
	grouped.Differences = []markov.Difference{{Term: name, Feature: name, Same: []string{name}, Source: from}}
	grouped.Exits = []markov.Exit{{After: name, Count: 3, Of: 4}}
	s := learner.Sequence{Symbols: []string{name, name, name}, Length: 3, Trace: [16]byte{0xab, 15: 1}, Count: 2, Scored: true, Score: baseline.Score{Step: 2, StepBits: 3, Bits: 12.5, Anomalous: true}}
	return View{
		Time: time.Unix(1e9, 0), Results: []markov.Result{r, grouped}, Warnings: []string{"limit " + name}, Dropped: map[string]int64{"age": 7, "late": 0},
		Traffic: TrafficOf(&learner.Status{
			Automaton: a, States: 2, Stage: baseline.Frozen, Surprise: math.NaN(), Surprising: []learner.Sequence{s}, Recent: []learner.Sequence{s},
			Drift: baseline.Drift{On: true, Changes: []baseline.Change{{From: []string{name}, To: end, Before: 0.25, Now: 0.75, Count: 9}}},
			Chain: []learner.Transition{{From: start, To: name, Count: 9}, {From: name, To: end, Count: 9}},
		}),
	}
}

func TestTheOverviewShowsEverything(t *testing.T) {
	contains(t, request(fullView(t, "pay"), "GET", "/").Body.String(),
		"<title>1 violated", "1 undecided", "0.617", "0.580 to 0.653", "goal ≥ 0.6", "95% anytime interval, last 1h", "needs 4 min of pay",
		">1,100<", ">1,750<", ">63%<", ">17<", "sets the min or max", "leaves out 250 other trials", "5 in doubt", "1,100 of 1,750, 17 open, 3 lost",
		"What is different", "not sampled", "never saw pay", "limit pay", "Dropped: age 7.", "What changed", "25%", "75%", `class="edge marked"`, "Observed chain", "Learned automaton",
		"ab000000000000000000000000000001", "12.5 bits", "anomalous", `×2</span><bdi class="surprise">pay`)
}

// The links of each view are followed, so this also shows that they all lead somewhere.
func TestHostileTextStaysText(t *testing.T) {
	v := fullView(t, hostile)
	check := func(name, body string) {
		t.Helper()
		contains(t, body, "&lt;evil", `\u202e`)
		if strings.Contains(body, "<evil") || strings.ContainsAny(body, "\x00\x1b\u202e") || !utf8.ValidString(body) {
			t.Errorf("%s has hostile text as it came", name)
		}
	}
	queue, seen := []string{"?"}, map[string]bool{"?": true}
	for ; len(queue) > 0; queue = queue[1:] {
		w := request(v, "GET", "/any/where"+queue[0])
		if w.Code != http.StatusOK {
			t.Errorf("%s: status %d", queue[0], w.Code)
		}
		if strings.Contains(queue[0], "format=") {
			continue
		}
		body := w.Body.String()
		if check(queue[0], body); strings.Contains(body, "style=") || strings.Contains(body, "<style") || strings.Count(body, "<script") != strings.Count(body, `<script type="module" src="?`) {
			t.Errorf("%s has an inline style or a script", queue[0])
		}
		if refreshes := strings.Contains(body, `"refresh"`); refreshes == (strings.Contains(queue[0], "paused") || strings.Contains(queue[0], "graph=")) {
			t.Errorf("%s: refreshes is %v", queue[0], refreshes)
		}
		for _, match := range regexp.MustCompile(`href="([^"]*)"`).FindAllStringSubmatch(body, -1) {
			if link := html.UnescapeString(match[1]); link[0] != '?' {
				t.Errorf("the link %s depends on the path", link)
			} else if !seen[link] {
				seen[link], queue = true, append(queue, link)
			}
		}
	}
	if want := 2*6 + 3; len(seen) != want { // running and paused; the style, the icon and JSON
		t.Errorf("reached %d addresses, want %d: %v", len(seen), want, seen)
	}
	check("the report", string(Report(&v, hostile, 1, 1)))
	drawing := string(SVG(v.Traffic.Automaton))
	check("the drawing", drawing)
	for decoder := xml.NewDecoder(strings.NewReader(drawing)); ; {
		if _, err := decoder.Token(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
	}
}

func TestRightToLeftSymbolsKeepTheirPlaces(t *testing.T) {
	contains(t, request(fullView(t, "כן | לא"), "GET", "/").Body.String(), "P(<bdi>כן</bdi> | <bdi>לא</bdi>)", "<bdi>כן | לא</bdi>")
}

func TestAnyNumbersCanBeShown(t *testing.T) {
	values := []float64{math.NaN(), math.Inf(-1), math.Inf(1), 0, 1e-320, 0.5, 0.5 + 1e-15, -3, 1e9, math.MaxFloat64}
	for _, estimate := range values {
		for _, lower := range values {
			v := View{Bands: map[Series][]Point{}}
			for i, upper := range values {
				r := markov.Result{Monitor: fmt.Sprint(i), Estimate: estimate, Lower: lower, Upper: upper, Compares: i%2 == 0, Op: "<", MoreTrials: upper, Terms: []markov.TermResult{{}}}
				grouped := r
				grouped.Monitor, grouped.Group = "grouped"+r.Monitor, "g"
				v.Results = append(v.Results, r, grouped)
				v.Bands[seriesOf(&r)] = []Point{{0, math.NaN(), math.Inf(-1), math.Inf(1), 0}, {5, lower, upper, estimate, 1}, pointOf(9, &r)}
			}
			report := string(Report(&v, "", 0, 0))
			if i := max(strings.Index(report, "NaN"), strings.Index(report, "Inf")); i >= 0 {
				t.Fatalf("estimate %v and lower %v give %s", estimate, lower, report[i-60:i+3])
			}
			if _, err := json.Marshal(v.json()); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestFiguresNeverClaimMore(t *testing.T) {
	for want, r := range map[string]markov.Result{
		"0.500 0.400 0.601":          {Estimate: 0.5, Lower: 0.4009, Upper: 0.6001},
		"– 0.000 ∞":                  {Estimate: math.NaN(), Upper: math.Inf(1)},
		"0.000 −0.100 0.100":         {Estimate: -1e-9, Lower: -0.1, Upper: 0.1},
		"0.999950 0.999930 0.999970": {Estimate: 0.99995, Lower: 0.99993, Upper: 0.99997},
		"0.70000 0.60000 0.79998":    {Estimate: 0.7, Lower: 0.6, Upper: 0.79998, Compares: true, Threshold: 0.8, Verdict: markov.Violated},
	} {
		if estimate, lower, upper := figures(&r); estimate+" "+lower+" "+upper != want {
			t.Errorf("got %s %s %s, want %s", estimate, lower, upper, want)
		}
	}
	for p, want := range map[float64]string{0: "0%", 1e-7: "<0.01%", 0.012: "1.2%", 0.5: "50%", 0.996: "99.6%", 0.99999: ">99.9%", 1: "100%"} {
		if got := percent(p); got != want {
			t.Errorf("percent(%v) = %s, want %s", p, got, want)
		}
	}
}

func TestTheMostUrgentOfManyComeFirst(t *testing.T) {
	var v View
	for i := range 200 {
		r := markov.Result{Monitor: fmt.Sprint("m", i), Compares: true, Verdict: either(i%100 == 77, markov.Violated, markov.Holds)}
		if i >= 100 {
			r.Monitor, r.Group = "groups", fmt.Sprint("g", i)
		}
		v.Results = append(v.Results, r)
	}
	body := request(v, "GET", "/").Body.String()
	contains(t, body, `id="monitor-0" data-key="m77"><header><h3 class=""><a href="?monitor=m77">`, "?monitor=m99", "group=g177", "88 more groups")
	if n := strings.Count(body, "<article"); n != overviewCards {
		t.Errorf("there are %d cards", n)
	}
	contains(t, request(v, "GET", "/?monitor=groups").Body.String(), "group=g199")
	contains(t, string(Report(&v, "", 0, 0)), "g199", `id="monitor-100"`)
}

func TestJSON(t *testing.T) {
	v := fullView(t, "pay")
	v.Results[0].Upper = math.Inf(1)
	body := request(v, "GET", "/?format=json").Body.String()
	if !json.Valid([]byte(body)) {
		t.Fatal(body)
	}
	contains(t, body, `"version":1`, `"estimate":0.617,"lower":0.5809,"upper":null,"verdict":"undecided","op":"\u003e=","threshold":0.6,"traffic_factor":4.26`,
		`"trials":2000,"successes":1234,"pending":17,"lost":3,"doubted":5,"used":1750`, `"history":[{"time":"2001-09-09T01:46:40Z"`, `"bits_per_step":null`,
		`"changes":[{"from":["pay"],"to":"END","before":0.25,"now":0.75,"count":9}]`, `"trace_id":"ab000000000000000000000000000001"`, `"automaton":{`)
	contains(t, request(View{}, "GET", "/?format=json").Body.String(), `"monitors":[],"warnings":[]`, `"learner":null`)
}

func TestMethodsAndBadQueries(t *testing.T) {
	for _, c := range []struct {
		method, target string
		status         int
	}{
		{"GET", "/", 200}, {"HEAD", "/", 200}, {"POST", "/", 405}, {"DELETE", "/?format=json", 405}, {"OPTIONS", "/", 405},
		{"GET", "/?format=xml", 400}, {"GET", "/?monitor=none", 404}, {"GET", "/?graph=model", 404}, {"GET", "/?%zz;", 200},
	} {
		w := request(View{}, c.method, c.target)
		if w.Code != c.status || (w.Body.Len() == 0) != (c.method == "HEAD") || (w.Header().Get("Allow") != "") != (c.status == 405) {
			t.Errorf("%s %s: status %d, %d bytes, %v", c.method, c.target, w.Code, w.Body.Len(), w.Header())
		}
		contains(t, w.Header().Get("Content-Security-Policy"), "default-src 'none'")
	}
}

func TestSinceWaitingAndWithheld(t *testing.T) {
	now := time.Unix(1e9, 0)
	r := markov.Result{Monitor: "m", Compares: true, Recent: true, First: now.Add(-time.Hour), Since: now.Add(-5 * time.Minute), Waiting: "needs 3 h"}
	show := func() string {
		band := []Point{{At: now.Add(-20 * time.Minute).UnixNano()}, {At: now.UnixNano()}}
		body, _ := livePage(&View{Time: now, Results: []markov.Result{r}, Bands: map[Series][]Point{seriesOf(&r): band}}, place{})
		return string(body)
	}
	contains(t, show(), "since 01:41:40 UTC, 5 min ago", `class="change" x1="75%"`, "needs 3 h")
	r.First, r.Withheld, r.Waiting, r.Warnings = r.Since, "sampled unfairly", "sampled unfairly", []string{"sampled unfairly"}
	body := show()
	if contains(t, body, "<b>No verdict</b> sampled unfairly"); strings.Count(body, "sampled unfairly") != 1 || strings.Contains(body, `class="change"`) {
		t.Errorf("the cause is repeated, or the first trial is marked as a change:\n%s", body)
	}
}

func TestNoShareContradictsTheInterval(t *testing.T) {
	term := markov.TermResult{Counts: markov.Counts{Successes: 560, Failures: 440}, Used: markov.Counts{Successes: 39, Failures: 61}}
	for want, r := range map[string]markov.Result{
		`"share">39%<td data-name="successes">39<`: {Estimate: 0.39, Lower: 0.34, Upper: 0.45},
		`"share">–<td data-name="successes">39<`:   {Estimate: 0.2, Lower: 0.15, Upper: 0.25},
		`"share">–<`: {Estimate: math.NaN(), Upper: 1},
	} {
		r.Terms = []markov.TermResult{term}
		contains(t, request(View{Results: []markov.Result{r}}, "GET", "/").Body.String(), want)
	}
}

func TestTimeLabelsAreTrue(t *testing.T) {
	units := strings.NewReplacer("−", "", ",", "", " s", "s", " min", "m", " h", "h", " days", "h")
	for length := time.Second; length < 1000*time.Hour; length += length / 10 {
		for _, tick := range timeTicks(scale{0, float64(length)})[1:] {
			said, err := time.ParseDuration(units.Replace(tick.label))
			if said *= either[time.Duration](strings.HasSuffix(tick.label, "days"), 24, 1); err != nil || said != length-time.Duration(tick.at) {
				t.Fatalf("%v ago is labelled %s", length-time.Duration(tick.at), tick.label)
			}
		}
	}
}
