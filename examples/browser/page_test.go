package browser

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/examples/internal/exampletest"
	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon"
)

var hostile = []string{
	`<script>console.error("ran")</script>`, `"><img src=x onerror=alert(1)>`, `</text></svg>'&amp;`,
	"bell\a\x1b[31m\nline", "\u202egnp.exe", "שלום עולם", "注文を確認する", strings.Repeat("W", 120),
}

func observe(t *testing.T, opts ...otelmon.Option) *otelmon.Observer {
	t.Helper()
	mon, err := otelmon.New(append(opts, otelmon.WithSymbols(otelmon.Attr("group"), otelmon.Attr("step")))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := mon.Shutdown(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return mon
}

func learn(t *testing.T, mon *otelmon.Observer) {
	t.Helper()
	if err := mon.Learn(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func TestLoans(t *testing.T) {
	b := newTab(t)
	loans := exampletest.Run(t, nil, exampletest.Build(t, "loans"), "-change", "10s")
	url := "http://" + loans.Addr + "/debug/otelmon/?paused=1"
	await := func(parts ...string) {
		exampletest.Eventually(t, func() (bool, string) {
			body := loans.Get("/debug/otelmon/")
			for _, part := range parts {
				if !strings.Contains(body, part) {
					return false, "the page lacks " + part
				}
			}
			return true, ""
		})
	}
	await("1 violated", "1 holds", "Learned automaton", "Most surprising")
	if *screenshots != "" {
		time.Sleep(6 * time.Second) // for a longer band
	}
	b.open(url)
	b.wantText("parity", "goal ≥ 0.8", "Observed chain", "Learned automaton", "Most surprising")
	b.inspect("loans")
	b.saveTop("page", "#sequences")
	await("What changed")
	b.open(url)
	b.inspect("drift")
}

func TestAnyMountUnderAHostsPolicy(t *testing.T) {
	h := observe(t, otelmon.WithMonitor("m", "P(step=a) >= 0.5")).Handler()
	mux := http.NewServeMux()
	mux.Handle("/slash/", h)
	mux.Handle("/exact", h)
	mux.Handle("/a/b/", http.StripPrefix("/a/b/", h))
	mux.Handle("/stripped", http.StripPrefix("/stripped", h))
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		policy := "default-src 'self'; require-trusted-types-for 'script'"
		if r.URL.Path == "/slash/unstyled" {
			policy = "default-src 'none'"
		}
		w.Header().Set("Content-Security-Policy", policy)
		mux.ServeHTTP(w, r)
	}))
	b := newTab(t)
	for _, path := range []string{"/slash/", "/slash", "/exact", "/a/b/", "/stripped"} {
		b.open(url + path + "?paused=1")
		b.follow("h3 a")
		b.wantText("No estimate")
		b.follow(".back a")
		b.wantText("Nothing arrives")
		if list := b.complaints(); len(list) > 0 || evaluate[string](b, `getComputedStyle(document.body).margin`) != "0px" {
			t.Errorf("%s has no style, or the console has %q", path, list)
		}
	}
	b.inspect("empty")
	// The host's policy must hold too, and this shows that violations are noticed.
	b.open(url + "/slash/unstyled?paused=1")
	if list := b.complaints(); !strings.Contains(strings.Join(list, " "), "Content Security Policy") {
		t.Errorf("with styles forbidden, the console has %q", list)
	}
}

func TestManyMonitorsAndHostileGroups(t *testing.T) {
	opts := []otelmon.Option{
		otelmon.WithMonitor(hostile[0], "P(step=ok | group=$g) >= 0.5"),
		otelmon.WithMonitor(hostile[7], "min(P(step=ok | group=$g)) / max(P(step=ok | group=$g)) >= 0.8"),
		otelmon.WithMonitor("unbounded", "P(step=ok | group=g10) / P(step=never | group=g11) <= 2"),
	}
	for i := range 97 {
		opts = append(opts, otelmon.WithMonitor(fmt.Sprint("monitor ", i), fmt.Sprintf("P(step=ok | group=g%d) >= 0.1", i%90+8)))
	}
	mon := observe(t, opts...)
	random := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		g, step := random.IntN(100), "ok"
		group := fmt.Sprint("g", g)
		if g < len(hostile) {
			group = hostile[g]
		}
		if random.IntN(150) > 30+g {
			step = hostile[g%len(hostile)]
		}
		mon.Record(attribute.String("group", group), attribute.String("step", step))
	}
	learn(t, mon)

	b := newTab(t)
	url := serve(t, mon.Handler()) + "/?paused=1"
	b.open(url)
	b.wantText(hostile[0], hostile[1], hostile[2], `\x1b[31m\nline`, `\u202egnp.exe`, "∞", "Warning", "monitor 96", "88 more groups")
	b.inspect("many")
	b.follow(".more a")
	b.wantText("g99")
	b.inspect("groups")
	b.follow(".groups a")
	b.inspect("group")
	b.open(url + "&graph=chain")
	b.inspect("chain")
}

// walks returns lines of a process with 50 states, each entered by a word of its own.
func walks() string {
	random := rand.New(rand.NewPCG(2, 2))
	var text strings.Builder
	for range 1500 {
		for state := 0; state < 50; state += []int{1, 1, 1, 2, 2, 5, 5, -3}[random.IntN(8)] {
			state = max(0, state)
			if state < 3 {
				text.WriteString(strings.ReplaceAll(hostile[state], " ", "/") + " ")
			} else {
				fmt.Fprintf(&text, "step%d ", state)
			}
		}
		text.WriteString("\n")
	}
	return text.String()
}

// command builds otelmon, and returns a function that runs it in a directory.
func command(t *testing.T, dir string) func(args ...string) {
	program := filepath.Join(dir, "otelmon")
	run := func(dir, program string, args ...string) {
		cmd := exec.Command(program, args...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%q: %v\n%s", args, err, out)
		}
	}
	run(testenv.Root(), "go", "build", "-o", program, "./otelmon/cmd/otelmon")
	return func(args ...string) { run(dir, program, args...) }
}

func TestReportAndDrawingOfFiftyStates(t *testing.T) {
	b := newTab(t)
	dir := t.TempDir()
	run := command(t, dir)
	if err := os.WriteFile(filepath.Join(dir, "walks.txt"), []byte(walks()), 0o600); err != nil {
		t.Fatal(err)
	}
	run("eval", "--html", "report.html", "-e", "P(step11 | step10) >= 0.3", "walks.txt")
	run("learn", "-o", "model.json", "--svg", "model.svg", "walks.txt")

	b.open("file://" + filepath.Join(dir, "report.html"))
	b.wantText("walks.txt", "1 holds", hostile[0], "step49")
	evaluate[bool](b, `document.querySelector("details").open = true`)
	b.inspect("report")
	if n := evaluate[int](b, `performance.getEntriesByType("resource").length`); n > 0 {
		t.Errorf("the report loads %d other files", n)
	}

	b.open("file://" + filepath.Join(dir, "model.svg"))
	if n := evaluate[int](b, `document.querySelectorAll(".node:not(.finish)").length`); n < 50 {
		t.Errorf("the drawing has %d states", n)
	}
	if list := append(evaluate[[]string](b, faults), b.complaints()...); len(list) > 0 {
		t.Errorf("the drawing: %q", list)
	}
}
