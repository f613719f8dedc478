package browser

import (
	"net/http"
	"net/url"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"go.opentelemetry.io/otel/attribute"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

const (
	typed  = `document.querySelector("#question").value`
	offers = `[...document.querySelectorAll(".offers button")].filter(b => b.checkVisibility()).map(b => b.textContent).join(" ")`
)

func (b *tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

func requests(t *testing.T, mon *otelmontest.Observer, route string, n int) {
	for i := range n {
		_, request := mon.StartRequest(t.Context(), route, nil)
		mon.Advance(time.Duration(len(route)*(2+i%9)) * time.Millisecond)
		request.End(i%150 == 0)
	}
}

func TestFromOneLineToADeclaredMonitor(t *testing.T) {
	mon := otelmontest.New(t)
	requests(t, mon, "/cart", 900)
	requests(t, mon, "/orders/{id}", 700)
	b := newTab(t)
	mux := http.NewServeMux()
	mux.Handle("/a/b/", http.StripPrefix("/a/b/", mon.Handler()))
	address := serve(t, mux) + "/a/b/"
	b.open(address)
	b.wantText("What to declare next", `route="/cart"`, "ErrorObjective")
	b.inspect("bare")

	// The page changes around a question that is half typed.
	b.do(chromedp.Click(chromedp.CSS("#question")))
	b.press("P(status=error | ord")
	b.want(offers + ` == 'route="/orders/{id}"'`)
	requests(t, mon, "/late", 3000)
	if err := mon.SetMonitor("added", "P(status=ok | route=$g) > 0.9"); err != nil {
		t.Fatal(err)
	}
	b.await(has("added") + " && !" + has("What to declare next"))
	b.want(typed+` == "P(status=error | ord"`, `document.activeElement.id == "question" && document.activeElement.selectionStart == 20`, offers+` == 'route="/orders/{id}"'`)
	b.do(chromedp.Click(chromedp.CSS(".offers button:not([hidden])")))
	b.press(") < 0.1\r")
	b.await(has("To watch it from now on"))
	b.wantText("This is about a sample of 2,000 requests", "holds", "otelmon.WithMonitor(\"status_error_route_orders_id\", `P(status=error | route=\"/orders/{id}\") < 0.1`),")
	b.want(`location.pathname == "/a/b/"`)
	b.inspect("answer")
	b.follow("#suggestions a")
	b.want(`document.querySelector("#answer .pill.holds") != null`, has(`WithMonitor("late_latency"`))

	b.open(address + "?ask=" + url.QueryEscape("P(status=error | route=/cart)"))
	b.want(`document.querySelector("#answer mark").textContent == "/cart)"`)
	b.await(`document.activeElement.selectionStart == 23`)
	b.inspect("mistake")
	b.follow("#corrected")
	b.want(typed+` == 'P(status=error | route="/cart")'`, has("To watch it"))
	b.open(address + "?ask=" + url.QueryEscape("Q(0.9, sum(duration) | route=$g) < 80ms"))
	b.inspect("answer-groups")

	// Without scripts the overview reloads, so the question is typed where nothing does.
	if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		t.Fatal(err)
	}
	b.open(address + "?paused=1")
	b.want(`!document.querySelector("#question").checkVisibility()`)
	b.follow(".scriptless a")
	b.do(chromedp.Click(chromedp.CSS("#question")))
	b.press("P(.* status=ok)\r")
	b.await(has("To watch it"))
}

func TestHostileSymbolsCanBeAskedAbout(t *testing.T) {
	mon := observe(t, otelmon.WithoutLearning())
	for i := range 100 * len(hostile) {
		mon.Record(attribute.String("step", hostile[i%len(hostile)]))
	}
	b := newTab(t)
	address := serve(t, mon.Handler())
	for i := range hostile {
		b.open(address + "/?ask=" + url.QueryEscape("P("))
		b.await(`document.activeElement.selectionStart == 2`)
		evaluate[bool](b, `[...document.querySelectorAll(".offers button")].filter(b => /^step=[^$]/.test(b.textContent))[`+strconv.Itoa(i)+`].click(), true`)
		b.press(")\r")
		b.await(`document.querySelector("[data-name=successes]")?.textContent == "100"`)
		if list := evaluate[[]string](b, faults); len(list) > 0 {
			t.Errorf("symbol %d: %q", i, list)
		}
	}
	b.inspect("ask-hostile")
}
