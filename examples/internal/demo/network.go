package demo

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
)

func listen(out io.Writer, addr string, anyPort bool) (net.Listener, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil && anyPort {
		fmt.Fprintf(out, "%s is not available, so a free port is used.\n\n", addr)
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another -addr, such as 127.0.0.1:0 for any free port", err)
	}
	return listener, nil
}

// urlOf returns an address at which this machine reaches the listener.
func urlOf(listener net.Listener) string {
	addr := *listener.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		addr.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + addr.String()
}

// client keeps a connection for each request of a round, and uses no proxy.
var client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 128}}

// Send makes a request, and fails unless the answer is 200 OK.
func Send(r *http.Request) error {
	response, err := client.Do(r)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s", r.Method, r.URL, response.Status)
	}
	return errors.Join(err, response.Body.Close())
}

// Concurrently calls f for all items at once, and returns the first error.
func Concurrently[T any](items []T, f func(T) error) error {
	var group errgroup.Group
	for _, item := range items {
		group.Go(func() error { return f(item) })
	}
	return group.Wait()
}
