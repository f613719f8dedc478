package integration

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

var soakWeeks = flag.Int("weeks", 12, "length of TestAYearInMinutes")

const (
	soakStep  = time.Hour
	soakIdle  = 150 * time.Minute
	stepsADay = 24
	// In each step so many visitors search, and some of those of the step before buy.
	soakVisitors = 25
	// So many routes and tenants are in use at a time, and each day one of each is replaced.
	soakRoutes, soakTenants = 6, 8
)

// soak is a service on a fake clock, with the truth about its traffic.
type soak struct {
	t      *testing.T
	random *rand.Rand
	now    atomic.Int64
	file   string

	mon     *otelmon.Observer
	handler http.Handler
	reader  *sdkmetric.ManualReader
	daily   map[string]string // the monitors that are set while it runs

	// Until repeatsUntil the clock shows times that it has shown before.
	repeatsUntil int64

	day, visitors int
	buyers        []int
	errorRate     float64
	// truth has the successes and trials of the monitors of all time.
	truth map[string]*[2]int64
}

func (s *soak) start() {
	s.reader = sdkmetric.NewManualReader()
	visits := otelmon.Per(otelmon.AttrKey("visitor"), soakIdle)
	var err error
	s.mon, err = otelmon.New(
		otelmon.WithMeterProvider(sdkmetric.NewMeterProvider(sdkmetric.WithReader(s.reader))),
		otelmon.WithClock(func() time.Time { return time.Unix(0, s.now.Load()) }), otelmon.WithStateFile(s.file, time.Hour),
		// The limits are low, so that all that can fill up has done so after the first weeks.
		otelmon.WithLimits(otelmon.Limits{ValuesPerKey: 24, Groups: 16, Sequences: 500}), otelmon.WithLearning(otelmon.Learning{BufferSymbols: 4096}),
		otelmon.WithSymbols(otelmon.Entry(), otelmon.Attr("tenant"), otelmon.Attr("step")),
		otelmon.WithMonitor("errors", "P(. status=error) < 0.1"),
		otelmon.WithMonitor("by route", "P(status=error | route=$g) < 0.1"),
		otelmon.WithMonitor("latency", "Q(0.9, sum(duration) | route=$g) < 1s", otelmon.Window(24*time.Hour)),
		otelmon.WithMonitor("funnel by tenant", "P(.* step=buy | first tenant=$g) > 0.1", visits),
		otelmon.WithMonitor("all errors", "P(status=error | route=$g)", otelmon.AllTime()),
		otelmon.WithMonitor("all funnel", "P(.* step=buy | first step=search)", visits, otelmon.AllTime()),
	)
	if err != nil {
		s.t.Fatal(err)
	}
	s.mon.Handler()
	s.handler = s.mon.Middleware(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		q := r.URL.Query()
		otelmon.SetRoute(r.Context(), r.URL.Path)
		otelmon.Emit(r.Context(), "step", attribute.String("tenant", q.Get("tenant")), attribute.String("step", q.Get("step")), attribute.String("visitor", q.Get("visitor")))
		if s.now.Add(int64(10 * time.Millisecond)); q.Get("fail") == "true" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	for _, name := range slices.Sorted(maps.Keys(s.daily)) {
		s.check(s.mon.SetMonitor(name, s.daily[name]))
	}
}

func (s *soak) check(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatalf("day %d: %v", s.day, err)
	}
}

func (s *soak) count(monitor string, success bool, trials int64) {
	if s.truth[monitor] == nil {
		s.truth[monitor] = new([2]int64)
	}
	if s.truth[monitor][1] += trials; success {
		s.truth[monitor][0]++
	}
}

func (s *soak) request(visitor int, step string) {
	tenant := strconv.Itoa(s.day + visitor%soakTenants)
	if visitor%50 == 0 {
		tenant = "junk" + strconv.Itoa(visitor)
	}
	fails := s.random.Float64() < s.errorRate
	target := fmt.Sprintf("/v%d?tenant=%s&step=%s&visitor=%d&fail=%t", s.day+s.random.IntN(soakRoutes), tenant, step, visitor, fails)
	s.handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, target, nil))
	s.count("all errors", fails, 1)
	if step == "search" {
		s.count("all funnel", false, 1)
	} else {
		s.count("all funnel", true, 0)
	}
}

// step is an hour of traffic. If the clock then jumps, no purchase is left for later, as the
// truth could not tell whether it is of the same visit.
func (s *soak) step(jump time.Duration) {
	for _, visitor := range s.buyers {
		s.request(visitor, "buy")
	}
	s.buyers = s.buyers[:0]
	for range soakVisitors {
		s.visitors++
		if s.request(s.visitors, "search"); jump == 0 && s.random.IntN(3) == 0 {
			s.buyers = append(s.buyers, s.visitors)
		}
	}
	s.check(s.mon.ForceFlush(context.Background()))
	if jump < 0 {
		s.repeatsUntil = s.now.Load()
	}
	s.now.Add(int64(soakStep + jump))
}

