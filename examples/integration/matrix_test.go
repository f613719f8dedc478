package integration

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/propagation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/otelmon/otelmon-go/otelmon"
	"github.com/otelmon/otelmon-go/otelmon/markov"
	"github.com/otelmon/otelmon-go/otelmon/otelmontest"
)

// The matrix crosses routers and RPC frameworks with the order of middleware,
// samplers and ways in. Each cell is a service on loopback with a route for each
// kind of failure, and its clients count the truth. In every cell each interval must
// cover that, and what the manual recommends must count exactly and decide.

const (
	healthy  = "healthy"
	fails    = "fails"    // with a 500, or UNAVAILABLE
	panics   = "panics"   // before it has written
	overdue  = "overdue"  // for WriteTimeout, or the deadline of an RPC
	timedOut = "timedout" // for http.TimeoutHandler, after it has begun to write
	left     = "left"     // by its client, which is no error
	hangs    = "hangs"
)

var kinds = []string{healthy, fails, panics, overdue, timedOut, left, hangs}

const (
	// Each failing route gets this many calls, of which three in four go wrong.
	callsPerRoute, healthyCalls = 16, 64
	timeout                     = time.Second / 2 // of the requests that are to be overdue
	// An RPC's deadline runs from its client, so a busy machine needs time to begin it.
	rpcTimeout = 3 * time.Second
	slow       = 20 * time.Millisecond
)

func goesWrong(kind string, id int) bool { return kind != healthy && id%4 != 0 }

// sampler is a way to sample. With caller, the callers of the failing routes have
// chosen not to.
type sampler struct {
	name        string
	sampler     sdktrace.Sampler
	all, caller bool
}

var samplers = []sampler{
	{name: "no sampling", sampler: sdktrace.AlwaysSample(), all: true},
	{name: "ratio", sampler: sdktrace.TraceIDRatioBased(0.25)},
	{name: "unsampled caller", sampler: sdktrace.ParentBased(sdktrace.AlwaysSample()), caller: true},
	{name: "by route", sampler: byRoute{}},
	{name: "AlwaysRecord", sampler: sdktrace.AlwaysRecord(sdktrace.ParentBased(byRoute{})), all: true, caller: true},
}

// byRoute samples the healthy route always, and the others rarely.
type byRoute struct{}

func (byRoute) Description() string { return "by route" }

func (byRoute) ShouldSample(p sdktrace.SamplingParameters) sdktrace.SamplingResult {
	for _, kv := range p.Attributes {
		if strings.Contains(kv.Value.AsString(), healthy) {
			return sdktrace.AlwaysSample().ShouldSample(p)
		}
	}
	return sdktrace.TraceIDRatioBased(0.1).ShouldSample(p)
}

type way struct {
	name              string
	middleware, spans bool
}

var ways = []way{{"middleware", true, false}, {"spans", false, true}, {"both", true, true}}

// cell is one service with its observer.
type cell struct {
	t       *testing.T
	way     way
	sampler sampler
	mon     *otelmontest.Observer
	tp      *sdktrace.TracerProvider

	kinds []string
	route func(kind string) string
	// call makes a request, and reports whether its client saw an error.
	call func(ctx context.Context, kind string, id int) bool

	cancels sync.Map // of the clients, by kind and id
	hanging sync.WaitGroup
	worked  atomic.Int64
	release chan struct{}

	mu    sync.Mutex
	truth map[string]*share
}

type share struct{ errors, calls int64 }

func (s *share) value() float64 { return float64(s.errors) / float64(s.calls) }

func newCell(t *testing.T, w way, s sampler) *cell {
	c := &cell{t: t, way: w, sampler: s, release: make(chan struct{}), truth: map[string]*share{"": {}}}
	c.mon = otelmontest.New(t, otelmon.WithClock(time.Now), otelmon.WithoutLearning(), otelmon.WithSymbols(otelmon.Entry(slow)),
		otelmon.WithMonitor("routes", "P(status=error | route=$g) < 0.22", otelmon.AllTime()),
		otelmon.WithMonitor("lenient", "P(status=error | route=$g) < 0.99", otelmon.AllTime()),
		otelmon.WithMonitor("all", "P(. status=error) < 0.1", otelmon.AllTime()),
		otelmon.WithMonitor("slow", "P(. duration=over-20ms | route=$g)", otelmon.AllTime()))
	c.tp = sdktrace.NewTracerProvider(sdktrace.WithSampler(s.sampler))
	if w.spans {
		c.tp.RegisterSpanProcessor(c.mon)
	}
	return c
}

