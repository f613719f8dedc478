package integration

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon/markov"
	"github.com/otelmon/otelmon-go/otelmon/otelmonconfig"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

func read(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), page))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func pages(t *testing.T) []string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	if len(paths) == 0 {
		t.Fatal("there are no pages")
	}
	for i, path := range paths {
		paths[i] = "docs/" + filepath.Base(path)
	}
	return append(paths, "README.md", "CHANGELOG.md")
}

// fenced matches a code block, with its language and its text.
var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")

// snippets returns a page's code blocks in one language.
func snippets(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	for _, m := range fenced.FindAllStringSubmatch(read(t, page), -1) {
		if m[1] == language {
			blocks = append(blocks, m[2])
		}
	}
	return blocks
}

// imports are the packages that a snippet may use without importing them.
var imports = map[string]string{
	"context": "context", "fmt": "fmt", "log": "log", "slog": "log/slog", "http": "net/http", "os": "os",
	"strings": "strings", "testing": "testing", "time": "time", "httptest": "net/http/httptest", "bytes": "bytes", "cmp": "cmp",

	"otelmon": module + "/otelmon", "markov": module + "/otelmon/markov", "pfsa": module + "/pfsa",
	"otelmonconfig": module + "/otelmon/otelmonconfig", "otelmongrpc": module + "/otelmon/otelmongrpc",
	"otelmontest": module + "/otelmon/otelmontest",

	"otel": "go.opentelemetry.io/otel", "attribute": "go.opentelemetry.io/otel/attribute",
	"trace": "go.opentelemetry.io/otel/trace", "propagation": "go.opentelemetry.io/otel/propagation",
	"otellog": "go.opentelemetry.io/otel/log", "sdklog": "go.opentelemetry.io/otel/sdk/log",
	"sdktrace": "go.opentelemetry.io/otel/sdk/trace", "sdkmetric": "go.opentelemetry.io/otel/sdk/metric",
	"prometheus": "go.opentelemetry.io/otel/exporters/prometheus",
	"promhttp":   "github.com/prometheus/client_golang/prometheus/promhttp",
	"otelhttp":   "go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp",
	"otelslog":   "go.opentelemetry.io/contrib/bridges/otelslog", "grpc": "google.golang.org/grpc",

	"chi": "github.com/go-chi/chi/v5", "gorilla": "github.com/gorilla/mux", "gin": "github.com/gin-gonic/gin",
	"echo": "github.com/labstack/echo/v4", "connect": "connectrpc.com/connect",
}

// given are the variables that a snippet may use without declaring them.
var given = map[string]string{
	"mon": "*otelmon.Observer", "ctx": "context.Context", "mux": "*http.ServeMux", "t": "*testing.T",
	"group": "string", "decision": "string", "id": "string",
}

// program makes a main package of a snippet of statements, unless it is one.
func program(snippet string) string {
	if strings.HasPrefix(snippet, "package ") {
		return snippet
	}
	body := ""
	for name, typ := range given {
		body += fmt.Sprintf("var %s %s\n", name, typ)
	}
	body += "func main() {\n" + snippet
	for _, m := range regexp.MustCompile(`(?m)^(\w+(?:, \w+)*) :=`).FindAllStringSubmatch(snippet, -1) {
		for name := range strings.SplitSeq(m[1], ", ") {
			if name != "_" {
				body += "_ = " + name + "\n"
			}
		}
	}
	head := "package main\n"
	code := regexp.MustCompile(`//.*|"(?:[^"\\]|\\.)*"`).ReplaceAllString(body, "")
	for name, path := range imports {
		if regexp.MustCompile(`(?:^|[^\w.])` + name + `\.[A-Z]`).MatchString(code) {
			head += fmt.Sprintf("import %s %q\n", name, path)
		}
	}
	return head + body + "}\n"
}

