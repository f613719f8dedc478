package input

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bufferBytes = 64 << 10

// Format is a kind of file.
type Format string

// The formats.
const (
	Lines Format = "lines"
	CSV   Format = "csv"
	OTLP  Format = "otlp"
)

var extensions = map[string]Format{
	".txt": Lines, ".csv": CSV, ".tsv": CSV, ".json": OTLP, ".jsonl": OTLP, ".ndjson": OTLP,
}

// FormatOf returns the format that a file's extension stands for, with or
// without .gz after it.
func FormatOf(name string) (Format, bool) {
	format, ok := extensions[filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))]
	return format, ok
}

// openText returns the content of r, unpacked if it is gzip, as UTF-8 without a
// byte-order mark and with \n for every line end.
func openText(r io.Reader) (io.Reader, error) {
	raw := bufio.NewReaderSize(r, bufferBytes)
	r = raw
	if magic, _ := raw.Peek(2); string(magic) == "\x1f\x8b" {
		unpacked, err := gzip.NewReader(raw)
		if err != nil {
			return nil, gzipError(err)
		}
		r = gzipReader{unpacked}
	}
	return &lineEnds{r: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}, nil
}

// gzipReader says that its errors are about compression.
type gzipReader struct{ r *gzip.Reader }

func (g gzipReader) Read(p []byte) (int, error) {
	n, err := g.r.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = gzipError(err)
	}
	return n, err
}

func gzipError(err error) error {
	return fmt.Errorf("the gzip data is damaged or cut short: %w", err)
}

// lineEnds turns \r\n and a lone \r into \n.
type lineEnds struct {
	r       io.Reader
	afterCR bool
}

func (l *lineEnds) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if !l.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	kept := 0
	for _, c := range p[:n] {
		skip := l.afterCR && c == '\n'
		if l.afterCR = c == '\r'; l.afterCR {
			c = '\n'
		}
		if !skip {
			p[kept] = c
			kept++
		}
	}
	return kept, err
}
