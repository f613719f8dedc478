package otelmon_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric/noop"

	"github.com/otelmon/otelmon-go/internal/testenv"
	"github.com/otelmon/otelmon-go/otelmon"
)

func pageBody(h http.Handler, target string) string {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, target, nil))
	return w.Body.String()
}

func pageObserver(tb testing.TB, monitors int) *otelmon.Observer {
	tb.Helper()
	opts := []otelmon.Option{otelmon.WithSymbols(otelmon.Attr("coin")), otelmon.WithMeterProvider(noop.NewMeterProvider())}
	for i := range monitors {
		opts = append(opts, otelmon.WithMonitor(fmt.Sprint("heads", i), "P(coin=heads) >= 0.6"))
	}
	mon, err := otelmon.New(opts...)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := mon.Shutdown(context.Background()); err != nil {
			tb.Error(err)
		}
	})
	return mon
}

func tossCoins(mon *otelmon.Observer, n int) {
	for i := range n {
		mon.Record(attribute.String("coin", []string{"heads", "tails"}[i%2]))
	}
}

func TestPageShowsANarrowingBandFromTheFirstCallOfHandler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mon := pageObserver(t, 1)
		time.Sleep(time.Minute)
		began, h := time.Now(), mon.Handler()
		for range 100 {
			tossCoins(mon, 20)
			time.Sleep(100 * time.Millisecond)
		}
		if h != mon.Handler() {
			t.Error("a second call gave another handler")
		}
		var page struct {
			Monitors []struct {
				History []struct {
					Time         time.Time
					Lower, Upper float64
					Verdict      string
				}
			}
		}
		if err := json.Unmarshal([]byte(pageBody(h, "/?format=json")), &page); err != nil {
			t.Fatal(err)
		}
		band := page.Monitors[0].History
		first, last := band[0], band[len(band)-1]
		if len(band) < 39 || len(band) > 41 || first.Time.Before(began) {
			t.Errorf("ten seconds from %v gave %d points from %v", began, len(band), first.Time)
		}
		if first.Verdict != "undecided" || last.Verdict != "violated" || first.Upper-first.Lower < 3*(last.Upper-last.Lower) {
			t.Errorf("the band goes from %+v to %+v", first, last)
		}
	})
}

func TestPageOutlivesShutdown(t *testing.T) {
	mon := pageObserver(t, 1)
	tossCoins(mon, 2000)
	if err := mon.Shutdown(t.Context()); err != nil {
		t.Fatal(err)
	}
	if body := pageBody(mon.Handler(), "/"); !strings.Contains(body, "1 violated") {
		t.Errorf("the page has no verdict:\n%s", body)
	}
}

// Either package makes the linker keep every exported method of a host's binary.
func TestPageImportsNoTemplates(t *testing.T) {
	out, err := exec.Command(testenv.Program(t, "go"), "list", "-deps", "./internal/page").Output()
	if err != nil || !strings.Contains(string(out), "net/http\n") || strings.Contains(string(out), "/template\n") {
		t.Errorf("%v; the page imports:\n%s", err, out)
	}
}

// BenchmarkPage has a snapshot, which is also what a sample costs, as its baseline.
func BenchmarkPage(b *testing.B) {
	for _, monitors := range []int{2, 100} {
		mon := pageObserver(b, monitors)
		tossCoins(mon, 10_000)
		if err := mon.Learn(b.Context()); err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint(monitors, "-monitors/snapshot"), func(b *testing.B) {
			for b.Loop() {
				mon.Snapshot()
			}
		})
		b.Run(fmt.Sprint(monitors, "-monitors/page"), func(b *testing.B) {
			for b.Loop() {
				pageBody(mon.Handler(), "/")
			}
		})
	}
}

func ExampleObserver_Handler() {
	mon, err := otelmon.New(otelmon.WithSymbols(otelmon.Status()), otelmon.WithMonitor("ok", "P(status=ok) >= 0.99"))
	if err != nil {
		panic(err)
	}
	defer mon.Shutdown(context.Background()) //nolint:errcheck // there is no state to save

	debug := http.NewServeMux() // for a port that only your team can reach
	debug.Handle("/debug/otelmon/", mon.Handler())

	w := httptest.NewRecorder()
	debug.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/debug/otelmon/?format=json", nil))
	fmt.Println(w.Code, w.Header().Get("Content-Type"))
	// Output: 200 application/json
}
