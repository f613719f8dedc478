// Package demo runs an example: it serves the example's handler, paces its
// simulated traffic, and prints each interval beside the true value. A real
// service needs none of it but a MeterProvider, such as that in metrics.go.
package demo

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/otelmon/otelmon-go/otelmon"
)

// RoundsPerSecond is the pace of [Simulation.Round]. A busy machine makes fewer
// rounds, but the same ones, so a seed gives the same rows everywhere.
const RoundsPerSecond = 20

// Simulation is a service with traffic whose true probabilities are known.
type Simulation struct {
	// Intro tells the reader what to watch for.
	Intro    string
	Observer *otelmon.Observer
	Handler  http.Handler
	// Round makes the next batch of requests, and waits for the answers. url is
	// where Handler is served.
	Round func(url string) error
	// Progress tells how much traffic there has been, under the heading Unit.
	Progress func() string
	Unit     string
	// Truths has an entry for each result. The first gets a row a second, with a
	// bar whose ends stand for the two values of Scale.
	Truths []Truth
	Scale  [2]float64
	// AfterRow, if not nil, may change the service and return a line that says so.
	AfterRow func(seconds int, s otelmon.Snapshot) string
	// Close, if not nil, is called when the traffic has ended.
	Close func()
}

type settings struct {
	name     string
	addr     string
	anyPort  bool // whether another port will do
	duration time.Duration
	seed     uint64
}

// Main parses the flags and runs an example until its time is up or it is
// interrupted. build is called once the global MeterProvider is set.
func Main(name string, duration time.Duration, build func(*rand.Rand) (*Simulation, error)) {
	s := settings{name: name, anyPort: true}
	flag.StringVar(&s.addr, "addr", "127.0.0.1:8080", "`host:port` to serve on; if the default is taken, a free port is used")
	flag.DurationVar(&s.duration, "duration", duration, "how long to run; 0 runs until Ctrl-C")
	flag.Uint64Var(&s.seed, "seed", 1, "seed of the simulated traffic")
	flag.Parse()
	flag.Visit(func(f *flag.Flag) { s.anyPort = s.anyPort && f.Name != "addr" })
	if flag.NArg() > 0 {
		Usage(fmt.Sprintf("unexpected argument %q", flag.Arg(0)))
	}
	if s.duration < 0 {
		Usage("-duration must not be negative")
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait
	if err := run(ctx, os.Stdout, s, build); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}

// Usage reports a mistake on the command line, and exits.
func Usage(problem string) {
	fmt.Fprintln(os.Stderr, problem)
	flag.Usage()
	os.Exit(2)
}

func run(ctx context.Context, out io.Writer, s settings, build func(*rand.Rand) (*Simulation, error)) (err error) {
	listener, err := listen(out, s.addr, s.anyPort)
	if err != nil {
		return err
	}
	defer listener.Close() //nolint:errcheck // the server has closed it, unless it never started

	meters, err := startMetrics(ctx, s.name)
	if err != nil {
		return err
	}
	// This runs last, and so pushes the observer's final values.
	defer shutdown(&err, "exporting metrics", meters.Shutdown)

	sim, err := build(rand.New(rand.NewPCG(s.seed, 0)))
	if err != nil {
		return err
	}
	defer shutdown(&err, "stopping the observer", sim.Observer.Shutdown)
	if sim.Close != nil {
		defer sim.Close()
	}

	server := &http.Server{Handler: sim.Handler, ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // a failure shows in the next request
	defer server.Close()      //nolint:errcheck // no simulated request is in flight by then

	url := urlOf(listener)
	p := printer{out: out, sim: sim}
	p.begin(url, s.duration)
	if err := play(ctx, &p, url, s.duration); err != nil {
		return err
	}
	p.end()
	return nil
}

// play makes rounds until the time is up or ctx is done. It never cuts one short.
func play(ctx context.Context, p *printer, url string, duration time.Duration) error {
	began := time.Now()
	ticker := time.NewTicker(time.Second / RoundsPerSecond)
	defer ticker.Stop()
	for round := 1; duration == 0 || time.Since(began) < duration; round++ {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		if err := p.sim.Round(url); err != nil {
			return fmt.Errorf("simulating traffic: %w", err)
		}
		if round%RoundsPerSecond == 0 {
			p.row(round/RoundsPerSecond, time.Since(began))
		}
	}
	return nil
}

// shutdown gives stop a few seconds, and adds its failure to err.
func shutdown(err *error, what string, stop func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if failure := stop(ctx); failure != nil {
		*err = errors.Join(*err, fmt.Errorf("%s: %w", what, failure))
	}
}