func TestGoSnippetsCompile(t *testing.T) {
	examples, scratch := filepath.Join(testenv.Root(), "examples"), t.TempDir()
	overlay := map[string]string{}
	var packages []string
	for _, page := range pages(t) {
		for i, snippet := range snippets(t, page, "go") {
			name := fmt.Sprint(strings.TrimSuffix(filepath.Base(page), ".md"), i+1)
			file := filepath.Join(scratch, name+".go")
			write(t, file, program(snippet))
			overlay[filepath.Join(examples, "snippets", name, "main.go")] = file
			packages = append(packages, "./snippets/"+name)
		}
	}
	description, err := json.Marshal(map[string]any{"Replace": overlay})
	if err != nil || len(packages) == 0 {
		t.Fatalf("%d snippets, %v", len(packages), err)
	}
	write(t, filepath.Join(scratch, "overlay.json"), string(description))
	// Listing a package's export data compiles it without linking.
	run(t, examples, nil, append([]string{"go", "list", "-export", "-overlay", filepath.Join(scratch, "overlay.json")}, packages...)...)
}

// TestTutorial loads the block for Prometheus, and the connector's tests those for a Collector.
func TestYAMLSnippetsLoad(t *testing.T) {
	loaded := 0
	for _, page := range pages(t) {
		for _, snippet := range snippets(t, page, "yaml") {
			if page == "docs/tutorial.md" || page == "docs/collector.md" && strings.HasPrefix(snippet, "connectors:") {
				continue
			}
			file := filepath.Join(t.TempDir(), filepath.Base(page)+".yaml")
			write(t, file, snippet)
			otelmontest.New(t, otelmonconfig.File(file))
			loaded++
		}
	}
	if loaded == 0 {
		t.Error("there is no configuration")
	}
}

// An expression counts wherever it stands whole between quotes, or as an expr in YAML.
// One with … in it is a sketch.
func TestExpressionsParse(t *testing.T) {
	const start = `(?:(?:min|max)\()?[PEQ]\(`
	quoted := regexp.MustCompile("(?m)`(" + start + "[^`\n]*)`|'(" + start + `.*)'|"(` + start + `(?:[^"\\\n]|\\.)+)"|expr: (.*)`)
	found := 0
	for _, page := range pages(t) {
		for _, m := range quoted.FindAllStringSubmatch(read(t, page), -1) {
			expr := strings.NewReplacer(`\|`, "|", `\"`, `"`).Replace(strings.Join(m[1:], ""))
			if strings.Contains(expr, "…") {
				continue
			}
			found++
			if _, err := markov.NewMonitor(markov.Config{}, markov.Spec{Expr: expr}); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
	if found == 0 {
		t.Error("there are no expressions")
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		prose := regexp.MustCompile("(?ms)^```.*?^```|`[^`\n]*`").ReplaceAllString(read(t, page), "")
		for _, m := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(prose, -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			wantTarget(t, page, target, m[2])
		}
	}
}

// Comments, messages and alert rules name pages too.
func TestPagesThatTheCodeNamesExist(t *testing.T) {
	named := 0
	err := filepath.WalkDir(testenv.Root(), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "node_modules", "testdata", "build"}, entry.Name()):
			return filepath.SkipDir
		case !slices.Contains([]string{".go", ".yml", ".yaml", ".json"}, filepath.Ext(path)):
			return nil
		}
		text, err := os.ReadFile(path)
		for _, m := range regexp.MustCompile(`\b(docs/\w+\.md)(?:#([\w-]+))?`).FindAllStringSubmatch(string(text), -1) {
			named++
			wantTarget(t, path, m[1], m[2])
		}
		return err
	})
	if err != nil || named == 0 {
		t.Fatalf("%d pages are named, %v", named, err)
	}
}

func TestEveryPageIsInTheREADME(t *testing.T) {
	for _, page := range pages(t) {
		if page != "README.md" && !strings.Contains(read(t, "README.md"), "]("+page+")") {
			t.Errorf("the README does not link to %s", page)
		}
	}
}

func wantTarget(t *testing.T, from, target, anchor string) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(testenv.Root(), target)); err != nil {
		t.Errorf("%s links to %s, which is missing", from, target)
	} else if anchor != "" && !anchors(read(t, target))[anchor] {
		t.Errorf("%s links to %s#%s, which is no heading", from, target, anchor)
	}
}

func anchors(text string) map[string]bool {
	found := map[string]bool{}
	for _, m := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
		found[strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-")] = true
	}
	return found
}
