package input

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bufferBytes = 64 << 10

const gzipMagic, zstdMagic = "\x1f\x8b", "\x28\xb5\x2f\xfd"

// File is an opened file whose format is known.
type File struct {
	Name   string
	Format Format
	// Time is the field that has the times of a log, if it has a usual name.
	Time string

	content *bufio.Reader
	framed  bool // content is the Collector's messages, and no text
	packing packing
}

// Open reads the top of a file, which may be gzip or zstd. Unless a format is
// given, the content tells it, or else the name. An empty encoding is UTF-8. A
// fault in the file is an [*Error].
func Open(name string, content io.Reader, format Format, encoding string) (*File, error) {
	decoder, err := decoderOf(encoding)
	if err != nil {
		return nil, err
	}
	f := &File{Name: name, Format: format, packing: packing{Reader: content, free: MaxBatchBytes}}
	if err := f.open(decoder); err != nil {
		return nil, inFile(name, err)
	}
	return f, nil
}

func (f *File) open(decoder transform.Transformer) (err error) {
	if f.content, err = f.packing.unpack(); err != nil {
		return err
	}
	magic, err := peek(f.content, len("PAR1\x15"))
	if err != nil {
		return err
	}
	if f.framed = isFramed(magic) && (f.Format == "" || f.Format == OTLP); f.framed {
		f.Format = OTLP
		return nil
	}
	if err := refuseByMagic(magic); err != nil {
		return err
	}
	f.content = bufio.NewReaderSize(&lineEnds{r: transform.NewReader(f.content, unicode.BOMOverride(decoder))}, headerBytes)
	if f.Format == Lines { // which may be a pipe that is answered line by line
		return nil
	}
	head, err := peek(f.content, bufferBytes)
	if err != nil {
		return err
	} else if len(head) < bufferBytes && len(bytes.TrimSpace(head)) == 0 {
		return errEmpty
	}
	return f.recognize(head)
}

// peek returns the next n bytes, or fewer at the end of the file.
func peek(r *bufio.Reader, n int) ([]byte, error) {
	b, err := r.Peek(n)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return b, err
}

func decoderOf(name string) (transform.Transformer, error) {
	encoding, err := htmlindex.Get(name)
	switch {
	case name == "" || encoding == unicode.UTF8: // whose decoder would hide bad bytes
		return transform.Nop, nil
	case err != nil:
		return nil, fmt.Errorf("unknown --encoding %q; use a name such as windows-1252, iso-8859-2, shift_jis or utf-16le", name)
	}
	return encoding.NewDecoder(), nil
}

// packing counts the bytes of a file, and those that they unpack to.
type packing struct {
	io.Reader
	packed, unpacked int64
	free             int64 // what may be unpacked whatever the ratio
}

func (p *packing) Read(b []byte) (int, error) {
	n, err := p.Reader.Read(b)
	p.packed += int64(n)
	return n, err
}

// grow takes note of n more unpacked bytes.
func (p *packing) grow(n int) error {
	if p.unpacked += int64(n); p.unpacked > max(p.free, MaxPacking*p.packed) {
		return fmt.Errorf("the file unpacks to more than the limit of %d times its size; if that is right, unpack it first", MaxPacking)
	}
	return nil
}

func (p *packing) unpack() (*bufio.Reader, error) {
	raw := bufio.NewReaderSize(p, bufferBytes)
	magic, err := peek(raw, len(zstdMagic))
	u := &unpacker{of: p}
	switch {
	case bytes.HasPrefix(magic, []byte(gzipMagic)):
		u.method = "gzip"
		u.r, err = gzip.NewReader(raw)
	case string(magic) == zstdMagic:
		u.method = "zstd"
		u.r, err = newZstd(raw)
	default:
		return raw, err
	}
	if err != nil {
		return nil, damaged(u.method, err)
	}
	return bufio.NewReaderSize(u, bufferBytes), nil
}

// newZstd returns a decoder that starts no goroutine, and so needs no closing.
func newZstd(r io.Reader) (*zstd.Decoder, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxBatchBytes))
}

// unpacker applies the limit on packing, and says that errors are about compression.
type unpacker struct {
	r      io.Reader
	method string
	of     *packing
}

func (u *unpacker) Read(b []byte) (int, error) {
	n, err := u.r.Read(b)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, damaged(u.method, err)
	}
	if tooMuch := u.of.grow(n); tooMuch != nil {
		return 0, tooMuch
	}
	return n, err
}

func damaged(method string, err error) error {
	return fmt.Errorf("the %s data is damaged or cut short: %v", method, err) //nolint:errorlint // its unexpected EOF is not that of the text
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
