package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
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
	return append(paths, "README.md")
}

// snippets returns a page's code blocks in one language.
func snippets(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	for _, m := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(read(t, page), -1) {
		blocks = append(blocks, m[1])
	}
	return blocks
}

// imports are the packages that a snippet may use without importing them.
var imports = map[string]string{
	"context": "context", "fmt": "fmt", "log": "log", "slog": "log/slog", "http": "net/http", "os": "os",
	"strings": "strings", "testing": "testing", "time": "time", "httptest": "net/http/httptest", "bytes": "bytes",

	"otelmon": module + "/otelmon", "markov": module + "/otelmon/markov", "pfsa": module + "/pfsa",
	"otelmongrpc": module + "/otelmon/otelmongrpc", "otelmontest": module + "/otelmon/otelmontest",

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

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		prose := regexp.MustCompile("(?ms)^```.*?^```|`[^`\n]*`").ReplaceAllString(read(t, page), "")
		for _, m := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(prose, -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(filepath.Join(testenv.Root(), target)); err != nil {
				t.Errorf("%s links to %s, which is missing", page, m[1])
			} else if m[2] != "" && !anchors(read(t, target))[m[2]] {
				t.Errorf("%s links to %s#%s, which is no heading", page, m[1], m[2])
			}
		}
	}
}

func anchors(text string) map[string]bool {
	found := map[string]bool{}
	for _, m := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(text, -1) {
		found[strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-")] = true
	}
	return found
}
