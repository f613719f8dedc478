package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// source is the files of a run, ready to read.
type source struct {
	con      *console
	files    []string
	reader   *input.Reader
	alphabet *symbol.Alphabet
	compile  func() (*count.Program, error)
	stream   bool
	// attributes are the --symbol flags that name an attribute of OTLP.
	attributes []string
	clocked    bool // something depends on how far apart times are
}

// read passes the sequences of all files to sink.
func (s *source) read(sink input.Sink) error {
	for _, name := range s.files { // before a long wait on the first
		if info, err := os.Stat(name); name == "-" {
			continue
		} else if err != nil {
			return fileError(name, err)
		} else if info.IsDir() {
			return fileError(name, errors.New("this is a directory; name the files in it"))
		}
	}
	for _, name := range s.files {
		if err := s.readFile(name, sink); err != nil {
			return err
		}
	}
	s.reviewAlphabet()
	return nil
}

// reviewAlphabet warns of symbols that were merged, and of attributes that gave
// none. A monitor warns of the symbols that it names.
func (s *source) reviewAlphabet() {
	alphabet := s.alphabet
	if n := alphabet.Overflowed(); n > 0 {
		s.con.warn(fmt.Sprintf("values that were too many or too long for the alphabet (%d) were read as %s", n, markov.Overflow))
	}
	for _, name := range s.attributes {
		found := false
		for i := 0; i < alphabet.Len() && !found; i++ {
			found = strings.HasPrefix(alphabet.Text(symbol.ID(i)), name+"=")
		}
		if !found {
			s.con.warn(fmt.Sprintf("no span, event, log record or entry span's resource has the attribute %q", name))
		}
	}
}

func (s *source) readFile(name string, sink input.Sink) error {
	m := &meter{con: s.con, name: displayName(name), r: s.con.stdin}
	if name != "-" {
		f, err := os.Open(name)
		if err != nil {
			return fileError(name, err)
		}
		defer f.Close() //nolint:errcheck // only read
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			m.size = info.Size()
		}
		m.r = f
	}
	return s.reader.Read(m.name, m, sink)
}

// warnOfGaps tells of sequences that are used although they lack symbols.
func (s *source) warnOfGaps(gaps int) {
	if gaps > 0 {
		s.con.warn(fmt.Sprintf("symbols may be missing where the recording dropped events or attributes (%d places)", gaps))
	}
}

func displayName(name string) string {
	if name == "-" {
		return "standard input"
	}
	return printable(name)
}

func fileError(name string, err error) error {
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", displayName(name), err)
}

// meter shows how much of a file has been read.
type meter struct {
	con        *console
	name       string
	r          io.Reader
	read, size int64 // size is 0 for a pipe
}

func (m *meter) Read(p []byte) (int, error) {
	if m.size == 0 {
		// A pipe may make us wait, so show what there is. A failure comes
		// back at the next write.
		_ = m.con.out.Flush()
	}
	m.con.progress(m.status)
	n, err := m.r.Read(p)
	m.read += int64(n)
	return n, err
}

func (m *meter) status() string {
	if m.size == 0 {
		return fmt.Sprintf("%.1f MB of %s", float64(m.read)/1e6, m.name)
	}
	const length = 20
	share := min(1, float64(m.read)/float64(m.size))
	return fmt.Sprintf("[%-*s] %3.0f%% %s", length, strings.Repeat("=", int(share*length)), 100*share, m.name)
}