// work is the body of every handler. write, if not nil, begins the answer.
func (c *cell) work(ctx context.Context, kind string, id int, write func()) error {
	defer c.worked.Add(1)
	if !goesWrong(kind, id) {
		return nil
	}
	switch kind {
	case fails:
		return errFailed
	case panics:
		panic("boom")
	case overdue:
		if deadline, ok := ctx.Deadline(); ok {
			time.Sleep(time.Until(deadline) + slow)
		} else {
			time.Sleep(timeout + slow)
		}
	case timedOut:
		write()
		<-ctx.Done()
	case left:
		time.Sleep(2 * slow)
		cancel, _ := c.cancels.Load(kind + strconv.Itoa(id))
		cancel.(context.CancelFunc)()
		<-ctx.Done()
	case hangs:
		c.hanging.Done()
		<-c.release
	}
	return nil
}

// traceparent returns the caller's header, or "". Where the sample depends on the trace id,
// that is the same in every run.
func (c *cell) traceparent(kind string, id int) string {
	if c.sampler.all && !c.sampler.caller {
		return ""
	}
	random, sampled := sha256.Sum256([]byte(kind+strconv.Itoa(id))), 1
	if c.sampler.caller && kind != healthy {
		sampled = 0
	}
	return fmt.Sprintf("00-%x-%x-%02d", random[:16], random[16:24], sampled)
}

func (c *cell) count(kind string, failed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, route := range []string{c.route(kind), ""} {
		if c.truth[route] == nil {
			c.truth[route] = new(share)
		}
		if c.truth[route].calls++; failed {
			c.truth[route].errors++
		}
	}
}

func (c *cell) send(kind string, id int) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	c.cancels.Store(kind+strconv.Itoa(id), cancel)
	failed := c.call(ctx, kind, id) && ctx.Err() == nil
	c.count(kind, failed)
	if failed != (goesWrong(kind, id) && kind != left) {
		c.t.Errorf("the client of %s %d saw an error: %v", kind, id, failed)
	}
}

// run sends the traffic, and checks the results. With exact, they must have every
// request, under its route.
func (c *cell) run(exact bool) {
	var clients sync.WaitGroup
	for _, kind := range c.kinds {
		for id := range callsPerRoute {
			switch kind {
			case hangs:
			case healthy:
				clients.Go(func() {
					for n := range healthyCalls / callsPerRoute {
						c.send(kind, id+n*callsPerRoute)
					}
				})
			default:
				clients.Go(func() { c.send(kind, id) })
			}
		}
	}
	clients.Wait()
	c.settle()
	c.checkCoverage()
	if exact {
		c.checkExact()
	}

	// A request that hangs has not been answered, which is an error to its client.
	for id := range callsPerRoute {
		if !goesWrong(hangs, id) {
			c.send(hangs, id)
			continue
		}
		c.hanging.Add(1)
		c.count(hangs, true)
		clients.Go(func() { c.call(context.Background(), hangs, id) })
	}
	c.hanging.Wait()
	c.checkCoverage()
	close(c.release)
	clients.Wait()
}

// settle waits for the handlers that outlive their clients.
func (c *cell) settle() {
	for deadline := time.Now().Add(10 * time.Second); c.worked.Load() < c.truth[""].calls || c.mon.Result("all").Terms[0].Pending > 0; time.Sleep(5 * slow) {
		if time.Now().After(deadline) {
			c.t.Fatal("requests stay open")
		}
	}
}

func (c *cell) checkCoverage() {
	for _, r := range c.mon.Snapshot().Results {
		truth := c.truth[r.Group]
		switch {
		case r.Monitor == "slow":
		case r.Monitor == "all" && !c.sees() && c.sampler.name != "ratio":
			// A route with next to no sampled request leaves no sign. TestMatrixOfSampling has more.
		case r.Group == "unknown":
			if r.Verdict == markov.Holds {
				c.t.Errorf("%s holds for a pool of routes: %v", r.Monitor, r)
			}
		case truth == nil:
			c.t.Errorf("there is a route %q", r.Group)
		case truth.value() < r.Lower || truth.value() > r.Upper:
			c.t.Errorf("%s of %q is %v, and the clients saw %d/%d", r.Monitor, r.Group, r, truth.errors, truth.calls)
		}
	}
}

func (c *cell) checkExact() {
	for _, kind := range c.kinds {
		if kind == hangs {
			continue
		}
		route := c.route(kind)
		truth, r := c.truth[route], c.mon.Result("routes", route)
		got := r.Terms[0].Counts
		if !c.way.middleware && (kind == overdue || kind == timedOut) {
			continue // a span does not tell what became of a late answer
		}
		if got.Successes != truth.errors || got.Successes+got.Failures != truth.calls {
			c.t.Errorf("%s has %+v, and the clients saw %d/%d", kind, got, truth.errors, truth.calls)
		}
		want := map[bool]markov.Verdict{true: markov.Holds, false: markov.Violated}[kind == healthy]
		if kind != left && r.Verdict != want {
			c.t.Errorf("%s is %v, want %v; warnings: %q", kind, r, want, r.Warnings)
		}
	}
	if got := c.mon.Result("slow", c.route(left)).Terms[0].Successes; got < callsPerRoute*3/4 {
		c.t.Errorf("only %d of the requests whose client left were slow", got)
	}
	if c.way.middleware {
		c.mon.WantNoWarnings()
	}
}

