package browser

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/otelmon/otelmon-go/examples/internal/exampletest"
	"github.com/otelmon/otelmon-go/internal/testenv"
)

var screenshots = flag.String("screenshots", "", "save screenshots in this `directory`")

// A tab is a Chromium of its own that can reach loopback alone. Its methods fail
// the test on an error.
type tab struct {
	t       *testing.T
	ctx     context.Context
	console chan chromedp.ConsoleMessage
}

func newTab(t *testing.T) *tab {
	t.Helper()
	opts := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root it starts no other way
		chromedp.Flag("hide-scrollbars", true),
	)
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, opts...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	b := &tab{t, ctx, make(chan chromedp.ConsoleMessage, 1000)}
	b.do()
	messages := chromedp.Console(ctx)
	go func() {
		defer close(b.console)
		for m, err := range messages {
			if err != nil {
				return
			}
			b.console <- m
		}
	}()
	b.screen(1280, "light")
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func evaluate[T any](b *tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (b *tab) screen(width int64, scheme string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, 800))
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
}

// follow clicks a link and waits for its page.
func (b *tab) follow(selector string) {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, chromedp.Click(chromedp.CSS(selector)))
	if err != nil || response.Status != 200 {
		b.t.Fatalf("following %s: %v, %+v", selector, err, response)
	}
}

func (b *tab) wantText(parts ...string) {
	b.t.Helper()
	text := evaluate[string](b, `document.documentElement.textContent`)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.t.Errorf("the page lacks %q", part)
		}
	}
}

// await waits until an expression is true. It may fail meanwhile, as between two loads.
func (b *tab) await(expression string) {
	b.t.Helper()
	exampletest.Eventually(b.t, func() (bool, string) {
		ok, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](expression))
		return ok, fmt.Sprint(expression, " is false: ", err)
	})
}

// want fails the test for each expression that is false.
func (b *tab) want(expressions ...string) {
	b.t.Helper()
	for _, e := range expressions {
		if !evaluate[bool](b, e) {
			b.t.Errorf("%s is false", e)
		}
	}
}

// complaints returns the console's messages since the last call, which include
// failed requests, bad SVG attributes and violations of a security policy.
func (b *tab) complaints() (texts []string) {
	b.t.Helper()
	const mark = "end of the console"
	evaluate[bool](b, `console.log("`+mark+`"), true`)
	for m := range b.console {
		if m.Text == mark {
			return texts
		}
		texts = append(texts, m.Text+" "+m.URL)
	}
	b.t.Fatal("the browser has gone")
	return nil
}

// faults lists what is wrong with the page as the browser has laid it out.
const faults = `(() => {
	const faults = [], root = document.documentElement, box = e => e.getBoundingClientRect();
	if (root.scrollWidth > root.clientWidth) faults.push("the page is " + root.scrollWidth + " wide");
	for (const card of document.querySelectorAll(".card"))
		if (card.scrollWidth > card.clientWidth) faults.push("overflows its card: " + card.textContent.slice(0, 60));
	for (const e of document.querySelectorAll("body script, script:not([src]), img, iframe, [style], [onerror], [onload]")) faults.push("has " + e.outerHTML.slice(0, 60));
	for (const graph of document.querySelectorAll(".graph")) {
		const texts = [...graph.querySelectorAll("text")].map(e => [e.textContent, box(e)]), frame = box(graph);
		texts.forEach(([name, a], i) => {
			if (a.left < frame.left || a.right > frame.right) faults.push("is cut off: " + name);
			if (a.height < 8) faults.push("is too small: " + name);
			for (const [other, b] of texts.slice(0, i))
				if (Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4)
					faults.push(name + " covers " + other);
		});
	}
	return faults.slice(0, 5);
})()`

// contrast is the least contrast of a text colour on a card, by the formula of WCAG 2.
const contrast = `(() => {
	const luminance = colour => colour.match(/[\d.]+/g).slice(0, 3).map(c => c / 255)
		.map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4).reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
	const paper = luminance(getComputedStyle(document.querySelector(".card")).backgroundColor);
	const inks = new Set([...document.querySelectorAll(".card :is(h3, p, a, small, bdi, td, dd, .pill)")].map(e => getComputedStyle(e).color));
	return [paper, Math.min(...[...inks].map(luminance).map(ink => Math.max(ink / paper, paper / ink)))];
})()`

// inspect checks the open page on a wide light screen and a narrow dark one.
func (b *tab) inspect(name string) {
	b.t.Helper()
	for _, screen := range []struct {
		width  int64
		scheme string
	}{{320, "dark"}, {768, "light"}, {1280, "light"}} {
		b.screen(screen.width, screen.scheme)
		if list := evaluate[[]string](b, faults); len(list) > 0 {
			b.t.Errorf("%s at %d pixels: %q", name, screen.width, list)
		}
		if c := evaluate[[2]float64](b, contrast); (c[0] < 0.5) != (screen.scheme == "dark") || c[1] < 4.5 {
			b.t.Errorf("%s in %s: a card has the luminance %.2f, and a text the contrast %.1f", name, screen.scheme, c[0], c[1])
		}
		if screen.width != 768 {
			b.save(name+"-"+screen.scheme, chromedp.FullScreenshot(100))
		}
	}
	if list := b.complaints(); len(list) > 0 {
		b.t.Errorf("%s: the console has %q", name, list)
	}
}

// saveTop saves the page down to an element, at a size for the manual.
func (b *tab) saveTop(name, selector string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(1120, 800))
	height := evaluate[int64](b, `document.querySelector("`+selector+`").offsetTop - 6`)
	b.do(chromedp.EmulateViewport(1120, height, chromedp.EmulateScale(1.5)))
	b.save(name, chromedp.CaptureScreenshot())
}

func (b *tab) save(name string, capture chromedp.Action[[]byte]) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	png, err := chromedp.Run(b.ctx, capture)
	if err == nil {
		err = os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o600)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}
