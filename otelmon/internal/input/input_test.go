package input

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
)

// recording is a Sink that keeps each sequence as its symbols with | between them.
type recording struct {
	alphabet  *symbol.Alphabet
	sequences []string
	origins   []Origin
	notes     []string
	words     []string
	times     []int64 // of all steps
	longest   int     // the most steps in one call
}

func (r *recording) Begin(o *Origin) { r.origins, r.words = append(r.origins, *o), nil }

func (r *recording) Steps(steps []symbol.Step) error {
	r.longest = max(r.longest, len(steps))
	for _, s := range steps {
		if r.times = append(r.times, int64(s.At)); s.Symbol == symbol.Gap {
			r.words = append(r.words, "(gap)")
		} else {
			r.words = append(r.words, r.alphabet.Text(s.Symbol))
		}
	}
	return nil
}

func (r *recording) End() error {
	r.sequences = append(r.sequences, strings.Join(r.words, "|"))
	return nil
}

// setup is Options with the usual parts of an engine's configuration.
type setup struct {
	Format Format
	Rules  []rules.Rule
	Key    string // with commas between its parts
	Idle   time.Duration
	Whole  bool

	Time                       []string
	TimeFormat, Count, Decimal string
	NeedsClock, Several        bool
}

func newTestReader(tb testing.TB, s setup) (*Reader, *recording) {
	tb.Helper()
	got := new(recording)
	sequences := engine.Sequences{Key: rules.JoinedKey(strings.Split(s.Key, ",")...), Idle: s.Idle, Whole: s.Whole}
	if s.Idle == 0 {
		sequences.Idle = engine.NoIdle
	}
	r, err := NewReader(Options{
		Format: s.Format, Engine: engine.Config{Rules: s.Rules, Default: sequences}, Follow: true,
		Time: s.Time, TimeFormat: s.TimeFormat, Count: s.Count, Decimal: s.Decimal, NeedsClock: s.NeedsClock, Several: s.Several,
		Note: func(note string) { got.notes = append(got.notes, note) },
	})
	if err != nil {
		tb.Fatal(err)
	}
	got.alphabet = r.Engine.Alphabet
	return r, got
}

func readFile(r *Reader, name string, content io.Reader, sink Sink) error {
	f, err := Open(name, content, r.opts.Format, "")
	if err != nil {
		return err
	}
	return r.Read(f, sink)
}

func attributes(names ...string) []rules.Rule {
	var list []rules.Rule
	for _, name := range names {
		list = append(list, rules.Rule{Source: rules.Attr, Attribute: name})
	}
	return list
}

// expect reads a file whole and byte by byte, and checks its sequences and that
// there is one note for each of notes, which contains it.
func expect(t *testing.T, opts setup, file string, want []string, notes ...string) *recording {
	t.Helper()
	var got *recording
	for _, content := range []io.Reader{iotest.OneByteReader(strings.NewReader(file)), strings.NewReader(file)} {
		var r *Reader
		r, got = newTestReader(t, opts)
		if err := readFile(r, "f", content, got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got.sequences); diff != "" {
			t.Fatalf("sequences (-want +got):\n%s", diff)
		}
		if len(got.notes) != len(notes) {
			t.Fatalf("notes %q, want %q", got.notes, notes)
		}
		for i, note := range notes {
			if !strings.Contains(got.notes[i], note) {
				t.Fatalf("note %q, want %q in it", got.notes[i], note)
			}
		}
	}
	return got
}

// refuse checks that a file is refused with a message that has all the parts.
func refuse(t *testing.T, opts setup, content io.Reader, parts ...string) {
	t.Helper()
	r, got := newTestReader(t, opts)
	checkError(t, readFile(r, "f", content, got), parts...)
}

func checkError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if located := (*Error)(nil); !errors.As(err, &located) {
		t.Fatalf("got %v, want an *Error with %q", err, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error %q, want %q in it", err, part)
		}
	}
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func zstded(text string) string {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	return string(w.EncodeAll([]byte(text), nil))
}

