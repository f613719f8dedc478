package wire

//go:generate go run ./generate

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"time"
)

// writer is the ResponseWriter that a handler gets. Its methods are those that any writer can
// have, if only to answer [http.ErrNotSupported]. Handlers find the other abilities by type
// assertion, so each is a type of its own, which [withAbilities] adds only where it is real.
type writer struct{ s *Response }

func (w writer) Unwrap() http.ResponseWriter { return w.s.w }

func (w writer) Header() http.Header { return w.s.w.Header() }

func (w writer) WriteHeader(code int) {
	w.s.w.WriteHeader(code)
	w.s.sent(code, 0, nil)
}

func (w writer) Write(b []byte) (int, error) { return w.wrote(w.s.w.Write(b)) }

func (w writer) WriteString(text string) (int, error) { return w.wrote(io.WriteString(w.s.w, text)) }

func (w writer) wrote(n int, err error) (int, error) {
	w.s.sent(http.StatusOK, int64(n), err)
	return n, err
}

func (w writer) SetWriteDeadline(at time.Time) error {
	err := http.NewResponseController(w.s.w).SetWriteDeadline(at)
	if err == nil {
		w.s.setWriteBy(at)
	}
	return err
}

func (w writer) SetReadDeadline(at time.Time) error {
	return http.NewResponseController(w.s.w).SetReadDeadline(at)
}

func (w writer) EnableFullDuplex() error { return http.NewResponseController(w.s.w).EnableFullDuplex() }

type flusher writer

func (f flusher) Flush() { _ = f.FlushError() }

func (f flusher) FlushError() error {
	f.s.sent(http.StatusOK, 0, nil)
	defer f.s.flushed()
	return http.NewResponseController(f.s.w).Flush()
}

type hijacker writer

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	h.s.setWriteBy(time.Time{})
	return h.s.w.(http.Hijacker).Hijack()
}

type readerFrom writer

func (r readerFrom) ReadFrom(src io.Reader) (int64, error) {
	n, err := r.s.w.(io.ReaderFrom).ReadFrom(src)
	if n > 0 {
		r.s.sent(http.StatusOK, n, nil) // the error may be the reader's
	}
	return n, err
}

type pusher writer

func (p pusher) Push(target string, opts *http.PushOptions) error {
	return p.s.w.(http.Pusher).Push(target, opts)
}

// closeNotifier is [http.CloseNotifier], which is deprecated, but gin asserts it.
type closeNotifier interface{ CloseNotify() <-chan bool }

type notifier writer

func (n notifier) CloseNotify() <-chan bool { return n.s.w.(closeNotifier).CloseNotify() }
