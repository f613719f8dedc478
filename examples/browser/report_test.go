package browser

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

func TestReportsOfRealData(t *testing.T) {
	rain, sepsis := testenv.Data(t, "streams/snoqualmie.txt"), testenv.Data(t, "event-logs/sepsis.csv.gz")
	b, dir := newTab(t), t.TempDir()
	run := command(t, dir)

	run("eval", "--html", "rain.html", "--stream", "-e", "P(1 | 1)", rain)
	b.open("file://" + filepath.Join(dir, "rain.html"))
	lines := evaluate[[]string](b, `[...document.querySelector("#sequences .card").querySelectorAll(".source")].map(e => e.textContent.match(/:(\d+)/)[1])`)
	if len(lines) < 5 || !slices.Equal(lines[:5], []string{"2", "10", "8", "32", "16"}) {
		t.Errorf("the most surprising lines are %q", lines)
	}

	run("eval", "--html", "sepsis.html", "--key", "Case ID", "--time", "Complete Timestamp", "--symbol", "Activity",
		"-e", `P(.* Activity="Return ER" | Activity="Release A") < 0.5`, sepsis)
	b.open("file://" + filepath.Join(dir, "sepsis.html"))
	b.want(`[...document.querySelectorAll("#sequences .card:first-of-type .about")].map(e => +e.textContent.match(/([\d.]+) bits/)[1])
		.every((bits, i, all) => all.length == 10 && (i == 0 || bits <= all[i - 1]))`)
	// What A4 leaves inside the usual margins, in pixels.
	b.do(chromedp.EmulateViewport(718, 1047))
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"}); err != nil {
		t.Fatal(err)
	}
	b.want(`document.querySelector("details tr:last-child").checkVisibility()`, `document.documentElement.scrollWidth <= innerWidth`,
		`[...document.querySelectorAll(".diagram")].every(card => {
			const graph = card.querySelector(".graph").getBoundingClientRect();
			return graph.bottom - card.getBoundingClientRect().top < innerHeight - 60 && graph.right <= innerWidth })`)
	if *screenshots != "" {
		pdf, err := chromedp.Call(b.ctx, page.PrintToPDF, page.PrintToPDFParams{PaperWidth: 8.27, PaperHeight: 11.69})
		if err == nil {
			err = os.WriteFile(filepath.Join(*screenshots, "sepsis.pdf"), pdf.Data, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