var samples = map[Format]struct {
	opts setup
	text string
	want []string
}{
	Lines: {setup{Format: Lines}, "a bé\nc\n", []string{"a|bé", "c"}},
	CSV:   {setup{Format: CSV, Key: "k", Rules: attributes("x")}, "k,x\n1,a\n2,c\n1,bé\n", []string{"x=a|x=bé", "x=c"}},
	JSONLog: {
		setup{Format: JSONLog, Key: "k", Rules: attributes("x")},
		`{"k":1,"x":"a"}` + "\n" + `{"k":2,"x":"c"}` + "\n" + `{"k":"1","x":"bé"}` + "\n", []string{"x=a|x=bé", "x=c"},
	},
	AccessLog: {
		setup{Format: AccessLog, Key: "client", Rules: attributes("path")},
		request("::1", "/a") + request("192.0.2.1", "/c") + request("::1", "/bé"), []string{"path=/a|path=/bé", "path=/c"},
	},
	OTLP: {
		setup{Format: OTLP, Rules: []rules.Rule{{Source: rules.SpanName}}},
		spans(span(1, 2, 1, "bé", ""), span(2, 1, 0, "c", "")) + "\n" + spans(span(1, 1, 0, "a", "")) + "\n",
		[]string{"a|bé", "c"},
	},
}

func TestWaysOfSaving(t *testing.T) {
	ways := map[string]func(string) string{
		"plain":            func(s string) string { return s },
		"byte-order mark":  func(s string) string { return "\ufeff" + s },
		"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"no last line end": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"blank lines":      func(s string) string { return "\n" + strings.ReplaceAll(s, "\n", "\n \t\n\n") },
		"trailing spaces":  func(s string) string { return strings.ReplaceAll(s, "\n", " \n") },
		"gzip":             gzipped,
		"two gzip members": func(s string) string { return gzipped(s[:5]) + gzipped(s[5:]) },
		"zstd":             zstded,
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
	}
	for format, sample := range samples {
		for name, save := range ways {
			t.Run(string(format)+"/"+name, func(t *testing.T) { expect(t, sample.opts, save(sample.text), sample.want) })
		}
	}
}

func TestDamagedFiles(t *testing.T) {
	for format, sample := range samples {
		t.Run(string(format), func(t *testing.T) {
			refuse(t, sample.opts, strings.NewReader(" \n"), "f: the file is empty")
			packed := gzipped(sample.text)
			refuse(t, sample.opts, strings.NewReader(packed[:len(packed)-10]), "gzip data is damaged or cut short")
			packed = zstded(sample.text)
			refuse(t, sample.opts, strings.NewReader(packed[:len(packed)-10]), "zstd data is damaged or cut short")
			refuse(t, sample.opts, strings.NewReader(strings.Replace(sample.text, "é", "\xe9", 1)), "not UTF-8", "--encoding")
		})
	}
}

// endless repeats its text for ever, and counts what is read.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.read%len(e.text):])
	for n < len(p) {
		n += copy(p[n:], e.text)
	}
	e.read += n
	return n, nil
}

func TestLimitsStopEndlessInput(t *testing.T) {
	const slack = 1 << 20
	for name, c := range map[string]struct {
		format       Format
		head, repeat string
		most         int
		want         string
	}{
		"word":         {Lines, "a\n", "0101", MaxWordBytes, "f:2: a word is longer than the limit of 16 KiB"},
		"row":          {CSV, "k,x\n", "0101", MaxRowBytes, "f:2: the row is longer than the limit of 16 MiB"},
		"open quote":   {CSV, "k,x\n1,\"", "2,some cell\n", MaxRowBytes, "f:2: the quote that opens cell 2 is not closed"},
		"held rows":    {CSV, "k,x\n", "1,a\n", 0, "f:1002: the file has more than the limit of 1000"},
		"held spans":   {OTLP, "", spans(span(1, 1, 0, "a", "")), 0, "more than the limit of 1000"},
		"depth":        {OTLP, `{"resourceSpans":[`, `{"a":[`, 0, "f:1: not valid JSON: exceeded max depth"},
		"record":       {JSONLog, "{\"k\":1}\n{", `"a":1,`, MaxRowBytes, "f:2: the record, trace or resource that begins here is larger than the limit of 16 MiB"},
		"access line":  {AccessLog, request("::1", "/"), "0101", MaxRowBytes, "f:2: the row is longer than the limit of 16 MiB"},
		"held records": {JSONLog, "", `{"k":1,"x":"a"}`, 0, "more than the limit of 1000"},
		"held Zipkin":  {OTLP, "[", `{"traceId":"1","id":"1"},`, 0, "more than the limit of 1000"},
		"held Jaeger":  {OTLP, `{"data":[`, `{"traceID":"1","spans":[{"spanID":"1"}]},`, 0, "more than the limit of 1000"},
		"batch":        {OTLP, "\x00\x00\x00\x02\n\x00\x7f\xff\xff\xff", "0101", 0, "f: batch 2: a batch is larger than the limit of 256 MiB"},
		"resource":     {OTLP, `{"resourceSpans":["`, "0101", MaxBatchBytes, "limit of 256 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && c.most > MaxRowBytes {
				t.Skip("reads 256 MiB")
			}
			r, got := newTestReader(t, samples[c.format].opts)
			r.maxHeld = 1000
			tail := &endless{text: strings.Repeat(c.repeat, 100)}
			checkError(t, readFile(r, "f", io.MultiReader(strings.NewReader(c.head), tail), got), c.want)
			if tail.read > c.most+slack {
				t.Errorf("read %d bytes before refusing", tail.read)
			}
		})
	}
}

