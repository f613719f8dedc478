package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/otelmon/otelmon-go/otelmon/internal/example"
	"github.com/otelmon/otelmon-go/otelmon/internal/input"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/markov"
)

// source is the files of a run, ready to read.
type source struct {
	con   *console
	files []string
	// format and encoding are as the user gave them, or empty.
	format    input.Format
	encoding  string
	first     *input.File
	closePipe func() // set if first is a pipe, and so still open

	reader   *input.Reader
	alphabet *symbol.Alphabet
	stream   bool
	traceURL example.TraceURL
	// traces says that the files are traces whose operations may be read, and
	// ruleless that nobody chose what gives their symbols.
	traces, ruleless bool
	// unasked says that the symbols are span names, for want of a rule.
	unasked   bool
	durations []string // the beginnings of the symbols that tell them
	// attributes are the --symbol flags that name an attribute of OTLP.
	attributes []string
}

// survey opens the first file, whose format all must have. It looks at the others
// too, so that a mistake shows before a long wait.
func (s *source) survey() error {
	for i, name := range s.files {
		info, err := os.Stat(name)
		if name != "-" && err != nil {
			return fileError(name, err)
		} else if name != "-" && info.IsDir() {
			return fileError(name, errors.New("this is a directory; name the files in it"))
		}
		regular := name != "-" && info.Mode().IsRegular()
		if !regular && i > 0 { // a pipe can be read only once
			continue
		}
		file, done, err := s.openFile(name)
		if err != nil {
			return err
		}
		if i == 0 {
			s.first = file
		}
		if regular {
			done()
		} else {
			s.closePipe = done
		}
	}
	return nil
}

// read counts all files, and passes their sequences to sink if there is one.
func (s *source) read(sink input.Sink) (err error) {
	for i, name := range s.files {
		file, done := s.first, s.closePipe
		if i > 0 || done == nil {
			if file, done, err = s.openFile(name); err != nil {
				return err
			}
		}
		err = s.reader.Read(file, sink)
		if done(); err != nil {
			return err
		}
	}
	s.reviewAlphabet()
	return nil
}

// reviewAlphabet warns of symbols that were merged, and of routes and attributes that gave
// none. A monitor warns of the symbols that it names.
func (s *source) reviewAlphabet() {
	alphabet := s.alphabet
	if n := alphabet.Overflowed(); n > 0 {
		s.con.warn(fmt.Sprintf("values that were too many or too long for the alphabet (%d) were read as %s", n, markov.Overflow))
	}
	if s.reader.Engine.Rules.Routeless() {
		s.con.warn("the spans lack http.route, so every request has the route unknown; have the service set http.route on its server spans: " +
			"otelhttp around a router such as chi does not see the pattern, and otelmon writes nothing to traces (docs/recordings.md has the lines to add)")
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

func (s *source) openFile(name string) (file *input.File, done func(), err error) {
	m := &meter{con: s.con, name: displayName(name), r: s.con.stdin}
	done = func() {}
	if name != "-" {
		f, err := os.Open(name)
		if err != nil {
			return nil, nil, fileError(name, err)
		}
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			m.size = info.Size()
		}
		m.r, done = f, func() { _ = f.Close() } // only read
	}
	file, err = input.Open(m.name, m, s.format, s.encoding)
	if err == nil && s.first != nil && file.Format != s.first.Format {
		err = fmt.Errorf("%s is %s, but %s is %s; read one format at a time", s.first.Name, s.first.Format, file.Name, file.Format)
	}
	if err != nil {
		done()
	}
	return file, done, err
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
