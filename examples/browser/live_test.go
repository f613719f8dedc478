package browser

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/otelmon/otelmon-go/otelmon"
)

// shop makes traced requests. Its provider acme fails two in three.
type shop struct {
	*otelmon.Observer
	t *testing.T
}

func newShop(t *testing.T, opts ...otelmon.Option) shop {
	return shop{observe(t, append(opts, otelmon.WithContrast("provider"), otelmon.WithMonitor("sales", "P(step=ok | group=$g) >= 0.9"))...), t}
}

// sell makes n requests of a group, in which acme has one in every so many.
func (s shop) sell(group string, n, acme int) {
	tracer := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(s)).Tracer("shop")
	for i := range n {
		provider, step := "bolt", "ok"
		if i%acme == acme-1 {
			if provider = "acme"; i/acme%3 > 0 {
				step = "failed"
			}
		}
		_, span := tracer.Start(s.t.Context(), "sell", trace.WithAttributes(
			attribute.String("group", group), attribute.String("step", step), attribute.String("provider", provider)))
		span.End()
	}
}

func has(text string) string { return fmt.Sprintf("document.body.textContent.includes(%q)", text) }

func TestFromAnAlertToATrace(t *testing.T) {
	ui := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "the trace ", r.URL.Path) }))
	s := newShop(t, otelmon.WithTraceURL(ui+"/{trace_id}"))
	s.sell("north", 900, 3)
	s.sell("south", 900, 1000)
	b := newTab(t)
	b.open(serve(t, s.Handler()) + "/?monitor=sales&group=north&paused=1")
	b.wantText("since ", "provider=acme", "67% [", "step=failed")
	b.inspect("why")
	b.follow(".back .up")
	b.wantText("Why north is violated", "south")
	b.inspect("why-groups")
	result, _ := s.Snapshot().Result("sales", "north")
	evaluate[bool](b, `document.querySelector(".examples .trace").target = "", true`)
	b.follow(".examples .trace")
	b.wantText("the trace /" + result.Examples[0].TraceID)
}

func TestTheReadersPlaceIsKept(t *testing.T) {
	s := newShop(t)
	s.sell("north", 600, 3)
	s.sell("south", 600, 6)
	for i := range 400 { // a wide graph
		s.Record(attribute.String("step", fmt.Sprint(strings.Repeat("wide", 5), i%12)))
	}
	learn(t, s.Observer)
	b := newTab(t)
	b.open(serve(t, s.Handler()))
	b.screen(800, "light")
	const order = `[...document.querySelectorAll(".groups .row a")].map(a => a.text).join()`
	pointer := evaluate[[2]float64](b, `{
		window.id = document.querySelector(".why .examples .source"), window.picked = id.textContent;
		window.graph = [...document.querySelectorAll(".scroll")].find(e => e.scrollWidth > e.clientWidth + 50);
		window.link = graph.closest(".card").querySelector("a");
		link.focus(), getSelection().selectAllChildren(id), graph.scrollLeft = 50, scrollTo(0, 60);
		const box = document.querySelector(".groups .row").getBoundingClientRect();
		[box.x + 300, box.y + 5] }`)
	b.do(chromedp.MouseEvent("mouseMoved", pointer[0], pointer[1]))
	s.sell("north", 300, 3)
	s.sell("south", 2400, 1) // now the worst
	b.await(has("Why south is violated"))
	kept := []string{`getSelection().toString() == picked`, `document.activeElement == link`, `graph.isConnected && graph.scrollLeft == 50`, `scrollY == 60`}
	b.want(append(kept, order+` == "north,south"`)...)

	evaluate[bool](b, `document.querySelector("#pause").click(), true`)
	b.await(has("Resume") + ` && location.search.includes("paused")`)
	b.want(kept...)
	s.sell("west", 100, 1000)
	b.do(chromedp.MouseEvent("mouseMoved", 1, 1))
	evaluate[bool](b, `setTimeout(() => window.waited = true, 2500), true`)
	b.await(`window.waited === true`)
	b.want("!" + has("west"))
	evaluate[bool](b, `document.querySelector("#pause").click(), true`)
	b.await(order + ` == "south,north,west"`)
	b.inspect("kept")
}

func TestAStalePageSaysSoAndComesBack(t *testing.T) {
	s := newShop(t)
	var down atomic.Bool
	b := newTab(t)
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			http.Error(w, "bad gateway", http.StatusBadGateway)
		} else {
			s.Handler().ServeHTTP(w, r)
		}
	}))
	b.open(url)
	down.Store(true)
	b.await(`document.querySelector("#stale").checkVisibility() && ` + has("HTTP 502") + ` && ` + has("sales"))
	s.sell("north", 100, 1000)
	down.Store(false)
	b.await(`!document.querySelector("#stale").checkVisibility() && !document.title.includes("Stale") && ` + has("north"))

	// Without scripts it loads itself again.
	if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		t.Fatal(err)
	}
	b.open(url)
	s.sell("south", 100, 1000)
	b.await(has("south"))
}

func TestALateGroupOfMany(t *testing.T) {
	s := newShop(t, otelmon.WithLimits(otelmon.Limits{Groups: 1000}), otelmon.WithoutLearning())
	for i := range 300 {
		s.sell(fmt.Sprintf("g%03d", i), 5, 1000)
	}
	b := newTab(t)
	url := serve(t, s.Handler()) + "/?monitor=sales"
	b.open(url + "&group=g000")
	b.await(`document.querySelector(".chart") != null`)
	b.open(url + "&group=g299")
	b.want(`document.querySelector(".chart") == null`, has("No earlier interval"))
	s.sell("g299", 100, 1)
	b.follow(".back .up")
	b.await(`document.querySelector("figure[data-key=g299] .chart")?.getBoundingClientRect().bottom < innerHeight`)
}

func TestMistakesAreNotShownAsHealth(t *testing.T) {
	const city = "תל אביב"
	mon := observe(t, otelmon.WithMonitor("typo", `P(step=denied | group="`+city+`") < 0.05`))
	b := newTab(t)
	url := serve(t, mon.Handler()) + "/?paused=1"
	mon.Record(attribute.String("other", "x"))
	b.open(url)
	b.wantText("Requests give no symbol", "in 1 request.")
	for range 500 {
		mon.Record(attribute.String("group", city), attribute.String("step", "deny"))
	}
	b.open(url)
	b.want(`document.querySelector("#monitors .holds") == null`, "!"+has("1 holds"), has("step=deny is common"), "!"+has("give no symbol"))
	// In a right-to-left value the first word stands on the right.
	b.want(`{
		const text = document.querySelector(".expr bdi").firstChild, x = at => {
			const range = new Range();
			return range.setStart(text, at), range.setEnd(text, at + 1), range.getBoundingClientRect().x;
		};
		text.data.includes("` + city + `") && x(text.data.indexOf("ת")) > x(text.data.indexOf("א")) }`)
}
