// Command cost measures what otelmon costs a real HTTP service on loopback. The wirings take
// turns, each in a new process on one core, under as much load as it can take.
//
//	go run -C examples ./cost
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"time"

	"gonum.org/v1/gonum/stat"
)

const connections = 16

// turn is what one process did.
type turn struct{ perSecond, slowest, heap float64 }

func main() {
	rounds := flag.Int("rounds", 9, "turns of each wiring")
	length := flag.Duration("turn", 10*time.Second, "how long a turn is measured, after a fifth as long to warm up")
	child := flag.Int("serve", -1, "only serve, in the wiring with this `number`")
	flag.Parse()
	var err error
	if *child >= 0 {
		err = serve(wirings[*child%len(wirings)])
	} else {
		err = compare(*rounds, *length)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "cost:", err)
		os.Exit(1)
	}
}

func compare(rounds int, length time.Duration) error {
	if rounds < 1 || length <= 0 {
		return errors.New("-rounds and -turn must be positive")
	}
	turns := make([][]turn, len(wirings))
	for range rounds {
		for i := range wirings {
			t, err := takeTurn(i, length)
			if err != nil {
				return fmt.Errorf("%s: %w", wirings[i].name, err)
			}
			turns[i] = append(turns[i], t)
		}
	}
	fmt.Println("| Wiring | Requests a second | Against the same round without otelmon (quartiles) | 0.99 quantile | Live heap |\n|---|--:|--:|--:|--:|")
	for i, w := range wirings {
		quantile := func(p float64, of func(round int) float64) float64 {
			values := make([]float64, rounds)
			for round := range values {
				values[round] = of(round)
			}
			slices.Sort(values)
			return stat.Quantile(p, stat.Empirical, values, nil)
		}
		change, against := func(r int) float64 { return 100 * (turns[i][r].perSecond/turns[w.baseline][r].perSecond - 1) }, ""
		if w.observed {
			against = fmt.Sprintf("%+.1f%% (%+.1f to %+.1f)", quantile(0.5, change), quantile(0.25, change), quantile(0.75, change))
		}
		fmt.Printf("| %s | %.0f | %s | %.1f ms | %.1f MB |\n", w.name, quantile(0.5, func(r int) float64 { return turns[i][r].perSecond }), against,
			1e3*quantile(0.5, func(r int) float64 { return turns[i][r].slowest }), quantile(0.5, func(r int) float64 { return turns[i][r].heap })/1e6)
	}
	return nil
}

func takeTurn(wiring int, length time.Duration) (t turn, err error) {
	self, err := os.Executable()
	if err != nil {
		return t, err
	}
	cmd := exec.Command(self, "-serve", strconv.Itoa(wiring))
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOMAXPROCS=1"), os.Stderr
	input, _ := cmd.StdinPipe() // Start reports what is wrong with these
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return t, err
	}
	defer func() { err = errors.Join(err, input.Close(), cmd.Wait()) }()
	var address string
	if _, err := fmt.Fscan(output, &address); err != nil {
		return t, err
	}

	from := time.Now().Add(length / 5)
	times, errs := make([][]float64, connections), make([]error, connections)
	var clients sync.WaitGroup
	for c := range connections {
		clients.Go(func() { times[c], errs[c] = load(address, from, from.Add(length)) })
	}
	clients.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(times...)))
	if err := errors.Join(errs...); err != nil || len(all) == 0 {
		return t, errors.Join(err, errors.New("the load failed"))
	}
	t.perSecond, t.slowest = float64(len(all))/length.Seconds(), stat.Quantile(0.99, stat.Empirical, all, nil)

	resp, err := http.Get("http://" + address + "/heap")
	if err != nil {
		return t, err
	}
	_, err = fmt.Fscan(resp.Body, &t.heap)
	return t, errors.Join(err, resp.Body.Close())
}

// load sends one request after another, and returns the seconds that those between two times
// took. It does without an http.Client, which would be as slow as the service.
func load(address string, from, to time.Time) (times []float64, err error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	answers := bufio.NewReader(conn)
	for n, sent := 0, time.Now(); sent.Before(to); n++ {
		if _, err := fmt.Fprintf(conn, "GET /%s/%d HTTP/1.1\r\nHost: shop\r\nUser-Agent: cost\r\n\r\n", routes[n%len(routes)], n); err != nil {
			return nil, err
		}
		resp, err := http.ReadResponse(answers, nil)
		if err != nil {
			return nil, err
		}
		if _, err := io.Copy(io.Discard, resp.Body); errors.Join(err, resp.Body.Close()) != nil {
			return nil, err
		}
		now := time.Now()
		if sent.After(from) {
			times = append(times, now.Sub(sent).Seconds())
		}
		sent = now
	}
	return times, nil
}
