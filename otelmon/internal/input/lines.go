package input

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/otelmon/otelmon-go/otelmon/internal/engine"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
	"github.com/otelmon/otelmon-go/otelmon/internal/tree"
)

// pieceSteps is how much of a line is passed on at a time.
const pieceSteps = 4096

// maxCached bounds each cache of symbols by raw text.
const maxCached = 1 << 16

var isSpace = [256]bool{' ': true, '\t': true, '\n': true, '\v': true, '\f': true}

// lineReader reads a sequence from each line, in fixed memory.
type lineReader struct {
	*Reader
	alphabet *symbol.Alphabet
	letters  [256]symbol.ID // the words of one byte; Start until seen
	words    map[string]symbol.ID

	origin Origin
	forest tree.Forest
	steps  []symbol.ID
	filled bool // the file has a word
}

func newLineReader(r *Reader) *lineReader {
	return &lineReader{Reader: r, alphabet: r.Engine.Alphabet, words: map[string]symbol.ID{}}
}

func (l *lineReader) read(f *File) error {
	l.origin, l.steps, l.filled = Origin{File: l.file, Line: 1}, l.steps[:0], false
	buf := make([]byte, 0, bufferBytes)
	for last := false; !last; {
		n, err := f.content.Read(buf[len(buf):cap(buf)])
		if buf, last = buf[:len(buf)+n], errors.Is(err, io.EOF); last {
			buf = append(buf, '\n')
		} else if err != nil {
			return err
		}
		used, err := l.scan(buf)
		if err != nil {
			return err
		}
		if buf = buf[:copy(buf, buf[used:])]; len(buf) > MaxWordBytes {
			return l.longWord()
		}
	}
	if !l.filled {
		return errEmpty
	}
	return nil
}

func (l *lineReader) longWord() error {
	return errorAt(l.origin.Line, "a word is longer than the limit of %s; symbols need spaces between them", byteCount(MaxWordBytes))
}

// scan reads the complete words of b, and returns how many bytes they take.
func (l *lineReader) scan(b []byte) (used int, err error) {
	for i := 0; i < len(b) && err == nil; {
		switch c := b[i]; {
		case c == '\n':
			i, err = i+1, l.endLine()
		case isSpace[c]:
			i++
		case l.letters[c] != symbol.Start && i+1 < len(b) && isSpace[b[i+1]]:
			l.steps = append(l.steps, l.letters[c])
			i++
		default:
			var n int
			if n, err = l.word(b[i:]); n == 0 {
				return i, err
			}
			i += n
		}
		if int64(len(l.steps)) >= min(pieceSteps, l.nextLook-l.Symbols) && err == nil {
			err = l.flush()
		}
	}
	return len(b), err
}

// word reads the word at the start of b, and returns its length, or 0 if more of
// the file is needed.
func (l *lineReader) word(b []byte) (int, error) {
	n := 0
	for n < len(b) && !isSpace[b[n]] {
		n++
	}
	if n == len(b) {
		return 0, nil
	}
	if sym, ok := l.words[string(b[:n])]; ok {
		l.steps = append(l.steps, sym)
		return n, nil
	}
	if n > MaxWordBytes {
		return 0, l.longWord()
	}
	if bytes.IndexByte(b[:n], '"') < 0 {
		return n, l.newWord(string(b[:n]), true)
	}
	length, complete := quotedLength(b)
	if !complete && len(b) <= MaxWordBytes {
		return 0, nil
	}
	if text, ok := unquote(string(b[:length])); ok {
		l.steps = append(l.steps, l.alphabet.Intern(text))
		return length, nil
	}
	return n, l.newWord(string(b[:n]), false)
}

func (l *lineReader) newWord(raw string, cache bool) error {
	if !utf8.ValidString(raw) || strings.ContainsRune(raw, 0) {
		return errorAt(l.origin.Line, "the word %s %v", excerpt(raw), errNotUTF8)
	}
	// Spaces outside ASCII part words too, and joined files have a byte-order
	// mark in the middle.
	words := strings.Fields(norm.NFC.String(strings.TrimPrefix(raw, "\ufeff")))
	var sym symbol.ID
	overflowed := l.alphabet.Overflowed()
	for _, w := range words {
		sym = l.alphabet.Intern(w)
		l.steps = append(l.steps, sym)
	}
	if cache && len(words) == 1 && len(l.words) < maxCached && l.alphabet.Overflowed() == overflowed {
		if l.words[raw] = sym; len(raw) == 1 {
			l.letters[raw[0]] = sym
		}
	}
	return nil
}

// quotedLength returns the length of b's first word if spaces within quotes do
// not end it, and whether b shows that end.
func quotedLength(b []byte) (int, bool) {
	quoted := false
	for i := 0; i < min(len(b), MaxWordBytes); i++ {
		switch c := b[i]; {
		case c == '\n' || isSpace[c] && !quoted:
			return i, true
		case c == '"':
			quoted = !quoted
		case c == '\\' && quoted && i+1 < len(b) && b[i+1] != '\n':
			i++
		}
	}
	return 0, false
}

// unquote is the inverse of [syntax.QuoteSymbol], so that printed sequences can be
// read again. Any other use of quotes is ordinary text.
func unquote(word string) (string, bool) {
	var text strings.Builder
	for rest := word; rest != ""; {
		if rest[0] != '"' {
			text.WriteByte(rest[0])
			rest = rest[1:]
			continue
		}
		quoted, err := strconv.QuotedPrefix(rest)
		if err != nil {
			return "", false
		}
		part, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
		text.WriteString(part)
		rest = rest[len(quoted):]
	}
	return text.String(), text.Len() > 0 && syntax.QuoteSymbol(text.String()) == word
}

// flush gives the engine the words that have been read.
func (l *lineReader) flush() error {
	if len(l.steps) == 0 {
		return nil
	}
	l.forest.Reset()
	l.forest.Next()
	for _, id := range l.steps {
		l.forest.Put(id)
	}
	l.steps, l.filled = l.steps[:0], true
	return l.add(&engine.Request{Forest: &l.forest}, &l.origin)
}

// endLine finishes a sequence. A blank line is none.
func (l *lineReader) endLine() error {
	err := l.flush()
	if l.origin.Line++; err == nil {
		err = l.drain()
	}
	return err
}