func (s *soak) wantVerdict(want markov.Verdict) {
	if r, _ := s.mon.Snapshot().Result("errors"); r.Verdict != want {
		s.t.Errorf("day %d, at an error rate of %v: %v", s.day, s.errorRate, r)
	}
}

func (s *soak) wantExactCounts() {
	got := map[string]markov.Counts{}
	for _, r := range s.mon.Snapshot().Results {
		c, more := got[r.Monitor], r.Terms[0].Counts
		got[r.Monitor] = markov.Counts{Successes: c.Successes + more.Successes, Failures: c.Failures + more.Failures, Pending: c.Pending + more.Pending, Lost: c.Lost + more.Lost}
	}
	for monitor, want := range s.truth {
		if c := got[monitor]; c.Successes != want[0] || c.Successes+c.Failures+c.Pending != want[1] || c.Lost != 0 {
			s.t.Fatalf("day %d, %s: got %+v, want %d of %d", s.day, monitor, c, want[0], want[1])
		}
	}
}

// liveDay has an incident each week, a jump of the clock every fifth day, and a restart every
// tenth. A monitor is set each day, and removed three days later.
func (s *soak) liveDay() {
	name := func(day int) string { return "tenant " + strconv.Itoa(day) }
	s.daily[name(s.day)] = fmt.Sprintf("P(step=buy | tenant=%d) > 0.01", s.day)
	s.check(s.mon.SetMonitor(name(s.day), s.daily[name(s.day)]))
	s.mon.RemoveMonitor(name(s.day - 3))
	delete(s.daily, name(s.day-3))
	for hour := range stepsADay {
		incident, jump := s.day%7 == 3 && hour >= 8 && hour < 16, time.Duration(0)
		if s.errorRate = 0.01; incident {
			s.errorRate = 0.5
		}
		if s.day%5 == 4 && hour == 20 {
			jump = []time.Duration{5 * time.Hour, -90 * time.Minute, 72 * time.Hour, -30 * time.Hour}[s.day/5%4]
		}
		// An incident is diluted by the healthy trials that were filed under its times before.
		if s.step(jump); incident && hour == 15 && s.now.Load() > s.repeatsUntil+int64(8*soakStep) {
			s.wantVerdict(markov.Violated)
		}
		if s.day%10 == 6 && hour == 11 {
			s.check(s.mon.Shutdown(context.Background()))
			s.start()
		}
	}
	if s.wantExactCounts(); s.day%7 == 2 { // the eve of the next incident
		s.wantVerdict(markov.Holds)
	}
}

// sizes are what must stay flat. Allocations stand for the time of a collection, which is only logged.
type sizes struct{ heap, file, allocations, series float64 }

func (s *soak) measure() (z sizes, took time.Duration) {
	s.check(s.mon.Learn(context.Background()))
	var before, after runtime.MemStats
	var data metricdata.ResourceMetrics
	s.step(0)
	runtime.ReadMemStats(&before)
	began := time.Now()
	s.check(s.reader.Collect(context.Background(), &data))
	took = time.Since(began)
	runtime.ReadMemStats(&after)
	for _, m := range data.ScopeMetrics[0].Metrics {
		if gauge, ok := m.Data.(metricdata.Gauge[float64]); ok {
			z.series += float64(len(gauge.DataPoints))
		}
	}
	saved, err := os.Create(s.file + ".copy")
	s.check(err)
	s.check(s.mon.SaveState(saved))
	size, err := saved.Seek(0, io.SeekCurrent)
	s.check(err)
	s.check(saved.Close())
	z.file, z.allocations = float64(size), float64(after.Mallocs-before.Mallocs)
	runtime.GC()
	runtime.GC() // which empties pools
	runtime.ReadMemStats(&after)
	z.heap = float64(after.HeapAlloc)
	return z, took
}

// TestAYearInMinutes runs for a year with -weeks 52.
func TestAYearInMinutes(t *testing.T) {
	const settling = 8 // weeks, whose largest sizes later ones may pass by a fifth
	s := &soak{t: t, random: rand.New(rand.NewPCG(18, 1)), file: filepath.Join(t.TempDir(), "state"), daily: map[string]string{}, truth: map[string]*[2]int64{}}
	s.now.Store(time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC).UnixNano())
	defer log.SetOutput(log.Writer())
	log.SetOutput(io.Discard) // the warnings of limits that are reached
	s.start()
	defer func() { s.check(s.mon.Shutdown(context.Background())) }()
	var most sizes
	for week := 1; week <= *soakWeeks; week++ {
		for range 7 {
			s.liveDay()
			s.day++
		}
		z, took := s.measure()
		t.Logf("week %2d: heap %.1f MB, state %.0f kB, %.0f series; a collection takes %.0f allocations and %v", week, z.heap/1e6, z.file/1e3, z.series, z.allocations, took.Round(100*time.Microsecond))
		if week <= settling {
			most = sizes{max(most.heap, z.heap), max(most.file, z.file), max(most.allocations, z.allocations), max(most.series, z.series)}
		} else if max(z.heap/most.heap, z.file/most.file, z.allocations/most.allocations, z.series/most.series) > 1.2 {
			t.Errorf("week %d has %+v, and the first %d at most %+v", week, z, settling, most)
		}
	}
}