// sees reports whether the observer gets every request.
func (c *cell) sees() bool { return c.way.middleware || c.sampler.all }

// serveHTTP runs a handler as a service does, and returns its client and where to send each
// request. Only those that are to time out get a short timeout, so a busy machine fails no other.
func (c *cell) serveHTTP(h http.Handler, protocols *http.Protocols) (*http.Client, func(kind string, id int) string) {
	start := func(h http.Handler, writeTimeout time.Duration) *httptest.Server {
		s := httptest.NewUnstartedServer(h)
		s.Config.WriteTimeout, s.Config.ErrorLog, s.Config.Protocols = writeTimeout, log.New(io.Discard, "", 0), protocols
		s.Start()
		c.t.Cleanup(s.Close)
		return s
	}
	usual := start(h, time.Minute)
	short := map[string]*httptest.Server{overdue: start(h, timeout), timedOut: start(http.TimeoutHandler(h, timeout/2, ""), time.Minute)}
	usual.Client().Transport.(*http.Transport).Protocols = protocols
	return usual.Client(), func(kind string, id int) string {
		if s := short[kind]; s != nil && goesWrong(kind, id) {
			return s.URL
		}
		return usual.URL
	}
}

func (c *cell) wraps() (mon, otel wrap) {
	mon = func(h http.Handler) http.Handler { return h }
	if c.way.middleware {
		mon = c.mon.Middleware
	}
	return mon, otelhttp.NewMiddleware("shop", otelhttp.WithTracerProvider(c.tp),
		otelhttp.WithMeterProvider(noop.NewMeterProvider()), otelhttp.WithPropagators(propagation.TraceContext{}))
}

func (c *cell) runHTTP(r router, outside bool) {
	mon, otel := c.wraps()
	h := r.build(mon, func(w http.ResponseWriter, req *http.Request) error {
		parts := strings.Split(req.URL.Path, "/")
		id, _ := strconv.Atoi(parts[3])
		begun := false
		err := c.work(req.Context(), parts[2], id, func() { _, _ = io.WriteString(w, "begun"); begun = true })
		if err == nil && !begun {
			_, _ = io.WriteString(w, "done")
		}
		return err
	})
	switch {
	case outside:
		h = mon(otel(h))
	case r.inside:
		h = otel(h)
	default:
		h = otel(mon(h))
	}
	client, url := c.serveHTTP(h, nil)
	c.kinds, c.route = kinds, func(kind string) string { return "/shop/" + kind + "/" + r.id }
	c.call = func(ctx context.Context, kind string, id int) bool {
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprintf("%s/shop/%s/%d", url(kind, id), kind, id), nil)
		req.Header.Set("traceparent", c.traceparent(kind, id))
		resp, err := client.Do(req)
		if err != nil {
			return true
		}
		defer func() { _ = resp.Body.Close() }()
		_, err = io.Copy(io.Discard, resp.Body)
		return err != nil || resp.StatusCode >= http.StatusInternalServerError
	}
	c.run(r.manual && c.sees() && (c.way.middleware || r.spans))
}

func TestMatrix(t *testing.T) {
	// Cells mostly wait, so more of them run at once than there are cores.
	var cells sync.WaitGroup
	room := make(chan struct{}, 16)
	add := func(name string, w way, s sampler, run func(*cell)) {
		room <- struct{}{}
		cells.Go(func() {
			defer func() { <-room }()
			t.Run(fmt.Sprintf("%s/%s/%s", name, w.name, s.name), func(t *testing.T) { run(newCell(t, w, s)) })
		})
	}
	// The first of each family meets every sampler. The others take turns, so that
	// each meets every sampler and every way in, if not every pair of them.
	turn := 0
	cross := func(name string, first, outside bool, run func(*cell)) {
		for _, w := range ways {
			if outside && !w.middleware {
				continue
			}
			turn++
			for i, s := range samplers {
				if first || i == turn%len(samplers) || !w.middleware && s.all && s.caller {
					add(name, w, s, run)
				}
			}
		}
	}
	for i, r := range routers {
		cross(r.name+"/inside otelhttp", i == 0, false, func(c *cell) { c.runHTTP(r, false) })
		cross(r.name+"/outside otelhttp", i == 0, true, func(c *cell) { c.runHTTP(r, true) })
	}
	cross("gRPC", true, false, (*cell).runGRPC)
	for _, p := range connectProtocols {
		cross("connect-go/"+p.name, false, false, func(c *cell) { c.runConnect(p.options...) })
	}
	cells.Wait()
}
