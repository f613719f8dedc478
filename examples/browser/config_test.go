package browser

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/otelmon/otelmon-go/otelmon/otelmonconfig"
)

func TestABadFileShowsUntilItIsMended(t *testing.T) {
	path := filepath.Join(t.TempDir(), "monitors.yaml")
	write := func(expr string) {
		t.Helper()
		if err := os.WriteFile(path, []byte("monitors:\n- name: m\n  expr: "+expr+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("P(step=a) >= 0.5")
	b := newTab(t)
	b.open(serve(t, observe(t, otelmonconfig.File(path)).Handler()))
	write("P(step=/b) >= 0.5")
	b.await(`document.querySelector("main > .alarm:first-child")?.textContent.includes("P(step=/b)") && ` + has("P(step=a) >= 0.5"))
	b.inspect("bad-file")
	write(`P(step="/b") >= 0.5`)
	b.await(`document.querySelector(".alarm") == null && !document.title.includes("Bad") && ` + has(`P(step="/b") >= 0.5`))
}
