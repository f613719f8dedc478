package integration

import (
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/otelmon/otelmon-go/examples/internal/exampletest"
	"github.com/otelmon/otelmon-go/internal/testenv"
)

// TestTutorial does what docs/tutorial.md says, block by block. Only the ports and
// the path of the checkout differ from the text.
func TestTutorial(t *testing.T) {
	testenv.Program(t, "prometheus")
	testenv.Program(t, "curl")
	r := newReader(t)

	// 1. Start from a service.
	r.shell(r.next("sh"))
	r.dir = filepath.Join(r.dir, "shop")
	r.pinVersions()
	r.save("main.go", r.next("go"))

	// 2. Add otelmon.
	r.edit(r.next("diff"))
	r.edit(r.next("diff"))
	shop := r.serve(r.next("sh"), r.shop, r.admin)
	r.shell(r.next("sh"))
	r.awaitPage(r.link(r.admin), "errors", "latency", "/pay", "Ask")
	r.awaitPage(r.link(r.admin)+"?ask="+url.QueryEscape(strings.TrimSpace(r.next("text"))), "holds")

	// 3. Say what must be true.
	r.edit(r.next("diff"))
	r.edit(r.next("diff"))
	shop.Kill()
	r.serve(r.next("sh"), r.shop, r.admin)

	// 4. Load the alerts.
	r.save("prometheus.yml", r.next("yaml"))
	r.serve(r.next("sh"), r.prometheus).Await("Server is ready")

	// 5. Break it.
	r.shell(r.next("sh"))
	alert := r.next("text")
	exampletest.Eventually(t, func() (bool, string) {
		firing := r.alerts()
		return strings.Contains(firing, alert), "these fire:\n" + firing
	})
	r.awaitPage(r.link(r.prometheus))

	// 6. Follow it to a trace.
	_, link, _ := strings.Cut(strings.TrimSpace(alert), "page: ")
	page := r.awaitPage(link, strings.TrimSpace(r.next("text")))
	ids := regexp.MustCompile(`\b[0-9a-f]{32}\b`).FindAllString(page, -1)
	if len(ids) == 0 {
		t.Fatalf("the page has no trace id:\n%s", page)
	}
	search, cause := r.next("sh"), strings.TrimSpace(r.next("text"))
	for _, id := range ids {
		if spans := r.shell(strings.ReplaceAll(search, "TRACE_ID", id)); !strings.Contains(spans, cause) || strings.Count(spans, "\n") != 2 {
			t.Errorf("the trace %s is not two spans with %s:\n%s", id, cause, spans)
		}
	}
	if len(r.blocks) > 0 {
		t.Errorf("nothing tries this block:\n%s", r.blocks[0][0])
	}
}

// A reader follows the tutorial in a directory.
type reader struct {
	t                       *testing.T
	text, dir               string
	blocks                  [][]string // those to come, as fenced matches them
	shop, admin, prometheus string     // addresses
}

func newReader(t *testing.T) *reader {
	t.Helper()
	r := &reader{t: t, dir: t.TempDir()}
	for _, address := range []*string{&r.shop, &r.admin, &r.prometheus} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close() //nolint:errcheck // it only holds the port until all three are chosen
		*address = listener.Addr().String()
	}
	r.text = strings.NewReplacer("127.0.0.1:8080", r.shop, "127.0.0.1:6060", r.admin, "127.0.0.1:9090", r.prometheus,
		"../otelmon-go", "'"+testenv.Root()+"'").Replace(read(t, "docs/tutorial.md"))
	r.blocks = fenced.FindAllStringSubmatch(r.text, -1)
	return r
}

// next returns the next block, which must be in this language.
func (r *reader) next(language string) string {
	r.t.Helper()
	if len(r.blocks) == 0 || r.blocks[0][1] != language {
		r.t.Fatalf("want a block of %s next, of %q", language, r.blocks)
	}
	block := r.blocks[0][2]
	r.blocks = r.blocks[1:]
	return block
}

// link returns the address that the text says to open on a server.
func (r *reader) link(server string) string {
	r.t.Helper()
	m := regexp.MustCompile(`<(http://` + regexp.QuoteMeta(server) + `/\S*)>`).FindStringSubmatch(r.text)
	if m == nil {
		r.t.Fatalf("nothing links to %s", server)
	}
	return m[1]
}

func (r *reader) shell(script string) string {
	r.t.Helper()
	return run(r.t, r.dir, nil, "sh", "-ec", script)
}

func (r *reader) save(name, content string) {
	r.t.Helper()
	write(r.t, filepath.Join(r.dir, name), content)
}

// pinVersions has the new module require what the examples do, but not otelmon, so
// that go mod tidy takes tested versions and not the newest.
func (r *reader) pinVersions() {
	r.t.Helper()
	name := strings.TrimSpace(r.shell("go list -m"))
	r.save("go.mod", read(r.t, "examples/go.mod"))
	r.save("go.sum", read(r.t, "examples/go.sum"))
	r.shell(fmt.Sprintf("go mod edit -module=%s -droprequire=%[2]s -dropreplace=%[2]s", name, module))
}

// edit applies one hunk to main.go, where its old lines must stand exactly once.
func (r *reader) edit(hunk string) {
	r.t.Helper()
	var before, after string
	for line := range strings.Lines(hunk) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	source := r.shell("cat main.go")
	if strings.Count(source, before) != 1 {
		r.t.Fatalf("main.go does not have this once:\n%s", before)
	}
	r.save("main.go", strings.Replace(source, before, after, 1))
}

// serve runs commands of which the last is a server, and waits until that listens.
func (r *reader) serve(script string, addresses ...string) *exampletest.Process {
	r.t.Helper()
	last := strings.LastIndex(strings.TrimSpace(script), "\n") + 1
	r.shell(script[:last])
	server := exampletest.Start(r.t, nil, "sh", "-ec", `cd "$0"; exec `+script[last:], r.dir)
	for _, address := range addresses {
		exampletest.Eventually(r.t, func() (bool, string) {
			conn, err := net.Dial("tcp", address)
			return err == nil && conn.Close() == nil, fmt.Sprint(err)
		})
	}
	return server
}

// awaitPage waits until a page shows all these texts, and returns what it shows.
func (r *reader) awaitPage(link string, texts ...string) (shown string) {
	r.t.Helper()
	exampletest.Eventually(r.t, func() (bool, string) {
		response, err := http.Get(link)
		if err != nil {
			r.t.Fatal(err)
		}
		defer response.Body.Close() //nolint:errcheck // it is only read
		body, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode != http.StatusOK {
			r.t.Fatalf("GET %s: %s, %v", link, response.Status, err)
		}
		shown = html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(string(body), " "))
		for _, text := range texts {
			if !strings.Contains(shown, text) {
				return false, fmt.Sprintf("%s lacks %s:\n%s", link, text, shown)
			}
		}
		return true, ""
	})
	return shown
}

// alerts returns those that fire, as the tutorial shows one.
func (r *reader) alerts() (firing string) {
	r.t.Helper()
	client, err := api.NewClient(api.Config{Address: "http://" + r.prometheus})
	if err != nil {
		r.t.Fatal(err)
	}
	result, err := v1.NewAPI(client).Alerts(r.t.Context())
	if err != nil {
		r.t.Fatal(err)
	}
	for _, a := range result.Alerts {
		if a.State == v1.AlertStateFiring {
			firing += fmt.Sprintf("%s\nsummary: %s\npage: %s\n", a.Labels["alertname"], a.Annotations["summary"], a.Annotations["page"])
		}
	}
	return firing
}
