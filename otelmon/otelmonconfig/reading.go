package otelmonconfig

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/config"
)

// reading is the file at one time. It is read whole at each look, through any links: a time
// of modification misses a swapped link, and two writes in one tick of the file system's clock.
type reading struct {
	at   time.Time
	info fs.FileInfo
	text []byte
	err  error
}

func read(path string) reading {
	r := reading{at: time.Now()}
	// Opening a pipe would wait for its writer, and Shutdown with it.
	if r.info, r.err = os.Stat(path); r.err == nil && !r.info.Mode().IsRegular() {
		r.err = errors.New("it is not a regular file")
	}
	if r.err == nil {
		r.text, r.err = readAll(path)
	}
	if named := (*fs.PathError)(nil); errors.As(r.err, &named) {
		r.err = named.Err // every message has the path already
	}
	return r
}

// readAll reads enough of a file that is too large for decoding to refuse it.
func readAll(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	return io.ReadAll(io.LimitReader(f, config.MaxBytes+1))
}

func (r *reading) decode() (*config.Config, error) {
	if r.err != nil {
		return nil, r.err
	}
	return config.Decode(bytes.NewReader(r.text))
}

func (r *reading) sameFile(other *reading) bool { return os.SameFile(r.info, other.info) }

func (r *reading) equal(other *reading) bool {
	if r.err != nil || other.err != nil {
		return fmt.Sprint(r.err) == fmt.Sprint(other.err)
	}
	return r.sameFile(other) && bytes.Equal(r.text, other.text)
}

// endsLine reports whether the last line has its line break, in UTF-16 too.
func (r *reading) endsLine() bool {
	return bytes.HasSuffix(bytes.TrimRight(r.text, "\x00 "), []byte("\n"))
}

// begins reports whether r is other without its end, and more than blank space is missing.
func (r *reading) begins(other *reading) bool {
	rest, ok := bytes.CutPrefix(other.text, r.text)
	return ok && len(bytes.Trim(rest, "\x00 \r\n")) > 0
}