func TestSequencesEndWithTheirFile(t *testing.T) {
	for _, format := range []Format{CSV, OTLP} {
		sample := samples[format]
		sample.opts.Several = true
		r, got := newTestReader(t, sample.opts)
		for _, name := range []string{"one", "two"} {
			if err := readFile(r, name, strings.NewReader(sample.text), got); err != nil {
				t.Fatal(err)
			}
		}
		if len(got.sequences) != 4 || len(got.notes) != 1 || !strings.HasPrefix(got.notes[0], "two: an earlier file has 2 of the same") {
			t.Errorf("%s: sequences %q, notes %q", format, got.sequences, got.notes)
		}
	}
}

type failingSink struct{ *recording }

func (failingSink) End() error { return io.ErrClosedPipe }

func TestSinkErrorIsNotBlamedOnTheFile(t *testing.T) {
	for format, sample := range samples {
		r, got := newTestReader(t, sample.opts)
		if err := readFile(r, "f", strings.NewReader(sample.text), failingSink{got}); err == nil || err.Error() != io.ErrClosedPipe.Error() {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

// fuzz checks that any file gives whole sequences or an *Error, in the format
// that it is given and when it is opened by its content.
func fuzz(f *testing.F, opts setup, seeds ...string) {
	for _, seed := range append(seeds, samples[opts.Format].text) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Open("f", strings.NewReader(text), "", ""); err != nil {
			checkError(t, err)
		}
		r, got := newTestReader(t, opts)
		if err := readFile(r, "f", strings.NewReader(text), got); err != nil {
			checkError(t, err)
		} else if len(got.origins) != len(got.sequences) {
			t.Errorf("%d sequences begun and %d ended", len(got.origins), len(got.sequences))
		}
	})
}

func FuzzLines(f *testing.F) { fuzz(f, samples[Lines].opts, `a="b c" "`) }

func FuzzCSV(f *testing.F) {
	opts := setup{Format: CSV, Key: "k", Time: []string{"d", "t"}, Rules: []rules.Rule{{Source: rules.Attr, Attribute: "x", Bounds: []float64{10}}}}
	fuzz(f, opts, "k,x,d,t\n1,\"1,234\",1/2/2024,3:04 PM\n1,2.5,13/2/2024,0100\n")
}

func FuzzJSONLog(f *testing.F) {
	fuzz(f, setup{Format: JSONLog, Time: []string{"ts"}, Rules: attributes("a.b", "x")}, `started`+"\n"+`[{"ts":1.7e9,"a":{"b":[1]},"x":null}]`)
}

func FuzzAccessLog(f *testing.F) {
	fuzz(f, setup{Format: AccessLog, Time: []string{"time"}, Rules: attributes("query", "agent")})
}

func FuzzOTLP(f *testing.F) { fuzz(f, everything, fixtures(f, "tempo*")...) }

func FuzzJaeger(f *testing.F) { fuzz(f, everything, fixtures(f, "jaeger*")...) }

func FuzzZipkin(f *testing.F) { fuzz(f, everything, fixtures(f, "zipkin*")...) }

func FuzzStdouttrace(f *testing.F) { fuzz(f, everything, fixtures(f, "stdouttrace*")...) }

func FuzzBatches(f *testing.F) { fuzz(f, everything, fixtures(f, "*.proto*")...) }
